"""Hash the subtrees of a statement, so that equivalent spellings of the same code give the same set of hashes."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from grader.runtime.fingerprinting.control_flow import normalize_block
from grader.runtime.fingerprinting.dead_code import list_nodes, remove_dead_code

type _Hashes = tuple[int, int, int, int]  # of a subtree cut at depth 0, 1 and 2, and of all of it

HELPER_LABEL = "helper"  # of every global name that the student defines, other than an exercise

_NEGATED: dict[type, type] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is, ast.GtE: ast.Lt, ast.LtE: ast.Gt}
_EMPTY_LITERALS = {"list": ast.List(), "tuple": ast.Tuple(), "dict": ast.Dict()}
_COMMUTATIVE = ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.Eq
_IGNORED_FIELDS = {"ctx", "type_comment", "annotation", "returns", "kind", "name", "type_params"}


def extract_features(statement: ast.stmt, label_global: Callable[[str], str]) -> set[int]:
    """Return the subtree hashes of `statement`. `label_global` gives the label of a name that is not a local.

    The hashes do not depend on local names, annotations, dead statements, the order of statements in a block or of
    commutative operands, the direction of a comparison or an `if`, variables that are assigned and read only once, or
    the forms of control flow that `normalize_block` unifies.
    """
    hasher = _Hasher(label_global)
    hasher.hash_node(statement)
    return hasher.features


class _Hasher:
    def __init__(self, label_global: Callable[[str], str]) -> None:
        self.features: set[int] = set()
        self._label_global = label_global
        self._local_labels: dict[str, str] = {}
        self._temporaries: dict[str, ast.expr] = {}

    def hash_node(self, node: ast.AST) -> _Hashes:
        match node:
            case ast.Name(name) if name in self._temporaries:
                with self._expand_temporary(name) as value:
                    return self.hash_node(value)
            case ast.Name(name):
                return self._combine(self._local_labels.get(name) or self._label_global(name), [])
            case ast.Constant(value):
                return self._combine(f"{type(value).__name__} {hash(value) if type(value) is int else value!r}", [])
            case ast.Attribute(value, attribute):
                return self._combine(f".{attribute}", [self.hash_node(value)])
            case ast.BinOp(left, operator, right):
                return self._hash_operation(type(operator), left, right)
            case ast.BoolOp(operator, operands):
                return self._combine(type(operator).__name__, sorted(map(self.hash_node, operands)))
            case ast.Call(ast.Name(name), [], []) if name in _EMPTY_LITERALS:
                return self.hash_node(_EMPTY_LITERALS[name])
            case ast.Call(ast.Name("range") as function, [ast.Constant(0), stop]):
                return self.hash_node(ast.Call(function, [stop]))
            case ast.Compare(left, [operator], [right]) if type(operator) in _NEGATED:
                return self._combine("not", [self._hash_operation(_NEGATED[type(operator)], left, right)])
            case ast.Compare(left, [operator], [right]):
                return self._hash_operation(type(operator), left, right)
            case ast.UnaryOp(ast.Not(), operand):
                return self._combine("not", [self.hash_node(operand)])
            case ast.AugAssign(target, operator, value):
                return self._combine("=", [self.hash_node(target), self._hash_operation(type(operator), target, value)])
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._combine("=", [self.hash_node(target), self.hash_node(value)])
            case ast.If(test, body, orelse):
                return self._hash_branches(test, self._hash_block(body), self._hash_block(orelse))
            case ast.IfExp(test, if_true, if_false):
                return self._hash_branches(test, self.hash_node(if_true), self.hash_node(if_false))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self._hash_function(node)
        return self._hash_fields(node)

    @contextmanager
    def _expand_temporary(self, name: str) -> Iterator[ast.expr]:
        """Yield the value of `name`, which is not expanded again meanwhile, so that `a = b; b = a` terminates."""
        value = self._temporaries.pop(name)
        yield value
        self._temporaries[name] = value

    def _hash_fields(self, node: ast.AST) -> _Hashes:
        children = []
        for field, value in ast.iter_fields(node):
            if isinstance(value, ast.AST) and field not in _IGNORED_FIELDS:
                children.append(self.hash_node(value))
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                children.append(self._hash_block(value))
            elif isinstance(value, list):
                children += [self.hash_node(item) for item in value if isinstance(item, ast.AST)]
        return self._combine(f"{node.arg}=" if isinstance(node, ast.keyword) else type(node).__name__, children)

    def _hash_operation(self, operator: type, left: ast.expr, right: ast.expr) -> _Hashes:
        if operator is ast.Gt:
            return self._hash_operation(ast.Lt, right, left)
        operands = [self.hash_node(left), self.hash_node(right)]
        return self._combine(operator.__name__, sorted(operands) if operator in _COMMUTATIVE else operands)

    def _hash_branches(self, test: ast.expr, if_true: _Hashes, if_false: _Hashes) -> _Hashes:
        match test:
            case ast.Name(name) if name in self._temporaries:
                with self._expand_temporary(name) as value:
                    return self._hash_branches(value, if_true, if_false)
            case ast.UnaryOp(ast.Not(), operand):
                return self._hash_branches(operand, if_false, if_true)
            case ast.Compare(left, [operator], [right]) if type(operator) in _NEGATED:
                return self._combine(
                    "if", [self._hash_operation(_NEGATED[type(operator)], left, right), if_false, if_true]
                )
        return self._combine("if", [self.hash_node(test), if_true, if_false])

    def _hash_block(self, block: list[ast.stmt]) -> _Hashes:
        kept = (s for s in block if _get_assigned_name(s) not in self._temporaries and not _is_no_op(s))
        return self._combine("block", sorted(map(self.hash_node, kept)))

    def _hash_function(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> _Hashes:
        body = normalize_block(remove_dead_code(function))
        nodes = [node for statement in body for node in list_nodes(statement)]
        stores = Counter(_find_bound_names(nodes))
        loads = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        parameters = [node.arg for node in list_nodes(function.args) if isinstance(node, ast.arg)]
        if self._is_wrapper(body, parameters):
            return self._combine("def", [])
        outer_scope = self._local_labels, self._temporaries
        self._local_labels = self._local_labels | dict.fromkeys(stores, "local")
        self._local_labels |= {name: f"parameter {index}" for index, name in enumerate(parameters)}
        self._temporaries = {n: v for n, v in self._temporaries.items() if n not in stores and n not in parameters}
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and (name := _get_assigned_name(node)):
                is_alias = isinstance(node.value, ast.Name | ast.Constant)
                if stores[name] == 1 and name not in parameters and (loads[name] == 1 or is_alias):
                    self._temporaries[name] = node.value
        hashes = self._combine("def", [self._hash_block(body)])
        self._local_labels, self._temporaries = outer_scope
        return hashes

    def _is_wrapper(self, body: list[ast.stmt], parameters: list[str]) -> bool:
        """Return whether `body` only passes `parameters` on to a helper, which then supplies the answer's features."""
        match body:
            case [ast.Return(ast.Call(ast.Name(callee), arguments))] | [
                ast.Assign(_, ast.Call(ast.Name(callee), arguments)),
                ast.Return(ast.Name()),
            ]:
                return self._label_global(callee) == HELPER_LABEL and list(map(ast.unparse, arguments)) == parameters
        return False

    def _combine(self, label: str, children: list[_Hashes]) -> _Hashes:
        root = hash(label)
        if not children:
            return root, root, root, root
        roots, shallow, _, complete = zip(*children, strict=True)
        hashes = root, hash((root, roots)), hash((root, shallow)), hash((root, complete))
        self.features.update(hashes[1:])
        return hashes


def _get_assigned_name(statement: ast.AST) -> str:
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return ""


def _is_no_op(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Pass) or isinstance(statement, ast.Expr) and type(statement.value) is ast.Constant


def _find_bound_names(nodes: Iterable[ast.AST]) -> Iterable[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.FunctionDef | ast.ExceptHandler) and node.name:
            yield node.name
