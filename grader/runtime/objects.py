"""Serve the grader's requests on the student's objects, and call the grader's functions from the student's code."""

from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

from grader.checks.adapters import from_canonical_value
from grader.checks.case import capture_result
from grader.checks.failures import CallResult
from grader.checks.records import UnserializableValue
from grader.checks.values import describe_type, to_canonical_value
from grader.protocol import codec
from grader.protocol.messages import ObjectRequest
from grader.protocol.operations import OPERATIONS, RECEIVER_OBJECT, SPECIAL_METHODS, list_classes
from grader.protocol.random_states import seed_generators
from grader.protocol.shared_values import SharedValues
from grader.runtime.program import Program

type SendCallback = Callable[[int, str | None, Any, Any], Any]


class CallbackProxy:
    """A test's function or a reference answer. Using it sends a callback to the grader."""

    def __init__(self, send_callback: SendCallback, handle: int) -> None:
        self._send_callback, self._handle = send_callback, handle
        self.__name__ = self.__qualname__ = "function"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._send_callback(self._handle, None, *_copy_data((args, kwargs)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._send_callback(self._handle, name, (), {})

    def __deepcopy__(self, memo: Any) -> CallbackProxy:
        return self


class ObjectServer:
    """The table of the objects for which the grader holds a proxy."""

    def __init__(self, send_callback: SendCallback) -> None:
        self._send_callback = send_callback
        self._objects: dict[int, Any] = {}  # by handle
        self._handles_by_identity: dict[int, int] = {}
        self._next_handle = 0
        self._session_id = 0
        self._shared_values = SharedValues(self.export_object, self.resolve_handle, is_grader=False)

    def handle_request(self, request: ObjectRequest, program: Program) -> Any:
        """Run one operation, and return the fields of its CallResult in the same form as the request's body."""
        if request.session_id != self._session_id:
            self._session_id = request.session_id
            self._shared_values = SharedValues(self.export_object, self.resolve_handle, is_grader=False)
        for handle in request.released_handles:
            del self._handles_by_identity[id(self._objects.pop(handle))]
        if not request.session_id:
            seed_generators()
            result = self._run_operation(program, *codec.decode(request.body, self.resolve_handle))
            return memoryview(codec.encode(result._replace(value=_copy_data(result.value)), self.export_object))
        result = self._run_operation(program, *self._shared_values.decode(request.body))
        return self._shared_values.encode(tuple(result))

    def export_object(self, value: Any) -> Any:
        """Return the handle of `value`, with what the grader needs to build its proxy."""
        if type(value) is CallbackProxy:
            return RECEIVER_OBJECT, value._handle
        if isinstance(value, ModuleType | FrameType | CodeType | TracebackType):  # these lead to every other answer
            return UnserializableValue(describe_type(value))
        if id(value) not in self._handles_by_identity:
            self._objects[self._next_handle], self._handles_by_identity[id(value)] = value, self._next_handle
            self._next_handle += 1
        value_type: Any = type(value)
        is_error_type = isinstance(value, type) and issubclass(value, Exception)
        error_names = tuple(base.__name__ for base in value.__mro__) if is_error_type else ()
        return self._handles_by_identity[id(value)], *_describe_class(value_type), error_names

    def resolve_handle(self, handle: Any) -> Any:
        return CallbackProxy(self._send_callback, handle) if type(handle) is int else self._objects[handle[1]]

    def _run_operation(
        self, program: Program, handle: int | None, name: str, args: Any, keywords: Any, forbid: tuple[str, ...]
    ) -> CallResult:
        if handle is None and name == "__getattr__":
            answer = program.get_answer(args[0])
            return program.run_cases(args[0], [])[0] if answer is None else CallResult(answer)  # says why it is missing
        target = program.module if handle is None else self._objects[handle]
        return capture_result(lambda: OPERATIONS[name](target, *args, **dict(keywords)), forbid, program.locate)


@lru_cache(maxsize=256)
def _describe_class(object_type: type) -> tuple[tuple[tuple[str, str], ...], tuple[str, ...]]:
    """Return the module and name of each class in the MRO, and the special methods that differ from `object`'s."""
    methods = tuple(name for name in SPECIAL_METHODS if any(vars(base).get(name) for base in object_type.__mro__[:-1]))
    return list_classes(object_type), methods


def _copy_data(value: Any) -> Any:
    """Return a copy in which containers and numbers of other types are replaced by those that the codec encodes."""
    return from_canonical_value(to_canonical_value(value))
