"""Encode the values that cross the sandbox boundary. Decoding can only build data, so untrusted input is safe.

A payload is the length of a MessagePack document, the document, and the bytes of its large arrays in document order.
In the document, every value that is not a MessagePack scalar is a list that starts with a tag.
"""

import math
import re
from collections.abc import Buffer, Callable
from typing import Any

import msgspec
import numpy as np

from grader.checks.adapters import from_canonical_value, to_library_value
from grader.checks.records import Column, LibraryValue, Record, SparseMatrix, Table, UnserializableValue
from grader.checks.values import MAX_ARRAY_ENTRY_COUNT, MAX_NESTING_DEPTH

MAX_REPLY_BYTES = 100_000_000
MAX_DOCUMENT_BYTES = 12_000_000  # each of its bytes can become a Python object, so this limit is the lower one
MAX_INLINE_ARRAY_BYTES = 1024
MAX_DOCUMENT_DEPTH = 2 * MAX_NESTING_DEPTH + 10  # allows for the envelope, and for the pairs of a dict
HEADER_BYTES = 8  # the payload's length, then the id of the request that it belongs to

_CONTAINER_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_CONTAINER_TAGS = {kind: tag for tag, kind in _CONTAINER_TYPES.items()}
_RECORD_TYPES: dict[str, Any] = {
    kind.__name__: kind for kind in (LibraryValue, Table, Column, SparseMatrix, UnserializableValue)
}
_SCALAR_TYPES = frozenset([type(None), bool, int, float, str, bytes])
_NUMERIC_DTYPES = {dtype.str: dtype for dtype in map(np.dtype, "?bhilBHILefdFD")}
_COLUMN_DTYPES = _NUMERIC_DTYPES | {
    dtype.str: dtype for dtype in (np.dtype(f"{kind}8[{unit}]") for kind in "mM" for unit in ("s", "ms", "us", "ns"))
}


class ProtocolError(Exception):
    """The bytes are not a valid message."""


def build_frame(request_id: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(4) + request_id.to_bytes(4) + payload


def read_header(header: bytes) -> tuple[int, int]:
    """Return the payload length and the request id."""
    return int.from_bytes(header[:4]), int.from_bytes(header[4:])


def exceeds_size_limit(*payloads: Buffer) -> bool:
    """Return whether `payloads` are together too large for the grader to decode."""
    views = [memoryview(payload) for payload in payloads]
    document_bytes = sum(int.from_bytes(view[:4]) for view in views)
    return sum(map(len, views)) > MAX_REPLY_BYTES or document_bytes > MAX_DOCUMENT_BYTES


class Encoder:
    """Encodes one message. A library object is restored by the receiver; a record stays a record."""

    flattens_named_tuples = True  # otherwise they are exported like any other object

    def __init__(self, export: Callable[[Any], Any]) -> None:
        """`export` returns the handle of an object that is not data, or an UnserializableValue in its place."""
        self._export = export
        self._buffers: list[Buffer] = []
        self._unchecked_types = _SCALAR_TYPES

    def encode(self, value: Any) -> bytes:
        try:
            document = msgspec.msgpack.encode(self.pack(value))
        except OverflowError, UnicodeEncodeError:  # an integer beyond 64 bits, or a lone surrogate
            self._buffers, self._unchecked_types = [], _SCALAR_TYPES - {int, str}
            document = msgspec.msgpack.encode(self.pack(value))
        return b"".join([len(document).to_bytes(4), document, *self._buffers])

    def pack(self, value: Any) -> Any:
        """Return the part of the document that represents `value`."""
        value_type, unchecked_types = type(value), self._unchecked_types
        if value_type in unchecked_types:
            return value
        if value_type in _CONTAINER_TAGS:
            items = [item if type(item) in unchecked_types else self.pack(item) for item in value]
            return _CONTAINER_TAGS[value_type], items
        if value_type is np.ndarray and value.dtype.str in _NUMERIC_DTYPES:
            return self._pack_array(value)
        if value_type is dict:
            return "dict", [self.pack(item) for pair in value.items() for item in pair]
        if issubclass(value_type, tuple) and self.flattens_named_tuples:
            return self.pack(tuple(value))
        return self._pack_other(value, value_type)

    def _pack_array(self, array: np.ndarray) -> Any:
        if array.nbytes <= MAX_INLINE_ARRAY_BYTES:
            return "array", array.dtype.str, array.shape, array.tobytes()
        self._buffers.append(array.ravel().view(np.uint8).data)
        return "array", array.dtype.str, array.shape, None

    def _pack_other(self, value: Any, value_type: type) -> Any:
        if value_type is int:
            return "int", value.to_bytes(value.bit_length() // 8 + 1, signed=True)
        if value_type is str:
            return value.encode(errors="replace").decode()
        if value_type is memoryview:  # a nested payload
            self._buffers.append(value)
            return "buffer", value.nbytes
        if value_type is complex:
            return "complex", value.real, value.imag
        if issubclass(value_type, np.ndarray | np.generic):
            array = np.asarray(value)
            if array.dtype.kind in "biufc":
                if array.dtype.str not in _NUMERIC_DTYPES:  # extended precision, or the other byte order
                    array = array.astype({"f": float, "c": complex}.get(array.dtype.kind, int))
                return ("scalar", self._pack_array(array)) if isinstance(value, np.generic) else self._pack_array(array)
            if isinstance(value, np.generic):
                return "scalar", self.pack(array)
        if value_type is Column and isinstance(value.values, np.ndarray):
            return "record", "Column", [value.dtype, self._pack_array(value.values), self.pack(value.codes)]
        if issubclass(value_type, Record):
            return "record", value_type.__name__, [self.pack(item) for item in vars(value).values()]
        if record := to_library_value(value):
            return "restore", self.pack(record)
        exported = self._export(value)
        return self.pack(exported) if isinstance(exported, UnserializableValue) else ("handle", self.pack(exported))


class Decoder:
    """Decodes one message."""

    def __init__(self, resolve: Callable[[Any], Any]) -> None:
        """`resolve` returns the proxy for a handle that the other side's `export` returned."""
        self._resolve = resolve
        self._buffer = memoryview(b"")

    def decode(self, payload: Buffer) -> Any:
        """Return the value in `payload`, or raise ProtocolError."""
        try:
            view = memoryview(payload)
            document_end = 4 + int.from_bytes(view[:4])
            self._buffer = view[document_end:]
            return self.unpack(msgspec.msgpack.decode(view[4:document_end]), 0)
        except (msgspec.DecodeError, ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise ProtocolError from error

    def unpack(self, packed: Any, depth: int, dtypes: dict[str, Any] = _NUMERIC_DTYPES) -> Any:
        """Return the value that one part of the document represents. An array must have one of `dtypes`."""
        if type(packed) in _SCALAR_TYPES:
            return packed
        if depth > MAX_DOCUMENT_DEPTH:
            raise ProtocolError
        # Containers and small arrays are most of a message, and class patterns are slow, so these use `type`.
        match packed:
            case [tag, items] if type(items) is list and tag in _CONTAINER_TYPES:
                return _CONTAINER_TYPES[tag](
                    [item if type(item) in _SCALAR_TYPES else self.unpack(item, depth + 1) for item in items]
                )
            case ["array", dtype, shape, data] if type(data) is bytes and len(data) <= MAX_INLINE_ARRAY_BYTES:
                return np.frombuffer(data, dtypes[dtype]).reshape(shape).copy()
            case ["array", dtype, list(shape), None]:
                if (size := math.prod(map(int, shape[:64]))) <= 2 * MAX_ARRAY_ENTRY_COUNT:
                    view = self._take_bytes(size * dtypes[dtype].itemsize)
                    return np.frombuffer(view, dtypes[dtype]).reshape(shape).copy()
            case ["dict", list(items)]:
                items = [self.unpack(item, depth + 1) for item in items]
                return dict(zip(items[::2], items[1::2], strict=True))
            case ["scalar", array] if isinstance(array := self.unpack(array, depth + 1), np.ndarray):
                return array.reshape(())[()]
            case ["buffer", int(byte_count)]:
                return self._take_bytes(byte_count)
            case ["int", bytes(data)]:
                return int.from_bytes(data, signed=True)
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["record", str(type_name), list(fields)]:
                dtypes = _COLUMN_DTYPES if type_name == "Column" else _NUMERIC_DTYPES
                return _validate_record(_RECORD_TYPES[type_name](*(self.unpack(f, depth + 1, dtypes) for f in fields)))
            case ["restore", record] if isinstance(record := self.unpack(record, depth + 1), LibraryValue):
                try:
                    return from_canonical_value(record)
                except Exception:  # each library rejects invalid content in its own way
                    return UnserializableValue("a value that cannot be rebuilt")
            case ["handle", handle]:
                return self._resolve(self.unpack(handle, depth + 1))
        raise ProtocolError

    def _take_bytes(self, count: int) -> memoryview:
        """Consume the next `count` bytes after the document, so that no byte is used twice."""
        if not 0 <= count <= len(self._buffer):
            raise ProtocolError
        data, self._buffer = self._buffer[:count], self._buffer[count:]
        return data


def _validate_record(record: Any) -> Any:
    """Return `record` if it has the structure that comparison and formatting rely on, or raise ProtocolError."""
    match record:
        case UnserializableValue(str(description)):
            return UnserializableValue(re.sub(r"[^\w ,()]", "", description[:60]))
        case LibraryValue(str(type_name), content, tuple()):
            is_table = type_name in ("pandas.DataFrame", "pandas.Series")
            is_valid = is_table == isinstance(content, Table)
            is_valid = is_valid and (not is_table or bool(content.column_levels) == (type_name == "pandas.DataFrame"))
        case Column(str(), values, codes) if type(values) is list or _is_vector(values, "biufcmM"):
            is_valid = codes is None or (_is_vector(codes, "i") and bool(((codes >= -1) & (codes < len(values))).all()))
        case Table(list(row_levels), list(column_levels), list(columns)) if row_levels:
            is_valid = (
                {*map(type, row_levels + column_levels + columns)} == {Column}
                and len({*map(len, row_levels + columns)}) == 1
                and ({*map(len, column_levels)} or {1}) == {len(columns)}
                and len(row_levels[0]) * len(row_levels + columns) <= 2 * MAX_ARRAY_ENTRY_COUNT
            )
        case SparseMatrix(tuple(shape), indices, values) if _is_vector(indices, "i") and _is_vector(values, "biufc"):
            is_valid = (
                0 < len(shape) <= 2
                and all(type(length) is int and 0 <= length <= 2 * MAX_ARRAY_ENTRY_COUNT for length in shape)
                and len(indices) == len(values)
                and bool((np.diff(indices.astype(int), prepend=-1, append=math.prod(shape)) > 0).all())
            )
        case _:
            is_valid = False
    if not is_valid:
        raise ProtocolError
    return record


def _is_vector(value: Any, dtype_kinds: str) -> bool:
    return type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in dtype_kinds


def encode(value: Any, export: Callable[[Any], Any]) -> bytes:
    return Encoder(export).encode(value)


def encode_data(value: Any) -> bytes:
    """Encode `value`, or return no bytes if it holds an object that would need a handle."""
    objects: list[Any] = []
    payload = encode(value, objects.append)
    return b"" if objects else payload


def decode(payload: Buffer, resolve: Callable[[Any], Any]) -> Any:
    return Decoder(resolve).decode(payload)
