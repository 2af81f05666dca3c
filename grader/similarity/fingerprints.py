"""Get the fingerprints of students' code from sandbox processes, since the trusted process never parses it."""

from queue import SimpleQueue

from grader.isolation.config import IsolationConfig
from grader.isolation.launch import ForkServerConfig
from grader.models.source import Span
from grader.protocol.messages import FINGERPRINT_MODULE, SHELL_MODULE, FingerprintRequest
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.rpc import RpcClient
from grader.sandbox.termination import ProcessTerminatedError

CPU_LIMIT_SECONDS = 20  # for one submission
MEMORY_LIMIT_MEGABYTES = 1024

type Fingerprint = dict[str, tuple[bytes, list[Span]]]  # the packed features and the location of each answer


class _Worker:
    """One sandbox process. It executes no student code, so it can serve many students."""

    def __init__(self, isolation: IsolationConfig) -> None:
        config = ForkServerConfig(
            isolation, (), MEMORY_LIMIT_MEGABYTES, preloaded_modules=(FINGERPRINT_MODULE, SHELL_MODULE)
        )
        self.fork_server = ForkServerClient(config)
        self._client: RpcClient | None = None

    def fingerprint(self, request: FingerprintRequest) -> Fingerprint | None:
        try:
            if not self._client or self._client.is_closed:
                self._client = RpcClient(self.fork_server)
            self._client.process.monitor.reset_time_budget(CPU_LIMIT_SECONDS, CPU_LIMIT_SECONDS)
            reply = self._client.send_request(request)
            return reply and self._client.validate_reply(reply, dict[str, tuple[bytes, list[Span]]])
        except ProcessTerminatedError:
            return None

    def close(self) -> None:
        if self._client:
            self._client.close()
        self.fork_server.close()


class FingerprintPool:
    """Serves `fingerprint` calls from up to `worker_count` threads at once."""

    def __init__(self, isolation: IsolationConfig, worker_count: int) -> None:
        self._workers = [_Worker(isolation) for _ in range(worker_count)]
        self._idle_workers: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle_workers.put(worker)

    def fingerprint(self, request: FingerprintRequest) -> Fingerprint | None:
        """Return None if parsing the code exceeds a limit."""
        worker = self._idle_workers.get()
        try:
            return worker.fingerprint(request)
        finally:
            self._idle_workers.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
