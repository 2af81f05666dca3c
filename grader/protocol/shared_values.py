"""Keep the mutable values that cross the boundary during one test equal on both sides.

A list, dict, array, DataFrame or tensor crosses as a copy, so that the receiver has a real object. Each side then sends
the changes to its copy with its next message. So `model.params["W1"] = w` and an in-place update behave as they do in
one process. The sides take turns, so changes never conflict.
"""

import copy
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.checks.adapters import find_type_name
from grader.checks.records import UnserializableValue
from grader.checks.values import MAX_NESTING_DEPTH, describe_type
from grader.protocol import codec
from grader.protocol.random_states import get_random_states, set_random_state

MAX_SHARED_ITEM_COUNT = 256  # the items of a longer container are copied with it, and lose their identity

_SHARED_VALUE = "shared"  # first items of handles
_COMPUTED_TENSOR = "computed"


def _replace_items(target: Any, source: Any) -> None:
    target.clear()
    (target.update if isinstance(target, dict | set) else target.extend)(source)


def _update_tensor(target: Any, source: Any) -> None:
    if (target.shape, target.dtype) == (source.shape, source.dtype):
        target.data.copy_(source.data)  # through `.data`, so that autograd does not record it
    else:
        target.data = source.data
    target.requires_grad, target.grad = source.requires_grad, source.grad


def _update_array(target: Any, source: Any) -> None:
    if target.flags.writeable and target.size == source.size:
        target[...] = source.reshape(target.shape)


# How to give an existing object the content of another, by `_get_mutable_type`.
_UPDATE_FUNCTIONS: dict[Any, Callable[[Any, Any], None]] = {
    **dict.fromkeys([list, dict, set, deque], _replace_items),
    **dict.fromkeys(["pandas.DataFrame", "pandas.Series"], lambda target, source: target.__init__(source)),
    "numpy.ndarray": _update_array,
    "torch.Tensor": _update_tensor,
    "scipy._spbase": lambda target, source: vars(target).update(vars(type(target)(source))),
    "numpy.Generator": lambda target, source: setattr(target.bit_generator, "state", source.bit_generator.state),
    "numpy.RandomState": lambda target, source: target.set_state(source.get_state(legacy=False)),
}


def _get_mutable_type(value: Any) -> Any:
    """Return the key of `value` in _UPDATE_FUNCTIONS, or None if it is not shared."""
    value_type: Any = type(value)
    key = value_type if value_type in _UPDATE_FUNCTIONS else find_type_name(value_type)
    return key if key in _UPDATE_FUNCTIONS else None


@dataclass(slots=True)
class _Entry:
    value: Any
    payload: bytes | None = None  # the value's encoding when both sides last agreed

    def count_references(self) -> int:
        return sys.getrefcount(self.value)


_UNUSED_REFERENCE_COUNT = _Entry([]).count_references()


class SharedValues:
    """One side's table of shared values. The grader's keys are even, and the sandbox's are odd."""

    def __init__(self, export: Callable[[Any], Any], resolve: Callable[[Any], Any], is_grader: bool) -> None:
        """`export` and `resolve` handle the objects that are not data, as for the codec."""
        self._export, self._resolve, self._is_grader = export, resolve, is_grader
        self._next_key = 0 if is_grader else 1
        self._entries: dict[int, _Entry] = {}
        self._keys_by_identity: dict[int, int] = {}
        self._unchecked_keys: list[int] = []
        self._received_payloads: dict[int, Any] = {}
        self._random_states: dict[str, Any] = {}
        self._originals: dict[
            int, tuple[Any, Any]
        ] = {}  # the grader's values, and copies from before their first update
        self.updated_identities: set[int] = set()  # of the values that the latest message changed

    def encode(self, body: Any) -> tuple[Any, ...]:
        """Return a packet of `body` and of every change since the last message."""
        self._unchecked_keys = list(self._entries)
        body_payload, payloads = self._encode_content(body), {}
        for key in self._unchecked_keys:  # encoding a container appends its new items
            entry = self._entries[key]
            if (payload := self._encode_content(entry.value)) != entry.payload:
                entry.payload, payloads[key] = payload, memoryview(payload)
        released_keys = []
        for key in list(self._entries):
            if self._entries[key].count_references() == _UNUSED_REFERENCE_COUNT:  # this side can no longer observe it
                released_keys.append(key)
                self._remove_entry(key)
        previous_states, self._random_states = self._random_states, get_random_states()
        states = {name: state for name, state in self._random_states.items() if state != previous_states.get(name)}
        return memoryview(body_payload), payloads, released_keys, states

    def decode(self, packet: Any) -> Any:
        """Apply the changes in an untrusted packet and return its body, or raise ProtocolError."""
        try:
            body_payload, payloads, released_keys, states = packet
            if codec.exceeds_size_limit(body_payload, *payloads.values()):
                raise codec.ProtocolError
            self._received_payloads, self.updated_identities = dict(payloads), set()
            for key in payloads:
                self._receive_value(key, 0)
            body = codec.decode(body_payload, partial(self._resolve_handle, depth=0))
            for key in payloads.keys() & self._entries.keys():
                self._entries[key].payload = self._encode_content(self._entries[key].value)
            for key in self._entries.keys() & released_keys:
                self._remove_entry(key)
            for library, state in states.items():
                set_random_state(library, state)
        except (ValueError, TypeError, LookupError, AttributeError, RuntimeError, OverflowError) as error:
            raise codec.ProtocolError from error
        if states:
            self._random_states = get_random_states()
        return body

    def restore_originals(self) -> None:
        """Undo the other side's changes to this side's values, which a test may keep for the next submission."""
        for value, original in reversed(self._originals.values()):
            _UPDATE_FUNCTIONS[_get_mutable_type(value)](value, original)

    def _get_handle(self, value: Any) -> Any:
        """Return the handle through which `value` is shared, or None if it crosses as a plain copy."""
        mutable_type = _get_mutable_type(value)
        if mutable_type is None:
            return None
        if mutable_type == "torch.Tensor" and not value.is_leaf:
            return _COMPUTED_TENSOR, value.detach(), partial(value.backward, retain_graph=True)
        if id(value) not in self._keys_by_identity:
            self._add_entry(self._next_key, value)
            self._unchecked_keys.append(self._next_key)
            self._next_key += 2
        return _SHARED_VALUE, self._keys_by_identity[id(value)]

    def _encode_content(self, value: Any) -> bytes:
        """Encode `value` itself, with handles for its mutable items."""
        try:
            encoder = _SharingEncoder(self._export, self._get_handle, value)
            encoder.flattens_named_tuples = self._is_grader  # the grader cannot export objects
            payload = encoder.encode(value)
            if self._is_grader or not codec.exceeds_size_limit(payload):
                return payload
        except RuntimeError, TypeError:  # a cycle, or a tensor that NumPy cannot represent
            if self._is_grader:
                raise
        return codec.encode_data(UnserializableValue(f"too large ({describe_type(value)})"))

    def _resolve_handle(self, handle: Any, depth: int) -> Any:
        match handle:
            case (tag, int(key)) if tag == _SHARED_VALUE:
                return self._receive_value(key, depth + 1)
            case (tag, tensor, backward) if tag == _COMPUTED_TENSOR and _get_mutable_type(tensor) == "torch.Tensor":
                tensor.requires_grad_().register_hook(lambda gradient: backward(gradient) and None)
                return tensor.clone()  # its gradient continues into the other side's graph
        return self._resolve(handle)

    def _receive_value(self, key: int, depth: int) -> Any:
        """Return the value for `key`, after creating or updating it if the current message has its content."""
        if key in self._received_payloads and depth <= MAX_NESTING_DEPTH:
            payload = self._received_payloads.pop(key)
            source = codec.decode(payload, partial(self._resolve_handle, depth=depth))
            if key not in self._entries:
                self._add_entry(key, source)
            elif (mutable_type := _get_mutable_type(source)) == _get_mutable_type(target := self._entries[key].value):
                if self._is_grader and key % 2 == 0 and id(target) not in self._originals:
                    is_container = isinstance(target, list | dict | set | deque)
                    self._originals[id(target)] = target, (copy.copy if is_container else copy.deepcopy)(target)
                _UPDATE_FUNCTIONS[mutable_type](target, source)
                self.updated_identities.add(id(target))
        return self._entries[key].value if key in self._entries else UnserializableValue("nested too deeply")

    def _add_entry(self, key: int, value: Any) -> None:
        self._entries[key], self._keys_by_identity[id(value)] = _Entry(value), key

    def _remove_entry(self, key: int) -> None:
        self._keys_by_identity.pop(id(self._entries.pop(key).value), None)


class _SharingEncoder(codec.Encoder):
    """Encodes the mutable items of containers as handles."""

    def __init__(self, export: Callable[[Any], Any], get_handle: Callable[[Any], Any], root: Any) -> None:
        super().__init__(export)
        self._get_handle, self._root = get_handle, root
        self._is_item = False  # whether the value being packed is an item of a short container

    def pack(self, value: Any) -> Any:
        is_item = self._is_item
        try:
            self._is_item = False
            if is_item and (handle := self._get_handle(value)):
                return "handle", super().pack(handle)
            self._is_item = type(value) in (list, tuple, dict) and len(value) <= MAX_SHARED_ITEM_COUNT
            self._is_item &= is_item or value is self._root
            return super().pack(value)
        finally:
            self._is_item = is_item
