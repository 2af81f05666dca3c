"""Copied into each course folder. Nothing here imports the grader, so that its absence can be reported."""
