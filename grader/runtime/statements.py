"""Split a cell into top-level statements, so that a syntax error affects only the statement that contains it."""

import ast
import copy
import linecache
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from types import CodeType

from grader.runtime import magics
from grader.runtime.name_usage import NameUsage, find_name_usage

MAX_SYNTAX_ERROR_COUNT = 500  # in one cell; each one costs a parse of the remaining lines

_CELL_MARKER = re.compile(r"\n(?=# %%)")
_STATEMENT_START = re.compile(r"[^\s#)\]}]")
_INDENTED_START = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]")
_BOUND_NAME = re.compile(r"\s*(?:def\s+|class\s+|import\s.*\b(?=\w+\s*$)|(?=\w+\s*=))(\w+)")
_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(eq=False)
class Statement:
    first_line: int
    last_line: int
    usage: NameUsage
    code: CodeType | None = None  # None if it has a syntax error
    error: str = ""
    error_line: int = 0
    code_offset: int | None = 0  # added to the line numbers of `code`; None maps them all to `first_line`
    is_main_only: bool = False  # it is under `if __name__ == "__main__":`
    is_fallback: bool = False  # it is part of another statement, and runs alone only if its names end up undefined


def split_statements(text: str, flags: int = 0) -> list[tuple[int, Statement]]:
    """Return each statement, compiled with `flags`, and the offset to add to its line numbers.

    A script is compiled piece by piece between its `# %%` markers, so that the handout's cells hit the cache.
    """
    found, offset = [], 0
    pieces = _CELL_MARKER.split(text)
    for piece in pieces:
        header = piece.partition("\n")[0] + "\n" if piece.startswith("# %%") else ""
        statements = _compile_text(piece[len(header) :].rstrip(), flags)
        if len(pieces) > 1 and (any(s.error for s in statements) or _INDENTED_START.match(piece)):
            return [(0, statement) for statement in _compile_text(text, flags)]  # a marker may be inside a statement
        found += [(offset + bool(header), statement) for statement in statements]
        offset += piece.count("\n") + 1
    return found


@lru_cache(maxsize=1024)
def _compile_text(text: str, flags: int) -> tuple[Statement, ...]:
    filename = f"<answer {hash(text):x}>"
    if text[:1].isspace():  # IPython dedents a cell, and its older versions also accept an indented first line
        text = textwrap.dedent(text).lstrip(" \t")
    lines = text.split("\n")
    statements = tuple(_Splitter(lines, filename, flags).split())
    linecache.cache[filename] = len(text), None, [f"{line}\n" for line in lines], filename  # for inspect.getsource
    return statements


class _Splitter:
    """Line indices are 0-based here, and line numbers 1-based."""

    def __init__(self, lines: list[str], filename: str, flags: int) -> None:
        self._lines, self._filename, self._flags = lines, filename, flags
        self._original_lines = list(lines)
        self._start_index = 0  # of the lines that remain to be split

    def split(self) -> Iterator[Statement]:
        if magics.is_ambiguous(self._lines):
            magics.transform_lines(self._lines, 0, 0)
        for _ in range(MAX_SYNTAX_ERROR_COUNT):
            try:
                nodes = self._parse_lines(len(self._lines))
            except _PARSE_ERRORS as error:
                error_index = self._get_error_index(error)
                if "unicodeescape" in str(error) and self._lines[error_index].startswith('"""'):
                    self._lines[error_index] = f"r{self._lines[error_index]}"  # LaTeX in Colab's export of a text cell
                elif not magics.transform_lines(self._lines, self._start_index, error_index):
                    yield from self._skip_error(error)
            else:
                yield from self._compile_nodes(nodes)
                return
        raise SyntaxError(f"it has more than {MAX_SYNTAX_ERROR_COUNT} syntax errors")

    def _parse_lines(self, end_index: int, start_index: int | None = None) -> list[ast.stmt]:
        start_index = self._start_index if start_index is None else start_index
        return ast.parse("\n" * start_index + "\n".join(self._lines[start_index:end_index])).body

    def _get_error_index(self, error: BaseException) -> int:
        return min(max(getattr(error, "lineno", 0) or 0, self._start_index + 1), len(self._lines)) - 1

    def _skip_error(self, error: BaseException) -> Iterator[Statement]:
        """Yield the statements up to and including the one that has `error`, and continue after it."""
        lines = self._lines
        broken_index = error_index = self._get_error_index(error)
        while True:  # the broken statement starts at the last line before which everything parses
            while broken_index > self._start_index and not _STATEMENT_START.match(lines[broken_index]):
                broken_index -= 1
            try:
                nodes = self._parse_lines(broken_index)
                break
            except _PARSE_ERRORS as earlier_error:
                broken_index = min(self._get_error_index(earlier_error), broken_index - 1)
        if isinstance(error, IndentationError) and _is_complete(lines[broken_index:error_index], lines[error_index]):
            nodes, broken_index = self._parse_lines(error_index), error_index
        yield from self._compile_nodes(nodes)
        indices = range(broken_index, len(lines))
        header_index = next((i for i in indices if re.match(r"\s*[^\s#@]", lines[i])), broken_index)
        end_index = next((i for i in indices if i > header_index and _STATEMENT_START.match(lines[i])), len(lines))
        if error_index >= end_index:  # an unterminated string is detected only at the next string
            try:
                self._parse_lines(end_index, broken_index)
            except _PARSE_ERRORS as own_error:
                error, error_index = own_error, (getattr(own_error, "lineno", 0) or broken_index + 1) - 1
        name = _BOUND_NAME.match(lines[header_index][:200])
        usage = NameUsage(binds={name[1]} if name else set())
        self._start_index = end_index
        yield Statement(broken_index + 1, end_index, usage, error=_format_error(error), error_line=error_index + 1)

    def _compile_nodes(self, nodes: list[ast.stmt]) -> Iterator[Statement]:
        for node in nodes:
            match node:
                case ast.If(test, body, []) if _is_main_test(test):
                    yield from (replace(statement, is_main_only=True) for statement in self._compile_nodes(body))
                case ast.Import(names=[_, _, *_] as aliases):  # a missing package must not affect the others
                    yield from self._compile_nodes([copy.replace(node, names=[alias]) for alias in aliases])
                case ast.Try(body):  # nor the imports below it
                    yield self._compile_node(node)
                    imports = [inner for inner in body[1:] if isinstance(inner, ast.Import | ast.ImportFrom)]
                    yield from (replace(s, is_fallback=True) for s in self._compile_nodes(list(imports)))
                case ast.Expr(ast.Call()) if magic := magics.match_magic(node):
                    yield from self._compile_magic(node, magic)
                case _:
                    yield self._compile_node(node)

    def _compile_magic(self, node: ast.stmt, magic: magics.MagicCall) -> Iterator[Statement]:
        if magic.is_ignored:
            return
        if not magic.is_transparent:
            statement = self._compile_node(node)
            statement.usage.is_always_needed |= magic.may_bind_names
            statement.usage.imports_all_names = magic.name == "pylab"
            yield statement
        # Jupyter's export to .py writes a cell magic's body as a string, on one line.
        has_own_lines = self._original_lines[node.lineno - 1].lstrip().startswith("%%")
        for inner in _compile_text(magic.python_body.rstrip(), self._flags):
            if inner.error and not magic.is_transparent:
                continue
            scale, offset = int(has_own_lines), node.lineno
            yield replace(
                inner,
                first_line=offset + scale * inner.first_line,
                last_line=offset + scale * inner.last_line,
                error_line=offset + scale * inner.error_line,
                code_offset=offset + inner.code_offset if has_own_lines and inner.code_offset is not None else None,
                is_fallback=inner.is_fallback or not magic.is_transparent,
            )

    def _compile_node(self, node: ast.stmt) -> Statement:
        first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
        last_line = node.end_lineno or first_line
        try:
            flags = self._flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            code = compile(ast.Module([node], []), self._filename, "exec", flags, dont_inherit=True)
        except _PARSE_ERRORS as error:
            usage, error_line = NameUsage(binds={getattr(node, "name", "")}), getattr(error, "lineno", 0) or first_line
            return Statement(first_line, last_line, usage, error=_format_error(error), error_line=error_line)
        return Statement(first_line, last_line, find_name_usage(node, code), code)


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def _is_complete(lines: list[str], next_line: str) -> bool:
    """Return whether `lines` are one finished statement, so that the misindented `next_line` is no part of it."""
    try:
        (node,) = ast.parse("\n".join(lines)).body
    except _PARSE_ERRORS:
        return False
    if not hasattr(node, "body"):
        return True
    has_ended = len(lines) > (node.end_lineno or 0) or isinstance(node.body[-1], ast.Return | ast.Raise)
    return has_ended and bool(re.match(r" {1,2}(?!return)\w", next_line.replace("@", "")))


def _format_error(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else "the code is nested too deeply"
    return re.sub(r" \(detected at line \d+\)| on line \d+", "", text)
