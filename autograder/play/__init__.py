"""`makemore play`: run the learner's functions on real words, and show the results."""
