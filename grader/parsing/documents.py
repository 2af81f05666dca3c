"""Read a script or notebook as one sequence of prose and code blocks, without parsing it as Python."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grader.parsing.source import read_numbered_cells

_CELL_MARKER = re.compile(r"^#[ \t]*(%%(?![a-z]).*|In\[[0-9 ]*\]:?[ \t]*)$", re.MULTILINE)
# Colab's export, and jupytext on request, write a Markdown cell as a top-level string.
_MARKDOWN_STRING = re.compile(r'(?:(?<=\n\n)|(?<=\[markdown\]\n))r?"""((?:[^"]++|"(?!""(?!")))*+)"""$', re.MULTILINE)


class Block(NamedTuple):
    text: str
    is_prose: bool
    number: int  # of the notebook cell, from 1; 0 in a script
    tags: tuple[str, ...] = ()
    attachments: Mapping[str, Any] = {}

    @property
    def prose(self) -> str:
        """The block as Markdown: in a script, without its comment prefixes."""
        return self.text if self.number else re.sub(r"(?m)^# ?", "", self.text)


def read_blocks(data: bytes) -> list[Block]:
    """Return the blocks of a script or notebook, in order. Raises UnreadableFileError as `read_cells` does."""
    blocks: list[Block] = []
    for number, cell in read_numbered_cells(data):
        if number:
            blocks.append(Block(cell.source, cell.cell_type != "code", number, cell.tags, cell.attachments))
        else:
            blocks += _split_script(cell.source)
    return sorted(blocks, key=lambda block: block.number)


def _split_script(text: str) -> Iterator[Block]:
    text = _MARKDOWN_STRING.sub(_convert_markdown_string, text)
    first, *rest = _CELL_MARKER.split(text)
    for header, body in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        if body.strip():
            yield Block(body.strip("\n"), bool(re.search(r"\[(?:markdown|md|raw)\]", header)), 0)


def _convert_markdown_string(match: re.Match[str]) -> str:
    return "# %% [markdown]\n" + re.sub(r"(?m)^", "# ", match[1]) + "\n# %%"
