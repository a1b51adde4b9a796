"""The code that runs in the student's process. It reports plain data, and knows no answers."""
