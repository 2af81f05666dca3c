"""Property-based tests of value comparison."""

import numpy as np
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from grader.checks.comparison import ExpectedValue
from grader.checks.formatting import format_failure
from grader.checks.values import as_choices, to_canonical_value

moderate = st.floats(0.01, 100) | st.floats(-100, -0.01)
matrices = arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=moderate)


@seeded
@given(matrices, st.integers(-200, 200))
def test_acceptance_does_not_depend_on_scale_or_container(matrix, exponent):
    matrix = matrix * 10.0**exponent
    expected = ExpectedValue(matrix)
    for right in matrix.tolist(), tuple(matrix), matrix * (1 + 1e-9):
        assert expected.find_mismatch(to_canonical_value(right)) is None
    with np.errstate(all="ignore"):
        for wrong in matrix * 1.001, -matrix, matrix * 0, matrix * np.nan, matrix.ravel(), None:
            assert expected.find_mismatch(wrong)
    assert not ExpectedValue(matrix[0]).find_mismatch(matrix[:1])
    assert not ExpectedValue(matrix[0]).find_mismatch(matrix[:1].T)
    assert "transposed" in format_failure(ExpectedValue(matrix[:1]).find_mismatch(matrix[:1].T))


@seeded
@given(st.sets(st.integers(1, 9), min_size=1), st.sampled_from([list, tuple, set, str, lambda s: np.array([*s])]))
def test_choices_in_any_collection(chosen, collect):
    assert as_choices(to_canonical_value(collect(chosen))) == chosen
