"""Run one exercise's hidden tests on a program."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from grader.checks.case import Case
from grader.checks.failures import CallResult, Failure, FailureKind
from grader.checks.spec import ExerciseSpec
from grader.exceptions import GraderError
from grader.hidden_tests.collection import HiddenTest
from grader.sandbox.proxy import RemoteAttributeError
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.rpc import SerializationError
from grader.sandbox.termination import ProcessTerminatedError, Termination, TerminationCause

# A student's value does not make a test's own code raise these, so they are never charged to the student.
_TEST_ERROR_NAMES = frozenset(["NameError", "ImportError", "OSError", "Skipped"])


class CaseRunner(Protocol):
    """A loaded program: a submission in a sandbox process, or an author's code in this process."""

    def run_cases(self, name: str, cases: Sequence[Case], forbid: Collection[str] = ()) -> list[CallResult]: ...


@dataclass
class HiddenTestRun:
    test: HiddenTest
    results: list[CallResult] = field(default_factory=list)  # of its comparisons
    failed_result: CallResult | None = None  # None if the test passed
    failure: Failure | None = None  # also None if the process was terminated
    test_error: CallResult | None = None  # the exception in the test's own code, for the instructor


@dataclass
class ExerciseRun:
    runs: list[HiddenTestRun] = field(default_factory=list)
    stopped: Termination | None = None  # during the last run; later tests were not run

    @property
    def failed(self) -> list[HiddenTestRun]:
        return [run for run in self.runs if run.failed_result is not None]

    @property
    def score(self) -> float:
        """The points of the passing tests. Failing only the worked examples costs the smallest test's points."""
        points = [run.test.points for run in self.runs if run.failed_result is None and run.test.points]
        if self.failed and not any(run.test.points for run in self.failed):
            points.remove(min(points))
        return round(math.fsum(points), 6)


def run_exercise(program: CaseRunner, spec: ExerciseSpec, tests: Sequence[HiddenTest]) -> ExerciseRun:
    """Run `tests` in order, until one terminates the process."""
    exercise_run = ExerciseRun()
    for test in tests:
        exercise_run.runs.append(run := HiddenTestRun(test))
        try:
            _run_test(program, spec, run)
        except ProcessTerminatedError as error:
            run.failed_result, exercise_run.stopped = CallResult(), error.termination
            break
        except SerializationError as error:
            raise GraderError(f"{test.location}: {error}") from None
    return exercise_run


def _run_test(program: CaseRunner, spec: ExerciseSpec, run: HiddenTestRun) -> None:
    for comparison in run.test.comparisons:
        results = program.run_cases(spec.name, comparison.cases, spec.forbid)
        run.results += results
        if run.failed_result is None and (found := comparison.find_failure(spec, results)):
            run.failed_result, run.failure = found
    # A body's verdict says nothing about which mistake was made, so known mistakes skip it.
    if run.test.body and run.failed_result is None and isinstance(program, RemoteProgram):
        result = program.run_student_test(run.test.body, spec.forbid)
        if failure := _find_body_failure(spec, run.test, result):
            run.failed_result, run.failure = result, failure
    if run.failed_result and run.failed_result.is_from_test:
        run.test_error = run.failed_result
        is_exception = run.failure and run.failure.kind is FailureKind.EXCEPTION
        run.failed_result = run.test_error._replace(location="") if is_exception else CallResult()


def _find_body_failure(spec: ExerciseSpec, test: HiddenTest, result: CallResult) -> Failure | None:
    """Classify the result of a `student` test. Raise ProcessTerminatedError if the test itself is faulty."""
    if not result.raised:
        is_forbidden = spec.forbid_mutation and result.mutated_argument
        return Failure(FailureKind.MUTATION, actual=result.mutated_argument) if is_forbidden else None
    if not result.is_from_test:
        return Failure(FailureKind.EXCEPTION, actual=result)
    if "AssertionError" in result.raised:
        return Failure(FailureKind.ASSERTION, actual=result.message)
    if RemoteAttributeError.__name__ in result.raised:
        return Failure(FailureKind.MISSING_ATTRIBUTE, result.message)
    if not _TEST_ERROR_NAMES.isdisjoint(result.raised) and "UnboundLocalError" not in result.raised:
        detail = f"{test.location} crashed: {result.raised[0]}: {result.message}"
        raise ProcessTerminatedError(Termination(TerminationCause.TEST_ERROR, detail=detail))
    return Failure(FailureKind.UNUSABLE, actual=result.value)  # the same lines passed on the reference
