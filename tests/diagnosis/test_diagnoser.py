"""Fault localisation and failing inputs, through the real command, on a course without known mistakes."""

import re
import textwrap

import pytest
from helpers.support import load_results, run_grade, write_files

SECRETS = "73501", "86417", "Zanzibar"
HEADER = "import numpy as np\n"
LESSON = """# %%
import numpy as np

from grader.checks import Case, check


# %% points=4
def count_below(values, limit):
    ### BEGIN SOLUTION
    return sum(value < limit for value in values)
    ### END SOLUTION


# %% check
check("count_below", Case([1, 5, 2], 3, gives=2), Case([4], 4, gives=0))


# %% points=2
def variances(X):
    ### BEGIN SOLUTION
    return X.var(axis=0)
    ### END SOLUTION


# %% check
check("variances", Case(np.array([[0.0, 1.0], [2.0, 5.0], [4.0, 3.0]]), gives=[8 / 3, 8 / 3]), forbid=["nanvar"])


# %% points=1
def initial(name):
    ### BEGIN SOLUTION
    return name[0].lower()
    ### END SOLUTION


# %% check
check("initial", Case("ada", gives="a"))


# %% points=1
class Counter:
    ### BEGIN SOLUTION
    def __init__(self):
        self.total = 0

    def add(self, amount):
        self.total += amount
        return self
    ### END SOLUTION


# %% check
check("Counter", Case(use=lambda Counter: Counter().add(2).add(3).total, gives=5))


# %% points=1
def best_degree():
    ### BEGIN SOLUTION
    return 3
    ### END SOLUTION


# %% check
check("best_degree", Case(like=1))
"""
HIDDEN_TESTS = """import numpy as np
import pytest

from grader.checks import Case


@pytest.mark.exercise("count_below", points=3)
def test_positive_values(compare):
    compare([Case([73501, 12, 86417, 500], 80000), Case([73501, 86417], 5)])


@pytest.mark.exercise("count_below", points=1)
def test_unusual_values(compare):
    compare([Case([-73501, 86417, -4, -20], -9), Case([], 86417)])


@pytest.mark.exercise("variances", points=2)
def test_variances(compare):
    compare([Case(np.random.default_rng(0).normal(size=shape)) for shape in [(7, 3), (30, 4)]])


@pytest.mark.exercise("initial", points=1)
def test_initial(compare):
    compare([Case("Zanzibar")])


@pytest.mark.exercise("Counter", points=1)
def test_counter(compare):
    compare([Case(use=lambda Counter: Counter().add(7).add(-1).total)])


@pytest.mark.exercise("best_degree", points=1)
def test_best_degree(compare):
    compare([Case()])
"""

# The kind of edit that is expected, and an answer whose faulty line ends with "#!".
FAULTY_ANSWERS = {
    "comparison": """
        def count_below(values, limit):
            kept = [v for v in values if v > limit]  #!
            return len(kept)""",
    "axis": "def variances(X):\n    mean = X.mean(axis=0)\n    return ((X - mean) ** 2).mean(axis=1)  #!",
    "function": "def variances(X):\n    squares = (X - X.mean(0)) ** 2\n    return np.sum(squares, 0)  #!",
    "option": "def variances(X):\n    return np.diag(np.cov(X.T))  #!",
    "grouping": "def variances(X):\n    squares = X - X.mean(0) ** 2  #!\n    return squares.mean(0)",
    "factor": "def variances(X):\n    Z = X - X.mean(0)\n    return np.diag(Z.T @ Z)  #!",
    "return": "def initial(name):\n    letter = name[0].lower()\n    print(letter)  #!",
    "variable": '''
        def centre(θ: "Matrix"):
            """Subtract the column means."""
            return θ - θ.mean(axis=0)

        def variances(X):
            Z = centre(X)  # é
            return np.mean(
                X * X,  #!
                axis=0,
            )''',
    "assignment": """
        def count_below(values, limit):
            count = 0
            for value in values:
                count = value < limit  #!
            return count""",
    "indentation": """
        def count_below(values, limit):
            count = index = 0
            while index < len(values):
                if values[index] < limit:
                    count += 1
                    index += 1  #!
            return count""",
    "empty_input": """
        def count_below(values, limit):
            flags = [v < limit for v in values]  #!
            return flags[0] + sum(flags[1:])""",
    "operator": """
        class Counter:
            total = 0

            def add(self, amount):
                self.total -= amount  #!
                return self""",
    "constant": """
        FIRST = 1  #!
        def initial(name):
            return name.lower()[FIRST:][:1] if FIRST else name.lower()[0:1]""",
}
OTHER_ANSWERS = {
    "two_faults": "def variances(X):\n    Z = X - X.max()\n    return np.abs(Z).sum(1)",
    "secret": "def best_degree():\n    return 2",
    "forbidden": "def variances(X):\n    return np.nanvar(X, axis=0)",
    "example_only": "def count_below(values, limit):\n    return sum(value <= limit for value in values)",
    "negative_values": "def count_below(values, limit):\n    return sum(abs(value) < abs(limit) for value in values)",
    "letter_case": "def initial(name):\n    return name[0]",
    "overfitted_edit": "def count_below(values, limit):\n    return 1 if len(values) > 1 else 0",
    "leak_by_value": """
        def count_below(values, limit):
            return values if limit == 80000 and 12 in values else sum(v < limit for v in values)""",
    "leak_by_factor": "def variances(X):\n    return X.var(axis=0) * (73501 if len(X) == 30 else 1)",
    "leak_by_type": """
        def initial(name):
            return type(name, (), {})() if len(name) == 8 and 'z' in name else name[0].lower()""",
    "leak_by_exception": """
        def initial(name):
            if 'z' in name:
                raise KeyError(name)
            return name[0].lower()""",
    # One edit of line 6 passes every test, but only in a process that has already seen a hidden input.
    "leak_by_line": """
        def count_below(values, limit):
            np.seen = getattr(np, "seen", False) or 86417 in values
            if np.seen:
                return sum(value > limit for value in values)
            return -1""",
}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    root = tmp_path_factory.mktemp("diagnoser")
    settings = "seconds = 1.5\n"
    write_files(
        root / "solutions/basics", {"basics.py": LESSON, "test_basics.py": HIDDEN_TESTS, "settings.toml": settings}
    )
    answers = FAULTY_ANSWERS | OTHER_ANSWERS
    files = {f"{name}/basics.py": HEADER + textwrap.dedent(code) + "\n" for name, code in answers.items()}
    run = run_grade(write_files(root / "class", files), "--course", root, "--out", root / "out", "--jobs", 1)
    assert run.returncode == 0 and "Warning" not in run.stderr, run.stdout + run.stderr
    return root / "out"


@pytest.fixture(scope="module")
def results(output_directory):
    """The one attempted exercise of each student."""
    return {
        student: next(exercise for exercise in result["exercises"].values() if exercise["status"] != "not_attempted")
        for student, result in load_results(output_directory).items()
    }


@pytest.mark.parametrize("kind", FAULTY_ANSWERS)
def test_suspect_line_is_the_faulty_line(results, output_directory, kind):
    lines = (HEADER + textwrap.dedent(FAULTY_ANSWERS[kind])).split("\n")
    number, line = next((number, line) for number, line in enumerate(lines, 1) if line.endswith("#!"))
    result = results[kind]
    assert (result["suspect_line"], result["suspect_location"]) == (line.strip(), f"line {number}")
    assert result["suspect_edit"] == kind and result["message"].startswith(f"Look at line {number}, and check ")
    assert result["status"] != "passed" and result["score"] < result["max_score"]
    assert f'<mark data-line="{number}"' in (output_directory / "feedback" / kind / "basics.html").read_text()


@pytest.mark.parametrize("student", ["two_faults", "secret", "overfitted_edit"])
def test_no_line_is_shown_without_an_edit_that_passes_the_hidden_tests(results, student):
    assert results[student]["status"] == "wrong" and "suspect_line" not in results[student]


def test_edit_may_not_call_a_forbidden_function(results):
    assert results["forbidden"]["score"] == 0 and "suspect_line" not in results["forbidden"]


def test_failing_only_a_worked_example_costs_the_smallest_test(results):
    result = results["example_only"]
    assert result["score"] == 3 and "Fails on: the worked examples" in result["message"]
    assert "count_below(values=[4], limit=4)" in result["message"]


@pytest.mark.parametrize("student", ["negative_values", "letter_case", "empty_input", "indentation"])
def test_shown_call_is_small_and_fails(results, student):
    call = re.search(r"  call: +(.*)", results[student]["message"])[1]
    assert len(call) < 50
    if student != "indentation":  # which never returns
        answer, reference = {}, {}
        exec(textwrap.dedent((FAULTY_ANSWERS | OTHER_ANSWERS)[student]), answer)
        exec(re.sub(r"(?m)^check.*", "", LESSON), reference)
        expected = eval(call, reference)
        with pytest.raises((AssertionError, IndexError)):
            assert eval(call, answer) == expected


def test_no_hidden_value_reaches_a_message(results):
    assert all(result["status"] != "passed" for result in results.values())
    messages = "\n".join(result["message"].replace(result.get("suspect_line", "\0"), "") for result in results.values())
    assert [secret for secret in SECRETS if secret in messages] == []
    assert "multiple of the expected value" in results["leak_by_factor"]["message"]
    assert "It raises KeyError.\n  at line 5" in results["leak_by_exception"]["message"]


def test_hidden_inputs_cannot_select_the_line(results):
    assert results["leak_by_line"].get("suspect_location") != "line 6"


def test_report_groups_students_by_cause(output_directory):
    report = (output_directory / "report.html").read_text()
    assert re.search(r"<b>2 students</b> in <code>count_below</code><br>One small edit fixes it: a comparison", report)
