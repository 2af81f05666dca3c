"""Write each result to nbgrader's gradebook and `autograded` directory, as `nbgrader autograde` would."""

import errno
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from nbgrader import api
from nbgrader.utils import parse_utc

from grader.exceptions import UnreadableFileError
from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.attempt_log import AttemptLog, GradedAttempt
from grader.integrations.nbgrader.directory import NBGRADER_METADATA_FILES
from grader.integrations.nbgrader.gradebook_rows import GradebookRows, Row
from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.models.notebooks import AutogradedNotebook, AutogradedSubmission
from grader.models.results import ExerciseResult, GradingReport, SubmissionResult
from grader.pipeline.sinks import GradedSubmission, ResultSink
from grader.submissions.file_tree import read_file
from grader.utils.files import write_atomically

COMMIT_INTERVAL_SECONDS = 2

_FILE_NAME_ERRORS = errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG


@dataclass
class _SubmissionState:
    """One submission, while its rows are written."""

    result: SubmissionResult
    submission_id: str
    is_new_work: bool  # its files differ from those that were last graded
    seconds_late: float
    keeps_earlier_scores: bool = False


class GradebookWriter(ResultSink):
    """Writes one assignment's results, and gives each the gradebook's final score, after penalties and marks."""

    def __init__(self, assignment: CourseAssignment, rows: GradebookRows, sets_permissions: bool = True) -> None:
        """The writers of one run share `rows`, since their assignments share students."""
        self._assignment, self._course, self._sets_permissions = assignment, assignment.course, sets_permissions
        gradebook = self._course.gradebook
        entry = gradebook.find_assignment(assignment.name)
        self._assignment_id, self._due_date = entry.id, entry.duedate
        self._notebook_ids = {notebook.name: notebook.id for notebook in entry.notebooks}
        self._grade_cell_ids = {n.name: {c.name: c.id for c in n.grade_cells + n.task_cells} for n in entry.notebooks}
        self._comment_cell_ids = {
            n.name: {c.name: c.id for c in n.solution_cells + n.task_cells} for n in entry.notebooks
        }
        gradebook.db.rollback()  # ends the read transaction
        self._rows, self._attempt_log = rows, AttemptLog(self._course.root, assignment.name)
        submissions = self._rows.select_rows(api.SubmittedAssignment, assignment_id=[entry.id])
        self._submissions = {row["student_id"]: row for row in submissions}
        notebooks = self._rows.select_rows(api.SubmittedNotebook, notebook_id=[*self._notebook_ids.values()])
        self._notebooks = {(row["assignment_id"], row["notebook_id"]): row for row in notebooks}
        self._uncommitted_students: list[str] = []
        self._commit_time = time.monotonic()
        self._unmarked_count = 0

    def add(self, graded: GradedSubmission) -> None:
        result, autograded = graded.result, graded.autograded
        assert autograded
        if result.status == "unmarked":  # in a course directory, raw_score counts only the test cells
            result.raw_score = result.automatic_score
        if not self._enroll_student(result):
            return
        stored = self._submissions.get(result.student)
        timestamp, is_new_work = self._record_attempt(result, autograded.digest, stored)
        submission = self._rows.write_row(
            api.SubmittedAssignment,
            stored,
            assignment_id=self._assignment_id,
            student_id=result.student,
            timestamp=timestamp,
        )
        seconds_late = 0.0
        if self._due_date and timestamp:
            due_date = self._due_date + submission["extension"] if submission.get("extension") else self._due_date
            seconds_late = max((timestamp - due_date).total_seconds(), 0)
        elif self._due_date:
            result.attention.append("It has no timestamp, so no late penalty was applied.")

        state = _SubmissionState(result, submission["id"], is_new_work, seconds_late)
        scores: dict[TemplateCell, float | None] = {}
        penalty = 0.0
        for template in self._assignment.templates:
            notebook_scores, notebook_penalty = self._write_notebook(
                template, autograded.notebooks[template.name], state
            )
            scores, penalty = scores | notebook_scores, penalty + notebook_penalty
        self._set_final_score(result, scores, penalty, seconds_late)
        if state.keeps_earlier_scores:
            result.attention.append("The gradebook keeps the scores that an earlier run gave those tests.")
        directory = self._get_directory("autograded", result.student)
        if not (state.keeps_earlier_scores and any(directory.glob("*.ipynb"))):  # they show how those were earned
            self._write_files(directory, autograded, is_new_work)
        self._uncommitted_students.append(result.student)
        if time.monotonic() - self._commit_time > COMMIT_INTERVAL_SECONDS:
            self.commit()

    def finish(self, report: GradingReport) -> list[str]:
        self.commit()
        if not self._unmarked_count:
            return []
        return [
            f"{self._assignment.name}: answers to mark: {self._unmarked_count}. `nbgrader export` counts them as 0. "
            f"Run `grade mark {shlex.quote(str(self._course.config_directory))}` or the formgrader, and grade again."
        ]

    def commit(self) -> None:
        """Commit the queued scores, and then copy the timestamps: until then, `nbgrader export` leaves a blank."""
        self._rows.commit()
        self._attempt_log.save()
        for student in self._uncommitted_students:
            for name in NBGRADER_METADATA_FILES:
                with suppress(UnreadableFileError):
                    content = read_file(self._get_directory("submitted", student) / name)
                    write_atomically(self._get_directory("autograded", student) / name, content)
            if self._sets_permissions:
                self._course.autograde.set_permissions(self._assignment.name, student)
        self._uncommitted_students.clear()
        self._commit_time = time.monotonic()

    def _get_directory(self, step: str, student: str) -> Path:
        return self._course.get_directory(step, student, self._assignment.name)

    def _enroll_student(self, result: SubmissionResult) -> bool:
        """Add the student to the gradebook if the course allows it, and return whether they are in it."""
        spellings = self._rows.find_student_ids(result.student)
        if others := spellings - {result.student}:
            result.attention.append(
                f"The gradebook also has the student {min(others)}, whom `nbgrader export` lists separately. "
                "If they are one person, rename the directory in submitted/."
            )
        if result.student not in spellings:
            if not self._course.autograde.create_student:
                result.status, result.score = "grader_error", None
                result.attention.append("Not in the gradebook. Add the student with `nbgrader db student add`.")
                return False
            self._rows.add_student(result.student)
        return True

    def _record_attempt(
        self, result: SubmissionResult, digest: str, stored: Row | None
    ) -> tuple[datetime | None, bool]:
        """Return the time that counts for the submission, and whether its content differs from the last graded one."""
        timestamp = self._read_timestamp(result)
        attempts = self._attempt_log.get_attempts(result.student)
        is_new_work = attempts[-1].digest != digest if attempts else not stored or stored["timestamp"] != timestamp
        self._attempt_log.add(GradedAttempt(self._assignment.name, result.student, digest, timestamp))
        earlier_times = [attempt.time for attempt in attempts if attempt.digest == digest and attempt.time]
        if timestamp and result.status != "unreadable" and min(earlier_times, default=timestamp) < timestamp:
            timestamp = min(earlier_times)
            result.repairs.append("The same files were submitted earlier, so the earlier time counts.")
        result.submitted = timestamp and timestamp.replace(tzinfo=UTC)
        return timestamp, is_new_work

    def _read_timestamp(self, result: SubmissionResult) -> datetime | None:
        path = self._get_directory("submitted", result.student) / "timestamp.txt"
        try:
            text = read_file(path).decode("utf-8-sig").strip() if path.exists() else ""
            timestamp: datetime | None = parse_utc(text or None)
        except ValueError, OverflowError, UnreadableFileError:
            result.attention.append("Its timestamp.txt does not hold a time.")
            return None
        return timestamp

    def _write_notebook(
        self, template: NotebookTemplate, notebook: AutogradedNotebook, state: _SubmissionState
    ) -> tuple[dict[TemplateCell, float | None], float]:
        """Queue one notebook's rows, and return each cell's score with manual marks applied, and the late penalty."""
        keys = {"assignment_id": state.submission_id, "notebook_id": self._notebook_ids[template.name]}
        stored = self._notebooks.get((keys["assignment_id"], keys["notebook_id"]))
        row_id = stored["id"] if stored else api.new_uuid()

        def iterate_rows(model: Any, cell_ids: dict[str, str]) -> Iterator[tuple[TemplateCell, Row | None, Row]]:
            """Yield each cell, its stored row, and the foreign keys of that row."""
            rows = self._rows.select_rows(model, cell_id=[*cell_ids.values()], notebook_id=[row_id]) if stored else []
            rows_by_cell = {row["cell_id"]: row for row in rows}
            for grade_id, cell_id in cell_ids.items():
                yield (
                    template.cells_by_id[grade_id],
                    rows_by_cell.get(cell_id),
                    {"cell_id": cell_id, "notebook_id": row_id},
                )

        manual_comments = {}
        for cell, comment, row_keys in iterate_rows(api.Comment, self._comment_cell_ids[template.name]):
            text = "No response." if cell.grade_id in notebook.unanswered_ids else None
            self._rows.write_row(api.Comment, comment, auto_comment=text, **row_keys)
            manual_comments[cell] = comment["manual_comment"] if comment else None

        scores: dict[TemplateCell, float | None] = {}
        for cell, grade, row_keys in iterate_rows(api.Grade, self._grade_cell_ids[template.name]):
            score = notebook.scores[cell.grade_id]
            values = (
                _merge_grade(cell, score, grade, state)
                if grade
                else {"auto_score": score, "needs_manual_grade": score is None}
            )
            grade = self._rows.write_row(api.Grade, grade, **values, **row_keys)
            is_marked = grade.get("manual_score") is not None
            score = grade["manual_score" if is_marked else "auto_score"]
            scores[cell] = None if score is None else score + (grade.get("extra_credit") or 0)
            if score is not None and (is_marked or grade.get("extra_credit")):
                self._apply_manual_score(state.result, cell, scores[cell] or 0, manual_comments.get(cell) or "")

        total, student = sum(filter(None, scores.values())), state.result.student
        penalty = self._course.compute_late_penalty(student, total, state.seconds_late) if state.seconds_late else None
        self._rows.write_row(api.SubmittedNotebook, stored, id=row_id, late_submission_penalty=penalty, **keys)
        return scores, penalty or 0

    def _apply_manual_score(self, result: SubmissionResult, cell: TemplateCell, score: float, comment: str) -> None:
        """Give the exercise of `cell` the `score` that was entered in the gradebook, which includes extra credit."""

        def apply_score(exercise: ExerciseResult) -> ExerciseResult:
            if cell.is_manual:
                return exercise.copy_with_mark(score, comment)
            return msgspec.structs.replace(exercise, score=score, is_adjusted=score != exercise.score)

        name = self._assignment.graded_cells[cell]
        result.exercises = [apply_score(item) if item.name == name else item for item in result.exercises]

    def _set_final_score(
        self, result: SubmissionResult, scores: dict[TemplateCell, float | None], penalty: float, seconds_late: float
    ) -> None:
        """Give `result` the score that `nbgrader export` shows, or None while a cell with points has no score."""
        unscored_cells = [cell for cell, score in scores.items() if score is None and cell.points]
        total = sum(filter(None, scores.values()))
        result.score = None if unscored_cells else round(total - penalty, 6)
        if result.status != "unreadable" and unscored_cells and all(cell.is_manual for cell in unscored_cells):
            result.status = "unmarked"
            result.automatic_score = round(sum(score or 0 for cell, score in scores.items() if cell.is_test), 6)
            self._unmarked_count += len(unscored_cells)
        elif result.status == "unmarked":
            result.status = "graded"
        if not unscored_cells and result.raw_score is not None and (change := round(total - result.raw_score, 6)):
            result.adjustments.append(f"Score changed by {change:+g}: manual marks and extra credit.")
        lateness = f"Handed in {seconds_late / 3600:.1f} hours late"
        if penalty:
            result.adjustments.append(f"{lateness}: {penalty:g} deducted.")
        elif seconds_late:
            result.attention.append(f"{lateness}. No late penalty was applied.")

    def _write_files(self, directory: Path, autograded: AutogradedSubmission, is_new_work: bool) -> None:
        if is_new_work and directory.is_dir():
            shutil.rmtree(directory)
        for name, notebook in autograded.notebooks.items():
            if notebook.content:
                write_atomically(directory / f"{name}.ipynb", msgspec.json.encode(notebook.content))
        for name, content in (self._assignment.files | autograded.files).items():
            top_name = name.partition("/")[0]
            if top_name in NBGRADER_METADATA_FILES or top_name.endswith((".ipynb", ".partial")):
                continue  # it would collide with a file of nbgrader's, or with its temporary copy
            try:
                write_atomically(directory / name, content)
            except OSError as error:
                if error.errno not in _FILE_NAME_ERRORS:  # a name that a student chose must not stop the class
                    raise


def _merge_grade(cell: TemplateCell, score: float | None, stored: Row, state: _SubmissionState) -> Row:
    """Return the automatic columns of a `stored` grade, given the cell's new automatic `score`."""
    if score is None and cell.is_test and not state.is_new_work and stored["auto_score"] is not None:
        # A failure of the grader or its environment must not erase what the same work earned before.
        score, state.keeps_earlier_scores = stored["auto_score"], True
    needs_review = score is None
    if stored["manual_score"] is not None:
        needs_review = stored["needs_manual_grade"] or state.is_new_work or score != stored["auto_score"]
        if needs_review:
            state.result.attention.append(
                f"{cell.grade_id} has changed since it was marked by hand. That mark still counts."
            )
    return {"auto_score": score, "needs_manual_grade": needs_review}
