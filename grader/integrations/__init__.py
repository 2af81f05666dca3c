"""Adapters for learning platforms, Gradescope and nbgrader."""
