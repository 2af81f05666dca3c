"""Compare numeric arrays within a tolerance, and find the pattern in their differences."""

from typing import NamedTuple

import numpy as np

from grader.checks.failures import Failure, FailureKind

# By the size of a float in bytes: the tolerance relative to an expected entry, and relative to the largest one.
DEFAULT_TOLERANCES = {8: (1e-6, 1e-8), 4: (1e-4, 1e-5), 2: (2e-2, 5e-3)}
INTEGER_TOLERANCE = 1e-6
MAX_INTEGER_TOLERANCE = 0.25  # for an integer that is given as a float32


class Tolerance(NamedTuple):
    """The `rtol` and `atol` of an exercise. None selects the default for the dtype."""

    relative: float | None = None
    absolute: float | None = None


@np.errstate(over="ignore")
def get_float_size(array: np.ndarray) -> int:
    """Return the size in bytes of the floats in which `array` was computed.

    `.item()` and `.tolist()` widen float32 to float64. Such values are recognised by being exactly representable in
    float32 while having more fractional bits than 0.5, 0.25 and similar exact results.
    """
    if array.dtype.kind not in "fc":
        return 8
    finite = array.real[np.isfinite(array)]
    if finite.itemsize == 8 and (finite.astype(np.float32) == finite).all() and (finite * 1024 % 1).any():
        return 4
    return int(finite.itemsize)


class ExpectedArray:
    """An expected numeric array, prepared for many comparisons."""

    def __init__(self, array: np.ndarray, tolerance: Tolerance, float_size: int = 8) -> None:
        """`float_size` is the precision of the array's source, if that is lower than its dtype shows."""
        self.array, self._tolerance, self._float_size = array, tolerance, float_size
        self._bounds: dict[int, np.ndarray | float] = {}  # by the float size of the actual array

    def matches(self, actual: np.ndarray) -> bool:
        """Return whether every entry of `actual`, which has the expected shape, is within the tolerance."""
        is_close = np.abs(actual - self.array) <= self._get_bound(8)
        return np.count_nonzero(is_close) == is_close.size or bool(self.compare_entries(actual).all())

    def compare_entries(self, actual: np.ndarray, float_size: int | None = None) -> np.ndarray:
        """Return whether each entry of `actual`, which has the expected shape, is within the tolerance."""
        expected = self.array
        is_close = np.abs(actual - expected) <= self._get_bound(float_size or 8)
        if is_close.all():
            return np.asarray(is_close)
        if float_size is None and get_float_size(actual) < 8:
            return self.compare_entries(actual, 4)  # float16 work is held to float32's tolerance
        return np.asarray(is_close | (actual == expected) | (np.isnan(actual) & np.isnan(expected)))

    def _get_bound(self, float_size: int) -> np.ndarray | float:
        if float_size not in self._bounds:
            magnitudes = np.where(np.isfinite(self.array), np.abs(self.array * np.float64(1)), 0.0)
            relative, floor = DEFAULT_TOLERANCES[min(float_size, self._float_size, get_float_size(self.array))]
            absolute = floor * (magnitudes.max(initial=0) or 1.0)
            rtol, atol = self._tolerance
            bound = (relative if rtol is None else rtol) * magnitudes + (absolute if atol is None else atol)
            if self.array.dtype.kind in "iu" and rtol is None and atol is None:
                bound = INTEGER_TOLERANCE if float_size == 8 else np.minimum(bound, MAX_INTEGER_TOLERANCE)
            self._bounds[float_size] = bound
        return self._bounds[float_size]

    def find_pattern(self, actual: np.ndarray) -> Failure:
        """Return the most specific description of how `actual`, which is incorrect, differs."""
        expected, float_size = self.array, max(get_float_size(actual), 4)

        def is_close(candidate: np.ndarray) -> bool:
            return bool(self.compare_entries(candidate, float_size).all())

        if (np.isnan(actual) & ~np.isnan(expected)).any():
            return Failure(FailureKind.NAN)
        if np.isinf(actual).any() and np.isfinite(expected).all():
            return Failure(FailureKind.INFINITY, actual=actual.size)
        if is_close(-1.0 * actual):
            return Failure(FailureKind.SIGN)
        if actual.ndim == 2 and actual.shape == actual.T.shape and is_close(actual.T):
            return Failure(FailureKind.TRANSPOSED)
        is_varied = np.unique(expected[np.nan_to_num(expected) != 0]).size > 1  # else any result fits a pattern
        if expected.dtype.kind == "f" and actual.dtype.kind != "c" and actual.any():
            if is_varied and actual.dtype.kind in "iu" and (actual == np.trunc(expected)).all():
                return Failure(FailureKind.TRUNCATED)
            for decimals in range(1 if is_varied else 2, 10):
                if np.array_equal(actual, expected.round(decimals), equal_nan=True):
                    return Failure(FailureKind.ROUNDED, actual=decimals)
        if is_varied:
            factor, offset = (
                (np.nansum(actual) / np.nansum(expected)).real,
                (actual - expected)[~np.isnan(expected)].mean().real,
            )
            if factor and is_close(actual / factor):
                return Failure(FailureKind.FACTOR, actual=float(f"{factor:.6g}"))
            if is_close(actual - offset):
                return Failure(FailureKind.OFFSET, actual=float(f"{offset:.6g}"))
        return Failure(FailureKind.VALUE)
