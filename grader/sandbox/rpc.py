"""Send requests to one sandbox process, serve its callbacks, and validate its replies."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from grader.checks.case import capture_exception
from grader.checks.failures import CallResult
from grader.checks.values import describe_type
from grader.exceptions import GraderError
from grader.protocol import codec, messages
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.process import SandboxProcess
from grader.sandbox.proxy import RemoteObject, is_proxy
from grader.sandbox.termination import ProcessTerminatedError, Termination, TerminationCause


class SerializationError(GraderError):
    """A hidden test passed a value that the codec cannot encode."""

    def __init__(self, type_description: str) -> None:
        super().__init__(
            f"{type_description} cannot cross to the student's process. "
            "Pass data or a function (docs/values.md lists the types), or let the answer create the object."
        )


class RpcClient:
    """The connection to one sandbox process. Any ProcessTerminatedError leaves it closed."""

    def __init__(
        self,
        fork_server: ForkServerClient,
        resolve_handle: Callable[[Any], Any] = lambda handle: None,
        export_proxy: Callable[[RemoteObject], Any] = lambda proxy: None,
    ) -> None:
        """Start a process. `resolve_handle` returns the proxy for one of its objects; `export_proxy` is the inverse."""
        self.process = SandboxProcess(fork_server)
        self.is_closed = False
        self._resolve_handle, self._export_proxy = resolve_handle, export_proxy
        self._request_id = 0
        self._callbacks: list[Any] = []  # indexed by the handles that the process was given

    def send_request(self, request: messages.Request) -> Any:
        """Return the decoded reply, which is untrusted once student code has run: see `validate_reply`."""
        return self.send_payload(codec.encode(messages.pack_request(request), self.export_object))

    def send_payload(self, payload: bytes) -> Any:
        """Send a request that is already encoded, and serve callbacks until its reply arrives."""
        request_id = self._request_id = self._request_id + 1
        try:
            self.process.send(codec.build_frame(request_id, payload))
            while True:
                reply_id, payload = self.process.receive()
                if codec.exceeds_size_limit(payload):
                    raise self.process.terminate(
                        Termination(TerminationCause.REPLY_TOO_LARGE, codec.MAX_DOCUMENT_BYTES)
                    )
                start_time = time.thread_time()
                match codec.decode(payload, self._resolve_handle):
                    case (messages.REPLY, body) if reply_id == request_id:
                        return body
                    case (messages.REPLY, _):
                        pass  # a duplicate reply to an earlier request
                    case (messages.CALLBACK, (int(handle), None | str() as attribute, tuple(args), dict(kwargs))):
                        reply = messages.REPLY, self._run_callback(handle, attribute, args, kwargs)
                        self.process.send(codec.build_frame(request_id, codec.encode(reply, self.export_object)))
                    case _:
                        raise codec.ProtocolError
                self.process.monitor.add_cpu_time(time.thread_time() - start_time)
        except codec.ProtocolError:
            raise self.make_protocol_error() from None
        except ProcessTerminatedError:
            self.close()
            raise

    def validate_reply[T](self, reply: Any, reply_type: type[T]) -> T:
        """Convert `reply` to `reply_type`, or close the process and raise ProcessTerminatedError."""
        try:
            return msgspec.convert(reply, reply_type)
        except msgspec.ValidationError:
            raise self.make_protocol_error() from None

    def make_protocol_error(self) -> ProcessTerminatedError:
        """Close the process, and return the error for a malformed reply."""
        self.close()
        return ProcessTerminatedError(Termination(TerminationCause.PROTOCOL_ERROR))

    def revoke_callbacks(self) -> None:
        """Invalidate every function that was passed to the process so far."""
        self._callbacks = []

    def close(self) -> None:
        self.is_closed = True
        self.process.close()

    def get_callback(self, handle: int) -> Any:
        return self._callbacks[handle]

    def export_object(self, value: Any) -> Any:
        """Return the handle through which the process can use `value`, which must be a function or a proxy."""
        if is_proxy(value):
            if handle := self._export_proxy(value):
                return handle
        elif not callable(value):
            raise SerializationError(describe_type(value))
        self._callbacks.append(value)
        return len(self._callbacks) - 1

    def _run_callback(self, handle: int, attribute: str | None, args: Any, kwargs: Any) -> CallResult:
        try:
            target = self._callbacks[handle]
            if attribute is None:
                return CallResult(target(*args, **kwargs))
            if not is_proxy(target) or attribute.startswith("_"):  # a test's own function can only be called
                raise AttributeError(attribute)
            return CallResult(getattr(target, attribute))
        except GraderError:
            raise
        except Exception as error:
            return capture_exception(error)
