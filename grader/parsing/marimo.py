"""Read a marimo notebook, which is a Python file with a function for each cell, from its layout alone."""

import graphlib
import heapq
import re
import textwrap
from collections import Counter
from typing import NamedTuple

from grader.parsing.notebooks import NotebookCell, check_cell_count

_APP = re.compile(r"\napp = (?:marimo|mo)\.App\(")
_CELL_START = re.compile(r"\n(?=@app\.|with app\.setup|app\._unparsable_cell\(|if __name__ ==)")
_DECORATOR = re.compile(r"@app\.(?P<kind>\w++)(?:\((?P<options>[^()]*+)\))?[^\n]*+\n")
_SIGNATURE = re.compile(r"(?s)(?:async )?def \w++\((?P<parameters>.*?)\)(?: ->[^\n():]*+)?: *+(?:#[^\n]*+)?\n")
_RETURNED_NAMES = re.compile(r"(?:[ (][\w\s,()]*+)?")
_PRIVATE_DEFINITION = re.compile(r"^(?:def |class )?(_[^\W_]\w*+) *+[=(:]", re.MULTILINE)
_PRIVATE_NAME = re.compile(r"(?<![\w.])_\w++")
_STRING = r"""(?P<prefix>[rf]{0,2})(?P<quote>"{3}|'{3}|"|')(?P<text>.*)(?P=quote)"""
_MARKDOWN_CALL = re.compile(rf"mo\.md\(\s*+{_STRING}\s*+\)", re.DOTALL)
_UNPARSABLE_CALL = re.compile(r'app\._unparsable_cell\(\s*+(?P<prefix>r?)"""(?P<text>.*)"""', re.DOTALL)
_MARIMO_IMPORT = re.compile(r"^import marimo(?: as \w+)?$", re.MULTILINE)


class _MarimoCell(NamedTuple):
    cell: NotebookCell
    input_names: frozenset[str] = frozenset()
    output_names: frozenset[str] = frozenset()
    is_top_level: bool = False  # the setup cell, a function or a class; signatures do not list their names


def is_marimo_notebook(text: str) -> bool:
    return bool(_APP.search(text))


def read_marimo_cells(text: str) -> list[tuple[int, NotebookCell]]:
    """Return each cell with its position in the file, from 1, in an order in which marimo could run them."""
    blocks = [block.rstrip() for block in _CELL_START.split(text)[1:] if not block.startswith("if ")]
    check_cell_count(len(blocks))
    marimo_cells = [_read_block(block) for block in blocks]
    cells = _rename_private_names([marimo_cell.cell for marimo_cell in marimo_cells])
    return [(index + 1, cells[index]) for index in _sort_by_dependencies(marimo_cells)]


def _read_block(block: str) -> _MarimoCell:
    if call := _UNPARSABLE_CALL.match(block):
        code = call["text"] if call["prefix"] else re.sub(r'\\([\\"])', r"\1", call["text"])
        return _MarimoCell(_make_cell(code))
    if not (decorator := _DECORATOR.match(block)):  # `with app.setup:`
        return _MarimoCell(_make_cell(block.partition("\n")[2]), is_top_level=True)
    code = block[decorator.end() :]
    if "disabled=True" in (decorator["options"] or ""):
        return _MarimoCell(NotebookCell("raw", code))
    if decorator["kind"] != "cell" or not (signature := _SIGNATURE.match(code)):
        return _MarimoCell(_make_cell(code), is_top_level=True)
    body = "\n" + code[signature.end() :]
    code, separator, returned = body.rpartition("\n    return")
    if not separator or not _RETURNED_NAMES.fullmatch(returned):
        code, returned = body, ""
    return _MarimoCell(_make_cell(code), _find_names(signature["parameters"]), _find_names(returned))


def _find_names(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def _make_cell(indented_code: str) -> NotebookCell:
    code = textwrap.dedent(indented_code).strip("\n")
    if (call := _MARKDOWN_CALL.fullmatch(code)) and call["quote"] not in call["text"]:
        return NotebookCell("markdown", textwrap.dedent(call["text"]).strip())
    return NotebookCell("code", _MARIMO_IMPORT.sub("", code))


def _rename_private_names(cells: list[NotebookCell]) -> list[NotebookCell]:
    """Number each `_name` that several cells define. marimo keeps it local to its cell, unlike IPython."""
    definitions = [set(_PRIVATE_DEFINITION.findall(cell.source) if cell.cell_type == "code" else ()) for cell in cells]
    counts = Counter(name for names in definitions for name in names)

    def rename(index: int) -> NotebookCell:
        new_names = {name: f"{name}_cell{index + 1}" for name in definitions[index] if counts[name] > 1}
        source = _PRIVATE_NAME.sub(lambda match: new_names.get(match[0], match[0]), cells[index].source)
        return NotebookCell(cells[index].cell_type, source)

    return [rename(index) for index in range(len(cells))]


def _sort_by_dependencies(cells: list[_MarimoCell]) -> list[int]:
    """Return the indices of `cells` in file order, except that each follows the cells that it may depend on."""
    definers = {name: index for index, cell in enumerate(cells) for name in cell.output_names}
    sorter = graphlib.TopologicalSorter(
        {
            index: {definers[name] for name in cell.input_names & definers.keys()} - {index}
            for index, cell in enumerate(cells)
        }
    )
    try:
        sorter.prepare()
    except graphlib.CycleError:
        return list(range(len(cells)))
    order: list[int] = []
    ready: list[tuple[bool, int]] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, (not cells[index].is_top_level, index))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return order
