"""Evaluate notebooks by running them, after the instructor's own have shown what the environment supports."""

import re
import shutil
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from multiprocessing.util import Finalize
from pathlib import Path

import psutil

from grader.diagnosis.full_disk import attribute_failures_to_disk
from grader.diagnosis.terminations import describe_termination
from grader.exceptions import GraderError
from grader.grading.cell_scoring import CellScorer, describe_failure, find_error
from grader.grading.notebook_runner import SubmissionRun, TimeLimits, run_notebooks
from grader.grading.tampering import TamperingDetector
from grader.isolation.config import IsolationConfig
from grader.isolation.launch import ForkServerConfig
from grader.isolation.limits import MAX_SCRATCH_BYTES
from grader.models.evaluation import Evaluation
from grader.models.notebooks import CellOutput, CodeCell, NotebookAssignment, NotebookOutput, NotebookSource
from grader.models.results import ExerciseResult
from grader.protocol.messages import SHELL_MODULE
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_shell import CellResult, RemoteShell
from grader.sandbox.self_test import require_isolation
from grader.sandbox.termination import TerminationCause

DEFAULT_TIMEOUT_SECONDS = 30  # nbgrader's
REFERENCE_TIMEOUT_SECONDS = 600
MIN_REPEATED_TIMEOUT_SECONDS = 3
TIME_MARGIN = 5  # a submission gets at least this multiple of the time that the reference needs
NOTEBOOK_TIMEOUT_COUNT = 20  # a notebook's total time, in cell timeouts, beyond its multiple of the reference's
DEFAULT_MEMORY_MEGABYTES = 2048
MEMORY_MARGIN = 2  # a submission gets at least this multiple of the memory that the reference needs
MAX_WRITTEN_BYTES = 1_000_000_000  # in the scratch directory, beyond the assignment's files
MAX_WRITTEN_FILE_COUNT = 20_000
MAX_KEPT_FILE_BYTES = 20_000_000  # of the written files, which go into the cache and the autograded directory
MAX_CAUSE_CHARACTERS = 300

_ENVIRONMENT_ERROR_NAMES = "ModuleNotFoundError", "PermissionError", "URLError"
_WARM_UP_MODULE = "grader.runtime.library_warm_up"
_LIST_MODULES_CODE = "print(*__import__('sys').modules)"
_NOT_GRADED_MESSAGE = "This test could not be run properly. That is not a zero: your instructor will look at it."


class NotebookEvaluator:
    def __init__(self, assignment: NotebookAssignment, directory: Path, isolation: IsolationConfig) -> None:
        """Start the sandbox and run the reference in it. `directory` holds the assignment's files."""
        self.assignment, self.directory, self.isolation = assignment, directory, isolation
        self._files = {name: (directory / name).read_bytes() for name in assignment.file_names}
        helper_modules = [data.decode(errors="replace") for name, data in self._files.items() if name.endswith(".py")]
        locked_code = [cell.source for cell, _ in _iterate_cells(assignment.reference) if cell.is_locked]
        self._is_stderr_a_failure = any("stderr" in text for text in (*locked_code, *helper_modules))
        self._tampering_detector = TamperingDetector(assignment, helper_modules)
        self.is_closed = False
        reference_run = self._run_reference()
        self._reference_results = {
            cell.test_name: reference_run.cell_results[name][index]
            for cell, (name, index) in _iterate_cells(assignment.reference)
        }
        self._reference_failures = dict(self._find_reference_failures(reference_run))
        self._limits = self._derive_time_limits(reference_run)

    def evaluate_source(self, source: NotebookSource) -> Evaluation:
        """Run the notebooks of `source`, and score their test cells."""
        self._fork_server.was_disk_full = False
        run = self._run_source(source)
        evaluation = Evaluation([], attention=self._tampering_detector.find_suspicious_code(source))
        for name, cells in source.notebooks.items():
            scorer = CellScorer(cells, run.cell_results[name], self._reference_results, self._is_stderr_a_failure)
            evaluation.exercises += scorer.score_tests()
            evaluation.attention += scorer.attention
        self._withhold_affected_scores(evaluation)
        results = [result for cell_results in run.cell_results.values() for result in cell_results]
        if {exercise.status for exercise in evaluation.exercises} != {"passed"}:
            evaluation.attention += _describe_environment_errors(results, evaluation.attention)
        terminations = [result.termination for result in results if result.termination]
        if failure := next((termination for termination in terminations if termination.is_grader_error), None):
            raise GraderError(describe_termination(failure))  # any later cell may have depended on that one
        if self._fork_server.was_disk_full:
            evaluation = attribute_failures_to_disk(evaluation)
        if stopped_count := sum(bool(result.termination) or _has_run_out_of_memory(result) for result in results):
            evaluation.attention.append(f"Cells that hit a limit or crashed the process: {stopped_count}.")
        outputs = {name: list(map(get_displayed_outputs, results)) for name, results in run.cell_results.items()}
        evaluation.notebook_output = NotebookOutput(outputs, _limit_total_size(run.written_files))
        return evaluation

    def close(self) -> None:
        self.is_closed = True
        self._fork_server.close()

    def _run_reference(self) -> SubmissionRun:
        """Start the fork server and run the reference, with more memory each time that it needs more."""
        settings = self.assignment.settings
        timeout = settings.timeout_seconds or REFERENCE_TIMEOUT_SECONDS
        limits = TimeLimits(timeout, timeout, NOTEBOOK_TIMEOUT_COUNT * timeout)
        megabytes = settings.memory_megabytes or DEFAULT_MEMORY_MEGABYTES
        imported_modules: set[str] = set()
        peak_byte_counts = [0]

        def record_usage(shell: RemoteShell) -> None:
            outputs = shell.run_cell(_LIST_MODULES_CODE, timeout, timeout).outputs
            imported_modules.update("".join(output.get("text", "") for output in outputs).split())
            shell.close()
            peak_byte_counts.append(shell.peak_memory_bytes)

        while True:
            self._fork_server = self._start_fork_server(megabytes)
            require_isolation(self._fork_server, next(self.directory.glob("*.ipynb"), self.directory))
            run = run_notebooks(self._fork_server, self.assignment.reference, self._files, limits, record_usage)
            is_adjustable = not settings.memory_megabytes and megabytes * 2**20 < psutil.virtual_memory().total
            is_exhausted = any(
                _has_run_out_of_memory(item) for results in run.cell_results.values() for item in results
            )
            has_margin = MEMORY_MARGIN * max(peak_byte_counts) < megabytes * 2**20 and not is_exhausted
            if has_margin or not is_adjustable:
                break
            self._fork_server.close()
            megabytes *= 4
        # Libraries import much of themselves on first use, such as when they first format a table or draw a figure.
        local_names = {re.split(r"[./]", name)[0] for name in (*self._files, *run.written_files)}
        self._fork_server.preload_modules(
            name for name in imported_modules if name.partition(".")[0] not in local_names and "__main__" not in name
        )
        self._fork_server.preload_modules([_WARM_UP_MODULE])
        return run

    def _start_fork_server(self, memory_megabytes: int) -> ForkServerClient:
        modules = self.assignment.modules
        # The disk counts as full whenever its free space is below the quota.
        free_bytes = shutil.disk_usage(tempfile.gettempdir()).free
        written_bytes = max(MAX_SCRATCH_BYTES, min(MAX_WRITTEN_BYTES, free_bytes // 4))
        config = ForkServerConfig(
            isolation=self.isolation._replace(hidden_paths=(*self.isolation.hidden_paths, str(self.directory))),
            packages=tuple({name.partition(".")[0] for name in modules}),
            memory_limit_megabytes=memory_megabytes,
            preloaded_modules=(SHELL_MODULE, *modules),
            readable_paths=self.assignment.settings.readable_paths,
            max_scratch_bytes=sum(map(len, self._files.values())) + written_bytes,
            max_scratch_file_count=len(self._files) + MAX_WRITTEN_FILE_COUNT,
        )
        fork_server = ForkServerClient(config)
        Finalize(None, fork_server.close, exitpriority=0)  # unlike atexit, this runs in worker processes too
        return fork_server

    def _run_source(self, source: NotebookSource) -> SubmissionRun:
        run = run_notebooks(self._fork_server, source, self._files, self._limits)
        if pattern := self.assignment.settings.ignored_stderr_pattern:
            for result in (result for results in run.cell_results.values() for result in results):
                result.outputs[:] = [
                    output
                    for output in result.outputs
                    if output.get("name") != "stderr" or not re.search(pattern, output["text"])
                ]
        return run

    def _derive_time_limits(self, reference_run: SubmissionRun) -> TimeLimits:
        results = (result for cell_results in reference_run.cell_results.values() for result in cell_results)
        durations = [result.used_seconds for result in results if not result.termination]
        needed_seconds = round(TIME_MARGIN * max(durations, default=0))
        cell_seconds = self.assignment.settings.timeout_seconds or max(DEFAULT_TIMEOUT_SECONDS, needed_seconds)
        return TimeLimits(
            cell_seconds=cell_seconds,
            repeated_seconds=min(cell_seconds, max(MIN_REPEATED_TIMEOUT_SECONDS, needed_seconds)),
            notebook_seconds=NOTEBOOK_TIMEOUT_COUNT * cell_seconds + TIME_MARGIN * sum(durations),
        )

    def _find_reference_failures(self, run: SubmissionRun) -> Iterator[tuple[str, str]]:
        """Yield the name of each test that the reference fails, and the cause."""
        for name, cells in self.assignment.reference.notebooks.items():
            scorer = CellScorer(cells, run.cell_results[name], {}, is_stderr_a_failure=False)
            statuses = {exercise.name: exercise.status for exercise in scorer.score_tests()}
            first_failure = ""
            for cell, result in zip(cells, run.cell_results[name], strict=True):
                failure = textwrap.shorten(describe_failure(result), MAX_CAUSE_CHARACTERS).removesuffix(".")
                # A source notebook that has no solution for a test says nothing about the environment.
                if failure and cell.test_name and statuses[cell.test_name] != "not_attempted":
                    yield (
                        cell.test_name,
                        failure + (f". An earlier cell fails with {first_failure}" * bool(first_failure)),
                    )
                if not cell.test_name:
                    first_failure = first_failure or failure

    def _withhold_affected_scores(self, evaluation: Evaluation) -> None:
        """Remove the score of each failed test that the reference fails too."""
        names_by_cause: dict[str, list[str]] = {}
        for index, exercise in enumerate(evaluation.exercises):
            if exercise.status != "passed" and (cause := self._reference_failures.get(exercise.name)):
                names_by_cause.setdefault(cause, []).append(exercise.name)
                evaluation.exercises[index] = ExerciseResult(
                    exercise.name, None, exercise.max_score, "grader_error", _NOT_GRADED_MESSAGE
                )
                evaluation.failed = True
        for cause, names in names_by_cause.items():
            evaluation.attention.append(f"The source notebook fails {', '.join(names)} in the sandbox: {cause}.")


def _iterate_cells(source: NotebookSource) -> Iterator[tuple[CodeCell, tuple[str, int]]]:
    """Yield each cell, with its notebook's name and its index there."""
    return ((cell, (name, index)) for name, cells in source.notebooks.items() for index, cell in enumerate(cells))


def _has_run_out_of_memory(result: CellResult) -> bool:
    if result.termination and result.termination.cause is TerminationCause.MEMORY_LIMIT:
        return True
    return str((find_error(result) or {}).get("ename", "")).endswith("MemoryError")


def _describe_environment_errors(results: list[CellResult], reported_notes: list[str]) -> list[str]:
    """Report the first error that the student may not have had on their own machine, unless a note quotes it."""
    for result in results:
        if (error := find_error(result)) and error["ename"] in _ENVIRONMENT_ERROR_NAMES:
            failure = describe_failure(result)
            if not any(failure in note for note in reported_notes):
                return [f"A cell needs a package, a path or the network that the sandbox lacks: {failure}"]
    return []


def get_displayed_outputs(result: CellResult) -> list[CellOutput]:
    """Return the cell's outputs, followed by an error output if it was stopped."""
    if not result.termination:
        return result.outputs
    message = describe_failure(result)
    return [
        *result.outputs,
        {"output_type": "error", "ename": "CellStopped", "evalue": message, "traceback": [message]},
    ]


def _limit_total_size(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the smallest of `files` that together fit in MAX_KEPT_FILE_BYTES."""
    kept_files, remaining_bytes = {}, MAX_KEPT_FILE_BYTES
    for name in sorted(files, key=lambda name: len(files[name])):
        if (remaining_bytes := remaining_bytes - len(files[name])) >= 0:
            kept_files[name] = files[name]
    return kept_files
