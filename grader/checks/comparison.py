"""Compare a canonical value with the expected one. Callers suppress NumPy's floating-point warnings."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grader.checks.adapters import from_canonical_value
from grader.checks.failures import Failure, FailureKind
from grader.checks.records import LibraryValue, SparseMatrix, Table
from grader.checks.table_comparison import ColumnRules, ExpectedTable
from grader.checks.tolerance import ExpectedArray, Tolerance
from grader.checks.values import as_array, describe_type, to_canonical_value, unwrap_sequence


class ComparisonOptions(NamedTuple):
    normalize: Callable[[Any], Any] | None = None  # applied to both arrays or tables, to remove what may differ
    tolerance: Tolerance = Tolerance()
    strict_types: bool = False


class ExpectedValue:
    """An expected canonical value, prepared once for many comparisons."""

    def __init__(self, value: Any, options: ComparisonOptions | None = None) -> None:
        self.value, self._options = value, options or ComparisonOptions()
        self._content = value.content if isinstance(value, LibraryValue) else value
        self.array = None if isinstance(self._content, tuple | Table) else as_array(value)
        self._bytes = value.tobytes() if type(value) is np.ndarray else None

    def find_mismatch(self, actual: Any, form_only: bool = False, explain: bool = True) -> Failure | None:
        """Return how `actual` differs, or None if it is correct.

        `form_only` checks only types, shapes and labels. Without `explain`, no pattern is sought in incorrect numbers.
        """
        expected = self.value
        if type(actual) is type(expected):  # identical results are the usual case
            if self._bytes is None:
                if type(actual) in (float, int, str) and actual == expected:
                    return None
            elif (actual.shape, actual.dtype, actual.tobytes()) == (expected.shape, expected.dtype, self._bytes):
                return None
        if self.array is not None:
            failure = self._compare_array(actual, self.array.shape, form_only, explain)
        elif isinstance(self._content, Table):
            failure = self._compare_table(actual, form_only, explain)
        elif isinstance(self._content, SparseMatrix):
            failure = self._compare_sparse(actual, form_only, explain)
        elif isinstance(unwrap_sequence(expected), dict | list | tuple):
            failure = self._compare_parts(actual, form_only, explain)
        else:
            failure = self._compare_exactly(actual, form_only)
        if not failure and self._options.strict_types and _name_type(actual) not in _list_accepted_types(expected):
            return Failure(FailureKind.TYPE, _name_type(expected), _name_type(actual))
        if not failure and self._options.strict_types and type(expected) is list and self.array is not None:
            return self._compare_parts(actual, form_only=True, explain=False)  # checks the types of the items
        return failure

    def _make_type_failure(self, actual: Any) -> Failure:
        return Failure(FailureKind.TYPE, describe_type(self.value), describe_type(actual))

    def _compare_exactly(self, actual: Any, form_only: bool) -> Failure | None:
        expected = self.value
        is_set_pair = {type(actual), type(expected)} <= {set, frozenset}
        if not is_set_pair and describe_type(actual) != describe_type(expected):
            return self._make_type_failure(actual)
        return None if form_only or _is_equal(actual, expected) else Failure(FailureKind.VALUE)

    @cached_property
    def _parts(self) -> dict[Any, "ExpectedValue"]:
        items = self._content.items() if isinstance(self._content, dict) else enumerate(self._content)
        return {key: ExpectedValue(item, self._options) for key, item in items}

    def _compare_parts(self, actual: Any, form_only: bool, explain: bool) -> Failure | None:
        parts, items = self._parts, unwrap_sequence(actual)
        is_dict = isinstance(self.value, dict)
        if is_dict:
            if type(items) is not dict:
                return self._make_type_failure(actual)
            if items.keys() != parts.keys():
                return Failure(FailureKind.KEYS, list(parts))
        else:
            if type(items) is np.ndarray and items.size == len(parts):
                items = items.ravel()
            is_sequence = type(items) in (list, tuple) or (type(items) is np.ndarray and items.ndim)
            if not is_sequence or len(items) != len(parts):
                return self._make_type_failure(actual)
        for key, part in parts.items():
            if failure := part.find_mismatch(items[key], form_only, explain):
                return failure._replace(path=((key, None if is_dict else len(parts)), *failure.path))
        return None

    @cached_property
    def _expected_array(self) -> ExpectedArray:
        assert self.array is not None
        normalize = self._options.normalize
        is_bfloat16 = isinstance(self.value, LibraryValue) and self.value.metadata[:1] == ("bfloat16",)
        array = np.asarray(normalize(self.array)) if normalize else self.array
        return ExpectedArray(array, self._options.tolerance, 2 if is_bfloat16 else 8)

    def _compare_array(self, actual: Any, shape: tuple[int, ...], form_only: bool, explain: bool) -> Failure | None:
        content = actual.content if type(actual) is LibraryValue else None
        if isinstance(content, SparseMatrix) and content.shape == shape:
            array: np.ndarray | None = content.to_dense()
        else:
            array = as_array(actual, round_large_integers=True)
        if array is None:
            return self._make_type_failure(actual)
        if array.shape != shape:
            # A number or a vector may be given as a row or a column. A matrix may not be transposed.
            may_reshape = array.ndim != len(shape) and len(shape) <= 2
            if not may_reshape or array.squeeze().shape != tuple(length for length in shape if length != 1):
                return Failure(FailureKind.SHAPE, shape, array.shape)
            array = array.reshape(shape)
        if form_only:
            return None
        expected = self._expected_array
        if self._options.normalize:
            array = np.asarray(self._options.normalize(array))
            if array.shape != expected.array.shape:
                return Failure(FailureKind.VALUE)
        if expected.matches(array):
            return None
        return expected.find_pattern(array) if explain else Failure(FailureKind.VALUE)

    def _compare_sparse(self, actual: Any, form_only: bool, explain: bool) -> Failure | None:
        """Compare the entries that either side stores, without building a dense array."""
        expected, matrix = self._content, actual.content if type(actual) is LibraryValue else None
        if not isinstance(matrix, SparseMatrix):
            if (array := as_array(actual)) is None:
                return self._make_type_failure(actual)
            matrix = SparseMatrix(array.shape, np.flatnonzero(array), array.ravel()[np.flatnonzero(array)])
        if matrix.shape != expected.shape:
            return Failure(FailureKind.SHAPE, expected.shape, matrix.shape)
        indices = np.union1d(matrix.flat_indices, expected.flat_indices)
        entries = ExpectedArray(expected.take_entries(indices), self._options.tolerance)
        is_close = entries.compare_entries(actual_entries := matrix.take_entries(indices))
        if form_only or is_close.all():
            return None
        position = [(int(index),) for index in np.unravel_index(indices[is_close.argmin()], expected.shape)]
        failure = entries.find_pattern(actual_entries) if explain else Failure(FailureKind.VALUE)
        return failure._replace(row=position[0], column=position[-1] if len(position) > 1 else ())

    @cached_property
    def _expected_table(self) -> ExpectedTable:
        options = self._options._replace(normalize=None)

        def compare_item(expected: Any, actual: Any) -> Failure | None:
            return ExpectedValue(expected, options).find_mismatch(actual, explain=False)

        rules = ColumnRules(options.tolerance, options.strict_types, compare_item)
        return ExpectedTable(self._normalize_table(self.value), rules)

    def _normalize_table(self, value: LibraryValue) -> Table:
        normalize = self._options.normalize
        table: Table = (to_canonical_value(normalize(from_canonical_value(value))) if normalize else value).content
        return table

    def _compare_table(self, actual: Any, form_only: bool, explain: bool) -> Failure | None:
        if type(actual) is not LibraryValue or actual.type_name != self.value.type_name:
            return self._make_type_failure(actual)
        expected = self._expected_table
        try:
            table = self._normalize_table(actual)
        except Exception:  # `normalize` accepts the expected table, so it fails on different columns or dtypes
            return expected.find_mismatch(actual.content, form_only, explain) or Failure(FailureKind.VALUE)
        return expected.find_mismatch(table, form_only, explain)


def _is_equal(actual: Any, expected: Any) -> bool:
    try:
        return bool(actual == expected)
    except (ValueError, OverflowError):  # `actual` holds an array, or is a float32 beside a very large integer
        return False


def _name_type(value: Any) -> str:
    """Return the description that `strict_types` compares."""
    if isinstance(value, LibraryValue):
        return describe_type(value)
    if isinstance(value, np.ndarray):
        kind = {"b": "a boolean", "f": "a float", "c": "a complex"}.get(value.dtype.kind, "an integer")
        return f"{kind} array of shape {value.shape}"
    name = type(value.item() if isinstance(value, np.generic) else value).__name__
    return "an int" if name == "int" else f"a {name}"


def _list_accepted_types(expected: Any) -> list[str]:
    """Return the type descriptions that `strict_types` accepts. As in Python's typing, an int is a valid float."""
    name = _name_type(expected)
    return [name, _name_type(0)] if name == _name_type(0.0) else [name]
