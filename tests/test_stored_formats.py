"""Files that release 0.1.0 wrote give the same results in this release."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from helpers.support import ROOT, load_results, run_grade, write_files

from grader.course.assignment import discover_assignments
from grader.grading.evaluator_cache import get_evaluator
from grader.isolation.config import IsolationConfig, get_native_backend
from grader.models.results import GradingReport

STORED = ROOT / "tests" / "data" / "release_0_1_0"
LESSON = "linear_regression"


def unpack_archive(name, directory):
    shutil.unpack_archive(STORED / f"{name}.zip", directory / name)
    return directory / name


def fill_notebook(path, assignment):
    """Return the stored notebook at `path` with each stub replaced by the reference answer."""
    content = json.loads(path.read_text())
    for cell in content["cells"]:
        stub = re.match(r"# Exercise.*\n(?:def )?(\w+)", "".join(cell["source"]))
        if stub:
            cell["source"] = assignment.exercises[stub[1]].answer.text
    return content


def is_subset(stored, current):
    """Return whether `current` has every key and value of `stored`. It may have more keys."""
    if isinstance(stored, dict):
        return all(key in current and is_subset(value, current[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(current) and all(map(is_subset, stored, current, strict=False))
    return stored == current


def test_results_json_round_trips_without_loss():
    stored = (STORED / "results.json").read_bytes()
    encoded = msgspec.json.encode(msgspec.json.decode(stored, type=GradingReport))
    assert is_subset(json.loads(stored), json.loads(encoded))


def test_regrade_into_stored_output_directory_keeps_columns_and_scores(tmp_path):
    output_directory = tmp_path / "grades"
    write_files(output_directory, {name: (STORED / name).read_bytes() for name in ("results.json", "grades.csv")})
    write_files(tmp_path, {"adjustments.csv": "student,assignment,add,reason\nben,rda,2,found a typo\n"})
    run = run_grade(ROOT / "examples/submissions", "--adjustments", "adjustments.csv", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    stored, current = (
        list(csv.reader((directory / "grades.csv").read_text("utf-8-sig").splitlines()))
        for directory in (STORED, output_directory)
    )
    assert current[0] == stored[0]
    assert [row[:9] + row[12:] for row in current] == [row[:9] + row[12:] for row in stored]


@pytest.mark.parametrize("name", [LESSON, "rda"])
def test_stored_handout_earns_full_marks_without_notes(name, tmp_path):
    handout = unpack_archive("handouts", tmp_path) / name
    content = fill_notebook(handout / f"{name}.ipynb", discover_assignments(ROOT)[name])
    write_files(
        tmp_path, {f"class/ann/{name}.ipynb": content, f"class/bob/{name}.py": (handout / f"{name}.py").read_text()}
    )
    assert run_grade("class", cwd=tmp_path).returncode == 0
    results = load_results(tmp_path / "grades")
    assert (results["ann"]["score"], results["ann"]["repairs"], results["ann"]["attention"]) == (100, [], [])
    assert (results["bob"]["score"], results["bob"]["repairs"]) == (0, [])


def test_stored_nbgrader_notebook_earns_full_marks_without_notes(tmp_path):
    path = unpack_archive("nbgrader_course", tmp_path) / f"release/{LESSON}/{LESSON}.ipynb"
    write_files(tmp_path, {f"class/ann/{LESSON}.ipynb": fill_notebook(path, discover_assignments(ROOT)[LESSON])})
    assert run_grade("class", cwd=tmp_path).returncode == 0
    result = load_results(tmp_path / "grades")["ann"]
    assert (result["score"], result["repairs"], result["attention"]) == (100, [], [])


def test_stored_scaffolded_course_verifies(tmp_path):
    run = run_grade("verify", "--course", unpack_archive("scaffolded_course", tmp_path))
    assert run.returncode == 0 and "the reference earns 10 and the stub 0" in run.stdout, run.stdout + run.stderr


@pytest.mark.parametrize("route", ["grade", "nbgrader autograde"])
def test_stored_nbgrader_course_is_graded(route, tmp_path):
    course = unpack_archive("nbgrader_course", tmp_path)
    settings = course / "grader_support/settings.json"
    settings.write_text(settings.read_text().replace("PYTHON", sys.executable))
    content = fill_notebook(course / f"release/{LESSON}/{LESSON}.ipynb", discover_assignments(ROOT)[LESSON])
    write_files(course, {f"submitted/ann/{LESSON}/{LESSON}.ipynb": content})
    nbgrader = Path(sys.executable).with_name("nbgrader")
    if route == "grade":
        assert run_grade(".", cwd=course).returncode == 0
    else:
        subprocess.run([nbgrader, "autograde", LESSON], cwd=course, check=True)
    subprocess.run([nbgrader, "export", "--to", "export.csv"], cwd=course, check=True)
    [row] = csv.DictReader((course / "export.csv").read_text().splitlines())
    assert (row["student_id"], row["score"]) == ("ann", "100.0")


@pytest.mark.parametrize("name", [LESSON, "rda"])
def test_stored_course_gives_each_known_mistake_the_same_score_and_hint(name, tmp_path):
    assignment = discover_assignments(unpack_archive("bundled_course", tmp_path))[name]
    (assignment.directory / "settings.toml").write_text("forbid_mutation = true\n")  # the changelog's upgrade step
    evaluator = get_evaluator(assignment, IsolationConfig(get_native_backend()))
    actual = []
    for variant in assignment.variants:
        result = evaluator.evaluate_exercise(assignment.build_reference_source(variant), variant.exercise)
        actual.append([variant.exercise, result.score, result.status, result.mistake])
    assert actual == json.loads((STORED / "known_mistakes.json").read_text())[name]
