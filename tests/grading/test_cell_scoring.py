"""How a test cell's outputs become its score."""

import pytest

from grader.grading.cell_scoring import CellScorer
from grader.models.notebooks import CodeCell
from grader.sandbox.remote_shell import CellResult


def make_result(value=None, stderr=""):
    outputs = [{"output_type": "stream", "name": "stderr", "text": stderr}] if stderr else []
    outputs += [{"output_type": "execute_result", "data": {"text/plain": value}}] if value else []
    return CellResult(outputs, None, 0)


def score_cell(result, reference, is_stderr_a_failure=False):
    scorer = CellScorer([CodeCell("", True, "test", 0.3)], [result], {"test": reference}, is_stderr_a_failure)
    return scorer.score_tests()[0].score, bool(scorer.attention)


@pytest.mark.parametrize(
    ("value", "reference_value", "expected_score", "is_flagged"),
    [
        (None, None, 0.3, False),
        ("0.1", "0.3", 0.1, False),
        ("0", "0.3", 0, False),
        ("0.30000000000000004", "0.3", 0.3, False),
        ("7", "0.3", 0.3, True),
        ("7", "7", 0.3, False),
        ("np.float64(0.0)", "np.float64(0.3)", 0, False),
        ("np.float64(0.0)", "np.float64(0.30000000000000004)", 0, False),
        ("np.float64(0.1)", "np.float64(0.1)", 0.3, False),
        ("-1", "0.3", 0, False),
        ("nan", "0.3", 0, False),
        ("-1", "-1", 0.3, False),
        ("False", "True", 0.3, True),
        ("'text'", "'text'", 0.3, False),
    ],
)
def test_last_value_is_partial_credit(value, reference_value, expected_score, is_flagged):
    assert score_cell(make_result(value), make_result(reference_value)) == (expected_score, is_flagged)


@pytest.mark.parametrize(
    ("stderr", "is_stderr_a_failure", "expected_score"),
    [
        ("<ipython-input-2>:3: RuntimeWarning: overflow\n  return np.exp(x)\n", True, 0.3),
        ("wrong shape\n", True, 0),
        ("100%|####| 5/5\n", False, 0.3),
        ("Ran 2 tests in 0.001s\n\nOK\n", True, 0.3),
        ("Ran 2 tests in 0.001s\n\nFAILED (failures=1)\n", False, 0),
    ],
)
def test_stderr_fails_a_cell_only_if_it_reports_a_failure(stderr, is_stderr_a_failure, expected_score):
    assert score_cell(make_result(stderr=stderr), make_result(), is_stderr_a_failure)[0] == expected_score
