"""From facts to scores. This package does no I/O, and imports neither torch nor nbgrader.

An unknown fact is a set or an interval of possibilities. A score is final if it is the same for
all of them, and is held otherwise.
"""
