"""A lesson as an nbgrader source notebook."""

from typing import Any

from grader.course.assignment import Assignment
from grader.course.checker_config import PROGRESS_CALL
from grader.course.handout import HandoutCell, HandoutKind, build_handout_cells, build_notebook
from grader.course.stubs import build_region_stubs
from grader.diagnosis.handout_hints import build_handout_hints
from grader.integrations.nbgrader.cell_ids import (
    ANSWER_PREFIX,
    MANUAL_PREFIX,
    NOTES_ID,
    PROGRESS_ID,
    SCORE_PREFIX,
    STUBS_KEY,
)
from grader.integrations.nbgrader.directory import SUPPORT_DIRECTORY

# It runs before any of the student's cells, and they keep their names out of the module that it loads.
_NOTES_CELL = """\
# Leave this cell here. Notes on your work as a whole appear under it in the feedback.
### BEGIN HIDDEN TESTS
try:
    __import__("sys").path += [str(up / "{support}") for up in __import__("pathlib").Path.cwd().parents]
    __import__("grader_cells").judge("{name}")
    _outcome = 0.0
except BaseException as error:
    print("The grader could not be run:", error)
    _outcome = float("inf")  # nbgrader refuses it, where an exception would score 0
_outcome
### END HIDDEN TESTS"""
_SCORE_CELL = """\
# Leave this cell here. It grades {name} once you have handed in.
### BEGIN HIDDEN TESTS
__import__("grader_cells").score("{name}")
### END HIDDEN TESTS"""
_PROGRESS_CELL = f"""\
# Lists the exercises whose checks do not pass yet. Validation fails until there are none.
{PROGRESS_CALL}"""


def build_source_notebook(assignment: Assignment) -> dict[str, Any]:
    """Return the handout's notebook with its solutions, nbgrader's metadata, and a test cell for each exercise."""
    cells: list[tuple[HandoutCell, dict[str, Any] | None]] = []
    for cell in build_handout_cells(assignment, "notebook", build_handout_hints(assignment)):
        if cell.kind is HandoutKind.CHECKER:
            cells += [_make_test_cell(NOTES_ID, _NOTES_CELL.format(support=SUPPORT_DIRECTORY, name=assignment.name), 0)]
            cells += [(cell, None)]
        elif cell.kind is HandoutKind.ANSWER:
            heading = cell.text.partition("\n")[0]
            answer = cell._replace(text=f"{heading}\n{assignment.exercises[cell.exercise].answer.text}")
            cells.append((answer, _make_nbgrader_metadata(ANSWER_PREFIX + cell.exercise, solution=True)))
        elif cell.kind in (HandoutKind.MANUAL_MARKDOWN, HandoutKind.MANUAL_CODE):
            question = assignment.manual_questions[cell.exercise]
            metadata = _make_nbgrader_metadata(
                MANUAL_PREFIX + question.name, grade=True, solution=True, points=question.points
            )
            cells.append((cell._replace(text=question.answer_source), metadata))
        else:
            cells.append((cell, None))
            if cell.kind is HandoutKind.CHECK and (name := cell.exercise):
                cells.append(
                    _make_test_cell(
                        SCORE_PREFIX + name, _SCORE_CELL.format(name=name), assignment.exercises[name].points
                    )
                )
    used_ids = {metadata["grade_id"] for _, metadata in cells if metadata}
    for name, exercise in assignment.exercises.items():
        if SCORE_PREFIX + name not in used_ids:  # it shares its check cell with another exercise
            cells.append(_make_test_cell(SCORE_PREFIX + name, _SCORE_CELL.format(name=name), exercise.points))
    cells.append(_make_test_cell(PROGRESS_ID, _PROGRESS_CELL, 0))
    content: dict[str, Any] = build_notebook([cell for cell, _ in cells])
    for entry, (cell, nbgrader_metadata) in zip(content["cells"], cells, strict=True):
        if nbgrader_metadata:
            entry["metadata"]["nbgrader"] = nbgrader_metadata
            if nbgrader_metadata["solution"]:
                entry["metadata"][STUBS_KEY] = build_region_stubs(
                    assignment.questions[cell.exercise], assignment.all_cells
                )
    return content


def _make_test_cell(grade_id: str, code: str, points: float) -> tuple[HandoutCell, dict[str, Any]]:
    return HandoutCell(HandoutKind.CODE, code), _make_nbgrader_metadata(
        grade_id, grade=True, locked=True, points=points
    )


def _make_nbgrader_metadata(grade_id: str, **fields: object) -> dict[str, Any]:
    return {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False} | fields
