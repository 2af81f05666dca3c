"""The autograder zip, and its two scripts in a directory with the layout of Gradescope's container."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from helpers.ridge_course import EXAMPLE, PENALISED, RIGHT, code, make_edited_course, replace_text
from helpers.support import ROOT, run_grade, write_files

from grader.integrations.gradescope.archive import TEMPLATE_DIRECTORY
from grader.integrations.gradescope.results import format_results
from grader.models.results import ExerciseResult, SubmissionResult

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Gradescope's containers run Linux"),
]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can run students' code as another user")
both_sandboxes = pytest.mark.parametrize("landlock", [True, pytest.param(False, marks=needs_root)])


def run_script(path, root, **env):
    """Run a script with this Python on PATH, so that setup.sh leaves the system unchanged."""
    search_path = f"{Path(sys.executable).resolve().parent}:/usr/bin:/bin"
    env = os.environ | {"AUTOGRADER_ROOT": str(root), "PATH": search_path, "PIP_COMPILE": "0"} | env
    return subprocess.run([path], cwd=root, env=env, capture_output=True, text=True, timeout=500)


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def get_required_names(files):
    return set(re.findall(r"(?m)^[\w-]+", files["requirements.txt"].decode()))


@pytest.fixture(scope="module")
def image():
    """The directory that Gradescope builds from the zip. setup.sh really installs the requirements."""
    with tempfile.TemporaryDirectory() as directory:  # pytest's own directories are closed to other users
        root = Path(directory)
        root.chmod(0o755)
        assert run_grade("gradescope", "ridge", "--course", EXAMPLE, cwd=root).returncode == 0
        with zipfile.ZipFile(root / "ridge-autograder.zip") as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, root / "source")).chmod(entry.external_attr >> 16)
        shutil.copy(root / "source/run_autograder", root)
        setup = run_script(root / "source/setup.sh", root)
        assert setup.returncode == 0, setup.stderr
        yield root


def submit_files(root, files, landlock=True):
    """Run the autograder, and return results.json and the output that the staff see."""
    for name in "submission", "results":
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    write_files(root / "submission", files)
    write_files(root, {"submission_metadata.json": "{}"})
    for path in root.iterdir():
        path.chmod(0o755)
    run = run_script(root / "run_autograder", root, **({} if landlock else {"GRADER_LANDLOCK_ABI": "0"}))
    assert run.returncode == 0
    assert "Traceback" not in run.stderr, run.stderr
    return json.loads((root / "results/results.json").read_text()), run.stdout + run.stderr


def assert_not_graded(results, cause):
    assert "NOT GRADED" in results["output"]
    assert cause in results["tests"][0]["output"]
    assert not any("score" in part for part in [results, *results["tests"]])


@both_sandboxes
def test_scores_and_hints(image, landlock):
    results, log = submit_files(image, {"ridge.py": code(PENALISED)}, landlock)
    assert f"Sandbox: {'landlock' if landlock else 'user'}" in log
    assert results["score"] == 6
    assert [(t["name"], t["score"], t["max_score"], t["status"], t["output_format"]) for t in results["tests"]] == [
        ("load_rents", 2, 2, "passed", "text"),
        ("Ridge", 1, 5, "failed", "text"),
        ("holdout_error", 3, 3, "passed", "text"),
    ]
    assert PENALISED.hint in results["tests"][1]["output"]


@both_sandboxes
def test_notebook_with_magics_and_child_processes(image, landlock):
    cells = [
        "%matplotlib inline\n!echo 1 > header.txt\nHEADER = int(open('header.txt').read())",
        "import multiprocessing\nwith multiprocessing.Pool(2) as pool:\n    [HEADER] = pool.map(abs, [HEADER])",
        replace_text(RIGHT, "skiprows=1", "skiprows=HEADER"),
    ]
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": source} for source in cells]}
    results, log = submit_files(image, {"ridge.ipynb": notebook}, landlock)
    assert results.get("score") == 10, (results, log)


def test_manual_questions_are_left_to_gradescope():
    exercises = [ExerciseResult("a", 2, 2, "passed", ""), ExerciseResult("b", None, 3, "unmarked", "", is_manual=True)]
    fields = {"score": None, "raw_score": None, "max_score": 5, "status": "unmarked", "exercises": exercises}
    results = json.loads(format_results(SubmissionResult(student="ann", assignment="ridge", **fields)))
    assert (results["score"], [test["name"] for test in results["tests"]]) == (2, ["a"])


def test_two_files_are_one_students_work(image):
    main = "from helpers import HEADER\n" + replace_text(RIGHT, "skiprows=1", "skiprows=HEADER")
    assert submit_files(image, {"mine.py": main, "helpers.py": "HEADER = 1\n"})[0]["score"] == 10


@both_sandboxes
def test_students_code_cannot_open_the_course_or_the_results(image, landlock):
    private = ["source/solutions/ridge/ridge.py", "source/solutions/ridge/test_ridge.py", "ridge-autograder.zip"]
    private += ["results/results.json", "submission_metadata.json"]
    attempts = [(str(image / name), mode) for name in private for mode in "ra"]
    attempts += [(str(image / "results/new.json"), "w"), (str(image / "venv/new"), "w")]
    answer = f"""
def load_rents(path):
    refused = 0
    for name, mode in [(path, "r"), *{attempts}]:
        try:
            open(name, mode).close()
        except PermissionError:
            refused += 1
    raise ValueError(f"refused {{refused}}.")
"""
    results, _ = submit_files(image, {"ridge.py": answer}, landlock)
    assert f"refused {len(attempts)}." in results["tests"][0]["output"]


@pytest.mark.parametrize(("files", "cause"), [({}, "Nothing was handed in"), ({"ridge.ipynb": '{"cel'}, "damaged")])
def test_unreadable_submission_gets_no_score(image, files, cause):
    assert_not_graded(submit_files(image, files)[0], cause)


@pytest.mark.parametrize("missing", ["source/solutions/ridge/test_ridge.py", "venv/bin/python"])
def test_broken_autograder_reports_no_score(image, missing):
    moved = (image / missing).rename(image / f"{missing}.moved")
    try:
        results, log = submit_files(image, {"ridge.py": RIGHT})
    finally:
        moved.rename(image / missing)
    assert_not_graded(results, "not your fault")
    assert "The grader failed with exit status" in log


def test_a_failure_in_one_exercise_leaves_no_partial_total():
    exercises = [ExerciseResult("a", 2, 2, "passed", ""), ExerciseResult("b", None, 3, "grader_error", "")]
    ungraded = {
        "score": None,
        "raw_score": None,
        "max_score": 5,
        "status": "grader_error",
        "attention": ["a hidden value"],
    }
    text = format_results(SubmissionResult(student="ann", assignment="ridge", exercises=exercises, **ungraded))
    assert_not_graded(json.loads(text), "2/2")
    assert "a hidden value" not in text


def test_image_has_the_versions_that_built_the_zip(image):
    program = "import sys, importlib.metadata as metadata; "
    program += "print(sys.version, *(f'{item.name}=={item.version}' for item in metadata.distributions()))"
    own_versions, image_versions = (
        set(subprocess.check_output([python, "-c", program], cwd=image, text=True).split())
        for python in (sys.executable, image / "venv/bin/python")
    )
    assert {version.partition("==")[0] for version in image_versions - own_versions} <= {"pip"}


def test_setup_installs_python_where_it_is_missing(tmp_path):
    """The commands are stubs that record their calls, and fail at the script's checks."""
    stub = """#!/bin/sh
echo "${0##*/} $*" >> "$AUTOGRADER_ROOT/calls"
case "$*" in -c* | *--version) exit 1 ;; "python find"*) echo installed-python ;; esac
"""
    commands = ["bin/apt-get", "bin/python3", "bin/python9.8", "bin/installed-python", "uv/bin/uv", "venv/bin/python"]
    for command in commands:
        (write_files(tmp_path, {command: stub}) / command).chmod(0o755)
    write_files(tmp_path, {"source/python-version.txt": "9.8.7\n"})
    script = Path(shutil.copy(TEMPLATE_DIRECTORY / "setup.sh", tmp_path))
    script.chmod(0o755)
    assert run_script(script, tmp_path, PATH=f"{tmp_path}/bin:/usr/bin:/bin").returncode == 0
    steps = ["python3-pip", "uv python install .* 9.8.7", "libseccomp2", "installed-python -m venv", "requirements.txt"]
    assert re.search(".*".join(steps), (tmp_path / "calls").read_text(), re.DOTALL)


def test_an_installed_wheel_writes_the_same_zip(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    (tmp_path / "site/grader/installed.txt").touch()
    run_grade("gradescope", "rda", "--out", tmp_path / "wheel.zip", env={"PYTHONPATH": str(tmp_path / "site")})
    run_grade("gradescope", "rda", "--out", tmp_path / "checkout.zip")
    wheel, checkout = read_zip(tmp_path / "wheel.zip"), read_zip(tmp_path / "checkout.zip")
    assert wheel.keys() == {*checkout, "grader/installed.txt"}
    assert [name for name in wheel if name.endswith("rda.py")] == ["solutions/rda/rda.py", "solutions/rda/test_rda.py"]
    assert not any("linear_regression" in name for name in wheel)
    assert get_required_names(wheel) == get_required_names(checkout) >= {"numpy", "scipy", "matplotlib"}


def test_requirements_follow_allowed_and_imported_packages(tmp_path):
    course = make_edited_course(tmp_path, "settings.toml", '"numpy"', '"numpy", "sklearn"')
    with (course / "solutions/ridge/test_ridge.py").open("a") as test_file:
        test_file.write("\n\ndef load_table():\n    import pandas\n")
    assert run_grade("gradescope", "ridge", "--course", course, cwd=tmp_path).returncode == 0
    names = get_required_names(read_zip(tmp_path / "ridge-autograder.zip"))
    assert names >= {"numpy", "scikit-learn", "joblib", "pandas", "pytest"}
    assert names.isdisjoint({"nbgrader", "jupyterlab", "ml-grader", "distributed", "sklearn"})


def test_a_download_is_not_overwritten(tmp_path):
    zipfile.ZipFile(tmp_path / "download.zip", "w").close()
    run = run_grade("gradescope", "rda", "--out", "download.zip", cwd=tmp_path)
    assert run.returncode == 2 and zipfile.ZipFile(tmp_path / "download.zip").namelist() == []


def test_no_zip_is_written_for_invalid_arguments_or_an_invalid_course(tmp_path):
    broken = make_edited_course(tmp_path / "course", "ridge.py", "points=5", "points=6")
    for arguments, status, message in [
        (["lasso"], 2, "There is no assignment lasso"),
        (["rda", "--out", "."], 2, "--out names the zip file"),
        (["ridge", "--course", broken], 1, "is worth 6 points"),
    ]:
        run = run_grade("gradescope", *arguments, cwd=tmp_path)
        assert (run.returncode, message in run.stderr) == (status, True)
    assert not list(tmp_path.glob("*.zip"))
