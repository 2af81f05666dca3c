"""Read a script, a Jupyter notebook or a marimo notebook as cells of text. Only the sandbox parses them as Python."""

import re
from collections.abc import Iterable

from grader.exceptions import UnreadableFileError
from grader.models.source import Cell
from grader.parsing.marimo import is_marimo_notebook, read_marimo_cells
from grader.parsing.notebooks import NotebookCell, read_jupyter_cells
from grader.parsing.text import decode_text, normalize_text

MAX_SOURCE_CHARACTERS = 2_000_000

# Colab's export to .py comments out every line of a cell that starts with %%time or %%capture.
_COLAB_CELL = re.compile(r"(?<=to ensure Python compatibility\.\n)# %%(?:time|capture).*\n(?:#.*\n)*")


def read_cells(name: str, data: bytes) -> tuple[list[Cell], list[Cell]]:
    """Return the code cells and the other cells of the file `name`, or raise UnreadableFileError."""
    code: list[Cell] = []
    prose: list[Cell] = []
    for number, cell in read_numbered_cells(data):
        (code if cell.cell_type == "code" else prose).append(Cell(name, number, cell.source))
    return code, prose


def read_numbered_cells(data: bytes) -> list[tuple[int, NotebookCell]]:
    """Return each cell with its `Cell.number`, in execution order. The content alone decides the format."""
    text = decode_text(data)
    if re.match(r"\s*\{", text):
        return list(enumerate(_read_notebook_text(text), 1))
    _check_code_size([text])
    text = normalize_text(text)
    if is_marimo_notebook(text):
        return read_marimo_cells(text)
    return [(0, NotebookCell("code", _COLAB_CELL.sub(lambda cell: re.sub(r"(?m)^# ?", "", cell[0]), text + "\n")))]


def read_notebook(data: bytes) -> list[NotebookCell]:
    """Return the cells of a file that must be a Jupyter notebook, or raise UnreadableFileError."""
    return _read_notebook_text(decode_text(data))


def _read_notebook_text(text: str) -> list[NotebookCell]:
    cells = read_jupyter_cells(text)
    _check_code_size(cell.source for cell in cells if cell.cell_type == "code")
    return cells


def _check_code_size(texts: Iterable[str]) -> None:
    if sum(map(len, texts)) > MAX_SOURCE_CHARACTERS:
        raise UnreadableFileError(f"it holds more than {MAX_SOURCE_CHARACTERS:,} characters of code")
