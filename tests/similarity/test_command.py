"""`grade similarity` on a made-up class, through the real command."""

import csv
import random
import re
import shutil

import pytest
from helpers.support import COURSE, ROOT, make_notebook, make_script, run_grade, write_files

COPIER = "=<img src=x onerror=alert(1)>"


def choose_answers(seed):
    """Return one of the bundled right answers for each function, at random."""
    variants = [v for v in COURSE["linear_regression"].variants if not v.hint and "def " in v.cell.text]
    random.Random(seed).shuffle(variants)
    return {variant.exercise: variant.cell.text for variant in variants}


def read_pairs(directory):
    with (directory / "similarity.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def class_directory(tmp_path_factory):
    files = {f"s{seed}.py": make_script(**choose_answers(seed)) for seed in range(1, 14)}
    original = choose_answers(0) | {"hinge_loss": "def hinge_loss(m):\n    return np.maximum(0, m - 1)  # </pre><b>"}
    copy = {name: re.sub(r"\bX\b", "inputs", code) for name, code in original.items()}
    files |= {"original.py": make_script(**original), f"{COPIER}.ipynb": make_notebook(**copy), "empty.py": ""}
    blank = make_script(**dict.fromkeys(COURSE["linear_regression"].exercises))
    files |= {"blank1.py": blank, "blank2.py": blank, "nested.py": f"def gradient(X, y, w):\n    return X{'+X' * 900}"}
    return write_files(tmp_path_factory.mktemp("class"), files)


def test_copy_ranks_first_and_shared_mistake_adds_evidence(class_directory, tmp_path):
    run = run_grade("similarity", class_directory, "--out", tmp_path)
    assert run.returncode == 0 and f"1 pair above chance (11.7 bits).\n  {COPIER}, original\n" in run.stdout, run
    assert "no answer could be read: 4 students" in run.stdout
    before = read_pairs(tmp_path)
    assert list(before[0].items())[:3] == [
        ("student_a", f"'{COPIER}"),
        ("student_b", "original"),
        ("assignment", "linear_regression"),
    ]

    run_grade(class_directory, "--out", tmp_path)
    grades = {path: path.read_bytes() for path in tmp_path.rglob("[!s.]*.*")}
    (tmp_path / "similarity.csv").write_text("The instructor's notes")
    run_grade("similarity", class_directory, "--out", tmp_path)
    assert float(read_pairs(tmp_path)[0]["score"]) > float(before[0]["score"]) + 1
    assert (tmp_path / "earlier-1-similarity.csv").read_text() == "The instructor's notes"
    assert grades and all(path.read_bytes() == content for path, content in grades.items())
    page = (tmp_path / "similarity.html").read_text()
    assert "The same mistake" in page and "&lt;img src=x" in page and "<img" not in page and "</pre><b>" not in page


def test_short_common_answers_are_not_flagged(tmp_path):
    files = {f"class/s{index}.py": "def hinge_loss(m):\n    return np.maximum(0, 1 - m)" for index in range(5)}
    run = run_grade("similarity", "class", cwd=write_files(tmp_path, files))
    assert "0 pairs above chance" in run.stdout and "too common to tell: the answers of 5 students" in run.stdout


def test_members_of_a_group_are_not_compared_with_each_other(tmp_path):
    files = {f"class/submission_{seed}/hw.py": make_script(**choose_answers(seed)) for seed in (1, 2)}
    files["class/submission_metadata.yml"] = "submission_1:\n  :submitters:\n  - :sid: ann\n  - :sid: bob\n"
    run = run_grade("similarity", "class", cwd=write_files(tmp_path, files))
    assert "2 compared, 0 pairs above chance" in run.stdout and "Not compared" not in run.stdout


def test_nbgrader_course_is_compared_without_changing_it(tmp_path):
    course = shutil.copytree(ROOT / "examples/nbgrader-course", tmp_path / "course")
    first_student = min((course / "submitted").iterdir())
    shutil.copytree(first_student, course / "submitted/twin")
    paths = set(course.rglob("*"))
    assert run_grade("similarity", course, cwd=tmp_path).returncode == 0
    pairs = read_pairs(tmp_path / "grades")
    assert (first_student.name, "twin") in [(pair["student_a"], pair["student_b"]) for pair in pairs]
    assert set(course.rglob("*")) == paths


def test_unknown_assignment_is_a_clear_error(tmp_path):
    run = run_grade("similarity", "class", cwd=write_files(tmp_path, {"class/a.py": "x = 1", "class/b.py": "x = 1"}))
    assert run.returncode == 2 and "add --course" in run.stderr
