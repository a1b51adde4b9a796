"""Rendering scores: the feedback page, the class report, grades.csv, and advice on holds."""
