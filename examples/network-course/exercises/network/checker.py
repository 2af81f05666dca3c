from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from importlib import import_module
from itertools import cycle, islice, takewhile
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any, NamedTuple
import ast, builtins, copy, datetime, importlib, importlib.util, inspect, io, json, linecache, math, numbers, numpy as np, os, re, sys, textwrap, threading, time, traceback, unicodedata, warnings, zlib
class Record:
    pass
@dataclass(frozen=True)
class UnserializableValue(Record):
    description: str
@dataclass(frozen=True)
class LibraryValue(Record):
    type_name: str = field(compare=False)
    content: Any
    metadata: Any = field(default=(), compare=False)
@dataclass(eq=False)
class Column(Record):
    dtype: str
    values: Any
    codes: Any = None
    def __len__(self):
        return len(self.values if self.codes is None else self.codes)
    def to_array(self):
        values = self.values if isinstance(self.values, np.ndarray) else np.fromiter(self.values, object)
        if self.codes is None:
            return values
        if (self.codes < 0).any():
            dtype = np.dtype(float) if values.dtype.kind in 'biu' else values.dtype
            values = np.append(values, np.array([None], dtype))
        return np.asarray(values[self.codes])
    def to_list(self):
        array = self.to_array()
        if array.dtype.kind in 'mM':
            text = np.datetime_as_string(array, unit='auto') if array.dtype.kind == 'M' else array.astype(str)
            array = np.where(np.isnat(array), None, text)
        return [None if isinstance(item, float) and item != item else item for item in array.tolist()]
@dataclass(eq=False)
class Table(Record):
    row_levels: list[Column]
    column_levels: list[Column]
    columns: list[Column]
    @property
    def shape(self):
        return (len(self.row_levels[0]), len(self.columns))[:2 if self.column_levels else 1]
@dataclass(eq=False)
class SparseMatrix(Record):
    shape: tuple[int, ...]
    flat_indices: np.ndarray
    values: np.ndarray
    def take_entries(self, flat_indices):
        entries = np.zeros(len(flat_indices), int if self.values.dtype.kind == 'b' else self.values.dtype)
        entries[np.searchsorted(flat_indices, self.flat_indices)] = self.values
        return entries
    def to_dense(self):
        return self.take_entries(np.arange(np.prod(self.shape))).reshape(self.shape)
def list_labels(levels):
    return list(zip(*(level.to_list() for level in levels), strict=True))
class CallResult(NamedTuple):
    value: Any = None
    raised: tuple[str, ...] = ()
    message: str = ''
    location: str = ''
    mutated_argument: str = ''
    is_from_test: bool = False
class FailureKind(Enum):
    EXCEPTION = auto()
    NO_EXCEPTION = auto()
    ASSERTION = auto()
    UNUSABLE = auto()
    MISSING_ATTRIBUTE = auto()
    MISSING_VARIABLE = auto()
    MUTATION = auto()
    INVALID_CHOICE = auto()
    WRONG_CHOICE = auto()
    TYPE = auto()
    SHAPE = auto()
    KEYS = auto()
    COLUMNS = auto()
    MISSING_ROW = auto()
    ROW_COUNT = auto()
    ROW_ORDER = auto()
    VALUE = auto()
    NAN = auto()
    INFINITY = auto()
    SIGN = auto()
    TRANSPOSED = auto()
    TRUNCATED = auto()
    ROUNDED = auto()
    FACTOR = auto()
    OFFSET = auto()
    OFF_BY_ONE = auto()
class Failure(NamedTuple):
    kind: FailureKind
    expected: Any = None
    actual: Any = None
    path: tuple[tuple[Any, int | None], ...] = ()
    row: tuple[Any, ...] = ()
    column: tuple[Any, ...] = ()
class ExampleFailure(NamedTuple):
    failure: Failure
    call: str
    values: tuple[Any, ...] = ()
POLL_INTERVAL_SECONDS = 0.2
class TimeLimitError(BaseException):
    pass
@contextmanager
def limit_cpu_time(seconds):
    thread_id, finished = (threading.get_ident(), threading.Event())
    wall_start, cpu_start = (time.monotonic(), time.process_time())
    def interrupt_after_limit():
        while not finished.wait(POLL_INTERVAL_SECONDS):
            if min(time.monotonic() - wall_start, time.process_time() - cpu_start) > seconds:
                import ctypes
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(TimeLimitError))
    with suppress(RuntimeError):
        threading.Thread(target=interrupt_after_limit, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
MAX_STRING_ARRAY_LENGTH = 100000000
_COLUMN_DTYPE_PATTERN = 'object|str|string|(ordered )?category|bool(ean)?|([uU]?[iI]nt|[fF]loat|complex)\\d+|(datetime64|timedelta64|period|interval)\\[[\\w ,:+\\-\\[\\]]+(/[\\w+\\-]+)*\\]'
class Adapter(NamedTuple):
    description: str
    convert: Callable[[Any], tuple[Any, ...]]
    restore: Callable[..., Any]
@lru_cache(maxsize=256)
def find_type_name(value_type):
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in value_type.__mro__)
    return next((name for name in names if name in ADAPTERS), None)
def to_library_value(value):
    value_type: Any = type(value)
    if (type_name := find_type_name(value_type)):
        content, *metadata = ADAPTERS[type_name].convert(value)
        return LibraryValue(type_name, content, tuple(metadata))
    return None
def from_canonical_value(value):
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(from_canonical_value, value))
    if type(value) is dict:
        return dict(map(from_canonical_value, value.items()))
    if type(value) is not LibraryValue:
        return value
    content, metadata = from_canonical_value((value.content, value.metadata))
    return ADAPTERS[value.type_name].restore(content, *metadata) if value.type_name in ADAPTERS else content
def _convert_column(array):
    dtype, codes = (str(array.dtype), None)
    array = import_module('pandas').Series(array, dtype=array.dtype, copy=False)
    if dtype == 'category':
        dtype = 'ordered category' if array.cat.ordered else dtype
        codes, array = (array.cat.codes.to_numpy(), array.cat.categories)
    elif not re.fullmatch(_COLUMN_DTYPE_PATTERN, dtype):
        dtype, array = ('object', array.astype(object))
    elif not isinstance(array.dtype, np.dtype) and array.dtype.kind != 'M':
        codes, array = array.factorize()
        codes = codes.astype(np.min_scalar_type(-len(array) - 1))
    values = array.to_numpy(f'M8[{array.dtype.unit}]') if hasattr(array.dtype, 'tz') else array.to_numpy()
    return Column(dtype, values.tolist() if values.dtype.kind == 'O' else values, codes)
def _restore_column(column):
    pandas, values = (import_module('pandas'), from_canonical_value(column.values))
    if not re.fullmatch(_COLUMN_DTYPE_PATTERN, column.dtype):
        raise ValueError(f'unsupported column dtype {column.dtype!r}')
    if column.dtype.endswith('category'):
        return pandas.Series(pandas.Categorical.from_codes(column.codes, values, ordered=column.dtype != 'category'))
    dtype = pandas.api.types.pandas_dtype(column.dtype)
    if hasattr(dtype, 'tz'):
        return pandas.Series(values).dt.tz_localize('UTC').dt.tz_convert(dtype.tz)
    if column.codes is not None:
        values = pandas.array(values, dtype).take(column.codes, allow_fill=True)
    return pandas.Series(values, dtype=dtype)
def _convert_levels(index):
    return [_convert_column(index.get_level_values(level)) for level in range(index.nlevels)]
def _restore_levels(levels, names, frequency=None):
    pandas, arrays = (import_module('pandas'), list(map(_restore_column, levels)))
    if len(arrays) > 1:
        return pandas.MultiIndex.from_arrays(arrays, names=names)
    index = pandas.Index(arrays[0], dtype=arrays[0].dtype, name=names[0])
    if index.dtype == np.int64 and np.array_equal(index, np.arange(len(index))):
        return pandas.RangeIndex(len(index), name=names[0])
    return type(index)(index, freq=frequency) if frequency else index
def _get_index_metadata(index):
    return (list(index.names), getattr(index, 'freqstr', None) if index.dtype.kind in 'mM' else None)
def _convert_frame(frame):
    columns = [_convert_column(column) for _, column in frame.items()]
    table = Table(_convert_levels(frame.index), _convert_levels(frame.columns), columns)
    return (table, _get_index_metadata(frame.index), _get_index_metadata(frame.columns))
def _restore_frame(table, row_metadata, column_metadata):
    columns = dict(enumerate(map(_restore_column, table.columns)))
    frame = import_module('pandas').DataFrame(columns, index=range(table.shape[0]))
    frame.index = _restore_levels(table.row_levels, *row_metadata)
    frame.columns = _restore_levels(table.column_levels, *column_metadata)
    return frame
def _convert_series(series):
    table = Table(_convert_levels(series.index), [], [_convert_column(series)])
    return (table, _get_index_metadata(series.index), series.name)
def _restore_series(table, row_metadata, name):
    series = _restore_column(table.columns[0])
    series.index, series.name = (_restore_levels(table.row_levels, *row_metadata), name)
    return series
def _convert_tensor(tensor):
    dtype, dense = (str(tensor.dtype).removeprefix('torch.'), tensor.detach().to_dense())
    array = (dense.float() if dtype == 'bfloat16' else dense).numpy(force=True)
    return (array, dtype, tensor.requires_grad, tensor.grad if tensor.is_leaf else None)
def _restore_tensor(array, dtype, requires_grad, gradient):
    torch = import_module('torch')
    tensor = torch.tensor(array, dtype=vars(torch)[dtype], requires_grad=requires_grad)
    tensor.grad = gradient
    return tensor
def _convert_sparse(matrix):
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    shape = tuple(map(int, matrix.shape))
    flat_indices = np.ravel_multi_index(entries.coords, shape)
    order = np.argsort(flat_indices)
    is_matrix = isinstance(matrix, import_module('scipy.sparse').spmatrix)
    return (SparseMatrix(shape, flat_indices[order], entries.data[order]), matrix.format, is_matrix)
def _restore_sparse(matrix, storage_format, is_matrix):
    sparse, coordinates = (import_module('scipy.sparse'), np.unravel_index(matrix.flat_indices, matrix.shape))
    entries = (sparse.coo_matrix if is_matrix else sparse.coo_array)((matrix.values, coordinates), shape=matrix.shape)
    return entries.asformat(storage_format if storage_format in ('coo', 'csc') else 'csr')
def _convert_array(array):
    kind = array.dtype.kind
    if kind in 'mM':
        items = array if np.datetime_data(array.dtype)[0] not in ('ns', 'ps') else array.astype(f'{kind}8[us]')
        return (items.tolist(), array.dtype.str, array.shape)
    return (array.tolist(), kind if kind in 'US' else 'O', array.shape)
def _restore_array(items, dtype, shape):
    flat_items = [items]
    for _ in shape:
        flat_items = [item for row in flat_items for item in row]
    if dtype == 'O' or np.dtype(dtype).kind not in 'USmM':
        return np.fromiter(flat_items, object).reshape(shape)
    if dtype in ('U', 'S') and max(map(len, flat_items), default=0) * len(flat_items) > MAX_STRING_ARRAY_LENGTH:
        raise ValueError('the string array is too large')
    return np.array(flat_items, dtype if dtype[1:2] in ('m', 'M') else np.dtype(dtype).kind).reshape(shape)
def _convert_generator(generator):
    is_legacy = isinstance(generator, np.random.RandomState)
    state = generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state
    seed_state = None if is_legacy else getattr(generator.bit_generator.seed_seq, 'state', None)
    return (json.dumps(state, default=np.ndarray.tolist), is_legacy, json.dumps(seed_state, default=np.ndarray.tolist))
def validate_generator_state(state):
    if not (0 <= state['state'].get('pos', 0) <= 624 and 0 <= state.get('buffer_pos', 0) <= 4):
        raise ValueError('invalid generator state')
def _restore_generator(state_json, is_legacy, seed_json):
    state, seed_state = (json.loads(state_json), json.loads(seed_json) or {})
    if not issubclass((bit_generator_type := vars(np.random)[state['bit_generator']]), np.random.BitGenerator):
        raise ValueError('unknown bit generator')
    validate_generator_state(state)
    bit_generator = bit_generator_type(np.random.SeedSequence(**seed_state | {'pool_size': 4}))
    if is_legacy:
        generator = np.random.RandomState(bit_generator)
        generator.set_state(state)
        return generator
    bit_generator.state = state
    return np.random.Generator(bit_generator)
def _convert_timedelta(value):
    return ((value.days, value.seconds, value.microseconds),)
def _convert_period(value):
    return ((str(value), value.freqstr),)
def _call_pandas(name):
    return lambda content: getattr(import_module('pandas'), name)(*(content if type(content) is tuple else [content]))
ADAPTERS = {'pandas.DataFrame': Adapter('a DataFrame', _convert_frame, _restore_frame), 'pandas.Series': Adapter('a Series', _convert_series, _restore_series), 'pandas.Index': Adapter('an Index', lambda index: (index.tolist(), _convert_levels(index), *_get_index_metadata(index)), lambda _, *metadata: _restore_levels(*metadata)), 'pandas.ExtensionArray': Adapter('a pandas array', lambda array: (array.tolist(), _convert_column(array)), lambda _, column: _restore_column(column).array), 'pandas.Timestamp': Adapter('a datetime', lambda value: (value.isoformat(),), _call_pandas('Timestamp')), 'pandas.Timedelta': Adapter('a timedelta', _convert_timedelta, lambda parts: _call_pandas('Timedelta')(datetime.timedelta(*parts))), 'pandas.Period': Adapter('a Period', _convert_period, _call_pandas('Period')), 'pandas.Interval': Adapter('an Interval', lambda value: ((value.left, value.right, value.closed),), _call_pandas('Interval')), 'pandas.NAType': Adapter('a missing value', lambda _: (None,), lambda _: import_module('pandas').NA), 'pandas.NaTType': Adapter('a missing value', lambda _: (None,), lambda _: import_module('pandas').NaT), 'torch.Tensor': Adapter('a tensor', _convert_tensor, _restore_tensor), 'scipy._spbase': Adapter('a sparse array', _convert_sparse, _restore_sparse), 'numpy.ndarray': Adapter('an array', _convert_array, _restore_array), 'numpy.Generator': Adapter('a random generator', _convert_generator, _restore_generator), 'numpy.RandomState': Adapter('a random generator', _convert_generator, _restore_generator), 'pathlib.PurePath': Adapter('a path', lambda path: (path.as_posix(),), Path), 'datetime.datetime': Adapter('a datetime', lambda value: (value.isoformat(),), datetime.datetime.fromisoformat), 'datetime.date': Adapter('a date', lambda value: (value.isoformat(),), datetime.date.fromisoformat), 'datetime.timedelta': Adapter('a timedelta', _convert_timedelta, lambda parts: datetime.timedelta(*parts)), 'collections.deque': Adapter('a deque', lambda value: (list(value), value.maxlen), deque), 'builtins.slice': Adapter('a slice', lambda value: ((value.start, value.stop, value.step),), lambda p: slice(*p)), 'builtins.ellipsis': Adapter('an ellipsis', lambda _: ('...',), lambda _: ...)}
DEFAULT_TOLERANCES = {8: (1e-06, 1e-08), 4: (0.0001, 1e-05), 2: (0.02, 0.005)}
INTEGER_TOLERANCE = 1e-06
MAX_INTEGER_TOLERANCE = 0.25
class Tolerance(NamedTuple):
    relative: float | None = None
    absolute: float | None = None
@np.errstate(over='ignore')
def get_float_size(array):
    if array.dtype.kind not in 'fc':
        return 8
    finite = array.real[np.isfinite(array)]
    if finite.itemsize == 8 and (finite.astype(np.float32) == finite).all() and (finite * 1024 % 1).any():
        return 4
    return int(finite.itemsize)
class ExpectedArray:
    def __init__(self, array, tolerance, float_size=8):
        self.array, self._tolerance, self._float_size = (array, tolerance, float_size)
        self._bounds: dict[int, np.ndarray | float] = {}
    def matches(self, actual):
        is_close = np.abs(actual - self.array) <= self._get_bound(8)
        return np.count_nonzero(is_close) == is_close.size or bool(self.compare_entries(actual).all())
    def compare_entries(self, actual, float_size=None):
        expected = self.array
        is_close = np.abs(actual - expected) <= self._get_bound(float_size or 8)
        if is_close.all():
            return np.asarray(is_close)
        if float_size is None and get_float_size(actual) < 8:
            return self.compare_entries(actual, 4)
        return np.asarray(is_close | (actual == expected) | np.isnan(actual) & np.isnan(expected))
    def _get_bound(self, float_size):
        if float_size not in self._bounds:
            magnitudes = np.where(np.isfinite(self.array), np.abs(self.array * np.float64(1)), 0.0)
            relative, floor = DEFAULT_TOLERANCES[min(float_size, self._float_size, get_float_size(self.array))]
            absolute = floor * (magnitudes.max(initial=0) or 1.0)
            rtol, atol = self._tolerance
            bound = (relative if rtol is None else rtol) * magnitudes + (absolute if atol is None else atol)
            if self.array.dtype.kind in 'iu' and rtol is None and (atol is None):
                bound = INTEGER_TOLERANCE if float_size == 8 else np.minimum(bound, MAX_INTEGER_TOLERANCE)
            self._bounds[float_size] = bound
        return self._bounds[float_size]
    def find_pattern(self, actual):
        expected, float_size = (self.array, max(get_float_size(actual), 4))
        def is_close(candidate):
            return bool(self.compare_entries(candidate, float_size).all())
        if (np.isnan(actual) & ~np.isnan(expected)).any():
            return Failure(FailureKind.NAN)
        if np.isinf(actual).any() and np.isfinite(expected).all():
            return Failure(FailureKind.INFINITY, actual=actual.size)
        if is_close(-1.0 * actual):
            return Failure(FailureKind.SIGN)
        if actual.ndim == 2 and actual.shape == actual.T.shape and is_close(actual.T):
            return Failure(FailureKind.TRANSPOSED)
        is_varied = np.unique(expected[np.nan_to_num(expected) != 0]).size > 1
        if expected.dtype.kind == 'f' and actual.dtype.kind != 'c' and actual.any():
            if is_varied and actual.dtype.kind in 'iu' and (actual == np.trunc(expected)).all():
                return Failure(FailureKind.TRUNCATED)
            for decimals in range(1 if is_varied else 2, 10):
                if np.array_equal(actual, expected.round(decimals), equal_nan=True):
                    return Failure(FailureKind.ROUNDED, actual=decimals)
        if is_varied:
            factor, offset = ((np.nansum(actual) / np.nansum(expected)).real, (actual - expected)[~np.isnan(expected)].mean().real)
            if factor and is_close(actual / factor):
                return Failure(FailureKind.FACTOR, actual=float(f'{factor:.6g}'))
            if is_close(actual - offset):
                return Failure(FailureKind.OFFSET, actual=float(f'{offset:.6g}'))
        return Failure(FailureKind.VALUE)
MAX_ARRAY_ENTRY_COUNT = 10000000
ITEM_WEIGHT = 10
MAX_NESTING_DEPTH = 20
_ATOMIC_TYPES = frozenset([type(None), bool, float, np.float32, np.float16, UnserializableValue])
def to_canonical_value(value):
    try:
        return _convert_value(value, [MAX_ARRAY_ENTRY_COUNT], 0)
    except OverflowError:
        return UnserializableValue(f'too large ({describe_type(value)})')
def _convert_value(value, budget, depth):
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
        return bytes(value) if isinstance(value, bytes) else value.encode(errors='replace').decode()
    if isinstance(value, numbers.Number):
        return complex(value) if isinstance(value, complex) else float(value)
    if not isinstance(value, tuple | list | dict | Set):
        record = value if isinstance(value, Record) else to_library_value(value)
        if record is not None:
            return _convert_record(record, budget, depth)
        if hasattr(value_type, '__array__') and (not callable(value)):
            return _convert_numpy_value(np.asarray(value), budget, depth)
        if not isinstance(value, Collection) or value_type.__module__ not in ('builtins', 'collections', 'array'):
            return value
    _consume_budget(budget, len(value) * ITEM_WEIGHT, depth)
    if isinstance(value, Mapping):
        return {_convert_value(key, budget, depth + 1): _convert_value(item, budget, depth + 1) for key, item in value.items()}
    items = list(value)
    if not _is_flat(items):
        items = [_convert_value(item, budget, depth + 1) for item in items]
    for container_type in (list, tuple, frozenset, set):
        if isinstance(value, container_type):
            return container_type(items)
    return set(items) if isinstance(value, Set) else LibraryValue(value_type.__name__, items)
def _is_flat(items):
    item_types = set(map(type, items))
    if item_types == {str}:
        return all(map(str.isascii, items))
    return item_types <= {float, int, bool}
def _convert_numpy_value(array, budget, depth):
    _consume_budget(budget, array.size, depth)
    if array.dtype.kind not in 'biufc':
        record = _convert_record(to_library_value(array), budget, depth)
        return record if array.ndim else record.content
    if array.dtype.char in 'gG':
        array = array.astype(float if array.dtype.kind == 'f' else complex)
    if array.ndim:
        return array.copy()
    return array[()] if array.dtype.char in 'fe' else array.item()
def _convert_record(record, budget, depth):
    if isinstance(record, Column) and isinstance(record.values, np.ndarray):
        _consume_budget(budget, len(record.values), depth)
        return Column(record.dtype, record.values.copy(), _convert_value(record.codes, budget, depth))
    return type(record)(*(_convert_value(item, budget, depth + 1) for item in vars(record).values()))
def _consume_budget(budget, entry_count, depth):
    budget[0] -= entry_count
    if budget[0] < 0 or depth > MAX_NESTING_DEPTH:
        raise OverflowError
def unwrap_sequence(value):
    if not isinstance(value, LibraryValue):
        return value
    content = value.content
    if isinstance(content, Table) and content.columns:
        arrays = [column.to_array() for column in content.columns]
        if all((array.dtype.kind in 'biufc' for array in arrays)):
            return np.column_stack(arrays) if content.column_levels else arrays[0]
        items = [column.to_list() for column in content.columns]
        return list(map(list, zip(*items, strict=True))) if content.column_levels else items[0]
    return content if isinstance(content, list | np.ndarray | numbers.Number) else value
def as_array(value, round_large_integers=False):
    try:
        array = np.asarray(_extract_numbers(value))
        if array.dtype.kind == 'O':
            return array.astype(float) if round_large_integers else None
    except (ValueError, OverflowError):
        return None
    return array.astype(int) if array.dtype.kind == 'b' else array
def _extract_numbers(value):
    if type(value) is float or (type(value) is np.ndarray and value.dtype.kind == 'f'):
        return value
    value = unwrap_sequence(value)
    if isinstance(value, list | tuple):
        return value if set(map(type, value)) <= {float, int} else list(map(_extract_numbers, value))
    if value.dtype.kind in 'biufc' if isinstance(value, np.ndarray | np.generic) else isinstance(value, numbers.Number):
        return value
    raise ValueError('not a number')
def as_choices(value):
    value = unwrap_sequence(value)
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    items = value if type(value) in (list, tuple, set, frozenset) else [value]
    text = ' '.join((str(item) if isinstance(item, str) or _is_small_number(item) else '?' for item in items))
    text = unicodedata.normalize('NFKC', text).replace('、', ',')
    matches = [re.fullmatch('([0-9]{1,4})(\\.0*)?', word) for word in re.findall('[^\\s,;()\\[\\]{}]+', text)]
    return {int(match[1]) for match in matches if match} if all(matches) else None
def _is_small_number(value):
    return isinstance(value, int | float | np.floating) and bool(-10000 < value < 10000)
def describe_type(value):
    if isinstance(value, UnserializableValue):
        return value.description
    if isinstance(value, LibraryValue):
        name = ADAPTERS[value.type_name].description if value.type_name in ADAPTERS else 'another kind of sequence'
        if isinstance(value.content, np.ndarray | Table | SparseMatrix):
            return f'{name} of shape {value.content.shape}'
        return f'{name} of length {len(value.content)}' if isinstance(value.content, list) else name
    if isinstance(value, np.ndarray) and value.ndim:
        return f'an array of shape {value.shape}'
    if type(value) in (list, tuple, set, frozenset, dict):
        return f'a {type(value).__name__} of length {len(value)}'
    if isinstance(value, numbers.Number | np.ndarray):
        return 'a single number'
    names = {'NoneType': 'None', 'str': 'a string', 'generator': 'a generator', 'function': 'a function'}
    return names.get(type(value).__name__, f'an object of type {type(value).__name__}')
MAX_SOURCE_ITEM_COUNT = 200
def get_parameter_names(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return ()
    if any((parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL) for parameter in parameters)):
        return ()
    return tuple((parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD))
def format_call_source(name, args, kwargs, parameter_names, shows_functions):
    if len(args) <= len(parameter_names):
        args, kwargs = ((), {**dict(zip(parameter_names, args, strict=False)), **kwargs})
    writer = _SourceWriter(shows_functions)
    arguments = [*map(writer.format, args), *(f'{key}={writer.format(value)}' for key, value in kwargs.items())]
    return '\n'.join([*dict.fromkeys(writer.preamble), f"{name}({', '.join(arguments)})"])
def format_use_source(name, use):
    writer = _SourceWriter(shows_functions=True)
    function = writer.format(inspect.unwrap(use))
    if function.startswith('lambda'):
        function = f'({function})'
    return '' if function.startswith('<') else '\n'.join([*writer.preamble, f'{function}({name})'])
class _SourceWriter:
    def __init__(self, shows_functions):
        self.shows_functions = shows_functions
        self.preamble: list[str] = []
        self._defined_names: set[str] = set()
    def format(self, value):
        text = self._format_function(value) if callable(value) else self._format_data(value)
        return text or f'<{describe_type(to_canonical_value(value))}>'
    def _format_data(self, value):
        shape = [len(value)] if isinstance(value, list | tuple | set | dict) else getattr(value, 'shape', ())
        if math.prod(shape) > MAX_SOURCE_ITEM_COUNT:
            return ''
        if isinstance(value, np.generic) and value.dtype.kind not in 'mM':
            value = value.item()
        if isinstance(value, float) and (not math.isfinite(value)):
            return str(value).replace('inf', 'np.inf').replace('nan', 'np.nan')
        if value is None or isinstance(value, int | float | complex | str | bytes | range | slice):
            return repr(value)
        if isinstance(value, dict):
            return '{' + ', '.join((f'{self.format(key)}: {self.format(item)}' for key, item in value.items())) + '}'
        if isinstance(value, list | tuple | set):
            items = ', '.join(map(self.format, value))
            if isinstance(value, set):
                return f'{{{items}}}' if value else 'set()'
            return f'[{items}]' if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, np.ndarray):
            dtype = '' if value.dtype.name in ('float64', 'int64', 'bool') or value.dtype.kind == 'U' else value.dtype
            if not value.size:
                return f"np.empty({value.shape}, dtype='{value.dtype}')"
            items = self.format((value.astype(str) if value.dtype.kind in 'mM' else value).tolist())
            return f"np.array({items}, dtype='{dtype}')" if dtype != '' else f'np.array({items})'
        if isinstance(value, np.random.Generator):
            seed = getattr(value.bit_generator.seed_seq, 'entropy', None)
            is_unused = ascii(np.random.default_rng(seed).bit_generator.state) == ascii(value.bit_generator.state)
            return f'np.random.default_rng({seed})' if is_unused else ''
        return self._format_library_object(value)
    def _format_library_object(self, value):
        library, type_name = (type(value).__module__.partition('.')[0], type(value).__name__)
        if isinstance(value, PurePath):
            self.preamble.append('from pathlib import Path')
            return f'Path({value.as_posix()!r})'
        if library == 'datetime':
            self.preamble.append('import datetime')
            return repr(value)
        if library == 'torch' and type_name == 'Tensor':
            self.preamble.append('import torch')
            gradient = ', requires_grad=True' * value.requires_grad
            return f'torch.tensor({self.format(value.tolist())}, dtype={value.dtype}{gradient})'
        if library == 'scipy' and hasattr(value, 'toarray'):
            self.preamble.append('import scipy.sparse')
            return f'scipy.sparse.{type_name}({self.format(value.toarray())})'
        if library == 'pandas':
            self.preamble.append('import pandas as pd')
            return self._format_pandas_object(value, type_name)
        return ''
    def _format_pandas_object(self, value, type_name):
        if type_name not in ('DataFrame', 'Series'):
            scalars = {'NAType': 'pd.NA', 'NaTType': 'pd.NaT'}
            return f'pd.{value!r}' if type_name in ('Timestamp', 'Timedelta', 'Period') else scalars.get(type_name, '')
        labels = value.index.tolist()
        index = '' if labels == list(range(len(labels))) else f', index={self.format(labels)}'
        if type_name == 'Series':
            name = '' if value.name is None else f', name={self.format(value.name)}'
            return f'pd.Series({self._format_column(value)}{index}{name})'
        columns = ', '.join((f'{self.format(label)}: {self._format_column(column)}' for label, column in value.items()))
        return f'pd.DataFrame({{{columns}}}{index})'
    def _format_column(self, column):
        items, dtype = (self.format(column.tolist()), str(column.dtype))
        if dtype == 'category':
            return f'pd.Categorical({items}, {self.format(column.cat.categories.tolist())}, {column.cat.ordered})'
        is_inferred = dtype in ('float64', 'int64', 'bool', 'str', 'object')
        return items if is_inferred else f'pd.array({items}, {dtype!r})'
    def _format_function(self, function):
        name, module = (getattr(function, '__name__', ''), getattr(function, '__module__', None))
        if getattr(builtins, name, None) is function:
            return name
        if getattr(np, name, None) is function:
            return f'np.{name}'
        if not self.shows_functions:
            return ''
        if module != '__main__' and getattr(sys.modules.get(module or ''), name, None) is function:
            self.preamble.append(f'from {module} import {name}')
            return name
        node = _find_definition(function) if isinstance(function, FunctionType) else None
        if node is None:
            return ''
        variables = inspect.getclosurevars(function)
        for key, value in {**variables.globals, **variables.nonlocals}.items():
            if inspect.ismodule(value) or key in self._defined_names:
                continue
            self._defined_names.add(key)
            if value is not function and (text := self.format(value)) != key:
                self.preamble.append(f'{key} = {text}')
        if isinstance(node, ast.Lambda):
            return ast.unparse(node)
        self.preamble.append(ast.unparse(node))
        return name
def _find_definition(function):
    code = function.__code__
    try:
        tree = ast.parse(''.join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    nodes = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda) and n.lineno == code.co_firstlineno]
    if len(nodes) > 1:
        starts = {(line, column) for line, _, column, _ in code.co_positions()}
        nodes = [n for n in nodes if isinstance(n, ast.Lambda) and (n.body.lineno, n.body.col_offset) in starts]
    return nodes[0] if len(nodes) == 1 else None
UNSET: Any = object()
MAX_MESSAGE_LENGTH = 300
class Case:
    def __init__(self, *args, kwargs=None, use=None, gives=UNSET, like=UNSET, raises=None):
        self.args, self.kwargs, self.use = (args, kwargs or {}, use)
        self.gives, self.like, self.raises = (gives, like, raises)
class ForbiddenCallError(BaseException):
    pass
def capture_exception(error, locate=lambda file, line: ''):
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    location = next(filter(None, (locate(frame.f_code.co_filename, line) for frame, line in frames)), '')
    names = tuple((base.__name__ for base in type(error).__mro__))
    return CallResult(None, names, to_canonical_value(str(error)[:MAX_MESSAGE_LENGTH]), location)
def is_not_implemented(result):
    return 'NotImplementedError' in result.raised
def run_case(answer, case, forbid, locate):
    args = [_copy_argument(value) for value in case.args]
    kwargs = {key: _copy_argument(value) for key, value in case.kwargs.items()}
    def compute_value():
        if case.use:
            return to_canonical_value(case.use(answer))
        return to_canonical_value(answer(*args, **kwargs) if args or kwargs or callable(answer) else answer)
    result = capture_result(compute_value, forbid, locate)
    if result.raised:
        return result
    for index, original in enumerate(case.args):
        if _is_modified(original, args[index]):
            return result._replace(mutated_argument=f'number {index + 1}')
    for key, original in case.kwargs.items():
        if _is_modified(original, kwargs[key]):
            return result._replace(mutated_argument=f'`{key}`')
    return result
def capture_result(function, forbid, locate):
    try:
        if not forbid:
            return CallResult(function())
        with _forbid_calls(forbid, locate):
            return CallResult(function())
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return capture_exception(error, locate)
@contextmanager
def _forbid_calls(names, locate):
    called_names: list[str] = []
    def trace_call(frame, event, argument):
        name = frame.f_code.co_name
        if name in names and (not locate(frame.f_code.co_filename, frame.f_lineno)):
            called_names.append(name)
            raise ForbiddenCallError(name)
    previous_tracer = sys.gettrace()
    sys.settrace(trace_call)
    threading.settrace(trace_call)
    try:
        yield
    finally:
        sys.settrace(previous_tracer)
        threading.settrace(previous_tracer)
    if called_names:
        raise ForbiddenCallError(called_names[0])
def _copy_argument(value):
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | float | str) or callable(value) else copy.deepcopy(value)
def _is_modified(before, after):
    if before is after or isinstance(before, np.random.Generator | np.random.RandomState):
        return False
    if type(before) is not type(after):
        return True
    if isinstance(before, np.ndarray) and before.dtype.kind != 'O':
        return bool(before.shape != after.shape or before.tobytes() != after.tobytes())
    if isinstance(before, dict):
        return _is_modified(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple):
        return len(before) != len(after) or any(map(_is_modified, before, after))
    if isinstance(before, Record):
        return _is_modified(vars(before), vars(after))
    if hasattr(before, 'equals'):
        return not before.equals(after)
    if (record := to_library_value(before)) and (other := to_library_value(after)):
        return _is_modified(record.content, other.content)
    is_comparable = isinstance(before, Number | Collection | np.generic)
    return is_comparable and bool(before != after) and bool(before == before)
MAX_FORMATTED_ITEM_COUNT = 100
MAX_FORMATTED_LENGTH = 800
def format_value(value):
    if isinstance(value, np.ndarray | np.generic) and (0 < value.size <= MAX_FORMATTED_ITEM_COUNT or value.shape == (0,)):
        value = value.tolist()
    if isinstance(value, LibraryValue) and (text := _format_library_value(value)):
        return text
    if type(value) in (list, tuple, set, frozenset, dict) and len(value) <= MAX_FORMATTED_ITEM_COUNT:
        items = list(map(format_value, value))
        if isinstance(value, dict):
            items = [f'{key}: {format_value(item)}' for key, item in zip(items, value.values(), strict=True)]
        text = ', '.join(sorted(items) if isinstance(value, set | frozenset) else items)[:MAX_FORMATTED_LENGTH]
        return f'[{text}]' if isinstance(value, list) else f'({text})' if isinstance(value, tuple) else f'{{{text}}}'
    if isinstance(value, float | complex):
        return f'{value + 0:.7g}'
    if value is None or isinstance(value, str | bytes) or (isinstance(value, int) and abs(value) < 10 ** 100):
        return repr(value)[:100]
    return f'<{describe_type(value)}>'
def _format_library_value(value):
    content, name = (value.content, value.type_name.rpartition('.')[2])
    if isinstance(content, Table | SparseMatrix) and math.prod((max(n, 1) for n in content.shape)) > MAX_FORMATTED_ITEM_COUNT:
        return ''
    if isinstance(content, SparseMatrix):
        return f'sparse({format_value(content.to_dense())})'
    if isinstance(content, Table):
        columns = [format_value(column.to_list()) for column in content.columns]
        labels = map(_format_label, list_labels(content.column_levels))
        data = '{' + ', '.join(map('{}: {}'.format, labels, columns)) + '}' if content.column_levels else columns[0]
        return f"{name}({data}, index=[{', '.join(map(_format_label, list_labels(content.row_levels)))}])"
    if value.type_name not in ADAPTERS or name == 'ndarray':
        return format_value(content)
    if content is None or name in ('Generator', 'RandomState'):
        return ''
    return name.removeprefix('Pure') + (format_value(content) if type(content) is tuple else f'({format_value(content)})')
def _format_label(label):
    return format_value(label[0] if len(label) == 1 else label)
def format_error(result):
    location = f'\n  at {result.location}' if result.location else ''
    if 'ForbiddenCallError' in result.raised:
        return f'It calls `{result.message}` (perhaps indirectly), which this exercise asks you to do without.{location}'
    if 'NotImplementedError' in result.raised:
        return f'It reaches a `raise NotImplementedError`, which marks unwritten code.{location}'
    if 'RecursionError' in result.raised:
        return f'It hit the recursion limit: a function keeps calling itself.{location}'
    return f"It raises {result.raised[0]}{(': ' + result.message.strip() if result.message else '.')}{location}"
def format_failure(failure):
    kind, expected, actual = failure[:3]
    match kind:
        case FailureKind.EXCEPTION:
            return format_error(actual)
        case FailureKind.NO_EXCEPTION:
            return f'It should raise {expected}, but returns {actual}.'
        case FailureKind.ASSERTION:
            return actual or ''
        case FailureKind.UNUSABLE:
            return f'The test cannot use what your answer gives. The last thing that it gave is {actual}.'
        case FailureKind.MISSING_ATTRIBUTE:
            return f'Your object has no attribute `{expected}`.'
        case FailureKind.MISSING_VARIABLE:
            return f'`{expected}` has no value yet.'
        case FailureKind.MUTATION:
            return f'It changes its argument {actual}. Work on a copy.'
        case FailureKind.INVALID_CHOICE:
            return f"The answer should be {('a list of numbers' if expected[1] else 'one number')} from 1 to {expected[0]}."
        case FailureKind.WRONG_CHOICE:
            return 'That is not the right choice.'
    parts = ''.join((f" has a part ({(format_value(key) if length is None else f'{key + 1} of {length}')}) that" for key, length in failure.path))
    labels = {'row': failure.row, 'column': failure.column}
    position = ''.join((f'{axis} {_format_label(label)}, ' for axis, label in labels.items() if label))
    return f"The result{parts}{(f', in {position}' if position else ' ')}{_format_mismatch(kind, expected, actual)}."
def _format_mismatch(kind, expected, actual):
    match kind:
        case FailureKind.TYPE:
            hint = ' (is `return` missing?)' if actual == describe_type(None) else ''
            return f'is {actual}, but should be {expected}{hint}'
        case FailureKind.SHAPE:
            text = f'is {_describe_shape(actual)}, but should be {_describe_shape(expected)}'
            if len(expected) > 1 and actual == expected[::-1]:
                return f'{text}: it looks transposed'
            if len(expected) == 1 and actual == expected * 2:
                return f'{text}: a column of shape (n, 1) and a vector of shape (n,) broadcast to n×n'
            return text
        case FailureKind.KEYS | FailureKind.COLUMNS if expected is None:
            return f'does not have the expected {kind.name.lower()}'
        case FailureKind.KEYS:
            return f'should have the keys {format_value(expected)}'
        case FailureKind.COLUMNS:
            return f"should have the columns [{', '.join(map(_format_label, expected))[:MAX_FORMATTED_LENGTH]}]"
        case FailureKind.MISSING_ROW:
            return f'has no row labelled {_format_label(expected)}' if expected else 'has the wrong row labels'
        case FailureKind.ROW_COUNT:
            return f'has {actual} rows, but should have {expected}'
        case FailureKind.ROW_ORDER:
            return 'has its rows in the wrong order'
        case FailureKind.NAN:
            return 'contains NaN, which may come from missing data, 0/0, or the logarithm or root of a negative number'
        case FailureKind.INFINITY if actual == 1:
            return 'is infinite, but should be finite'
        case FailureKind.INFINITY:
            return 'contains an infinity, which may come from an overflow, a division by zero or log(0)'
        case FailureKind.SIGN:
            return 'has the wrong sign'
        case FailureKind.TRANSPOSED:
            return 'is transposed'
        case FailureKind.TRUNCATED:
            return 'looks cut to whole numbers: an integer array cannot hold fractions'
        case FailureKind.ROUNDED:
            return f"looks rounded to {actual} decimal{'s' * (actual != 1)}: do not round it"
        case FailureKind.FACTOR:
            return f'is {actual:.6g} times the expected value'
        case FailureKind.OFFSET:
            return f'is off by {actual:+.6g} everywhere'
        case FailureKind.OFF_BY_ONE:
            return 'is right for some inputs and exactly 1 too small for others (`int` would cut 2.999... to 2)'
    return 'is not the expected value'
def _describe_shape(shape):
    return f'an array of shape {shape}' if shape else 'a single number'
def format_call_line(call):
    return f'  call:\n\n{call}\n' if '\n' in call else f'  call:     {call}'
def format_example_failure(example):
    lines = [format_failure(example.failure), example.call and format_call_line(example.call)]
    if example.values:
        lines += [f'  yours:    {format_value(example.values[0])}', f'  expected: {format_value(example.values[1])}']
    return '\n'.join(filter(None, lines))
class StudentCode:
    def __init__(self, namespace, module_names=()):
        self._modules = [sys.modules[name] for name in module_names if name in sys.modules]
        self._namespaces = [namespace, *map(vars, self._modules)]
        values = (value for namespace in self._namespaces for value in list(namespace.values()))
        self._filenames = {code.co_filename for value in values for code in self._list_code_objects(value)}
    def locate(self, filename, line):
        if filename not in self._filenames:
            return ''
        prefix = f'{Path(filename).name}, ' if any((module.__file__ == filename for module in self._modules)) else ''
        return f'{prefix}line {line}: {linecache.getline(filename, line).strip()}'
    def find_used_names(self, answer):
        return list(dict.fromkeys((name for code in self._list_reachable_code(answer) for name in code.co_names)))
    def explain_reused_name(self, answer, result):
        is_call_error = 'TypeError' in result.raised and result.message.endswith('is not callable')
        if not is_call_error and 'UnboundLocalError' not in result.raised:
            return ''
        local_names = {name for code in self._list_reachable_code(answer) for name in code.co_varnames}
        for name in re.findall('(?<![\\w.])(\\w+)\\(', result.location):
            values = [namespace[name] for namespace in self._namespaces if name in namespace]
            if name in local_names and (hasattr(builtins, name) or any(map(callable, values))):
                return f'Your variable `{name}` hides the function with that name. Rename the variable.'
            if name not in local_names and values and (not any(map(callable, values))):
                return describe_reused_name(name, values[0])
        return ''
    def _list_code_objects(self, value):
        members = [m for base in value.__mro__ for m in vars(base).values()] if isinstance(value, type) else [value]
        for member in members:
            if type(member).__module__ in ('builtins', 'functools'):
                member = getattr(member, 'fget', None) or getattr(member, '__wrapped__', member)
            if type(member) is FunctionType and any((member.__globals__ is other for other in self._namespaces)):
                yield member.__code__
    def _list_reachable_code(self, answer):
        code_objects = list(self._list_code_objects(answer))
        for code in code_objects:
            values = [namespace.get(name) for name in code.co_names for namespace in self._namespaces]
            found = [other for value in values for other in self._list_code_objects(value)]
            found += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            code_objects += [other for other in dict.fromkeys(found) if other not in code_objects]
        return code_objects
def describe_reused_name(name, value):
    return f'`{name}` is now {describe_type(to_canonical_value(value))}, not a function: a line such as `{name} = ...` reuses its name. Rename that variable. In a notebook, then restart the kernel and run the cells again.'
def explain_remaining_stub(answer):
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(answer))).body[0]
    except (OSError, TypeError, SyntaxError):
        return ''
    if not isinstance(node, ast.FunctionDef) or len(node.body) <= 1 + (ast.get_docstring(node) is not None):
        return ''
    return 'It stops at `raise NotImplementedError()`. If you have written your answer, delete that line.'
class ModuleReloader:
    def __init__(self, module_names):
        self._module_names = module_names
        self._sources: list[bytes] = []
    def reload_if_changed(self, namespace):
        modules = [sys.modules[name] for name in self._module_names if name in sys.modules]
        sources = [Path(module.__file__).read_bytes() for module in modules if module.__file__]
        if sources == self._sources:
            return
        for module in modules:
            if module.__file__:
                Path(importlib.util.cache_from_source(module.__file__)).unlink(missing_ok=True)
            importlib.reload(module)
        linecache.checkcache()
        for key, value in list(namespace.items()):
            if isinstance(value, FunctionType | type) and value.__module__ in self._module_names:
                namespace[key] = getattr(sys.modules[value.__module__], value.__name__, value)
        self._sources = sources
class ColumnRules(NamedTuple):
    tolerance: Tolerance
    strict_types: bool
    compare_item: Callable[[Any, Any], Failure | None]
class ExpectedTable:
    def __init__(self, table, rules):
        self._table = table
        self._column_labels = list_labels(table.column_levels) if table.column_levels else [()]
        label_rules = rules._replace(tolerance=Tolerance(1e-12, 0), strict_types=False)
        self._levels = [ExpectedColumn(level, label_rules) for level in table.row_levels]
        self._columns = [ExpectedColumn(column, rules) for column in table.columns]
    def find_mismatch(self, actual, form_only, explain):
        columns = self._align_columns(actual)
        if columns is None:
            return Failure(FailureKind.COLUMNS, self._column_labels)
        if form_only:
            return None
        if (failure := self._compare_rows(actual)):
            return failure
        for label, expected, column in zip(self._column_labels, self._columns, columns, strict=True):
            if (mismatch := expected.find_mismatch(column, explain)):
                row_index, failure = mismatch
                levels = [] if row_index is None else self._table.row_levels
                return failure._replace(row=tuple((level.to_list()[row_index or 0] for level in levels)), column=label)
        return None
    def _align_columns(self, actual):
        if len(actual.columns) != len(self._columns):
            return None
        columns_by_label: dict[Any, list[Column]] = {}
        try:
            for label, column in zip(list_labels(actual.column_levels) or [()], actual.columns, strict=False):
                columns_by_label.setdefault(label, []).append(column)
            return [columns_by_label[label].pop(0) for label in self._column_labels]
        except (LookupError, TypeError, ValueError):
            return None
    def _compare_rows(self, actual):
        expected_count, actual_count = (self._table.shape[0], actual.shape[0])
        if actual_count > expected_count:
            return Failure(FailureKind.ROW_COUNT, expected_count, actual_count)
        if actual_count == expected_count and len(actual.row_levels) == len(self._levels):
            pairs = zip(self._levels, actual.row_levels, strict=True)
            if not any((expected.find_mismatch(level, explain=False) for expected, level in pairs)):
                return None
        expected_labels, actual_labels = (list_labels(self._table.row_levels), list_labels(actual.row_levels))
        present = set(map(repr, actual_labels))
        if (missing := next((label for label in expected_labels if repr(label) not in present), None)):
            return Failure(FailureKind.MISSING_ROW, missing)
        if actual_count < expected_count:
            return Failure(FailureKind.ROW_COUNT, expected_count, actual_count)
        is_reordered = list(map(repr, expected_labels)) != list(map(repr, actual_labels))
        return Failure(FailureKind.ROW_ORDER if is_reordered else FailureKind.MISSING_ROW)
class ExpectedColumn:
    def __init__(self, column, rules):
        self._array, self._rules = (column.to_array(), rules)
        self._description = _describe_column(column, rules.strict_types)
        numbers = as_array(self._array)
        self._numbers = None if numbers is None else ExpectedArray(numbers, rules.tolerance)
    def find_mismatch(self, column, explain):
        expected, actual = (self._array, column.to_array())
        description = _describe_column(column, self._rules.strict_types)
        has_dates = expected.dtype.kind in 'mM' or actual.dtype.kind in 'mM'
        if description != self._description and (self._rules.strict_types or has_dates) and len(actual):
            return (None, Failure(FailureKind.TYPE, self._description, description))
        if self._numbers and (numbers := as_array(actual)) is not None:
            is_close = self._numbers.compare_entries(numbers)
            if is_close.all():
                return None
            failure = self._numbers.find_pattern(numbers) if explain else Failure(FailureKind.VALUE)
            return (int(is_close.argmin()), failure)
        if has_dates and len(actual):
            is_equal = (actual == expected) | np.isnat(actual) & np.isnat(expected)
            return None if is_equal.all() else (int(is_equal.argmin()), Failure(FailureKind.VALUE))
        try:
            indices = np.flatnonzero(actual.astype(object) != expected.astype(object))
        except ValueError:
            indices = np.arange(len(expected))
        for index in indices:
            if _is_missing(actual[index]) and _is_missing(expected[index]):
                continue
            if (item_failure := self._rules.compare_item(*map(to_canonical_value, (expected[index], actual[index])))):
                return (int(index), item_failure._replace(path=()))
        return None
def _describe_column(column, is_strict):
    kind = column.values.dtype.kind if isinstance(column.values, np.ndarray) else 'O'
    if is_strict and column.dtype.endswith('category'):
        return 'a categorical column'
    if kind == 'M' and re.match('datetime64\\[\\w+,', column.dtype):
        return 'a column of dates with a time zone'
    names = {'b': 'booleans', 'i': 'integers', 'u': 'integers', 'f': 'floats', 'M': 'dates', 'm': 'durations'}
    return f"a column of {names.get(kind, 'text or objects')}"
def _is_missing(value):
    value = value.content if isinstance(value, LibraryValue) else value
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))
class ComparisonOptions(NamedTuple):
    normalize: Callable[[Any], Any] | None = None
    tolerance: Tolerance = Tolerance()
    strict_types: bool = False
class ExpectedValue:
    def __init__(self, value, options=None):
        self.value, self._options = (value, options or ComparisonOptions())
        self._content = value.content if isinstance(value, LibraryValue) else value
        self.array = None if isinstance(self._content, tuple | Table) else as_array(value)
        self._bytes = value.tobytes() if type(value) is np.ndarray else None
    def find_mismatch(self, actual, form_only=False, explain=True):
        expected = self.value
        if type(actual) is type(expected):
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
        if not failure and self._options.strict_types and (_name_type(actual) not in _list_accepted_types(expected)):
            return Failure(FailureKind.TYPE, _name_type(expected), _name_type(actual))
        if not failure and self._options.strict_types and (type(expected) is list) and (self.array is not None):
            return self._compare_parts(actual, form_only=True, explain=False)
        return failure
    def _make_type_failure(self, actual):
        return Failure(FailureKind.TYPE, describe_type(self.value), describe_type(actual))
    def _compare_exactly(self, actual, form_only):
        expected = self.value
        is_set_pair = {type(actual), type(expected)} <= {set, frozenset}
        if not is_set_pair and describe_type(actual) != describe_type(expected):
            return self._make_type_failure(actual)
        return None if form_only or _is_equal(actual, expected) else Failure(FailureKind.VALUE)
    @cached_property
    def _parts(self):
        items = self._content.items() if isinstance(self._content, dict) else enumerate(self._content)
        return {key: ExpectedValue(item, self._options) for key, item in items}
    def _compare_parts(self, actual, form_only, explain):
        parts, items = (self._parts, unwrap_sequence(actual))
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
            if (failure := part.find_mismatch(items[key], form_only, explain)):
                return failure._replace(path=((key, None if is_dict else len(parts)), *failure.path))
        return None
    @cached_property
    def _expected_array(self):
        assert self.array is not None
        normalize = self._options.normalize
        is_bfloat16 = isinstance(self.value, LibraryValue) and self.value.metadata[:1] == ('bfloat16',)
        array = np.asarray(normalize(self.array)) if normalize else self.array
        return ExpectedArray(array, self._options.tolerance, 2 if is_bfloat16 else 8)
    def _compare_array(self, actual, shape, form_only, explain):
        content = actual.content if type(actual) is LibraryValue else None
        if isinstance(content, SparseMatrix) and content.shape == shape:
            array: np.ndarray | None = content.to_dense()
        else:
            array = as_array(actual, round_large_integers=True)
        if array is None:
            return self._make_type_failure(actual)
        if array.shape != shape:
            may_reshape = array.ndim != len(shape) and len(shape) <= 2
            if not may_reshape or array.squeeze().shape != tuple((length for length in shape if length != 1)):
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
    def _compare_sparse(self, actual, form_only, explain):
        expected, matrix = (self._content, actual.content if type(actual) is LibraryValue else None)
        if not isinstance(matrix, SparseMatrix):
            if (array := as_array(actual)) is None:
                return self._make_type_failure(actual)
            matrix = SparseMatrix(array.shape, np.flatnonzero(array), array.ravel()[np.flatnonzero(array)])
        if matrix.shape != expected.shape:
            return Failure(FailureKind.SHAPE, expected.shape, matrix.shape)
        indices = np.union1d(matrix.flat_indices, expected.flat_indices)
        entries = ExpectedArray(expected.take_entries(indices), self._options.tolerance)
        is_close = entries.compare_entries((actual_entries := matrix.take_entries(indices)))
        if form_only or is_close.all():
            return None
        position = [(int(index),) for index in np.unravel_index(indices[is_close.argmin()], expected.shape)]
        failure = entries.find_pattern(actual_entries) if explain else Failure(FailureKind.VALUE)
        return failure._replace(row=position[0], column=position[-1] if len(position) > 1 else ())
    @cached_property
    def _expected_table(self):
        options = self._options._replace(normalize=None)
        def compare_item(expected, actual):
            return ExpectedValue(expected, options).find_mismatch(actual, explain=False)
        rules = ColumnRules(options.tolerance, options.strict_types, compare_item)
        return ExpectedTable(self._normalize_table(self.value), rules)
    def _normalize_table(self, value):
        normalize = self._options.normalize
        table: Table = (to_canonical_value(normalize(from_canonical_value(value))) if normalize else value).content
        return table
    def _compare_table(self, actual, form_only, explain):
        if type(actual) is not LibraryValue or actual.type_name != self.value.type_name:
            return self._make_type_failure(actual)
        expected = self._expected_table
        try:
            table = self._normalize_table(actual)
        except Exception:
            return expected.find_mismatch(actual.content, form_only, explain) or Failure(FailureKind.VALUE)
        return expected.find_mismatch(table, form_only, explain)
def _is_equal(actual, expected):
    try:
        return bool(actual == expected)
    except (ValueError, OverflowError):
        return False
def _name_type(value):
    if isinstance(value, LibraryValue):
        return describe_type(value)
    if isinstance(value, np.ndarray):
        kind = {'b': 'a boolean', 'f': 'a float', 'c': 'a complex'}.get(value.dtype.kind, 'an integer')
        return f'{kind} array of shape {value.shape}'
    name = type(value.item() if isinstance(value, np.generic) else value).__name__
    return 'an int' if name == 'int' else f'a {name}'
def _list_accepted_types(expected):
    name = _name_type(expected)
    return [name, _name_type(0)] if name == _name_type(0.0) else [name]
@dataclass
class ExerciseSpec:
    name: str
    examples: Sequence[Case] = ()
    forbid: Sequence[str] = ()
    normalize: Callable[[Any], Any] | None = None
    options: int = 0
    several: bool = False
    rtol: float | None = None
    atol: float | None = None
    strict_types: bool = False
    forbid_mutation: bool = False
    variables: Sequence[str] = ()
    is_variable: bool = field(default=False, init=False)
    parameter_names: Sequence[str] = field(default=(), init=False)
    def __post_init__(self):
        for keyword, value in (('rtol', self.rtol), ('atol', self.atol)):
            if value is not None and (not (isinstance(value, int | float) and value >= 0)):
                raise ValueError(f'{keyword} must be a number that is at least 0, not {value!r}')
    @property
    def is_secret(self):
        return self.is_variable or not self.examples or any((case.like is not UNSET for case in self.examples))
    def get_answer(self, namespace):
        if not self.variables:
            return namespace.get(self.name)
        values = {name: namespace.get(name) for name in self.variables}
        return None if all((value is None for value in values.values())) else values
    def build_expected(self, value):
        tolerance = Tolerance(self.rtol, self.atol)
        return ExpectedValue(value, ComparisonOptions(self.normalize, tolerance, self.strict_types))
    def find_failure(self, result, case, expected, form_only=False, explain=True):
        if result.raised:
            if case.raises and case.raises.__name__ in result.raised:
                return None
            if result.is_from_test and 'AssertionError' in result.raised:
                return Failure(FailureKind.ASSERTION, actual=result.message)
            return Failure(FailureKind.EXCEPTION, actual=result)
        if case.raises:
            return Failure(FailureKind.NO_EXCEPTION, case.raises.__name__, describe_type(result.value))
        if self.options:
            return self._find_choice_failure(result.value, expected.value, form_only)
        if (failure := expected.find_mismatch(result.value, form_only, explain)):
            names_labels = failure.kind in (FailureKind.KEYS, FailureKind.COLUMNS, FailureKind.MISSING_ROW)
            return failure._replace(expected=None) if names_labels and (not explain) else failure
        if self.forbid_mutation and result.mutated_argument:
            names = {f'number {number}': f'`{name}`' for number, name in enumerate(self.parameter_names, 1)}
            return Failure(FailureKind.MUTATION, actual=names.get(result.mutated_argument, result.mutated_argument))
        return None
    def _find_choice_failure(self, actual, expected, form_only):
        choices = as_choices(actual)
        if not choices or not choices <= set(range(1, self.options + 1)) or (len(choices) > 1 and (not self.several)):
            return Failure(FailureKind.INVALID_CHOICE, (self.options, self.several))
        return None if form_only or choices == as_choices(expected) else Failure(FailureKind.WRONG_CHOICE)
    def find_example_failure(self, results):
        if not self.examples:
            failure = self._find_variable_failure(results[0])
            return failure and ExampleFailure(failure, '')
        for case, result in zip(self.examples, results, strict=True):
            if (failure := self.find_case_failure(case, result)):
                is_hidden = result.raised or case.gives is UNSET or case.raises or (failure.kind is FailureKind.MUTATION)
                values = () if is_hidden else (result.value, to_canonical_value(case.gives))
                return ExampleFailure(failure, self.format_call(case), values)
        return None
    @np.errstate(all='ignore')
    def find_case_failure(self, case, result):
        form_only = case.like is not UNSET
        expected = self.build_expected(to_canonical_value(case.like if form_only else case.gives))
        return self.find_failure(result, case, expected, form_only)
    def format_call(self, case):
        is_public = case in self.examples
        if case.use:
            source = format_use_source(self.name, case.use) if is_public else ''
            return source or case.use.__doc__ or f'this use of {self.name}'
        if not case.args and (not case.kwargs) and self.is_variable:
            return self.name
        return format_call_source(self.name, case.args, case.kwargs, self.parameter_names, is_public)
    def _find_variable_failure(self, result):
        if result.raised:
            return Failure(FailureKind.EXCEPTION, actual=result)
        if self.options:
            return self._find_choice_failure(result.value, None, form_only=True)
        values = result.value if self.variables and isinstance(result.value, dict) else {}
        unset = [name for name in self.variables if values and values.get(name) is None]
        return Failure(FailureKind.MISSING_VARIABLE, unset[0]) if unset else None
RELATIVE_STEP = 0.0001
PROBE_COUNT = 16
NOISE_FACTOR = 1e-10
def build_probes(spec):
    parts = [part for case in spec.examples for part in _flatten_value(to_canonical_value(case.gives))]
    if any((isinstance(part, np.ndarray) and part.size > 2 and (part != np.round(part)).any() for part in parts)):
        return []
    generator = np.random.RandomState(0)
    def add_noise(value):
        return value + generator.normal(size=value.shape) * (value.std() or 1.0) if _is_data_matrix(value) else value
    cases = [case for case in spec.examples if not case.raises and any(map(_is_data_matrix, case.args))]
    return [Case(*map(add_noise, case.args), kwargs=case.kwargs) for case in islice(cycle(cases), PROBE_COUNT)]
@np.errstate(all='ignore')
def compute_fingerprint(spec, results, probe_results=()):
    tokens: list[object] = []
    for case, result in zip(spec.examples, results, strict=True):
        failure = spec.find_case_failure(case, result)
        if failure is None:
            tokens.append(None)
        elif result.raised:
            tokens.append((result.raised[0], re.sub('0x[0-9a-fA-F]+', '', result.message)))
        elif failure.kind in (FailureKind.MUTATION, FailureKind.NO_EXCEPTION):
            tokens.append((failure.kind.name, result.mutated_argument))
        else:
            tokens.append(_summarize_value(result.value, to_canonical_value(case.gives), spec))
    if all((token is None for token in tokens)):
        return ''
    tokens += [result.raised[:1] or _summarize_value(result.value, None, spec) for result in probe_results]
    return f'{zlib.crc32(ascii(tokens).encode()):08x}'
def _is_data_matrix(value):
    is_matrix = isinstance(value, np.ndarray) and value.ndim == 2 and (value.size > 0) and (value.dtype == float)
    return is_matrix and (not np.array_equal(value, value.T))
def _summarize_value(value, expected, spec):
    arrays = [part for part in _flatten_value(expected) if isinstance(part, np.ndarray)]
    scale = max(map(_find_largest_magnitude, arrays), default=0.0) or 1.0
    return [_quantize(part, scale, spec) if isinstance(part, np.ndarray) else part for part in _flatten_value(value)]
def _flatten_value(value):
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
    elif isinstance((items := unwrap_sequence(value)), list | tuple):
        yield f'{len(items)} items'
        for item in items:
            yield from _flatten_value(item)
    else:
        yield (content if isinstance(content, str | bytes) else describe_type(value))
def _find_largest_magnitude(array):
    return float(np.abs(array[np.isfinite(array)]).max(initial=0))
def _quantize(array, expected_scale, spec):
    if spec.normalize:
        with suppress(Exception):
            array = np.asarray(spec.normalize(array))
    noise_level = NOISE_FACTOR * max(expected_scale, _find_largest_magnitude(array))
    entries = np.concatenate([array.real.ravel(), array.imag.ravel()]).astype(float)
    entries[np.abs(entries) <= noise_level] = 0.0
    steps = np.round(np.log(np.abs(entries)) / RELATIVE_STEP) + 0.0
    return (array.squeeze().shape, np.sign(entries).tolist(), steps.tolist())
MAX_PRINTED_LENGTH = 50000
REDUCED_TIME_LIMIT_SECONDS = 1
class CheckStatus(Enum):
    PASSED = 'looks good'
    ANSWERED = 'answered'
    WRONG = 'not right yet'
    TIMEOUT = 'timed out'
    NOT_STARTED = 'not started'
    @property
    def is_finished(self):
        return self in (CheckStatus.PASSED, CheckStatus.ANSWERED)
class CheckResult(NamedTuple):
    status: CheckStatus
    message: str = ''
class SelfChecker:
    def __init__(self, exercises=None, time_limit_seconds=5, modules=(), hints=None):
        self.exercises, self.time_limit_seconds, self.modules = (exercises or {}, time_limit_seconds, modules)
        self.results: dict[str, CheckResult] = {}
        self._hints = hints or {}
        self._reloader = ModuleReloader(modules)
    def __call__(self, name, *examples, **options):
        status, message = self.check_answer(sys._getframe(1).f_globals, name, examples, options)
        print(f'{name}: {status.value}. {message}'.rstrip())
    def check_answer(self, namespace, name, examples, options):
        exercise = self.exercises.get(name, {})
        spec = ExerciseSpec(name, examples, **{**exercise.get('defaults', {}), **options})
        try:
            self._reloader.reload_if_changed(namespace)
            scope = vars(importlib.import_module(exercise['module'])) if 'module' in exercise else namespace
        except Exception as error:
            result = CheckResult(CheckStatus.WRONG, f'Python stops while importing:\n{format_traceback(error)}')
        else:
            result = self._evaluate_answer(spec, spec.get_answer(scope), StudentCode(namespace, self.modules))
        self.results[name] = result
        return result
    def show_progress(self):
        unfinished = [name for name in self.exercises if not self._is_finished(name)]
        summary = f"Not finished: {', '.join(unfinished)}" if unfinished else 'Every check passes.'
        if unfinished and os.environ.get('NBGRADER_VALIDATING'):
            raise AssertionError(summary)
        print(summary)
    def protect_names(self, namespace):
        def restore_names(cell):
            match = re.search('(?m)^check\\(\\s*["\'](\\w+)', cell.raw_cell or '')
            is_current = getattr(sys.modules.get(__name__), 'check', None) is self
            if not match or match[1] not in self.exercises or (not is_current):
                return
            for name, value in (('check', self), ('Case', Case)):
                if namespace.get(name) is not value:
                    print(f'The checker needs the name `{name}`, so it has taken it back. Rename your own `{name}`.')
                    namespace[name] = value
        if 'get_ipython' in namespace:
            namespace['get_ipython']().events.register('pre_run_cell', restore_names)
    def _is_finished(self, name):
        return name in self.results and self.results[name].status.is_finished
    def _evaluate_answer(self, spec, answer, code):
        if answer is None:
            return CheckResult(CheckStatus.NOT_STARTED)
        if self.exercises.get(spec.name, {}).get('is_callable') and (not callable(answer)):
            return CheckResult(CheckStatus.WRONG, describe_reused_name(spec.name, answer))
        spec.is_variable, spec.parameter_names = (not callable(answer), get_parameter_names(answer))
        callees = [name for name in code.find_used_names(answer) if name in self.exercises and name != spec.name]
        callees = [name for name in self.exercises if name in callees and (not self._is_finished(name))]
        failing_callees = [name for name in callees if name in self.results]
        prefix = f'It calls `{failing_callees[0]}`, which is not right yet: start there. ' if failing_callees else ''
        expects_timeout = any((self.results[name].status is CheckStatus.TIMEOUT for name in failing_callees))
        seconds = REDUCED_TIME_LIMIT_SECONDS if expects_timeout else self.time_limit_seconds
        def call_answer(case):
            with warnings.catch_warnings(action='ignore'):
                return run_case(answer, case, spec.forbid, code.locate)
        results = _run_examples(spec, call_answer, seconds) or [CallResult(to_canonical_value(answer))]
        if _is_timeout(results[-1]):
            location = results[-1].location and f'\n  at {results[-1].location}'
            call = format_call_line(spec.format_call(spec.examples[len(results) - 1]))
            message = f'It was stopped after {seconds:g} s: look for a loop that never ends.{location}\n{call}'
            return CheckResult(CheckStatus.TIMEOUT, prefix + message)
        if all(map(is_not_implemented, results)) and (not callees):
            return CheckResult(CheckStatus.NOT_STARTED, explain_remaining_stub(answer))
        if (failure := spec.find_example_failure(results)):
            explanation = next(filter(None, (code.explain_reused_name(answer, result) for result in results)), '')
            hint = explanation or ('' if failing_callees else self._find_hint(spec, results, call_answer))
            hint_line = hint and f'\n  hint:     {hint}'
            return CheckResult(CheckStatus.WRONG, prefix + format_example_failure(failure) + hint_line)
        if spec.is_secret:
            return CheckResult(CheckStatus.ANSWERED, 'Whether it is right is checked only after you hand in.')
        return CheckResult(CheckStatus.PASSED)
    def _find_hint(self, spec, results, call):
        if not (hints := self._hints.get(spec.name)):
            return ''
        with _run_silently(), limit_cpu_time(self.time_limit_seconds):
            probe_results = list(takewhile(lambda result: not _is_timeout(result), map(call, build_probes(spec))))
        fingerprint = compute_fingerprint(spec, results, probe_results)
        hint = next((hint for hint, fingerprints in hints.items() if fingerprint in fingerprints), '')
        return hint and f'Your results match a common mistake. {hint}'
def _run_examples(spec, call, seconds):
    results: list[CallResult] = []
    has_failed = False
    for number, case in enumerate(spec.examples, 1):
        output = _LabelledOutput(f'[{spec.name}, example {number}]')
        with _run_silently() if has_failed else redirect_stdout(output), limit_cpu_time(seconds):
            results.append(call(case))
        if _is_timeout(results[-1]):
            break
        has_failed = has_failed or spec.find_case_failure(case, results[-1]) is not None
    return results
def _is_timeout(result):
    return TimeLimitError.__name__ in result.raised
@contextmanager
def _run_silently():
    hook, sys.breakpointhook = (sys.breakpointhook, lambda *args, **kwargs: None)
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        sys.breakpointhook = hook
class _LabelledOutput(io.StringIO):
    def __init__(self, label):
        super().__init__()
        self._stream, self._label, self._length = (sys.stdout, label, 0)
    def write(self, text):
        if text and (not self._length):
            self._stream.write(f'{self._label}\n')
        if (remaining := (MAX_PRINTED_LENGTH - self._length)) > 0:
            self._stream.write(text if len(text) < remaining else f'{text[:remaining]}\n[the rest is not shown]\n')
        self._length += len(text)
        return len(text)
    def flush(self):
        self._stream.flush()
def format_traceback(error):
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if _is_student_file(frame.filename)]
    return ''.join(traceback.format_list(own_frames) + traceback.format_exception_only(error)).rstrip()
def _is_student_file(filename):
    path = Path(filename)
    is_library = path.name in ('checker.py', 'conftest.py') or 'site-packages' in path.parts
    return path.is_relative_to(Path.cwd()) and (not is_library)
check = SelfChecker()
