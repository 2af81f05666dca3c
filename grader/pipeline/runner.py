"""The orchestration that every grading command calls: submissions in, results out through sinks."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.isolation.config import IsolationBackend, IsolationConfig, get_native_backend
from grader.models.results import GradingReport
from grader.models.submission import SubmissionBatch
from grader.pipeline.cache import EvaluationCache
from grader.pipeline.executors.local import Executor, LocalExecutor
from grader.pipeline.output_directory import lock_output_directory
from grader.pipeline.scheduler import Planner, Scheduler
from grader.pipeline.sinks import ResultSink
from grader.reports.terminal import Progress
from grader.utils.files import CACHE
lazy from grader.pipeline.executors.dask import DaskExecutor


@dataclass(frozen=True)
class ExecutionOptions:
    """Where and how student code runs."""

    jobs: int | None = None  # None for one worker on each core
    backend: IsolationBackend | None = None  # None for the native backend
    scheduler: str | None = None  # the address of a Dask scheduler


class GradingTask(NamedTuple):
    """A batch of submissions, the planner that maps them to jobs, and the sinks for this batch alone."""

    batch: SubmissionBatch
    planner: Planner
    sinks: Sequence[ResultSink] = ()


class RunOutcome(NamedTuple):
    """The report of a run, and the lines that it adds to the terminal summary."""

    report: GradingReport
    notes: list[str]


def run_grading(
    tasks: Sequence[GradingTask],
    options: ExecutionOptions,
    sinks: Sequence[ResultSink] = (),
    output_directory: Path | None = None,
    hidden_paths: Iterable[Path] = (),
) -> RunOutcome:
    """Grade `tasks`, passing each result to its task's sinks and then to `sinks`.

    `output_directory` holds the cache, and is locked until the last sink finishes. Student code can read neither it
    nor `hidden_paths`.
    """
    report = GradingReport(layout=tasks[0].batch.layout, submissions=[], files=[])
    student_count = max(len(task.batch.submissions) for task in tasks)
    hidden_paths = [*hidden_paths, *filter(None, [output_directory])]
    with ExitStack() as stack:
        executor = stack.enter_context(closing(_create_executor(options, hidden_paths, student_count)))
        if output_directory:
            stack.enter_context(lock_output_directory(output_directory))
        cache_path = output_directory / CACHE if output_directory else None
        scheduler = Scheduler(
            executor, stack.enter_context(closing(EvaluationCache(cache_path, options.backend or "")))
        )
        for task in tasks:
            with closing(Progress(len(task.batch.submissions))) as progress:
                for graded in scheduler.grade_batch(task.batch, task.planner):
                    for sink in *task.sinks, *sinks:
                        sink.add(graded)
                    report.submissions.append(graded.result)
                    progress.advance(graded.result.student)
        report.submissions.sort(key=lambda result: (result.student, result.assignment))
        report.files = scheduler.file_records
        all_sinks = [*(sink for task in tasks for sink in task.sinks), *sinks]
        notes = [note for sink in all_sinks for note in sink.finish(report)]
    if scheduler.cache_hit_count:
        notes.append(f"Unchanged or identical to other work, so not graded again: {scheduler.cache_hit_count}.")
    return RunOutcome(report, notes)


def _create_executor(options: ExecutionOptions, hidden_paths: Iterable[Path], student_count: int) -> Executor:
    if options.scheduler:
        return DaskExecutor(options.scheduler, options.backend)
    resolved_paths = tuple(str(path.resolve()) for path in hidden_paths)
    isolation = IsolationConfig(options.backend or get_native_backend(), resolved_paths)
    return LocalExecutor(min(options.jobs or os.process_cpu_count() or 1, student_count), isolation)
