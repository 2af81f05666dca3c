"""Operators that move, add or rewrite whole statements."""

import ast
from itertools import pairwise

from grader.models.edits import EditKind
from grader.runtime.mutations.editable_code import Node
from grader.runtime.mutations.scope import (
    Replacements,
    Scope,
)

_SIMPLE_STATEMENTS = ast.Assign | ast.AugAssign | ast.Expr


def move_statement(scope: Scope, node: Node) -> Replacements:
    """Move `node` into or out of the loop or branch next to it."""
    code, parent = scope.code, scope.code.parents.get(node)
    if not isinstance(node, ast.stmt) or not isinstance(parent, ast.stmt):
        return
    siblings = _get_block(parent, node)
    index, depth = siblings.index(node), node.col_offset
    before, after = code.split_text(parent, node)

    def indent(statement: ast.stmt, column: int) -> str:
        lines = code.get_text(statement).split("\n" + " " * statement.col_offset)
        return "".join(f"\n{' ' * column}{line}" for line in lines)

    if isinstance(parent, ast.For | ast.While | ast.If):
        rest = f"{before}pass{after}"
        if index == len(siblings) - 1:
            yield EditKind.INDENTATION, parent, rest + indent(node, parent.col_offset)
        if index == 0 and isinstance(node, ast.Assign):
            yield (
                EditKind.INDENTATION,
                parent,
                f"pass{indent(node, parent.col_offset)}\n{' ' * parent.col_offset}{rest}",
            )
        outer = code.parents.get(parent)
        if isinstance(node, ast.Return) and isinstance(parent, ast.If) and isinstance(outer, ast.For | ast.While):
            yield (
                EditKind.INDENTATION,
                outer,
                "pass".join(code.split_text(outer, node)) + indent(node, outer.col_offset),
            )
    if index and isinstance(siblings[index - 1], ast.For | ast.While | ast.If):
        yield EditKind.INDENTATION, parent, before.rstrip() + indent(node, depth + 4) + after
    following = siblings[index + 1] if index + 1 < len(siblings) else None
    if isinstance(node, ast.Assign) and isinstance(following, ast.For | ast.While):
        header, newline, body = after[1:].partition("\n")
        yield EditKind.INDENTATION, parent, f"{before}pass\n{header}{indent(node, depth + 4)}{newline}{body}"


def swap_statements(scope: Scope, node: Node) -> Replacements:
    parent = scope.code.parents.get(node)
    if isinstance(node, _SIMPLE_STATEMENTS) and isinstance(parent, ast.stmt):
        for first, second in pairwise(_get_block(parent, node)):
            if first is node and isinstance(second, _SIMPLE_STATEMENTS):
                yield EditKind.ORDER, parent, scope.code.swap_text(parent, first, second)


def use_discarded_value(scope: Scope, node: Node) -> Replacements:
    text = scope.code.get_text
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
            yield EditKind.RETURN, node, f"return {text(value)}"
        case ast.Expr(value):
            yield EditKind.RETURN, node, f"return {text(value)}"
            for name in {
                part.id: None for part in ast.walk(value) if isinstance(part, ast.Name) and part.id in scope.ranks
            }:
                yield EditKind.ASSIGNMENT, node, f"{name} = {text(value)}"
        case ast.Return(ast.Call(ast.Attribute(value, "sort" | "reverse" | "append" | "extend")) as call):
            yield EditKind.RETURN, node, f"{text(call)}; return {text(value)}"
        case ast.Assign([target], ast.Call(ast.Attribute(value, "sort" | "reverse" | "append" | "extend")) as call):
            yield EditKind.ASSIGNMENT, node, f"{text(call)}; {text(target)} = {text(value)}"
    function = scope.code.parents.get(node)
    if isinstance(function, ast.FunctionDef) and node is function.body[-1] and not isinstance(node, ast.Return):
        for result in *reversed(list(scope.ranks)), *scope.get_sizes(), "0", "True", "False":
            yield EditKind.RETURN, node, f"{text(node)}\n{' ' * node.col_offset}return {result}"


def change_returned_value(scope: Scope, node: Node) -> Replacements:
    if isinstance(node, ast.Return):
        for result in *scope.ranks, *scope.get_sizes():
            yield EditKind.RETURN, node, f"return {result}"


def copy_value(scope: Scope, node: Node) -> Replacements:
    match node:
        case ast.Assign(value=ast.Name(name) as value) | ast.For(iter=ast.Name(name) as value) if scope.ranks.get(name):
            yield EditKind.COPY, value, f"{name}.copy()"
        case ast.Assign(value=ast.Tuple(values)):
            for item in values:
                if isinstance(item, ast.Name) and scope.ranks.get(item.id):
                    yield EditKind.COPY, item, f"{item.id}.copy()"


def advance_loop(scope: Scope, node: Node) -> Replacements:
    """Add the step that a `while` loop needs in order to end."""
    if isinstance(node, ast.While) and not node.orelse:
        text, indentation = scope.code.get_text(node), " " * node.body[0].col_offset
        for part in ast.walk(node.test):
            if isinstance(part, ast.Name) and scope.ranks.get(part.id) == 0:
                for symbol in "+-":
                    yield EditKind.MISSING_STEP, node, f"{text}\n{indentation}{part.id} {symbol}= 1"


def handle_empty_input(scope: Scope, node: Node) -> Replacements:
    function = scope.code.parents.get(node)
    if isinstance(function, ast.FunctionDef) and node is function.body[0]:
        for name in (name for name in scope.parameters if name in scope.empty_names):
            for result in "0", name, "[]", "False", "True", "None":
                guard = f"if not len({name}): return {result}\n{' ' * node.col_offset}"
                yield EditKind.EMPTY_INPUT, node, guard + scope.code.get_text(node)


def _get_block(parent: ast.stmt, statement: ast.stmt) -> list[ast.stmt]:
    """Return the statements of the branch or body of `parent` that holds `statement`."""
    blocks = (value for _, value in ast.iter_fields(parent) if isinstance(value, list) and statement in value)
    return next(blocks, [statement])
