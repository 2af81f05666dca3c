"""Canvas, and its fork NTU COOL: `doejane_LATE_4821_990017_rda-1.py`, `b12345678#_王小明_4821_990017_rda.py`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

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
from grader.models.submission import Layout, Submission
from grader.reports.tables import escape_formula
from grader.submissions.file_tree import Node
from grader.submissions.filenames import COURSEWORK_WORDS
from grader.submissions.layouts import EntryMetadata
from grader.utils.spreadsheets import Sheet, clean_id, normalize_text

MAX_ATTACHMENT_ID_RATIO = 3  # between the attachment ids of one assignment, which are drawn from one counter

_ANONYMOUS_PREFIX = "anon_"
# Text and links that were typed into Canvas have no attachment id.
_ATTACHMENT_AND_FILE = r"_(?:(?P<attachment>\d{2,20})_|(?=(?:text|link)\.html$))(?P<file>.+)"
_AFTER_NAME = re.compile(rf"(?P<late>_LATE)?_(?P<student>\d+){_ATTACHMENT_AND_FILE}", re.DOTALL)
_CANVAS_ENTRY = re.compile(rf"(?P<login>)(?P<name>.+?){_AFTER_NAME.pattern}", re.DOTALL)
_NTU_COOL_ENTRY = re.compile(rf"(?P<login>[^#]+)#(?P<name>(?:_.+?)??){_AFTER_NAME.pattern}", re.DOTALL)
_ANONYMOUS_ENTRY = re.compile(
    rf"(?P<late>LATE_)?(?P<student>{_ANONYMOUS_PREFIX}[^\W_]+){_ATTACHMENT_AND_FILE}", re.DOTALL
)
_DUPLICATE_SUFFIX = re.compile(r"-(?:\d|[0-9a-f-]{36})(?=\.\w+$)")
# Canvas shows feedback under the name of the submitted file, so it must be valid as that type of file.
_FEEDBACK_SUFFIXES = {".py": ".txt", ".txt": ".txt", ".ipynb": ".ipynb", ".zip": ".zip"}

_ASSIGNMENT_TITLE = re.compile(r"(.*?) ?\((\d+)\)", re.DOTALL)
_IDENTITY_TITLES = "student", "id", "sis user id", "sis login id", "integration id", "root account", "section"


def parse_canvas_entries(directory: Node) -> list[EntryMetadata]:
    anonymous = {node: _build_entry(node, "", match) for node, match in match_names(directory, _ANONYMOUS_ENTRY)}
    matches = {node: match for node, match in match_names(directory, _CANVAS_ENTRY) if node not in anonymous}
    return _validate_entries([*anonymous.values(), *_resolve_ids(matches)])


def parse_ntu_cool_entries(directory: Node) -> list[EntryMetadata]:
    return _validate_entries(_resolve_ids(dict(match_names(directory, _NTU_COOL_ENTRY))))


def _resolve_ids(matches: dict[Node, re.Match[str]]) -> list[EntryMetadata]:
    """Build the entries, deciding for each whether its first number is the student's id or the end of a name.

    `group_101_4824_990017_rda.py` is by student 4824, but `doe_101_4824_990017_rda.py` may be by student 101.
    """
    alternatives = {node: _AFTER_NAME.fullmatch(node.name, match.end("student")) for node, match in matches.items()}
    certain_ids = sorted(
        int(match["attachment"]) for node, match in matches.items() if match["attachment"] and not alternatives[node]
    )
    typical_id = certain_ids[len(certain_ids) // 2] if certain_ids else 0
    entries = []
    for node, match in matches.items():
        name = match["name"].removeprefix("_") if match["login"] else match["name"]
        alternative = alternatives[node]
        if alternative and name and not match["late"] and _is_number_in_name(match, alternative, typical_id):
            entries.append(_build_entry(node, f"{name}_{match['student']}", alternative))
        else:
            entries.append(_build_entry(node, name or match["login"], match))  # a group on NTU COOL has only a login
    return entries


def _is_number_in_name(match: re.Match[str], alternative: re.Match[str], typical_id: int) -> bool:
    """Return whether `alternative`, which starts one number later than `match`, is the more plausible."""
    is_typical, is_alternative_typical = (
        typical_id / MAX_ATTACHMENT_ID_RATIO < int(candidate["attachment"] or -1) < typical_id * MAX_ATTACHMENT_ID_RATIO
        for candidate in (match, alternative)
    )
    if is_typical != is_alternative_typical:
        return is_alternative_typical
    if re.search(rf"(?:{GROUP_WORDS})$", match["name"], re.IGNORECASE):
        return True
    has_long_ids = len(alternative["student"]) >= 3 and len(alternative["attachment"] or "") >= 5
    return len(match["student"]) <= 2 and has_long_ids


def _build_entry(node: Node, name: str, match: re.Match[str]) -> EntryMetadata:
    suffix = _FEEDBACK_SUFFIXES.get(PurePosixPath(match["file"]).suffix.lower())
    return EntryMetadata(
        node,
        match["student"],
        name,
        match["file"],
        is_late=bool(match["late"]),
        upload_id=int(match["attachment"] or 0),
        feedback_path=f"{node.name[: match.start('file')]}feedback{suffix}" if suffix else "",
    )


def _validate_entries(entries: list[EntryMetadata]) -> list[EntryMetadata]:
    """Return `entries` with their original file names, or nothing if they fit the pattern only by accident."""
    # ann_2026_03_hw.py and bob_2026_03_hw.py fit, but students do not share an id.
    if 2 * len({entry.student for entry in entries}) <= len({entry.name for entry in entries} - {""}):
        return []
    # So do hw_01_1001_ann.py and hw_01_1002_bob.py, but no id starts with 0 and no student is named "hw".
    if all(entry.student[0] == "0" or re.fullmatch(COURSEWORK_WORDS, entry.name, re.IGNORECASE) for entry in entries):
        return []
    _restore_filenames(entries)
    return entries


def _restore_filenames(entries: list[EntryMetadata]) -> None:
    """Remove the number that Canvas adds to a name that the student has used before, as in `helpers-1.py`.

    Of several uploads of one module, `import helpers` must find the latest. Earlier ones keep the platform's name.
    """
    uploads = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.upload_id):
        uploads[entry.student, _DUPLICATE_SUFFIX.sub("", entry.filename)].append(entry)
    for (_, original_name), (*earlier_entries, latest) in uploads.items():
        if not earlier_entries or original_name.endswith(".py"):
            latest.filename = original_name
            for entry in earlier_entries:
                entry.filename = entry.node.name if entry.filename == original_name else entry.filename


class CanvasGradebook(GradebookSheet):
    """The gradebook export. Canvas matches rows by `ID`, and columns by the number in parentheses."""

    description = "a gradebook from Canvas or NTU COOL (Student, ID, ..., HW1 (5501))"
    layouts = Layout.CANVAS, Layout.NTU_COOL

    @staticmethod
    def is_header(cells: list[str], next_cells: list[str]) -> bool:
        return "id" in map(normalize_text, cells) and any(map(_ASSIGNMENT_TITLE.fullmatch, cells))

    def __init__(self, table: Sheet, column_name: str | None) -> None:
        super().__init__(table, column_name)
        self._require_utf8_csv()
        matches = map(_ASSIGNMENT_TITLE.fullmatch, table.header)
        assignments = {index: match.groups() for index, match in enumerate(matches) if match}
        self.grade_column = self._select_grade_column(assignments, column_name)
        id_column = self.titles.index("id")
        if "student" in self.titles:  # the import requires this order
            identity_columns = self._find_columns(*_IDENTITY_TITLES)
        else:  # another language, or separate columns for the last and first name
            end = self.titles.index("section") + 1 if "section" in self.titles else min(assignments)
            identity_columns = [index for index in range(max(end, id_column + 1)) if index not in assignments]
        name_columns = identity_columns[: identity_columns.index(id_column)]
        self.id_columns = [index for index in identity_columns if self.titles[index] != "section"]
        # Other assignments are omitted: importing their exported grades would undo any later change.
        self.upload_columns = [*identity_columns, self.grade_column]

        students, points_rows = [], []
        for row in table.rows:
            row.cells[id_column] = clean_id(row.cells[id_column])
            if row.cells[id_column]:
                name = ", ".join(row.cells[index] for index in name_columns)
                students.append(StudentRow(row.cells[id_column], name, row))
            elif re.search(r"\d", row.cells[self.grade_column]) and (
                not students or "points possible" in map(normalize_text, row.cells)
            ):  # any other number below the students is a total or an average
                points_rows.append(row)
        if not points_rows:
            raise InputError(
                f"{table.path} has no Points Possible for '{table.header[self.grade_column]}'. Export it again."
            )
        self._points_label = points_rows[0].cells[identity_columns[0]]
        self._set_max_points(points_rows[0].cells[self.grade_column], points_rows[0])
        self._set_students(students)

    def match_download(self, submissions: Sequence[Submission]) -> RowMatches:
        if all(submission.student.startswith(_ANONYMOUS_PREFIX) for submission in submissions):
            raise InputError(
                "The download is anonymous, so its students cannot be found in the gradebook. Post the assignment's "
                "grades in Canvas first, which reveals the names, and download the submissions again. Or omit "
                "--gradebook, and enter the scores from grades.csv in SpeedGrader."
            )
        return super().match_download(submissions)

    def is_own_submission(self, student: StudentRow, submission: Submission) -> bool:
        # NTU COOL's sheet adds a romanised name to the one in the download.
        name_key = compute_name_key(submission.name)
        is_contained = not name_key.isascii() and name_key in compute_name_key(student.name)
        return not name_key or is_contained or is_same_name(student.name, submission.name)

    def build_upload_rows(self, grades: Mapping[StudentRow, str]) -> list[list[str]]:
        header, *rows = super().build_upload_rows(grades)
        points_row = [f"    {escape_formula(self._points_label)}", *[""] * (len(header) - 2), self.max_points_text]
        return [header, points_row, *rows]


CANVAS = Platform(Layout.CANVAS, parse_canvas_entries, accepts_feedback=True, has_internal_ids=True)
NTU_COOL = Platform(Layout.NTU_COOL, parse_ntu_cool_entries, accepts_feedback=True, has_internal_ids=True)
