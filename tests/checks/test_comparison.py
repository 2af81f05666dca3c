"""Which values are accepted, and what a student is told about the others."""

import datetime
from collections import OrderedDict, deque
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from grader.checks.case import Case, run_case
from grader.checks.failures import CallResult
from grader.checks.formatting import format_example_failure, format_failure
from grader.checks.spec import ExerciseSpec
from grader.checks.values import to_canonical_value
from grader.protocol import codec

FRAME = pd.DataFrame(
    {
        "price": [1.5, np.nan, 4.0],
        "kind": pd.Categorical(["a", None, "b"]),
        "sold": pd.to_datetime(["2025-01-01", None, "2025-03-01"]),
        "count": pd.array([1, None, 3], "Int64"),
    },
    index=["x", "y", "z"],
)
MATRIX = np.array([[0, 2.0, 0], [3, 0, 5]])
THIRDS = np.arange(1, 5) / 3


def explain_mismatch(actual, expected, explain=True, **options):
    """Return the message for a result that has crossed the sandbox boundary, or "" if it is accepted."""
    spec = ExerciseSpec("answer", **options)
    result = CallResult(codec.decode(codec.encode(to_canonical_value(actual), None), None))
    with np.errstate(all="ignore"):
        failure = spec.find_failure(result, Case(), spec.build_expected(to_canonical_value(expected)), explain=explain)
    return format_failure(failure) if failure else ""


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (FRAME[FRAME.columns[::-1]], FRAME),
        (FRAME.astype({"kind": object, "count": float, "sold": "M8[ns]"}), FRAME),
        (FRAME.astype({"price": "float32"}).rename_axis("id"), FRAME),
        (FRAME.astype({"price": object}), FRAME),
        (FRAME.iloc[:0], FRAME.iloc[:0].astype({"sold": object})),
        (FRAME["price"].rename("other"), FRAME["price"]),
        (FRAME["price"], np.array([1.5, np.nan, 4])),
        (FRAME.columns, ["price", "kind", "sold", "count"]),
        (np.array(["a", "b"]), pd.Series(["a", "b", "a"]).unique()),
        (pd.Series([[1, 2], [3]]), pd.Series([np.array([1, 2]), np.array([3])])),
        (sparse.coo_matrix(([1, 1, 3, 5, 0], ([0, 0, 1, 1, 0], [1, 1, 0, 2, 0]))), sparse.csr_array(MATRIX)),
        (MATRIX, sparse.csr_array(MATRIX)),
        (sparse.csc_array(MATRIX), MATRIX),
        (sparse.eye_array(10**6), sparse.eye_array(10**6, format="csr")),
        (pd.Timestamp("2025-01-02"), datetime.datetime(2025, 1, 2)),
        (Path("a") / "b", Path("a/b")),
        (np.random.default_rng(1), np.random.default_rng(1)),
        (range(3), (0, 1, 2)),
        (frozenset("ab"), {"a", "b"}),
        (10**30, 10**30),
        (10**30, 1e30),
    ],
)
def test_equivalent_values_are_accepted(actual, expected):
    assert explain_mismatch(actual, expected) == ""


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        (FRAME.rename(columns={"price": "cost"}), FRAME, "should have the columns ['price', 'kind', 'sold', 'count']"),
        (FRAME.rename(columns={"price": "count", "count": "price"}), FRAME, "in row 'x', column 'price'"),
        (FRAME.assign(price=[1.5, np.nan, 9]), FRAME, "in row 'z', column 'price', is not the expected value"),
        (FRAME.assign(price=FRAME["price"] * 100), FRAME, "column 'price', is 100 times"),
        (FRAME.assign(price=FRAME["price"].fillna(0)), FRAME, "in row 'y', column 'price'"),
        (FRAME.assign(kind=["a", "a", "b"]), FRAME, "in row 'y', column 'kind'"),
        (FRAME.assign(sold=FRAME["sold"].astype(str)), FRAME, "column 'sold', is a column of text or objects"),
        (FRAME.assign(sold=FRAME["sold"].dt.tz_localize("UTC")), FRAME, "with a time zone"),
        (FRAME.assign(sold=FRAME["sold"] + pd.Timedelta(1, "s")), FRAME, "in row 'x', column 'sold'"),
        (FRAME.reset_index(drop=True), FRAME, "has no row labelled 'x'"),
        (FRAME.iloc[::-1], FRAME, "rows in the wrong order"),
        (FRAME, FRAME.dropna(), "has 3 rows, but should have 2"),
        (FRAME.dropna(), FRAME, "has no row labelled 'y'"),
        (FRAME.set_index(["kind", "count"]).assign(price=7), FRAME.set_index(["kind", "count"]), "row ('a', 1), col"),
        (FRAME["price"].to_numpy(), FRAME["price"], "should be a Series of shape (3,)"),
        (FRAME[["price"]], FRAME["price"], "is a DataFrame of shape (3, 1)"),
        ((1, FRAME.iloc[::-1]), (1, FRAME), "has a part (2 of 2) that has its rows"),
        (sparse.csr_array(MATRIX + [[0, 0, 0], [0, 1, 0]]), sparse.csr_array(MATRIX), "in row 1, column 1"),
        (sparse.csr_array(MATRIX.T), sparse.csr_array(MATRIX), "transposed"),
        ("2025-01-02", datetime.date(2025, 1, 2), "is a string, but should be a date"),
        (Path("a"), Path("b"), "is not the expected value"),
        (np.random.default_rng(1), np.random.default_rng(2), "is not the expected value"),
        (10**30 + 1, 10**30, "is not the expected value"),
        (THIRDS.round(3), THIRDS, "rounded to 3 decimals"),
        ((0, 0), (0.25, 0.5), "is not the expected value"),
        (np.inf, 0.25, "is infinite"),
    ],
)
def test_mismatch_is_named(actual, expected, message):
    assert message in explain_mismatch(actual, expected)


def test_failure_quotes_no_label_that_the_student_chose():
    for actual in FRAME.add_prefix("secret"), FRAME.add_prefix("secret", axis=0), FRAME.assign(kind="secret"):
        assert "secret" not in (explain_mismatch(actual, FRAME) or "secret")


def test_secret_value_is_not_revealed():
    assert explain_mismatch(THIRDS * 2, THIRDS, explain=False) == "The result is not the expected value."
    assert "'y'" not in explain_mismatch(FRAME.dropna(), FRAME, explain=False)
    assert "best" not in explain_mismatch({"other": 1}, {"best": 1}, explain=False)


def test_normalize_receives_a_table():
    assert explain_mismatch(FRAME.iloc[::-1], FRAME, normalize=lambda frame: frame.sort_values("price")) == ""
    assert "columns" in explain_mismatch(FRAME.iloc[:, 1:], FRAME, normalize=lambda frame: frame.sort_values("price"))


@seeded
@given(st.integers(0, 2**32), st.integers(-20, 20))
def test_float32_work_passes_and_its_errors_do_not(seed, exponent):
    rng = np.random.default_rng(seed)
    left, right = rng.normal(size=(4, 200)) * 10.0**exponent, rng.normal(size=(200, 3))
    exact, single = left @ right, left.astype("f4") @ right.astype("f4")
    assert explain_mismatch(single, exact) == explain_mismatch(exact, single) == ""
    assert explain_mismatch(single * 1.001, exact)
    assert explain_mismatch(exact * 1.00001, exact)


def test_precision_survives_conversion_to_python_floats():
    single = THIRDS.astype("f4")
    assert explain_mismatch((single * np.float32(1.00001)).tolist(), single.tolist()) == ""
    assert explain_mismatch(123457.0, 123456.0)
    assert explain_mismatch(np.float32(100001), 100000)
    assert explain_mismatch(THIRDS.astype("f2"), THIRDS)


@pytest.mark.parametrize(
    ("actual", "options", "is_accepted"),
    [
        (100.5, {"rtol": 0.01}, True),
        (102.0, {"rtol": 0.01}, False),
        (100.5, {"atol": 0.6}, True),
        (100.0000001, {"rtol": 0, "atol": 0}, False),
    ],
)
@pytest.mark.parametrize("wrap", [float, lambda x: (x,), lambda x: pd.Series([x]), lambda x: sparse.csr_array([[x]])])
def test_rtol_and_atol_override_the_default(actual, options, is_accepted, wrap):
    assert (explain_mismatch(wrap(actual), wrap(100), **options) == "") == is_accepted


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ((1, 2), [1, 2]),
        ((), []),
        ([["a", 1]], [("a", 1)]),
        ([(1, 2)], [[1, 2]]),
        (5, [5]),
        (1, True),
        ([1.0], [1]),
        (np.array([1, 2]), [1, 2]),
        (np.ones((2, 1)), np.ones(2)),
        ({1: 2}.values(), [2]),
        (deque([1]), [1]),
        ({"a": range(2)}, {"a": [0, 1]}),
        (FRAME.astype({"kind": object}), FRAME),
    ],
)
def test_strict_types_rejects_what_the_default_accepts(actual, expected):
    assert explain_mismatch(actual, expected) == explain_mismatch(expected, expected, strict_types=True) == ""
    assert "but should be" in explain_mismatch(actual, expected, strict_types=True)


@pytest.mark.parametrize(("actual", "expected"), [(0, 0.0), (np.int64(3), 3), (OrderedDict(a=1), {"a": 1})])
def test_strict_types_accepts_subtypes(actual, expected):
    assert explain_mismatch(actual, expected, strict_types=True) == ""


def explain_example(function, case, **options):
    spec = ExerciseSpec("answer", [case], **options)
    failure = spec.find_example_failure([run_case(function, case, (), lambda file, line: "")])
    return format_example_failure(failure) if failure else ""


@pytest.mark.parametrize(
    ("argument", "change"),
    [
        ([2, 1], list.sort),
        ({"a": np.ones(2)}, lambda params: params["a"].fill(0)),
        (FRAME, lambda frame: frame.insert(0, "new", 1)),
        (sparse.csr_array(MATRIX), lambda matrix: matrix.data.fill(1)),
    ],
)
def test_mutation_fails_only_where_it_is_forbidden(argument, change):
    assert explain_example(change, Case(argument, gives=None)) == ""
    assert "changes its argument" in explain_example(change, Case(argument, gives=None), forbid_mutation=True)
    assert "should be a single number" in explain_example(change, Case(argument, gives=1), forbid_mutation=True)
    assert explain_example(lambda value: None, Case(argument, gives=None), forbid_mutation=True) == ""


def test_drawing_from_a_generator_is_not_a_mutation():
    case = Case(np.random.default_rng(0), gives=np.random.default_rng(0).random())
    for _ in range(2):
        assert explain_example(lambda rng: rng.random(), case, forbid_mutation=True) == ""
