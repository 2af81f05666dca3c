"""An assignment's reference answers and exercise specs, loaded in the trusted process."""

import copy
import inspect
import linecache
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from grader.checks.call_source import get_parameter_names
from grader.checks.case import UNSET, Case
from grader.checks.comparison import ExpectedValue
from grader.checks.failures import CallResult, Failure
from grader.checks.formatting import format_error, format_example_failure, format_failure
from grader.checks.spec import ExerciseSpec
from grader.checks.values import describe_type, to_canonical_value
from grader.course.assignment import Assignment
from grader.course.bindings import find_free_names
from grader.course.exercises import Exercise
from grader.course.variants import AnswerVariant
from grader.exceptions import GraderError
from grader.protocol import codec
from grader.protocol.operations import BINARY_OPERATORS
from grader.runtime.embedded_program import EmbeddedProgram
from grader.runtime.load_plan import LoadPlan

_WORKING_DIRECTORY_LOCK = threading.RLock()


@dataclass(eq=False)
class Comparison:
    """Cases and their expected values, computed once per run."""

    cases: list[Case]  # none for a variable
    expected: list[ExpectedValue]

    @np.errstate(all="ignore")
    def find_failure(self, spec: ExerciseSpec, results: list[CallResult]) -> tuple[CallResult, Failure] | None:
        """Return the first incorrect result and its failure."""
        explain = not spec.is_secret
        for result, case, expected in zip(results, self.cases or [Case()], self.expected, strict=True):
            if failure := spec.find_failure(result, case, expected, explain=explain):
                return result, failure
        return None


class Reference:
    def __init__(self, assignment: Assignment) -> None:
        """Load the lesson, and raise GraderError unless each reference answer passes its examples."""
        self.assignment = assignment
        for package in assignment.settings.packages:
            if not package.isidentifier() or not find_spec(package):
                raise GraderError(
                    f"{assignment.directory / 'settings.toml'} allows `{package}`, which is not installed. "
                    "Install it, or give the name that is imported."
                )
        for cell in assignment.all_cells:
            cell.check_syntax()
        os.environ.setdefault("MPLBACKEND", "Agg")  # a reference answer that draws must not open a window
        self.program = self.load_program()
        code = "\n".join(cell.text for cell in assignment.build_reference_source())
        self.defined_operators = frozenset(name for name in BINARY_OPERATORS if f"def {name}(" in code)
        with self.use_assignment_directory():
            self.specs = {name: self._load_spec(exercise) for name, exercise in assignment.exercises.items()}

    @contextmanager
    def use_assignment_directory(self) -> Iterator[None]:
        """Change the working directory, for relative data paths, and suppress the warnings of incorrect answers."""
        with _WORKING_DIRECTORY_LOCK, chdir(self.assignment.directory), warnings.catch_warnings(action="ignore"):
            yield

    def expose_modules(self) -> AbstractContextManager[None]:
        """Let check cells and hidden tests import the assignment's modules."""
        return self._module_program.expose_modules() if self.assignment.modules else nullcontext()

    @cached_property
    def _module_program(self) -> EmbeddedProgram:
        """The modules with all of their statements, and not only those that the answers need."""
        source = tuple(cell for cell in self.assignment.build_reference_source() if cell.module)
        packages = self.assignment.settings.packages
        spans = [step.span for step in LoadPlan(source, [], packages).steps]
        program = EmbeddedProgram(LoadPlan(source, [], packages, extra_spans=spans))
        program.load()
        return program

    def load_program(self, variant: AnswerVariant | None = None) -> EmbeddedProgram:
        """Load the reference answers, with `variant` in place of one of them."""
        assignment = self.assignment
        names = [variant.exercise] if variant else assignment.exercises
        variables = {name: assignment.exercises[name].variables for name in names}
        program = EmbeddedProgram(
            LoadPlan(assignment.build_reference_source(variant), names, assignment.settings.packages, variables)
        )
        with self.use_assignment_directory():
            for result in program.load():
                if variant and program.get_answer(variant.exercise) is not None and "SyntaxError" not in result.raised:
                    continue  # later cells may fail on an incorrect variable
                path = variant.cell.path if variant else assignment.lesson
                raise GraderError(f"{path} does not load. {format_error(result._replace(location=''))}")
        return program

    def get_exercise_marker(self, test: pytest.Item) -> tuple[str, float]:
        """Return the exercise name and the points of a hidden test."""
        marker = test.get_closest_marker("exercise")
        points = marker and marker.kwargs.get("points")
        if not marker or len(marker.args) != 1 or not isinstance(points, int | float) or points <= 0:
            raise GraderError(f'{test.path}: mark {test.name} with @pytest.mark.exercise("name", points=N).')
        if marker.args[0] not in self.specs:
            raise GraderError(
                f"{test.path}: {test.name} tests `{marker.args[0]}`, which is not an exercise of "
                f"{self.assignment.lesson.name}. Correct the name, or add a `# %% points=N` cell for it."
            )
        return marker.args[0], points

    def build_comparison(self, name: str, cases: list[Case]) -> Comparison:
        """Compute the expected values of `cases`. Raise AssertionError unless the reference passes them."""
        spec = self.specs[name]
        assert all(isinstance(case, Case) for case in cases), "compare takes a list of Case objects"
        assert cases or spec.is_variable, "compare needs at least one Case for a function"
        cases = list(map(self._prepare_case, cases))
        results = self.program.run_cases(name, cases, spec.forbid)
        values = [
            result.value if case.gives is UNSET else to_canonical_value(case.gives)
            for case, result in zip(cases or [Case()], results, strict=True)
        ]
        codec.encode(values, _reject_object)
        comparison = Comparison(cases, list(map(spec.build_expected, values)))
        found = comparison.find_failure(spec, [result._replace(location="") for result in results])
        assert not found, format_failure(found[1])
        return comparison

    def _prepare_case(self, case: Case) -> Case:
        """Return a copy of `case` whose paths into data/ mean the same in this process and in the sandbox."""
        directory = self.assignment.directory

        def make_relative(value: Any) -> Any:
            is_data_path = isinstance(value, Path) and value.is_relative_to(directory / "data")
            return value.relative_to(directory) if is_data_path else value

        case = copy.copy(case)
        case.args = tuple(map(make_relative, case.args))
        case.kwargs = {key: make_relative(value) for key, value in case.kwargs.items()}
        case.use = case.use and self.use_assignment_directory()(case.use)
        return case

    def _load_spec(self, exercise: Exercise) -> ExerciseSpec:
        """Run the exercise's check cell, and check the reference answer on its examples."""
        name, specs = exercise.name, {}

        def record_spec(name: str, *examples: Case, **options: Any) -> None:
            if name == exercise.name:
                specs[name] = ExerciseSpec(name, examples, **self.assignment.get_check_defaults(name) | options)

        namespace = {"np": np, "Case": Case, "check": record_spec}
        try:
            used_names = find_free_names(exercise.check.text)
            code = "\n".join([*self.assignment.find_imports(used_names), exercise.check.text])
            filename = f"<check cell of {self.assignment.name}.{name}>"
            linecache.cache[filename] = len(code), None, code.splitlines(True), filename  # feedback quotes it
            with self.expose_modules():
                exec(compile(code, filename, "exec"), namespace)
        except Exception as error:
            raise exercise.check.make_error(
                f"this check cell raises {error!r}. It may use only np, Case, the lesson's imports and its own names."
            ) from None
        spec = specs[name]
        spec.examples = tuple(map(self._prepare_case, spec.examples))
        answer = spec.get_answer(vars(self.program.module))
        spec.is_variable = not (inspect.isroutine(answer) or inspect.isclass(answer))
        spec.parameter_names = get_parameter_names(answer)
        if any(case.gives is UNSET and case.like is UNSET and not case.raises for case in spec.examples):
            raise exercise.check.make_error("every example needs `gives=`, `like=` or `raises=`.")
        if not spec.examples and not spec.is_variable:
            raise exercise.check.make_error(f"`{name}` is a function or class, so its check needs at least one Case.")
        if example := spec.find_example_failure(self.program.run_cases(name, spec.examples, spec.forbid)):
            raise exercise.answer.make_error(
                f"the reference `{name}` fails its example. {format_example_failure(example)}"
            )
        return spec


def _reject_object(value: object) -> int:
    raise ValueError(
        f"{describe_type(value)} cannot cross from the student's process to be compared. "
        "Give the case a `use=` function that returns data, or write a `student` test."
    )


@cache
def load_reference(directory: Path) -> Reference:
    return Reference(Assignment(directory))
