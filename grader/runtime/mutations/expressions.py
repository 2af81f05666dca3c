"""Operators that replace, reorder or remove a part of an expression."""

import ast
from itertools import combinations, pairwise

from grader.models.edits import EditKind
from grader.runtime.mutations.editable_code import Node
from grader.runtime.mutations.scope import (
    NUMPY,
    REDUCTIONS,
    Replacements,
    Scope,
    get_function_name,
    get_number_kind,
)

_SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
}
_RELATED_SYMBOLS = {
    **{"+": ["-", "*"], "-": ["+"], "*": ["@", "/", "**", "+"], "/": ["*", "//"], "//": ["/", "%"], "%": ["//"]},
    **{"**": ["*"], "@": ["*"], "&": ["|"], "|": ["&"], "^": ["**"]},
    **{"<": ["<=", ">", ">=", "==", "!="], "<=": ["<", ">=", ">", "=="], "==": ["!=", "<=", ">=", "<", ">"]},
    **{">": [">=", "<", "<=", "==", "!="], ">=": [">", "<=", "<", "=="], "!=": ["==", "<", ">"]},
    **{"in": ["not in"], "not in": ["in"], "is": ["==", "is not"], "is not": ["!=", "is"]},
}
_RELATED_FUNCTIONS = """
    sum mean, mean median, mean std, average sum, std var, sum trace, trace diag, sum cumsum, any all,
    max min, max maximum, min minimum, maximum minimum, argmax argmin, max argmax, min argmin, sort argsort,
    ones zeros, ones eye, zeros empty, ones_like zeros_like empty_like, log log2 log10 log1p, exp log, sqrt square,
    abs square, dot outer multiply, matmul multiply outer, inv pinv, floor ceil round, int round float,
    hstack vstack column_stack, concatenate stack, where flatnonzero, nonzero flatnonzero, cov corrcoef,
    append extend, pop remove, index count, set sorted, list sorted, reversed sorted, len sum, any len, lower upper
"""
_FUNCTION_FAMILIES = [family.split() for family in _RELATED_FUNCTIONS.split(",")]
_AXIS_FUNCTIONS = REDUCTIONS | {"concatenate", "stack", "insert", "append", "delete", "sort", "argsort", "cumsum"}
_OPTIONS = {
    "keepdims=True": REDUCTIONS,
    "ddof=1": {"std", "var"},
    "bias=True": {"cov"},
    "rowvar=False": {"cov", "corrcoef"},
    "full_matrices=False": {"svd"},
    "reverse=True": {"sort", "sorted"},
    "dtype=float": {"array", "asarray", "full", "zeros_like", "empty_like", "ones_like"},
}


def change_comparison(scope: Scope, node: Node) -> Replacements:
    text = scope.code.get_operand
    match node:
        case ast.Compare(first, operators, others):
            symbols = [_SYMBOLS[type(operator)] for operator in operators]
            for index, symbol in enumerate(symbols):
                for other in _RELATED_SYMBOLS[symbol]:
                    pairs = zip([*symbols[:index], other, *symbols[index + 1 :]], map(text, others), strict=True)
                    yield EditKind.COMPARISON, node, f"({text(first)} {' '.join(map(' '.join, pairs))})"
        case ast.BoolOp(operator, values):
            is_and = isinstance(operator, ast.And)
            yield EditKind.CONDITION, node, f"({(' or ' if is_and else ' and ').join(map(text, values))})"
            yield EditKind.OPERATOR, node, f"({(' & ' if is_and else ' | ').join(map(text, values))})"
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield EditKind.CONDITION, node, text(operand)
        case ast.Constant(bool(value)):
            is_option = isinstance(scope.code.parents[node], ast.keyword)
            yield EditKind.OPTION if is_option else EditKind.CONSTANT, node, str(not value)


def change_operator(scope: Scope, node: Node) -> Replacements:
    text = scope.code.get_operand
    match node:
        case ast.BinOp(left, operator, right):
            for symbol in _RELATED_SYMBOLS.get(old_symbol := _SYMBOLS[type(operator)], []):
                kind = EditKind.SIGN if {old_symbol, symbol} == {"+", "-"} else EditKind.OPERATOR
                yield kind, node, f"({text(left)} {symbol} {text(right)})"
        case ast.UnaryOp(ast.USub(), operand):
            yield EditKind.SIGN, node, text(operand)
        case ast.AugAssign(target, operator, value):
            for symbol in _RELATED_SYMBOLS.get(old_symbol := _SYMBOLS[type(operator)], []):
                yield EditKind.OPERATOR, node, f"{text(target)} {symbol}= {text(value)}"
            yield EditKind.ASSIGNMENT, node, f"{text(target)} = {text(value)}"
            yield EditKind.COPY, node, f"{text(target)} = {text(target)} {old_symbol} {text(value)}"
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            if isinstance(scope.code.parents.get(node), ast.For | ast.While | ast.If):
                yield EditKind.ASSIGNMENT, node, f"{text(target)} += {text(value)}"
        case ast.Break() | ast.Continue():
            for keyword in "break", "continue":
                yield EditKind.CONTROL_FLOW, node, keyword


def change_function(scope: Scope, node: Node) -> Replacements:
    match node:
        case ast.BinOp(ast.Constant(1), ast.Div(), matrix) | ast.BinOp(matrix, ast.Pow(), ast.UnaryOp(ast.USub())):
            yield EditKind.FUNCTION, node, f"{NUMPY}.linalg.inv({scope.code.get_text(matrix)})"
        case ast.Call(ast.Attribute(attr="ones" | "zeros"), [shape]):
            yield EditKind.FUNCTION, node, f"{NUMPY}.eye(*{scope.code.get_operand(shape)})"
    if not isinstance(node, ast.Call) or not (name := get_function_name(node)):
        return
    prefix = scope.code.get_text(node.func).removesuffix(name)
    for other in dict.fromkeys(other for family in _FUNCTION_FAMILIES if name in family for other in family):
        if other != name:
            yield EditKind.FUNCTION, node.func, prefix + other
    if prefix in ("", "math.") and scope.uses_arrays and name not in ("len", "range", "zip", "enumerate"):
        yield EditKind.FUNCTION, node.func, f"{NUMPY}.{ {'max': 'maximum', 'min': 'minimum'}.get(name, name) }"


def change_options(scope: Scope, node: Node) -> Replacements:
    if not isinstance(node, ast.Call):
        return
    code, name = scope.code, get_function_name(node)
    arguments = {code.get_text(argument): argument for argument in node.keywords}
    prefix = [code.get_text(argument) for argument in node.args]

    def format_call(*keywords: str) -> str:
        return f"{code.get_operand(node.func)}({', '.join([*prefix, *keywords])})"

    for text, keyword in arguments.items():
        kind = EditKind.AXIS if keyword.arg == "axis" else EditKind.OPTION
        yield kind, node, format_call(*(other for other in arguments if other != text))
    present = {keyword.arg for keyword in node.keywords}
    if name in _AXIS_FUNCTIONS and "axis" not in present and scope.uses_arrays:
        for axis in 0, 1, -1:
            yield EditKind.AXIS, node, format_call(*arguments, f"axis={axis}")
    for option, functions in _OPTIONS.items():
        if name in functions and option.partition("=")[0] not in present:
            yield EditKind.OPTION, node, format_call(*arguments, option)


def swap_operands(scope: Scope, node: Node) -> Replacements:
    code, text = scope.code, scope.code.get_operand
    match node:
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.Mult):
            yield EditKind.ORDER, node, f"({text(right)} {_SYMBOLS[type(operator)]} {text(left)})"
        case ast.IfExp(test, body, other):
            yield EditKind.CONDITION, node, f"({text(other)} if {text(test)} else {text(body)})"
        case ast.Call(ast.Attribute(left, "dot"), [right]):
            yield EditKind.ORDER, node, f"{text(right)}.dot({text(left)})"
        case ast.Call(args=items) | ast.Tuple(items) | ast.List(items) if len(items) <= 6:
            for first, second in combinations(items, 2) if len(items) <= 3 else pairwise(items):
                yield EditKind.ORDER, node, code.swap_text(node, first, second)


def change_constant(scope: Scope, node: Node) -> Replacements:
    match node:
        case ast.Constant(bool()):
            pass
        case ast.Constant(int(value) | float(value)):
            kind = get_number_kind(scope, node)
            others = [value + 1, value - 1, 0, 1, -1] if isinstance(value, int) else [2 * value, value / 2, 0.0, 1.0]
            for other in others:
                if other != value:
                    yield kind, node, f"({other})"
            if kind is EditKind.CONSTANT and value:
                yield EditKind.SIGN, node, f"(-{value})"
            for name, exact_value in ("e", 2.718281828), ("pi", 3.141592654):
                if abs(value - exact_value) < 0.02:
                    yield kind, node, f"{NUMPY}.{name}"
        case ast.Tuple([]) | ast.List([]):
            yield EditKind.CONSTANT, node, "[]" if isinstance(node, ast.Tuple) else "()"
        case ast.Constant(str()) if isinstance(scope.code.parents[node], ast.Compare | ast.Dict):
            for string in scope.strings:
                yield EditKind.CONSTANT, node, repr(string)


def regroup_operands(scope: Scope, node: Node) -> Replacements:
    code, text = scope.code, scope.code.get_operand
    match node:
        case ast.BinOp(left, operator, right):
            symbol, head = _SYMBOLS[type(operator)], ""
            if isinstance(right, ast.BinOp):
                inner = f"({text(left)} {symbol} {text(right.left)})"
                yield EditKind.GROUPING, node, f"({inner} {_SYMBOLS[type(right.op)]} {text(right.right)})"
            if isinstance(left, ast.Call) and len(left.args) == 1 and not left.keywords:
                yield EditKind.GROUPING, node, f"{text(left.func)}({text(left.args[0])} {symbol} {text(right)})"
            while isinstance(left, ast.BinOp):  # a * b @ c - d becomes a * b @ (c - d), and then a * (b @ c - d)
                group, head = f"{text(left.right)}{head}", f" {_SYMBOLS[type(left.op)]} {text(left.right)}{head}"
                outer = f"{text(left.left)} {_SYMBOLS[type(left.op)]}"
                yield EditKind.GROUPING, node, f"({outer} ({group} {symbol} {text(right)}))"
                left = left.left
        case ast.Call(function, [ast.BinOp(left, operator, right)], []):
            yield EditKind.GROUPING, node, f"({text(function)}({text(left)}) {_SYMBOLS[type(operator)]} {text(right)})"
        case ast.UnaryOp(ast.USub(), ast.Call(function, [argument], [])):
            yield EditKind.GROUPING, node, f"{text(function)}(-{text(argument)})"
        case ast.Call(function, [ast.UnaryOp(ast.USub(), argument)], []):
            yield EditKind.GROUPING, node, f"(-{code.get_text(function)}({text(argument)}))"


def remove_step(scope: Scope, node: Node) -> Replacements:
    text = scope.code.get_operand
    match node:
        case ast.BinOp(left, _, right):
            yield EditKind.EXTRA_STEP, node, text(left)
            yield EditKind.EXTRA_STEP, node, text(right)
        case ast.BoolOp(operator, values):
            for value in values:
                rest = (text(other) for other in values if other is not value)
                yield EditKind.CONDITION, node, f"({f' {type(operator).__name__.lower()} '.join(rest)})"
        case ast.Call(ast.Attribute(value)) if not scope.code.get_text(value).startswith(("np", "numpy", "math")):
            yield EditKind.EXTRA_STEP, node, text(value)
        case ast.Call(args=[argument, *_]) if get_function_name(node) not in ("range", "len", "zip", "enumerate"):
            yield EditKind.EXTRA_STEP, node, text(argument)
        case ast.Subscript(value, ctx=ast.Load()):
            yield EditKind.EXTRA_STEP, node, text(value)
        case ast.If(test):
            yield EditKind.EXTRA_STEP, test, "False"
            yield EditKind.CONDITION, test, "True"
            yield EditKind.CONDITION, test, f"not {text(test)}"
        case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.Break() | ast.Continue() | ast.Assert():
            yield EditKind.EXTRA_STEP, node, "pass"


def change_variable(scope: Scope, node: Node) -> Replacements:
    """Replace a variable with another of the same rank or, where only its size is read, of any rank."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in scope.ranks:
        is_size = get_function_name(parent := scope.code.parents[node]) == "len" or getattr(parent, "attr", "") in (
            "shape",
            "size",
        )
        for name, rank in scope.ranks.items():
            if rank == scope.ranks[node.id] or (is_size and rank):
                yield EditKind.VARIABLE, node, name


def replace_undefined_name(scope: Scope, node: Node) -> Replacements:
    if isinstance(node, ast.Name) and node.id in scope.undefined_names:
        for name in scope.ranks:
            yield EditKind.VARIABLE, node, name


def compare_items(scope: Scope, node: Node) -> Replacements:
    """Compare one field of two records, not the whole records."""
    match node:
        case ast.Compare(left, [operator], [right]) if not scope.uses_arrays:
            text, symbol = scope.code.get_operand, _SYMBOLS[type(operator)]
            for index in 0, 1:
                yield EditKind.INDEX, node, f"({text(left)}[{index}] {symbol} {text(right)}[{index}])"


def generalize_constant(scope: Scope, node: Node) -> Replacements:
    """Replace a number with a variable or a size, as when it was copied from an example."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        kind = get_number_kind(scope, node)
        for size in scope.get_sizes() if kind is not EditKind.AXIS else ():
            yield kind, node, size
