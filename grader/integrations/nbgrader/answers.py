"""Extract the questions and answers of manually marked cells from nbgrader's source and autograded notebooks."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.models.answers import Answer, Part, Question, hash_texts, limit_parts
from grader.parsing.cell_parts import convert_markdown, convert_outputs
from grader.parsing.notebooks import convert_cell

MAX_PROMPT_CELL_COUNT = 3

_MARKER_LINE = re.compile(r"^.*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*\n?", re.MULTILINE)


class ManualCell:
    """A manually graded answer cell or a task cell of one notebook."""

    def __init__(self, assignment: str, name: str, template: NotebookTemplate, cell: TemplateCell) -> None:
        self.template, self.cell = template, cell
        earlier_cells = reversed(template.cells[: template.cells.index(cell)][-MAX_PROMPT_CELL_COUNT:])
        prompt_cells = takewhile(lambda other: not other.is_answer and other.points is None, earlier_cells)
        prompt = [cell] if cell.is_task else [*prompt_cells][::-1]
        self.question = Question(
            assignment,
            name,
            cell.points or 0,
            prompt=[_convert_source(other.cell_type, other.released_source) for other in prompt],
            model_answer=[
                _convert_source(other.cell_type, _MARKER_LINE.sub("", other.source))
                for other in template.reference_cells
                if other.grade_id == cell.grade_id
            ],
        )

    def extract_answer(self, notebook: dict[str, Any], read_file: Callable[[str], bytes | None]) -> Answer:
        """Return the answer in an autograded `notebook`: the cell, and the adjacent cells that the student added.

        A task can refer to any part of the notebook, so its answer is all of the student's cells.
        """
        nodes = notebook["cells"]
        cells = [convert_cell(node) for node in nodes]
        cell_index = next(
            (index for index, cell in enumerate(cells) if cell.grade_id == self.cell.grade_id), len(cells)
        )

        def is_student_cell(index: int) -> bool:
            known_cell = self.template.cells_by_id.get(cells[index].grade_id)
            return (
                known_cell.is_answer if known_cell else cells[index].source.strip() not in self.template.released_texts
            )

        def convert_cells(indices: list[int]) -> Iterator[Part]:
            for index in indices:
                if cells[index].cell_type == "markdown":
                    yield from convert_markdown(cells[index].source, cells[index].attachments, read_file)
                else:
                    yield _convert_source(cells[index].cell_type, cells[index].source)
                    yield from convert_outputs(nodes[index].get("outputs") or ())

        later_indices = range(cell_index + 1, len(cells))
        if self.cell.is_task or cell_index == len(cells):
            parts = limit_parts(convert_cells([*filter(is_student_cell, later_indices)]))
            if earlier_parts := limit_parts(convert_cells([*filter(is_student_cell, range(cell_index))])):
                parts += [Part("note", "Earlier in the notebook:"), *earlier_parts]
            parts = parts or [Part("note", "The student wrote nothing in this notebook.")]
            return Answer(self.question, parts, hash_texts(cell.source for cell in cells))
        added_indices = (
            index
            for neighbors in (reversed(range(cell_index)), later_indices)
            for index in takewhile(lambda index: not cells[index].grade_id and is_student_cell(index), neighbors)
        )
        indices = sorted([cell_index, *(index for index in added_indices if cells[index].source.strip())])
        if len(indices) == 1 and cells[cell_index].source.split() in ([], self.cell.source.split()):
            return Answer(self.question, [])
        parts = limit_parts(convert_cells(indices))
        has_outputs = any(cells[index].cell_type == "code" for index in indices)
        if not has_outputs or any(part.kind == "error" for part in parts):
            return Answer(self.question, parts)
        return Answer(self.question, parts, hash_texts(cell.source for cell in cells[: indices[-1] + 1]))


def _convert_source(cell_type: str, source: str) -> Part:
    return Part("markdown" if cell_type == "markdown" else "code" if cell_type == "code" else "text", source)
