"""Convert any value to the canonical data model of `records`, and read numbers or choices from it."""

import numbers
import re
import unicodedata
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from grader.checks.adapters import ADAPTERS, to_library_value
from grader.checks.records import Column, LibraryValue, Record, SparseMatrix, Table, UnserializableValue

MAX_ARRAY_ENTRY_COUNT = 10_000_000  # in one value
ITEM_WEIGHT = 10  # an item of a list, tuple, set or dict counts as this many array entries
MAX_NESTING_DEPTH = 20
_ATOMIC_TYPES = frozenset([type(None), bool, float, np.float32, np.float16, UnserializableValue])


def to_canonical_value(value: Any) -> Any:
    """Return a canonical copy of `value`. Objects that are not data are left in it as they are."""
    try:
        return _convert_value(value, [MAX_ARRAY_ENTRY_COUNT], 0)
    except OverflowError:
        return UnserializableValue(f"too large ({describe_type(value)})")


def _convert_value(value: Any, budget: list[int], depth: int) -> Any:
    """Convert `value`, and subtract its size from the entry count in `budget[0]`."""
    value_type = type(value)
    if value_type in _ATOMIC_TYPES:
        return value
    if value_type is np.float64:
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        return _convert_numpy_value(np.asarray(value), budget, depth)
    if isinstance(value, int):
        _consume_budget(budget, value.bit_length() // 64, depth)
        return int(value)
    if isinstance(value, str | bytes):
        _consume_budget(budget, len(value) // 8, depth)
        return bytes(value) if isinstance(value, bytes) else value.encode(errors="replace").decode()
    if isinstance(value, numbers.Number):
        return complex(value) if isinstance(value, complex) else float(value)  # type: ignore[arg-type]
    if not isinstance(value, tuple | list | dict | Set):
        record = value if isinstance(value, Record) else to_library_value(value)
        if record is not None:
            return _convert_record(record, budget, depth)
        if hasattr(value_type, "__array__") and not callable(value):
            return _convert_numpy_value(np.asarray(value), budget, depth)
        if not isinstance(value, Collection) or value_type.__module__ not in ("builtins", "collections", "array"):
            return value
    _consume_budget(budget, len(value) * ITEM_WEIGHT, depth)
    if isinstance(value, Mapping):
        return {
            _convert_value(key, budget, depth + 1): _convert_value(item, budget, depth + 1)
            for key, item in value.items()
        }
    items = list(value)
    if not _is_flat(items):
        items = [_convert_value(item, budget, depth + 1) for item in items]
    for container_type in list, tuple, frozenset, set:
        if isinstance(value, container_type):
            return container_type(items)
    return set(items) if isinstance(value, Set) else LibraryValue(value_type.__name__, items)


def _is_flat(items: list[Any]) -> bool:
    """Return whether every item is already canonical, without visiting the items in Python."""
    item_types = set(map(type, items))
    if item_types == {str}:
        return all(map(str.isascii, items))
    return item_types <= {float, int, bool}


def _convert_numpy_value(array: np.ndarray, budget: list[int], depth: int) -> Any:
    _consume_budget(budget, array.size, depth)
    if array.dtype.kind not in "biufc":
        record = _convert_record(to_library_value(array), budget, depth)
        return record if array.ndim else record.content
    if array.dtype.char in "gG":  # extended precision
        array = array.astype(float if array.dtype.kind == "f" else complex)
    if array.ndim:
        return array.copy()
    return array[()] if array.dtype.char in "fe" else array.item()  # a narrow float type determines the tolerance


def _convert_record(record: Any, budget: list[int], depth: int) -> Any:
    if isinstance(record, Column) and isinstance(record.values, np.ndarray):  # it may hold dates
        _consume_budget(budget, len(record.values), depth)
        return Column(record.dtype, record.values.copy(), _convert_value(record.codes, budget, depth))
    return type(record)(*(_convert_value(item, budget, depth + 1) for item in vars(record).values()))


def _consume_budget(budget: list[int], entry_count: int, depth: int) -> None:
    budget[0] -= entry_count
    if budget[0] < 0 or depth > MAX_NESTING_DEPTH:
        raise OverflowError


def unwrap_sequence(value: Any) -> Any:
    """Return the items of a tensor, Series, range or similar sequence, and any other canonical value unchanged."""
    if not isinstance(value, LibraryValue):
        return value
    content = value.content
    if isinstance(content, Table) and content.columns:
        arrays = [column.to_array() for column in content.columns]
        if all(array.dtype.kind in "biufc" for array in arrays):
            return np.column_stack(arrays) if content.column_levels else arrays[0]
        items = [column.to_list() for column in content.columns]
        return list(map(list, zip(*items, strict=True))) if content.column_levels else items[0]
    return content if isinstance(content, list | np.ndarray | numbers.Number) else value


def as_array(value: Any, round_large_integers: bool = False) -> np.ndarray | None:
    """Return the numbers in a canonical value, or None if it is ragged or holds anything else."""
    try:
        array = np.asarray(_extract_numbers(value))
        if array.dtype.kind == "O":  # integers beyond 64 bits
            return array.astype(float) if round_large_integers else None
    except (ValueError, OverflowError):
        return None
    return array.astype(int) if array.dtype.kind == "b" else array


def _extract_numbers(value: Any) -> Any:
    if type(value) is float or (type(value) is np.ndarray and value.dtype.kind == "f"):  # the usual cases
        return value
    value = unwrap_sequence(value)
    if isinstance(value, list | tuple):
        return value if set(map(type, value)) <= {float, int} else list(map(_extract_numbers, value))
    if value.dtype.kind in "biufc" if isinstance(value, np.ndarray | np.generic) else isinstance(value, numbers.Number):
        return value
    raise ValueError("not a number")


def as_choices(value: Any) -> set[int] | None:
    """Return the option numbers in an answer such as 2, "2", [1, 3] or "1, 3", or None if it has another form."""
    value = unwrap_sequence(value)
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    items = value if type(value) in (list, tuple, set, frozenset) else [value]
    text = " ".join(str(item) if isinstance(item, str) or _is_small_number(item) else "?" for item in items)
    text = unicodedata.normalize("NFKC", text).replace("\u3001", ",")  # as typed with a Chinese keyboard
    matches = [re.fullmatch(r"([0-9]{1,4})(\.0*)?", word) for word in re.findall(r"[^\s,;()\[\]{}]+", text)]
    return {int(match[1]) for match in matches if match} if all(matches) else None


def _is_small_number(value: Any) -> bool:
    return isinstance(value, int | float | np.floating) and bool(-10_000 < value < 10_000)


def describe_type(value: Any) -> str:
    """Return a noun phrase for the type and size of `value`. It never quotes the content."""
    if isinstance(value, UnserializableValue):
        return value.description
    if isinstance(value, LibraryValue):
        name = ADAPTERS[value.type_name].description if value.type_name in ADAPTERS else "another kind of sequence"
        if isinstance(value.content, np.ndarray | Table | SparseMatrix):
            return f"{name} of shape {value.content.shape}"
        return f"{name} of length {len(value.content)}" if isinstance(value.content, list) else name
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if type(value) in (list, tuple, set, frozenset, dict):
        return f"a {type(value).__name__} of length {len(value)}"
    if isinstance(value, numbers.Number | np.ndarray):
        return "a single number"
    names = {"NoneType": "None", "str": "a string", "generator": "a generator", "function": "a function"}
    return names.get(type(value).__name__, f"an object of type {type(value).__name__}")
