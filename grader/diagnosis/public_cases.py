"""The inputs that feedback may show: the worked examples, and small cases derived from the hidden tests.

Derived cases depend only on the course, never on a student's code. So a process that is given them learns no scored
input, and the first one that it fails can be shown with its result.
"""

import copy
import math
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from grader.checks.case import UNSET, Case
from grader.checks.failures import CallResult, ExampleFailure
from grader.checks.spec import ExerciseSpec
from grader.course.variants import AnswerVariant
from grader.diagnosis.case_reduction import derive_cases, iterate_scalars
from grader.hidden_tests.collection import HiddenTest
from grader.hidden_tests.reference import Reference
from grader.hidden_tests.runner import ExerciseRun
from grader.models.source import Source
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.termination import ProcessTerminatedError

MAX_SOURCE_CASE_COUNT = 8  # hidden cases of one test from which cases are derived
MAX_SCALAR_COUNT = 100  # in the arguments of one derived case
MAX_TERMINATION_COUNT = 10  # of a right answer on derived cases
PROBE_TIME_FRACTION = 0.1  # of a test's time limits, for one small case of code that has exceeded a limit
PERTURBATION_FACTOR = 1 + 1e-9

# A right answer with such an import is not consulted, because preloading the library would slow down every later fork.
_SLOW_IMPORT = re.compile(r"\b(?:import|from) (?:scipy|sklearn)\b")


class PublicFailure(NamedTuple):
    case: Case
    example: ExampleFailure | None  # None if the case terminated the process


class PublicCases:
    def __init__(
        self,
        reference: Reference,
        tests: Mapping[str, Sequence[HiddenTest]],
        open_program: Callable[[Source], RemoteProgram],
    ) -> None:
        self._reference, self._tests, self._open_program = reference, tests, open_program
        self._derived_cases: dict[HiddenTest, list[Case]] = {}
        self._disputed_cases: dict[str, set[Case]] = {}

    def find_failure(self, program: RemoteProgram, name: str, run: ExerciseRun) -> PublicFailure | None:
        """Return the first worked example that the answer fails, or else the smallest derived case.

        `program` must not have seen a hidden input. `run` selects the tests from which cases are derived.
        """
        with program.limit_time(PROBE_TIME_FRACTION if run.stopped else 1):
            return self._find_first_failure(program, self._reference.specs[name], run)

    def _find_first_failure(self, program: RemoteProgram, spec: ExerciseSpec, run: ExerciseRun) -> PublicFailure | None:
        is_crashed = any(test_run.failed_result and test_run.failed_result.raised for test_run in run.failed)
        for cases in self._iterate_cases(spec, run):
            try:
                results = program.run_public_case(spec.name, cases, spec.forbid)
            except ProcessTerminatedError:
                return PublicFailure(cases[0], None) if run.stopped and cases else None
            # A derived case on which the answer raises, although no hidden case does, may break a precondition.
            is_representative = is_crashed or not results[0].raised or all(case in spec.examples for case in cases)
            if is_representative and (example := _check_cases(spec, cases, results)):
                return PublicFailure(cases[0] if cases else Case(), example)
        return None

    def get_derived_cases(self, name: str, test: HiddenTest) -> list[Case]:
        """Return the cases derived from `test`, smallest first. An exercise's cases are computed on first use."""
        if test not in self._derived_cases:
            spec = self._reference.specs[name]
            inputs = {other: self._derive_inputs(spec, other) for other in self._tests[name]}
            expected_values = self._compute_expected_values(spec, [case for cases in inputs.values() for case in cases])
            for other, cases in inputs.items():
                self._derived_cases[other] = [case for case in cases if case in expected_values]
            for case, value in expected_values.items():
                case.gives = UNSET if case.raises else value
        return self._derived_cases[test]

    def _iterate_cases(self, spec: ExerciseSpec, run: ExerciseRun) -> Iterator[list[Case]]:
        """Yield each case alone. A variable has no cases, and is read once."""
        yield from [[case] for case in spec.examples] or [[]]
        for test_run in run.failed:
            for case in self.get_derived_cases(spec.name, test_run.test):
                if case not in self._find_disputed_cases(spec):
                    yield [case]

    def _derive_inputs(self, spec: ExerciseSpec, test: HiddenTest) -> list[Case]:
        if spec.is_secret or not test.points:
            return []
        generator, check_cell = random.Random(0), self._reference.assignment.exercises[spec.name].check.text
        hidden_cases = _list_cases([test])
        inputs = {
            spec.format_call(case): case
            for hidden_case in hidden_cases[:: math.ceil(len(hidden_cases) / MAX_SOURCE_CASE_COUNT) or 1]
            for case in derive_cases(hidden_case, check_cell, generator)
            if count_scalars(case) <= MAX_SCALAR_COUNT
        }
        for scored_case in _list_cases(self._tests[spec.name]):
            inputs.pop(spec.format_call(scored_case), None)
        return sorted(inputs.values(), key=count_scalars)

    @np.errstate(all="ignore")
    def _compute_expected_values(self, spec: ExerciseSpec, cases: list[Case]) -> dict[Case, Any]:
        """Return the reference's value for each of `cases` on which it is finite and is not rounding noise."""
        perturbed = [Case(*map(_perturb_value, case.args), kwargs=case.kwargs) for case in cases]
        results = self._run_variant(spec, [*cases, *perturbed], None)
        values = {}
        for case, result, other in zip(cases, results, results[len(cases) :], strict=False):
            expected = spec.build_expected(result.value)
            is_finite = all(math.isfinite(item) for item in iterate_scalars(result.value) if isinstance(item, float))
            if is_finite and not any(spec.find_failure(r, case, expected, explain=False) for r in (result, other)):
                values[case] = result.value
        return values

    def _find_disputed_cases(self, spec: ExerciseSpec) -> set[Case]:
        """Return the derived cases that a known right answer fails. They break a precondition, so are never shown."""
        if spec.name not in self._disputed_cases:
            cases = [case for test in self._tests[spec.name] for case in self.get_derived_cases(spec.name, test)]
            self._disputed_cases[spec.name] = {
                case
                for variant in self._reference.assignment.variants
                if variant.exercise == spec.name and not variant.hint and not _SLOW_IMPORT.search(variant.cell.text)
                for case, result in zip(cases, self._run_variant(spec, cases, variant), strict=True)
                if spec.find_case_failure(case, result)
            }
        return self._disputed_cases[spec.name]

    def _run_variant(self, spec: ExerciseSpec, cases: list[Case], variant: AnswerVariant | None) -> list[CallResult]:
        """Run a right answer in the sandbox, because it may not end on an invalid input."""
        if not cases:
            return []
        with closing(self._open_program(self._reference.assignment.build_reference_source(variant))) as program:
            try:
                return program.run_cases(spec.name, cases, spec.forbid)
            except ProcessTerminatedError:
                return _run_separately(program, spec, cases)


def _run_separately(program: RemoteProgram, spec: ExerciseSpec, cases: list[Case]) -> list[CallResult]:
    """Run each case alone. One that terminates the process gives an error, as do all after too many of those."""
    results, error = [], CallResult(raised=("ProcessTerminatedError",))
    termination_count = 0
    with program.limit_time(PROBE_TIME_FRACTION):
        for case in cases:
            try:
                is_skipped = termination_count >= MAX_TERMINATION_COUNT
                results += [error] if is_skipped else program.run_cases(spec.name, [case], spec.forbid)
            except ProcessTerminatedError:
                results.append(error)
                termination_count += 1
    return results


def _check_cases(spec: ExerciseSpec, cases: list[Case], results: list[CallResult]) -> ExampleFailure | None:
    spec = copy.copy(spec)
    spec.examples = cases
    return spec.find_example_failure(results)


def _list_cases(tests: Iterable[HiddenTest]) -> list[Case]:
    return [case for test in tests for comparison in test.comparisons for case in comparison.cases]


def count_scalars(case: Case) -> int:
    """Return the size of the arguments of `case`: one for each number or character."""
    return sum(len(item) if isinstance(item, str) else 1 for item in iterate_scalars((case.args, case.kwargs)))


def _perturb_value(value: Any) -> Any:
    """Scale an array of fractions slightly. That keeps equalities between entries, but changes rounding errors."""
    has_fractions = isinstance(value, np.ndarray) and value.dtype.kind == "f" and (value != np.floor(value)).any()
    return value * PERTURBATION_FACTOR if has_fractions else value
