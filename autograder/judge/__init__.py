"""Running the checks on a student's work. `evaluator` is the entry point."""
