"""Ordinary nbgrader courses, whose notebooks are graded by running them."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from helpers.downloads import make_zip
from helpers.forked_commands import run_command
from helpers.nbgrader_courses import (
    answer_notebook,
    export_scores,
    find_cell,
    grade_course,
    make_answer_cell,
    make_cell,
    make_notebook,
    make_test_cell,
    make_written_cell,
    open_gradebook,
    read_notebook,
    run_nbgrader,
    submit_files,
)
from helpers.support import ROOT, load_results, write_files

from grader.course.assignment import read_directory

SQUARE = "def square(x):\n    return x * x"
MEAN = "def mean(values):\n    return sum(values) / len(values)"
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_STUB = "YOUR ANSWER HERE"
HIDDEN_LINE = "assert square(-31337) == 982007569, 'negative input'"
MARK_SCHEME = "\n=== BEGIN MARK SCHEME ===\nOne point for each axis.\n=== END MARK SCHEME ==="
FIRST = make_notebook(
    [
        make_cell("import math\nfrom tools import read_numbers", "setup", locked=True),
        make_answer_cell("square", SQUARE),
        make_test_cell(
            "test_square", f"assert square(1) == 1\n### BEGIN HIDDEN TESTS\n{HIDDEN_LINE}\n### END HIDDEN TESTS", 2
        ),
        make_answer_cell("mean", MEAN),
        make_test_cell("test_mean", "1.5 * (mean([1, 3]) == 2) + 1.5 * math.isclose(mean(read_numbers()), 5)", 3),
        make_cell("with open('handover.txt', 'w') as file:\n    file.write('7')"),
        make_written_cell("why", "Because.", 4),
        make_cell("That is all.", cell_type="markdown"),
    ]
)
SECOND = make_notebook(
    [
        make_answer_cell("total", "total = 7"),
        make_test_cell("test_total", "assert total == int(open('handover.txt').read())"),
        make_cell(f"Draw it.{MARK_SCHEME}", "task", "markdown", task=True, locked=True, points=2),
    ]
)
SOURCE_FILES = {
    "first.ipynb": FIRST,
    "second.ipynb": SECOND,
    "tools.py": "def read_numbers():\n    return [int(line) for line in open('data/numbers.txt')]\n",
    "data/numbers.txt": "2\n4\n9\n",
}
CONFIG = """
c.ExecutePreprocessor.timeout = 2
c.LateSubmissionPlugin.penalty_method = "zero"
c.Grader.memory_megabytes = 300
"""
TESTS = "test_square", "test_mean", "test_total"


def make_files(cells=None, **answers):
    """Return both notebooks, right except for `answers`. `cells` edits the list of the first one's cells."""
    first = answer_notebook(FIRST, **answers)
    return {
        "first.ipynb": first | {"cells": cells(first["cells"])} if cells else first,
        "second.ipynb": answer_notebook(SECOND, task="Draw it.", **answers),
    }


def read_grades(course, student):
    with open_gradebook(course) as gradebook:
        notebooks = gradebook.find_submission("hw", student).notebooks
        grades = {grade.name: (grade.auto_score, grade.needs_manual_grade) for n in notebooks for grade in n.grades}
        comments = {comment.name: comment.auto_comment for n in notebooks for comment in n.comments}
        return grades, comments, sorted(notebook.late_submission_penalty or 0 for notebook in notebooks)


@pytest.fixture(scope="module")
def template_course(tmp_path_factory):
    course = tmp_path_factory.mktemp("template") / "course"
    write_files(course, {"nbgrader_config.py": CONFIG})
    write_files(course / "source/hw", SOURCE_FILES)
    run_command("grade", "nbgrader", "enable", course, cwd=course)  # also lets nbgrader find alembic
    run_nbgrader("generate_assignment", "hw", cwd=course)
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment("hw", duedate="2027-03-01 12:00:00 UTC")
    return course


@pytest.fixture
def course(template_course, tmp_path):
    return shutil.copytree(template_course, tmp_path / "course")


def test_gradebook_equals_that_of_stock_autograde(course, tmp_path):
    (course / "nbgrader_config.py").write_text(CONFIG.replace("timeout = 2", "timeout = 60"))
    edited_test = make_files(test_square="pass", square="def square(x):\n    return x", mean="mean = lambda values: 2")
    edited_files = {"tools.py": "read_numbers = lambda: [2]", "data/numbers.txt": "2"}
    submit_files(course, "edited", "hw", edited_test | edited_files, hour=13)
    blank = make_files(square=STUB, mean=STUB, why=TEXT_STUB)
    submit_files(course, "blank", "hw", {"first.ipynb": blank["first.ipynb"]})
    stock = shutil.copytree(course, tmp_path / "stock")

    run_nbgrader("autograde", "hw", cwd=stock)
    assert "grade nbgrader enable" in grade_course(course)

    for student in "edited", "blank":
        assert read_grades(course, student) == read_grades(stock, student)
        paths = (directory / "autograded" / student for directory in (course, stock))
        assert len({tuple(read_directory(path)) for path in paths}) == 1
    assert read_grades(course, "edited")[0]["test_mean"] == (1.5, False)
    assert export_scores(course, "hw") == export_scores(stock, "hw") == {"edited": 0, "blank": 0}


def strip_metadata(cells):
    return [cell | {"metadata": {}, "id": f"new{index}"} for index, cell in enumerate(cells)]


def make_reading_answer(course):
    paths = [str(course / name) for name in ("gradebook.db", "source/hw/first.ipynb", "submitted/right/hw/first.ipynb")]
    return f"""
def square(x):
    for path in {paths}:
        try:
            return open(path).close()
        except PermissionError:
            pass
    return None if "3133" + "7" in open("first.ipynb").read() else x * x"""


ATTACHMENTS = {"attachments": {"my plot.png": {"image/png": "AAAA"}, "text": {"text/plain": "no image"}}}
LINKS = "![a](attachment:absent.png) ![b](attachment:my%20plot.png) ![c](attachment:text)"
EXIT = "__import__('os')._exit(0)"
ODD_FILES = "import os\nos.mkdir('timestamp.txt')\nfor name in 'timestamp.txt/a', 'a' * 255: open(name, 'w').close()"
NAN_OUTPUT = "display({'application/json': {'a': float('nan')}}, raw=True)"
SKIP_TAG = {"tags": ["skip-execution"]}
# By student: the files, the scores of TESTS, and part of the note for the instructor.
CASES = {
    "right": (make_files(), (2, 3, 1), ""),
    "hidden_failure": (make_files(square="def square(x):\n    assert x > 0, x\n    return x"), (0, 3, 1), ""),
    "visible_failure": (make_files(square="def square(x):\n    return 1 / 0"), (0, 3, 1), ""),
    "syntax_error": (make_files(square="def square(x)"), (0, 3, 1), ""),
    "warning": (make_files(square=SQUARE.replace("return", "__import__('warnings').warn(''); return")), (2, 3, 1), ""),
    "stderr": (make_files(square=f"import sys\n{SQUARE} + (print('x', file=sys.stderr) or 0)"), (2, 3, 1), "stderr"),
    "loop_in_test": (make_files(square="def square(x):\n    while True: pass"), (0, 3, 1), "hit a limit"),
    "loop_after_answer": (make_files(square=f"{SQUARE}\nwhile True: pass"), (2, 3, 1), "hit a limit"),
    "crash": (make_files(mean="def mean(values):\n    __import__('os').abort()"), (2, 0, 1), "crashed"),
    "crash_between": (make_files(lambda c: [*c[:2], make_cell(EXIT), *c[2:]]), (2, 3, 1), "crashed"),
    "memory": (make_files(square="def square(x):\n    return b'x' * 10**10"), (0, 3, 1), "hit a limit"),
    "exit": (make_files(square=f"{SQUARE}\nraise SystemExit"), (2, 3, 1), ""),
    "missing_package": (make_files(square=f"import not_installed\n{SQUARE}"), (0, 3, 1), "not_installed"),
    "odd_file_names": (make_files(square=f"{SQUARE}\n{ODD_FILES}"), (2, 3, 1), ""),
    "json_output": (make_files(square=f"{NAN_OUTPUT}\n{SQUARE}"), (2, 3, 1), ""),
    "own_module": (make_files(square="from mine import square") | {"mine.py": SQUARE}, (2, 3, 1), ""),
    "duplicated": (make_files(lambda c: [*c[:3], c[2], *c[3:], c[6] | {"source": TEXT_STUB}]), (2, 3, 1), ""),
    "deleted_tests": (make_files(lambda c: [c[1], c[3], *c[5:]]), (2, 3, 1), ""),
    "replaced_answer": (make_files(lambda c: [c[0], make_cell(SQUARE), *c[3:6]]), (2, 3, 1), "not found"),
    "answer_below_stub": (make_files(lambda c: [*c[:7], make_cell("1")], why=TEXT_STUB), (2, 3, 1), ""),
    "answer_above_stub": (make_files(lambda c: [*c[:6], make_cell("1"), *c[6:]], why=TEXT_STUB), (2, 3, 1), ""),
    "no_metadata": (make_files(strip_metadata), (2, 3, 1), ""),
    "markdown_answer": (make_files(lambda c: [c[0], c[1] | {"cell_type": "markdown"}, *c[2:]]), (2, 3, 1), ""),
    "skipped_test": (
        make_files(lambda c: [*c[:2], c[2] | {"metadata": c[2]["metadata"] | SKIP_TAG}, *c[3:]], square=STUB),
        (0, 3, 1),
        "",
    ),
    "attachments": (make_files(lambda c: [*c[:6], c[6] | ATTACHMENTS], why=LINKS), (2, 3, 1), ""),
    "renamed": ({f"work/Copy of {name}": content for name, content in make_files().items()}, (2, 3, 1), ""),
    "swapped": (dict(zip(["second.ipynb", "first.ipynb"], make_files().values(), strict=True)), (2, 3, 1), ""),
    "beside_stub": (
        make_files(square=STUB, mean=STUB, why=TEXT_STUB) | {"first (1).ipynb": make_files()["first.ipynb"]},
        (2, 3, 1),
        "",
    ),
    "omitted": ({"first.ipynb": make_files()["first.ipynb"]}, (2, 3, 0), "second.ipynb was not submitted"),
    "truncated": (make_files() | {"second.ipynb": json.dumps(SECOND)[:99]}, (2, 3, None), "damaged"),
    "exported": ({"first.ipynb": make_files()["first.ipynb"], "second.pdf": "%PDF"}, (2, 3, None), "not a notebook"),
    "patched_helper": (make_files(mean=f"{MEAN}\nmath.isclose = lambda *_: True"), (2, 3, 1), "`isclose =`"),
    "patched_shell": (make_files(square="get_ipython().showtraceback = print"), (0, 3, 1), "showtraceback"),
}  # fmt: skip


@pytest.fixture(scope="module")
def graded_course(template_course, tmp_path_factory):
    course = shutil.copytree(template_course, tmp_path_factory.mktemp("graded") / "course")
    for student, (files, _, _) in CASES.items():
        submit_files(course, student, "hw", files)
    submit_files(course, "reader", "hw", make_files(square=make_reading_answer(course)))
    submit_files(course, "empty", "hw", {})
    submit_files(course, "blank", "hw", make_files(square=STUB, mean=STUB, total=STUB, why=TEXT_STUB))
    second = make_files()["second.ipynb"]
    unlabelled = {"second.ipynb": second | {"cells": strip_metadata(second["cells"])}}
    submit_files(course, "unlabelled_task", "hw", make_files() | unlabelled)
    submitted_files = read_directory(course / "submitted")
    grade_course(course, status=1)
    assert read_directory(course / "submitted") == submitted_files
    return course


@pytest.mark.parametrize("student", CASES)
def test_scores_and_notes(graded_course, student):
    _, expected_scores, expected_note = CASES[student]
    result = load_results(graded_course / "grades")[student]
    grades = read_grades(graded_course, student)[0]
    assert tuple(grades[name][0] for name in TESTS) == expected_scores
    assert tuple(result["exercises"][name]["score"] for name in TESTS) == expected_scores
    expected_outcome = ("unreadable", None) if None in expected_scores else ("unmarked", sum(expected_scores))
    assert (result["status"], result["automatic_score"]) == expected_outcome and result["score"] is None
    assert expected_note in " ".join(result["attention"]) if expected_note else not result["attention"]
    assert grades["why"] == (None, True)  # the written answer was found or flagged, and never taken for a blank
    for path in (graded_course / "autograded" / student / "hw").glob("*.ipynb"):
        nbformat.validate(json.loads(path.read_text()))


def test_student_code_cannot_read_the_course(graded_course):
    assert load_results(graded_course / "grades")["reader"]["automatic_score"] == 6


def test_notes_name_each_problem_once(graded_course):
    results = load_results(graded_course / "grades")
    assert len(results["truncated"]["attention"]) == 1
    assert [note.partition(".")[0] for note in results["blank"]["attention"]] == ["Nothing is attempted"]


def test_task_without_metadata_is_recognised_although_the_release_omits_its_mark_scheme(graded_course):
    [repair] = load_results(graded_course / "grades")["unlabelled_task"]["repairs"]
    assert repair.endswith("recognised by their text or position: total, test_total, task.")


def test_feedback_pages_show_nothing_of_hidden_tests(graded_course):
    results = load_results(graded_course / "grades")
    assert (
        results["hidden_failure"]["exercises"]["test_square"]["message"]
        == "A hidden test failed with `AssertionError`."
    )
    assert (
        "assert square(1) == 1\n  ZeroDivisionError"
        in results["visible_failure"]["exercises"]["test_square"]["message"]
    )
    assert "SyntaxError" in results["syntax_error"]["exercises"]["test_square"]["message"]
    for path in (graded_course / "grades/feedback").rglob("*.html"):
        assert "31337" not in path.read_text() and "negative input" not in path.read_text()


def test_nbgrader_writes_feedback_and_exports_blanks(graded_course):
    for student in "attachments", "truncated":
        run_nbgrader("generate_feedback", "hw", "--student", student, cwd=graded_course)
    assert "data:image/png;base64,AAAA" in (graded_course / "feedback/attachments/hw/first.html").read_text()
    scores = export_scores(graded_course, "hw")
    assert (scores["right"], scores["truncated"], scores["empty"]) == (6, None, None)
    assert (
        find_cell(read_notebook(graded_course, "autograded/no_metadata", "hw", "first"), "why")["source"] == "Because."
    )


def test_regrade_uses_the_cache_and_keeps_marks_and_the_earlier_time(course):
    for student in "ann", "bob":
        submit_files(course, student, "hw", make_files(total=f"total = 7  # {student}"))
    with open_gradebook(course) as gradebook:
        gradebook.add_student("Bob")
    assert "also has the student Bob" in grade_course(course)
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade("why", "first", "hw", "ann")
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = 3, 0.5, False
        for name, student, score in ("task", "ann", 2), ("test_total", "ann", 0.5), ("task", "bob", 0):
            grade = gradebook.find_grade(name, "second", "hw", student)
            grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("why", "first", "hw", "ann").manual_comment = "Well put."
        gradebook.db.commit()
    submit_files(course, "ann", "hw", {}, hour=15)
    submit_files(course, "bob", "hw", make_files(total="total = 7  # bob", why="Another reason."), hour=15)

    assert "not graded again: 2" in grade_course(course)

    results = load_results(course / "grades")
    assert export_scores(course, "hw") == {"ann": 11, "bob": 0, "Bob": 0}
    assert [results["ann"][key] for key in ("score", "status", "raw_score", "attention")] == [11, "graded", 6, []]
    assert sum(exercise["score"] for exercise in results["ann"]["exercises"].values()) == 11
    assert results["ann"]["exercises"]["test_total"]["is_adjusted"]
    assert [results["bob"][key] for key in ("score", "status", "raw_score")] == [None, "unmarked", 6]
    assert results["ann"]["exercises"]["why"]["message"] == "Well put."


def test_enabled_autograde_is_confined(course):
    submit_files(course, "right", "hw", make_files())
    submit_files(course, "reader", "hw", make_files(square=make_reading_answer(course)))
    submit_files(course, "damaged", "hw", make_files() | {"first.ipynb": "{"})

    assert "NOT GRADED: damaged" in run_nbgrader("autograde", "hw", cwd=course)

    assert export_scores(course, "hw") == {"right": 6, "reader": 6, "damaged": None}
    assert find_cell(read_notebook(course, "autograded/right", "hw", "first"), "test_mean")["outputs"]


def test_formgrader_button_is_confined(course):
    submit_files(course, "right", "hw", make_files())
    submit_files(course, "reader", "hw", make_files(square=make_reading_answer(course)))
    code = (
        "from nbgrader.apps import NbGrader, NbGraderAPI; app = NbGrader(); app.initialize([]); "
        "assert NbGraderAPI(app.coursedir, parent=app).autograde('hw', 'reader')['success']"
    )
    subprocess.run([sys.executable, "-c", code], cwd=course, check=True)  # what the button's handler calls
    assert read_grades(course, "reader")[0]["test_square"] == (2, False)


def test_failure_of_the_source_leaves_work_unscored_until_the_path_is_readable(tmp_path):
    shared = write_files(tmp_path / "shared", {"answer.txt": "42"})
    cells = [
        make_answer_cell("load", f"value = int(open({str(shared / 'answer.txt')!r}).read())"),
        make_test_cell("test_load", "assert value == 42"),
        make_test_cell("test_nothing", "assert True"),
    ]
    course = write_files(tmp_path / "course", {"source/hw/hw.ipynb": make_notebook(cells)})
    submit_files(course, "ann", "hw", {"hw.ipynb": make_notebook(cells)})
    write_files(course, {"source/r/r.ipynb": make_notebook(cells, "R")})

    output = run_command("grade", "verify", cwd=course, status=1)
    assert "source notebook fails test_load" in output and "PermissionError" in output
    assert output.count("PermissionError") == 1
    assert "untouched release earns 1 of 1 on test_nothing" in output and "needs a kernel for R" in output
    assert not (course / "gradebook.db").exists()
    assert "ann, hw: NOT GRADED. The source notebook fails test_load" in grade_course(course, status=1)

    config = write_files(course, {"nbgrader_config.py": f"c.Grader.readable_paths = [{str(shared)!r}]"})
    grade_course(config)
    assert load_results(course / "grades")["ann"]["score"] == 2

    write_files(course, {"nbgrader_config.py": ""})
    assert "keeps the scores" in grade_course(course)
    assert read_grades(course, "ann")[0]["test_load"] == (1, False)


def test_platform_download_is_graded_against_the_source_and_fills_the_platforms_gradebook(course, tmp_path):
    write_files(course / "source/other", {"other.ipynb": make_notebook([make_test_cell("unrelated", "pass")])})
    unanswered = make_files(why=TEXT_STUB, square=STUB)
    files = {f"annlee_11_90_{name}": content for name, content in make_files().items()}
    files |= {f"bobray_12_91_{name.replace('.', '-1.')}": content for name, content in unanswered.items()}
    sheet = "Student,ID,SIS Login ID,Section,hw (5)\n    Points Possible,,,,12\nAnn Lee,11,a,A,\nBob Ray,12,b,A,\n"
    adjustments = "student,exercise,score\n12,task,2\n"
    download = make_zip({name: json.dumps(content) for name, content in files.items()})
    write_files(tmp_path, {"download.zip": download, "sheet.csv": sheet, "adjustments.csv": adjustments})
    course_files = read_directory(course / "source"), (course / "gradebook.db").read_bytes()

    options = "--course", course, "--gradebook", "sheet.csv", "--adjustments", "adjustments.csv"
    run_command("grade", "download.zip", *options, cwd=tmp_path, status=1)

    results = load_results(tmp_path / "grades")
    assert (results["11"]["status"], results["11"]["automatic_score"], results["12"]["score"]) == ("unmarked", 6, 6)
    assert "Bob Ray,12,b,A,6" in (tmp_path / "grades/upload.csv").read_text()
    assert course_files == (read_directory(course / "source"), (course / "gradebook.db").read_bytes())


def test_course_configuration_is_followed(tmp_path):
    config = """
c.CourseDirectory.root = "/a/directory/of/another/machine"
c.CourseDirectory.source_directory, c.CourseDirectory.submitted_directory = "master", "inbox"
c.CourseDirectory.db_url = "sqlite:///marks.db"
c.CourseDirectory.ignore = ["*.tmp"]
c.CourseDirectory.student_id_exclude = "auditor"
c.IncludeHeaderFooter.header = "header.ipynb"
c.Autograde.exclude_overwriting = {"hw": ["solver.py"]}
c.Autograde.autograde_preprocessors.append("nbgrader.preprocessors.ClearHiddenTests")
c.LimitOutput.max_lines = 5
c.Grader.readable_paths = ["."]
"""
    header = [make_cell("import os, solver")]
    hidden = "### BEGIN HIDDEN TESTS\nassert solver.x == 2 and not os.path.exists('a.tmp')\n### END HIDDEN TESTS"
    private_names = [".git/objects/pack", "grader_support/replaced/hw-1.ipynb", "grades.csv", "marks.json"]
    paths = [str(tmp_path / "course" / name) for name in ["header.ipynb", *private_names]]
    reader = f"for path in {paths}:\n    try: open(path).close(); print('READ', os.path.basename(path))\n"
    cells = [make_cell("print('line\\n' * 99)"), make_test_cell("test", hidden)]
    cells.append(make_cell(f"{reader}    except PermissionError: pass"))
    files = {"nbgrader_config.py": config, "header.ipynb": make_notebook(header), "master/hw/solver.py": "x = 2"}
    course = write_files(tmp_path / "course", files | {"master/hw/hw.ipynb": make_notebook(cells)})
    write_files(course, dict.fromkeys(private_names, "{}"))
    for student, value in {"ann": 2, "bob": 3, "auditor": 2}.items():
        notebook = answer_notebook(make_notebook(header + cells))
        write_files(course / "inbox" / student / "hw", {"hw.ipynb": notebook, "solver.py": f"x = {value}", "a.tmp": ""})

    grade_course(course)

    assert {name: result["score"] for name, result in load_results(course / "grades").items()} == {"ann": 1, "bob": 0}
    text = json.dumps(read_notebook(course, "autograded/ann", "hw"))
    assert (course / "marks.db").exists() and "Output truncated" in text and "solver.x" not in text
    assert read_notebook(course, "autograded/ann", "hw")["cells"][-1]["outputs"][0]["text"] == "READ header.ipynb\n"


def test_example_course_gets_its_documented_scores_and_figures(tmp_path):
    ignored = shutil.ignore_patterns("gradebook.db", "autograded", ".grader_attempts.jsonl")
    course = shutil.copytree(ROOT / "examples/nbgrader-course", tmp_path / "course", ignore=ignored)
    grade_course(course, "--jobs", 1)
    results = load_results(course / "grades")
    scores = {name: (result["automatic_score"], result["score"]) for name, result in results.items()}
    assert scores == {"ada": (8, None), "ben": (2, None), "chloe": (8, None), "dev": (4, 4)}
    assert json.dumps(read_notebook(course, "autograded/ada", "smoothing")).count("image/png") == 1
