"""Operators that add to an expression: a transpose, a factor, a term or a call."""

import ast

from grader.models.edits import EditKind
from grader.runtime.mutations.editable_code import Node
from grader.runtime.mutations.scope import (
    NUMPY,
    Replacements,
    Scope,
    get_function_name,
    get_number_kind,
    is_result,
    is_term,
    is_variable,
)

_ARRAY_FUNCTIONS = "sqrt", "abs", "log", "exp", "sum", "mean", "sort", "ravel", "flatnonzero", "diag", "linalg.inv"


def use_unread_variable(scope: Scope, node: Node) -> Replacements:
    """A variable that is never read is most likely what is missing somewhere."""
    for name in scope.get_unread_names():
        if isinstance(node, ast.Name) and is_variable(scope, node) and scope.ranks[node.id] == scope.ranks[name]:
            yield EditKind.VARIABLE, node, name
        elif isinstance(node, ast.expr) and is_result(scope, node):
            for symbol in "+-*/":
                kind = EditKind.TERM if symbol in "+-" else EditKind.FACTOR
                yield kind, node, f"({scope.code.get_operand(node)} {symbol} {name})"


def transpose_operand(scope: Scope, node: Node) -> Replacements:
    text, parent = scope.code.get_operand, scope.code.parents.get(node)
    match node:
        case ast.Attribute(value, "T"):
            yield EditKind.TRANSPOSE, node, text(value)
        case ast.Name(name, ast.Load()) if scope.ranks.get(name) == 2 and not isinstance(parent, ast.Attribute):
            yield EditKind.TRANSPOSE, node, f"{name}.T"
        case ast.Name(name, ast.Load()) if scope.ranks.get(name) == 2 and getattr(parent, "attr", "") == "dot":
            yield EditKind.TRANSPOSE, node, f"{name}.T"
        case ast.Call() | ast.BinOp() | ast.Subscript(ctx=ast.Load()) if scope.get_names(2):
            if is_result(scope, node) or isinstance(getattr(parent, "op", None), ast.MatMult):
                yield EditKind.TRANSPOSE, node, f"{text(node)}.T"
    match node:
        case ast.Subscript(ast.Name(name), index) if scope.ranks.get(name) == 2 and not isinstance(index, ast.Tuple):
            yield EditKind.AXIS, node, f"{name}[:, {text(index)}]"


def shift_index(scope: Scope, node: Node) -> Replacements:
    is_number = isinstance(node, ast.Name) and scope.ranks.get(node.id) == 0 and isinstance(node.ctx, ast.Load)
    is_size = get_function_name(node) in ("len", "max") or scope.code.get_text(node).endswith(
        (".shape[0]", ".shape[1]")
    )
    if isinstance(node, ast.expr) and (is_number or is_size):
        kind = EditKind.INDEX if get_number_kind(scope, node) is EditKind.INDEX else EditKind.TERM
        for symbol in "+-":
            yield kind, node, f"({scope.code.get_text(node)} {symbol} 1)"


def scale_value(scope: Scope, node: Node) -> Replacements:
    if isinstance(node, ast.expr) and (is_result(scope, node) or is_term(scope, node)):
        text = scope.code.get_operand(node)
        yield EditKind.SIGN, node, f"(-{text})"
        for factor in "2", *(scope.get_sizes() if is_result(scope, node) else ()):
            for symbol in "/*":
                yield EditKind.FACTOR, node, f"({text} {symbol} {factor})"


def apply_function(scope: Scope, node: Node) -> Replacements:
    if not isinstance(node, ast.expr):
        return
    templates = []
    if not scope.uses_arrays:
        if is_result(scope, node) or is_variable(scope, node):
            templates = ["len({})", "sorted({})", "list({})", "tuple({})", "{}[::-1]", "[{}]", "abs({})", "{} ** 2"]
    elif is_result(scope, node):
        functions = _ARRAY_FUNCTIONS
        templates = ["{} ** 2", "{}[0]", "{}[:, None]", *(f"{NUMPY}.{function}({{}})" for function in functions)]
        if isinstance(scope.code.parents[node], ast.Return):  # an index is returned in place of what it refers to
            templates += [f"{NUMPY}.unique({name})[{{}}]" for name in scope.get_names(1)]
    elif (is_variable(scope, node) or isinstance(node, ast.Call)) and isinstance(scope.code.parents[node], ast.BinOp):
        templates = ["{} ** 2", f"{NUMPY}.sqrt({{}})", f"{NUMPY}.log({{}})", "{}[:, None]"]
    for template in templates:
        yield EditKind.MISSING_STEP, node, f"({template.format(scope.code.get_operand(node))})"


def add_term(scope: Scope, node: Node) -> Replacements:
    if isinstance(node, ast.expr) and is_result(scope, node):
        for term in "1", *scope.get_names(0, 1, 2):
            for symbol in "+-":
                yield EditKind.TERM, node, f"({scope.code.get_operand(node)} {symbol} {term})"
