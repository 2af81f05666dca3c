"""What operators know about the variables of a statement, and about the role of a node in it."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.models.edits import EditKind
from grader.runtime.mutations.editable_code import EditableCode, Node

NUMPY = "__numpy__"  # the name under which edits call NumPy, whatever the student imported
REDUCTIONS = {"sum", "mean", "average", "median", "std", "var", "max", "min", "argmax", "argmin", "any", "all", "norm"}


type Replacements = Iterator[tuple[EditKind, Node, str]]


class Scope(NamedTuple):
    """What one failing call showed about a statement."""

    code: EditableCode
    executed_lines: Collection[int]  # of the normalised text
    ranks: Mapping[str, int | None]  # each local variable's number of dimensions; None unless a number or a sequence
    parameters: Sequence[str]
    strings: Sequence[str]  # the string arguments of the public cases
    uses_arrays: bool
    empty_names: Collection[str]  # the parameters that were given an empty sequence
    undefined_names: Collection[str]  # those that raised NameError

    def get_names(self, *ranks: int) -> list[str]:
        return [name for name, rank in self.ranks.items() if rank in ranks]

    def get_sizes(self) -> list[str]:
        """Return expressions for the scalar variables and for the dimensions of the parameters."""
        lengths = [f"len({name})" for name in self.parameters if self.ranks.get(name)]
        widths = [f"{name}.shape[1]" for name in self.parameters if self.ranks.get(name) == 2]
        return [*lengths[:3], *self.get_names(0), *widths[:1]]

    def get_unread_names(self) -> list[str]:
        """Return the variables that are assigned but never read."""
        return [name for name in self.ranks if name not in self.code.read_names and not name.startswith("_")]


def get_function_name(node: ast.AST | None) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def is_result(scope: Scope, node: Node) -> bool:
    """Return whether `node` is computed and then assigned, returned or collected."""
    if not isinstance(node, ast.expr) or isinstance(node, ast.Tuple | ast.List | ast.Dict | ast.Constant):
        return False
    match parent := scope.code.parents.get(node):
        case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.AnnAssign(value=value) | ast.Return(value):
            return node is value
        case ast.ListComp(element) | ast.GeneratorExp(element):
            return node is element
        case ast.Tuple(ctx=ast.Load()):
            return isinstance(scope.code.parents.get(parent), ast.Return | ast.Assign)
        case ast.Call(args=[argument]):
            return node is argument and get_function_name(parent) == "append"
    return False


def is_term(scope: Scope, node: Node) -> bool:
    parent = scope.code.parents.get(node)
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)


def is_variable(scope: Scope, node: Node) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in scope.ranks


def get_number_kind(scope: Scope, node: Node) -> EditKind:
    """Return the role of the number `node`: an axis, an index or any other constant."""
    parent = scope.code.parents.get(node)
    while isinstance(parent, ast.UnaryOp | ast.BinOp | ast.Tuple):
        node, parent = parent, scope.code.parents.get(parent)
    match parent:
        case ast.keyword("axis") | ast.Subscript(ast.Attribute(attr="shape")):
            return EditKind.AXIS
        case ast.Call(args=[*_, last]) if last is node and get_function_name(parent) in REDUCTIONS - {"max", "min"}:
            return EditKind.AXIS
        case ast.Slice():
            return EditKind.INDEX
        case ast.Subscript(slice=index) if index is node:
            return EditKind.INDEX
    return EditKind.INDEX if get_function_name(parent) in ("range", "arange", "enumerate") else EditKind.CONSTANT
