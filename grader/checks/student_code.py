"""Inspect the code that a student has run, in a notebook or under pytest."""

import ast
import builtins
import importlib.util
import inspect
import linecache
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from grader.checks.failures import CallResult
from grader.checks.values import describe_type, to_canonical_value


class StudentCode:
    """The global names of the notebook or script, and of the assignment's modules."""

    def __init__(self, namespace: dict[str, Any], module_names: Sequence[str] = ()) -> None:
        self._modules = [sys.modules[name] for name in module_names if name in sys.modules]
        self._namespaces = [namespace, *map(vars, self._modules)]
        values = (value for namespace in self._namespaces for value in list(namespace.values()))
        self._filenames = {code.co_filename for value in values for code in self._list_code_objects(value)}

    def locate(self, filename: str, line: int) -> str:
        """Return a line's number and text, or "" if it is not the student's."""
        if filename not in self._filenames:
            return ""
        prefix = f"{Path(filename).name}, " if any(module.__file__ == filename for module in self._modules) else ""
        return f"{prefix}line {line}: {linecache.getline(filename, line).strip()}"

    def find_used_names(self, answer: Any) -> list[str]:
        """Return the names that `answer` refers to, directly or through the student's other functions."""
        return list(dict.fromkeys(name for code in self._list_reachable_code(answer) for name in code.co_names))

    def explain_reused_name(self, answer: Any, result: CallResult) -> str:
        """Return an explanation if the exception in `result` comes from a variable that hides a function."""
        is_call_error = "TypeError" in result.raised and result.message.endswith("is not callable")
        if not is_call_error and "UnboundLocalError" not in result.raised:
            return ""
        local_names = {name for code in self._list_reachable_code(answer) for name in code.co_varnames}
        for name in re.findall(r"(?<![\w.])(\w+)\(", result.location):
            values = [namespace[name] for namespace in self._namespaces if name in namespace]
            if name in local_names and (hasattr(builtins, name) or any(map(callable, values))):
                return f"Your variable `{name}` hides the function with that name. Rename the variable."
            if name not in local_names and values and not any(map(callable, values)):
                return describe_reused_name(name, values[0])
        return ""

    def _list_code_objects(self, value: Any) -> Iterator[CodeType]:
        """Yield the code of a function, or of the methods of a class, that the student wrote."""
        members = [m for base in value.__mro__ for m in vars(base).values()] if isinstance(value, type) else [value]
        for member in members:
            if type(member).__module__ in ("builtins", "functools"):  # a decorated function
                member = getattr(member, "fget", None) or getattr(member, "__wrapped__", member)
            if type(member) is FunctionType and any(member.__globals__ is other for other in self._namespaces):
                yield member.__code__

    def _list_reachable_code(self, answer: Any) -> list[CodeType]:
        code_objects = list(self._list_code_objects(answer))
        for code in code_objects:
            values = [namespace.get(name) for name in code.co_names for namespace in self._namespaces]
            found = [other for value in values for other in self._list_code_objects(value)]
            found += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            code_objects += [other for other in dict.fromkeys(found) if other not in code_objects]
        return code_objects


def describe_reused_name(name: str, value: Any) -> str:
    return (
        f"`{name}` is now {describe_type(to_canonical_value(value))}, not a function: a line such as `{name} = ...` "
        "reuses its name. Rename that variable. In a notebook, then restart the kernel and run the cells again."
    )


def explain_remaining_stub(answer: Any) -> str:
    """Return advice if the function `answer`, which raises NotImplementedError, has other statements too."""
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(answer))).body[0]
    except (OSError, TypeError, SyntaxError):
        return ""
    if not isinstance(node, ast.FunctionDef) or len(node.body) <= 1 + (ast.get_docstring(node) is not None):
        return ""
    return "It stops at `raise NotImplementedError()`. If you have written your answer, delete that line."


class ModuleReloader:
    """Keeps a notebook's imported modules up to date with the files that the student edits."""

    def __init__(self, module_names: Sequence[str]) -> None:
        self._module_names = module_names  # each after the modules that it imports
        self._sources: list[bytes] = []

    def reload_if_changed(self, namespace: dict[str, Any]) -> None:
        """Reload the modules, and rebind the functions and classes that `namespace` imported from them."""
        modules = [sys.modules[name] for name in self._module_names if name in sys.modules]
        sources = [Path(module.__file__).read_bytes() for module in modules if module.__file__]
        if sources == self._sources:
            return
        for module in modules:
            # The bytecode cache misses an edit that keeps the file's size and is made within the same second.
            if module.__file__:
                Path(importlib.util.cache_from_source(module.__file__)).unlink(missing_ok=True)
            importlib.reload(module)
        linecache.checkcache()
        for key, value in list(namespace.items()):
            if isinstance(value, FunctionType | type) and value.__module__ in self._module_names:
                namespace[key] = getattr(sys.modules[value.__module__], value.__name__, value)
        self._sources = sources
