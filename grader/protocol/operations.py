"""The operations that a proxy can request on an object in the sandbox process, by special method name."""

import builtins
import copy
import operator
from collections.abc import Callable
from typing import Any

from grader.checks.adapters import from_canonical_value
from grader.checks.values import to_canonical_value

RECEIVER_OBJECT = "receiver"  # first item of a handle that refers back to one of the receiver's own objects
GET_DATA = "get_data"
LIST_CLASSES = "list_classes"

_ARITHMETIC_NAMES = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]
_BUILTIN_NAMES = ["len", "next", "bool", "int", "float", "abs", "round", "hash", "repr", "str", "format"]


def list_classes(class_: type) -> tuple[tuple[str, str], ...]:
    """Return the module and the name of each class in the MRO of `class_`."""
    return tuple((str(base.__module__), base.__name__) for base in class_.__mro__)


def _reflect_operands(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda right, left: function(left, right)


def _create_iterator(value: Any) -> Any:
    """Return an iterator or, to save a round trip for each item of a standard container, a list."""
    is_container = type(value).__module__ in ("builtins", "collections") and hasattr(value, "__len__")
    return list(value) if is_container else iter(value)


# A test may apply these to its expected value, so forwarding them could let the student's code decide the verdict.
BINARY_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in ["eq", "ne", "lt", "le", "gt", "ge", "contains"]},
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in _ARITHMETIC_NAMES},
    **{f"__r{name}__": _reflect_operands(getattr(operator, f"__{name}__")) for name in _ARITHMETIC_NAMES},
}

# A proxy has one of these only if the type of its object does.
SPECIAL_METHODS: dict[str, Callable[..., Any]] = {
    **BINARY_OPERATORS,
    **{f"__{name}__": getattr(operator, name) for name in ["call", "getitem", "setitem", "delitem", "neg", "index"]},
    **{f"__{name}__": getattr(builtins, name) for name in _BUILTIN_NAMES},
    "__iter__": _create_iterator,
    "__enter__": lambda value: value.__enter__(),
    "__exit__": lambda value: value.__exit__(None, None, None),
    "__instancecheck__": lambda class_, value: isinstance(value, class_),
    "__subclasscheck__": lambda class_, subclass: issubclass(subclass, class_),
    "__array__": lambda value: value.__array__(),
}

OPERATIONS: dict[str, Callable[..., Any]] = {
    **SPECIAL_METHODS,
    "__getattr__": getattr,
    "__setattr__": setattr,
    "__delattr__": delattr,
    "__copy__": copy.copy,
    "__deepcopy__": copy.deepcopy,
    LIST_CLASSES: list_classes,
    GET_DATA: lambda value: from_canonical_value(to_canonical_value(value)),
}
