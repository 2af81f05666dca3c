"""Remove the statements of a function that cannot affect its result."""

import ast
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne
from typing import Any

EXIT_STATEMENTS = ast.Return, ast.Raise, ast.Break, ast.Continue

_COMPARISONS = {ast.Eq: eq, ast.NotEq: ne, ast.IsNot: ne, ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}
_CONTAINER_METHODS = {"append", "extend", "insert", "add", "update", "remove"}  # these leave their arguments unchanged
_OUTPUT_FUNCTIONS = {"print", "pprint", "display", "debug", "info", "warn", "warning"}
_PURE_FUNCTIONS = {"len", "str", "repr", "int", "float", "bool", "list", "tuple", "type", "id", "range", "isinstance"}


@lru_cache(maxsize=64)  # both the names and the features of a function need it
def remove_dead_code(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    """Return the body of `function` without dead statements. `function` is not modified.

    This is a flow-insensitive backward slice: a statement is kept if it leaves the function or modifies a live name,
    and the names that it reads become live. The parameters are always live, since they may be updated in place.
    """
    slicer = _Slicer({node.arg for node in list_nodes(function.args) if isinstance(node, ast.arg)})
    while True:
        live_count = len(slicer.live_names)
        body = slicer.slice_block(function.body)
        if len(slicer.live_names) == live_count:
            return body


def list_nodes(root: ast.AST) -> list[Any]:
    """Return the nodes that `ast.walk` yields, except load and store contexts, without the cost of its generators."""
    nodes = [root]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            if type(value) is list:
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif field != "ctx" and isinstance(value, ast.AST):
                nodes.append(value)
    return nodes


def find_names(node: ast.AST) -> set[str]:
    """Return every variable name in `node`."""
    return {child.id for child in list_nodes(node) if isinstance(child, ast.Name)}


def find_modified_names(statement: ast.stmt) -> set[str]:
    """Return the names that `statement` binds or may update in place, without looking into nested blocks."""
    match statement:
        case ast.Assign(targets=targets) | ast.Delete(targets=targets):
            return {name for target in targets for name in _find_base_names(target)}
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target, value=ast.expr()):
            return _find_base_names(target)
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Expr(ast.Call(func=ast.Name(name))) if name in _OUTPUT_FUNCTIONS | _PURE_FUNCTIONS:
            return set()
        case ast.Expr(ast.Call(func=ast.Attribute(attr=name))) if name in _OUTPUT_FUNCTIONS:
            return set()
        case ast.Expr(ast.Call(func=ast.Attribute(container, name))) if name in _CONTAINER_METHODS:
            return _find_base_names(container)
        case ast.Expr(ast.Call() as call):
            return {name for part in [call.func, *call.args] for name in _find_base_names(part)}
    return set()


def _find_base_names(target: ast.expr) -> set[str]:
    match target:
        case ast.Name(name):
            return {name}
        case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
            return _find_base_names(value)
        case ast.Tuple(elements) | ast.List(elements):
            return {name for element in elements for name in _find_base_names(element)}
    return set()


class _Slicer:
    def __init__(self, live_names: set[str]) -> None:
        self.live_names = live_names
        self._visited: set[ast.AST] = set()

    def slice_block(self, block: list[ast.stmt]) -> list[ast.stmt]:
        exits = (index for index, statement in enumerate(block, 1) if isinstance(statement, EXIT_STATEMENTS))
        reachable = block[: next(exits, len(block))]
        # In reverse, straight-line code reaches its fixed point in one pass.
        parts = [self._slice_statement(statement) for statement in reversed(reachable)]
        return [statement for part in reversed(parts) for statement in part]

    def _slice_statement(self, statement: ast.stmt) -> list[ast.stmt]:
        match statement:
            case ast.If(ast.Constant(value), body, orelse):
                return self.slice_block(body if value else orelse)
            case ast.If(ast.Compare(ast.Constant(int(left)), [operator], [ast.Constant(int(right))]), body, orelse):
                return self.slice_block(body if _COMPARISONS.get(type(operator), eq)(left, right) else orelse)
            case ast.While(ast.Constant(False)) | ast.For(iter=ast.List([]) | ast.Tuple([])):
                return []
            case ast.If(header, body, orelse) | ast.While(header, body, orelse) | ast.For(_, header, body, orelse):
                body, orelse = self.slice_block(body), self.slice_block(orelse)
                is_loop = not isinstance(statement, ast.If)
                if not orelse and all(is_loop and isinstance(inner, ast.Break | ast.Continue) for inner in body):
                    return []
                self._mark_live(header)
                return [statement.__replace__(body=body, orelse=orelse)]
            case ast.Try(body) | ast.With(_, body) if not self.slice_block(body):
                return []
            case ast.Assign([ast.Name(target)], ast.Name(source)) if target == source:
                return []
            case ast.Try() | ast.With() | ast.Match() | ast.Expr(ast.Yield() | ast.YieldFrom() | ast.Await()):
                pass
            case _ if isinstance(statement, EXIT_STATEMENTS):
                pass
            case _ if self.live_names.isdisjoint(find_modified_names(statement)):
                return []
        self._mark_live(statement)
        return [statement]

    def _mark_live(self, node: ast.AST) -> None:
        if node not in self._visited:
            self._visited.add(node)
            self.live_names |= find_names(node)
