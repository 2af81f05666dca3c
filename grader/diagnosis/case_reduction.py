"""Derive small inputs from a hidden case, which keep its structure but none of its distinctive values.

A derived input has some of the rows and columns, and each number has one significant digit. So equal columns, signs,
orders of magnitude and unusual labels survive, and with them most reasons for which an answer fails.
"""

import math
import random
import string
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from grader.checks.case import Case

MAX_LENGTHS = (2, 3, 4, 5, 6, 8, 10, 12, 16)  # of each axis or list, one for each round of derivation
DRAW_COUNT = 2  # for each maximum length


class _UnsupportedValueError(Exception):
    """An argument is not made of numbers, strings, arrays, tables and built-in containers."""


def derive_cases(case: Case, public_strings: Collection[str], generator: random.Random) -> Iterator[Case]:
    """Yield inputs like `case`, without expected values. Only `public_strings` are kept as they are."""
    if case.use:
        return
    integers = sorted({value for value in iterate_scalars((case.args, case.kwargs)) if type(value) is int})
    for max_length in MAX_LENGTHS:
        for draw_index in range(DRAW_COUNT):
            reducer = _Reducer(max_length, public_strings, _rank_integers(integers) if draw_index else {}, generator)
            try:
                args = reducer.reduce_arguments([*case.args, *case.kwargs.values()])
            except _UnsupportedValueError:
                return
            kwargs = dict(zip(case.kwargs, args[len(case.args) :], strict=True))
            yield Case(*args[: len(case.args)], kwargs=kwargs, raises=case.raises)


def iterate_scalars(value: Any) -> Iterator[Any]:
    """Yield everything in `value` that is not an array, a table or a built-in container."""
    if isinstance(value, np.ndarray | np.generic):
        yield from np.ravel(value).tolist()
    elif _get_library_name(value) in ("pandas", "torch") and hasattr(value, "shape"):
        yield from iterate_scalars(value.to_numpy() if hasattr(value, "to_numpy") else value.tolist())
    elif isinstance(value, list | tuple | set | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from iterate_scalars(item)
    else:
        yield value


def _get_library_name(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _rank_integers(integers: list[int]) -> dict[int, int]:
    """Map sorted `integers` to the smallest ones that have the same order and signs."""
    negative, positive = [value for value in integers if value < 0], [value for value in integers if value > 0]
    return dict(zip(negative, range(-len(negative), 0), strict=True)) | {v: i for i, v in enumerate(positive, 1)}


class _Reducer:
    """Derives one input. Axes of equal length keep the same indices, so that rows stay with their labels."""

    def __init__(
        self, max_length: int, public_strings: Collection[str], integers: dict[int, int], generator: random.Random
    ) -> None:
        self._max_length, self._public_strings, self._integers = max_length, public_strings, integers
        self._generator = generator
        self._indices: dict[int, list[int]] = {}
        self._characters: dict[str, str] = {}

    def reduce_arguments(self, arguments: list[Any]) -> list[Any]:
        for length in (n for value in arguments if isinstance(value, np.ndarray) for n in value.shape[1:] if n):
            # Few columns, so that the rows outnumber them. The first is kept because it is often a column of ones.
            count = min(length, self._generator.randint(2, 1 + (self._max_length + 1) // 2), 4)
            self._indices.setdefault(length, [0, *sorted(self._generator.sample(range(1, length), count - 1))])
        reduced = [self._reduce_value(value, is_argument=True) for value in arguments]
        if all(isinstance(value, int | float | str) for value in arguments):  # there is nothing to leave out
            return [self._vary_number(value) if type(value) in (int, float) else value for value in reduced]
        return reduced

    def _select_indices(self, length: int) -> list[int]:
        if length not in self._indices:
            count = min(length, self._max_length)
            if count == length > 1 and self._generator.random() < 0.75:
                count = self._generator.randint(length // 2, length - 1)
            self._indices[length] = sorted(self._generator.sample(range(length), count))
        return self._indices[length]

    def _reduce_value(self, value: Any, is_argument: bool = False) -> Any:
        """A tuple inside another container is a record, so it keeps its length."""
        if isinstance(value, np.generic):
            value = value.item()
        if type(value) is np.ndarray and value.dtype.kind in "biufU":
            part = value[np.ix_(*map(self._select_indices, value.shape))] if value.size and value.ndim else value
            dtype = None if value.dtype.kind == "U" else value.dtype
            return np.array([self._reduce_value(item) for item in part.ravel().tolist()], dtype).reshape(part.shape)
        if _get_library_name(value) == "pandas" and hasattr(value, "iloc"):
            return self._reduce_table(value)
        if _get_library_name(value) == "torch" and hasattr(value, "new_tensor"):
            return value.new_tensor(self._reduce_value(np.array(value.tolist())), requires_grad=value.requires_grad)
        if type(value) in (list, tuple, set, dict):
            items = (
                list(value.items()) if type(value) is dict else sorted(value, key=repr) if type(value) is set else value
            )
            if is_argument or type(value) is not tuple:
                items = [items[index] for index in self._select_indices(len(items))]
            return type(value)(map(self._reduce_value, items))
        if value is None or type(value) is bool:
            return value
        if type(value) is str:
            return self._reduce_string(value, is_argument)
        if type(value) is int:
            return self._integers.get(value) or round(value, 1 - len(str(abs(value))))
        if type(value) is float:
            return float(f"{value:.0e}")
        raise _UnsupportedValueError

    def _reduce_table(self, table: Any) -> Any:
        """Keep some rows of a DataFrame or Series, and all of its columns."""
        rows = table.iloc[self._select_indices(len(table))].map(self._reduce_value)
        has_labels = table.index.dtype.kind not in "iu"
        rows = rows.rename(index=self._reduce_value) if has_labels else rows.reset_index(drop=True)
        return rows.rename(columns=self._reduce_value) if rows.ndim == 2 else rows

    def _reduce_string(self, text: str, is_argument: bool) -> str:
        """Rename letters and digits in order of appearance, which keeps repetitions, letter case and punctuation."""
        if text in self._public_strings:
            return text
        indices = self._select_indices(len(text)) if is_argument else range(min(len(text), self._max_length))
        return "".join(self._rename_character(text[index]) for index in indices)

    def _rename_character(self, character: str) -> str:
        if not character.isalnum():
            return character
        alphabet = string.digits[1:] if character.isdigit() else string.ascii_lowercase
        renamed = self._characters.setdefault(character.lower(), alphabet[len(self._characters) % len(alphabet)])
        return renamed.upper() if character.isupper() else renamed

    def _vary_number[T: (int, float)](self, value: T) -> T:
        """Return `value`, or a number with its sign and order of magnitude."""
        if not value or not math.isfinite(value) or self._generator.random() < 0.3:
            return value
        sign, exponent = "-" * (value < 0), f"{abs(value):e}".partition("e")[2]
        return type(value)(float(f"{sign}{self._generator.randint(1, 9)}e{exponent}"))
