"""Get the evaluations of each submission's jobs from the cache or from an executor."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

from grader.exceptions import GraderError
from grader.models.evaluation import Evaluation
from grader.models.results import FileRecord
from grader.models.submission import SubmissionBatch
from grader.pipeline.cache import COMMIT_INTERVAL_SECONDS, EvaluationCache
from grader.pipeline.executors.local import Executor
from grader.pipeline.jobs import Job
from grader.pipeline.sinks import GradedSubmission


class Plan(NamedTuple):
    """How to grade one student's work on one assignment."""

    jobs: Sequence[Job]  # empty if there is nothing to run
    build_result: Callable[..., GradedSubmission]  # takes one evaluation for each job


class Planner(Protocol):
    """Decides which of the submitted files are graded, and by which jobs."""

    def plan_batch(self, batch: SubmissionBatch, file_records: list[FileRecord]) -> Iterator[Plan]:
        """Yield a plan for each student and assignment, and append each file's record to `file_records`."""
        ...


@dataclass
class _ActivePlan:
    plan: Plan
    evaluations: dict[int, Evaluation] = field(default_factory=dict)  # by job index

    def yield_if_complete(self) -> Iterator[GradedSubmission]:
        if len(self.evaluations) == len(self.plan.jobs):
            yield self.plan.build_result(*(self.evaluations[index] for index in sorted(self.evaluations)))


class Scheduler:
    """Keeps the executor busy, while holding at most `executor.capacity` submissions in memory."""

    def __init__(self, executor: Executor, cache: EvaluationCache) -> None:
        self._executor, self._cache = executor, cache
        self._pending: dict[Future[Evaluation], tuple[str, _ActivePlan, int]] = {}  # cache key, plan, job index
        self._completed: SimpleQueue[Future[Evaluation]] = SimpleQueue()
        self.file_records: list[FileRecord] = []
        self.cache_hit_count = 0

    def grade_batch(self, batch: SubmissionBatch, planner: Planner) -> Iterator[GradedSubmission]:
        """Yield one result for each student and assignment, in order of completion."""
        self.file_records += [FileRecord(path, "", "ignored", reason) for path, reason in batch.unassigned_files]
        try:
            for plan in planner.plan_batch(batch, self.file_records):
                yield from self._start_plan(plan)
                while len(self._pending) >= self._executor.capacity:
                    yield from self._wait_for_job()
            while self._pending:
                yield from self._wait_for_job()
        except BrokenExecutor:
            raise GraderError("A worker process was killed. Run the same command again to resume.") from None

    def _start_plan(self, plan: Plan) -> Iterator[GradedSubmission]:
        active = _ActivePlan(plan)
        for index, job in enumerate(plan.jobs):
            key = self._cache.compute_key(job)
            if evaluation := self._cache.get(key):
                active.evaluations[index] = evaluation
            else:
                future = self._executor.submit(job)
                self._pending[future] = key, active, index
                future.add_done_callback(self._completed.put)
        self.cache_hit_count += 0 < len(plan.jobs) == len(active.evaluations)
        return active.yield_if_complete()

    def _wait_for_job(self) -> Iterator[GradedSubmission]:
        while True:
            try:
                future = self._completed.get(timeout=COMMIT_INTERVAL_SECONDS)
                break
            except Empty:
                self._cache.commit()
        key, active, index = self._pending.pop(future)
        active.evaluations[index] = future.result()
        self._cache.put(key, active.evaluations[index])
        return active.yield_if_complete()
