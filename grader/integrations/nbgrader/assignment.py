"""One assignment of an nbgrader course: its notebooks, its files and, if it was made from one, its lesson."""

import os
import re
import site
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.utils import find_all_files

from grader.course.assignment import Assignment, compute_digest
from grader.exceptions import InputError
from grader.integrations.nbgrader.answers import ManualCell
from grader.integrations.nbgrader.cell_ids import MANUAL_PREFIX, SCORE_PREFIX
from grader.integrations.nbgrader.course import NbgraderCourse
from grader.integrations.nbgrader.directory import load_lesson
from grader.integrations.nbgrader.sanitize import RestoredCell, RestoredNotebook, render_cell, restore_notebook
from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.models.notebooks import CodeCell, NotebookAssignment, NotebookSource
from grader.parsing.notebooks import NotebookCell, convert_cell
from grader.pipeline.jobs import NotebookJob

_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|.*)", re.MULTILINE)
_PLOTTING_MAGIC = re.compile(r"^%(?:matplotlib|pylab)", re.MULTILINE)


class CourseAssignment:
    def __init__(
        self, course: NbgraderCourse, name: str, lesson_course: Path | None = None, runs_lesson_notebook: bool = False
    ) -> None:
        """Load `name` from the gradebook, generating it first if necessary.

        `lesson_course` is the value of --course. With `runs_lesson_notebook`, a lesson's notebook is run even if no
        score depends on it, so that the formgrader shows its outputs.
        """
        self.course, self.name = course, name
        self.directory = course.get_directory("source", assignment=name)
        self.was_generated = not course.is_generated(name)
        if self.was_generated:
            course.generate_assignment(name)
        self.templates = course.load_templates(name)
        self.lesson_template = next((template for template in self.templates if template.is_lesson), None)
        self.lesson: Assignment | None = None
        if self.lesson_template:
            self.lesson = load_lesson(course.config_directory, name, lesson_course)
            self._check_lesson(self.lesson, self.lesson_template)
        self._runs_lesson_notebook = runs_lesson_notebook

    def get_private_paths(self) -> list[Path]:
        """Return the paths that student code must not read."""
        return [*self.course.get_private_paths(), *([self.lesson.directory.parent] if self.lesson else [])]

    @cached_property
    def graded_cells(self) -> dict[TemplateCell, str]:
        """Each cell that has points, with its name in the results: its grade_id, qualified if that is ambiguous."""
        cells = [(template, cell) for template in self.templates for cell in template.cells if cell.points is not None]
        id_counts = Counter(cell.grade_id for _, cell in cells)
        names = {}
        for template, cell in cells:
            if template.is_lesson and cell.grade_id.startswith((SCORE_PREFIX, MANUAL_PREFIX)):
                names[cell] = cell.grade_id.partition("-")[2]
            else:
                names[cell] = f"{template.name}/{cell.grade_id}" if id_counts[cell.grade_id] > 1 else cell.grade_id
        return names

    @property
    def questions(self) -> Collection[str]:
        return self.graded_cells.values()

    @cached_property
    def manual_cells(self) -> list[ManualCell]:
        return [
            ManualCell(self.name, self.graded_cells[cell], template, cell)
            for template in self.templates
            for cell in template.cells
            if cell.is_manual
        ]

    @property
    def points(self) -> float:
        return round(sum(cell.points or 0 for cell in self.graded_cells), 6)

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The data files and helper modules in the source directory, by relative path."""
        paths = sorted(find_all_files(str(self.directory), [*self.course.directories.ignore, "*.ipynb"]))
        return {path.relative_to(self.directory).as_posix(): path.read_bytes() for path in map(Path, paths)}

    @cached_property
    def locked_file_names(self) -> set[str]:
        """The files whose source version replaces the student's."""
        return set(self.files) - set(self.course.autograde.exclude_overwriting.get(self.name, []))

    def needs_run(self, template: NotebookTemplate) -> bool:
        """Return whether `template` is run. A lesson's notebook is run only for cells that its evaluation omits."""
        if not template.is_python:
            return False
        cells = (cell for cell in template.cells if cell.points is not None and cell.cell_type == "code")
        return not template.is_lesson or self._runs_lesson_notebook or not all(map(template.is_scored_by_lesson, cells))

    def is_run(self, template: NotebookTemplate, cell: RestoredCell) -> bool:
        is_scored_by_lesson = cell.template and template.is_scored_by_lesson(cell.template)
        return cell.cell_type == "code" and not cell.is_skipped and not is_scored_by_lesson

    def restore(self, template: NotebookTemplate, cells: list[NotebookCell], student: str) -> RestoredNotebook:
        """Restore the instructor's cells among the submitted `cells`, and apply the course's own sanitizers."""
        notebook = restore_notebook(cells, template)
        if steps := self.course.extra_sanitize_steps:
            content = self.render_notebook(template, [render_cell(cell) for cell in notebook.cells])
            content = self.course.apply_steps(steps, content, self.name, template.name, student)
            notebook.cells = restore_notebook([convert_cell(cell) for cell in content["cells"]], template).cells
        return notebook

    def render_notebook(self, template: NotebookTemplate, cells: list[dict[str, Any]]) -> dict[str, Any]:
        cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
        return {"cells": cells, "metadata": template.metadata, "nbformat": 4, "nbformat_minor": 5}

    def build_source(
        self, notebooks: dict[NotebookTemplate, RestoredNotebook], files: dict[str, bytes]
    ) -> NotebookSource:
        """Return the code to run for `notebooks`, with the student's own `files`."""
        cells = {
            template.name: [self._build_code_cell(cell) for cell in notebook.cells if self.is_run(template, cell)]
            for template, notebook in notebooks.items()
            if self.needs_run(template)
        }
        # The notebooks are left out unless one reads another, so that a change of prose is still a cache hit.
        if not any("ipynb" in cell.source for notebook_cells in cells.values() for cell in notebook_cells):
            files = {name: content for name, content in files.items() if not name.endswith(".ipynb")}
        return NotebookSource(cells, files)

    def create_job(self, source: NotebookSource) -> NotebookJob:
        packages = tuple(sorted({name.partition(".")[0] for name in self._notebook_assignment.modules}))
        return NotebookJob(str(self.directory), self._files_digest, packages, self._notebook_assignment, source)

    @cached_property
    def reference_source(self) -> NotebookSource:
        """The source notebooks, treated as a submission, so that they get the tests that students get."""
        templates = [template for template in self.templates if template.reference_cells]
        notebooks = {template: restore_notebook(template.reference_cells, template) for template in templates}
        return self.build_source(notebooks, {path.name: path.read_bytes() for path in self.directory.glob("*.ipynb")})

    def find_outdated_cells(self) -> list[str]:
        """Return the grade_id of each test that was edited, added or deleted in the source since it was generated."""
        outdated_ids = []
        for template in self.templates:
            sources = {cell.grade_id: cell.source for cell in template.reference_cells if cell.grade_id}
            outdated_ids += [
                cell.grade_id
                for cell in template.cells
                if sources
                and cell.is_test
                and "AUTOTEST" not in sources.get(cell.grade_id, "")
                and sources.get(cell.grade_id, "").split() != cell.source.split()
            ]
        return outdated_ids

    @cached_property
    def _files_digest(self) -> str:
        return compute_digest(self.files)

    @cached_property
    def _notebook_assignment(self) -> NotebookAssignment:
        texts = [cell.source for cells in self.reference_source.notebooks.values() for cell in cells]
        texts += [content.decode(errors="replace") for name, content in self.files.items() if name.endswith(".py")]
        local_names = {re.split(r"[./]", name)[0] for name in self.files}
        excluded_names = {"", "grader", *local_names, *sys.stdlib_module_names}
        modules = sorted(name for name in set(_find_imports(texts)) if name.partition(".")[0] not in excluded_names)
        settings = self.course.settings
        environment_digest = _fingerprint_environment(settings.readable_paths)
        return NotebookAssignment(
            self.reference_source, tuple(self.files), tuple(modules), settings, environment_digest
        )

    def _build_code_cell(self, cell: RestoredCell) -> CodeCell:
        if not (original := cell.template) or not original.is_locked:
            return CodeCell(cell.source)
        test_name = self.graded_cells[original] if original.is_test else ""
        return CodeCell(cell.source, True, test_name, original.points or 0, original.hidden_lines)

    def _check_lesson(self, lesson: Assignment, template: NotebookTemplate) -> None:
        cells = (cell for cell in template.cells if cell.grade_id.startswith(SCORE_PREFIX))
        actual = {cell.grade_id: cell.points for cell in cells}
        expected = {SCORE_PREFIX + name: exercise.points for name, exercise in lesson.exercises.items()}
        if differing_ids := sorted({grade_id for grade_id, _ in actual.items() ^ expected.items()}):
            raise InputError(
                f"The gradebook and {lesson.lesson} disagree about {', '.join(differing_ids)}. To adopt the lesson's "
                f"exercises and points, run `grade nbgrader init {self.course.root} {self.name} --course "
                f"{lesson.directory.parent.parent}`, and then `nbgrader generate_assignment {self.name} --force` there."
            )


def _find_imports(texts: Iterable[str]) -> Iterator[str]:
    """Yield the dotted names that the instructor's code imports. Cells may hold magics, so `ast` cannot read them."""
    for text in texts:
        if _PLOTTING_MAGIC.search(text):
            yield "matplotlib.pyplot"
        for module, names in _IMPORT.findall(text):
            yield from [module] if module else re.findall(r"(?:^|,) *([\w.]+)", names.partition("#")[0])


def _fingerprint_environment(readable_paths: Iterable[str]) -> str:
    """Hash the modification times of site-packages, which any installation changes, and of the readable files."""
    paths = [*site.getsitepackages(), *readable_paths]
    paths += [
        f"{directory}/{name}" for path in readable_paths for directory, _, names in os.walk(path) for name in names
    ]
    return compute_digest([(os.fsencode(path), Path(path).stat().st_mtime_ns) for path in paths if Path(path).exists()])
