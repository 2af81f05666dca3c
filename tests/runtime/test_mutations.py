import ast
import warnings

import pytest
from helpers.support import COURSE

from grader.models.edits import EditKind
from grader.runtime.mutations import generate_edits
from grader.runtime.mutations.editable_code import EditableCode
from grader.runtime.mutations.scope import Scope

SYNTAX_SAMPLE = '''
@decorate(2)
def sample(rows, /, *others, limit: "int" = 3, **options) -> None:
    """A docstring."""
    label: str = f"é{rows[0]!r:>{limit}}" "x"; total = 0
    try:
        with open(label) as file, lock:
            total += sum(x for x in file if (y := x) is not None)
    except* OSError as error:
        raise
    finally:
        del rows[1:2, ...]
    match rows:
        case [1, *rest] | {"a": rest} if rest:
            return -1
    while limit > 0 < total:
        if limit: limit -= 1
        elif not total: break
        else: continue
    else:
        yield {**options, "k": [*others]}, lambda a=1: a ** -2 if a else ()
    for row in rows:
        total = row
        print(*row, sep="")
'''
FUNCTIONS = {"sample": SYNTAX_SAMPLE} | {
    name: COURSE[assignment].exercises[name].answer.text
    for assignment, name in [
        ("linear_regression", "pocket"),
        ("rda", "cross_validation_error"),
        ("rda", "discriminants"),
    ]
}


def build_scope(source):
    code = EditableCode(ast.parse(source).body[0], 0, "<test>")
    names = sorted({node.id for node in code.parents if isinstance(node, ast.Name)})
    ranks = {name: index % 3 for index, name in enumerate(names[:9])}
    return Scope(code, range(100), ranks, list(ranks), ["text"], True, names[:1], names[-1:])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nodes_map_to_their_original_lines(name):
    lines, code = FUNCTIONS[name].split("\n"), build_scope(FUNCTIONS[name]).code
    names = [node for node in code.parents if isinstance(node, ast.Name)]
    assert names and all(code.get_text(node) == node.id in lines[code.original_lines[node] - 1] for node in names)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_edits_are_distinct_and_nearly_all_compile(name):
    scope = build_scope(FUNCTIONS[name])
    edits, error_count = list(generate_edits([scope])), 0
    assert len({edit.splices for edit in edits}) == len(edits) and {edit.kind for edit in edits} <= set(EditKind)
    for edit in edits[::5]:
        try:
            with warnings.catch_warnings(action="ignore"):
                scope.code.compile_code(edit.splices)
        except SyntaxError:
            error_count += 1
    assert error_count <= len(edits[::5]) / 10


def test_lines_that_did_not_run_are_only_moved():
    scope = build_scope("def f(a):\n    if a < 0:\n        a = a + 1\n    return a * 2")._replace(executed_lines={2, 4})
    assert {edit.line for edit in generate_edits([scope]) if edit.kind is not EditKind.INDENTATION} == {2, 4}
