"""Read the cells of a Jupyter notebook of any format version, however its metadata is damaged."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from grader.exceptions import UnreadableFileError
from grader.parsing.text import normalize_text

MAX_CELL_COUNT = 10_000
MAX_JSON_VALUE_COUNT = 10_000_000  # bounds the memory that saved outputs take while they are parsed


class NotebookCell(msgspec.Struct):
    """A cell without its saved outputs, which prove nothing."""

    cell_type: str  # "code", "markdown" or "raw"
    source: str
    grade_id: str = ""  # nbgrader's
    jupyter_id: str = ""
    is_skipped: bool = False  # it has nbclient's `skip-execution` tag
    tags: tuple[str, ...] = ()
    attachments: dict[str, Any] = {}


def read_jupyter_cells(text: str) -> list[NotebookCell]:
    """Return the cells of the notebook in `text`, or raise UnreadableFileError."""
    if len(text) > MAX_JSON_VALUE_COUNT and sum(map(text.count, ",[{")) > MAX_JSON_VALUE_COUNT:
        raise UnreadableFileError(f"it holds more than {MAX_JSON_VALUE_COUNT:,} values. Clear its outputs")
    try:
        content = json.loads(text, strict=False)  # like nbformat, and unlike msgspec, it reads NaN and lone surrogates
        if content.get("nbformat") == 1 or "worksheets" in content:
            content["cells"] = _upgrade_cells(content)
        if "cells" not in content:
            raise UnreadableFileError("it is JSON, but not a notebook")
        check_cell_count(len(content["cells"]))
        return [convert_cell(cell) for cell in content["cells"]]
    except UnreadableFileError:
        raise
    except Exception as error:  # JSON of the wrong shape raises errors of many types
        detail = normalize_text(str(error)[:200])
        raise UnreadableFileError(f"it is a damaged or cut-off notebook ({detail})") from None


def check_cell_count(cell_count: int) -> None:
    if cell_count > MAX_CELL_COUNT:
        raise UnreadableFileError(f"it has more than {MAX_CELL_COUNT:,} cells")


def convert_cell(cell: Mapping[str, Any]) -> NotebookCell:
    """Convert a cell in notebook format 4, ignoring any metadata of an unexpected type."""
    cell_type, source = cell.get("cell_type", "code"), cell.get("source") or ""
    metadata = _get_typed(cell, "metadata", dict)
    tags = tuple(tag for tag in _get_typed(metadata, "tags", list) if isinstance(tag, str))
    if attachments := _get_typed(cell, "attachments", dict):
        attachments = json.loads(normalize_text(json.dumps(attachments, ensure_ascii=False)))
    return NotebookCell(
        cell_type if cell_type in ("code", "raw") else "markdown",
        normalize_text(source if isinstance(source, str) else "".join(source)),
        grade_id=_get_typed(_get_typed(metadata, "nbgrader", dict), "grade_id", str),
        jupyter_id=_get_typed(cell, "id", str),
        is_skipped="skip-execution" in tags,
        tags=tags,
        attachments=attachments,
    )


def _upgrade_cells(content: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the cells of formats 1 to 3 in format 4. nbformat's converter would refuse any irregular output."""
    cells = [cell for worksheet in content.get("worksheets", [content]) for cell in worksheet["cells"]]
    for cell in cells:
        source = next(filter(None, map(cell.get, ("source", "input", "code", "text"))), "")
        has_line_ends = isinstance(source, str) or source[0].endswith(("\n", "\r"))
        cell["source"] = source if has_line_ends else "\n".join(source)
    return cells


def _get_typed[T](mapping: Mapping[str, Any], key: str, expected_type: type[T]) -> T:
    value = mapping.get(key)
    return value if isinstance(value, expected_type) else expected_type()
