"""Failures that end a command with one clear message."""


class GraderError(Exception):
    """The grader, its sandbox or the course is at fault, and no student."""

    exit_code = 1


class InputError(GraderError):
    """A path, option or sheet that the user gave cannot be used."""

    exit_code = 2


class UnreadableFileError(Exception):
    """A student's file cannot be used. The text says why, as in "it is empty"."""
