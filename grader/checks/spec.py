"""The rules by which one exercise's results are accepted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grader.checks.call_source import format_call_source, format_use_source
from grader.checks.case import UNSET, Case
from grader.checks.comparison import ComparisonOptions, ExpectedValue
from grader.checks.failures import CallResult, ExampleFailure, Failure, FailureKind
from grader.checks.tolerance import Tolerance
from grader.checks.values import as_choices, describe_type, to_canonical_value


@dataclass
class ExerciseSpec:
    """The arguments of an exercise's `check(...)` call. The field names are that function's keywords."""

    name: str
    examples: Sequence[Case] = ()
    forbid: Sequence[str] = ()  # library functions that the answer may not call
    normalize: Callable[[Any], Any] | None = None
    options: int = 0  # the option count of a multiple-choice question
    several: bool = False  # whether more than one option may be chosen
    rtol: float | None = None
    atol: float | None = None
    strict_types: bool = False
    forbid_mutation: bool = False
    variables: Sequence[str] = ()  # the names that a `name=` cell binds
    is_variable: bool = field(default=False, init=False)  # set by the grader, which has the reference answer
    parameter_names: Sequence[str] = field(default=(), init=False)  # of the answer, for messages

    def __post_init__(self) -> None:
        for keyword, value in ("rtol", self.rtol), ("atol", self.atol):
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise ValueError(f"{keyword} must be a number that is at least 0, not {value!r}")

    @property
    def is_secret(self) -> bool:
        """Whether feedback about the expected value would reveal the answer."""
        return self.is_variable or not self.examples or any(case.like is not UNSET for case in self.examples)

    def get_answer(self, namespace: Mapping[str, Any]) -> Any:
        """Return the answer (for several variables, a dict by name), or None if it is not started."""
        if not self.variables:
            return namespace.get(self.name)
        values = {name: namespace.get(name) for name in self.variables}
        return None if all(value is None for value in values.values()) else values

    def build_expected(self, value: Any) -> ExpectedValue:
        """Prepare a canonical value for comparison under this exercise's rules."""
        tolerance = Tolerance(self.rtol, self.atol)
        return ExpectedValue(value, ComparisonOptions(self.normalize, tolerance, self.strict_types))

    def find_failure(
        self, result: CallResult, case: Case, expected: ExpectedValue, form_only: bool = False, explain: bool = True
    ) -> Failure | None:
        """Return why `result` is incorrect for `case`, or None. Without `explain`, the failure reveals no values."""
        if result.raised:
            if case.raises and case.raises.__name__ in result.raised:
                return None
            if result.is_from_test and "AssertionError" in result.raised:
                return Failure(FailureKind.ASSERTION, actual=result.message)
            return Failure(FailureKind.EXCEPTION, actual=result)
        if case.raises:
            return Failure(FailureKind.NO_EXCEPTION, case.raises.__name__, describe_type(result.value))
        if self.options:
            return self._find_choice_failure(result.value, expected.value, form_only)
        if failure := expected.find_mismatch(result.value, form_only, explain):
            names_labels = failure.kind in (FailureKind.KEYS, FailureKind.COLUMNS, FailureKind.MISSING_ROW)
            return failure._replace(expected=None) if names_labels and not explain else failure
        if self.forbid_mutation and result.mutated_argument:
            names = {f"number {number}": f"`{name}`" for number, name in enumerate(self.parameter_names, 1)}
            return Failure(FailureKind.MUTATION, actual=names.get(result.mutated_argument, result.mutated_argument))
        return None

    def _find_choice_failure(self, actual: Any, expected: Any, form_only: bool) -> Failure | None:
        choices = as_choices(actual)
        if not choices or not choices <= set(range(1, self.options + 1)) or (len(choices) > 1 and not self.several):
            return Failure(FailureKind.INVALID_CHOICE, (self.options, self.several))
        return None if form_only or choices == as_choices(expected) else Failure(FailureKind.WRONG_CHOICE)

    def find_example_failure(self, results: Sequence[CallResult]) -> ExampleFailure | None:
        """Return the first failing example. Without examples, `results` holds the variable's value."""
        if not self.examples:
            failure = self._find_variable_failure(results[0])
            return failure and ExampleFailure(failure, "")
        for case, result in zip(self.examples, results, strict=True):
            if failure := self.find_case_failure(case, result):
                is_hidden = result.raised or case.gives is UNSET or case.raises or failure.kind is FailureKind.MUTATION
                values = () if is_hidden else (result.value, to_canonical_value(case.gives))
                return ExampleFailure(failure, self.format_call(case), values)
        return None

    @np.errstate(all="ignore")
    def find_case_failure(self, case: Case, result: CallResult) -> Failure | None:
        """Return why `result` is incorrect for a worked example, or None."""
        form_only = case.like is not UNSET
        expected = self.build_expected(to_canonical_value(case.like if form_only else case.gives))
        return self.find_failure(result, case, expected, form_only)

    def format_call(self, case: Case) -> str:
        """Return code that repeats `case`. The source of a function is shown only for a worked example."""
        is_public = case in self.examples
        if case.use:
            source = format_use_source(self.name, case.use) if is_public else ""
            return source or case.use.__doc__ or f"this use of {self.name}"
        if not case.args and not case.kwargs and self.is_variable:
            return self.name
        return format_call_source(self.name, case.args, case.kwargs, self.parameter_names, is_public)

    def _find_variable_failure(self, result: CallResult) -> Failure | None:
        """Check what can be checked without the expected value."""
        if result.raised:
            return Failure(FailureKind.EXCEPTION, actual=result)
        if self.options:
            return self._find_choice_failure(result.value, None, form_only=True)
        values = result.value if self.variables and isinstance(result.value, dict) else {}
        unset = [name for name in self.variables if values and values.get(name) is None]
        return Failure(FailureKind.MISSING_VARIABLE, unset[0]) if unset else None
