"""Assignments of several modules, from the handout to the grade."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from helpers.support import ROOT, get_failed_exercises, load_results, run_grade, write_files
from nbclient import NotebookClient

from grader.course.assignment import Assignment, discover_assignments, read_directory
from grader.course.handout import build_handout
from grader.diagnosis.handout_hints import build_handout_hints
from grader.exceptions import GraderError

COURSE = ROOT / "examples" / "network-course"
NETWORK = discover_assignments(COURSE)["network"]
HANDOUT = {name: data.decode() for name, data in read_directory(COURSE / "exercises" / "network").items()}
LAYERS, MODEL, LESSON = (
    "\n\n".join(cell.text for cell in NETWORK.build_reference_source() if cell.file == name)
    for name in ("nn/layers.py", "nn/model.py", "network.py")
)
SOLVED = HANDOUT | {"network.py": LESSON, "nn/layers.py": LAYERS, "nn/model.py": MODEL}
WRONG_LAYERS = LAYERS.replace("X @ W + b", "X @ W - b - 1").replace("dZ.sum(", "dZ.mean(")
SOLVED_NOTEBOOK = json.loads(HANDOUT["network.ipynb"])
for cell in SOLVED_NOTEBOOK["cells"]:
    if "def training_accuracy" in "".join(cell["source"]):
        cell["source"] = NETWORK.exercises["training_accuracy"].answer.text

CORRECT_SUBMISSIONS = {
    "whole": SOLVED,
    "nested": {f"work/network/{name}": text for name, text in SOLVED.items()},
    "notebook": SOLVED | {"network.py": HANDOUT["network.py"], "network.ipynb": SOLVED_NOTEBOOK},
    "edited_only": {name: SOLVED[name] for name in ("network.py", "nn/layers.py", "nn/model.py")},
    "flat": {"network.ipynb": SOLVED_NOTEBOOK, "layers.py": LAYERS, "model (1).py": MODEL},
    "own_helper": SOLVED
    | {
        "nn/layers.py": "from .extra import product\n" + LAYERS.replace("X @ W + b", "product(X, W) + b"),
        "nn/extra.py": "def product(a, b):\n    return a @ b\n",
    },
}
OTHER_SUBMISSIONS = {
    "untouched": HANDOUT,
    "changed_support": SOLVED | {"nn/training.py": HANDOUT["nn/training.py"].replace("0.3", "0.0")},
    "wrong_layers": SOLVED | {"nn/layers.py": WRONG_LAYERS},
    "syntax_error": SOLVED | {"nn/layers.py": LAYERS.replace("X @ W + b", "X @ W +")},
    "no_layers": {name: SOLVED[name] for name in ("network.py", "nn/model.py")},
    "no_lesson": {name: SOLVED[name] for name in ("nn/layers.py", "nn/model.py")},
    "backup": SOLVED | {"old/layers.py": WRONG_LAYERS},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("network")
    for student, files in (CORRECT_SUBMISSIONS | OTHER_SUBMISSIONS).items():
        write_files(directory / "class" / student, files)
    run = run_grade("class", "--course", COURSE, "--jobs", 1, cwd=directory)
    assert run.returncode == 0, run.stdout + run.stderr
    return load_results(directory / "grades")


@pytest.mark.parametrize("student", CORRECT_SUBMISSIONS)
def test_correct_submission_earns_full_marks_in_any_layout(results, student):
    assert (results[student]["score"], results[student]["attention"]) == (20, [])


def test_untouched_handout_is_not_attempted(results):
    assert get_failed_exercises(results["untouched"]) == dict.fromkeys(NETWORK.exercises, "not_attempted")


def test_supporting_module_is_restored(results):
    assert results["changed_support"]["score"] == 20
    assert "nn/training.py is supporting code" in str(results["changed_support"]["repairs"])
    assert "supporting" not in str(results["whole"]["repairs"])


def test_error_in_one_module_is_charged_once(results):
    assert get_failed_exercises(results["wrong_layers"]) == {"affine": "wrong", "affine_backward": "wrong"}
    assert results["wrong_layers"]["exercises"]["affine_backward"]["mistake"].startswith("db is a sum")
    assert list(get_failed_exercises(results["syntax_error"])) == ["affine"]


def test_missing_file_costs_only_its_exercises(results):
    assert (results["no_layers"]["score"], results["no_lesson"]["score"]) == (12, 16)
    assert "nn/layers.py was not handed in" in str(results["no_layers"]["attention"])


def test_module_at_its_handout_path_is_preferred_to_a_copy(results):
    assert results["backup"]["score"] == 20 and "old/layers.py" in str(results["backup"]["attention"])


def test_example_verifies_and_its_handout_is_current():
    run = run_grade("verify", "--course", COURSE)
    assert run.returncode == 0 and "the reference earns 20 and the stub 0" in run.stdout, run.stdout + run.stderr
    handout = build_handout(NETWORK, build_handout_hints(NETWORK))
    assert {path.relative_to("network").as_posix(): data.decode() for path, data in handout.items()} == HANDOUT
    assert "X @ W + b" not in HANDOUT["nn/layers.py"] and "grader" not in HANDOUT["nn/layers.py"]


def test_visible_tests_check_the_modules(tmp_path):
    write_files(tmp_path, SOLVED | {"nn/layers.py": LAYERS.replace("dZ.sum(", "dZ.mean(")})
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "looks good     affine\n" in output and "db is a sum" in output


def test_notebook_reloads_an_edited_module(tmp_path):
    notebook = nbformat.reads(json.dumps(SOLVED_NOTEBOOK), as_version=4)
    checks = [cell.source for cell in notebook.cells if 'check("' in cell.source or "check(\n" in cell.source]
    edit = f"open('nn/layers.py', 'w').write({LAYERS!r}); open('nn/model.py', 'w').write({MODEL!r})"
    notebook.cells[-1:] = map(
        nbformat.v4.new_code_cell, ["check.show_progress()", edit, *checks, "check.show_progress()"]
    )
    NotebookClient(notebook, resources={"metadata": {"path": write_files(tmp_path, HANDOUT)}}).execute()
    texts = [output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", [])]
    assert f"Not finished: {', '.join(NETWORK.exercises)}\n" in texts and texts[-1] == "Every check passes.\n"


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("nn.py", "without a dot"), ("absent", "does not exist"), ("mistakes", "reserved"), ("test_network", "reserved")],
)
def test_invalid_module_setting_is_rejected(name, expected_message, tmp_path):
    directory = shutil.copytree(NETWORK.directory, tmp_path / "network")
    write_files(directory, {"settings.toml": f'modules = ["{name}"]'})
    with pytest.raises(GraderError, match=expected_message):
        build_handout(Assignment(directory))
