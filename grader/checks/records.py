"""The records of the canonical data model.

A canonical value is None, a bool, a number, a str or bytes; a numeric array; a list, tuple, set or dict of canonical
values; or one of these records. Comparison and formatting handle nothing else.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


class Record:
    """The base class of the records. Their fields hold canonical values."""


@dataclass(frozen=True)
class UnserializableValue(Record):
    """A placeholder for a value that is too large or is not data."""

    description: str


@dataclass(frozen=True)
class LibraryValue(Record):
    """A value of a library's type. Only `content` is compared; `metadata` is needed to restore the object."""

    type_name: str = field(compare=False)  # a key of adapters.ADAPTERS
    content: Any
    metadata: Any = field(default=(), compare=False)


@dataclass(eq=False)
class Column(Record):
    """A column of a table, or a level of its labels. With `codes`, `values` holds the distinct values."""

    dtype: str
    values: Any  # a one-dimensional array or a list
    codes: Any = None  # an index into `values` for each row, or -1 for a missing value

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def to_array(self) -> np.ndarray:
        """Return one entry for each row, with NaN, NaT or None for a missing value."""
        values = self.values if isinstance(self.values, np.ndarray) else np.fromiter(self.values, object)
        if self.codes is None:
            return values
        if (self.codes < 0).any():
            dtype = np.dtype(float) if values.dtype.kind in "biu" else values.dtype
            values = np.append(values, np.array([None], dtype))
        return np.asarray(values[self.codes])

    def to_list(self) -> list[Any]:
        """Return the entries as Python values, with dates as text and None for a missing value."""
        array = self.to_array()
        if array.dtype.kind in "mM":
            text = np.datetime_as_string(array, unit="auto") if array.dtype.kind == "M" else array.astype(str)
            array = np.where(np.isnat(array), None, text)  # type: ignore[call-overload]
        return [None if isinstance(item, float) and item != item else item for item in array.tolist()]


@dataclass(eq=False)
class Table(Record):
    """The content of a DataFrame or, without `column_levels`, of a Series."""

    row_levels: list[Column]
    column_levels: list[Column]
    columns: list[Column]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.row_levels[0]), len(self.columns))[: 2 if self.column_levels else 1]


@dataclass(eq=False)
class SparseMatrix(Record):
    """The stored entries of a sparse array, without duplicates."""

    shape: tuple[int, ...]
    flat_indices: np.ndarray  # in C order, ascending
    values: np.ndarray

    def take_entries(self, flat_indices: np.ndarray) -> np.ndarray:
        """Return the entries at `flat_indices`, which are ascending and include every stored entry."""
        entries = np.zeros(len(flat_indices), int if self.values.dtype.kind == "b" else self.values.dtype)
        entries[np.searchsorted(flat_indices, self.flat_indices)] = self.values
        return entries

    def to_dense(self) -> np.ndarray:
        return self.take_entries(np.arange(np.prod(self.shape))).reshape(self.shape)


def list_labels(levels: list[Column]) -> list[tuple[Any, ...]]:
    """Return the labels of one axis of a table, each with an item for every level."""
    return list(zip(*(level.to_list() for level in levels), strict=True))
