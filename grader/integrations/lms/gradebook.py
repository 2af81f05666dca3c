"""Fill in the gradebook that the instructor exported, and write it as a file to import."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from grader.exceptions import InputError
from grader.integrations.lms.base import GradebookSheet, RowMatches, StudentRow, compute_name_key
from grader.integrations.lms.matching import match_rows
from grader.integrations.lms.platforms import GRADEBOOK_TYPES
from grader.models.results import SubmissionResult
from grader.models.submission import Submission, SubmissionBatch
from grader.pipeline.batch_survey import BatchSurvey
from grader.utils.files import write_atomically
from grader.utils.spreadsheets import read_sheet
from grader.utils.text import format_student


@dataclass
class LmsGradebook:
    """A platform's gradebook whose rows are matched with the submissions of a batch."""

    sheet: GradebookSheet
    batch: SubmissionBatch
    matches: RowMatches
    lone_members: set[StudentRow]

    @classmethod
    def load(cls, path: Path, column_name: str | None, batch: SubmissionBatch) -> Self:
        """Read the gradebook at `path` and match its rows, or raise InputError.

        This updates `batch` with what the sheet adds, such as submission times, so it precedes the late policy.
        """
        sheet = _read_gradebook_sheet(path, column_name)
        gradebook = cls(sheet, batch, *match_rows(sheet, batch))
        if not gradebook.matches:
            raise InputError(
                f"No student in the download (such as {_format_label(batch.submissions[0])}) matches exactly one row "
                f"of {path}. Use the sheet of the same course and assignment. For group work, it needs a Group column."
            )
        sheet.annotate_submissions(gradebook.matches)
        return gradebook

    @cached_property
    def matched_ids(self) -> set[str]:
        """The ids of the submissions that have a row."""
        return {submission.student for submission in self.matches.values()}

    def write_upload(
        self, results: list[SubmissionResult], output_directory: Path, assignment_names: Sequence[str] = ()
    ) -> list[str]:
        """Write the file to import, and return lines for the summary.

        The grade is the sum over `assignment_names`, or else the score of the assignment that the class submitted.
        """
        assignments = sorted(set(assignment_names)) or BatchSurvey.from_results(results).main_assignments
        if not assignment_names and len(assignments) > 1:
            raise InputError(
                f"The class is graded in {output_directory}, but the gradebook is not filled in: there is work on "
                f"{' and '.join(assignments)}. Name the column's with --assignment, or repeat that for their sum."
            )
        sheet = self.sheet
        grades, notes = self._compute_grades(_compute_fractions(results, assignments), assignments)
        filename, content = sheet.render_upload(grades)
        write_atomically(output_directory / filename, content)
        return [
            f"Gradebook to import: {output_directory / filename}, with {len(grades)} of {len(sheet.students)} students "
            f"in '{sheet.table.header[sheet.grade_column]}' ({' + '.join(assignments) or 'nothing'}, out of "
            f"{sheet.max_points:g})",
            *(f"{heading}: {'; '.join(labels)}" for heading, labels in notes.items()),
            *sheet.table.build_encoding_notes(),
            *sheet.build_notes(),
        ]

    def _compute_grades(
        self, fractions: Mapping[str, float], assignments: list[str]
    ) -> tuple[dict[StudentRow, str], dict[str, list[str]]]:
        """Return the grade of each row that gets one, and the students to list under each heading of the summary."""
        sheet, grades = self.sheet, {}
        notes: dict[str, list[str]] = defaultdict(list)
        unmatched = [submission for submission in self.batch.submissions if submission.student not in self.matched_ids]
        unmatched_names = {compute_name_key(submission.name or submission.student) for submission in unmatched}
        ambiguous_names = set()
        separator = sheet.get_decimal_separator()
        for student in sheet.students:
            submission = self.matches.get(student)
            fraction = fractions.get(submission.student) if submission else None
            if submission is None and (name_key := compute_name_key(student.name)) in unmatched_names:
                ambiguous_names.add(name_key)
                notes["Not matched with certainty, so enter the grade from grades.csv"].append(student.label)
            elif submission is None or (fraction is None and not submission.attempts):
                notes["Did not submit, left as they were"].append(student.label)
            elif fraction is None:
                heading = f"No score for {' and '.join(assignments) or 'any assignment'}, left as they were"
                notes[heading].append(student.label)
            elif sheet.is_excused(student):
                notes["Excused, left as they were"].append(student.label)
            else:
                if sheet.is_grade_capped and fraction > 1:
                    fraction = 1
                    notes["Cut to the maximum, because the platform skips a higher grade"].append(student.label)
                grade = grades[student] = f"{fraction * sheet.max_points:.2f}".replace(".", separator)
                if (existing := sheet.get_existing_grade(student)) and not self._is_same_grade(existing, grade):
                    notes["Replaces an earlier grade"].append(f"{student.label} {existing} -> {grade}")
                if student in self.lone_members:
                    notes[sheet.member_heading].append(f"{student.label} for {submission.name}")
        for submission in unmatched:
            if compute_name_key(submission.name or submission.student) not in ambiguous_names:
                notes["Not on the sheet"].append(_format_label(submission))
        return grades, notes

    def _is_same_grade(self, first: str, second: str) -> bool:
        with suppress(ValueError):
            return self.sheet.parse_points(first) == self.sheet.parse_points(second)
        return False


def _read_gradebook_sheet(path: Path, column_name: str | None) -> GradebookSheet:
    *descriptions, last_description = (sheet_type.description for sheet_type in GRADEBOOK_TYPES)
    table = read_sheet(
        path,
        lambda cells, next_cells: any(sheet_type.is_header(cells, next_cells) for sheet_type in GRADEBOOK_TYPES),
        f"{', '.join(descriptions)} or {last_description}",
    )
    first_cells = table.rows[0].cells if table.rows else [""]
    sheet_type = next(sheet_type for sheet_type in GRADEBOOK_TYPES if sheet_type.is_header(table.header, first_cells))
    return sheet_type(table, column_name)


def _compute_fractions(results: list[SubmissionResult], assignments: list[str]) -> dict[str, float]:
    """Return the fraction of the total maximum for each student who has a score for all of `assignments`."""
    scores = defaultdict(list)
    for result in results:
        if result.assignment in assignments and result.score is not None and result.max_score:
            scores[result.student].append((result.score, result.max_score))
    return {
        student: sum(score for score, _ in pairs) / sum(max_score for _, max_score in pairs)
        for student, pairs in scores.items()
        if len(pairs) == len(assignments)
    }


def _format_label(submission: Submission) -> str:
    return format_student(submission.name, submission.student)
