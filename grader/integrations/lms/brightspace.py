"""Brightspace: `100231-60045 - Jane Doe - Mar 5, 2026 612 PM/rda.py`, and the grade export."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from grader.exceptions import InputError
from grader.integrations.lms.base import (
    GradebookSheet,
    Platform,
    RowMatches,
    StudentRow,
    compute_name_key,
    match_names,
)
from grader.integrations.lms.timestamps import parse_timestamp
from grader.models.submission import Layout, Submission
from grader.submissions.file_tree import Node
from grader.submissions.layouts import EntryMetadata
from grader.utils.spreadsheets import Sheet, clean_id, normalize_text

_SEPARATOR = " - "  # a group's entry has "Group 1 - Jane Doe" as its name
_ENTRY = re.compile(
    r"(?P<prefix>(?P<student>\d+)-\d+ - (?P<name>.+?) - (?P<time>(?:(?! - ).)*\d{4}.*?))(?: - (?P<file>.+))?", re.DOTALL
)
# A directory's name cannot contain a colon, so "612 PM" is 6:12 PM.
_CLOCK = re.compile(r"(\d{4}.*) (\d\d?)(?:[_.]| ?h ?)?(\d\d)(\s?[AP]\.? ?M\.?)?$", re.IGNORECASE)

_COLUMN_TITLE = re.compile(
    r"(?P<title>(?P<name>.+?) Points Grade)(?: ?<(?:[^<>]*?Max ?Points: ?(?P<points>[\d.,]+))?[^<>]*>)?",
    re.DOTALL | re.IGNORECASE,
)
_ID_TITLES = "orgdefinedid", "org defined id", "username"
_END_OF_LINE_TITLE = "End-of-Line Indicator"


def parse_entries(directory: Node) -> list[EntryMetadata]:
    return [
        EntryMetadata(
            node,
            match["student"],
            match["name"],
            match["file"] or "",
            attempt=match["time"],
            time=parse_timestamp(_CLOCK.sub(r"\1 \2:\3\4", match["time"])),
            feedback_path=f"{match['prefix']}/feedback.html",
        )
        for node, match in match_names(directory, _ENTRY)
    ]


class BrightspaceGradebook(GradebookSheet):
    """The grade export. Brightspace matches rows by `OrgDefinedId` or `Username`, which a download lacks."""

    description = "a grade export from Brightspace (OrgDefinedId or Username, ..., HW1 Points Grade)"
    layouts = (Layout.BRIGHTSPACE,)
    tab_separated_suffix = ".txt"

    @staticmethod
    def is_header(cells: list[str], next_cells: list[str]) -> bool:
        return any(normalize_text(cell) in _ID_TITLES for cell in cells) and any(map(_COLUMN_TITLE.fullmatch, cells))

    def __init__(self, table: Sheet, column_name: str | None) -> None:
        super().__init__(table, column_name)
        columns = {
            index: match for index, title in enumerate(table.header) if (match := _COLUMN_TITLE.fullmatch(title))
        }
        names = {index: match.group("name", "title") for index, match in columns.items()}
        self.grade_column = self._select_grade_column(names, column_name)
        if not (points := columns[self.grade_column]["points"]):
            raise InputError(
                f"{table.path} gives no maximum for '{table.header[self.grade_column]}'. Export it again, or end that "
                "title with its maximum, as in <Numeric MaxPoints:10>."
            )
        self._set_max_points(points)
        key_columns = self._find_columns(*_ID_TITLES)
        self.id_columns = key_columns + self._find_columns("email")
        self.upload_columns = [*key_columns, self.grade_column]  # the import takes no names or addresses
        students = []
        for row in table.rows:
            for index in key_columns:
                row.cells[index] = clean_id(row.cells[index])
            if ids := list(filter(None, (row.cells[index].removeprefix("#") for index in key_columns))):
                students.append(StudentRow(ids[0], self._join_names(row), row))
        self._set_students(students)

    def match_download(self, submissions: Sequence[Submission]) -> RowMatches:
        """Match by name, in either order. A name that several rows or submissions share matches nothing."""
        name_columns = self._find_columns("first name", "last name")
        if len(name_columns) < 2:
            raise InputError(
                f"{self.table.path} needs the columns First Name and Last Name, because a Brightspace download "
                "identifies students only by name. Export it again with both selected."
            )
        rows_by_name = defaultdict(set)
        for student in self.students:
            first, last = (compute_name_key(student.row.cells[index]) for index in name_columns)
            rows_by_name[first + last].add(student)
            rows_by_name[last + first].add(student)
        pairs = []
        for submission in submissions:
            submitter = submission.name.rpartition(_SEPARATOR)[2]
            rows = rows_by_name[compute_name_key(submission.name)] or rows_by_name[compute_name_key(submitter)]
            if len(rows) == 1:
                pairs.append((next(iter(rows)), submission))
        submission_counts = Counter(student for student, _ in pairs)
        return {student: submission for student, submission in pairs if submission_counts[student] == 1}

    def is_own_submission(self, student: StudentRow, submission: Submission) -> bool:
        return _SEPARATOR not in submission.name or _SEPARATOR in student.name

    def build_notes(self) -> list[str]:
        return ["Brightspace publishes the grades as soon as you import them."]

    def build_upload_rows(self, grades: Mapping[StudentRow, str]) -> list[list[str]]:
        header, *rows = super().build_upload_rows(grades)
        return [[*header, _END_OF_LINE_TITLE], *([*row, "#"] for row in rows)]


BRIGHTSPACE = Platform(
    Layout.BRIGHTSPACE, parse_entries, accepts_feedback=True, has_internal_ids=True, metadata_filename="index.html"
)
