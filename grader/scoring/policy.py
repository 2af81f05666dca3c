"""Compute final scores: exercise adjustments, then the late penalty, then adjustments to the total."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from grader.exceptions import InputError
from grader.models.results import SubmissionResult
from grader.models.submission import SubmissionBatch
from grader.scoring.adjustments import Adjustment, QuestionSet, read_adjustments
from grader.scoring.late_penalty import Deadline, count_late_days
from grader.scoring.options import ScoringOptions
from grader.utils.dates import format_time


class ScoringPolicy:
    """The deadline and the adjustments of each assignment in one run."""

    def __init__(
        self, options: Mapping[str, ScoringOptions], batch: SubmissionBatch, course: Mapping[str, QuestionSet]
    ) -> None:
        """Load the `options` of each assignment to grade. Sheets may also name other assignments of `course`."""
        self._options, self._batch = options, batch
        self._deadlines = {assignment: Deadline.parse(value) for assignment, value in options.items()}
        paths = dict.fromkeys(value.adjustments for value in options.values())
        self._sheets = {path: read_adjustments(path, batch.submissions, course) for path in paths if path}
        self._has_times = any(attempt.time for submission in batch.submissions for attempt in submission.attempts)
        self._platform_extensions = {submission.student: submission.extended_due for submission in batch.submissions}
        self._applied_rows: set[Adjustment] = set()

    def check_dates(self, get_main_assignments: Callable[[], Collection[str]]) -> None:
        """Raise InputError if a penalty cannot be computed for an assignment that the batch was submitted for.

        `get_main_assignments` reads every submission, so it is called only when there is an error.
        """
        for assignment in self._options:
            if (message := next(self._find_date_errors(assignment), "")) and assignment in get_main_assignments():
                raise InputError(message)

    def apply(self, result: SubmissionResult) -> None:
        """Set the final score of `result`, and record each change in `result.adjustments`."""
        rows = self._get_rows(result.student, result.assignment)
        self._applied_rows.update(rows)
        rows = _apply_sheet_marks(result, rows)
        deadline = self._get_deadline(result.student, result.assignment, rows)
        if deadline.due and deadline != self._deadlines[result.assignment] and not any(r.is_extension for r in rows):
            result.adjustments.append(f"Due date moved to {format_time(deadline.due)}: granted on the platform.")
        for row in rows:
            if row.is_extension and deadline.due:
                result.adjustments.append(_append_reason(f"Due date moved to {format_time(deadline.due)}", row.reason))
            elif row.changes_score and row.exercise:
                _adjust_exercise(result, row)
            elif row.reason and not row.changes_score:
                result.adjustments.append(f"Comment{f' on `{row.exercise}`' if row.exercise else ''}: {row.reason}")
        if not any(row.sets_total for row in rows):
            deadline.apply(result, self._has_times)
        for row in rows:
            if row.changes_score and not row.exercise:
                result.score = _adjust_score(result, row, "Score", result.score, result.max_score)
        if result.status == "unmarked" and result.score is not None:
            result.status = "graded"

    def build_notes(self, main_assignments: Collection[str]) -> list[str]:
        """Return summary lines for the options and rows that had no effect. Call it after the last `apply`."""
        notes = []
        for sheet in self._sheets.values():
            notes += sheet.notes
            unused_rows = [
                row for rows in sheet.rows_by_student.values() for row in rows if row not in self._applied_rows
            ]
            other_row_count = 0
            for row in unused_rows:
                if names := sorted(row.assignments.intersection(main_assignments)):
                    notes.append(
                        f"Row {row.row_number} of the adjustments had no effect: no student '{row.student}' "
                        f"submitted {' or '.join(names)}."
                    )
                else:
                    other_row_count += 1
            if other_row_count:
                notes.append(f"Rows of the adjustments for other assignments, not applied: {other_row_count}.")
        if not self._has_times and any(deadline.due for deadline in self._deadlines.values()):
            notes.append("The download gives no readable time for any work, so no late penalty was applied.")
        return notes

    def _get_rows(self, student: str, assignment: str) -> list[Adjustment]:
        path = self._options[assignment].adjustments
        rows = self._sheets[path].rows_by_student.get(student, []) if path else []
        return [row for row in rows if assignment in row.assignments]

    def _get_deadline(self, student: str, assignment: str, rows: list[Adjustment]) -> Deadline:
        """Return the deadline after an extension in `rows`, or else after one that the platform granted."""
        deadline = self._deadlines[assignment]
        if extension := next((row for row in rows if row.is_extension), None):
            return replace(deadline, due=extension.extend_due_date(deadline.due))
        extended_due = self._platform_extensions.get(student)
        if extended_due and deadline.due and count_late_days(extended_due, deadline.due):
            return replace(deadline, due=extended_due)
        return deadline

    def _find_date_errors(self, assignment: str) -> Iterator[str]:
        class_due = self._deadlines[assignment].due
        for submission in self._batch.submissions:
            rows = self._get_rows(submission.student, assignment)
            deadline = self._get_deadline(submission.student, assignment, rows)
            for row in rows:
                if not row.is_extension:
                    continue
                location = f"{self._options[assignment].adjustments}, row {row.row_number}"
                if deadline.due is None:
                    yield f"{location}: 'extra_days' needs a due date. Add --due."
                elif class_due and count_late_days(class_due, deadline.due):
                    yield f"{location}: {format_time(deadline.due)} is before --due, so it is no extension."
            if deadline.percent_per_day and not any(row.sets_total for row in rows):
                for attempt in submission.attempts:
                    if attempt.time and (message := deadline.find_zone_ambiguity(attempt.time)):
                        yield message


def _apply_sheet_marks(result: SubmissionResult, rows: list[Adjustment]) -> list[Adjustment]:
    """Apply the rows that give an unmarked answer its score, and return the other rows."""
    unmarked = {exercise.name: exercise for exercise in result.exercises if exercise.status == "unmarked"}
    other_rows = []
    for row in rows:
        if row.score is not None and (exercise := unmarked.get(row.exercise)):
            _adjust_score(result, row, f"Score of `{exercise.name}`", None, exercise.max_score)
            result.set_mark(exercise, row.score, row.reason)
        else:
            other_rows.append(row)
    return other_rows


def _adjust_exercise(result: SubmissionResult, row: Adjustment) -> None:
    exercise = next((exercise for exercise in result.exercises if exercise.name == row.exercise), None)
    if exercise is None:
        result.attention.append(
            f"Row {row.row_number} of the adjustments had no effect: no exercise was graded. Set the total instead."
        )
        return
    score = _adjust_score(result, row, f"Score of `{exercise.name}`", exercise.score, exercise.max_score)
    result.replace_exercise(structs.replace(exercise, score=score, is_adjusted=score is not None))


def _adjust_score(
    result: SubmissionResult, row: Adjustment, subject: str, score: float | None, max_score: float
) -> float | None:
    """Return `score` as changed by `row`, and describe the change in `result`."""
    if row.score is not None:
        score, change = row.score, f"set to {row.score:g}"
    elif score is not None and row.add is not None:
        score, change = max(0.0, round(score + row.add, 6)), f"changed by {row.add:+g}"
    else:
        if result.status != "unmarked":  # the row applies once the marks are complete
            result.attention.append(f"Row {row.row_number} of the adjustments has no score to add to.")
        return None
    result.adjustments.append(_append_reason(f"{subject} {change}", row.reason))
    if score > max_score:
        result.attention.append(f"Row {row.row_number} of the adjustments puts the score above the maximum.")
    return score


def _append_reason(change: str, reason: str) -> str:
    return f"{change}: {reason}" if reason else f"{change}."
