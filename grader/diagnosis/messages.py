"""The status of a failed exercise, and the sentences that explain it to the student."""

import builtins
import re
from collections.abc import Container, Sequence

from grader.checks.case import is_not_implemented
from grader.checks.failures import CallResult, Failure, FailureKind
from grader.checks.formatting import format_error, format_failure
from grader.checks.values import describe_type
from grader.diagnosis.known_mistakes import Hint, MatchKind
from grader.diagnosis.terminations import describe_termination, get_termination_status
from grader.hidden_tests.runner import ExerciseRun
from grader.models.edits import EditKind
from grader.models.results import NOT_ATTEMPTED, ExerciseStatus
from grader.models.source import Cell
from grader.parsing.definitions import find_implemented_names

GRADER_ERROR = "The grader failed here. That is not your fault, nor a zero."


def get_status(run: ExerciseRun) -> ExerciseStatus:
    if run.stopped:
        return get_termination_status(run.stopped)
    if not run.failed:
        return "passed"
    raised = get_failed_result(run).raised
    if "RecursionError" in raised:
        return "over_limit"
    return "crashed" if raised and "ForbiddenCallError" not in raised else "wrong"


def get_failed_result(run: ExerciseRun) -> CallResult:
    """Return the result that failed the first failing test of `run`."""
    return run.failed[0].failed_result or CallResult()


def describe_stub(name: str, run: ExerciseRun, code: str) -> str:
    """Return the message for an answer that is still the stub, and an empty string for any other."""
    results = [test_run.failed_result for test_run in run.runs]
    if not all(result and is_not_implemented(result) for result in results):
        return ""
    if name in find_implemented_names([Cell("", 0, code)]):
        if any(result and result.location for result in results):
            return ""
        return f"`{name}` has no value once the file is imported. Is it set inside a function or an `if` block?"
    if re.search(r"raise NotImplementedError.*\s*\n +(?!def |@)[^\s#]", code):
        return "It stops at `raise NotImplementedError()`. If your code is below that line, delete the line."
    return NOT_ATTEMPTED


def format_hint(hint: Hint | None) -> str:
    if not hint:
        return ""
    return hint.text if hint.match_kind is MatchKind.ALL_RESULTS else f"A possible cause: {hint.text}"


def format_failed_tests(run: ExerciseRun) -> str:
    """List the failing tests. The worked examples are listed only if nothing else fails."""
    tests = [test_run.test for test_run in run.failed]
    descriptions = [test.description for test in tests if test.points] or [tests[0].description]
    return f"Fails on: {'; '.join(dict.fromkeys(descriptions))}."


def format_suspect(location: str, line: str, edit_kind: EditKind) -> str:
    return f"Look at {location}, and check {edit_kind.description}. A small change makes every test pass.\n  {line}"


def format_rerun(rerun: ExerciseRun, hint: Hint | None, substituted: Sequence[str], first_message: str) -> str:
    """Explain a run with reference answers in place of `substituted`. Its process's text is never repeated."""
    *others, last = (f"`{name}`" for name in substituted)
    names = f"{', '.join(others)} and {last}" if others else last
    if not rerun.failed:
        return f"Right in itself. What went wrong in {names} was carried forward, and is not charged again."
    lead = f"What went wrong in {names} was carried forward and is not charged again, but this has a fault of its own."
    result = get_failed_result(rerun)
    detail = describe_termination(rerun.stopped) if rerun.stopped else format_hidden_exception(result)
    own_message = first_message and f"With your own {names}: {first_message}"
    return join_lines(format_hint(hint), lead, format_failed_tests(rerun), detail, own_message)


def redact_exception(result: CallResult, allowed_locations: Container[str] = ()) -> CallResult:
    """Reduce an exception that a hidden input caused to its built-in class and, if allowed, its line."""
    names = [name for name in result.raised if hasattr(builtins, name) or name == "LinAlgError"]
    location = result.location if get_location_label(result) in allowed_locations else ""
    return CallResult(raised=(*names, "an exception"), location=location)


def get_location_label(result: CallResult) -> str:
    """Return the location of an exception without the quoted line: "cell 4, line 2"."""
    match = re.match(r".*?line \d+(?=: )", result.location)
    return match[0] if match else ""


def format_hidden_exception(result: CallResult, allowed_locations: Container[str] = ()) -> str:
    """Describe the exception in `result`, if there is one, without its message, which could quote a hidden input."""
    if not result.raised or (result.is_from_test and "AssertionError" in result.raised):
        return ""
    if "ForbiddenCallError" in result.raised:
        return "It calls a library function that this exercise asks you to do without."
    return format_error(redact_exception(result, allowed_locations))


def format_hidden_failure(failure: Failure) -> str:
    """Describe a wrong result of a hidden input, without any number, label or type name that the answer chose."""
    match failure.kind:
        case FailureKind.TYPE | FailureKind.UNUSABLE | FailureKind.NO_EXCEPTION if failure.actual == describe_type(
            None
        ):
            pass
        case FailureKind.TYPE:
            return "The result has the wrong type or length."
        case FailureKind.SHAPE | FailureKind.ROW_COUNT:
            return "The result has the wrong shape."
        case FailureKind.FACTOR:
            return "The result is a multiple of the expected value."
        case FailureKind.OFFSET:
            return "The result is off by the same amount everywhere."
        case FailureKind.UNUSABLE:
            return "The test cannot use what your answer gives."
        case FailureKind.NO_EXCEPTION:
            return f"It should raise {failure.expected}, but does not."
        case FailureKind.MUTATION:
            return "It changes an argument. Work on a copy."
        case FailureKind.KEYS | FailureKind.COLUMNS | FailureKind.MISSING_ROW:
            failure = failure._replace(expected=None)
    return format_failure(failure._replace(path=(), row=(), column=()))


def join_lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
