"""What one top-level statement does with global names. Where that is uncertain, the result overstates it."""

import ast
import builtins
import inspect
import re
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

_WARNING_TYPES = {"Warning", "RuntimeWarning"}
# These settings matter only to code that catches what they raise, so they count as storing to the exception's name.
_RAISED_TYPES = {"seterr": {"FloatingPointError"}, "simplefilter": _WARNING_TYPES, "filterwarnings": _WARNING_TYPES}
# The first argument of these functions, and these keyword arguments, must be a function or a class.
_HIGHER_ORDER_FUNCTIONS = {"map", "filter", "reduce", "partial", "vectorize", "apply_along_axis", "astype", "minimize"}
_CALLABLE_KEYWORDS = {"key", "dtype"}
_MODULE_HOOKS = {"__all__", "__getattr__"}  # Python itself looks them up
_DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CHILD_FIELDS = {
    node_type: [name for name in node_type._fields if name not in ("ctx", "op", "ops", "id", "attr")]
    for node_type in vars(ast).values()
    if isinstance(node_type, type) and issubclass(node_type, ast.AST) and node_type is not ast.Constant
}
_RECORDED_TYPES = {ast.Name, ast.MatchAs, ast.Call, ast.Assign, ast.AugAssign, ast.For, ast.Expr, ast.Global}
_RECORDED_TYPES |= {ast.Import, ast.ImportFrom, *_DEFINITION_TYPES}


@dataclass
class NameUsage:
    binds: set[str] = field(default_factory=set)
    data: set[str] = field(default_factory=set)  # bound to a value that later code may mutate
    uses: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)  # as in `name(...)`, `map(name, items)` or `key=name`
    attributes: set[tuple[str, str]] = field(default_factory=set)  # as in `name.attribute`
    mentions: set[str] = field(default_factory=set)  # every name, attribute and imported module
    stores: set[str] = field(default_factory=set)  # as in `table[i] = ...` or `global table`
    may_mutate: set[str] = field(default_factory=set)  # as in `table.append(...)` or `fill(table)`
    imports: set[str] = field(default_factory=set)  # dotted names; a relative one starts with a dot
    is_function: bool = False  # it has no effect until it is called
    is_deferred: bool = False  # a function or class, decorated or not: it uses its names after the load
    is_definition: bool = False  # a function, an import or a constant
    is_stub: bool = False  # `name = None`, or a function that only raises NotImplementedError
    is_literal: bool = False  # it assigns a constant, or a list, tuple or set of constants
    is_always_needed: bool = False  # it binds names that are not known before it runs
    imports_all_names: bool = False  # `from module import *` or `%pylab`
    is_exit: bool = False  # Python never runs what follows it, as with `sys.exit()` or `raise`
    needs_shell: bool = False

    def refers_to_file(self, module_name: str) -> bool:
        """Return whether the statement may import or open the file of the module `module_name`."""
        return module_name in self.mentions or "__file__" in self.mentions


def find_name_usage(statement: ast.stmt, code: CodeType) -> NameUsage:
    """Analyse `statement`, of which `code` is the compiled form."""
    usage, codes = NameUsage(), [code]
    for nested_code in codes:
        usage.mentions.update(nested_code.co_names)
        codes += [constant for constant in nested_code.co_consts if isinstance(constant, CodeType)]
    _classify_statement(statement, usage)
    nodes: list[Any] = [statement]
    for node in nodes:  # several times faster than ast.walk, which would cost more than running the answers
        node_type = type(node)
        if node_type is ast.Name and type(node.ctx) is ast.Load:
            usage.uses.add(node.id)
        elif node_type is list:
            nodes += node
        elif node_type in _CHILD_FIELDS:
            nodes += [getattr(node, name) for name in _CHILD_FIELDS[node_type]]
            if node_type in _RECORDED_TYPES or type(getattr(node, "ctx", None)) in (ast.Store, ast.Del):
                _record_node(node, usage)
            elif node_type is ast.Attribute and type(node.value) is ast.Name:
                usage.attributes.add((node.value.id, node.attr))
    for names in usage.uses, usage.calls, usage.stores, usage.may_mutate:
        names &= usage.mentions  # the compiler has already removed the local names
    is_named = isinstance(statement, _DEFINITION_TYPES)
    usage.is_deferred = is_named or usage.is_function
    usage.binds = {statement.name} if isinstance(statement, _DEFINITION_TYPES) else usage.binds & set(code.co_names)
    usage.data = set() if usage.is_definition or is_named else usage.data & usage.binds
    usage.is_always_needed |= not _MODULE_HOOKS.isdisjoint(usage.binds)
    match statement:
        case ast.ClassDef(body=body) if "classmethod" in usage.uses or any(hasattr(s, "targets") for s in body):
            usage.data = usage.binds  # the class itself holds values
        case ast.FunctionDef(body=[ast.Raise()] | [ast.Expr(ast.Constant()), ast.Raise()]):
            usage.is_stub = "NotImplementedError" in usage.uses
        case ast.Assign(value=ast.Constant(None)):
            usage.is_stub = True
    if "get_ipython" in usage.uses:  # a magic's code is in its string arguments
        strings = (node.value for node in nodes if type(node) is ast.Constant and isinstance(node.value, str))
        words = set(re.findall(r"\w+", " ".join(strings)))
        usage.uses |= words
        usage.mentions |= words
    if "pylab" in usage.mentions:
        usage.mentions.add("pyplot")
    if not usage.is_function:
        usage.may_mutate |= usage.uses
        usage.stores.update(*(_RAISED_TYPES.get(name, ()) for name in usage.mentions))
        usage.is_always_needed |= bool(usage.uses & {"exec", "globals"}) or "setrecursionlimit" in usage.mentions
    usage.needs_shell = bool(
        usage.uses & {"get_ipython", "display"}
        or any(module.partition(".")[0] == "IPython" for module in usage.imports)
        or code.co_flags & inspect.CO_COROUTINE
    )
    return usage


def _classify_statement(statement: ast.stmt, usage: NameUsage) -> None:
    match statement:
        case ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[]):
            usage.is_function = True
            usage.is_definition = not any(isinstance(default, ast.Call) for default in statement.args.defaults)
        case ast.Raise() | ast.Assert(ast.Constant(False | 0)):
            usage.is_exit = True
        case ast.Expr(ast.Call(ast.Name("exit" | "quit") | ast.Attribute(ast.Name("sys" | "os"), "exit" | "_exit"))):
            usage.is_exit = True
        case ast.ImportFrom(names=[ast.alias("*")]):
            usage.is_definition = usage.imports_all_names = True
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            usage.is_definition = True
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), value=value):
            usage.is_function = isinstance(value, ast.Lambda)
            usage.is_definition = isinstance(value, ast.Lambda | ast.Constant)
            usage.is_literal = all(isinstance(item, ast.Constant) for item in getattr(value, "elts", [value]))


def _record_node(node: ast.AST, usage: NameUsage) -> None:
    if type(node) is ast.Call:
        usage.calls.update(_find_callback_names(node))
    match node:
        case ast.Name(name, ast.Del()):
            usage.binds.add(name)
            usage.uses.add(name)
        case ast.Name(name) | ast.MatchAs(name=str(name)):
            usage.binds.add(name)
            usage.data.add(name)
        case ast.Call(ast.Name("setattr"), [target, *_]):
            usage.stores.add(_get_base_name(target))
        case ast.Call(ast.Name(function), arguments, keywords):
            usage.calls.add(function)
            if not hasattr(builtins, function):
                usage.may_mutate.update(map(_get_base_name, [*arguments, *(keyword.value for keyword in keywords)]))
        case ast.Call(function):
            usage.may_mutate.add(_get_base_name(function))
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            usage.stores.add(_get_base_name(node))
        case ast.Assign(value=source) | ast.For(iter=source):  # an alias of the same object
            usage.may_mutate.add(_get_base_name(source))
        case ast.AugAssign(ast.Name(name)):
            usage.uses.add(name)
            usage.may_mutate.add(name)
        case ast.Expr(ast.Call(args=arguments)):
            usage.may_mutate.update(map(_get_base_name, arguments))
        case ast.Global(names):
            usage.stores.update(names)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            usage.binds.add(name)
            decorators = (getattr(decorator, "func", decorator) for decorator in node.decorator_list)
            usage.stores.update(_get_base_name(d) for d in decorators if getattr(d, "attr", "") == "register")
        case ast.Import(aliases):
            usage.binds.update(alias.asname or alias.name.partition(".")[0] for alias in aliases)
            usage.imports.update(alias.name for alias in aliases)
        case ast.ImportFrom(module, aliases, level):
            usage.binds.update(alias.asname or alias.name for alias in aliases)
            usage.imports.update(f"{'.' * level}{module or ''}.{alias.name}" for alias in aliases)
            usage.is_always_needed |= aliases[0].name == "*"


def _find_callback_names(call: ast.Call) -> list[str]:
    function_name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    arguments = call.args[:1] if function_name in _HIGHER_ORDER_FUNCTIONS else []
    arguments += [keyword.value for keyword in call.keywords if keyword.arg in _CALLABLE_KEYWORDS]
    return [argument.id for argument in arguments if type(argument) is ast.Name]


def _get_base_name(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
