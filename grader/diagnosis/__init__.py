"""Explain a failed exercise to the student."""
