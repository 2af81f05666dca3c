"""Run notebook cells in an IPython shell inside a sandbox process."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from grader.protocol.messages import SHELL_MODULE, RunCellRequest, StartShellRequest
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.rpc import RpcClient
from grader.sandbox.termination import ProcessTerminatedError, Termination

STARTUP_TIMEOUT_SECONDS = 60


class _Output(msgspec.Struct, tag_field="output_type"):
    """The schema of an nbformat 4 output. The process is untrusted, so nothing else is accepted."""


class _Stream(_Output, tag="stream"):
    name: Literal["stdout", "stderr"]
    text: str


class _Error(_Output, tag="error"):
    ename: str
    evalue: str
    traceback: list[str]


class _DisplayData(_Output, tag="display_data"):
    data: dict[str, Any]
    metadata: dict[str, Any]

    def __post_init__(self) -> None:
        self.data = {key: value for key, value in self.data.items() if isinstance(value, str) or _is_json_type(key)}


class _ExecuteResult(_DisplayData, tag="execute_result"):
    execution_count: int


_OUTPUTS_DECODER = msgspec.json.Decoder(list[_Stream | _Error | _DisplayData | _ExecuteResult])


class CellResult(NamedTuple):
    outputs: list[dict[str, Any]]  # in nbformat 4; the last is an error if the cell raised
    termination: Termination | None  # the limit that the cell exceeded, or how the process crashed
    used_seconds: float  # CPU time and idle time, to the resolution of the resource monitor


class RemoteShell:
    def __init__(
        self,
        fork_server: ForkServerClient,
        files: Mapping[str, bytes] = {},
        preload: Iterable[str] = (),
        environment: Mapping[str, str] = {},
    ) -> None:
        """Start a shell in a scratch directory that holds `files`, keyed by relative path.

        The modules in `preload` are imported once in the fork server, unconfined: never take them from a submission.
        Raises ProcessTerminatedError if `files` exceed the disk quota.
        """
        fork_server.preload_modules([SHELL_MODULE, *preload])
        self._rpc = RpcClient(fork_server)
        self._rpc.process.monitor.reset_time_budget(STARTUP_TIMEOUT_SECONDS, STARTUP_TIMEOUT_SECONDS)
        self._rpc.send_request(StartShellRequest(dict(files), dict(environment)))

    @property
    def is_closed(self) -> bool:
        """Whether the process is gone, and with it the namespace. Further cells need a new shell."""
        return self._rpc.is_closed

    @property
    def peak_memory_bytes(self) -> int:
        """The resident size of the largest process. It is known once the shell is closed, and 0 until then."""
        report = self._rpc.process.exit_report
        return report.peak_memory_bytes if report else 0

    def run_cell(self, code: str, cpu_limit_seconds: float, idle_timeout: float) -> CellResult:
        """Run one cell. At a time limit it is interrupted, and the process is killed only if that has no effect."""
        process = self._rpc.process
        process.monitor.reset_time_budget(cpu_limit_seconds, idle_timeout, interrupt=True)
        try:
            outputs = self._decode_outputs(self._rpc.send_request(RunCellRequest(code)))
        except ProcessTerminatedError as error:
            return CellResult([], error.termination, process.monitor.used_seconds)
        return CellResult(outputs, process.monitor.interruption, process.monitor.used_seconds)

    def close(self) -> None:
        self._rpc.close()

    def _decode_outputs(self, reply: Any) -> list[dict[str, Any]]:
        try:
            outputs: list[dict[str, Any]] = msgspec.to_builtins(_OUTPUTS_DECODER.decode(reply))
        except msgspec.DecodeError, TypeError, UnicodeError, RecursionError:
            raise self._rpc.make_protocol_error() from None
        return outputs


def _is_json_type(mime_type: str) -> bool:
    return mime_type == "application/json" or (mime_type.startswith("application/") and mime_type.endswith("+json"))
