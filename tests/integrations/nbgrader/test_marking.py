"""`grade mark` reads and writes the gradebook of an ordinary nbgrader course."""

import shutil

import pytest
from helpers.forked_commands import run_command
from helpers.nbgrader_courses import (
    answer_notebook,
    export_scores,
    grade_course,
    make_cell,
    make_notebook,
    make_written_cell,
    open_gradebook,
    submit_files,
)
from helpers.support import load_results, write_files

from grader.integrations.nbgrader.answers import ManualCell
from grader.integrations.nbgrader.course import open_course
from grader.integrations.nbgrader.marking import GradebookAnswerSource
from grader.integrations.nbgrader.sanitize import render_cell, restore_notebook
from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.marking.session import AnswerSource, ConflictError, ItemChange, MarkChange, MarkingSession
from grader.models.answers import Part
from grader.parsing.notebooks import NotebookCell
from grader.scoring.marks import RubricItem

WHY, TASK, TABLE = (f"ps/ps/{name}" for name in ("why", "style", "table"))
SOURCE = make_notebook(
    [
        make_cell("Why?", cell_type="markdown"),
        make_written_cell("why", "The model answer.", 4),
        make_cell("print(42)", "table", grade=True, solution=True, points=2),
        make_cell("Write neatly.", "style", "markdown", task=True, locked=True, points=1),
    ]
)
STUBS = {"why": "YOUR ANSWER HERE", "table": "# YOUR CODE HERE\nraise NotImplementedError()"}


def submit_answers(course, student, hour=10, **answers):
    submit_files(course, student, "ps", {"ps.ipynb": answer_notebook(SOURCE, **STUBS | answers)}, hour)


@pytest.fixture(scope="module")
def graded_course(tmp_path_factory):
    course = write_files(tmp_path_factory.mktemp("course"), {"nbgrader_config.py": "", "source/ps/ps.ipynb": SOURCE})
    for student, why in {"ann": "Noise.", "bob": "Noise.", "cai": "Bias.", "dev": STUBS["why"]}.items():
        submit_answers(course, student, why=why, table="print(6 * 7)")
    misplaced = answer_notebook(SOURCE, **STUBS)
    misplaced["cells"].insert(2, make_cell("Variance.", cell_type="markdown"))
    submit_files(course, "eve", "ps", {"ps.ipynb": misplaced})
    rows = "".join(f"{name},{number},,{name},A,\n" for number, name in enumerate(["ann", "bob", "cai"], 1))
    write_files(
        course, {"book.csv": f"Student,ID,SIS User ID,SIS Login ID,Section,HW (7)\nPoints Possible,,,,,7\n{rows}"}
    )
    grade_course(course, "--gradebook", course / "book.csv")
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return shutil.copytree(graded_course, tmp_path / "course")


def get_answers(session, question_id):
    return {name: a for a in session.describe_question(question_id, True)["answers"] for name in a["names"]}


def set_mark(session, question_id, student, items, comment=""):
    answer = get_answers(session, question_id)[student]
    session.change_mark(question_id, answer["key"], MarkChange(items, None, comment, answer["mark"].revision))


def set_formgrader_score(course, student, score):
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade("why", "ps", "ps", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def test_marks_and_rubric_edits_reach_the_gradebook(course):
    set_formgrader_score(course, "cai", 1)
    with open_course(course) as opened:
        session = MarkingSession(GradebookAnswerSource(opened, ()))
        answers, question = get_answers(session, WHY), session.find_question(WHY).question
        assert (question.prompt[0].text, question.model_answer[0].text) == ("Why?", "The model answer.")
        assert {name: answer["points"] for name, answer in answers.items()} == {"cai": 1} | dict.fromkeys(
            ["ann", "bob", "eve"]
        )
        assert session.source.read_answer(get_answers(session, TABLE)["ann"]["digest"])[-1].text == "42"
        set_mark(session, WHY, "ann", [2], "Which noise?")
        set_mark(session, TABLE, "ann", [1])
        set_mark(session, TASK, "dev", [1])
        old_item = session.describe_question(WHY, False)["rubric"][1]
        session.change_rubric(WHY, ItemChange(old_item, RubricItem(0, "Vague", 1)))

        set_formgrader_score(course, "bob", 0.5)
        with pytest.raises(ConflictError):
            set_mark(session, WHY, "ann", [1])
    assert export_scores(course, "ps") == {"ann": 5, "bob": 2.5, "cai": 3, "dev": 3, "eve": 0}
    with open_gradebook(course) as gradebook:
        assert gradebook.find_comment("why", "ps", "ps", "ann").comment == "Vague (-1)  \nWhich noise?"
        assert not gradebook.find_grade("why", "ps", "ps", "ann").needs_manual_grade


def test_restart_loads_formgrader_changes_and_flags_changed_answers(course):
    with open_course(course) as opened:
        session = MarkingSession(GradebookAnswerSource(opened, ()))
        set_mark(session, WHY, "ann", [2])
        set_mark(session, WHY, "cai", [1])
        set_mark(session, TABLE, "ann", [1])
        set_mark(session, TASK, "ann", [1])
    set_formgrader_score(course, "bob", 0.5)
    submit_answers(course, "cai", 11, why="Something else.")
    submit_answers(course, "fay", why="Noise.")
    assert "Using the options remembered for ps: --gradebook" in grade_course(course)
    uploaded_rows = (course / "grades/upload.csv").read_text().splitlines()[2:]
    assert [row.split(",")[-1] for row in uploaded_rows] == ["5.00", "3.50"]  # cai's task is unmarked
    with open_course(course) as opened:
        answers = get_answers(MarkingSession(GradebookAnswerSource(opened, ())), WHY)
        assert opened.gradebook.find_grade("why", "ps", "ps", "fay").manual_score == 2
    assert [answers[name]["points"] for name in ("ann", "bob", "cai", "fay")] == [2, 0.5, None, 2]
    assert answers["ann"]["mark"].items == [2] and answers["cai"]["previous"]["points"] == 4


def test_answer_includes_both_parts_of_a_split_cell():
    cell = TemplateCell("markdown", STUBS["why"], grade_id="why", is_answer=True, points=4)
    template = NotebookTemplate("ps", {}, [TemplateCell("markdown", "Why?"), cell], [])
    cells = [NotebookCell("markdown", "Why?"), *(NotebookCell("markdown", text, "why") for text in ("One.", "Two."))]
    notebook = {"cells": [render_cell(item) for item in restore_notebook(cells, template).cells]}
    answer = ManualCell("ps", "why", template, cell).extract_answer(notebook, {}.get)
    assert answer.parts == [Part("markdown", "One."), Part("markdown", "Two.")]


def test_download_is_marked_in_its_output_directory(course, tmp_path):
    for student in "ann", "eve":
        shutil.copytree(course / "submitted" / student / "ps", tmp_path / "download" / student)
    run_command("grade", "download", "--course", course, cwd=tmp_path, status=1)
    assert load_results(tmp_path / "grades")["eve"]["exercises"]["why"]["status"] == "unmarked"
    session = MarkingSession(AnswerSource(tmp_path / "grades"))
    for name in "why", "table", "style":
        set_mark(session, f"ps/{name}", "ann", [2])
    run_command("grade", "download", cwd=tmp_path, status=1)
    assert [result["score"] for result in load_results(tmp_path / "grades").values()] == [3.5, None]
