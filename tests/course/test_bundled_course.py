"""The bundled course: it verifies, and its handout is current, runs and contains no solution."""

import json
import re
import subprocess
import sys

import nbformat
import pytest
from helpers.support import COURSE, ROOT, load_results, make_notebook, make_script, run_grade, write_files
from nbclient import NotebookClient

from grader.course.assignment import read_directory
from grader.course.handout import build_handout
from grader.diagnosis.handout_hints import build_handout_hints

each_assignment = pytest.mark.parametrize("name", COURSE)


def run_visible_tests(directory):
    """Run pytest in a process that cannot import the grader."""
    program = "import sys, pytest; sys.modules['grader'] = None; sys.exit(pytest.main(['--disable-plugin-autoload']))"
    return subprocess.run([sys.executable, "-c", program], cwd=directory, capture_output=True, text=True)


def execute_notebook(content, directory):
    notebook = nbformat.reads(json.dumps(content), as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": directory}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.output_type == "error"]
    return "".join(output.get("text", "") for output in outputs), sum("image/png" in o.get("data", {}) for o in outputs)


@each_assignment
def test_lesson_verifies(name):
    run = run_grade("verify", name)
    assert run.returncode == 0 and "the reference earns 100 and the stub 0" in run.stdout, run.stdout + run.stderr


@each_assignment
def test_committed_handout_is_current(name):
    handout = build_handout(COURSE[name], build_handout_hints(COURSE[name]))
    generated = {path.relative_to(name).as_posix(): content for path, content in handout.items()}
    assert read_directory(ROOT / "exercises" / name) == generated, "run `grade build`"


@each_assignment
def test_handout_contains_no_solution(name):
    files = read_directory(ROOT / "exercises" / name)
    cells = json.loads(files.pop(f"{name}.ipynb"))["cells"]
    text = "\n".join([*map(bytes.decode, files.values()), *("".join(cell["source"]) for cell in cells)])
    lines = {line.strip() for line in text.splitlines()}
    assert "SOLUTION" not in text and "pytest.mark.exercise" not in text
    for exercise in COURSE[name].exercises.values():
        solution = re.search(r"BEGIN SOLUTION\n(.*)\n *### END", exercise.answer.text, re.DOTALL)[1]
        assert max(solution.splitlines(), key=len).strip() not in lines


@each_assignment
def test_reference_scores_100_and_stub_0(name, tmp_path):
    stubs = dict.fromkeys(COURSE[name].exercises)
    files = {"right.py": make_script(name), "right_nb.ipynb": make_notebook(name)}
    files |= {"stub.py": make_script(name, **stubs), "stub_nb.ipynb": make_notebook(name, **stubs)}
    assert run_grade(write_files(tmp_path / "class", files), "--out", tmp_path / "out").returncode == 0
    results = load_results(tmp_path / "out")
    assert {s: r["score"] for s, r in results.items()} == {"right": 100, "right_nb": 100, "stub": 0, "stub_nb": 0}
    assert {e["status"] for s in ("stub", "stub_nb") for e in results[s]["exercises"].values()} == {"not_attempted"}


@each_assignment
def test_notebook_runs_without_other_files(name, tmp_path):
    count = len(COURSE[name].exercises)
    text, figures = execute_notebook(make_notebook(name, **dict.fromkeys(COURSE[name].exercises)), tmp_path)
    assert (text.count(": not started."), figures) == (count, 0)
    text, figures = execute_notebook(make_notebook(name), tmp_path)
    assert text.count(": looks good.") + text.count(": answered.") == count and figures >= 3


def test_visible_tests_report_progress_and_failures(tmp_path):
    assert run_grade("release", tmp_path).returncode == 0
    directory = tmp_path / "linear_regression"
    run = run_visible_tests(directory)
    assert run.returncode == 1 and "0 of 22 look good" in run.stdout and "Next: add_bias" in run.stdout

    wrong = "def gradient(X, y, w):\n    return X.T @ (X @ w - y) / len(y)"
    forbidden = "from numpy.linalg import pinv\ndef pseudo_inverse(X):\n    return pinv(X)"
    write_files(
        directory, {"linear_regression.py": make_script(gradient=wrong, pseudo_inverse=forbidden, add_bias=None)}
    )
    output = run_visible_tests(directory).stdout
    assert "Next: gradient. The result is 0.5 times the expected value." in output and "half of the true one" in output
    assert re.search(r"not started +add_bias", output) and re.search(r"not right yet +pseudo_inverse", output)

    write_files(directory, {"linear_regression.py": make_script(gradient="def gradient(:")})
    assert re.search(r"line \d+\n +def gradient\(:", run_visible_tests(directory).stdout)

    write_files(
        tmp_path, {f"{name}/{name}.py": make_script(name, fun_time_credit="fun_time_credit = 4") for name in COURSE}
    )
    run = run_visible_tests(tmp_path)  # a wrong choice passes: only its form is checked
    assert run.returncode == 0 and run.stdout.count(" more answered") == 2

    second_release = run_grade("release", tmp_path)
    assert second_release.returncode == 2 and "exists and differs" in second_release.stderr


def test_wrong_answer_costs_only_its_figures(tmp_path):
    text, figure_count = execute_notebook(make_notebook(hat_matrix="def hat_matrix(X): return 1 / 0"), tmp_path)
    assert "no figure, because of ZeroDivisionError" in text and figure_count >= 2
