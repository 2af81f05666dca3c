"""Read the code of an nbgrader course's submissions, for `grade similarity`."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.notebook_selection import select_notebooks
from grader.models.source import Cell, Source
from grader.models.submission import Submission
from grader.pipeline.similarity_runner import LessonReader, StarterCode


@dataclass
class CourseReader:
    """Reads an assignment that was made from a lesson as that lesson, and any other as its notebooks' code cells."""

    assignments: Mapping[str, CourseAssignment]

    def __post_init__(self) -> None:
        self._lessons = LessonReader({name: item.lesson for name, item in self.assignments.items() if item.lesson})

    def get_starter_code(self, assignment: str) -> StarterCode:
        if assignment in self._lessons.assignments:
            return self._lessons.get_starter_code(assignment)
        cells = (cell for template in self.assignments[assignment].templates for cell in template.cells)
        return StarterCode(tuple(cell.released_source for cell in cells if cell.cell_type == "code"))

    def read_sources(self, submission: Submission) -> dict[str, Source]:
        sources = self._lessons.read_sources(submission) if self._lessons.assignments else {}
        ordinary = [item for item in self.assignments.values() if not item.lesson]
        templates = [template for item in ordinary for template in item.templates]
        candidates = select_notebooks(submission, templates).candidates if templates else {}
        for item in ordinary:
            if notebooks := [candidates[template][0] for template in item.templates if template in candidates]:
                sources[item.name] = tuple(
                    Cell(notebook.file_name, number, cell.source)
                    for notebook in notebooks
                    for number, cell in enumerate(notebook.cells, 1)
                    if cell.cell_type == "code"
                )
        return sources
