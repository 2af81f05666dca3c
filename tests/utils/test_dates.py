from datetime import UTC, datetime, timedelta, timezone

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.utils.dates import parse_date


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-03-05 18:02", datetime(2027, 3, 5, 18, 2)),
        ("2027/3/5 0:00", datetime(2027, 3, 5)),
        ("2027-03-05", datetime(2027, 3, 5, 23, 59)),
        ("2027年3月5日", datetime(2027, 3, 5, 23, 59)),
        (" 5 Mar 2027 ", datetime(2027, 3, 5, 23, 59)),
        ("05-Mar-27", None),
        ("Friday, March 5, 2027 6:12 PM", datetime(2027, 3, 5, 18, 12)),
        ("15.03.2027 18:02", datetime(2027, 3, 15, 18, 2)),
        ("3/15/27 18:02", datetime(2027, 3, 15, 18, 2)),
        ("03/03/2027", datetime(2027, 3, 3, 23, 59)),
        ("2027-03-05T18:02Z", datetime(2027, 3, 5, 18, 2, tzinfo=UTC)),
        ("2027-03-05 18:02:03.000000000 Z", datetime(2027, 3, 5, 18, 2, 3, tzinfo=UTC)),
        ("2027-03-05 18:02:03.000000000 -08:00", datetime(2027, 3, 6, 2, 2, 3, tzinfo=UTC)),
        ("5 Mar 2027 18:02 UTC+8", datetime(2027, 3, 5, 10, 2, tzinfo=UTC)),
        ("01/02/2027", None),
        ("01.02.2027 10:00", None),
    ],
)
def test_date_is_parsed_or_rejected_as_ambiguous(text, expected):
    if expected:
        assert parse_date(text) == expected
    else:
        with pytest.raises(ValueError, match="ambiguous: it could be .* or "):
            parse_date(text)


@pytest.mark.parametrize(
    "text",
    ["", "soon", "Friday", "5 March", "March 2027", "46451", "23:59", "2027-02-30", "2027-13-01", "2027/13/1"]
    + ["5 Mar 2027 10:00 +99:00"],
)
def test_incomplete_or_invalid_date_is_rejected(text):
    with pytest.raises(ValueError, match="Write it like"):
        parse_date(text)


@pytest.mark.parametrize("zone", ["CST", "EST -5", "America/Nowhere"])
def test_inexact_zone_is_rejected(zone):
    with pytest.raises(ValueError, match=f"zone {zone.split()[0]}"):
        parse_date(f"2027-03-05 23:59 {zone}")


@pytest.mark.parametrize("local_text", ["2027-03-05 23:59", "5 Mar 2027 11:59 PM", "2027-03-05"])
@pytest.mark.parametrize(
    "zone", ["GMT -5", "GMT-5", "utc - 5", "(UTC-05:00)", "GMT -0500", "\N{MINUS SIGN}05:00", "-5", "America/New_York"]
)
def test_zone_spellings_give_the_same_offset(local_text, zone):
    assert parse_date(f"{local_text} {zone}") == datetime(2027, 3, 6, 4, 59, tzinfo=UTC)


@seeded
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]),
    st.none() | st.integers(-11, 13).map(lambda hours: timezone(timedelta(hours=hours))),
)
def test_formatted_date_round_trips_unless_ambiguous(time, style, zone):
    time = time.replace(second=0, microsecond=0, tzinfo=zone)
    if style.startswith(("%d/", "%m/")) and time.month != time.day <= 12:
        with pytest.raises(ValueError, match="ambiguous"):
            parse_date(time.strftime(f"{style} %z"))
    else:
        assert parse_date(time.strftime(f"{style} %z")) == time


@seeded
@given(st.text() | st.lists(st.sampled_from([*"0123-/:.+ TZ", "2027", "Mar", "PM", "UTC", "inf"])).map("".join))
def test_any_text_gives_a_date_or_format_advice(text):
    try:
        parse_date(text).astimezone(UTC)
    except ValueError as error:
        assert "Write it like" in str(error) or "Use an offset" in str(error)
