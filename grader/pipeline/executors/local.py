"""Run jobs in this process, or in a pool of worker processes."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing.sharedctypes import Synchronized
from typing import Protocol

from grader.isolation.config import IsolationConfig
from grader.models.evaluation import Evaluation
from grader.pipeline.jobs import Job


class Executor(Protocol):
    capacity: int  # the number of jobs to keep in flight

    def submit(self, job: Job) -> Future[Evaluation]: ...

    def close(self) -> None: ...


class LocalExecutor:
    def __init__(self, worker_count: int, isolation: IsolationConfig) -> None:
        self._isolation = isolation
        self._pool, self.capacity = None, 1
        if worker_count > 1:
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            next_core_index = (
                context.Value("i", 0) if sys.platform == "linux" and worker_count == os.process_cpu_count() else None
            )
            self._pool = ProcessPoolExecutor(worker_count, context, _start_worker, (next_core_index,))
            self.capacity = 4 * worker_count

    def submit(self, job: Job) -> Future[Evaluation]:
        if self._pool:
            return self._pool.submit(job.evaluate, self._isolation)
        future: Future[Evaluation] = Future()
        future.set_result(job.evaluate(self._isolation))
        return future

    def close(self) -> None:
        if self._pool:
            if sys.exc_info()[0]:  # do not wait for a submission that hangs
                self._pool.kill_workers()
            self._pool.shutdown(cancel_futures=True)


def _start_worker(next_core_index: Synchronized[int] | None) -> None:
    if next_core_index and sys.platform == "linux":
        # A worker and its sandbox process never run at the same time, so they share one core and its cache.
        with next_core_index.get_lock():
            os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[next_core_index.value]])
            next_core_index.value += 1

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
