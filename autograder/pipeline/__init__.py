"""The steps of every instructor command: import, evaluate, score and publish."""
