"""Read a spreadsheet as people save it: a workbook or delimited text, in any locale, with a title and empty rows."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any

lazy import chardet
lazy import openpyxl

from grader.exceptions import InputError

MAX_SHEET_BYTES = 100_000_000
MAX_TITLE_ROW_COUNT = 30  # non-empty rows that are searched for the header
MAX_SAMPLE_CHARACTERS = 40
DELIMITERS = ",;\t"
# Excel's "CSV UTF-8" and "Unicode Text", and its plain "CSV" in each Windows locale.
EXCEL_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{code_page}" for code_page in range(1250, 1257))),
)
_END_MARKER = "end"

type HeaderPredicate = Callable[[list[str], list[str]], bool]


@dataclass
class Row:
    number: int  # as a spreadsheet program shows it
    cells: list[str]


@dataclass
class Sheet:
    """A table of stripped text cells. The defaults describe a workbook, which has no delimiter or encoding."""

    path: Path
    header: list[str]
    rows: list[Row]  # each as wide as the header
    delimiter: str = ","
    encoding: str = "utf-8"

    @property
    def is_encoding_guessed(self) -> bool:
        """Whether the file is in a legacy code page, which a few non-ASCII characters cannot identify for certain."""
        return not self.encoding.lower().startswith("utf")

    def build_encoding_notes(self) -> list[str]:
        """Return a summary line with a sample of the non-ASCII text, if a guessed encoding may have garbled it."""
        cells = (cell for cells in (*(row.cells for row in self.rows), self.header) for cell in cells)
        if not self.is_encoding_guessed or not (sample := next((cell for cell in cells if not cell.isascii()), "")):
            return []
        return [
            f"{self.path} does not declare its encoding, and was read as {self.encoding}: "
            f"'{sample[:MAX_SAMPLE_CHARACTERS]}'. If that is garbled, save it as \"CSV UTF-8\" or .xlsx."
        ]

    def make_error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}, row {row.number}: {message}.")

    def get_number(self, row: Row, column: int) -> float:
        """Parse a cell with `parse_number`, raising an InputError that names the row and the column."""
        try:
            return parse_number(row.cells[column])
        except ValueError as error:
            raise self.make_error(row, f"in the column '{self.header[column]}', {error}") from None


def read_sheet(path: Path, is_header: HeaderPredicate, expected: str) -> Sheet:
    """Read the table in an .xlsx workbook or a delimited text file.

    `is_header` receives the cells of a row and of the next non-empty row. `expected` describes the header for the
    error message.
    """
    try:
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise InputError(f"{path} is larger than {MAX_SHEET_BYTES // 10**6} MB, the limit for a sheet.")
        read_table = _read_workbook if zipfile.is_zipfile(path) else _read_delimited_text
        sheet = read_table(path, is_header)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if sheet is None:
        raise InputError(f"{path} has no header row. Expected {expected}.")
    _pad_rows(sheet)
    return sheet


def _make_format_error(path: Path) -> InputError:
    return InputError(f'{path} is damaged, or is neither CSV nor .xlsx. Save it again as "CSV UTF-8" or as .xlsx.')


def _read_delimited_text(path: Path, is_header: HeaderPredicate) -> Sheet | None:
    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=MAX_SHEET_BYTES, include_encodings=EXCEL_ENCODINGS)["encoding"]
    csv.field_size_limit(MAX_SHEET_BYTES)  # Moodle's worksheet holds each student's online text
    if encoding is None:
        raise _make_format_error(path)
    try:
        # An unclosed quotation mark consumes the rest of the file, and so the end marker too.
        text = data.decode(encoding).lstrip("\ufeff") + f"\n{_END_MARKER}"
        for delimiter in DELIMITERS:  # the right one is the one that yields a header
            *records, last = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            if sheet := _find_table(path, records, is_header):
                if last != [_END_MARKER]:
                    raise sheet.make_error(Row(len(records) + 1, last), 'a quotation mark (") is never closed')
                sheet.delimiter, sheet.encoding = delimiter, encoding
                return sheet
    except UnicodeError, csv.Error:
        raise _make_format_error(path) from None
    return None


def _read_workbook(path: Path, is_header: HeaderPredicate) -> Sheet | None:
    worksheets = _load_worksheets(path)
    sheets = {title: sheet for title in worksheets if (sheet := _find_table(path, worksheets[title], is_header))}
    if len(sheets) > 1:
        raise InputError(f"{path} has the table on several worksheets: {', '.join(sheets)}. Hide all but one.")
    return next(iter(sheets.values()), None)


def _load_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the cells of each visible worksheet, by title. A formula without a saved value is returned as text."""
    try:
        # openpyxl warns about each feature that it would drop on saving.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            values, formulas = (openpyxl.load_workbook(file, data_only=flag, read_only=True) for flag in (True, False))
            tables = {}
            for value_sheet, formula_sheet in zip(values.worksheets, formulas.worksheets, strict=True):
                if value_sheet.sheet_state == "visible":
                    value_sheet.reset_dimensions()  # some programs store wrong dimensions, which would hide rows
                    formula_sheet.reset_dimensions()
                    row_pairs = zip(value_sheet.rows, formula_sheet.values, strict=True)
                    tables[value_sheet.title] = [list(map(_format_cell, *pair, strict=True)) for pair in row_pairs]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise _make_format_error(path) from error
    return tables


def _format_cell(cell: Any, formula: object) -> str:
    """Convert an openpyxl cell to the text that has the same meaning in a CSV file."""
    number_format = cell.number_format or ""
    match value := cell.value:
        case None if formula and cell.data_type == "n":  # never evaluated; an empty string result has another type
            return str(formula)
        case None:
            return ""
        case datetime() if value.time() == time.min and "h" not in number_format.lower():
            return str(value.date())
        case int() | float() if number_format.endswith("%"):
            return f"{100 * value:.15g}%"
        case float():  # parse_number rejects exactly three decimals as ambiguous
            return re.sub(r"\.\d{3}$", r"\g<0>0", f"{value:.15g}")
    return str(value)


def _find_table(path: Path, records: list[list[str]], is_header: HeaderPredicate) -> Sheet | None:
    """Drop empty rows, empty leading columns and the rows above the header. Return None if there is no header."""
    stripped = ([cell.strip() for cell in cells] for cells in records)
    rows = [Row(number, cells) for number, cells in enumerate(stripped, 1) if any(cells)]
    margin = min((next(index for index, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    for row in rows:
        del row.cells[:margin]
        while not row.cells[-1]:
            row.cells.pop()
    for index, row in enumerate(rows[:MAX_TITLE_ROW_COUNT]):
        if is_header(row.cells, rows[index + 1].cells if index + 1 < len(rows) else [""]):
            return Sheet(path, row.cells, rows[index + 1 :])
    return None


def _pad_rows(sheet: Sheet) -> None:
    for row in sheet.rows:
        if len(row.cells) > len(sheet.header):
            suggestion = f"Name its column, or put quotation marks around a value that contains '{sheet.delimiter}'"
            raise sheet.make_error(row, f"'{row.cells[-1]}' is beyond the last column. {suggestion}")
        row.cells += [""] * (len(sheet.header) - len(row.cells))


def parse_number(text: str) -> float:
    """Parse a number with a decimal point or a decimal comma. Raise ValueError if it is invalid or ambiguous."""
    normalized = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if normalized.startswith("="):
        raise ValueError(
            f"the formula '{text}' has no saved value. Open the sheet in a spreadsheet program and save it"
        )
    if match := re.fullmatch(r"([+-]?[1-9]\d{0,2})[.,](\d{3})", normalized):
        whole, fraction = match.groups()
        raise ValueError(f"'{text}' is ambiguous. Write {whole}{fraction}, or {whole}.{fraction}0 for the fraction")
    if match := re.fullmatch(r"[+-]?\d{1,3}([., '])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", normalized):
        normalized = normalized.replace(match[1], "")
    if not re.fullmatch(r"[+-]?(?:\d{1,15}[.,]?|\d{0,15}[.,]\d+)(?:[Ee][+-]?0?\d)?", normalized):
        raise ValueError(f"'{text}' is not a number. Write it like 7, 7.5 or 7,5")
    return float(normalized.replace(",", "."))


def normalize_text(text: str) -> str:
    """Normalize case, whitespace and Unicode form, for comparing typed text."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def clean_id(cell: str) -> str:
    """Remove what a spreadsheet adds to an id: the apostrophe of a text cell, or the decimals of `4821.0`."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell.removeprefix("'"))


class StudentIndex:
    """Finds students by an id that a spreadsheet may have changed, for example by dropping its leading zeros."""

    def __init__(self, students: Iterable[str]) -> None:
        self._students_by_key: dict[str, list[str]] = defaultdict(list)
        for student in students:
            self._students_by_key[self._compute_key(student)].append(student)

    def find(self, cell: str) -> list[str]:
        """Return the student with exactly this id, or else every student whose id is equivalent."""
        matches = self._students_by_key.get(self._compute_key(cell), [])
        return [cell] if cell in matches else matches

    @staticmethod
    def _compute_key(student: str) -> str:
        key = clean_id(normalize_text(student))
        return key.lstrip("0") or "0" if key.isdigit() else key
