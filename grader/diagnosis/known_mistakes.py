"""Recognise a known mistake by comparing an answer's results with the mistake's own."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from grader.checks.comparison import ExpectedValue
from grader.checks.failures import CallResult
from grader.checks.values import as_choices
from grader.course.variants import AnswerVariant
from grader.hidden_tests.collection import HiddenTest
from grader.hidden_tests.reference import Reference
from grader.hidden_tests.runner import ExerciseRun, HiddenTestRun, run_exercise


class MatchKind(Enum):
    """What an answer has in common with a known mistake, from the strongest evidence to the weakest."""

    ALL_RESULTS = auto()
    FIRST_RESULTS = auto()  # up to and including the first failing test
    VERDICTS = auto()  # it fails the same tests as an erratic mistake


class Hint(NamedTuple):
    text: str
    match_kind: MatchKind


class _KnownMistake:
    def __init__(self, reference: Reference, variant: AnswerVariant, tests: Sequence[HiddenTest]) -> None:
        self.variant, self._spec = variant, reference.specs[variant.exercise]
        self._reference, self._program, self._tests = reference, reference.load_program(variant), tests
        self._runs: list[HiddenTestRun] = []
        self._expected_values: dict[int, ExpectedValue] = {}  # by the id of a result in `_runs`

    def matches_results(self, test_index: int, run: HiddenTestRun) -> bool:
        """Return whether the student's `run` of one test has this mistake's results."""
        if not self.matches_verdict(test_index, run):
            return False
        if run.failed_result is None:
            return True
        results = self._get_run(test_index).results
        # Unrelated errors can raise a TypeError on every input, so then the messages must be equal too.
        compare_messages = all(result.raised for result in results)
        return all(self._is_equal(*pair, compare_messages) for pair in zip(results, run.results, strict=True))

    def matches_verdict(self, test_index: int, run: HiddenTestRun) -> bool:
        return (self._get_run(test_index).failed_result is None) == (run.failed_result is None)

    def _get_run(self, test_index: int) -> HiddenTestRun:
        """Tests are run on first use, because the first one rules out most mistakes."""
        if missing_tests := self._tests[len(self._runs) : test_index + 1]:
            with self._reference.use_assignment_directory():
                self._runs += run_exercise(self._program, self._spec, missing_tests).runs
        return self._runs[test_index]

    def _is_equal(self, expected: CallResult, actual: CallResult, compare_messages: bool) -> bool:
        if expected.raised or actual.raised:
            is_same_type = expected.raised[:1] == actual.raised[:1]
            return is_same_type and (not compare_messages or expected.message == actual.message)
        if self._spec.options:
            return as_choices(expected.value) == as_choices(actual.value)
        if self._spec.forbid_mutation and expected.mutated_argument != actual.mutated_argument:
            return False
        if id(expected) not in self._expected_values:
            self._expected_values[id(expected)] = self._spec.build_expected(expected.value)
        return not self._expected_values[id(expected)].find_mismatch(actual.value, explain=False)


class MistakeMatcher:
    def __init__(self, reference: Reference, tests: Mapping[str, Sequence[HiddenTest]]) -> None:
        self._reference, self._tests = reference, tests
        self._mistakes: dict[str, list[_KnownMistake]] = {}

    @np.errstate(all="ignore")
    def find_hint(self, name: str, exercise_run: ExerciseRun) -> Hint | None:
        """Return the hint of the mistakes that match best, or None unless they have exactly one hint."""
        if exercise_run.stopped or not exercise_run.failed:
            return None
        mistakes, runs = self._load_mistakes(name), list(enumerate(exercise_run.runs))
        prefix_length = 1 + next(index for index, run in runs if run.failed_result is not None)
        kind = MatchKind.FIRST_RESULTS
        matches = [m for m in mistakes if all(m.matches_results(*item) for item in runs[:prefix_length])]
        if full_matches := [m for m in matches if all(m.matches_results(*item) for item in runs[prefix_length:])]:
            kind, matches = MatchKind.ALL_RESULTS, full_matches
        elif not matches and exercise_run.score:
            kind = MatchKind.VERDICTS
            matches = [m for m in mistakes if m.variant.erratic and all(m.matches_verdict(*item) for item in runs)]
        hints = {mistake.variant.hint for mistake in matches}
        return Hint(hints.pop(), kind) if len(hints) == 1 else None

    def _load_mistakes(self, name: str) -> list[_KnownMistake]:
        if name not in self._mistakes:
            self._mistakes[name] = [
                _KnownMistake(self._reference, variant, self._tests[name])
                for variant in self._reference.assignment.variants
                if variant.hint and variant.exercise == name
            ]
        return self._mistakes[name]
