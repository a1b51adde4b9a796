"""Turning a student's files into candidate programs for each task, without running any code."""
