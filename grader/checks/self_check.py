"""The checks that students run themselves, on a lesson's worked examples."""

import importlib
import io
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from enum import Enum
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from grader.checks.call_source import get_parameter_names
from grader.checks.case import Case, is_not_implemented, run_case
from grader.checks.failures import CallResult
from grader.checks.fingerprint import build_probes, compute_fingerprint
from grader.checks.formatting import format_call_line, format_example_failure
from grader.checks.spec import ExerciseSpec
from grader.checks.student_code import ModuleReloader, StudentCode, describe_reused_name, explain_remaining_stub
from grader.checks.time_limit import TimeLimitError, limit_cpu_time
from grader.checks.values import to_canonical_value

MAX_PRINTED_LENGTH = 50_000  # characters for one example
REDUCED_TIME_LIMIT_SECONDS = 1  # for an answer that calls one that has just timed out


class CheckStatus(Enum):
    """The values are the labels that students see."""

    PASSED = "looks good"
    ANSWERED = "answered"  # its value is secret, so at most its form was checked
    WRONG = "not right yet"
    TIMEOUT = "timed out"
    NOT_STARTED = "not started"

    @property
    def is_finished(self) -> bool:
        return self in (CheckStatus.PASSED, CheckStatus.ANSWERED)


class CheckResult(NamedTuple):
    status: CheckStatus
    message: str = ""


class SelfChecker:
    """The `check` function of a handout. It records each exercise's latest result.

    `exercises` maps each name to any of these keys: "defaults" (keywords of `check`), "is_callable", and "module"
    (the module that defines it). `hints` maps each name to its hints, each with the fingerprints that select it.
    """

    def __init__(
        self,
        exercises: Mapping[str, Mapping[str, Any]] | None = None,
        time_limit_seconds: float = 5,
        modules: Sequence[str] = (),
        hints: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
    ) -> None:
        self.exercises, self.time_limit_seconds, self.modules = exercises or {}, time_limit_seconds, modules
        self.results: dict[str, CheckResult] = {}
        self._hints = hints or {}
        self._reloader = ModuleReloader(modules)

    def __call__(self, name: str, *examples: Case, **options: Any) -> None:
        """Try the caller's answer `name` on the examples, and print the result."""
        status, message = self.check_answer(sys._getframe(1).f_globals, name, examples, options)
        print(f"{name}: {status.value}. {message}".rstrip())

    def check_answer(
        self, namespace: dict[str, Any], name: str, examples: Sequence[Case], options: Mapping[str, Any]
    ) -> CheckResult:
        """Return and record how the answer `name`, in `namespace` or in its module, does on `examples`."""
        exercise = self.exercises.get(name, {})
        spec = ExerciseSpec(name, examples, **{**exercise.get("defaults", {}), **options})
        try:
            self._reloader.reload_if_changed(namespace)
            scope = vars(importlib.import_module(exercise["module"])) if "module" in exercise else namespace
        except Exception as error:
            result = CheckResult(CheckStatus.WRONG, f"Python stops while importing:\n{format_traceback(error)}")
        else:
            result = self._evaluate_answer(spec, spec.get_answer(scope), StudentCode(namespace, self.modules))
        self.results[name] = result
        return result

    def show_progress(self) -> None:
        """Print the unfinished exercises. Under `nbgrader validate`, raise AssertionError if there are any."""
        unfinished = [name for name in self.exercises if not self._is_finished(name)]
        summary = f"Not finished: {', '.join(unfinished)}" if unfinished else "Every check passes."
        if unfinished and os.environ.get("NBGRADER_VALIDATING"):
            raise AssertionError(summary)
        print(summary)

    def protect_names(self, namespace: dict[str, Any]) -> None:
        """In IPython, restore `check` and `Case` before a check cell runs, if the student has reused either name."""

        def restore_names(cell: Any) -> None:
            match = re.search(r"""(?m)^check\(\s*["'](\w+)""", cell.raw_cell or "")
            is_current = getattr(sys.modules.get(__name__), "check", None) is self  # its cell may have been run again
            if not match or match[1] not in self.exercises or not is_current:
                return
            for name, value in ("check", self), ("Case", Case):
                if namespace.get(name) is not value:
                    print(f"The checker needs the name `{name}`, so it has taken it back. Rename your own `{name}`.")
                    namespace[name] = value

        if "get_ipython" in namespace:
            namespace["get_ipython"]().events.register("pre_run_cell", restore_names)

    def _is_finished(self, name: str) -> bool:
        return name in self.results and self.results[name].status.is_finished

    def _evaluate_answer(self, spec: ExerciseSpec, answer: Any, code: StudentCode) -> CheckResult:
        if answer is None:
            return CheckResult(CheckStatus.NOT_STARTED)
        if self.exercises.get(spec.name, {}).get("is_callable") and not callable(answer):
            return CheckResult(CheckStatus.WRONG, describe_reused_name(spec.name, answer))
        spec.is_variable, spec.parameter_names = not callable(answer), get_parameter_names(answer)
        callees = [name for name in code.find_used_names(answer) if name in self.exercises and name != spec.name]
        callees = [name for name in self.exercises if name in callees and not self._is_finished(name)]
        failing_callees = [name for name in callees if name in self.results]
        prefix = f"It calls `{failing_callees[0]}`, which is not right yet: start there. " if failing_callees else ""
        expects_timeout = any(self.results[name].status is CheckStatus.TIMEOUT for name in failing_callees)
        seconds = REDUCED_TIME_LIMIT_SECONDS if expects_timeout else self.time_limit_seconds

        def call_answer(case: Case) -> CallResult:
            with warnings.catch_warnings(action="ignore"):
                return run_case(answer, case, spec.forbid, code.locate)

        results = _run_examples(spec, call_answer, seconds) or [CallResult(to_canonical_value(answer))]
        if _is_timeout(results[-1]):
            location = results[-1].location and f"\n  at {results[-1].location}"
            call = format_call_line(spec.format_call(spec.examples[len(results) - 1]))
            message = f"It was stopped after {seconds:g} s: look for a loop that never ends.{location}\n{call}"
            return CheckResult(CheckStatus.TIMEOUT, prefix + message)
        if all(map(is_not_implemented, results)) and not callees:
            return CheckResult(CheckStatus.NOT_STARTED, explain_remaining_stub(answer))
        if failure := spec.find_example_failure(results):
            explanation = next(filter(None, (code.explain_reused_name(answer, result) for result in results)), "")
            hint = explanation or ("" if failing_callees else self._find_hint(spec, results, call_answer))
            hint_line = hint and f"\n  hint:     {hint}"
            return CheckResult(CheckStatus.WRONG, prefix + format_example_failure(failure) + hint_line)
        if spec.is_secret:
            return CheckResult(CheckStatus.ANSWERED, "Whether it is right is checked only after you hand in.")
        return CheckResult(CheckStatus.PASSED)

    def _find_hint(self, spec: ExerciseSpec, results: Sequence[CallResult], call: Callable[[Case], CallResult]) -> str:
        if not (hints := self._hints.get(spec.name)):
            return ""
        with _run_silently(), limit_cpu_time(self.time_limit_seconds):
            probe_results = list(takewhile(lambda result: not _is_timeout(result), map(call, build_probes(spec))))
        fingerprint = compute_fingerprint(spec, results, probe_results)
        hint = next((hint for hint, fingerprints in hints.items() if fingerprint in fingerprints), "")
        return hint and f"Your results match a common mistake. {hint}"


def _run_examples(spec: ExerciseSpec, call: Callable[[Case], CallResult], seconds: float) -> list[CallResult]:
    """Return the result of each example, up to the first timeout. Those after a failing one run silently."""
    results: list[CallResult] = []
    has_failed = False
    for number, case in enumerate(spec.examples, 1):
        output = _LabelledOutput(f"[{spec.name}, example {number}]")
        with _run_silently() if has_failed else redirect_stdout(output), limit_cpu_time(seconds):
            results.append(call(case))
        if _is_timeout(results[-1]):
            break
        has_failed = has_failed or spec.find_case_failure(case, results[-1]) is not None
    return results


def _is_timeout(result: CallResult) -> bool:
    return TimeLimitError.__name__ in result.raised


@contextmanager
def _run_silently() -> Iterator[None]:
    """Discard what is printed, and ignore `breakpoint()`."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *args, **kwargs: None
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        sys.breakpointhook = hook


class _LabelledOutput(io.StringIO):
    """Forwards what is printed to sys.stdout, after a label and up to MAX_PRINTED_LENGTH characters."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self._stream, self._label, self._length = sys.stdout, label, 0

    def write(self, text: str) -> int:
        if text and not self._length:
            self._stream.write(f"{self._label}\n")
        if (remaining := MAX_PRINTED_LENGTH - self._length) > 0:
            self._stream.write(text if len(text) < remaining else f"{text[:remaining]}\n[the rest is not shown]\n")
        self._length += len(text)
        return len(text)

    def flush(self) -> None:
        self._stream.flush()


def format_traceback(error: BaseException) -> str:
    """Return the exception, with the frames whose files are below the working directory."""
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if _is_student_file(frame.filename)]
    return "".join(traceback.format_list(own_frames) + traceback.format_exception_only(error)).rstrip()


def _is_student_file(filename: str) -> bool:
    path = Path(filename)
    is_library = path.name in ("checker.py", "conftest.py") or "site-packages" in path.parts
    return path.is_relative_to(Path.cwd()) and not is_library


check = SelfChecker()
