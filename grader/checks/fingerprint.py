"""Identify an answer by its results on the worked examples.

A handout holds the fingerprints of the known mistakes, so it can give their hints without holding their code.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

import numpy as np

from grader.checks.case import Case
from grader.checks.failures import CallResult, FailureKind
from grader.checks.records import LibraryValue, SparseMatrix, Table, list_labels
from grader.checks.spec import ExerciseSpec
from grader.checks.values import as_array, describe_type, to_canonical_value, unwrap_sequence

RELATIVE_STEP = 1e-4  # coarse enough that float32, or another order of operations, rarely changes a fingerprint
PROBE_COUNT = 16
NOISE_FACTOR = 1e-10  # entries below this fraction of the largest one count as 0


def build_probes(spec: ExerciseSpec) -> list[Case]:
    """Return further inputs for the fingerprint: the worked examples, with noise added to their data matrices.

    Unrelated mistakes often agree on a few labels, counts or rates. Other exercises need no probes.
    """
    parts = [part for case in spec.examples for part in _flatten_value(to_canonical_value(case.gives))]
    if any(isinstance(part, np.ndarray) and part.size > 2 and (part != np.round(part)).any() for part in parts):
        return []
    generator = np.random.RandomState(0)  # unlike Generator, it gives the same numbers in every numpy release

    def add_noise(value: Any) -> Any:
        return value + generator.normal(size=value.shape) * (value.std() or 1.0) if _is_data_matrix(value) else value

    cases = [case for case in spec.examples if not case.raises and any(map(_is_data_matrix, case.args))]
    return [Case(*map(add_noise, case.args), kwargs=case.kwargs) for case in islice(cycle(cases), PROBE_COUNT)]


@np.errstate(all="ignore")
def compute_fingerprint(
    spec: ExerciseSpec, results: Sequence[CallResult], probe_results: Sequence[CallResult] = ()
) -> str:
    """Return a hash of which examples pass and of what the rest and the probes give, or "" if all examples pass."""
    tokens: list[object] = []
    for case, result in zip(spec.examples, results, strict=True):
        failure = spec.find_case_failure(case, result)
        if failure is None:
            tokens.append(None)
        elif result.raised:
            tokens.append((result.raised[0], re.sub(r"0x[0-9a-fA-F]+", "", result.message)))
        elif failure.kind in (FailureKind.MUTATION, FailureKind.NO_EXCEPTION):
            tokens.append((failure.kind.name, result.mutated_argument))
        else:
            tokens.append(_summarize_value(result.value, to_canonical_value(case.gives), spec))
    if all(token is None for token in tokens):
        return ""
    tokens += [result.raised[:1] or _summarize_value(result.value, None, spec) for result in probe_results]
    return f"{zlib.crc32(ascii(tokens).encode()):08x}"


def _is_data_matrix(value: Any) -> bool:
    """Return whether `value` is a float matrix. A symmetric one does not count, since noise would make it invalid."""
    is_matrix = isinstance(value, np.ndarray) and value.ndim == 2 and value.size > 0 and value.dtype == float
    return is_matrix and not np.array_equal(value, value.T)


def _summarize_value(value: Any, expected: Any, spec: ExerciseSpec) -> list[object]:
    """Return the parts of `value`, rounded. `expected` sets the scale below which a number is rounding noise."""
    arrays = [part for part in _flatten_value(expected) if isinstance(part, np.ndarray)]
    scale = max(map(_find_largest_magnitude, arrays), default=0.0) or 1.0
    return [_quantize(part, scale, spec) if isinstance(part, np.ndarray) else part for part in _flatten_value(value)]


def _flatten_value(value: Any) -> Iterator[Any]:
    """Yield the numeric arrays in a canonical value, and text for the rest. Container types are ignored."""
    content = value.content if isinstance(value, LibraryValue) else value
    if isinstance(content, Table):
        yield ascii(list_labels(content.row_levels))
        labels = list_labels(content.column_levels) or [()]
        yield from _flatten_value(dict(zip(labels, (column.to_list() for column in content.columns), strict=False)))
    elif isinstance(content, SparseMatrix):
        yield from _flatten_value([content.shape, content.flat_indices, content.values])
    elif (array := as_array(value)) is not None:
        yield array
    elif isinstance(value, dict | set | frozenset):
        for key in sorted(value, key=ascii):
            yield from _flatten_value(key)
            yield from _flatten_value(value[key] if isinstance(value, dict) else None)
    elif isinstance(items := unwrap_sequence(value), list | tuple):
        yield f"{len(items)} items"
        for item in items:
            yield from _flatten_value(item)
    else:
        yield content if isinstance(content, str | bytes) else describe_type(value)


def _find_largest_magnitude(array: np.ndarray) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))


def _quantize(array: np.ndarray, expected_scale: float, spec: ExerciseSpec) -> object:
    """Return the shape of `array`, and its entries on a logarithmic grid."""
    if spec.normalize:
        with suppress(Exception):  # it may need the expected shape
            array = np.asarray(spec.normalize(array))
    noise_level = NOISE_FACTOR * max(expected_scale, _find_largest_magnitude(array))
    entries = np.concatenate([array.real.ravel(), array.imag.ravel()]).astype(float)
    entries[np.abs(entries) <= noise_level] = 0.0
    steps = np.round(np.log(np.abs(entries)) / RELATIVE_STEP) + 0.0  # adding 0 removes the sign of -0.0
    return array.squeeze().shape, np.sign(entries).tolist(), steps.tolist()
