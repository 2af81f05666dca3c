"""Compare the canonical forms of two DataFrames or Series."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.checks.failures import Failure, FailureKind
from grader.checks.records import Column, LibraryValue, Table, list_labels
from grader.checks.tolerance import ExpectedArray, Tolerance
from grader.checks.values import as_array, to_canonical_value


class ColumnRules(NamedTuple):
    tolerance: Tolerance
    strict_types: bool
    compare_item: Callable[[Any, Any], Failure | None]  # takes the expected and the actual entry of an object column


class ExpectedTable:
    """An expected DataFrame or Series. Labels and row order are compared; column order is not."""

    def __init__(self, table: Table, rules: ColumnRules) -> None:
        self._table = table
        self._column_labels = list_labels(table.column_levels) if table.column_levels else [()]
        label_rules = rules._replace(tolerance=Tolerance(1e-12, 0), strict_types=False)
        self._levels = [ExpectedColumn(level, label_rules) for level in table.row_levels]
        self._columns = [ExpectedColumn(column, rules) for column in table.columns]

    def find_mismatch(self, actual: Table, form_only: bool, explain: bool) -> Failure | None:
        columns = self._align_columns(actual)
        if columns is None:
            return Failure(FailureKind.COLUMNS, self._column_labels)
        if form_only:
            return None
        if failure := self._compare_rows(actual):
            return failure
        for label, expected, column in zip(self._column_labels, self._columns, columns, strict=True):
            if mismatch := expected.find_mismatch(column, explain):
                row_index, failure = mismatch
                levels = [] if row_index is None else self._table.row_levels
                return failure._replace(row=tuple(level.to_list()[row_index or 0] for level in levels), column=label)
        return None

    def _align_columns(self, actual: Table) -> list[Column] | None:
        """Return the columns of `actual` in the expected order, or None if their labels differ."""
        if len(actual.columns) != len(self._columns):
            return None
        columns_by_label: dict[Any, list[Column]] = {}
        try:
            for label, column in zip(list_labels(actual.column_levels) or [()], actual.columns, strict=False):
                columns_by_label.setdefault(label, []).append(column)
            return [columns_by_label[label].pop(0) for label in self._column_labels]
        except (LookupError, TypeError, ValueError):  # a label is missing or unhashable
            return None

    def _compare_rows(self, actual: Table) -> Failure | None:
        expected_count, actual_count = self._table.shape[0], actual.shape[0]
        if actual_count > expected_count:
            return Failure(FailureKind.ROW_COUNT, expected_count, actual_count)
        if actual_count == expected_count and len(actual.row_levels) == len(self._levels):
            pairs = zip(self._levels, actual.row_levels, strict=True)
            if not any(expected.find_mismatch(level, explain=False) for expected, level in pairs):
                return None
        expected_labels, actual_labels = list_labels(self._table.row_levels), list_labels(actual.row_levels)
        present = set(map(repr, actual_labels))
        if missing := next((label for label in expected_labels if repr(label) not in present), None):
            return Failure(FailureKind.MISSING_ROW, missing)
        if actual_count < expected_count:
            return Failure(FailureKind.ROW_COUNT, expected_count, actual_count)
        is_reordered = list(map(repr, expected_labels)) != list(map(repr, actual_labels))
        return Failure(FailureKind.ROW_ORDER if is_reordered else FailureKind.MISSING_ROW)


class ExpectedColumn:
    """An expected column or index level. Any kind of missing value equals any other."""

    def __init__(self, column: Column, rules: ColumnRules) -> None:
        self._array, self._rules = column.to_array(), rules
        self._description = _describe_column(column, rules.strict_types)
        numbers = as_array(self._array)
        self._numbers = None if numbers is None else ExpectedArray(numbers, rules.tolerance)

    def find_mismatch(self, column: Column, explain: bool) -> tuple[int | None, Failure] | None:
        """Return the index of the first incorrect row (None if the dtype is incorrect), and the failure."""
        expected, actual = self._array, column.to_array()
        description = _describe_column(column, self._rules.strict_types)
        has_dates = expected.dtype.kind in "mM" or actual.dtype.kind in "mM"
        if description != self._description and (self._rules.strict_types or has_dates) and len(actual):
            return None, Failure(FailureKind.TYPE, self._description, description)
        if self._numbers and (numbers := as_array(actual)) is not None:
            is_close = self._numbers.compare_entries(numbers)
            if is_close.all():
                return None
            failure = self._numbers.find_pattern(numbers) if explain else Failure(FailureKind.VALUE)
            return int(is_close.argmin()), failure
        if has_dates and len(actual):
            is_equal = (actual == expected) | (np.isnat(actual) & np.isnat(expected))
            return None if is_equal.all() else (int(is_equal.argmin()), Failure(FailureKind.VALUE))
        try:
            indices = np.flatnonzero(actual.astype(object) != expected.astype(object))
        except ValueError:  # an entry is an array
            indices = np.arange(len(expected))
        for index in indices:
            if _is_missing(actual[index]) and _is_missing(expected[index]):
                continue
            if item_failure := self._rules.compare_item(*map(to_canonical_value, (expected[index], actual[index]))):
                return int(index), item_failure._replace(path=())
        return None


def _describe_column(column: Column, is_strict: bool) -> str:
    kind = column.values.dtype.kind if isinstance(column.values, np.ndarray) else "O"
    if is_strict and column.dtype.endswith("category"):
        return "a categorical column"
    if kind == "M" and re.match(r"datetime64\[\w+,", column.dtype):
        return "a column of dates with a time zone"
    names = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "M": "dates", "m": "durations"}
    return f"a column of {names.get(kind, 'text or objects')}"


def _is_missing(value: Any) -> bool:
    value = value.content if isinstance(value, LibraryValue) else value
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))
