"""The bundles that an instructor distributes: handouts for students, and the Gradescope zip."""
