"""Blackboard: `HW 1_jdoe_attempt_2026-03-01-18-02-03_rda.py` beside a `.txt` receipt, and the Grade Center's export."""

import csv
import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from grader.exceptions import InputError
from grader.integrations.lms.base import GradebookSheet, Platform, StudentRow, match_names, read_text
from grader.models.submission import Layout
from grader.submissions.file_tree import Node
from grader.submissions.layouts import EntryMetadata
from grader.utils.spreadsheets import Sheet, clean_id, normalize_text, parse_number

# The word before the time is "attempt" in the user's language.
_ENTRY = re.compile(
    r"(?P<title_and_username>.+?_.+?)_[^_\d]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))", re.DOTALL
)
_RECEIPT_NAME_LINE = re.compile(r"[^:：\n]{0,50}[:：]\s?([^\n]{0,300}) \(([^\n]{1,100})\)\s*$", re.MULTILINE)

# "HW1 [Total Pts: 10 Score] |664617". A calculated column's total is "up to 30".
_COLUMN_TITLE = re.compile(
    r"(?P<name>.*?) ?\[[^\[\]:：]*[:：]\s*(?P<calculated>[^\[\]\d]*)(?P<points>\d[\d.,]*)\s*(?P<display>[^\[\]]*)\]"
    r" ?\|(?P<id>\d+)",
    re.DOTALL,
)
_IDENTITY_TITLES = "last name", "first name", "username", "student id", "last access", "availability", "child course id"
_USERNAME_COLUMN = 2  # in an export in any language


def parse_entries(directory: Node) -> list[EntryMetadata]:
    entries = []
    for node, match in match_names(directory, _ENTRY):
        entry = EntryMetadata(node, match["title_and_username"], "", match["file"] or "", match["time"])
        entry.is_receipt = not entry.filename
        with suppress(ValueError):
            entry.time = datetime.fromisoformat(f"{entry.attempt[:10]} {entry.attempt[11:].replace('-', ':')}")
        entries.append(entry)
    # Both the assignment's title and a username can contain underscores. A receipt shows where the title ends.
    titles: Counter[str] = Counter()
    for entry in entries:
        person = _RECEIPT_NAME_LINE.match(read_text(entry.node).lstrip()) if entry.is_receipt else None
        if person and entry.student.endswith(f"_{person[2]}"):
            entry.name = person[1].strip()
            titles[entry.student.removesuffix(f"_{person[2]}")] += 1
    title = titles.most_common(1)[0][0] if titles else _find_common_title([entry.student for entry in entries])
    for entry in entries:
        entry.student = entry.student.removeprefix(f"{title}_")
    return entries


def _find_common_title(names: list[str]) -> str:
    """Return the leading words that all `names` share, leaving each name at least one word."""
    columns = zip(*(name.split("_")[:-1] for name in names), strict=False)
    return "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))


class BlackboardGradebook(GradebookSheet):
    """The Grade Center's export. Blackboard matches rows by `Username`, and columns by the id after the bar."""

    description = "a Grade Center export from Blackboard (Username, ..., HW1 [Total Pts: 10 Score] |664617)"
    layouts = (Layout.BLACKBOARD,)
    quoting = csv.QUOTE_ALL
    tab_separated_suffix = ".xls"

    @staticmethod
    def is_header(cells: list[str], next_cells: list[str]) -> bool:
        is_split = not any("\t" in cell for cell in cells) and len(cells) > 1
        return is_split and any(map(_COLUMN_TITLE.fullmatch, cells))

    def __init__(self, table: Sheet, column_name: str | None) -> None:
        super().__init__(table, column_name)
        columns = {
            index: match for index, title in enumerate(table.header) if (match := _COLUMN_TITLE.fullmatch(title))
        }
        names = {index: match.group("name", "id") for index, match in columns.items() if not match["calculated"]}
        if not names:
            raise InputError(f"{table.path} has only calculated columns. Export the assignment's own column.")
        self.grade_column = self._select_grade_column(names, column_name)
        title = columns[self.grade_column]
        if normalize_text(title["display"]) in ("percentage", "letter", "text", "complete/incomplete"):
            raise InputError(
                f"{table.path} shows '{title['name']}' as {title['display']}, and Blackboard would read points as "
                "that. Set the column's primary display to Score, and export it again."
            )
        self._set_max_points(title["points"])

        if "username" in self.titles:
            username_column, self.id_columns = self.titles.index("username"), self._find_columns(*_IDENTITY_TITLES)
        elif min(columns) > _USERNAME_COLUMN and "last name" not in self.titles:
            username_column, self.id_columns = _USERNAME_COLUMN, list(range(min(columns)))
        else:
            raise InputError(f"{table.path} has no column Username. Export it from the Grade Center again.")
        # Other grades and the feedback columns are omitted, so that the import cannot overwrite them.
        self.upload_columns = [*self.id_columns, self.grade_column]
        rows = [row for row in table.rows if row.cells[username_column]]
        for row in rows:
            row.cells[username_column] = clean_id(row.cells[username_column])
        self._set_students([StudentRow(row.cells[username_column], self._join_names(row), row) for row in rows])

    def get_existing_grade(self, student: StudentRow) -> str:
        grade = super().get_existing_grade(student)
        return "" if normalize_text(grade) in ("needs grading", "needs marking", "in progress") else grade

    def parse_points(self, text: str) -> float:
        # Blackboard drops trailing zeros from a maximum, so 1,000 has a thousands separator.
        return parse_number(re.sub(r"^(\d)[.,](\d\d0)$", r"\1\2", text))


BLACKBOARD = Platform(Layout.BLACKBOARD, parse_entries)
