"""Grading submissions in a pool of warm, sandboxed processes. Nothing here imports nbgrader."""
