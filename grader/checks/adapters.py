"""Convert library objects to and from the canonical data model.

An object is recognised by the names of its classes, so a library is imported only when one of its objects appears.
To support a type, add an entry to ADAPTERS. A `restore` function may be given untrusted input.
"""

import datetime
import json
import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.checks.records import Column, LibraryValue, SparseMatrix, Table

MAX_STRING_ARRAY_LENGTH = 100_000_000  # characters, counting the padding to the longest string
_COLUMN_DTYPE_PATTERN = (
    r"object|str|string|(ordered )?category|bool(ean)?|([uU]?[iI]nt|[fF]loat|complex)\d+"
    r"|(datetime64|timedelta64|period|interval)\[[\w ,:+\-\[\]]+(/[\w+\-]+)*\]"
)


class Adapter(NamedTuple):
    description: str
    convert: Callable[[Any], tuple[Any, ...]]  # returns the content, then any metadata
    restore: Callable[..., Any]  # takes what `convert` returns


@lru_cache(maxsize=256)
def find_type_name(value_type: Any) -> str | None:
    """Return the key in ADAPTERS for the nearest class of `value_type` that has an adapter."""
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in value_type.__mro__)
    return next((name for name in names if name in ADAPTERS), None)


def to_library_value(value: Any) -> LibraryValue | None:
    """Return the record for `value`, or None if its type has no adapter. The record may share memory with `value`."""
    value_type: Any = type(value)
    if type_name := find_type_name(value_type):
        content, *metadata = ADAPTERS[type_name].convert(value)
        return LibraryValue(type_name, content, tuple(metadata))
    return None


def from_canonical_value(value: Any) -> Any:
    """Return `value` with its records replaced by library objects. A sequence without an adapter becomes a list."""
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(from_canonical_value, value))
    if type(value) is dict:
        return dict(map(from_canonical_value, value.items()))
    if type(value) is not LibraryValue:
        return value
    content, metadata = from_canonical_value((value.content, value.metadata))
    return ADAPTERS[value.type_name].restore(content, *metadata) if value.type_name in ADAPTERS else content


def _convert_column(array: Any) -> Column:
    """Convert a pandas Series, single-level Index or extension array."""
    dtype, codes = str(array.dtype), None
    array = import_module("pandas").Series(array, dtype=array.dtype, copy=False)
    if dtype == "category":
        dtype = "ordered category" if array.cat.ordered else dtype
        codes, array = array.cat.codes.to_numpy(), array.cat.categories
    elif not re.fullmatch(_COLUMN_DTYPE_PATTERN, dtype):
        dtype, array = "object", array.astype(object)
    elif not isinstance(array.dtype, np.dtype) and array.dtype.kind != "M":
        codes, array = array.factorize()
        codes = codes.astype(np.min_scalar_type(-len(array) - 1))
    values = array.to_numpy(f"M8[{array.dtype.unit}]") if hasattr(array.dtype, "tz") else array.to_numpy()
    return Column(dtype, values.tolist() if values.dtype.kind == "O" else values, codes)


def _restore_column(column: Column) -> Any:
    pandas, values = import_module("pandas"), from_canonical_value(column.values)
    if not re.fullmatch(_COLUMN_DTYPE_PATTERN, column.dtype):
        raise ValueError(f"unsupported column dtype {column.dtype!r}")
    if column.dtype.endswith("category"):
        return pandas.Series(pandas.Categorical.from_codes(column.codes, values, ordered=column.dtype != "category"))
    dtype = pandas.api.types.pandas_dtype(column.dtype)
    if hasattr(dtype, "tz"):
        return pandas.Series(values).dt.tz_localize("UTC").dt.tz_convert(dtype.tz)
    if column.codes is not None:
        values = pandas.array(values, dtype).take(column.codes, allow_fill=True)
    return pandas.Series(values, dtype=dtype)


def _convert_levels(index: Any) -> list[Column]:
    return [_convert_column(index.get_level_values(level)) for level in range(index.nlevels)]


def _restore_levels(levels: list[Column], names: list[Any], frequency: str | None = None) -> Any:
    pandas, arrays = import_module("pandas"), list(map(_restore_column, levels))
    if len(arrays) > 1:
        return pandas.MultiIndex.from_arrays(arrays, names=names)
    index = pandas.Index(arrays[0], dtype=arrays[0].dtype, name=names[0])
    if index.dtype == np.int64 and np.array_equal(index, np.arange(len(index))):
        return pandas.RangeIndex(len(index), name=names[0])
    return type(index)(index, freq=frequency) if frequency else index


def _get_index_metadata(index: Any) -> tuple[list[Any], str | None]:
    return list(index.names), getattr(index, "freqstr", None) if index.dtype.kind in "mM" else None


def _convert_frame(frame: Any) -> tuple[Any, ...]:
    columns = [_convert_column(column) for _, column in frame.items()]
    table = Table(_convert_levels(frame.index), _convert_levels(frame.columns), columns)
    return table, _get_index_metadata(frame.index), _get_index_metadata(frame.columns)


def _restore_frame(table: Table, row_metadata: Any, column_metadata: Any) -> Any:
    columns = dict(enumerate(map(_restore_column, table.columns)))
    frame = import_module("pandas").DataFrame(columns, index=range(table.shape[0]))
    frame.index = _restore_levels(table.row_levels, *row_metadata)
    frame.columns = _restore_levels(table.column_levels, *column_metadata)
    return frame


def _convert_series(series: Any) -> tuple[Any, ...]:
    table = Table(_convert_levels(series.index), [], [_convert_column(series)])
    return table, _get_index_metadata(series.index), series.name


def _restore_series(table: Table, row_metadata: Any, name: Any) -> Any:
    series = _restore_column(table.columns[0])
    series.index, series.name = _restore_levels(table.row_levels, *row_metadata), name
    return series


def _convert_tensor(tensor: Any) -> tuple[Any, ...]:
    dtype, dense = str(tensor.dtype).removeprefix("torch."), tensor.detach().to_dense()
    array = (dense.float() if dtype == "bfloat16" else dense).numpy(force=True)
    return array, dtype, tensor.requires_grad, tensor.grad if tensor.is_leaf else None


def _restore_tensor(array: Any, dtype: str, requires_grad: bool, gradient: Any) -> Any:
    torch = import_module("torch")
    tensor = torch.tensor(array, dtype=vars(torch)[dtype], requires_grad=requires_grad)
    tensor.grad = gradient
    return tensor


def _convert_sparse(matrix: Any) -> tuple[Any, ...]:
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    shape = tuple(map(int, matrix.shape))
    flat_indices = np.ravel_multi_index(entries.coords, shape)
    order = np.argsort(flat_indices)
    is_matrix = isinstance(matrix, import_module("scipy.sparse").spmatrix)
    return SparseMatrix(shape, flat_indices[order], entries.data[order]), matrix.format, is_matrix


def _restore_sparse(matrix: SparseMatrix, storage_format: str, is_matrix: bool) -> Any:
    sparse, coordinates = import_module("scipy.sparse"), np.unravel_index(matrix.flat_indices, matrix.shape)
    entries = (sparse.coo_matrix if is_matrix else sparse.coo_array)((matrix.values, coordinates), shape=matrix.shape)
    return entries.asformat(storage_format if storage_format in ("coo", "csc") else "csr")  # others can be enormous


def _convert_array(array: np.ndarray) -> tuple[Any, ...]:
    """Convert an array that is not numeric."""
    kind = array.dtype.kind
    if kind in "mM":
        items = array if np.datetime_data(array.dtype)[0] not in ("ns", "ps") else array.astype(f"{kind}8[us]")
        return items.tolist(), array.dtype.str, array.shape
    return array.tolist(), kind if kind in "US" else "O", array.shape


def _restore_array(items: Any, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    flat_items = [items]
    for _ in shape:
        flat_items = [item for row in flat_items for item in row]
    if dtype == "O" or np.dtype(dtype).kind not in "USmM":
        return np.fromiter(flat_items, object).reshape(shape)
    if dtype in ("U", "S") and max(map(len, flat_items), default=0) * len(flat_items) > MAX_STRING_ARRAY_LENGTH:
        raise ValueError("the string array is too large")
    return np.array(flat_items, dtype if dtype[1:2] in ("m", "M") else np.dtype(dtype).kind).reshape(shape)


def _convert_generator(generator: Any) -> tuple[Any, ...]:
    is_legacy = isinstance(generator, np.random.RandomState)
    state = generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state
    seed_state = None if is_legacy else getattr(generator.bit_generator.seed_seq, "state", None)
    return json.dumps(state, default=np.ndarray.tolist), is_legacy, json.dumps(seed_state, default=np.ndarray.tolist)


def validate_generator_state(state: Any) -> None:
    """Raise ValueError if a position is outside its buffer. NumPy would read that memory without a check."""
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("invalid generator state")


def _restore_generator(state_json: str, is_legacy: bool, seed_json: str) -> Any:
    state, seed_state = json.loads(state_json), json.loads(seed_json) or {}
    if not issubclass(bit_generator_type := vars(np.random)[state["bit_generator"]], np.random.BitGenerator):
        raise ValueError("unknown bit generator")
    validate_generator_state(state)
    bit_generator = bit_generator_type(np.random.SeedSequence(**seed_state | {"pool_size": 4}))
    if is_legacy:
        generator = np.random.RandomState(bit_generator)
        generator.set_state(state)
        return generator
    bit_generator.state = state
    return np.random.Generator(bit_generator)


def _convert_timedelta(value: Any) -> tuple[Any, ...]:
    return ((value.days, value.seconds, value.microseconds),)


def _convert_period(value: Any) -> tuple[Any, ...]:
    return ((str(value), value.freqstr),)


def _call_pandas(name: str) -> Callable[[Any], Any]:
    """Return a `restore` function that passes the content to a pandas class."""
    return lambda content: getattr(import_module("pandas"), name)(*content if type(content) is tuple else [content])


# By top-level module and class name. The entry of a subclass takes precedence.
ADAPTERS = {
    "pandas.DataFrame": Adapter("a DataFrame", _convert_frame, _restore_frame),
    "pandas.Series": Adapter("a Series", _convert_series, _restore_series),
    "pandas.Index": Adapter(
        "an Index",
        lambda index: (index.tolist(), _convert_levels(index), *_get_index_metadata(index)),
        lambda _, *metadata: _restore_levels(*metadata),
    ),
    "pandas.ExtensionArray": Adapter(
        "a pandas array",
        lambda array: (array.tolist(), _convert_column(array)),
        lambda _, column: _restore_column(column).array,
    ),
    "pandas.Timestamp": Adapter("a datetime", lambda value: (value.isoformat(),), _call_pandas("Timestamp")),
    "pandas.Timedelta": Adapter(
        "a timedelta", _convert_timedelta, lambda parts: _call_pandas("Timedelta")(datetime.timedelta(*parts))
    ),
    "pandas.Period": Adapter("a Period", _convert_period, _call_pandas("Period")),
    "pandas.Interval": Adapter(
        "an Interval", lambda value: ((value.left, value.right, value.closed),), _call_pandas("Interval")
    ),
    "pandas.NAType": Adapter("a missing value", lambda _: (None,), lambda _: import_module("pandas").NA),
    "pandas.NaTType": Adapter("a missing value", lambda _: (None,), lambda _: import_module("pandas").NaT),
    "torch.Tensor": Adapter("a tensor", _convert_tensor, _restore_tensor),
    "scipy._spbase": Adapter("a sparse array", _convert_sparse, _restore_sparse),
    "numpy.ndarray": Adapter("an array", _convert_array, _restore_array),
    "numpy.Generator": Adapter("a random generator", _convert_generator, _restore_generator),
    "numpy.RandomState": Adapter("a random generator", _convert_generator, _restore_generator),
    "pathlib.PurePath": Adapter("a path", lambda path: (path.as_posix(),), Path),
    "datetime.datetime": Adapter("a datetime", lambda value: (value.isoformat(),), datetime.datetime.fromisoformat),
    "datetime.date": Adapter("a date", lambda value: (value.isoformat(),), datetime.date.fromisoformat),
    "datetime.timedelta": Adapter("a timedelta", _convert_timedelta, lambda parts: datetime.timedelta(*parts)),
    "collections.deque": Adapter("a deque", lambda value: (list(value), value.maxlen), deque),
    "builtins.slice": Adapter("a slice", lambda value: ((value.start, value.stop, value.step),), lambda p: slice(*p)),
    "builtins.ellipsis": Adapter("an ellipsis", lambda _: ("...",), lambda _: ...),
}
