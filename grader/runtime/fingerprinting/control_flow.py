"""Rewrite equivalent control flow in a function's body to one canonical form. The given nodes are not modified."""

import ast

from grader.runtime.fingerprinting.dead_code import EXIT_STATEMENTS, find_names


def normalize_block(block: list[ast.stmt]) -> list[ast.stmt]:
    """Return `block` with early exits as `else` branches, and with counting and indexing loops as `for` loops."""
    statements: list[ast.stmt] = []
    for index, statement in enumerate(block):
        match statement:
            case ast.If(test, body, orelse) if _always_exits(body):
                return [*statements, _normalize_branches(ast.If(test, body, orelse + block[index + 1 :]))]
            case ast.If(test, body, orelse) if _always_exits(orelse):
                return [*statements, _normalize_branches(ast.If(test, body + block[index + 1 :], orelse))]
        if isinstance(statement, ast.While):
            statement = _convert_counting_loop(statement, statements)
        if isinstance(statement, ast.For):
            statement = _convert_indexing_loop(statement)
        statements.append(_normalize_branches(statement))
    return statements


def _normalize_branches(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.If | ast.For | ast.While):
        return statement.__replace__(body=normalize_block(statement.body), orelse=normalize_block(statement.orelse))
    return statement


def _always_exits(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.If(_, body, orelse)]:
            return _always_exits(body) and _always_exits(orelse)
    return bool(block) and isinstance(block[-1], EXIT_STATEMENTS)


def _convert_counting_loop(loop: ast.While, preceding: list[ast.stmt]) -> ast.stmt:
    """Convert `i = a; while i < b: ...; i += 1` to a loop over `range(a, b)`, and remove `i = a` from `preceding`."""
    match loop.test:
        case ast.Compare(ast.Name(counter), [ast.Lt()], [stop]) | ast.Compare(stop, [ast.Gt()], [ast.Name(counter)]):
            increments = f"{counter} += 1", f"{counter} = {counter} + 1", f"{counter} = 1 + {counter}"
        case _:
            return loop
    if loop.body and ast.unparse(loop.body[-1]) in increments:
        match next((statement for statement in reversed(preceding) if counter in find_names(statement)), None):
            case ast.Assign([ast.Name() as target], start) | ast.AnnAssign(target, _, ast.expr() as start) as statement:
                preceding.remove(statement)
                return ast.For(target, ast.Call(ast.Name("range"), [start, stop]), loop.body[:-1], loop.orelse)
    return loop


def _convert_indexing_loop(loop: ast.For) -> ast.For:
    """Convert `for i in range(len(xs)): x = xs[i]; ...` to `for x in xs: ...`, if `i` has no other use."""
    match loop.target, loop.iter, loop.body:
        case (
            ast.Name(index),
            ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [items])])
            | ast.Call(ast.Name("range"), [ast.Constant(0), ast.Call(ast.Name("len"), [items])]),
            [ast.Assign([target], element) | ast.AnnAssign(target, _, ast.expr() as element), *body],
        ) if ast.compare(element, ast.Subscript(items, ast.Name(index))):
            if not any(index in find_names(statement) for statement in body):
                return loop.__replace__(target=target, iter=items, body=body)
    return loop
