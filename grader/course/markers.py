"""The markers that delimit text which students must not get."""

import ast
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.course.lesson import CODE_KINDS, LessonCell, parse_lesson

SOLUTION = "SOLUTION"
HIDDEN_TESTS = "HIDDEN TESTS"
MARK_SCHEME = "MARK SCHEME"

_CHECKS_IMPORT = re.compile(r"\n*^from grader\.checks import (?:\([^)]*\))?.*$", re.MULTILINE)
# nbgrader's and Otter's markers, including misspellings that neither tool would act on.
_ANY_MARKER = re.compile(
    r"""
    (?:BEGIN|END)[ ](?:SOLUTION|HIDDEN|MARK[ ]SCHEME)
    | (?:^|\#)[ \t\#=<!-]*
      (?i:(?:begin|start|end)[ _-]*(?:solutions?|hidden(?:[ _-]*tests?)?|mark[ _-]*scheme)
          | (?:solution|hidden[ _-]*tests?)[ _-]*(?:begin|start|end)s?)[ \t\#=>:-]*$
    | (?:^[ \t]*|\S[ \t]+)\#[ ]?(?:SOLUTION(?:[ ]NO[ ]PROMPT)?|HIDDEN)[ \t]*$
    | \#\#\#[ ](?:HASHED[ ])?AUTOTEST\b
    """,
    re.MULTILINE | re.VERBOSE,
)


class Region(NamedTuple):
    """The lines of a cell from a BEGIN marker to its END marker, numbered from 1, both included."""

    first_line: int
    last_line: int
    indentation: str

    def find_statements(self, tree: ast.Module) -> list[ast.stmt]:
        """Return the outermost statements of the cell's `tree` that start in this region."""
        nodes = [n for n in ast.walk(tree) if isinstance(n, ast.stmt) and self.first_line < n.lineno < self.last_line]
        return [node for node in nodes if node.col_offset == nodes[0].col_offset]


def load_public_cells(path: Path) -> list[LessonCell]:
    """Return the file's cells without the import of `grader.checks`, hidden test regions and mark schemes."""
    cells = []
    for cell in parse_lesson(path):
        if cell.kind in CODE_KINDS:
            cell = cell._replace(text=_CHECKS_IMPORT.sub("", cell.text))
        cells.append(_remove_regions(_remove_regions(cell, HIDDEN_TESTS), MARK_SCHEME))
    return cells


def find_regions(cell: LessonCell, label: str) -> list[Region]:
    """Return the regions between `BEGIN <label>` and `END <label>`. As in nbgrader, a marker takes its whole line."""
    if label not in cell.text:
        return []
    regions = []
    open_region = None
    error = cell.make_error(f"unpaired marker. Pair each ### BEGIN {label} with an ### END {label} in the same cell.")
    for number, line in enumerate(cell.text.split("\n"), 1):
        if f"BEGIN {label}" in line:
            if open_region:
                raise error
            open_region = Region(number, number, line.removesuffix(line.lstrip()))
        elif f"END {label}" in line:
            if not open_region:
                raise error
            regions.append(open_region._replace(last_line=number))
            open_region = None
    if open_region:
        raise error
    return regions


def replace_regions(text: str, regions: Sequence[Region], replacements: Sequence[str]) -> str:
    """Return `text` with each region replaced by its replacement, at the indentation of the BEGIN marker."""
    lines = text.split("\n")
    for region, replacement in reversed(list(zip(regions, replacements, strict=True))):
        lines[region.first_line - 1 : region.last_line] = textwrap.indent(replacement, region.indentation).splitlines()
    return "\n".join(lines)


def _remove_regions(cell: LessonCell, label: str) -> LessonCell:
    regions = find_regions(cell, label)
    return cell._replace(text=replace_regions(cell.text, regions, [""] * len(regions)).strip("\n"))


def reject_markers(cell: LessonCell, handout_text: str) -> None:
    """Raise GraderError if `handout_text`, which was generated from `cell`, still has a marker."""
    if match := _ANY_MARKER.search(handout_text):
        line = handout_text.split("\n")[handout_text.count("\n", 0, match.end())].strip()
        raise cell.make_error(
            f"`{line}` would be handed out, with the text that it marks. Put an answer between ### BEGIN SOLUTION and "
            "### END SOLUTION in a `# %% points=N` cell, and hidden tests in the test file."
        )
