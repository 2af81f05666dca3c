"""Proxies through which hidden tests use the objects in a sandbox process.

Everything that a proxy knows about its object is untrusted. A proxy never makes this process import a module, and never
offers an attribute that a library would treat as a pointer.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn, Protocol

import numpy as np

from grader.checks.failures import CallResult
from grader.protocol.operations import BINARY_OPERATORS, GET_DATA, LIST_CLASSES, SPECIAL_METHODS

MAX_CLASS_COUNT = 50  # of the MRO that the process reports

# Other special attributes, such as `__array_interface__`, are never read from the sandbox.
_READABLE_SPECIAL_ATTRIBUTES = re.compile(r"__(name|qualname|dict|dataclass_fields|sklearn_\w+)__")
_STANDARD_PACKAGES = ("builtins", "collections", "decimal", "fractions", "numbers")


class RemoteError(Exception):
    """Mixed into the class of an exception that the student's code raised."""

    result: CallResult


class RemoteAttributeError(AttributeError):
    """A test asked for an attribute that the student's object lacks. The message is the attribute's name."""


class ObjectHost(Protocol):
    """What a proxy needs from the connection to the process that holds its object."""

    forwarded_operators: Collection[str]

    def request_operation(self, handle: int | None, name: str, /, *args: Any, **kwargs: Any) -> Any: ...


class RemoteObject:
    """A function, class or object in the sandbox process. The handle None is the student's module."""

    __slots__ = ("__weakref__", "_remote_handle", "_remote_host")
    _remote_handle: int | None
    _remote_host: ObjectHost

    def __init__(self, host: ObjectHost, handle: int | None) -> None:
        object.__setattr__(self, "_remote_host", host)
        object.__setattr__(self, "_remote_handle", handle)

    def __getattr__(self, name: str) -> Any:
        if (name.startswith("__") and not _READABLE_SPECIAL_ATTRIBUTES.fullmatch(name)) or name == "_as_parameter_":
            raise AttributeError(name)
        try:
            return _request_operation(self, "__getattr__", name)
        except AttributeError:
            raise RemoteAttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        _request_operation(self, "__setattr__", name, value)

    def __delattr__(self, name: str) -> None:
        _request_operation(self, "__delattr__", name)

    def __copy__(self) -> Any:
        return _request_operation(self, "__copy__")

    def __deepcopy__(self, memo: Any) -> Any:
        return _request_operation(self, "__deepcopy__")


def is_proxy(value: Any) -> bool:
    return issubclass(type(value), RemoteObject)


def fetch_data(proxy: RemoteObject) -> Any:
    """Return the object as plain data, such as a dict for a Counter, or `proxy` itself if it is not data."""
    return _request_operation(proxy, GET_DATA)


@lru_cache(maxsize=256)
def build_proxy_type(
    classes: tuple[tuple[str, str], ...], method_names: tuple[str, ...], packages: Collection[str]
) -> type[RemoteObject]:
    """Return the proxy class for objects with the given MRO (as module and class names) and special methods.

    `isinstance` accepts its instances for each of `classes` that is loaded from `packages` or is a standard data type.
    """
    name = re.sub(r"\W", "", classes[0][1])[:40]
    namespace: dict[str, Any] = {method: _build_method(method) for method in method_names if method in SPECIAL_METHODS}
    namespace["__class__"] = property(lambda proxy: _find_local_class(name, classes, packages) or type(proxy))
    namespace["__doc__"] = property(lambda proxy: _request_operation(proxy, "__getattr__", "__doc__"))
    if ("builtins", "type") in classes:  # `issubclass` follows this attribute
        namespace["__bases__"] = property(lambda proxy: _find_local_bases(proxy, packages))
    return type(name, (RemoteObject,), {"__slots__": (), "__hash__": object.__hash__, **namespace})


def _request_operation(proxy: RemoteObject, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return proxy._remote_host.request_operation(proxy._remote_handle, name, *args, **kwargs)


def _build_method(name: str) -> Callable[..., Any]:
    """Return the proxy's implementation of the special method `name`."""
    match name:
        case "__array__":
            return lambda proxy, dtype=None, copy=None: np.asarray(_request_operation(proxy, name), dtype)
        case "__iter__":
            return lambda proxy: iter(items) if type(items := _request_operation(proxy, name)) is list else items
        case "__exit__":
            return lambda proxy, *exception: _request_operation(proxy, name) and None
        case "__instancecheck__" | "__subclasscheck__":
            return lambda proxy, value: is_proxy(value) and _request_operation(proxy, name, value)
        case _ if name in BINARY_OPERATORS:
            return lambda proxy, other: _apply_operator(proxy, name, other)
    return lambda proxy, /, *args, **kwargs: _request_operation(proxy, name, *args, **kwargs)


def _apply_operator(proxy: RemoteObject, name: str, other: Any) -> Any:
    """Apply a binary operator. Unless the lesson asks for that operator, the test's operand stays in this process."""
    if is_proxy(other) or name in proxy._remote_host.forwarded_operators:
        return _request_operation(proxy, name, other)
    data = fetch_data(proxy)
    if not is_proxy(data):
        return BINARY_OPERATORS[name](data, other)
    return other in iter(data) if name == "__contains__" else NotImplemented


def _find_local_bases(proxy: RemoteObject, packages: Collection[str]) -> tuple[type, ...]:
    """Return the library classes from which the class behind `proxy` derives, as one base class."""
    base = _find_local_class("Base", _request_operation(proxy, LIST_CLASSES)[:MAX_CLASS_COUNT], packages)
    return (base or object,)


def _find_local_class(name: str, classes: Iterable[tuple[str, str]], packages: Collection[str]) -> type | None:
    """Return a class that derives from each of `classes` that this process has loaded, or None if there are none."""
    bases: list[type] = []
    for module_name, class_name in classes:
        package, module = module_name.partition(".")[0], sys.modules.get(module_name)
        if module and (package in packages or package in _STANDARD_PACKAGES):
            base = vars(module).get(class_name)
            if isinstance(base, type) and base is not object and not any(base in found.__mro__ for found in bases):
                bases.append(base)
    return _derive_abstract_class(name, tuple(bases)) if bases else None


@lru_cache(maxsize=256)
def _derive_abstract_class(name: str, bases: tuple[type, ...]) -> type | None:
    """Return a subclass of `bases` that cannot be instantiated, or None if they allow no such class.

    Libraries call `value.__class__(**parameters)`, and the student's code chooses both the class and the parameters.
    """

    def refuse_instance(*args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{name} exists only in the student's process. Copy the object with copy.deepcopy.")

    with suppress(Exception):
        return type(name, bases, {"__new__": refuse_instance})
    return None
