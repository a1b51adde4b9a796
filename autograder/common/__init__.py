"""Paths, limits, errors and helpers that every other package may import."""
