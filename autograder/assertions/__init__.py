"""The layer that checks call: proxies for student code, result comparison and mistake diagnosis."""
