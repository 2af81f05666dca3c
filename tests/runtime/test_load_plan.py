"""Which statements a load selects."""

import pytest

from grader.models.source import Cell
from grader.runtime.load_plan import LoadPlan

HANDOUT = "import math\ndef figure():\n    answer(1)\ndraw(figure)\nrandom.seed(3)\nrandom.random()"


def select_lines(code, is_full=False):
    plan = LoadPlan((Cell("work.py", 0, code),), ["answer"], [], handout=HANDOUT, is_full=is_full)
    return [step.span[1] for step in plan.selected_steps]


@pytest.mark.parametrize(
    ("code", "expected_lines", "expected_full_lines"),
    [
        ("import os\nos.mkdir('a')\nanswer = 1", [3], [1, 2, 3]),
        ("import math\ndraw(figure)\ncheck('answer', Case(2))\nanswer = 1", [4], [4]),
        ("seen = []\nanswer = lambda x: seen.append(x)\ndef figure():\n    answer(1)\ndraw(figure)", [1, 2], [1, 2]),
        ("random.seed(3)\nrandom.random()\ndraw(figure)\nanswer = f()\nrandom.random()", [1, 2, 4], [1, 2, 4]),
        ("random.seed(3)\nanswer = 1", [2], [2]),
    ],
    ids=["experiment", "handout", "handout_calls_stateful_answer", "seeded_variable", "literal_after_seed"],
)
def test_selected_statements(code, expected_lines, expected_full_lines):
    assert (select_lines(code), select_lines(code, is_full=True)) == (expected_lines, expected_full_lines)
