"""Run jobs on a Dask cluster: the client side."""

import logging
import time
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from uuid import uuid4

import msgspec

from grader.course.assignment import compute_digest
from grader.exceptions import GraderError, InputError
from grader.isolation.config import IsolationBackend
from grader.models.evaluation import Evaluation
from grader.pipeline.executors.dask_worker import evaluate_on_worker, get_versions, release_run
from grader.pipeline.jobs import Job

try:
    import dask.config
    import distributed
    from dask.utils import parse_timedelta
    from distributed.comm.addressing import resolve_address
except ImportError:
    raise InputError("--scheduler needs Dask. In the grader's directory, run `pip install '.[dask]'`.") from None


class DaskExecutor:
    def __init__(self, address: str, backend: IsolationBackend | None) -> None:
        """Connect to the scheduler at `address`. If `backend` is None, each worker uses its native backend."""
        self._address, self._backend, self._run_id = address, backend, uuid4().hex
        self._timeout = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._assignment_files: dict[str, distributed.Future[bytes]] = {}  # by directory
        self._is_closing = False
        for name in "distributed", "distributed.client":  # each failure is reported once, as a GraderError
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        try:
            resolve_address(address)  # a client with a malformed address hangs when it is garbage-collected
            self._client = distributed.Client(address, timeout=self._timeout, set_as_default=False)
        except Exception as error:  # a malformed address raises errors of many types
            raise InputError(f"No Dask scheduler answers at {address}. {_format_error(error)}") from None
        self.capacity = max(256, 4 * sum(self._client.nthreads().values()))  # allows for workers that join later
        self._result_threads = ThreadPoolExecutor(32)

    def submit(self, job: Job) -> Future[Evaluation]:
        if job.directory not in self._assignment_files:
            if compute_digest(files := job.read_files()) != job.digest:
                raise GraderError(f"{job.directory} changed while grading. Run the command again.")
            # A task, unlike scattered data, is recomputed when the workers that hold its result die.
            encoded_files = msgspec.msgpack.encode(files)
            self._assignment_files[job.directory] = self._client.submit(bytes, encoded_files, pure=False)
        return self._result_threads.submit(self._get_evaluation, job, self._start_task(job))

    def close(self) -> None:
        self._is_closing = True
        self._result_threads.shutdown(cancel_futures=True)
        with suppress(Exception):  # the scheduler may have stopped
            self._client.run(release_run, self._run_id, on_error="ignore")
        self._client.close()

    def _start_task(self, job: Job) -> distributed.Future[bytes]:
        # Only built-in types are sent, so that a worker with another version of the grader can report the mismatch.
        arguments = self._assignment_files[job.directory], msgspec.msgpack.encode(job), self._backend
        return self._client.submit(evaluate_on_worker, self._run_id, get_versions(job.packages), *arguments, pure=False)

    def _get_evaluation(self, job: Job, task: distributed.Future[bytes]) -> Evaluation:
        """Wait for `task`, and retry a failure once: on a machine that shuts down, the sandbox can die first."""
        evaluation = self._wait_for_task(task)
        return self._wait_for_task(self._start_task(job)) if evaluation.failed else evaluation

    def _wait_for_task(self, task: distributed.Future[bytes]) -> Evaluation:
        """Return the result of `task`, or raise once the cluster has had no workers for the connection timeout."""
        deadline = time.monotonic() + self._timeout
        try:
            while not self._is_closing and time.monotonic() < deadline:
                with suppress(TimeoutError):
                    return msgspec.msgpack.decode(task.result(timeout=2), type=Evaluation)
                if self._client.nthreads():
                    deadline = time.monotonic() + self._timeout
        except GraderError:
            raise
        except Exception as error:
            raise GraderError(f"The cluster at {self._address} failed. {_format_error(error)}") from None
        raise GraderError(f"The cluster has no workers. Start some with `dask worker {self._address}`, and run again.")


def _format_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]
