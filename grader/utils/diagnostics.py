"""Tracebacks of the grader's own failures, which `--verbose` enables."""

import os
import sys
lazy import traceback

from grader.utils.text import replace_control_characters

VERBOSE_VARIABLE = "GRADER_VERBOSE"  # an environment variable, so that worker processes inherit it


def log_traceback(error: BaseException) -> None:
    """Print the traceback of `error`, and of the errors that it replaced, to stderr if `--verbose` was given."""
    if os.environ.get(VERBOSE_VARIABLE):
        error.__suppress_context__ = False
        print(replace_control_characters("".join(traceback.format_exception(error))), file=sys.stderr)
