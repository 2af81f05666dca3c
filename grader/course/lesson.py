"""Parse a Python file in jupytext's percent format into cells.

Importing jupytext would slow down the start of every grading run, and its cells have no line numbers.
"""

import ast
import re
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from grader.exceptions import GraderError

# Matches a cell marker, or text in which a marker does not count: a fenced block in Markdown, a comment or a string.
_TOKEN = re.compile(
    r"""
    ^[ \t]*\#[ \t]*(?:
        %%+(?P<header>(?:[ \t]|\[|(?:points|check|mistake|right)\b).*|)
        | (?:<codecell>|In\[[0-9 ]*\]:?)[ \t]*
    )$(?P<marker>)
    | ^\#[ ]```.*\n(?:\#.*\n)*?\#[ ]```$
    | \#.*
    | (?P<quote>"{3}|'{3})(?s:\\.|[^\\])*?(?P=quote)
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    """,
    re.MULTILINE | re.VERBOSE,
)
_FILE_HEADER = re.compile(r"(?:#!.*\n)?(?:#.*coding[:=].*\n)?(?:(?:#\s*\n)*# ?--- *\n(?:#.*\n)*?# ?--- *\n)?")
_TRIPLE_QUOTED = re.compile(r"""[rR]?("{3}|'{3})(.*)\1""", re.DOTALL)


class CellKind(Enum):
    MARKDOWN = auto()
    RAW = auto()
    CODE = auto()
    CHECK = auto()
    EXERCISE = auto()
    MANUAL_MARKDOWN = auto()  # a question whose answer is prose
    MANUAL_CODE = auto()  # a question whose answer is code or a figure that a person marks


CODE_KINDS = frozenset({CellKind.CODE, CellKind.CHECK, CellKind.EXERCISE, CellKind.MANUAL_CODE})


class LessonCell(NamedTuple):
    kind: CellKind
    header: str  # the text after "# %%"
    text: str  # code, or Markdown without its comment prefixes
    path: Path
    line: int  # of the header

    def get_option(self, key: str) -> str | None:
        """Return the value of `key=value` in the header, without quotes."""
        return _get_option(self.header, key)

    def parse_code(self) -> ast.Module:
        try:
            return ast.parse(self.text)
        except SyntaxError as error:
            line_text = (error.text or "").strip()
            raise self.make_error(f"this cell has a SyntaxError: {error.msg}, in `{line_text}`.") from None

    def check_syntax(self) -> None:
        if self.kind in CODE_KINDS:
            self.parse_code()

    def make_error(self, message: str) -> GraderError:
        """Return an error that prefixes `message` with this cell's path and line number."""
        return GraderError(f"{self.path}, line {self.line}: {message}")


def parse_lesson(path: Path) -> list[LessonCell]:
    """Return the non-empty cells of the file, without its shebang line, encoding declaration and YAML header."""
    cells = []
    for header, text, line in _split_cells(path.read_text(encoding="utf-8-sig", errors="replace")):
        kind = _classify_header(header)
        if (text := text if kind in CODE_KINDS else _decode_prose(text)).strip():
            cells.append(LessonCell(kind, header, text.strip("\n").rstrip(), path, line))
    return cells


def _split_cells(source: str) -> Iterator[tuple[str, str, int]]:
    """Yield the header, body and line number of each cell."""
    file_header = _FILE_HEADER.match(source)
    start = file_header.end() if file_header else 0
    header, line = "", 1 + source.count("\n", 0, start)
    for token in _TOKEN.finditer(source, start):
        if token["marker"] is not None:
            body = source[start : token.start()]
            yield header, body, line
            header, start, line = (token["header"] or "").strip(), token.end(), line + body.count("\n")
    yield header, source[start:], line


def _get_option(header: str, key: str) -> str | None:
    match = re.search(rf"(?:^|[\s\]]){key} *= *(\S*)", header)
    return match[1].strip("\"'") if match else None


def _classify_header(header: str) -> CellKind:
    """Return the cell's kind. Any other title or metadata in the header is ignored, as in jupytext."""
    has_points = _get_option(header, "points") is not None
    if re.search(r"\[(markdown|md)\]", header):
        return CellKind.MANUAL_MARKDOWN if has_points else CellKind.MARKDOWN
    if "[raw]" in header:
        return CellKind.RAW
    if has_points:
        return CellKind.MANUAL_CODE if {"manual", "manual=true"} & set(header.lower().split()) else CellKind.EXERCISE
    return CellKind.CHECK if re.fullmatch(r"check(\s+[\w.-]+=.*)?", header) else CellKind.CODE


def _decode_prose(text: str) -> str:
    """Return the content of a cell that is written as comments or as one triple-quoted string."""
    string = _TRIPLE_QUOTED.fullmatch(text.strip())
    return string[2] if string else re.sub(r"(?m)^# ?", "", text)
