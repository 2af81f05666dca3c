"""Made-up nbgrader courses and notebooks, and the commands that work on them."""

import csv
import json
import re
from functools import partial
from uuid import uuid4

from helpers.forked_commands import run_command
from helpers.support import write_files
from nbgrader.api import Gradebook

run_nbgrader = partial(run_command, "nbgrader")


def grade_course(course, *options, status=0):
    output = run_command("grade", course, "--out", course / "grades", *options, cwd=course.parent, status=status)
    assert "Traceback" not in output
    return output


def open_gradebook(course):
    return Gradebook(f"sqlite:///{course}/gradebook.db")


def export_scores(course, assignment):
    """Return the scores that `nbgrader export` writes, by student."""
    run_nbgrader("export", "--to", "export.csv", cwd=course)
    rows = csv.DictReader((course / "export.csv").read_text().splitlines())
    return {
        row["student_id"]: float(row["score"]) if row["score"] else None
        for row in rows
        if row["assignment"] == assignment
    }


def read_notebook(course, step, assignment, name=None):
    return json.loads((course / step / assignment / f"{name or assignment}.ipynb").read_text())


def get_grade_id(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def find_cell(notebook, grade_id):
    [cell] = [cell for cell in notebook["cells"] if get_grade_id(cell) == grade_id]
    return cell


def make_cell(source, grade_id="", cell_type="code", **role):
    cell = {"cell_type": cell_type, "id": uuid4().hex[:8], "metadata": {}, "source": source}
    if grade_id:
        defaults = {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False}
        cell["metadata"]["nbgrader"] = defaults | role
    return cell | {"outputs": [], "execution_count": None} if cell_type == "code" else cell


def make_answer_cell(grade_id, source):
    return make_cell(source, grade_id, solution=True)


def make_test_cell(grade_id, source, points=1):
    return make_cell(source, grade_id, grade=True, locked=True, points=points)


def make_written_cell(grade_id, source, points):
    return make_cell(source, grade_id, "markdown", grade=True, solution=True, points=points)


def make_notebook(cells, language="python"):
    kernelspec = {"display_name": language, "language": language, "name": "python3"}
    return {"cells": cells, "metadata": {"kernelspec": kernelspec}, "nbformat": 4, "nbformat_minor": 5}


def answer_notebook(notebook, **sources):
    """Return a copy of `notebook` without hidden tests, in which the cells that `sources` names are replaced."""
    notebook = json.loads(json.dumps(notebook))
    for cell in notebook["cells"]:
        visible_source = re.sub(r"(?s)\n?### BEGIN HIDDEN TESTS.*END HIDDEN TESTS", "", "".join(cell["source"]))
        cell["source"] = sources.get(get_grade_id(cell), visible_source)
    return notebook


def submit_files(course, student, assignment, files, hour=10):
    timestamp = f"2027-03-01 {hour}:00:00.000000 UTC"
    return write_files(course / "submitted" / student / assignment, {"timestamp.txt": timestamp} | files)
