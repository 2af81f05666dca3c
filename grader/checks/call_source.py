"""Write an example's call as code that a student can paste and run."""

import ast
import builtins
import inspect
import linecache
import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from types import FunctionType
from typing import Any

import numpy as np

from grader.checks.values import describe_type, to_canonical_value

MAX_SOURCE_ITEM_COUNT = 200  # in one array or container; a larger one is only described


def get_parameter_names(function: Any) -> tuple[str, ...]:
    """Return the names of the positional parameters, or () if some of them cannot be passed by keyword."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:  # it has no signature, or an annotation that cannot be evaluated
        return ()
    if any(parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL) for parameter in parameters):
        return ()
    return tuple(parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD)


def format_call_source(
    name: str, args: Sequence[Any], kwargs: Mapping[str, Any], parameter_names: Sequence[str], shows_functions: bool
) -> str:
    """Return the call, after any imports and definitions that it needs. It assumes that `np` is imported."""
    if len(args) <= len(parameter_names):
        args, kwargs = (), {**dict(zip(parameter_names, args, strict=False)), **kwargs}
    writer = _SourceWriter(shows_functions)
    arguments = [*map(writer.format, args), *(f"{key}={writer.format(value)}" for key, value in kwargs.items())]
    return "\n".join([*dict.fromkeys(writer.preamble), f"{name}({', '.join(arguments)})"])


def format_use_source(name: str, use: Any) -> str:
    """Return the code that applies the `use=` function to the answer `name`, or "" if its source is unavailable."""
    writer = _SourceWriter(shows_functions=True)
    function = writer.format(inspect.unwrap(use))
    if function.startswith("lambda"):
        function = f"({function})"
    return "" if function.startswith("<") else "\n".join([*writer.preamble, f"{function}({name})"])


class _SourceWriter:
    """Formats values as expressions, and collects in `preamble` the statements that those need."""

    def __init__(self, shows_functions: bool) -> None:
        self.shows_functions = shows_functions
        self.preamble: list[str] = []
        self._defined_names: set[str] = set()

    def format(self, value: Any) -> str:
        text = self._format_function(value) if callable(value) else self._format_data(value)
        return text or f"<{describe_type(to_canonical_value(value))}>"

    def _format_data(self, value: Any) -> str:
        shape = [len(value)] if isinstance(value, list | tuple | set | dict) else getattr(value, "shape", ())
        if math.prod(shape) > MAX_SOURCE_ITEM_COUNT:
            return ""
        if isinstance(value, np.generic) and value.dtype.kind not in "mM":
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
        if value is None or isinstance(value, int | float | complex | str | bytes | range | slice):
            return repr(value)
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.format(key)}: {self.format(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list | tuple | set):
            items = ", ".join(map(self.format, value))
            if isinstance(value, set):
                return f"{{{items}}}" if value else "set()"
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, np.ndarray):
            dtype = "" if value.dtype.name in ("float64", "int64", "bool") or value.dtype.kind == "U" else value.dtype
            if not value.size:
                return f"np.empty({value.shape}, dtype='{value.dtype}')"
            items = self.format((value.astype(str) if value.dtype.kind in "mM" else value).tolist())
            return f"np.array({items}, dtype='{dtype}')" if dtype != "" else f"np.array({items})"
        if isinstance(value, np.random.Generator):
            seed = getattr(value.bit_generator.seed_seq, "entropy", None)
            is_unused = ascii(np.random.default_rng(seed).bit_generator.state) == ascii(value.bit_generator.state)
            return f"np.random.default_rng({seed})" if is_unused else ""
        return self._format_library_object(value)

    def _format_library_object(self, value: Any) -> str:
        library, type_name = type(value).__module__.partition(".")[0], type(value).__name__
        if isinstance(value, PurePath):
            self.preamble.append("from pathlib import Path")
            return f"Path({value.as_posix()!r})"
        if library == "datetime":
            self.preamble.append("import datetime")
            return repr(value)
        if library == "torch" and type_name == "Tensor":
            self.preamble.append("import torch")
            gradient = ", requires_grad=True" * value.requires_grad
            return f"torch.tensor({self.format(value.tolist())}, dtype={value.dtype}{gradient})"
        if library == "scipy" and hasattr(value, "toarray"):
            self.preamble.append("import scipy.sparse")
            return f"scipy.sparse.{type_name}({self.format(value.toarray())})"
        if library == "pandas":
            self.preamble.append("import pandas as pd")
            return self._format_pandas_object(value, type_name)
        return ""

    def _format_pandas_object(self, value: Any, type_name: str) -> str:
        if type_name not in ("DataFrame", "Series"):
            scalars = {"NAType": "pd.NA", "NaTType": "pd.NaT"}
            return f"pd.{value!r}" if type_name in ("Timestamp", "Timedelta", "Period") else scalars.get(type_name, "")
        labels = value.index.tolist()
        index = "" if labels == list(range(len(labels))) else f", index={self.format(labels)}"
        if type_name == "Series":
            name = "" if value.name is None else f", name={self.format(value.name)}"
            return f"pd.Series({self._format_column(value)}{index}{name})"
        columns = ", ".join(f"{self.format(label)}: {self._format_column(column)}" for label, column in value.items())
        return f"pd.DataFrame({{{columns}}}{index})"

    def _format_column(self, column: Any) -> str:
        items, dtype = self.format(column.tolist()), str(column.dtype)
        if dtype == "category":
            return f"pd.Categorical({items}, {self.format(column.cat.categories.tolist())}, {column.cat.ordered})"
        is_inferred = dtype in ("float64", "int64", "bool", "str", "object")
        return items if is_inferred else f"pd.array({items}, {dtype!r})"

    def _format_function(self, function: Any) -> str:
        name, module = getattr(function, "__name__", ""), getattr(function, "__module__", None)
        if getattr(builtins, name, None) is function:
            return name
        if getattr(np, name, None) is function:
            return f"np.{name}"
        if not self.shows_functions:
            return ""
        if module != "__main__" and getattr(sys.modules.get(module or ""), name, None) is function:
            self.preamble.append(f"from {module} import {name}")
            return name
        node = _find_definition(function) if isinstance(function, FunctionType) else None
        if node is None:
            return ""
        variables = inspect.getclosurevars(function)
        for key, value in {**variables.globals, **variables.nonlocals}.items():
            if inspect.ismodule(value) or key in self._defined_names:
                continue
            self._defined_names.add(key)
            if value is not function and (text := self.format(value)) != key:
                self.preamble.append(f"{key} = {text}")
        if isinstance(node, ast.Lambda):
            return ast.unparse(node)
        self.preamble.append(ast.unparse(node))
        return name


def _find_definition(function: FunctionType) -> ast.AST | None:
    """Return the `def` or `lambda` that created `function`, if its source is available."""
    code = function.__code__
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    nodes = [
        n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda) and n.lineno == code.co_firstlineno
    ]
    if len(nodes) > 1:  # several lambdas start on this line
        starts = {(line, column) for line, _, column, _ in code.co_positions()}
        nodes = [n for n in nodes if isinstance(n, ast.Lambda) and (n.body.lineno, n.body.col_offset) in starts]
    return nodes[0] if len(nodes) == 1 else None
