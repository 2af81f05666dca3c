"""The grader's handle on one confined process: it sends and receives frames, and enforces limits while it waits."""

import contextlib
import signal
import time
from collections.abc import Iterator

import psutil

from grader.exceptions import GraderError
from grader.isolation.limits import POLL_INTERVAL_SECONDS
from grader.isolation.process_group import ExitReport, GroupLimit
from grader.protocol import codec
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.resource_monitor import ResourceMonitor
from grader.sandbox.termination import ProcessTerminatedError, Termination, TerminationCause

_STARTUP_TIMEOUT_SECONDS = 60
_EXIT_TIMEOUT_SECONDS = 1  # the socket closes shortly before the process exits
_RECEIVE_BUFFER_BYTES = 65536


class SandboxProcess:
    """`send` and `receive` raise ProcessTerminatedError if the process crashes or exceeds a limit."""

    def __init__(self, fork_server: ForkServerClient) -> None:
        self._fork_server = fork_server
        self._pid, self._socket = fork_server.start_process()
        self._socket.settimeout(POLL_INTERVAL_SECONDS)
        self._buffer = bytearray()
        self.exit_report: ExitReport | None = None  # set when the process is closed
        self.monitor = ResourceMonitor(fork_server, self._pid)
        self.monitor.reset_time_budget(_STARTUP_TIMEOUT_SECONDS, _STARTUP_TIMEOUT_SECONDS)
        try:
            self.receive()
        except ProcessTerminatedError as error:  # no student code has run yet
            cause, value = error.termination.cause.name, error.termination.value
            raise GraderError(f"A confined process could not start ({cause}, {value}). See `grade doctor`.") from None

    def send(self, frame: bytes) -> None:
        remaining = memoryview(frame)
        while remaining:
            with self._enforce_limits():
                remaining = remaining[self._socket.send(remaining) :]

    def receive(self) -> tuple[int, bytes]:
        """Return the request id and the payload of the next frame."""
        length, request_id = codec.read_header(self._read_exactly(codec.HEADER_BYTES))
        if length > codec.MAX_REPLY_BYTES:
            raise self.terminate(Termination(TerminationCause.REPLY_TOO_LARGE, codec.MAX_REPLY_BYTES))
        return request_id, self._read_exactly(length)

    def terminate(self, termination: Termination) -> ProcessTerminatedError:
        """Kill the process, and return the exception that reports `termination`."""
        self.close()
        return ProcessTerminatedError(termination)

    def terminate_out_of_memory(self) -> ProcessTerminatedError:
        limit = self._fork_server.config.memory_limit_megabytes
        return self.terminate(Termination(TerminationCause.MEMORY_LIMIT, limit))

    def close(self) -> None:
        self._stop(0)

    def _read_exactly(self, byte_count: int) -> bytes:
        while len(self._buffer) < byte_count:
            with self._enforce_limits():
                if not (chunk := self._socket.recv(_RECEIVE_BUFFER_BYTES)):
                    raise ConnectionError
                self._buffer += chunk
        data = bytes(self._buffer[:byte_count])
        del self._buffer[:byte_count]
        return data

    @contextlib.contextmanager
    def _enforce_limits(self) -> Iterator[None]:
        """Wrap one socket operation, which may time out, and check the limits after it."""
        start_time = time.monotonic()
        try:
            with contextlib.suppress(TimeoutError):
                yield
            termination = self.monitor.check_limits(time.monotonic() - start_time)
        except ConnectionError, psutil.NoSuchProcess:
            termination = self._find_exit_cause()
        if termination:
            raise self.terminate(termination)

    def _stop(self, exit_timeout_seconds: float) -> ExitReport:
        if not self.exit_report:
            with self._socket:
                self.exit_report = self._fork_server.stop_process(self._pid, exit_timeout_seconds)
        return self.exit_report

    def _find_exit_cause(self) -> Termination:
        report = self._stop(_EXIT_TIMEOUT_SECONDS)
        match report.exceeded_limit:
            case GroupLimit.MEMORY:
                return Termination(TerminationCause.MEMORY_LIMIT, self._fork_server.config.memory_limit_megabytes)
            case GroupLimit.PROCESS_COUNT:
                return Termination(TerminationCause.PROCESS_LIMIT)
            case GroupLimit.THREAD_COUNT:
                return Termination(TerminationCause.THREAD_LIMIT)
        if report.was_killed_externally:
            return Termination(TerminationCause.KILLED_EXTERNALLY)
        if report.exit_code >= 0:
            return Termination(TerminationCause.EXITED, report.exit_code)
        if report.was_stopped and report.exit_code == -signal.SIGKILL:
            return Termination(TerminationCause.DISCONNECTED)
        return Termination(TerminationCause.SIGNALED, -report.exit_code)
