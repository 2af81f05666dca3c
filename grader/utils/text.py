"""Format text for display."""

import re

MAX_LISTED_PATH_COUNT = 5


def replace_control_characters(text: str) -> str:
    """Return `text` with U+FFFD in place of terminal controls, bidirectional overrides and lone surrogates."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", text)


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, which takes a plural "s" unless `count` is 1."""
    return f"{count} {noun}{'s' * (count != 1)}"


def format_student(name: str, student_id: str) -> str:
    return f"{name} ({student_id})" if name else student_id


def format_paths(paths: list[str]) -> str:
    """Join the first few of `paths`, with an ellipsis if there are more."""
    return ", ".join(paths[:MAX_LISTED_PATH_COUNT]) + " ..." * (len(paths) > MAX_LISTED_PATH_COUNT)
