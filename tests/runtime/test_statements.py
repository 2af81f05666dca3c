"""Property-based tests of statement splitting."""

import ast
import contextlib

from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

import grader.runtime.shell  # noqa: F401  # magics need it, as if the fork server had preloaded it
from grader.runtime.statements import split_statements

VALID = [
    "a = 1",
    "def f(x):\n    '''doc\ndef not_me():\n'''\n    return (x,\n1)",
    "@staticmethod\ndef g():\n    pass",
    "if a:\n    b = 1\nelse:\n    b = 2",
    "c = [\n1,\n]",
    "class K:\n\n    x = 1",
]
INVALID = [
    "def p(:\n    return 1",
    "q = (1,",
    "def r():\n    return 1\n      x",
    "print 'x'",
    "%pip list",
    "%matplotlib",
    "return 1",
]


@seeded
@given(st.lists(st.sampled_from(VALID + INVALID + ["# %%", "", "# note"]), max_size=8))
def test_valid_statements_are_unaffected_by_invalid_ones(parts):
    lines = (text := "\n".join(parts)).split("\n")
    valid = [lines[offset + s.first_line - 1 : offset + s.last_line] for offset, s in split_statements(text) if s.code]
    assert ["\n".join(found) for found in valid] == [part for part in parts if part in VALID]


@seeded
@given(st.lists(st.sampled_from([*"\n\n ()[]'\"\\#%!@:=\f", "def f", "x", "# %%", '"""', "    ", "if x:", "%time "])))
def test_any_text_is_split_and_valid_python_is_preserved(pieces):
    found = split_statements(text := "".join(pieces))
    assert all(1 <= offset + s.first_line <= offset + s.last_line <= text.count("\n") + 1 for offset, s in found)
    with contextlib.suppress(SyntaxError):
        compile(text, "", "exec")
        assert sum(bool(s.code) for _, s in found) == len(ast.parse(text).body)


MAGICS = ["!ls", "y = !ls \\\n  -a", "%pip install a \\\n  b \\\n  c", "%time z = 1", "len?", "%env A=1", "", "# note"]


@seeded
@given(st.lists(st.sampled_from([*MAGICS, "marker = 1"]), max_size=8))
def test_magics_do_not_shift_line_numbers(parts):
    lines = (text := "\n".join(parts)).split("\n")
    found = split_statements(text)
    assert not any(statement.error for _, statement in found)
    actual_lines = [offset + s.first_line for offset, s in found if "marker" in s.usage.binds]
    assert actual_lines == [number for number, line in enumerate(lines, 1) if line == "marker = 1"]
