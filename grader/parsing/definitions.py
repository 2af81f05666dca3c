"""Estimate from the text alone which names a submission defines. Code with syntax errors counts too."""

import re
from collections import Counter
from collections.abc import Iterable

from grader.models.source import Cell

_DEFINITION = re.compile(r"\n(?: *+(?:def|class) ++(\w+)|(\w++) *+(?::[^=\n]*+)?=(?!=))")
_STRING_OR_COMMENT = re.compile(r'""".*?"""' + r"|'''.*?'''|#[^\n]*", re.DOTALL)
_BLOCK_START = re.compile(r"\n(?=def |class |\w+ *=)")
_STUB = re.compile(r"(?ms)\A\w+ = None\b|^( *+)def (?:(?!\b(?:return|def)\b).)*?\n\1    raise NotImplementedError")


def find_defined_names(cells: Iterable[Cell]) -> Counter[str]:
    """Count the definitions of each function and class, and the top-level assignments to each variable."""
    matches = (match for cell in cells for match in _DEFINITION.findall("\n" + cell.text))
    return Counter(function_name or variable_name for function_name, variable_name in matches)


def find_implemented_names(cells: list[Cell]) -> set[str]:
    """Return the names that have a definition other than an unchanged stub."""
    blocks = (block for cell in cells for block in _BLOCK_START.split(_STRING_OR_COMMENT.sub("", cell.text)))
    stub_headers = [Cell("", 0, block.lstrip().partition("\n")[0]) for block in blocks if _STUB.search(block)]
    return set(find_defined_names(cells) - find_defined_names(stub_headers))
