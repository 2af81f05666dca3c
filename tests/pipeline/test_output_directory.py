"""Regrades keep the instructor's options and edits, and never mix two homeworks."""

import csv
import json
import re
import shutil

import pytest
from helpers.ridge_course import EXAMPLE, RIGHT
from helpers.support import ROOT, load_results, make_script, run_grade, write_files

from grader.models.results import ExerciseResult, GradingReport, SubmissionResult
from grader.pipeline.batch_survey import BatchSurvey
from grader.pipeline.output_directory import ReportWriter
from grader.pipeline.remembered_options import OptionStore
from grader.pipeline.sinks import GradedSubmission
from grader.reports.terminal import format_summary
from grader.scoring.options import ScoringOptions

GRADEBOOK = "Student,ID,SIS User ID,SIS Login ID,Section,HW (7)\nPoints Possible,,,,,10\nAnn,1,,ann,A,\nBob,2,,bob,A,\n"


def write_attempts(directory, code, day):
    """Write a Blackboard download in which ann is on time for `day` of March, and bob is one day late."""
    shutil.rmtree(directory, ignore_errors=True)
    days = {"ann": day, "bob": day + 1}
    write_files(directory, {f"HW_{name}_attempt_2027-03-{days[name]:02}-10-00-00_hw.py": code for name in days})


def read_scores(directory):
    return {student: result["score"] for student, result in load_results(directory / "grades").items()}


def read_outputs(directory):
    return {path: path.read_bytes() for path in directory.rglob("[!.]*.*")}


def test_regrade_applies_remembered_options_until_they_are_forgotten(tmp_path):
    write_attempts(tmp_path / "class", RIGHT, 5)
    write_files(tmp_path, {"changes.csv": "student,add,reason\nann,-1,no plot", "book.csv": GRADEBOOK})
    options = "--due", "2027-03-05", "--late-penalty", 10, "--adjustments", "changes.csv", "--gradebook", "book.csv"
    first = run_grade("class", "--course", EXAMPLE, *options, cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    max_score, outputs = load_results(tmp_path / "grades")["ann"]["max_score"], read_outputs(tmp_path / "grades")
    assert read_scores(tmp_path) == {"ann": max_score - 1, "bob": pytest.approx(0.9 * max_score)}
    assert "Score changed by -1: no plot" in first.stdout and "1 day late" in first.stdout

    second = run_grade(".", "--out", "../grades", cwd=tmp_path / "class")
    assert "--due 2027-03-05 --late-penalty 10 --adjustments ../changes.csv --gradebook ../book.csv" in second.stdout
    assert read_outputs(tmp_path / "grades") == outputs

    without_course = run_grade("class", "--forget", "course", cwd=tmp_path)
    assert without_course.returncode == 2 and "answer ridge, for which no course" in without_course.stderr

    (tmp_path / "changes.csv").unlink()
    missing = run_grade("class", cwd=tmp_path)
    assert missing.returncode == 2 and "--forget adjustments" in missing.stderr
    assert read_outputs(tmp_path / "grades") == outputs
    assert run_grade("class", "--forget", "adjustments", cwd=tmp_path).returncode == 0
    assert read_scores(tmp_path) == {"ann": max_score, "bob": pytest.approx(0.9 * max_score)}

    write_attempts(tmp_path / "class", make_script("rda"), 12)
    assert "do not apply to this rda" in run_grade("class", cwd=tmp_path).stdout
    assert read_scores(tmp_path) == {"ann": 100, "bob": 100}
    assert not (tmp_path / "grades/upload.csv").exists()

    write_attempts(tmp_path / "class", RIGHT, 5)
    assert run_grade("class", cwd=tmp_path).returncode == 0
    assert read_scores(tmp_path) == {"ann": max_score, "bob": pytest.approx(0.9 * max_score)}


def test_exercise_row_changes_only_that_exercise(tmp_path):
    write_files(tmp_path, {"changes.csv": "student,exercise,score,reason\nben,gradient,5,regrade\nzoe,,1,absent"})
    run = run_grade(ROOT / "examples/submissions", "--adjustments", "changes.csv", cwd=tmp_path)
    assert "ben, linear_regression: 76 -> 81 (+5)" in run.stdout and "no student 'zoe'" in run.stdout
    assert "score adjusted" in (tmp_path / "grades/feedback/ben/linear_regression.html").read_text()


def resolve_and_save(directory, students, forgotten=(), **given):
    """Return the options of each assignment for a run on `students`, which maps assignments to one-letter ids."""
    survey = BatchSurvey((student, name, True) for name in students for student in students[name])
    resolved = OptionStore(directory).resolve(ScoringOptions(**given), forgotten, lambda: survey)
    OptionStore(directory).save(resolved, survey)
    return {name: resolved.get_options(name).due for name in students}


@pytest.mark.parametrize(
    ("students", "expected"),
    [
        ({"hw1": "abcd", "hw2": "a"}, {"hw1": "Monday", "hw2": "Monday"}),
        ({"hw1": "aefghijk"}, {"hw1": "Monday"}),
        ({"hw1": "wxyz"}, {"hw1": None}),
        ({"hw2": "abcd"}, {"hw2": None}),
        ({"hw1": "abcd", "hw2": "abcd", "hw3": "b"}, {"hw1": "Monday", "hw2": None, "hw3": None}),
    ],
)
def test_options_apply_only_to_the_same_homework_and_class(tmp_path, students, expected):
    resolve_and_save(tmp_path, {"hw1": "abcd", "hw2": "a"}, due="Monday")
    assert resolve_and_save(tmp_path, students) == expected


def test_stray_file_does_not_replace_options_and_forget_is_permanent(tmp_path):
    resolve_and_save(tmp_path, {"hw1": "abcd"}, due="Monday", late_penalty=10)
    resolve_and_save(tmp_path, {"hw1": "a", "hw2": "abcd"}, due="Friday")
    assert resolve_and_save(tmp_path, {"hw1": "abcd"}) == {"hw1": "Monday"}
    assert resolve_and_save(tmp_path, {"hw1": "abcd"}, ["due"]) == {"hw1": None}
    assert [options.due for options in OptionStore(tmp_path).all_options] == ["Friday"]


def make_result(student, assignment, score):
    status = "grader_error" if score is None else "passed" if score else "not_attempted"
    fields = {"score": score, "raw_score": score, "max_score": 10, "status": "graded" if score is not None else status}
    exercises = [ExerciseResult("score", score, 10, status, "")]
    return SubmissionResult(student=student, assignment=assignment, exercises=exercises, **fields)


def write_reports(directory, *entries, is_interrupted=False):
    writer = ReportWriter(directory)
    report = GradingReport(layout="any", submissions=[make_result(*entry) for entry in entries], files=[])
    for result in report.submissions:
        writer.add(GradedSubmission(result, {}))
    return "" if is_interrupted else format_summary(report, {}, writer.finish(report))


@pytest.mark.parametrize("name", ["grades.csv", "report.html", "results.json", "feedback/ann/hw1.html", "upload.csv"])
def test_edited_file_is_copied_before_it_is_replaced(tmp_path, name):
    write_reports(tmp_path, ("ann", "hw1", 5))
    assert "earlier" not in write_reports(tmp_path, ("ann", "hw1", 6))
    (tmp_path / name).write_text("edited")
    assert f"earlier-1-*: {name}." in write_reports(tmp_path, ("ann", "hw1", 6))
    assert (tmp_path / f"earlier-1-{name}").read_text() == "edited"
    assert len(list(tmp_path.glob("earlier-*"))) == 1


def test_next_homework_archives_the_pages_with_their_report(tmp_path):
    write_reports(tmp_path, ("ann", "hw1", 10), ("bob", "hw1", 10))
    first_page = (tmp_path / "feedback/ann/hw1.html").read_bytes()
    write_reports(tmp_path, ("ann", "hw1", 0), ("ann", "hw2", 10))
    assert {path.name for path in (tmp_path / "feedback").rglob("*")} == {"ann", "hw1.html", "hw2.html"}
    assert (tmp_path / "earlier-1-feedback/ann/hw1.html").read_bytes() == first_page
    links = set(re.findall(r'href="([^"#]+\.html)"', (tmp_path / "earlier-1-report.html").read_text()))
    assert links == {"earlier-1-feedback/ann/hw1.html", "earlier-1-feedback/bob/hw1.html"}


def test_interrupted_run_leaves_the_previous_outputs(tmp_path):
    write_reports(tmp_path, ("ann", "hw1", 10), ("bob", "hw1", 10))
    outputs = read_outputs(tmp_path)
    write_reports(tmp_path, ("ann", "hw1", 3), is_interrupted=True)
    assert read_outputs(tmp_path) == outputs


def test_null_score_is_never_shown_as_zero(tmp_path):
    summary = write_reports(tmp_path, ("ann", "hw1", 8), *((f"s{index}", "hw1", None) for index in range(40)))
    assert "1 of 41 graded, mean 8.0" in summary and summary.count("NOT GRADED") == 40
    row = list(csv.DictReader((tmp_path / "grades.csv").read_text().splitlines()))[1]
    assert (row["score"], row["raw_score"], row["exercise:score"]) == ("", "", "")
    assert json.loads((tmp_path / "results.json").read_text())["submissions"][1]["score"] is None
    assert "not graded" in (tmp_path / "feedback/s0/hw1.html").read_text()
