"""Read and validate the instructor's sheet of extensions, score changes and comments."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Protocol, Self

from grader.exceptions import InputError
from grader.models.submission import Submission
from grader.utils.dates import parse_date
from grader.utils.spreadsheets import Row, Sheet, StudentIndex, normalize_text, read_sheet

CHANGE_COLUMNS = ("due", "extra_days", "score", "add")
COLUMNS = ("student", "assignment", "exercise", *CHANGE_COLUMNS, "reason")
MAX_EXTRA_DAYS = 999

_REMARK_TITLE = re.compile(r"notes?|(?:\w+_)?name|e-?mail(?:_address)?|section")
_CHANGE_TITLE = re.compile(r"exten[ds]|deadline|due|days|late|penalt|deduct|bonus|point|score|grade$|mark$|excus|waive")
_CHANGE_CELL = re.compile(r"\d|\b(?:hour|day|week|point|mark|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow)s?\b")


class QuestionSet(Protocol):
    """An assignment, as far as a sheet's rows can refer to it."""

    @property
    def questions(self) -> Collection[str]: ...


@dataclass(eq=False)
class Adjustment:
    """One row of the sheet."""

    row_number: int
    student: str  # the submission's id, or the cell's text if the student submitted nothing
    assignments: frozenset[str]  # those that the row applies to
    exercise: str  # empty if `score` and `add` apply to the total
    reason: str
    due: datetime | None
    extra_days: float | None
    score: float | None
    add: float | None

    @property
    def is_extension(self) -> bool:
        return (self.due, self.extra_days) != (None, None)

    @property
    def changes_score(self) -> bool:
        return (self.score, self.add) != (None, None)

    @property
    def sets_total(self) -> bool:
        return self.score is not None and not self.exercise

    def extend_due_date(self, due: datetime | None) -> datetime | None:
        """Return the student's due date, given the class's. A date without a zone takes the zone of `due`."""
        if self.due:
            return self.due.replace(tzinfo=self.due.tzinfo or (due.tzinfo if due else None))
        return due + timedelta(days=self.extra_days or 0) if due else None

    def conflicts_with(self, other: Self) -> bool:
        """Return whether both rows extend one due date, or one sets a score that the other changes."""
        if self.assignments.isdisjoint(other.assignments):
            return False
        return (self.is_extension and other.is_extension) or any(
            first.score is not None and second.changes_score and first.exercise in ("", second.exercise)
            for first, second in ((self, other), (other, self))
        )


@dataclass
class AdjustmentSheet:
    rows_by_student: dict[str, list[Adjustment]]
    notes: list[str]  # summary lines about how the sheet was read


def read_adjustments(
    path: Path, submissions: Sequence[Submission], course: Mapping[str, QuestionSet]
) -> AdjustmentSheet:
    """Read the sheet at `path`. Raises InputError, naming the row or column, for anything invalid or ambiguous."""
    sheet = read_sheet(
        path,
        lambda cells, _: "student" in map(normalize_text, cells) and sum(map(bool, cells)) > 1,
        f"the column student, and any of {', '.join(COLUMNS[1:])}",
    )
    columns = [normalize_text(title).replace(" ", "_") for title in sheet.header]
    ignored_columns = _check_columns(sheet, columns)
    student_index = StudentIndex(submission.student for submission in submissions)
    students_by_name = defaultdict(list)
    for submission in submissions:
        students_by_name[normalize_text(submission.name)].append(submission.student)
    rows_by_student: dict[str, list[Adjustment]] = {}
    for row in sheet.rows:
        cell = row.cells[columns.index("student")]
        if not cell:
            raise sheet.make_error(row, "the column 'student' is empty. Use the id in grades.csv")
        students = student_index.find(cell) or students_by_name.get(normalize_text(cell), [cell])
        if len(students) > 1:
            raise sheet.make_error(row, f"'{cell}' matches several students ({', '.join(students)}). Use the id")
        adjustment = _parse_row(sheet, row, columns, students[0], course)
        earlier_rows = rows_by_student.setdefault(adjustment.student, [])
        if conflict := next(filter(adjustment.conflicts_with, earlier_rows), None):
            raise sheet.make_error(
                row, f"this and row {conflict.row_number} both set the score or due date of '{cell}'. Keep one"
            )
        earlier_rows.append(adjustment)
    notes = [f"Ignored the text column '{title}' of {path}." for title in ignored_columns]
    return AdjustmentSheet(rows_by_student, notes + sheet.build_encoding_notes())


def _check_columns(sheet: Sheet, columns: list[str]) -> list[str]:
    """Return the titles of unknown text columns. Raise InputError for one that could hold a score or a date."""
    ignored_columns = []
    for index, (column, title) in enumerate(zip(columns, sheet.header, strict=True)):
        cells = [normalize_text(row.cells[index]) for row in sheet.rows if row.cells[index]]
        if column in COLUMNS and column in columns[:index]:
            raise InputError(f"{sheet.path}: the column '{title}' is repeated. Keep one.")
        if column in COLUMNS or _REMARK_TITLE.fullmatch(column) or not cells:
            continue
        if (
            get_close_matches(column, COLUMNS, cutoff=0.75)
            or _CHANGE_TITLE.search(column)
            or any(map(_CHANGE_CELL.search, cells))
        ):
            raise InputError(
                f"{sheet.path}: the column '{title}' is unknown, and may hold a score, a date or an extension. "
                f"Rename it to one of {', '.join(COLUMNS)}, or to notes if it should have no effect."
            )
        ignored_columns.append(title)
    return ignored_columns


def _parse_row(
    sheet: Sheet, row: Row, columns: list[str], student: str, course: Mapping[str, QuestionSet]
) -> Adjustment:
    cells = {column: cell for column, cell in zip(columns, row.cells, strict=True) if cell}
    extra_days, score, add = (
        sheet.get_number(row, columns.index(column)) if column in cells else None for column in CHANGE_COLUMNS[1:]
    )
    try:
        due = parse_date(cells["due"]) if "due" in cells else None
    except ValueError as error:
        raise sheet.make_error(row, f"{error}. If your spreadsheet rewrites dates, use 'extra_days' instead") from None
    try:
        assignments, exercise = _resolve_target(cells.get("assignment", ""), cells.get("exercise", ""), course)
        adjustment = Adjustment(
            row.number, student, assignments, exercise, cells.get("reason", ""), due, extra_days, score, add
        )
        _validate_row(adjustment, cells.get("score", ""))
    except ValueError as error:
        raise sheet.make_error(row, str(error)) from None
    return adjustment


def _resolve_target(assignment: str, exercise: str, course: Mapping[str, QuestionSet]) -> tuple[frozenset[str], str]:
    """Return the assignments and the exercise that two cells name. Raises ValueError if the course has neither."""
    assignments = [_match_name(assignment, list(course), "assignment")] if assignment else list(course)
    if exercise:
        names = [name for candidate in assignments for name in course[candidate].questions]
        exercise = _match_name(exercise, names, "exercise")
        assignments = [candidate for candidate in assignments if exercise in course[candidate].questions]
    return frozenset(assignments), exercise


def _match_name(cell: str, names: list[str], kind: str) -> str:
    if cell in names:
        return cell
    matches = {name for name in names if normalize_text(name) == normalize_text(cell)}
    if len(matches) != 1:
        suggestions = get_close_matches(cell, names) if kind == "exercise" else []
        raise ValueError(f"there is no {kind} '{cell}'. Use one of {', '.join(sorted({*(suggestions or names)}))}")
    return matches.pop()


def _validate_row(row: Adjustment, score_text: str) -> None:
    if not (row.is_extension or row.changes_score or row.reason):
        raise ValueError(f"it changes nothing. Fill in one of {', '.join(CHANGE_COLUMNS)}, or 'reason' for a comment")
    if row.due and row.extra_days is not None:
        raise ValueError("it has both 'due' and 'extra_days'. Keep one")
    if row.score is not None and row.add is not None:
        raise ValueError("it has both 'score' and 'add'. Keep one")
    if row.is_extension and row.exercise:
        raise ValueError("an extension applies to a whole assignment. Put it in a row without 'exercise'")
    if not 0 <= (row.extra_days or 0) <= MAX_EXTRA_DAYS:
        raise ValueError(f"'extra_days' is {row.extra_days:g}. Give a number from 0 to {MAX_EXTRA_DAYS}")
    if row.score is not None and (row.score < 0 or normalize_text(score_text).startswith("+")):
        raise ValueError(f"the score '{score_text}' has a sign. To add or deduct points, use the column 'add'")
    if row.changes_score and not row.exercise and not row.reason:
        raise ValueError("a changed total needs a 'reason'")
