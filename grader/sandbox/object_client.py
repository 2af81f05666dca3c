"""Run a test's code on proxies of the objects in one sandbox process."""

import threading
import time
import traceback
import weakref
from collections.abc import Callable, Collection
from typing import Any

lazy import pytest

from grader.checks.case import MAX_MESSAGE_LENGTH, capture_exception
from grader.checks.failures import CallResult
from grader.checks.records import UnserializableValue
from grader.checks.values import describe_type, to_canonical_value
from grader.exceptions import GraderError
from grader.protocol import codec
from grader.protocol.errors import build_error, find_error_type
from grader.protocol.messages import ObjectRequest
from grader.protocol.operations import RECEIVER_OBJECT
from grader.protocol.random_states import seed_generators
from grader.protocol.shared_values import SharedValues
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.proxy import MAX_CLASS_COUNT, RemoteError, RemoteObject, build_proxy_type, fetch_data, is_proxy
from grader.sandbox.rpc import RpcClient

# The assertions of these packages quote the expected value.
_ASSERTION_PACKAGES = ("numpy", "pandas", "scipy", "sklearn", "torch", "unittest")
_SESSION_LOCK = threading.RLock()  # a session changes this process's global random generators


class ObjectClient:
    """A sandbox process, and the proxies of its objects.

    Inside `run_test`, mutable values and random states are shared with the process. Outside it, values are copied.
    """

    def __init__(self, fork_server: ForkServerClient, validate_result: Callable[[Any], CallResult]) -> None:
        """Start a process. `validate_result` converts the untrusted fields of a CallResult."""
        self.rpc = RpcClient(fork_server, self._resolve_handle, self._export_proxy)
        self.module = RemoteObject(self, None)
        self.forwarded_operators: Collection[str] = ()
        self._validate_result, self._packages = validate_result, tuple(fork_server.config.packages)
        self._proxies: weakref.WeakValueDictionary[int, RemoteObject] = weakref.WeakValueDictionary()
        self._released_handles: set[int] = set()
        self._shared_values: SharedValues | None = None
        self._session_count = 0
        self._forbid: tuple[str, ...] = ()
        self._mutated_argument = ""
        self._last_description = ""  # of the latest value that the process returned

    def run_test(
        self, test: Callable[[RemoteObject], Any], forbid: Collection[str], forwarded_operators: Collection[str]
    ) -> CallResult:
        """Call `test` on the student's module, and return its canonical value or the exception that ended it.

        If the test's own code raised the exception, the result's value describes the last value that the test received.
        """
        self._forbid, self.forwarded_operators = tuple(forbid), forwarded_operators
        self._mutated_argument, self._last_description = "", describe_type(None)
        self._session_count += 1
        self._shared_values = shared_values = SharedValues(self.rpc.export_object, self._resolve_handle, is_grader=True)
        with _SESSION_LOCK:
            seed_generators()
            try:
                return CallResult(_copy_result(test(self.module)), mutated_argument=self._mutated_argument)
            except RemoteError as error:
                return error.result
            except GraderError:
                raise
            except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
                return _capture_test_error(error)._replace(value=self._last_description)
            finally:
                shared_values.restore_originals()
                self._shared_values, self._forbid = None, ()

    def request_operation(self, handle: int | None, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Return the value of one operation, or raise a local equivalent of the exception that it raised."""
        if self.rpc.is_closed:
            raise RuntimeError("The process that held this object has ended.")
        fields = self._send_request((handle, name, args, tuple(kwargs.items()), self._forbid))
        result = self._validate_result(fields)
        if result.raised:
            error = build_error(find_error_type(result.raised, self._packages), result.message, RemoteError)
            vars(error)["result"] = result
            raise error
        if handle is not None or not callable(result.value):
            self._last_description = _describe_object(result.value).description
        if name == "__call__" and self._shared_values and not self._mutated_argument:
            self._mutated_argument = _find_updated_argument(args, kwargs, self._shared_values.updated_identities)
        return result.value

    def _send_request(self, body: tuple[Any, ...]) -> Any:
        shared_values = self._shared_values
        packet = shared_values.encode(body) if shared_values else memoryview(codec.encode(body, self.rpc.export_object))
        released_handles, self._released_handles = self._released_handles, set()
        session_id = self._session_count if shared_values else 0
        reply = self.rpc.send_request(ObjectRequest(session_id, released_handles.difference(self._proxies), packet))
        start_time = time.thread_time()
        try:
            return shared_values.decode(reply) if shared_values else codec.decode(reply, self._resolve_handle)
        except codec.ProtocolError:
            raise self.rpc.make_protocol_error() from None
        finally:
            self.rpc.process.monitor.add_cpu_time(time.thread_time() - start_time)

    def _export_proxy(self, proxy: RemoteObject) -> Any:
        """Return the handle of one of this process's own objects, or None if `proxy` belongs to another process."""
        is_own = proxy._remote_host is self and proxy._remote_handle is not None
        return (RECEIVER_OBJECT, proxy._remote_handle) if is_own else None

    def _resolve_handle(self, description: Any) -> Any:
        match description:
            case (str(tag), int(handle)) if tag == RECEIVER_OBJECT:
                return self.rpc.get_callback(handle)
            case (int(handle), tuple(classes), tuple(method_names), tuple(error_names)):
                if error_names:  # a real class, for `pytest.raises` and `except`
                    return find_error_type(self._validate_result((None, error_names)).raised, self._packages)
                if (proxy := self._proxies.get(handle)) is None:
                    classes = self.rpc.validate_reply(classes[:MAX_CLASS_COUNT], tuple[tuple[str, str], ...])
                    proxy_type = build_proxy_type(classes, method_names, self._packages)
                    proxy = self._proxies[handle] = proxy_type(self, handle)
                    weakref.finalize(proxy, self._release_handle, handle).atexit = False
                return proxy
        raise codec.ProtocolError

    def _release_handle(self, handle: int) -> None:
        self._released_handles.add(handle)


def _copy_result(value: Any, may_fetch: bool = True) -> Any:
    """Return the canonical form of `value`, in which no proxy is left."""
    objects: list[Any] = []

    def export_object(found: Any) -> int | UnserializableValue:
        objects.append(found)
        return len(objects) - 1 if may_fetch and is_proxy(found) else _describe_object(found)

    payload = codec.encode(to_canonical_value(value), export_object)
    return codec.decode(payload, lambda index: _copy_result(fetch_data(objects[index]), may_fetch=False))


def _describe_object(value: Any) -> UnserializableValue:
    """Describe the type of `value` without a request to the process."""
    return UnserializableValue(f"an object of type {type(value).__name__}" if is_proxy(value) else describe_type(value))


def _find_updated_argument(args: tuple[Any, ...], kwargs: dict[str, Any], updated_identities: set[int]) -> str:
    """Return the name of the first argument that a call changed. Random draws and gradients do not count."""

    def is_updated(value: Any) -> bool:
        if id(value) in updated_identities:
            return not type(value).__module__.startswith("numpy.random") and not getattr(value, "requires_grad", False)
        items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
        return any(map(is_updated, items))

    arguments = {f"number {index + 1}": value for index, value in enumerate(args)}
    arguments |= {f"`{key}`": value for key, value in kwargs.items()}
    return next((name for name, value in arguments.items() if updated_identities and is_updated(value)), "")


def _capture_test_error(error: BaseException) -> CallResult:
    """Return the result for an exception in a test's own code. An assertion keeps only its author's message."""
    frames = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    packages = [str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in frames]
    library_packages = ("grader", "_pytest", "contextlib", *_ASSERTION_PACKAGES)
    own_frames = [entry for entry, package in zip(frames, packages, strict=True) if package not in library_packages]
    location = "".join(f"{frame.f_code.co_filename}, line {line}" for frame, line in own_frames[-1:])
    result = capture_exception(error)._replace(location=location, is_from_test=True)
    if isinstance(error, pytest.fail.Exception):
        return result._replace(raised=("AssertionError",))
    if isinstance(error, AssertionError) and packages[-1] in _ASSERTION_PACKAGES:
        first_frame = next(frame for (frame, _), name in zip(frames, packages, strict=True) if name == packages[-1])
        message = first_frame.f_locals.get("err_msg") or first_frame.f_locals.get("msg")
        return result._replace(message=message[:MAX_MESSAGE_LENGTH] if isinstance(message, str) else "")
    return result
