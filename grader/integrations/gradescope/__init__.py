"""The Gradescope autograder: its zip, its entry point and its results file."""
