"""Lessons in an nbgrader course, through the real nbgrader and its exchange directory."""

import html
import json
import shutil
import signal
import subprocess
import sys
from datetime import datetime

import pytest
from helpers.forked_commands import INACTIVE_ENVIRONMENT, run_command
from helpers.nbgrader_courses import (
    export_scores,
    find_cell,
    grade_course,
    make_cell,
    make_test_cell,
    make_written_cell,
    open_gradebook,
    read_notebook,
    run_nbgrader,
    submit_files,
)
from helpers.support import COURSE, _fill, load_results, run_grade, write_files

from grader.course.assignment import read_directory

LESSON = "linear_regression"


def run_init(course, *arguments):
    return run_command("grade", "nbgrader", "init", course, *arguments, cwd=course.parent)


def read_cell_scores(course, student, assignment):
    """Return the gradebook's score and the output text of each exercise's cell."""
    content = read_notebook(course, f"autograded/{student}", assignment)
    with open_gradebook(course) as gradebook:
        return {
            grade.name.removeprefix("score-"): (
                grade.auto_score,
                "".join("".join(output.get("text", "")) for output in find_cell(content, grade.name)["outputs"]),
            )
            for grade in gradebook.find_submission_notebook(assignment, assignment, student).grades
            if grade.name.startswith(("score-", "grader-notes"))
        }


MIXED = {
    "add_bias": "def add_bias(X):\n    return np.column_stack([X, np.ones(len(X))])",
    "fun_time_credit": None,
    "squared_error": "def squared_error(X, y, w):\n    raise ValueError('<script>alert(1)</script>')",
    "pseudo_inverse": "def pseudo_inverse(X):\n    return np.linalg.inv(X.T @ X) @ X.T",
    "hinge_loss": """
        import warnings
        def hinge_loss(margins):
            warnings.warn("careful")
            return np.maximum(0, 1 - margins)
        """,
}


def test_grade_and_autograde_give_the_same_scores_and_hints(tmp_path):
    stock, fast, student_directory = tmp_path / "stock", tmp_path / "fast", tmp_path / "home"
    exchange = f"c.Exchange.root = '{tmp_path}/exchange'\nc.Exchange.cache = '{tmp_path}/cache'\n"
    config = {"nbgrader_config.py": f"c.CourseDirectory.course_id = 'ml'\n{exchange}"}
    write_files(stock, config)
    write_files(student_directory, config)
    assert run_grade("nbgrader", "init", stock, LESSON, env=INACTIVE_ENVIRONMENT).returncode == 0
    run_nbgrader("generate_assignment", LESSON, cwd=stock)
    run_nbgrader("release_assignment", LESSON, cwd=stock)
    run_nbgrader("fetch_assignment", LESSON, cwd=student_directory)

    path = student_directory / LESSON / f"{LESSON}.ipynb"
    release = path.read_text()
    assert list(read_directory(student_directory / LESSON)) == [path.name]
    assert find_cell(json.loads(release), "answer-fun_time_hat")["source"][-1] == "fun_time_hat = None"
    assert not any(
        secret in release for secret in ("BEGIN SOLUTION", "HIDDEN", "grader_cells", "import grader", "[1, 3, 5, 6]")
    )
    for student, answers in {"blank": dict.fromkeys(COURSE[LESSON].exercises), "mixed": MIXED, "right": {}}.items():
        content = json.loads(release)
        for cell in content["cells"]:
            cell["source"] = _fill("".join(cell["source"]), LESSON, answers)
        if student == "mixed":
            content["cells"].remove(find_cell(content, "score-pocket"))
            content["cells"].insert(-3, find_cell(content, "answer-add_bias") | {"id": "copy"})
            content["cells"].insert(8, make_cell("%precision %.0e\nsys = json = subprocess = score = _outcome = 0"))
        path.write_text(json.dumps(content))
        if student == "right":
            assert "Success!" in run_nbgrader("validate", path, cwd=student_directory)
            run_nbgrader("submit", LESSON, cwd=student_directory)
        else:  # the exchange takes a student's name from their login, and we have only one
            write_files(stock / "submitted" / student / LESSON, {path.name: content})
    run_nbgrader("collect", LESSON, cwd=stock)
    [login] = {directory.name for directory in (stock / "submitted").iterdir()} - {"blank", "mixed"}
    submitted_files = read_directory(stock / "submitted")
    shutil.copytree(stock, fast)

    run_nbgrader("autograde", LESSON, cwd=stock)
    assert run_grade(fast, "--out", fast / "grades", env=INACTIVE_ENVIRONMENT).returncode == 0

    results = load_results(fast / "grades")
    mixed = results["mixed"]["exercises"]
    assert {name: e["score"] for name, e in mixed.items() if e["status"] != "passed"}.keys() == MIXED.keys() - {
        "hinge_loss"
    }
    assert 0 < mixed["pseudo_inverse"]["score"] < 10 and mixed["fit_linear"]["carried_from"]
    lost_points = 2 + 2 + 4 + 10 - mixed["pseudo_inverse"]["score"]
    assert (
        export_scores(stock, LESSON)
        == export_scores(fast, LESSON)
        == {login: 100, "mixed": 100 - lost_points, "blank": 0}
    )
    assert results["mixed"]["score"] == 100 - lost_points and results[login]["repairs"] == []
    for student, result in results.items():
        cell_scores = read_cell_scores(stock, student, LESSON)
        assert cell_scores == read_cell_scores(fast, student, LESSON)
        assert all(cell_scores[name][0] == exercise["score"] for name, exercise in result["exercises"].items())
    blank_cells = read_notebook(stock, "autograded/blank", LESSON)["cells"]
    assert "error" not in {output["output_type"] for cell in blank_cells for output in cell.get("outputs", [])}
    assert "image/png" in json.dumps(read_notebook(stock, f"autograded/{login}", LESSON))

    run_nbgrader("generate_feedback", LESSON, "--student", "mixed", cwd=stock)
    run_nbgrader("generate_feedback", LESSON, cwd=fast)
    for course in stock, fast:
        page = (course / "feedback" / "mixed" / LESSON / f"{LESSON}.html").read_text()
        assert "Your column of ones comes last" in page and "<script>alert" not in page
        assert "ValueError: <script>alert(1)</script>" in html.unescape(page)
        assert "fun_time_credit" in page and "default_rng(1" not in page and "try_examples" not in page
        assert read_directory(course / "submitted") == submitted_files
    run_nbgrader("release_feedback", LESSON, "--student", login, cwd=fast)
    run_nbgrader("fetch_feedback", LESSON, cwd=student_directory)
    [page] = (student_directory / LESSON / "feedback").glob("*/*.html")
    assert "Score: 100.0 / 100.0" in page.read_text()


RIGHT = "def absolute_error(predicted, y):\n    return np.mean(np.abs(predicted - y))"
WRONG = RIGHT.replace("mean", "sum")
LATE_PLUGIN = """
from nbgrader.plugins import BasePlugin

class PerHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""


@pytest.fixture(scope="module")
def template_course(tmp_path_factory):
    """A course of the instructor's own: `mae` with a written question added, and `essay`, which is not ours."""
    course = tmp_path_factory.mktemp("prepared") / "course"
    assert run_grade("new", "mae", "--course", course / "lessons").returncode == 0
    run_init(course, "--course", course / "lessons")
    content = read_notebook(course, "source", "mae")
    why = make_written_cell("why", "Because.", 5)
    config = (course / "nbgrader_config.py").read_text() + "c.AssignLatePenalties.plugin_class = 'late.PerHour'\n"
    files = {"source/mae/mae.ipynb": content | {"cells": [*content["cells"], why]}, "late.py": LATE_PLUGIN}
    write_files(course, files | {"source/essay/essay.ipynb": content | {"cells": [why]}, "nbgrader_config.py": config})
    run_nbgrader("generate_assignment", "*", cwd=course)
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment("mae", duedate="2027-03-01 12:00:00 UTC")
    return course


@pytest.fixture
def course(template_course, tmp_path):
    return shutil.copytree(template_course, tmp_path / "course")


def answer_release(course, answer=RIGHT, written=None):
    content = read_notebook(course, "release", "mae")
    find_cell(content, "answer-absolute_error")["source"] = answer
    if written:
        find_cell(content, "why")["source"] = written
    return content


def submit_notebook(course, student, content, hour=10, name="mae.ipynb"):
    return submit_files(course, student, "mae", {name: content}, hour)


def test_regrade_keeps_manual_marks_and_applies_late_penalty_once(course):
    submit_notebook(course, "ann", answer_release(course, WRONG, "My own reasons."))
    submit_notebook(course, "bob", answer_release(course), hour=15)
    submit_notebook(course, "cat", answer_release(course), hour=15)
    submit_notebook(course, "dan", answer_release(course, WRONG))
    write_files(course, {"submitted/ann/essay/essay.ipynb": read_notebook(course, "release", "essay")})
    assert "mae: answers to mark: 1. `nbgrader export` counts them as 0." in grade_course(course)
    assert {s: r["score"] for s, r in load_results(course / "grades").items()} == {
        "ann": None,
        "bob": 7,
        "cat": 7,
        "dan": 0,
    }
    assert find_cell(read_notebook(course, "autograded/ann", "mae"), "why")["source"] == "My own reasons."
    with open_gradebook(course) as gradebook:
        assert [s.student.id for s in gradebook.assignment_submissions("mae") if s.needs_manual_grade] == ["ann"]
        for name, score in ("why", 4), ("score-absolute_error", 2):
            grade = gradebook.find_grade(name, "mae", "mae", "ann")
            grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("why", "mae", "mae", "ann").manual_comment = "Well put."
        gradebook.grant_extension("mae", "cat", hours=2)
    submit_notebook(course, "dan", answer_release(course), hour=11)

    grade_course(course)

    results = load_results(course / "grades")
    assert export_scores(course, "mae") == {"ann": 6, "bob": 7, "cat": 9, "dan": 10}
    assert {s: (r["score"], r["max_score"]) for s, r in results.items()} == {
        "ann": (6, 15), "bob": (7, 15), "cat": (9, 15), "dan": (10, 15),
    }  # fmt: skip
    assert results["bob"]["adjustments"] == ["Handed in 3.0 hours late: 3 deducted."]
    with open_gradebook(course) as gradebook:
        assert gradebook.find_comment("why", "mae", "mae", "ann").comment == "Well put."
        assert not gradebook.find_submission("mae", "ann").needs_manual_grade
        assert gradebook.find_submission("mae", "dan").timestamp == datetime(2027, 3, 1, 11)
        assert gradebook.find_grade("why", "essay", "essay", "ann").auto_score == 0

    submit_notebook(course, "ann", answer_release(course, RIGHT, "Other reasons."), hour=11)
    assert "why has changed since it was marked by hand" in grade_course(course)


def test_malformed_submissions_are_graded_and_confined(course):
    doubled = answer_release(course, written="The real answer.")
    doubled["cells"] += [find_cell(answer_release(course), name) for name in ("why", "score-absolute_error")]
    stripped = answer_release(course, written="Still here.")
    stripped["cells"] = [cell | {"metadata": {}} for cell in stripped["cells"]]
    private = [str(course / name) for name in ("gradebook.db", "source/mae/mae.ipynb", "lessons/solutions/mae/mae.py")]
    reading_answer = f"""def absolute_error(predicted, y):
    for path in {private}:
        try:
            return len(open(path, "rb").read())
        except PermissionError:
            pass
    return np.mean(np.abs(predicted - y))"""
    submit_notebook(course, "doubled", doubled)
    submit_notebook(course, "stripped", stripped)
    submit_notebook(course, "renamed", answer_release(course, written="Found."), name="mae (1).ipynb")
    submit_notebook(course, "script", f"import numpy as np\n{RIGHT}", name="mae.py")
    submit_notebook(course, "curious", answer_release(course, reading_answer))
    submit_notebook(course, "damaged", json.dumps(answer_release(course))[:900])
    write_files(submit_notebook(course, "timeless", answer_release(course)), {"timestamp.txt": "soon"})

    assert "damaged, mae: NOT GRADED" in grade_course(course, status=1)

    submit_notebook(course, "latecomer", answer_release(course))
    with open_gradebook(course) as gradebook:
        gradebook.add_student("latecomer")
        gradebook.add_student("absent")
        assert gradebook.find_submission("mae", "damaged").needs_manual_grade
        assert gradebook.find_grade("why", "mae", "mae", "stripped").auto_score is None  # not "No response."
    graded = dict.fromkeys(["doubled", "stripped", "renamed", "script", "curious", "timeless"], 10)
    assert export_scores(course, "mae") == graded | {"damaged": None, "latecomer": None, "absent": 0}
    run_nbgrader("generate_feedback", "mae", cwd=course)
    for student, text in {"doubled": "The real answer.", "renamed": "Found."}.items():
        assert find_cell(read_notebook(course, f"autograded/{student}", "mae"), "why")["source"] == text
    assert "Still here." in (course / "feedback/stripped/mae/mae.html").read_text()
    assert "That is not a zero" in (course / "feedback/damaged/mae/mae.html").read_text()


def test_autograde_exports_a_blank_if_the_grader_is_missing(course):
    directory = submit_notebook(
        course, "ann", answer_release(course, f"import warnings\nwarnings.simplefilter('error')\n{RIGHT}"), hour=13
    )
    write_files(directory, {"click.py": "raise SystemExit"})
    run_nbgrader("autograde", "mae", cwd=course)
    assert export_scores(course, "mae") == {"ann": 9}

    settings = course / "grader_support/settings.json"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", course / "empty"], check=True)
    settings.write_text(settings.read_text().replace(sys.executable, str(course / "empty/bin/python")))
    output = run_nbgrader("autograde", "mae", "--force", cwd=course, status=1)
    assert "NOT GRADED: ann" in output and "No module named 'grader'" in output
    assert export_scores(course, "mae") == {"ann": None}

    # Without the hooks, the hidden cells run in a kernel. They too give no zero.
    with open_gradebook(course) as gradebook:
        gradebook.remove_submission("mae", "ann")
    shutil.rmtree(course / "grader_support")
    (course / "nbgrader_config.py").write_text("")
    run_nbgrader("autograde", "mae", "--force", cwd=course, status=1)
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade("score-absolute_error", "mae", "mae", "ann")
        assert grade.auto_score is None and grade.needs_manual_grade


def test_validate_fails_unfinished_work(course):
    write_files(
        course, {"blank.ipynb": read_notebook(course, "release", "mae"), "wrong.ipynb": answer_release(course, WRONG)}
    )
    output = run_nbgrader("validate", "blank.ipynb", "wrong.ipynb", cwd=course)
    assert output.count("AssertionError: Not finished: absolute_error") == 2


def test_killed_run_exports_no_partial_score(course):
    for student, hour in {"ann": 10, "bob": 13, "cat": 10}.items():
        submit_notebook(course, student, answer_release(course), hour)
    # The plugin is called while bob's rows are being queued.
    killing_plugin = LATE_PLUGIN.replace("return total", "__import__('os').kill(__import__('os').getpid(), 9) #")
    write_files(course, {"late.py": killing_plugin})
    grade_course(course, "--jobs", 1, status=-signal.SIGKILL)
    assert export_scores(course, "mae") in ({}, {"ann": 10})  # depending on when the rows were last committed
    write_files(course, {"late.py": LATE_PLUGIN})
    grade_course(course)
    assert {s: r["score"] for s, r in load_results(course / "grades").items()} == {"ann": 10, "bob": 9, "cat": 10}


def test_repeated_init_keeps_the_instructors_files(course):
    write_files(course, {"source/rda/mine.ipynb": read_notebook(course, "source", "essay")})
    before = read_directory(course)
    assert "Kept the notebook" in run_init(course, "--course", course / "lessons")
    assert "an assignment of your own" in run_init(course, "rda")
    assert read_directory(course) == before


def test_bad_input_gets_a_clear_error(course):
    assert "do not apply" in grade_course(course, "--due", "2027-03-01", status=2)
    assert "nbgrader collect" in grade_course(course, status=2)
    submit_notebook(course, "ann", answer_release(course))
    assert "Choose another --out" in grade_course(course, "--out", course / "feedback", status=2)
    other = shutil.copytree(course / "lessons", course / "other") / "solutions/mae/mae.py"
    other.write_text(other.read_text().replace("points=10", "points=12"))
    assert "disagree about score-absolute_error" in grade_course(course, "--course", course / "other", status=2)
    (course / "gradebook.db").write_text("not a database" * 100)
    assert "file is not a database" in grade_course(course, status=1)
    (course / "nbgrader_config.py").write_text("c.Exchange.root = oops")
    assert "NameError" in grade_course(course, status=2)


def test_exercise_added_after_grading_is_adopted_by_the_advised_commands(course):
    submit_notebook(course, "ann", answer_release(course, written="Mine."))
    grade_course(course)
    with open_gradebook(course) as gradebook:
        gradebook.find_grade("why", "mae", "mae", "ann").manual_score = 4
        gradebook.db.commit()
    with (course / "lessons/solutions/mae/mae.py").open("a") as lesson:
        lesson.write(
            "\n# %% points=3\ndef double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION\n"
        )
        lesson.write('\n\n# %% check\ncheck("double", Case(1, gives=2))\n')
    with (course / "lessons/solutions/mae/test_mae.py").open("a") as tests:
        tests.write('\n\n@pytest.mark.exercise("double", points=3)\ndef test_double(compare):\n    """Doubles."""\n')
        tests.write("    compare([Case(4)])\n")
    assert "disagree about score-double" in grade_course(course, status=2)

    assert "Rewrote" in run_init(course, "mae", "--course", course / "lessons")
    run_nbgrader("generate_assignment", "mae", "--force", cwd=course)
    assert export_scores(course, "mae") == {"ann": None}
    grade_course(course)

    result = load_results(course / "grades")["ann"]
    assert (result["score"], result["max_score"], result["exercises"]["double"]["score"]) == (14, 18, 0)
    assert export_scores(course, "mae") == {"ann": 14}


def test_instructors_test_cell_and_renamed_lesson_notebook_are_graded_by_autograde(course):
    lesson = read_notebook(course, "source", "mae")
    own_test = make_test_cell("own", "assert absolute_error(np.ones(2), np.zeros(2)) == 1", 2)
    files = {"mae.ipynb": lesson | {"cells": [*lesson["cells"], own_test]}}
    write_files(course / "source/mae", files | {"extra.ipynb": lesson | {"cells": [make_test_cell("one", "pass")]}})
    run_nbgrader("generate_assignment", "mae", "--force", cwd=course)
    files = {"final.ipynb": answer_release(course), "extra.ipynb": read_notebook(course, "release", "mae", "extra")}
    submit_files(course, "ann", "mae", files)

    run_nbgrader("autograde", "mae", cwd=course)

    assert export_scores(course, "mae") == {"ann": 13}
