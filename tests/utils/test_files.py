"""Property-based tests of file names."""

from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.utils.files import sanitize_filename


@seeded
@given(st.text(), st.text())
def test_file_names_are_harmless_and_distinct(one, other):
    assert (
        "/" not in sanitize_filename(one)
        and sanitize_filename(one)[0] != "."
        and len(sanitize_filename(one).encode()) < 200
    )
    assert (sanitize_filename(one) == sanitize_filename(other)) == (one == other)
