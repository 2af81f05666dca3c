"""An assignment's notebooks as they were released: the cells that every submission is matched against."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.integrations.nbgrader.cell_ids import NOTES_ID, is_lesson_test
from grader.parsing.notebooks import NotebookCell

type Delimiters = list[tuple[str, str]]  # the start and end marker of each kind of region


@dataclass(frozen=True, eq=False)
class TemplateCell:
    cell_type: str
    source: str  # an answer cell's stub, or any other cell's full text, with its hidden tests
    jupyter_id: str = ""
    grade_id: str = ""  # empty for a cell that the gradebook does not know
    is_answer: bool = False
    is_task: bool = False
    is_locked: bool = False
    points: float | None = None  # None unless the cell is graded
    checksum: str = ""
    hidden_lines: tuple[int, ...] = ()  # the numbers, from 1, of the lines that the release omits
    is_skipped: bool = False
    attachments: dict[str, Any] | None = None

    @property
    def is_manual(self) -> bool:
        return self.points is not None and (self.is_answer or self.is_task or self.cell_type != "code")

    @property
    def is_test(self) -> bool:
        return self.points is not None and not self.is_manual

    @cached_property
    def released_source(self) -> str:
        lines = enumerate(self.source.split("\n"), 1)
        return "\n".join(line for number, line in lines if number not in self.hidden_lines)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The cell metadata that nbgrader's formgrader and feedback pages read."""
        fields = {
            "schema_version": 3,
            "grade_id": self.grade_id,
            "cell_type": self.cell_type,
            "checksum": self.checksum,
            "grade": self.points is not None and not self.is_task,
            "solution": self.is_answer,
            "locked": self.is_locked,
            "task": self.is_task,
        }
        return {"nbgrader": fields if self.points is None else fields | {"points": self.points}}


@dataclass(eq=False)
class NotebookTemplate:
    name: str
    metadata: dict[str, Any]
    cells: list[TemplateCell]
    reference_cells: list[NotebookCell]  # the source notebook, with its solutions; empty if the course lacks it

    @cached_property
    def cells_by_id(self) -> dict[str, TemplateCell]:
        return {cell.grade_id: cell for cell in self.cells if cell.grade_id}

    @cached_property
    def released_texts(self) -> set[str]:
        return {cell.released_source.strip() for cell in self.cells} - {""}

    @cached_property
    def is_lesson(self) -> bool:
        return NOTES_ID in self.cells_by_id

    @property
    def language(self) -> str:
        kernelspec = self.metadata.get("kernelspec", {})
        return str(kernelspec.get("language") or self.metadata.get("language_info", {}).get("name") or "python")

    @property
    def is_python(self) -> bool:
        return self.language.lower().startswith("python")

    def is_scored_by_lesson(self, cell: TemplateCell) -> bool:
        return self.is_lesson and is_lesson_test(cell.grade_id)


def build_template(
    entry: Any, metadata: dict[str, Any], layout: list[NotebookCell], has_solutions: bool, delimiters: Delimiters
) -> NotebookTemplate:
    """Combine the gradebook's `entry` for a notebook with `layout`, the cells of its source or release.

    As in nbgrader, the gradebook decides the text and points of each cell that has a grade_id. `layout` supplies the
    order and the other cells. `delimiters` mark the regions that the release omits.
    """
    stored_cells = {cell.name: cell for cell in entry.source_cells}
    points = {cell.name: cell.max_score for cell in entry.grade_cells + entry.task_cells}
    answer_ids, task_ids = ({cell.name for cell in cells} for cells in (entry.solution_cells, entry.task_cells))

    def build_cell(cell: NotebookCell) -> TemplateCell:
        if not (stored := stored_cells.get(cell.grade_id)):
            return TemplateCell(cell.cell_type, cell.source, cell.jupyter_id, is_skipped=cell.is_skipped)
        return TemplateCell(
            cell_type=stored.cell_type,
            source=stored.source or "",
            jupyter_id=cell.jupyter_id,
            grade_id=stored.name,
            is_answer=stored.name in answer_ids,
            is_task=stored.name in task_ids,
            is_locked=stored.locked,
            points=points.get(stored.name),
            checksum=stored.checksum or "",
            hidden_lines=_find_hidden_lines(stored.source or "", delimiters) if stored.locked else (),
            is_skipped=cell.is_skipped,
            attachments=cell.attachments,
        )

    layout_ids = {cell.grade_id for cell in layout}
    absent_cells = [NotebookCell("code", "", grade_id) for grade_id in stored_cells if grade_id not in layout_ids]
    released_cells = [cell for cell in layout if not cell.grade_id or cell.grade_id in stored_cells]
    if kernelspec := json.loads(entry.kernelspec or "{}"):
        metadata = metadata | {"kernelspec": kernelspec}
    cells = [build_cell(cell) for cell in released_cells + absent_cells]
    return NotebookTemplate(entry.name, metadata, cells, layout if has_solutions else [])


def _find_hidden_lines(source: str, delimiters: Delimiters) -> tuple[int, ...]:
    numbers = set()
    for begin_delimiter, end_delimiter in delimiters:
        is_hidden = False
        for number, line in enumerate(source.split("\n"), 1):
            is_hidden |= begin_delimiter in line
            if is_hidden:
                numbers.add(number)
            is_hidden &= end_delimiter not in line
    return tuple(sorted(numbers))
