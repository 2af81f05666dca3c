"""Structural fingerprints of students' code, for `grade similarity`. The code is parsed here, and never executed."""
