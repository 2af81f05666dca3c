"""Students' own checks, through a generated notebook's cells in IPython and through pytest."""

import datetime
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers.properties import seeded
from helpers.support import write_files
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as array_strategies
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from grader.checks.call_source import format_call_source
from grader.checks.case import Case
from grader.checks.failures import CallResult
from grader.checks.fingerprint import build_probes, compute_fingerprint
from grader.checks.spec import ExerciseSpec
from grader.checks.values import to_canonical_value
from grader.course.assignment import Assignment
from grader.course.handout import build_handout, build_handout_cells
from grader.diagnosis.handout_hints import build_handout_hints, find_unexposed_mistakes

LESSON = """\
# %% points=1
def spread(values, weight):
    ### BEGIN SOLUTION
    return weight * (max(values) - min(values))
    ### END SOLUTION
# %% check
check("spread", Case(np.array([1.0, 4.0]), 1, gives=3), Case(np.array([2.0, 7.0]), 2, gives=10))
# %% points=1
def transformed_spread(function):
    ### BEGIN SOLUTION
    return spread([function(1), function(2)], 1)
    ### END SOLUTION
# %% check
power = 2
check("transformed_spread", Case(lambda x: x**power, gives=3))
# %% points=1 name=limits
### BEGIN SOLUTION
low, high = 0, spread([1, 2], 1)
### END SOLUTION
# %% check
check("limits")
# %%
print(high - low)
# %% points=1
### BEGIN SOLUTION
choice = 2
### END SOLUTION
# %% check
check("choice", options=3)
"""
MISTAKES = "".join(
    f"# %% mistake\n# {hint}\n{code}\n"
    for hint, code in [
        ("Subtract the minimum.", "def spread(v, w): return w * max(v) + 0 * 424242"),
        ("First ambiguous hint.", "def spread(v, w): return max(v) - min(v)"),
        ("Second ambiguous hint.", "def spread(v, w): return v[-1] - v[0]"),
        ("Do not assume sorted values.", "def spread(v, w): return w * (v[-1] - v[0])"),
        ("Not option one.", "choice = 1"),
    ]
)
SPREAD = "def spread(values, weight):\n    "
CORRECT_SPREAD = SPREAD + "return weight * (max(values) - min(values))"
TRANSFORMED = "def transformed_spread(function):\n    return spread([function(1), function(2)], 1)"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    files = {"hw.py": LESSON, "mistakes.py": MISTAKES, "settings.toml": "seconds = 0.1\nforbid_mutation = true"}
    return Assignment(write_files(tmp_path_factory.mktemp("course") / "hw", files))


@pytest.fixture(scope="module")
def hints(assignment):
    return build_handout_hints(assignment)


@pytest.fixture
def run_cells(assignment, hints, capsys, tmp_path, monkeypatch):
    """Return a function that runs code and then an exercise's check cell in IPython, and returns the output."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell(ipython_dir=str(tmp_path), config=Config(HistoryManager={"enabled": False}))
    cells = build_handout_cells(assignment, "notebook", hints)
    shell.run_cell(next(cell.text for cell in cells if cell.kind == "checker")).raise_error()

    def run(code, name="spread"):
        shell.run_cell(code).raise_error()
        for cell in cells:
            if (cell.kind, cell.exercise) == ("check", name):
                shell.run_cell(cell.text).raise_error()
        return capsys.readouterr().out

    yield run
    shell.cleanup()


def run_pytest(assignment, hints, directory, script=None):
    files = {path.name: content for path, content in build_handout(assignment, hints).items()}
    write_files(directory, files | ({"hw.py": script} if script else {}))
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True).stdout


def test_handout_has_only_unambiguous_hints_and_no_mistake_code(assignment, hints):
    assert {name: list(texts) for name, texts in hints.items()} == {"spread": ["Subtract the minimum."]}
    assert b"424242" not in b"".join(build_handout(assignment, hints).values())
    assert [mistake.hint for mistake in find_unexposed_mistakes(assignment)] == ["Do not assume sorted values."]


def test_hints_can_be_disabled(tmp_path):
    files = {"hw.py": LESSON, "mistakes.py": MISTAKES, "settings.toml": "hints = false"}
    assert build_handout_hints(Assignment(write_files(tmp_path / "hw", files))) == {}


def test_hint_requires_matching_results(run_cells):
    assert "Subtract the minimum." in run_cells(SPREAD + "return np.float32([values[1] * weight])")
    assert "hint" not in run_cells(SPREAD + "return values[1] * weight + 0.01")
    assert "hint" not in run_cells(SPREAD + "return max(values) - min(values)")


def test_prints_end_with_the_failing_example(run_cells):
    output = run_cells(SPREAD + "print('weight is', weight)\n    return 0")
    assert output.startswith("[spread, example 1]\nweight is 1\nspread: not right yet.")


def test_shown_call_runs_when_pasted(run_cells):
    call = run_cells(SPREAD + "return values.sum() + weight").split("call:")[1].split("yours:")[0].strip()
    assert call == "spread(values=np.array([1.0, 4.0]), weight=1)"
    call = run_cells("def transformed_spread(f): return f(5)", "transformed_spread").split("call:")[1]
    assert "25" in run_cells(f"del power\n{call.split('yours:')[0].strip()}", None)


def test_remaining_stub_is_explained_only_beside_other_code(run_cells):
    assert run_cells(SPREAD + "'Docstring.'\n    raise NotImplementedError()") == "spread: not started.\n"
    assert "delete that line" in run_cells(SPREAD + "raise NotImplementedError()\n    return 3")
    assert "delete that line" in run_cells(SPREAD + "result = 3\n    raise NotImplementedError()")


def test_undefined_annotation_is_harmless(run_cells):
    assert run_cells(CORRECT_SPREAD.replace("weight)", "weight: Number)", 1)) == "spread: looks good.\n"


def test_mutated_argument_is_named(run_cells):
    output = run_cells(SPREAD + "values -= min(values)\n    return weight * max(values)")
    assert "It changes its argument `values`." in output


def test_endless_loop_is_stopped_and_blamed(run_cells):
    output = run_cells(SPREAD + "while True:\n        try: weight += 1\n        except Exception: pass")
    assert output.startswith("spread: timed out. It was stopped after 2.1 s") and "at line" in output
    assert "It calls `spread`, which is not right yet" in run_cells(TRANSFORMED, "transformed_spread")


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        (f"{CORRECT_SPREAD}\nspread = spread([1, 2], 1)", "`spread` is now a single number, not a function"),
        (f"{CORRECT_SPREAD}\nmax = 3", "`max` is now a single number, not a function"),
        (SPREAD + "max = max(values)", "Your variable `max` hides the function"),
        (f"{CORRECT_SPREAD}\ncheck = True", "Rename your own `check`.\nspread: looks good."),
        (f"{CORRECT_SPREAD}\nlen = list = print = type = exec = 0", "spread: looks good."),
    ],
)
def test_reused_name_is_explained(run_cells, code, expected_message):
    assert expected_message in run_cells(code)


def test_secret_answers_are_only_called_answered(run_cells):
    assert run_cells("choice = 1", "choice").startswith("choice: answered.")
    assert run_cells("low = high = None", "limits") == "limits: not started.\n"
    assert "`high` has no value yet" in run_cells("low = 0", "limits")
    assert run_cells("high = 5", "limits").startswith("limits: answered.")
    assert run_cells("check.show_progress()", None) == "Not finished: spread, transformed_spread\n"


def test_pytest_reports_untouched_script_without_errors(assignment, hints, tmp_path):
    output = run_pytest(assignment, hints, tmp_path)
    assert output.count("  not started") == 4 and "Error" not in output


def test_pytest_shows_prints_hint_and_top_level_errors(assignment, hints, tmp_path):
    script = (
        f"{SPREAD}print('got', weight)\n    return helper(values) * weight\n"
        "def helper(v): return max(v) - min(v)\nlow, high = 0, 1 / 0\nwhile True: pass\ndef helper(v): return max(v)\n"
        "choice = 1\n"
    )
    output = run_pytest(assignment, hints, tmp_path, script)
    for expected in [
        "[spread, example 1]\ngot 1\n",
        "Subtract the minimum.",
        "`helper` is defined on lines 4, 7",
        "line 5, in <module>\n    low, high = 0, 1 / 0",
        "stopped after 2.1 s",
        "not right yet  limits",
        "answered       choice",
    ]:
        assert expected in output


def evaluate_pasted_argument(value):
    *preamble, call = format_call_source("identity", [value], {}, ["x"], True).split("\n")
    namespace = {"np": np, "identity": lambda x: x}
    exec("\n".join(preamble), namespace)
    return eval(call, namespace)


@seeded
@given(
    array_strategies.arrays(st.sampled_from([float, np.float32, int, np.uint8, bool]), st.sampled_from([0, 1, (2, 3)]))
)
def test_pasted_array_is_identical(array):
    np.testing.assert_array_equal(evaluate_pasted_argument(array), array, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        {"a": (1,), 2: [None, -np.inf, {"it's"}]},
        pd.DataFrame(
            {"x": [1.5, None], "c": pd.Categorical(["a", "b"]), "t": pd.to_datetime(["2020-01-02", None])}, ["p", "q"]
        ),
        pd.Series([1, None], dtype="Int64", name="n"),
        scipy.sparse.csr_array(np.eye(2)),
        np.random.default_rng(7),
        Path("data/a.csv"),
        datetime.date(2020, 1, 2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_pasted_library_value_is_equal(value):
    pasted = evaluate_pasted_argument(value)
    expected = ExerciseSpec("f").build_expected(to_canonical_value(value))
    assert type(pasted) is type(value) and not expected.find_mismatch(to_canonical_value(pasted))


def test_hidden_function_source_is_not_shown():
    assert ExerciseSpec("f").format_call(Case(lambda x: x + 424242)) == "f(<a function>)"


@seeded
@given(st.lists(st.integers(2, 999), min_size=1, max_size=6))
def test_fingerprint_ignores_containers_and_rounding_noise(numbers):
    spec = ExerciseSpec("f", [Case(gives=[-1.0] * len(numbers))])
    array = np.array(numbers) / 7

    def fingerprint(value):
        return compute_fingerprint(spec, [CallResult(to_canonical_value(value))])

    assert fingerprint(array) == fingerprint(tuple(array * (1 + 1e-13))) == fingerprint(array[:, None])
    assert len({fingerprint(array), fingerprint(-array), fingerprint(array * 1.001)}) == 3


def test_probes_separate_mistakes_that_agree_on_the_examples():
    spec = ExerciseSpec("count_positive", [Case(np.array([[0.0, 0.5, 4.0]]), gives=2)])

    def fingerprint(function):
        example_results, probe_results = (
            [CallResult(int(function(*case.args))) for case in cases] for cases in (spec.examples, build_probes(spec))
        )
        assert example_results == [CallResult(3)]
        return compute_fingerprint(spec, example_results, probe_results)

    assert fingerprint(lambda X: (X >= 0).sum()) == fingerprint(lambda X: X.size - (X < 0).sum())
    assert fingerprint(lambda X: (X >= 0).sum()) != fingerprint(lambda X: X.size)
