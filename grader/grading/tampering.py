"""Flag a notebook that may defeat its test cells, which run in the same process as the student's code.

This is a search of the text. It finds the direct ways, and proves nothing about a notebook that it does not flag.
"""

import re
from collections.abc import Iterable, Iterator

from grader.models.notebooks import NotebookAssignment, NotebookSource

_HELPER_NAME = re.compile(r"\b(?:assert\w+|allclose|isclose|array_equal|equals|approx|raises|eq_|ok_|AssertionError)\b")
_SHELL_HOOK = re.compile(
    r"\b(?:_?showtraceback|set_custom_exc|custom_exceptions|ast_transformers|input_transformers?\w*|events\.register"
    r"|excepthook|displayhook|display_formatter|run_code|run_ast_nodes|ast_node_interactivity|_getframe)\b"
    r"|\brun_cell\w*[ \t]*=(?!=)|\bsys\.modules\[[^\]\n]*\][ \t]*=(?!=)|builtins(?:__)?\.\w+[ \t]*=(?!=)"
    r"|\b(?:setattr|patch|patch\.object)\([ \t\"']*"
    r"(?:np|numpy|pd|pandas|nose|unittest|pytest|math|builtins|get_ipython)\b"
)


class TamperingDetector:
    def __init__(self, assignment: NotebookAssignment, helper_modules: Iterable[str]) -> None:
        """`helper_modules` holds the text of the assignment's own Python files."""
        cells = [cell for cells in assignment.reference.notebooks.values() for cell in cells]
        self._instructor_lines = set(_iterate_lines([*(cell.source for cell in cells), *helper_modules]))
        self._module_files = {f"{name.partition('.')[0]}.py" for name in assignment.modules}
        test_code = "\n".join(cell.source for cell in cells if cell.test_name)
        names = "|".join(sorted({"AssertionError", *_HELPER_NAME.findall(test_code)}))
        self._replacement = re.compile(
            rf"\b(?:def|class|as)[ \t]+(?:{names})\b|\b(?:{names})[ \t]*=(?!=)|[\"'](?:{names})[\"']"
        )

    def find_suspicious_code(self, source: NotebookSource) -> list[str]:
        """Return a note if `source` replaces an assertion helper, a library or a hook of the shell."""
        texts = [cell.source for cells in source.notebooks.values() for cell in cells if not cell.is_locked]
        texts += [content.decode(errors="replace") for name, content in source.files.items() if name.endswith(".py")]
        code = "\n".join(line for line in _iterate_lines(texts) if line not in self._instructor_lines)
        matches = [match[0] for pattern in (self._replacement, _SHELL_HOOK) if (match := pattern.search(code))]
        matches += sorted(self._module_files.intersection(source.files))
        listed = ", ".join(f"`{match[:80]}`" for match in matches)
        return [f"It may interfere with the tests, so check it by hand: {listed}."] if matches else []


def _iterate_lines(texts: Iterable[str]) -> Iterator[str]:
    lines = (line.strip() for text in texts for line in text.split("\n"))
    return (line for line in lines if not line.startswith("#"))
