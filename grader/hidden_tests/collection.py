"""Run the hidden tests once under pytest, against the reference, and keep them in a form that is quick to replay."""

import copy
import inspect
import os
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import pytest

from grader.checks.case import UNSET
from grader.exceptions import GraderError
from grader.hidden_tests import pytest_plugin
from grader.hidden_tests.fixtures import COMPARISONS
from grader.hidden_tests.reference import Comparison, Reference

_PYTEST_OPTIONS = ["-c", os.devnull, "-s", "--assert=plain", "--import-mode=importlib", "--disable-plugin-autoload"]
_UNUSED_PLUGINS = ["terminal", "cacheprovider", "faulthandler", "logging", "junitxml", "doctest", "unraisableexception"]


@dataclass(eq=False)
class HiddenTest:
    location: str  # the file and the test's name
    points: float  # 0 only for the worked examples
    description: str  # shown to a student who fails it
    comparisons: list[Comparison]
    body: Callable[[Any], None] | None  # for a test that takes `student`


class _TestRecorder:
    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.tests: dict[str, list[HiddenTest]] = {name: [] for name in reference.specs}
        self.errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(
                f"{self.reference.assignment.directory / report.fspath} does not load:\n{report.longrepr}"
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        test, function = pyfuncitem, pyfuncitem.obj
        name, points = self.reference.get_exercise_marker(test)
        parameters = inspect.signature(function).parameters
        body: Callable[[Any], None] | None = None
        if "student" in parameters:
            fixtures = copy.deepcopy({key: test.funcargs[key] for key in parameters.keys() - {"student", "compare"}})
            stubs = {"compare": lambda cases=(): None} if "compare" in parameters else {}

            def replay_test(student: Any) -> None:
                with self.reference.use_assignment_directory():
                    function(student=student, **stubs, **copy.deepcopy(fixtures))  # the same for every student

            body = replay_test
        result = yield
        comparisons = test.stash.get(COMPARISONS, [])
        if ("student" in test.fixturenames) != ("student" in parameters) or not (body or comparisons):
            raise GraderError(f"{test.path}: {test.name} must itself take `student`, or take `compare` and call it.")
        docstring = inspect.getdoc(function) or test.originalname.removeprefix("test_").replace("_", " ")
        description = " ".join(docstring.split("\n\n")[0].split()).rstrip(".")
        self.tests[name].append(HiddenTest(f"{test.path}: {test.name}", points, description, comparisons, body))
        return result

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and isinstance(call.excinfo.value, GraderError):
            self.errors.append(str(call.excinfo.value))
        elif call.excinfo:
            self.errors.append(f"{item.path}: {item.name} fails on the reference answers: {call.excinfo.exconly()}")


def load_tests(reference: Reference) -> dict[str, list[HiddenTest]]:
    """Return each exercise's tests. Raise GraderError unless the reference earns full marks."""
    directory, recorder = reference.assignment.directory, _TestRecorder(reference)
    arguments = [str(directory), f"--rootdir={directory}", f"--confcutdir={directory}", *_PYTEST_OPTIONS]
    arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
    # The instructor's pytest configuration must not select the tests.
    with reference.use_assignment_directory(), mock.patch.dict(os.environ, PYTEST_ADDOPTS="", PYTEST_PLUGINS=""):
        status = pytest.main(arguments, plugins=[pytest_plugin, recorder])
    for path in directory.glob("*.py"):  # another course may use the same file names
        if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            del sys.modules[path.stem]
    if recorder.errors:
        raise GraderError(recorder.errors[0])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    for name, exercise in reference.assignment.exercises.items():
        total = sum(test.points for test in recorder.tests[name])
        if abs(total - exercise.points) > 1e-6:
            raise exercise.answer.make_error(
                f"`{name}` is worth {exercise.points:g} points, but its hidden tests in {directory}/test_*.py carry "
                f'{total:g}. Add or change a test marked @pytest.mark.exercise("{name}", points=N).'
            )
        recorder.tests[name] += _build_example_tests(reference, name)
    return recorder.tests


def _build_example_tests(reference: Reference, name: str) -> list[HiddenTest]:
    """Return the worked examples of `name` as a last test without points, if any of them has an expected value."""
    cases = [case for case in reference.specs[name].examples if case.like is UNSET]
    if not cases:
        return []
    with reference.use_assignment_directory():
        comparison = reference.build_comparison(name, cases)
    comparison.cases = cases  # in place of copies, so that a result can be looked up by its example
    location = f"{reference.assignment.lesson}: the check of `{name}`"
    return [HiddenTest(location, 0, "the worked examples", [comparison], None)]
