"""Parse the times that platforms write, which are in the user's language and date style."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

lazy import dateparser

from grader.utils.dates import parse_date

_MINUTES = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?")
_NUMERIC_DATE = re.compile(r"\d+[-./]\d+[-./]\d+")


def parse_timestamp(text: str) -> datetime | None:
    """Return the date and time in `text`, or None if either is missing or ambiguous."""
    if not (match := _MINUTES.search(text)):
        return None
    # A class submits within a few hundred distinct hours, so caching by the hour avoids most calls of the parsers.
    hour = _parse_hour(f"{text[: match.start()]}:00{text[match.end() :]}")
    return hour and hour.replace(minute=int(match[1]), second=int(match[2] or 0))


@lru_cache(maxsize=4096)
def _parse_hour(text: str) -> datetime | None:
    text = re.sub(r"[(（][^\d()]*[)）]", " ", text)  # a weekday, as in 2027年 03月 1日(一)
    with suppress(ValueError):
        return parse_date(text)
    if _NUMERIC_DATE.search(text) or not re.search(r"\d{4}", text):
        return None  # dateparser would guess the order of day, month and year
    return dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
