"""One top-level statement of a student's program, normalised so that an edit is a splice of its text."""

import __future__

import ast
from collections.abc import Iterable
from itertools import accumulate
from types import CodeType
from typing import NamedTuple

type Node = ast.expr | ast.stmt


class Splice(NamedTuple):
    """Replace the bytes from `start` to `end` with `text`."""

    start: int
    end: int
    text: str


class EditableCode:
    """The normalised text has one statement on each line, and no docstrings, comments or parameter annotations."""

    def __init__(self, statement: ast.stmt, cell_index: int, filename: str) -> None:
        """`statement` has the line numbers of the student's cell. It is modified."""
        for node in ast.walk(statement):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
                if len(node.body) > 1 and ast.get_docstring(node, clean=False) is not None:
                    del node.body[0]
        self.cell_index, self.filename = cell_index, filename
        self.text = ast.unparse(statement).encode() + b"\n"
        self.root = ast.parse(self.text).body[0]
        self._line_offsets = [0, *accumulate(map(len, self.text.splitlines(keepends=True)))]
        self.parents = {child: node for node in ast.walk(self.root) for child in ast.iter_child_nodes(node)}
        self.read_names = {n.id for n in self.parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        self.original_lines = {
            node: original.lineno
            for node, original in zip(ast.walk(self.root), ast.walk(statement), strict=False)
            if isinstance(node, ast.expr | ast.stmt) and isinstance(original, ast.expr | ast.stmt)
        }

    def get_range(self, node: Node | ast.keyword) -> tuple[int, int]:
        """Return the byte offsets at which `node` starts and ends."""
        assert node.end_lineno and node.end_col_offset is not None
        offsets = self._line_offsets
        return offsets[node.lineno - 1] + node.col_offset, offsets[node.end_lineno - 1] + node.end_col_offset

    def get_text(self, node: Node | ast.keyword) -> str:
        start, end = self.get_range(node)
        return self.text[start:end].decode()

    def get_operand(self, node: ast.expr) -> str:
        """Return the text of `node`, in parentheses if an operator next to it could split it."""
        is_atomic = isinstance(node, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.Slice | ast.Starred)
        return self.get_text(node) if is_atomic else f"({self.get_text(node)})"

    def split_text(self, outer: Node, inner: Node) -> tuple[str, str]:
        """Return the text of `outer` before and after its descendant `inner`."""
        (start, end), (inner_start, inner_end) = self.get_range(outer), self.get_range(inner)
        return self.text[start:inner_start].decode(), self.text[inner_end:end].decode()

    def swap_text(self, outer: Node, first: Node, second: Node) -> str:
        """Return the text of `outer`, with its descendant `first` and the later one `second` exchanged."""
        (start, end), first_range, second_range = map(self.get_range, (outer, first, second))
        before, between, after = (start, first_range[0]), (first_range[1], second_range[0]), (second_range[1], end)
        ranges = before, second_range, between, first_range, after
        return b"".join(self.text[low:high] for low, high in ranges).decode()

    def compile_code(self, splices: Iterable[Splice] = ()) -> CodeType:
        """Compile the text with `splices`, which must not overlap. Raises SyntaxError."""
        text = self.text
        for start, end, replacement in sorted(splices, reverse=True):
            text = text[:start] + replacement.encode() + text[end:]
        code: CodeType = compile(text, self.filename, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
        return code
