"""Decide when a cell needs IPython, and which magics a load can do without. IPython itself parses and runs them."""

import ast
import re
import sys
from typing import NamedTuple

from grader.protocol.messages import SHELL_MODULE

INSTALLERS = "pip", "conda", "mamba", "micromamba", "uv"
INSTALLER_COMMAND = re.compile(rf"(?:^|[\s/])(?:{'|'.join(INSTALLERS)})[\d.]*\s")

_IGNORED_MAGICS = {*INSTALLERS, "matplotlib", "config", "load_ext", "reload_ext", "autoreload", "pinfo", "pinfo2"}
_IGNORED_MAGICS |= {"html", "HTML", "markdown", "latex", "javascript", "js", "svg"}
_BINDING_MAGICS = {"run", "pylab", "writefile", "file", "time", "capture", "prun", "reset", "cd"}
_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "writefile", "file"}
_MAY_BE_IPYTHON = re.compile(r"^\s*(?:[%!?,;/]|>>>|\.\.\.|In \[)|=\s*[%!]|\?\s*$")
_MAY_BE_AUTOMAGIC = re.compile(r"(?:run|cd|ls|mkdir|time|timeit|matplotlib|pylab|load_ext|conda) +(?![-+*/]?=|[( ])")
_INPUT_PROMPT = re.compile(r"\s*In \[\d+\]: ")
_BARE_PIP_LINE = re.compile(r"pip3? install ")
_TIMED_LINE = re.compile(r"(\s*)%time +(?!-)(.+)")


class ShellRequiredError(Exception):
    """The code needs IPython, which the fork server has not preloaded."""


class MagicCall(NamedTuple):
    name: str
    arguments: str
    body: str = ""  # of a cell magic

    @property
    def is_ignored(self) -> bool:
        """Whether it installs packages or affects only the display.

        A name that starts with % is a cell magic below the first line, as in Colab's export to .py.
        """
        return self.name in _IGNORED_MAGICS or self.name.startswith("%")

    @property
    def is_transparent(self) -> bool:
        """Whether it only runs its body, whose statements then get their own error recovery and line numbers."""
        return self.name in ("time", "capture") and not self.arguments

    @property
    def may_bind_names(self) -> bool:
        return self.name in _BINDING_MAGICS

    @property
    def python_body(self) -> str:
        is_other_file = self.name in ("writefile", "file") and ".py" not in self.arguments
        return self.body if self.name in _PYTHON_CELL_MAGICS and not is_other_file else ""


def match_magic(node: ast.stmt) -> MagicCall | None:
    """Return the magic that `node` calls, if it has the form that IPython's transformers produce."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments)):
            strings = [a.value for a in arguments if isinstance(a, ast.Constant) and isinstance(a.value, str)]
            if (method, len(strings)) in (("run_line_magic", 2), ("run_cell_magic", 3)):
                return MagicCall(*strings)
            if method == "system" and strings and INSTALLER_COMMAND.search(strings[0]):
                return MagicCall("pip", strings[0])
    return None


def is_ambiguous(lines: list[str]) -> bool:
    """Return whether a cell may be valid Python that IPython reads differently, such as `In [1]: x = 2`."""
    return bool(_INPUT_PROMPT.match(lines[0]) or (len(lines) == 1 and _MAY_BE_AUTOMAGIC.match(lines[0])))


def transform_lines(lines: list[str], start_index: int, error_index: int) -> bool:
    """Turn the IPython syntax in `lines[start_index:]` into Python, in place and without moving any line.

    `lines[error_index]` is not Python, or is ambiguous. Return whether anything changed. Raises ShellRequiredError.
    """
    if timed := _TIMED_LINE.fullmatch(lines[error_index]):  # inside a function, the real magic loses assignments
        lines[error_index] = timed[1] + timed[2]
        return True
    if _BARE_PIP_LINE.match(lines[error_index]):  # an automagic, which an export to .py leaves as it is
        lines[error_index] = ""
        return True
    if not is_ambiguous(lines) and not _MAY_BE_IPYTHON.search(lines[error_index]):
        return False
    if SHELL_MODULE not in sys.modules:
        raise ShellRequiredError
    start_index = next(index for index in range(start_index, len(lines)) if lines[index].strip())
    original = lines[start_index:]
    if not original[0].lstrip().startswith("%%"):
        original = [timed[1] + timed[2] if (timed := _TIMED_LINE.fullmatch(line)) else line for line in original]
    try:
        text = sys.modules[SHELL_MODULE].SHELL.transform_cell("\n".join(original))
    except RuntimeError:
        raise SyntaxError("it has more magics in one cell than IPython accepts") from None
    except Exception:  # IPython reports any other failure as the cell's syntax error
        return False
    transformed: list[str] = []
    for line in text.split("\n"):
        transformed.append(line)
        while (
            "get_ipython()" in line
            and len(transformed) < len(original)
            and original[len(transformed) - 1].endswith("\\")
        ):
            transformed.append("")  # IPython has joined a continuation line
    transformed = (transformed + [""] * len(original))[: len(original)]
    if [line.strip() for line in transformed] == [line.strip() for line in lines[start_index:]]:
        return False
    lines[start_index:] = transformed
    return True
