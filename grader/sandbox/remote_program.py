"""A submission in a sandbox process: load it, run cases on it, and restart it after a crash or a limit."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from grader.checks.case import Case
from grader.checks.failures import CallResult
from grader.exceptions import GraderError, UnreadableFileError
from grader.isolation.limits import IDLE_TIMEOUT_SECONDS, REDUCED_IDLE_TIMEOUT_SECONDS
from grader.models.source import Source
from grader.protocol import codec
from grader.protocol.messages import (
    SHELL_MODULE,
    AnalyzeRequest,
    CaseBatch,
    LoadReport,
    LoadRequest,
    ProgramAnalysis,
    RunCasesRequest,
    Substitution,
    pack_request,
)
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.load_budget import LoadBudget
from grader.sandbox.object_client import ObjectClient
from grader.sandbox.termination import ProcessTerminatedError, UnloadableProgramError

ANALYSIS_TIMEOUT_SECONDS = 30
PREFETCH_CPU_FRACTION = 1 / 3  # of one test's CPU limit


class Batch(NamedTuple):
    """The cases of one comparison. It is hashable, so that its encoded request can be cached."""

    name: str
    cases: tuple[Case, ...]
    forbid: tuple[str, ...]


class RemoteProgram:
    def __init__(
        self,
        fork_server: ForkServerClient,
        source: Source,
        exercises: Collection[str],
        cpu_limit_seconds: float,
        variables: Mapping[str, Sequence[str]] = {},
    ) -> None:
        """Start a process and analyse `source` in it.

        `cpu_limit_seconds` applies to each test. `variables` gives the names that each variable exercise binds.
        """
        self.source = source
        self.forwarded_operators: Collection[str] = ()  # those that the lesson's classes define: see `proxy`
        self.load_budget = LoadBudget(cpu_limit_seconds)
        self.load_report = LoadReport([], [])  # of the latest load
        self._fork_server, self._cpu_limit_seconds = fork_server, cpu_limit_seconds
        packages, handout = fork_server.config.packages, "\n".join(fork_server.config.handout_cells)
        self._analyze_request = AnalyzeRequest(source, list(exercises), packages, dict(variables), handout, False)
        self._idle_timeout: float = IDLE_TIMEOUT_SECONDS
        self._substitutions: Mapping[str, Substitution] = {}
        self._prefetched_results: dict[Batch, list[CallResult]] = {}
        self._public_results: dict[tuple[str, Case], CallResult] = {}  # these outlive their process
        self._test_time_fraction = 1.0
        self._is_loaded = False
        self._test_count = 0  # in the current process
        self.analysis = self._start_process()

    def set_substitutions(self, substitutions: Mapping[str, Substitution]) -> None:
        """Replace the program's own answers from the next test on."""
        if substitutions != self._substitutions:
            self._substitutions, self._is_loaded, self._prefetched_results = substitutions, False, {}
            if self._analyze_request.is_full or self.analysis.computed_answers:
                self.close()  # the statements' effects on files and libraries must not accumulate

    def set_full_load(self, is_full: bool) -> None:
        """Choose whether, from the next test on, loads also run the statements in `analysis.unneeded`."""
        self.close()
        self._public_results = {}
        self._analyze_request = self._analyze_request._replace(is_full=is_full)

    @contextmanager
    def limit_time(self, fraction: float) -> Iterator[None]:
        """Give each test in the block `fraction` of its time limits. Loading keeps the whole limits."""
        self._test_time_fraction = fraction
        try:
            yield
        finally:
            self._test_time_fraction = 1.0

    def begin_test(self) -> None:
        """Load the program if necessary, and reset the time budget."""
        self._ensure_loaded()
        self._reset_time_budget(self._test_time_fraction)
        self._test_count += 1

    def run_test[T](self, test: Callable[[], T]) -> T:
        """Run `test`. If an earlier test may have caused its termination, retry once in a new process."""
        self.begin_test()
        try:
            return test()
        except ProcessTerminatedError as error:
            self._reduce_idle_timeout_if_exceeded()
            if error.termination.is_caused_by_last_call or self._test_count == 1:
                raise
        self.close()
        self.begin_test()
        return test()

    def prefetch_results(self, public_batches: tuple[Batch, ...], hidden_batches: tuple[Batch, ...]) -> None:
        """Run many batches in two round trips. After a termination, `run_cases` finds its cause batch by batch.

        The public results arrive before any hidden input is sent, so `run_public_case` may return them too.
        """
        requests = [(batches, _encode_shared_request(batches)) for batches in (public_batches, hidden_batches)]
        if not all(payload for _, payload in requests):
            return
        with suppress(ProcessTerminatedError):
            self.begin_test()
            self.rpc.process.monitor.reset_time_budget(
                self._cpu_limit_seconds * PREFETCH_CPU_FRACTION, REDUCED_IDLE_TIMEOUT_SECONDS
            )
            public_results, hidden_results = (
                dict(zip(batches, self._split_results(self.rpc.send_payload(payload), batches), strict=True))
                for batches, payload in requests
            )
            self._prefetched_results = public_results | hidden_results
            if self._test_count == 1 and not self._substitutions:  # no earlier test showed it a hidden input
                self._public_results = {
                    (batch.name, case): result
                    for batch, results in public_results.items()
                    for case, result in zip(batch.cases, results, strict=True)
                }

    def run_public_case(self, name: str, cases: Sequence[Case], forbid: Collection[str]) -> list[CallResult]:
        """Like `run_cases`, for at most one case, but reuse a public result of an earlier process if there is one."""
        result = self._public_results.get((name, cases[0])) if cases else None
        return [result] if result else self.run_cases(name, cases, forbid)

    def run_cases(self, name: str, cases: Sequence[Case], forbid: Collection[str] = ()) -> list[CallResult]:
        """Return the result of each case or, without cases, the value of the variable `name`."""
        batch = Batch(name, tuple(cases), tuple(forbid))

        def run_all_cases() -> list[CallResult]:
            if not any(case.use for case in cases):
                return self._run_batch(batch)
            return [
                self._run_use_case(batch, case.use) if case.use else self._run_batch(batch._replace(cases=(case,)))[0]
                for case in cases
            ]

        return self._prefetched_results.pop(batch, None) or self.run_test(run_all_cases)

    def run_student_test(self, test: Callable[[Any], Any], forbid: Collection[str] = ()) -> CallResult:
        """Run a test that takes the student's module, and return the result that `ObjectClient.run_test` describes."""
        return self.run_test(lambda: self._objects.run_test(test, forbid, self.forwarded_operators))

    def read_answer(self, name: str) -> Any:
        """Return a copy or a proxy of an answer, restarting the process if an earlier call ended it."""
        if self.rpc.is_closed:
            self.begin_test()
        return getattr(self._objects.module, name)

    def validate_results(self, reply: Any, expected_count: int | None = None) -> list[CallResult]:
        """Convert an untrusted reply to results with bounded text. A MemoryError in a call terminates the process."""
        results = self.rpc.validate_reply(reply, list[CallResult])
        if expected_count is not None and len(results) != expected_count:
            raise self.rpc.make_protocol_error()
        if expected_count and any("MemoryError" in result.raised for result in results):
            self.close()
            raise self.rpc.process.terminate_out_of_memory()
        return [
            self._sanitize_result(result) if result.raised or result.mutated_argument else result for result in results
        ]

    def format_location(self, location: str) -> str:
        """Describe an untrusted "cell index:line", quoting the line from the grader's own copy of the source."""
        match = re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", location)
        if not match or int(match[1]) >= len(self.source):
            return ""
        cell, line = self.source[int(match[1])], int(match[2])
        return f"{cell.format_location(line)}: {cell.get_lines(line, line).strip()[:200]}"

    def close(self) -> None:
        """Stop the process. The next test starts a new one, and gets no result that this one computed."""
        self._prefetched_results = {}
        self.rpc.close()

    def _start_process(self) -> ProgramAnalysis:
        """Start a process and analyse the source in it, first preloading any slow module that the source needs."""
        self._objects = ObjectClient(self._fork_server, lambda fields: self.validate_results([fields], 1)[0])
        self.rpc = self._objects.rpc
        self._is_loaded, self._test_count = False, 0
        self.rpc.process.monitor.reset_time_budget(ANALYSIS_TIMEOUT_SECONDS, ANALYSIS_TIMEOUT_SECONDS)
        try:
            reply = self.rpc.send_request(self._analyze_request)
        except ProcessTerminatedError as error:
            if error.termination.is_grader_error:
                raise GraderError(f"The analysis of a submission ended with {error.termination.cause.name}.") from None
            raise UnreadableFileError("Python cannot compile it within the limits") from None
        if isinstance(reply, tuple):
            analysis = ProgramAnalysis(*reply)  # trusted: no student code has run yet
            if not self._fork_server.preload_referenced_modules(analysis.referenced_names):
                return analysis
        self.close()
        if isinstance(reply, str):
            raise UnreadableFileError(reply)
        if reply is None and not self._fork_server.preload_modules([SHELL_MODULE]):
            raise GraderError("A submission needs IPython, which the sandbox cannot import. Reinstall ipython.")
        return self._start_process()

    def _ensure_loaded(self) -> None:
        """Run the top-level statements, in a new process after each one that ends its process."""
        if self._is_loaded and not self.rpc.is_closed:
            return
        self.load_budget.start_load()
        try:
            while self.rpc.is_closed or not self._is_loaded:
                if self.rpc.is_closed:
                    self._start_process()
                self._try_load()
        finally:
            self.load_budget.finish_load()

    def _try_load(self) -> None:
        budget, monitor = self.load_budget, self.rpc.process.monitor

        def start_statement(location: str, is_needed: bool) -> bool:
            self._reduce_idle_timeout_if_exceeded()
            return budget.start_statement(monitor, str(location)[:20], bool(is_needed), self._idle_timeout)

        self.rpc.revoke_callbacks()  # the process may have kept a substitution from an earlier load
        self._reset_time_budget()
        try:
            reply = self.rpc.send_request(LoadRequest(dict(self._substitutions), start_statement))
            errors, recovered_names = self.rpc.validate_reply(reply, LoadReport)
        except ProcessTerminatedError as error:
            if error.termination.is_grader_error:
                raise
            if budget.finish_statement(monitor, error.termination):
                return
            if self._substitutions:
                raise
            raise UnloadableProgramError(error.termination) from None
        finally:
            self._reduce_idle_timeout_if_exceeded()
        budget.finish_statement(monitor)
        recovered_names = [found._replace(name=re.sub(r"\W", "", found.name[:80])) for found in recovered_names]
        self.load_report, self._is_loaded = LoadReport(list(map(self._sanitize_result, errors)), recovered_names), True

    def _reset_time_budget(self, fraction: float = 1) -> None:
        self.rpc.process.monitor.reset_time_budget(fraction * self._cpu_limit_seconds, fraction * self._idle_timeout)

    def _reduce_idle_timeout_if_exceeded(self) -> None:
        if self.rpc.process.monitor.has_idle_timeout_expired:
            self._idle_timeout = REDUCED_IDLE_TIMEOUT_SECONDS

    def _run_batch(self, batch: Batch) -> list[CallResult]:
        payload = _encode_shared_request((batch,))
        reply = self.rpc.send_payload(payload) if payload else self.rpc.send_request(_build_request([batch]))
        return self._split_results(reply, [batch])[0]

    def _split_results(self, reply: Any, batches: Sequence[Batch]) -> list[list[CallResult]]:
        result_counts = [max(len(batch.cases), 1) for batch in batches]
        results = iter(self.validate_results(reply, sum(result_counts)))
        return [list(islice(results, count)) for count in result_counts]

    def _run_use_case(self, batch: Batch, use: Callable[[Any], Any]) -> CallResult:
        """Run a case's `use` function in this process, on a proxy of the answer."""
        return self._objects.run_test(
            lambda module: use(getattr(module, batch.name)), batch.forbid, self.forwarded_operators
        )

    def _sanitize_result(self, result: CallResult) -> CallResult:
        raised = tuple(re.sub(r"\W", "", name)[:40] for name in result.raised[:20])
        location = self.format_location(result.location)
        return CallResult(result.value, raised, result.message[:500], location, result.mutated_argument[:30])


def _build_request(batches: Sequence[Batch]) -> RunCasesRequest:
    return RunCasesRequest(
        [CaseBatch(name, [(case.args, case.kwargs) for case in cases], forbid) for name, cases, forbid in batches]
    )


@lru_cache(maxsize=4096)
def _encode_shared_request(batches: tuple[Batch, ...]) -> bytes:
    """Encode a request once for all submissions. The result is empty if a case contains a function."""
    if any(case.use for batch in batches for case in batch.cases):
        return b""
    return codec.encode_data(pack_request(_build_request(batches)))
