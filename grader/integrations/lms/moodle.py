"""Moodle: `Jane Doe_7731_assignsubmission_file/rda.py`, and the assignment's offline grading worksheet.

The number is a participant id, or a group id for group work. The two ranges overlap.
"""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

from grader.exceptions import InputError
from grader.integrations.lms.base import (
    GROUP_WORDS,
    GradebookSheet,
    Platform,
    RowMatches,
    StudentRow,
    compute_name_key,
    is_same_name,
    match_names,
)
from grader.integrations.lms.timestamps import parse_timestamp
from grader.models.submission import Layout, Submission
from grader.submissions.file_tree import Node
from grader.submissions.layouts import EntryMetadata
from grader.utils.spreadsheets import Sheet, normalize_text, parse_number

# The default group has no id.
_ENTRY = re.compile(r"(?P<name>.*?)(?:_(?P<student>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL)
# Before Moodle 4.1, each member has a directory such as "Group 1-Jane Doe", with their participant id.
_GROUP_NAME = re.compile(rf"[^-]*(?<![a-z])(?:{GROUP_WORDS})(?![a-z])(?:[^-]*|-\d+)", re.IGNORECASE)
_PARTICIPANT = re.compile(r"([^\W\d][^\d,;\t]*)(\d+)")  # Participant 7731, Teilnehmer/in7731
_GRADE_TITLES = "grade", "bewertung", "note", "calificación", "nota", "valutazione", "cijfer", "成績", "成绩", "評点"
_DRAFT_STATUS = re.compile(
    r"(?:draft|entwurf|brouillon|borrador|bozza|rascunho|concept|utkast|kladde|luonnos|wersja robocza|черновик"
    r"|草稿|下書き|초안)(?:$| ?[(-])"
)
# The only part of a status that has a date, in any language: "Extension granted until: 9 March 2027, 1:00 PM".
_EXTENSION_STATUS = re.compile(r"(?<!\d)[:：]\s*([^:：]{6,60}\d:\d\d(?:\s?[AP]M)?)", re.IGNORECASE)
_IMPORT_ADVICE = (
    "In Moodle, import the grading worksheet first and upload feedback.zip afterwards. In the other order, Moodle "
    "skips the grades unless you allow updating records that were modified more recently."
)
_KNOWN_TIME_TITLES = (
    "last modified (submission)",
    "last modified (grade)",
    "allow submissions from",
    "due date",
    "cut-off date",
    "status",
)


def parse_entries(directory: Node) -> list[EntryMetadata]:
    entries = []
    for node, match in match_names(directory, _ENTRY):
        name, student = match["name"], match["student"]
        # Moodle would deliver feedback under a group's id to the participant who has the same number.
        feedback_path = _format_feedback_path(name, student) if student and not _GROUP_NAME.fullmatch(name) else ""
        entries.append(EntryMetadata(node, student or name, name, match["file"] or "", feedback_path=feedback_path))
    return [entry for entry in entries if entry.student]


def _format_feedback_path(name: str, participant_id: str) -> str:
    return f"{re.sub(r'[_/]', ' ', name)}_{participant_id}_assignsubmission_file/feedback.html"


class MoodleWorksheet(GradebookSheet):
    """The grading worksheet. Its titles are in the user's language, so columns are also found by their content."""

    description = "a grading worksheet from Moodle (Identifier, Full name, ..., Grade, Maximum Grade)"
    layouts = (Layout.MOODLE,)
    is_grade_capped = True  # the import silently skips a grade above the maximum
    member_heading = "Matched by id, although an encoding has changed the name"

    @staticmethod
    def is_header(cells: list[str], next_cells: list[str]) -> bool:
        titles = [normalize_text(cell) for cell in cells]
        if "identifier" in titles:
            return len(titles) > 2 and any(map(_PARTICIPANT.fullmatch, next_cells))
        has_titles = len(cells) > 3 and all(cells[:4]) and not any(cell[:1].isdigit() for cell in cells)
        return has_titles and bool(_PARTICIPANT.fullmatch(next_cells[0]))

    def __init__(self, table: Sheet, column_name: str | None) -> None:
        super().__init__(table, column_name)
        self._require_utf8_csv()
        self._identifier_column = next(iter(self._find_columns("identifier")), 0)
        self._name_column = next(iter(self._find_columns("full name")), 1)
        students = []
        for row in table.rows:
            identifier = row.cells[self._identifier_column]
            if not any(map(str.isdigit, identifier)) and not row.cells[self._name_column]:
                continue  # a total or a remark below the table
            if not (match := _PARTICIPANT.fullmatch(identifier)):
                message = f"'{identifier}' is not like 'Participant 7731'. Download the worksheet again"
                raise table.make_error(row, message)
            students.append(StudentRow(match[2], row.cells[self._name_column], row))
        self._set_students(students)

        max_column = self._find_max_column()
        self.grade_column = next(iter(self._find_columns(*_GRADE_TITLES)), max_column - 1)
        if not all(re.fullmatch(r"[-\d., ]*", self.get_existing_grade(student)) for student in students):
            raise InputError(
                f"{table.path} has text in '{table.header[self.grade_column]}', where grades were expected. Download "
                "the worksheet again."
            )
        if column_name is not None and normalize_text(column_name) != self.titles[self.grade_column]:
            raise InputError(f"{table.path} takes grades only in '{table.header[self.grade_column]}'. Omit --column.")
        self._set_max_points(students[0].row.cells[max_column], students[0].row)
        self._classify_columns(max_column)

    def _classify_columns(self, max_column: int) -> None:
        """Find the columns of the status and the submission time, and those that the upload keeps."""
        all_columns = range(len(self.titles))
        if "identifier" in self.titles:
            self._time_columns = self._find_columns("last modified (submission)")
            self._status_columns = self._find_columns("status")
            omitted_columns = self._find_columns("feedback comments", "online text")
            known_columns = self._find_columns(*_KNOWN_TIME_TITLES)
        else:  # after the maximum: whether it can be changed, the submission's time, the grade's time, the comments
            time_columns = [index for index in all_columns[max_column + 1 :] if self._is_time_column(index)]
            self._time_columns = time_columns[:1]
            self._status_columns = list(all_columns[1 : self.grade_column])
            omitted_columns = [index for index in all_columns[max_column + 2 :][-1:] if index not in time_columns]
            known_columns = time_columns[:2]
        self._unknown_columns = [index for index in all_columns if index not in known_columns + omitted_columns]
        # Moodle replaces each comment with the imported plain text, which would strip its formatting.
        self.upload_columns = [index for index in all_columns if index not in omitted_columns]
        self.id_columns = [index for index in self.upload_columns if index not in (self.grade_column, max_column)]

    def _find_max_column(self) -> int:
        """Return the column of the maximum: by its title, or else the last that has one number in every row."""
        constant_columns = []
        for index in range(2, len(self.titles)):
            with suppress(ValueError):
                if len(set(map(self.parse_points, self._get_values(index)))) == 1:
                    constant_columns.append(index)
        if columns := self._find_columns("maximum grade") or constant_columns:
            return columns[-1]
        raise InputError(f"{self.table.path} has no column Maximum Grade. Use a worksheet that is graded in points.")

    def _get_values(self, index: int) -> set[str]:
        return {student.row.cells[index] for student in self.students}

    def _is_time_column(self, index: int) -> bool:
        cells = self._get_values(index) - {""}
        return bool(cells) and all(cell == "-" or re.search(r"\d:\d\d|\d[-./]\d+[-./]\d", cell) for cell in cells)

    def parse_points(self, text: str) -> float:
        # Moodle writes no thousands separators, so 100.000 has three decimals.
        return parse_number(re.sub(r"[.,]\d{3}$", r"\g<0>0", text))

    def is_own_submission(self, student: StudentRow, submission: Submission) -> bool:
        anonymous_name = student.row.cells[self._identifier_column].removesuffix(student.id)
        has_group_prefix = "-" in submission.name and compute_name_key(submission.name).endswith(
            compute_name_key(student.name)
        )
        return has_group_prefix or any(is_same_name(name, submission.name) for name in (student.name, anonymous_name))

    def is_member(self, student: StudentRow, submission: Submission) -> bool:
        # The names cannot be compared if an encoding has changed them. For individual work, the id is enough.
        is_name_damaged = "\\x" in submission.name or "?" in student.name or self._may_be_garbled(student, submission)
        return is_name_damaged and not self._has_groups()

    def _has_groups(self) -> bool:
        return any(re.search(GROUP_WORDS, title) for title in self.titles)

    def _may_be_garbled(self, student: StudentRow, submission: Submission) -> bool:
        """Return whether a wrongly guessed encoding could be why the row's name differs from the submission's."""
        is_ascii = student.name.isascii() or submission.name.isascii()
        return self.table.is_encoding_guessed and not (is_ascii or _GROUP_NAME.fullmatch(submission.name))

    def annotate_submissions(self, matches: RowMatches) -> None:
        overrides = {index: self._find_overrides(index) for index in self._find_columns("due date")}
        for student, submission in matches.items():
            cells = student.row.cells
            if self._may_be_garbled(student, submission) and not self._has_groups():
                cells[self._name_column] = submission.name
            statuses = [cells[index] for index in self._status_columns]
            time = _parse_latest([cells[index] for index in self._time_columns])
            for attempt in submission.attempts:
                attempt.time = attempt.time or time
                attempt.is_draft |= any(_DRAFT_STATUS.match(normalize_text(status)) for status in statuses)
            extensions = [cells[index] for index, texts in overrides.items() if cells[index] in texts]
            extensions += [match[1] for status in statuses if (match := _EXTENSION_STATUS.search(status))]
            submission.extended_due = _parse_latest(extensions) or submission.extended_due

    def _find_overrides(self, index: int) -> set[str]:
        """Return the dates in a column other than the class's own, which is the earliest of the most common."""
        counts = Counter(student.row.cells[index] for student in self.students)
        times = {text: time.timestamp() if (time := parse_timestamp(text)) else 0 for text in counts}
        return set(counts) - {min(counts, key=lambda text: (-counts[text], times[text]))}

    def build_notes(self) -> list[str]:
        ignored_titles = [
            f"'{self.table.header[index]}'"
            for index in self._unknown_columns
            if len(self._get_values(index)) > 1 and (self._is_time_column(index) or "exten" in self.titles[index])
        ]
        if not ignored_titles:
            return [_IMPORT_ADVICE]
        warning = f"Not used from the worksheet: {', '.join(ignored_titles)}. Give any extension in --adjustments."
        return [warning, _IMPORT_ADVICE]

    def get_feedback_path(self, student: StudentRow) -> str:
        return _format_feedback_path(student.row.cells[self._name_column], student.id)


def _parse_latest(texts: list[str]) -> datetime | None:
    return max(filter(None, map(parse_timestamp, texts)), key=datetime.timestamp, default=None)


MOODLE = Platform(
    Layout.MOODLE,
    parse_entries,
    accepts_feedback=True,
    has_internal_ids=True,
    feedback_advice=(
        "Pass Moodle's grading worksheet as --gradebook to get submission times and drafts. For group work, "
        "feedback.zip needs it too: Moodle delivers feedback by each member's id."
    ),
)
