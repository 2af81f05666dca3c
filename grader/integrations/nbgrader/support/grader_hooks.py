"""Safe defaults for nbgrader's own commands. `grade` rewrites this file.

It runs in nbgrader's Python, which may be older than the grader's and need not have the grader installed.
"""

from __future__ import annotations

import csv
import json
import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
import weakref
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader import api, converters, plugins, preprocessors
from traitlets.config.loader import LazyConfigValue
from traitlets.utils.importstring import import_item

NOTES_ID, ANSWER_PREFIX = "grader-notes", "answer-"  # as in the grader's cell_ids.py
STUBS_KEY = "grader_stubs"  # in an answer cell's metadata


def get_grade_id(cell: Any) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


class ClearSolutions(preprocessors.ClearSolutions):  # type: ignore[misc]
    """Uses a lesson's own stubs. nbgrader's would drop a variable's name and stop the notebook."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        self.is_lesson = NOTES_ID in map(get_grade_id, nb.cells)
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        grade_id = get_grade_id(cell)
        if self.is_lesson and (stubs := cell.metadata.pop(STUBS_KEY, None)):
            # One stub for each solution region. A region that the instructor has added since gets nbgrader's stub.
            stubs = iter(stubs)
            cell.source = re.sub(
                r"(?m)^([ \t]*).*BEGIN SOLUTION(?s:.*?)END SOLUTION.*",
                lambda region: textwrap.indent(stub, region[1]) if (stub := next(stubs, "")) else region[0],
                cell.source,
            )
            if "BEGIN SOLUTION" not in cell.source:
                return cell, resources
        elif self.is_lesson and grade_id.startswith(ANSWER_PREFIX) and re.search(r"(?m)^### BEGIN SOL", cell.source):
            code_stub = {"python": f"{grade_id.removeprefix(ANSWER_PREFIX)} = None"}
            return preprocessors.ClearSolutions(code_stub=code_stub).preprocess_cell(cell, resources, index)
        return super().preprocess_cell(cell, resources, index)


class SaveCells(preprocessors.SaveCells):  # type: ignore[misc]
    """Lets a notebook gain and lose cells after work on it was graded, which nbgrader refuses."""

    def _create_notebook(self, nb: Any) -> None:
        query = self.gradebook.db.query(api.Notebook).join(api.Assignment)
        notebook = query.filter(
            api.Notebook.name == self.notebook_id, api.Assignment.name == self.assignment_id
        ).first()
        if notebook and notebook.submissions:
            self._synchronize_cells(notebook)
        super()._create_notebook(nb)

    def _synchronize_cells(self, notebook: Any) -> None:
        session = self.gradebook.db
        for model, stored_cells, new_cells, row_models in [
            (api.GradeCell, notebook.grade_cells, self.new_grade_cells, [api.Grade]),
            (api.SolutionCell, notebook.solution_cells, self.new_solution_cells, [api.Comment]),
            (api.TaskCell, notebook.task_cells, self.new_task_cells, [api.Grade, api.Comment]),
            (api.SourceCell, list(notebook.source_cells), self.new_source_cells, []),
        ]:
            for cell in (cell for cell in stored_cells if cell.name not in new_cells):
                for row in [row for table in row_models for row in session.query(table).filter_by(cell_id=cell.id)]:
                    if any(getattr(row, name, None) is not None for name in ("manual_score", "manual_comment")):
                        session.rollback()
                        raise RuntimeError(f"Cannot remove the cell {cell.name}: it has manual scores or comments.")
                    session.delete(row)
                session.delete(cell)
            for name in set(new_cells) - {cell.name for cell in stored_cells}:
                cell = model(id=api.new_uuid(), name=name, notebook=notebook, **new_cells[name])
                session.add(cell)
                session.flush()
                for submission in notebook.submissions:
                    session.add_all(table(cell_id=cell.id, notebook_id=submission.id) for table in row_models)
        session.commit()


class ConfinedExporter(NotebookExporter):
    """Takes the place of Autograde's preprocessors: the grader restores, runs and scores the notebooks, confined."""

    _server: subprocess.Popen[str] | None = None
    _graded_key: tuple[str, str] | None = None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        converter: Any = self.parent
        identifiers = resources["nbgrader"]
        assignment, student = key = identifiers["assignment"], identifiers["student"]
        is_confined = assignment not in converter.config.Grader.get("unconfined_assignments", [])
        is_executed = preprocessors.Execute(parent=self).enabled  # false with --no-execute
        if not (is_confined and is_executed) and not self._is_lesson(assignment):
            return super().from_filename(filename, resources, **options)
        course = converter.coursedir
        if key != self._graded_key:  # nbgrader asks twice for each notebook, and one request grades them all
            reply = self._send_request({"assignment": assignment, "student": student, "is_confined": is_confined})
            for line in reply["warnings"]:
                converter.log.warning("%s", line)
            directory = Path(course.format_path(course.autograded_directory, student, assignment))
            self._notebooks = {path.stem: path.read_text("utf-8") for path in directory.glob("*.ipynb")}
            self._graded_key = key
        # The grader writes no notebook under this name if the file turned out to be a copy of another notebook.
        empty_notebook = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
        return self._notebooks.get(identifiers["notebook"], empty_notebook), {**resources, "output_extension": ".ipynb"}

    def _is_lesson(self, assignment: str) -> bool:
        converter: Any = self.parent
        with api.Gradebook(converter.coursedir.db_url, converter.coursedir.course_id) as gradebook:
            notebooks = gradebook.find_assignment(assignment).notebooks
            return any(cell.name == NOTES_ID for notebook in notebooks for cell in notebook.grade_cells)

    def _send_request(self, request: dict[str, Any]) -> Any:
        if not self._server or self._server.poll() is not None:
            self._server = self._start_server()
        assert self._server.stdin and self._server.stdout
        self._server.stdin.write(json.dumps(request) + "\n")
        self._server.stdin.flush()
        reply = json.loads(
            self._server.stdout.readline() or '{"error": "The grader could not be started, or stopped."}'
        )
        if "error" in reply:  # nbgrader then removes the autograded directory, so the export is blank
            raise converters.NbGraderException(f"NOT GRADED: {request['student']}. {reply['error']}")
        return reply

    def _start_server(self) -> subprocess.Popen[str]:
        converter: Any = self.parent
        course = converter.coursedir
        # One Jupyter server can host several courses, but imports this module once.
        root = Path(course.root) if Path(course.root, "grader_support").is_dir() else Path(__file__).parent.parent
        python = json.loads((root / "grader_support" / "settings.json").read_text("utf-8"))["python"]
        overrides = {
            "CourseDirectory": {name: getattr(course, name) for name in course.trait_names(config=True)},
            "Autograde": {"exclude_overwriting": converter.exclude_overwriting},
            "Execute": {"timeout": preprocessors.Execute(parent=self).timeout},
            "LateSubmissionPlugin": {"penalty_method": plugins.LateSubmissionPlugin(parent=self).penalty_method},
        }
        command = [python, "-P", "-c", "from grader.cli import main; main()", "nbgrader", "serve", str(root)]
        server = subprocess.Popen(
            [*command, json.dumps(overrides)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        weakref.finalize(self, server.__exit__, None, None, None)  # closes its pipes, and waits for it
        return server


class Export(plugins.CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's own sheet, with a blank in place of 0 for work that was submitted and is not graded."""

    def export(self, gradebook: Any) -> None:
        super().export(gradebook)
        path = Path(self.to or "grades.csv")
        if not path.is_file():  # a terminal or a pipe
            self.log.warning("Ungraded work shows as 0 here. Export to a file to have it left blank.")
            return
        header, *rows = path.read_text().splitlines()
        for index, fields in enumerate(csv.reader(rows, quoting=csv.QUOTE_NONE)):
            assignment, student = fields[0], fields[3]
            if not self._is_graded(gradebook, assignment, student):
                self.log.warning("NOT GRADED, so left blank: %s, %s", student, assignment)
                rows[index] = ",".join([*fields[:-4], "", "", "", fields[-1]])  # from the end: a name may hold a comma
        path.write_text("\n".join([header, *rows, ""]))

    def _is_graded(self, gradebook: Any, assignment: str, student: str) -> bool:
        course = self.parent.coursedir
        submitted, autograded = (
            Path(course.format_path(step, student, assignment))
            for step in (course.submitted_directory, course.autograded_directory)
        )
        if submitted.is_dir() and not (
            autograded.is_dir() and _read_timestamp(autograded) == _read_timestamp(submitted)
        ):
            return False  # any scores are those of an earlier submission
        try:
            submission = gradebook.find_submission(assignment, student)
        except api.MissingEntry:
            return not submitted.is_dir()
        unmarked_ids = []
        for notebook in submission.notebooks:
            for grade in notebook.grades:
                if grade.auto_score is None and grade.manual_score is None and grade.max_score:
                    if not any(comment.name == grade.name for comment in notebook.comments):
                        return False  # a test cell, since only manually marked cells have comments
                    unmarked_ids.append(grade.name)
        if unmarked_ids:
            self.log.warning(
                "Not marked yet, so counted as 0: %s, %s, %s", student, assignment, ", ".join(unmarked_ids)
            )
        return True


def _read_timestamp(directory: Path) -> str:
    path = directory / "timestamp.txt"
    return path.read_text("utf-8", "replace").strip() if path.is_file() else ""


def configure(config: Any) -> None:
    """Install the hooks in `config`, keeping the instructor's own export plugin and preprocessors."""
    if not shutil.which("alembic"):  # nbgrader runs it to create a gradebook
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    config.Autograde.exporter_class = ConfinedExporter
    config.ExportApp.setdefault("plugin_class", Export)
    stock_steps = converters.GenerateAssignment.preprocessors.default()
    steps = config.GenerateAssignment.get("preprocessors", stock_steps)
    steps = steps.get_value(stock_steps) if isinstance(steps, LazyConfigValue) else steps
    replacements = {step.__base__: step for step in (ClearSolutions, SaveCells)}
    classes = [import_item(step) if isinstance(step, str) else step for step in steps]
    config.GenerateAssignment.preprocessors = [replacements.get(step, step) for step in classes]
