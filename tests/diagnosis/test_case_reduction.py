import random

import numpy as np
import pandas as pd
from helpers import properties
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checks import Case
from grader.diagnosis.case_reduction import MAX_LENGTHS, derive_cases, iterate_scalars

seeded = settings(properties.seeded, max_examples=40)
SCALARS = st.integers() | st.floats(-1e300, 1e300) | st.booleans() | st.none() | st.text(max_size=30)
VALUES = st.recursive(
    SCALARS, lambda items: st.lists(items) | st.tuples(items, items) | st.dictionaries(st.text(), items)
)


def derive_all(*args, public_strings=()):
    return list(derive_cases(Case(*args), public_strings, random.Random(0)))


@seeded
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_derived_values_keep_their_type_and_one_digit(arguments):
    integer_count = sum(type(item) is int for item in iterate_scalars(arguments))
    for case in derive_all(*arguments):
        assert list(map(type, case.args)) == list(map(type, arguments))
        for item in iterate_scalars(case.args):
            if type(item) is int:
                assert len(str(abs(item)).rstrip("0")) <= 1 or abs(item) <= integer_count
            elif type(item) is float:
                assert item == float(f"{item:.0e}")
            elif type(item) is str:
                assert len(item) <= max(MAX_LENGTHS) and all(c.isascii() for c in item if c.isalnum())


@seeded
@given(st.lists(st.integers(-(10**6), 10**6), min_size=1).map(sorted))
def test_sorted_list_stays_sorted(values):
    assert all(case.args[0] == sorted(case.args[0]) for case in derive_all(values))


def test_rows_stay_with_their_labels_and_matrices_stay_symmetric():
    labels = np.array([40, -3, 9, 40, -3, 9, 9])
    X = np.column_stack([np.ones(7), labels, np.linspace(1, 2, 7)])
    cases = derive_all(X, labels, X.T @ X)
    assert {len(case.args[0]) for case in cases} >= {2, 3, 4}
    for rows, kept_labels, matrix in (case.args for case in cases[::2]):
        assert (rows[:, 0] == 1).all() and (matrix == matrix.T).all() and matrix.shape[0] == rows.shape[1]
        assert rows.shape[1] == 2 or (rows[:, 1] == kept_labels).all()


def test_table_keeps_public_labels_and_missing_values():
    table = pd.DataFrame({"city": ["Oslo", "Lima", "Oslo", None], "rent": [1234.5, np.nan, 987.6, 55.5]})
    frames = [case.args[0] for case in derive_all(table, public_strings={"city", "rent"})]
    assert all(list(frame) == ["city", "rent"] and list(frame.index) == list(range(len(frame))) for frame in frames)
    rows = pd.concat(frames)
    assert set(rows["rent"].dropna()) == {1000.0, 60.0} and rows["rent"].isna().any()
    assert not rows["city"].isin(["Oslo", "Lima"]).any()


def test_only_public_strings_are_kept():
    cases = derive_all("shared", "Top Secret", public_strings={"shared"})
    assert all(case.args[0] == "shared" and "ecr" not in case.args[1] for case in cases)


def test_function_argument_gives_no_cases():
    assert derive_all([1, 2], len) == []
