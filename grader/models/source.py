"""A submission's code as cells of text, and locations in it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

MAX_EXCERPT_CHARACTERS = 20_000  # characters shown for one exercise


class Cell(NamedTuple):
    """A piece of code or, with `content`, a whole file that the code may open."""

    file: str  # relative to the scratch directory
    number: int  # its position in a notebook, from 1. A script is one cell, numbered 0
    text: str
    module: str = ""  # the name by which a helper file is imported; empty for the graded file
    content: bytes | None = None

    def format_location(self, line: int) -> str:
        """Describe a line for the student, as in "cell 3, line 2"."""
        file = f"{self.file}, " if self.module else ""
        return f"{file}cell {self.number}, line {line}" if self.number else f"{file}line {line}"

    def get_lines(self, first_line: int, last_line: int) -> str:
        return "\n".join(_split_lines(self.text)[first_line - 1 : last_line])


@lru_cache(maxsize=8)
def _split_lines(text: str) -> list[str]:
    return text.split("\n")


Source = tuple[Cell, ...]  # the graded file, then its helper modules, then other files
Span = tuple[int, int, int]  # a cell's index, and the first and last line


class HandoutModule(NamedTuple):
    """A module as it is handed out."""

    cell: Cell
    exercises: tuple[str, ...]  # the names that students define in it; none for a supporting module


class ModuleLayout(NamedTuple):
    """The files of an assignment of several modules."""

    lesson_filename: str
    lesson_exercises: tuple[str, ...]  # the names that students define in the lesson itself
    modules: tuple[HandoutModule, ...]


class Excerpt(NamedTuple):
    """Consecutive lines of a cell."""

    cell: Cell
    first_line: int
    text: str


def extract_excerpts(source: Source, spans: Iterable[Span]) -> list[Excerpt]:
    """Return the lines of `spans`, cut off after MAX_EXCERPT_CHARACTERS in all."""
    excerpts, remaining_count = [], MAX_EXCERPT_CHARACTERS
    for cell_index, first_line, last_line in dict.fromkeys(spans):
        cell = source[cell_index]
        text = cell.get_lines(first_line, last_line)
        is_cut = len(text) > remaining_count
        excerpts.append(Excerpt(cell, first_line, text[:remaining_count] + " ..." * is_cut))
        if is_cut:
            break
        remaining_count -= len(text)
    return excerpts


def extract_code(source: Source, spans: Iterable[Span]) -> str:
    return "\n\n".join(excerpt.text for excerpt in extract_excerpts(source, spans))
