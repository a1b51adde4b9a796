"""Workspaces, hints, notebook support and submission. Nothing here imports nbgrader."""
