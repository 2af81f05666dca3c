"""What a platform's module provides: a `Platform`, and a subclass of `GradebookSheet` if it imports grades."""

import csv
import io
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from grader.exceptions import InputError, UnreadableFileError
from grader.models.submission import Layout, Submission
from grader.reports.tables import escape_formula
from grader.submissions.file_tree import Node
from grader.submissions.layouts import EntryMetadata
from grader.utils.spreadsheets import Row, Sheet, StudentIndex, normalize_text, parse_number
from grader.utils.text import format_student

MAX_ENTRY_NAME_CHARACTERS = 1000  # the patterns backtrack, so a longer name could take seconds
GROUP_WORDS = r"group|team|gruppe|groupe|grupo|gruppo|groep|équipe|equipo|組|组|グループ"


@dataclass(frozen=True)
class Platform:
    """A learning platform. It implements `DownloadFormat`."""

    layout: Layout
    parse_entries: Callable[[Node], list[EntryMetadata]]
    accepts_feedback: bool = False
    has_internal_ids: bool = False  # its student ids mean nothing in another platform's gradebook
    feedback_advice: str = ""
    metadata_filename: str = ""  # of a file that the platform adds to each download


@dataclass(eq=False)
class StudentRow:
    """A student's row in a gradebook."""

    id: str  # the platform's own
    name: str
    row: Row

    @property
    def label(self) -> str:
        return format_student(self.name, self.id)


type RowMatches = dict[StudentRow, Submission]


class GradebookSheet(ABC):
    """A platform's gradebook export, with one grade column selected. Subclasses set the attributes in `__init__`."""

    description: ClassVar[str]  # of the header, for the error message
    layouts: ClassVar[tuple[Layout, ...]]  # of the downloads that belong to this kind of sheet
    quoting: ClassVar[Literal[0, 1]] = csv.QUOTE_MINIMAL
    tab_separated_suffix: ClassVar[str] = ".csv"
    is_grade_capped: ClassVar[bool] = False
    # Heads the summary's list of the rows that `is_member` accepts.
    member_heading: ClassVar[str] = (
        "Perhaps a group's work, filled in for this member only (add a Group column for all)"
    )

    students: list[StudentRow]
    id_columns: list[int]  # those that may hold the name of a student's directory: a login, number or address
    grade_column: int
    upload_columns: list[int]
    max_points: float
    max_points_text: str

    def __init__(self, table: Sheet, column_name: str | None) -> None:
        self.table = table
        self.titles = [normalize_text(title) for title in table.header]
        self.delimiter, self.encoding = table.delimiter, table.encoding  # of the upload

    @staticmethod
    @abstractmethod
    def is_header(cells: list[str], next_cells: list[str]) -> bool:
        """Return whether `cells` is the header of this kind of sheet."""

    def match_download(self, submissions: Sequence[Submission]) -> RowMatches:
        """Match the rows with the submissions in a download from the same platform."""
        return match_ids({student: student.id for student in self.students}, submissions)

    def is_own_submission(self, student: StudentRow, submission: Submission) -> bool:
        """Return whether a submission that `match_download` found is the student's own, not a group's."""
        return True

    def is_member(self, student: StudentRow, submission: Submission) -> bool:
        """Return whether a submission that may be a group's still belongs to the row that `match_download` found."""
        return True

    def annotate_submissions(self, matches: RowMatches) -> None:  # noqa: B027 - most sheets say nothing more
        """Copy what the sheet says about each submission, such as its time, to the submission."""

    def build_notes(self) -> list[str]:
        """Return lines for the summary, such as how to import the upload."""
        return []

    def get_feedback_path(self, student: StudentRow) -> str | None:
        """Return the path of the student's feedback in the archive, or None to use `File.feedback_path`."""
        return None

    def get_existing_grade(self, student: StudentRow) -> str:
        return student.row.cells[self.grade_column]

    def is_excused(self, student: StudentRow) -> bool:
        return normalize_text(self.get_existing_grade(student)) in ("ex", "excused", "exempt", "exempted")

    def parse_points(self, text: str) -> float:
        return parse_number(text)

    def get_decimal_separator(self) -> str:
        """Return the separator that the maximum or the grades use, or else the one that goes with the delimiter."""
        for text in self.max_points_text, *map(self.get_existing_grade, self.students):
            if match := re.fullmatch(r"[\d., ]*([.,])\d+", text):
                return match[1]
        return "," if self.table.delimiter == ";" else "."

    def build_upload_rows(self, grades: Mapping[StudentRow, str]) -> list[list[str]]:
        """Return the header, and a row for each student in `grades`."""

        def select_cells(cells: list[str], grade: str) -> list[str]:
            return [
                grade if index == self.grade_column else _escape_cell(cells[index]) for index in self.upload_columns
            ]

        header = select_cells(self.table.header, _escape_cell(self.table.header[self.grade_column]))
        return [header, *(select_cells(student.row.cells, grade) for student, grade in grades.items())]

    def render_upload(self, grades: Mapping[StudentRow, str]) -> tuple[str, bytes]:
        """Return the name and the content of the file to import."""
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, quoting=self.quoting).writerows(self.build_upload_rows(grades))
        suffix = self.tab_separated_suffix if self.delimiter == "\t" else ".csv"
        return f"upload{suffix}", text.getvalue().encode(self.encoding, errors="replace")

    def _require_utf8_csv(self) -> None:
        """Write the upload as UTF-8 CSV, whatever a spreadsheet program has made of the export."""
        self.delimiter = self.delimiter.replace("\t", ",")
        self.encoding = "utf-8-sig" if self.encoding.lower() == "utf-8-sig" else "utf-8"

    def _find_columns(self, *titles: str) -> list[int]:
        """Return the indexes of those `titles` that the sheet has, in the order of `titles`."""
        return [self.titles.index(title) for title in titles if title in self.titles]

    def _join_names(self, row: Row) -> str:
        return " ".join(filter(None, (row.cells[index] for index in self._find_columns("first name", "last name"))))

    def _select_grade_column(self, names_by_column: Mapping[int, Sequence[str]], column_name: str | None) -> int:
        """Return the column that has `column_name` among its names, or the only column if that is None."""
        selected = [
            index
            for index, names in names_by_column.items()
            if column_name is None or normalize_text(column_name) in (self.titles[index], *map(normalize_text, names))
        ]
        if len(selected) != 1:
            problem = "several assignments" if selected else f"no assignment '{column_name}'"
            choices = ", ".join(f"'{self.table.header[index]}'" for index in selected or names_by_column)
            raise InputError(f"{self.table.path} has {problem}. Choose with --column: {choices}.")
        return selected[0]

    def _set_max_points(self, text: str, row: Row | None = None) -> None:
        """Parse the column's maximum, which is in `row` or else in the header."""
        location = f"{self.table.path}, " + (f"row {row.number}" if row else "header")
        try:
            self.max_points, self.max_points_text = self.parse_points(text), text
        except ValueError as error:
            raise InputError(f"{location}: the maximum grade {error}.") from None
        if self.max_points <= 0:
            raise InputError(f"{location}: the assignment is worth {text} points. Give it points, and export again.")

    def _set_students(self, students: list[StudentRow]) -> None:
        if not students:
            raise InputError(f"{self.table.path} has no students below its header. Export it again.")
        rows_by_id: dict[str, Row] = {}
        for student in students:
            if (row := rows_by_id.setdefault(student.id, student.row)) is not student.row:
                raise self.table.make_error(student.row, f"the id {student.id} is also in row {row.number}. Keep one")
        self.students = students


def _escape_cell(cell: str) -> str:
    return cell if cell == "-" else escape_formula(cell)  # Moodle writes "-" for a missing date


def match_ids(ids: Mapping[StudentRow, str], submissions: Sequence[Submission]) -> RowMatches:
    """Match each row with the submission that has its id, unless either has more than one match."""
    by_student = {submission.student: submission for submission in submissions}
    index = StudentIndex(by_student)
    matches = {row: students[0] for row, cell in ids.items() if cell and len(students := index.find(cell)) == 1}
    row_counts = Counter(matches.values())
    return {row: by_student[student] for row, student in matches.items() if row_counts[student] == 1}


def compute_name_key(name: str) -> str:
    """Reduce a name to its letters and digits, because platforms drop punctuation and accents from file names."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name).casefold())


def is_same_name(first: str, second: str) -> bool:
    """Return whether two names have the same characters. The order of given and family name varies."""
    return sorted(compute_name_key(first)) == sorted(compute_name_key(second))


def match_names(directory: Node, pattern: re.Pattern[str]) -> Iterator[tuple[Node, re.Match[str]]]:
    """Yield each child of `directory` whose whole name matches `pattern`, with the match."""
    for node in directory.children:
        is_valid = not node.ignore_reason and "/" not in node.name and len(node.name) <= MAX_ENTRY_NAME_CHARACTERS
        if is_valid and (match := pattern.fullmatch(node.name)):
            yield node, match


def read_text(node: Node) -> str:
    """Return the text of a file that the platform wrote, or an empty string if it cannot be read."""
    try:
        return node.read().decode("utf-8-sig", errors="replace") if node.read else ""
    except UnreadableFileError:
        return ""
