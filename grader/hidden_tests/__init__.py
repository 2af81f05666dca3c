"""Collect an assignment's hidden tests and run them on a program."""
