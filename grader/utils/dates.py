"""Parse dates in the formats that people type, and reject ambiguous ones."""

import re
import unicodedata
from datetime import datetime, timedelta, timezone, tzinfo
lazy from zoneinfo import ZoneInfo

lazy from dateutil import parser

FORMAT_ADVICE = "Write it like 2027-03-05 23:59 or 5 Mar 2027 23:59"

_OFFSET = r"\s*(?P<sign>[+-])\s*(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?"
# dateutil inverts the sign of "UTC+8" and drops the offset of "GMT -5", so offsets are removed before it parses.
_OFFSET_PATTERNS = (
    re.compile(rf"(?P<zone>\(?(?:UTC|GMT|\bZ){_OFFSET}\)?)(?!\S)", re.IGNORECASE),
    re.compile(rf"\d(?::\d\d(?:\.\d+)?|\s?[AP]M|(?=\s+[+-]\d))(?P<zone>{_OFFSET})$", re.IGNORECASE),
)
_ZONE_NAME_PATTERN = re.compile(r"(?<!\S)(?!Etc/)[A-Z][a-z]{3,}(?:/[A-Z][A-Za-z_-]+)+$")
# dateutil takes missing fields from a default, so parsing with two different defaults reveals them.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3, 1)


class _InexactZoneError(Exception):
    """A zone abbreviation that has no unique offset: CST is both Chicago and Taipei."""


def parse_date(text: str) -> datetime:
    """Return the time that `text` names, which is aware only if `text` has a zone. A date alone means 23:59.

    Raises ValueError if `text` is incomplete or ambiguous.
    """
    normalized = re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text)).strip()
    normalized = re.sub(r"(\d{4})年 ?(\d+)月 ?(\d+)日", r"\1-\2-\3 ", normalized)
    try:
        local_text, zone = _split_zone(normalized)
        candidates = _parse_candidates(local_text, zone)
    except _InexactZoneError as error:
        raise ValueError(
            f"'{text}' names the zone {error}, which is not exact. Use an offset such as -05:00, or a name such as "
            "America/New_York"
        ) from None
    except ValueError, ArithmeticError:
        raise ValueError(f"'{text}' is not a date with a day, month and year. {FORMAT_ADVICE}") from None
    if len(candidates) > 1:
        choices = " or ".join(f"{candidate.day} {candidate:%B %Y}" for candidate in sorted(candidates))
        raise ValueError(f"'{text}' is ambiguous: it could be {choices}. {FORMAT_ADVICE}")
    return candidates.pop()


def format_time(time: datetime) -> str:
    return time.isoformat(" ", "minutes")


def _split_zone(text: str) -> tuple[str, tzinfo | None]:
    """Return `text` without its UTC offset or IANA zone name, and that zone."""
    if match := _ZONE_NAME_PATTERN.search(text):
        try:
            return text[: match.start()], ZoneInfo(match[0])
        except LookupError, OSError:
            raise _InexactZoneError(match[0]) from None
    for pattern in _OFFSET_PATTERNS:
        if match := pattern.search(text):
            offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
            zone = timezone(-offset if match["sign"] == "-" else offset)
            return f"{text[: match.start('zone')]} {text[match.end('zone') :]}", zone
    return text, None


def _parse_candidates(text: str, zone: tzinfo | None) -> set[datetime]:
    """Return the time that `text` names under each plausible order of day, month and year."""
    starts_with_year = re.match(r"\D*\d{4}\b|\d{8}", text)
    orders = [(False, True)] if starts_with_year else [(False, False), (True, False), (False, True)]
    candidates = set()
    for day_first, year_first in orders:
        first, second = (
            parser.parse(text, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_resolve_offset)
            for default in _DEFAULTS
        )
        if first.date() != second.date() or not 1970 < first.year < 3000 or (zone and first.tzinfo):
            raise ValueError
        if first.hour != second.hour:
            first = first.replace(hour=23, minute=59)
        candidates.add(first.replace(tzinfo=zone or first.tzinfo))
    return candidates


def _resolve_offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds != 0:
        raise _InexactZoneError(name)
    return seconds
