"""Build an exercise's result from its test run: the status, a hint, a failing input and the suspect line."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from msgspec.structs import replace

from grader.checks.comparison import ExpectedValue
from grader.checks.failures import CallResult, ExampleFailure, Failure, FailureKind
from grader.checks.formatting import format_call_line, format_example_failure, format_failure
from grader.checks.values import as_array
from grader.diagnosis import messages
from grader.diagnosis.fault_localization import find_suspect_line
from grader.diagnosis.known_mistakes import Hint, MatchKind, MistakeMatcher
from grader.diagnosis.public_cases import PublicCases, PublicFailure
from grader.diagnosis.terminations import describe_termination
from grader.exceptions import UnreadableFileError
from grader.hidden_tests.collection import HiddenTest
from grader.hidden_tests.reference import Reference
from grader.hidden_tests.runner import ExerciseRun, HiddenTestRun
from grader.models.results import ExerciseResult
from grader.models.source import Source, extract_code
from grader.sandbox.remote_program import RemoteProgram

MAX_LOCATION_COUNT = 256  # an answer can choose the line at which it raises, so the choice is kept to one byte


class Diagnoser:
    """Text that an answer produces is shown only if it comes from a process that has seen no hidden input."""

    def __init__(
        self,
        reference: Reference,
        tests: Mapping[str, Sequence[HiddenTest]],
        open_program: Callable[[Source], RemoteProgram],
    ) -> None:
        self._exercises, self._specs, self._tests = reference.assignment.exercises, reference.specs, tests
        self._public_cases = PublicCases(reference, tests, open_program)
        self.mistake_matcher = MistakeMatcher(reference, tests)

    def build_result(self, program: RemoteProgram, name: str, run: ExerciseRun) -> ExerciseResult:
        """Return the result of `run`, explained if it failed. `program` must not have seen a hidden input."""
        max_score, status = self._exercises[name].points, messages.get_status(run)
        if status == "passed":
            return ExerciseResult(name, max_score, max_score, status, "")
        if status == "grader_error":
            return ExerciseResult(name, None, max_score, status, messages.GRADER_ERROR)
        if message := messages.describe_stub(name, run, extract_code(program.source, program.analysis.code[name])):
            return ExerciseResult(name, 0.0, max_score, "not_attempted", message)
        hint = self.mistake_matcher.find_hint(name, run)
        message, exception = self._explain_failure(program, name, run, hint)
        result = ExerciseResult(name, run.score, max_score, status, message, hint.text if hint else "")
        if exception.raised and not exception.is_from_test:
            result.exception, result.exception_location = exception.raised[0], messages.get_location_label(exception)
        return result

    def add_suspect_line(self, program: RemoteProgram, result: ExerciseResult, run: ExerciseRun) -> ExerciseResult:
        """Return `result` with the line on which an edit passes every test, if any.

        `program` must have seen no hidden input and no reference value. That still holds afterwards.
        """
        spec = self._specs[result.name]
        # After a carried error, an answer cannot pass without reference values, which the search must not see.
        if result.status not in ("wrong", "crashed", "over_limit") or result.carried_from or spec.is_secret:
            return result
        hint = self.mistake_matcher.find_hint(result.name, run)
        if result.mistake and (not hint or hint.match_kind is MatchKind.ALL_RESULTS):
            return result
        suspect = None
        with suppress(UnreadableFileError):  # the file did load for scoring, and the search must not cost that score
            if failure := self._public_cases.find_failure(program, result.name, run):
                suspect = find_suspect_line(program, spec, self._tests[result.name], self._public_cases, failure.case)
        if not suspect:
            return result
        if hint and hint.match_kind is MatchKind.VERDICTS:  # a tested edit is better evidence
            result = replace(
                result, mistake="", message=result.message.removeprefix(messages.format_hint(hint)).strip()
            )
        message = messages.join_lines(messages.format_suspect(*suspect), result.message)
        location, line, edit_kind = suspect
        return replace(result, message=message, suspect_line=line, suspect_location=location, suspect_edit=edit_kind)

    def _explain_failure(
        self, program: RemoteProgram, name: str, run: ExerciseRun, hint: Hint | None
    ) -> tuple[str, CallResult]:
        """Return the message, and the exception that it reports (an empty result if there is none)."""
        spec, hidden_failure = self._specs[name], run.failed[0].failure
        lines = [messages.format_hint(hint)]
        if spec.options and hidden_failure:
            return messages.join_lines(*lines, format_failure(hidden_failure)), CallResult()
        if spec.is_variable or not spec.is_secret or run.stopped:
            lines.append(messages.format_failed_tests(run))
        if run.stopped:
            lines.append(describe_termination(run.stopped))
        exception = CallResult()
        match self._public_cases.find_failure(program, name, run):
            case PublicFailure(case, None):
                lines += ["This small input is enough to show it:", format_call_line(spec.format_call(case))]
            case PublicFailure(_, ExampleFailure(Failure(FailureKind.EXCEPTION, _, exception)) as example):
                if "SyntaxError" in exception.raised:
                    return format_failure(example.failure), exception
                lines.append(format_example_failure(example))
            case PublicFailure(_, ExampleFailure() as example):
                pattern = None if hint else _find_scalar_pattern(example, run.failed[0])
                lines.append(format_example_failure(example._replace(failure=pattern or example.failure)))
            case None if spec.is_secret and not spec.is_variable and not run.stopped:
                lines.append("At least one of the answers is not right.")
            case None if hidden_failure and hidden_failure.kind is FailureKind.EXCEPTION:
                locations = _list_locations(program, name)
                lines.append(messages.format_hidden_exception(hidden_failure.actual, locations))
                exception = messages.redact_exception(hidden_failure.actual, locations)
            case None if hidden_failure and not (hint and hidden_failure.kind is FailureKind.VALUE):
                # A variable has no input, so its value cannot carry one.
                lines.append((format_failure if spec.is_variable else messages.format_hidden_failure)(hidden_failure))
        return messages.join_lines(*lines), exception


def _list_locations(program: RemoteProgram, name: str) -> set[str]:
    """Return the locations of the first lines of the answer `name` and its helpers."""
    spans = program.analysis.code[name]
    locations = (
        program.source[index].format_location(line) for index, first, last in spans for line in range(first, last + 1)
    )
    return set(islice(locations, MAX_LOCATION_COUNT))


@np.errstate(all="ignore")
def _find_scalar_pattern(example: ExampleFailure, run: HiddenTestRun) -> Failure | None:
    """Return a factor, offset or rounding that single numbers reveal only together.

    The pattern must fit `example` too, so that its number follows from what is shown anyway.
    """
    if example.failure.kind is not FailureKind.VALUE or not example.values or len(run.results) < 3:
        return None
    actual = [as_array(value) for value in (example.values[0], *(result.value for result in run.results))]
    expected = [as_array(example.values[1]), *(value.array for c in run.test.comparisons for value in c.expected)]
    if not all(array is not None and array.size == 1 for array in actual + expected):
        return None
    actual_array, expected_array = (np.array([a.item() for a in side if a is not None]) for side in (actual, expected))
    if set(expected_array - actual_array) == {0, 1} and expected_array.dtype.kind == "i":
        return Failure(FailureKind.OFF_BY_ONE)
    pattern = ExpectedValue(expected_array).find_mismatch(actual_array)
    return None if not pattern or pattern.kind in (FailureKind.NAN, FailureKind.INFINITY) else pattern
