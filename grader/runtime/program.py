"""Run a program's top-level statements one at a time, and call its answers.

A location is the string "cell index:line".
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from logging import Logger
from types import ModuleType
from typing import Any

import numpy as np

from grader.checks.case import Case, capture_exception, is_not_implemented, run_case
from grader.checks.failures import CallResult
from grader.checks.formatting import format_error
from grader.checks.spec import ExerciseSpec
from grader.checks.values import describe_type, to_canonical_value
from grader.runtime.load_plan import LoadPlan, Step

_IMMUTABLE_TYPES = (int, float, complex, str, bytes, frozenset, range, np.generic, type(None), ModuleType, Logger)


def get_missing_name(error: CallResult) -> str:
    """Return the name that a NameError is about, or "" for any other result."""
    return (error.message + "'").split("'")[1] if "NameError" in error.raised else ""


class Program(ABC):
    """What is common to a submission in the sandbox (MainProgram) and an author's code (EmbeddedProgram)."""

    module: ModuleType  # of the graded file

    def __init__(self, plan: LoadPlan) -> None:
        self.plan = plan
        self._steps_by_filename = {step.statement.code.co_filename: step for step in plan.steps if step.statement.code}
        self._running_steps: list[Step] = []
        self._modules: dict[str, ModuleType] = {}  # by Cell.module
        self._errors: list[CallResult] = []
        self._failed_definitions: dict[str, CallResult] = {}  # why a name lacks its latest definition
        self._stubs: dict[str, Any] = {}  # the values that the graded file's stubs bound

    def load(self) -> list[CallResult]:
        """Run the plan's statements in new modules, and return the error of each one that raised."""
        if trial := self.plan.trial_load:
            self._load_steps(trial.steps)
            namespaces = [vars(module) for module in self._modules.values()]
            values = (namespace[name] for namespace in namespaces for name in trial.mutable_names & namespace.keys())
            if all(isinstance(value, _IMMUTABLE_TYPES) for value in values):
                return self._errors
        self._load_steps(self.plan.selected_steps)
        return self._errors

    def execute_cells(self, module_name: str, module: ModuleType) -> None:
        """Run in `module` the selected statements of the cells whose Cell.module is `module_name`."""
        self._modules[module_name] = module
        source = self.plan.source
        self._execute_steps([s for s in self._running_steps if source[s.cell_index].module == module_name], module)

    def locate(self, filename: str, line: int) -> str:
        """Return the location of a line of compiled code, or "" if it is not the program's."""
        if not (step := self._steps_by_filename.get(filename)):
            return ""
        offset = step.statement.code_offset
        return step.location if offset is None else f"{step.cell_index}:{step.line_offset + offset + line}"

    def get_namespace(self, cell_index: int) -> dict[str, Any]:
        """Return the globals of the module that holds a cell."""
        return vars(self._modules[self.plan.source[cell_index].module])

    def get_answer(self, name: str) -> Any:
        """Return the answer (for several variables, a dict by name), or None if it is undefined."""
        variables = self.plan.names_by_exercise.get(name, (name,))
        return ExerciseSpec(name, variables=variables if list(variables) != [name] else ()).get_answer(
            vars(self.module)
        )

    def run_cases(self, name: str, cases: Sequence[Case], forbid: Collection[str] = ()) -> list[CallResult]:
        """Return the result of each case or, without cases, the value of the variable `name`."""
        answer, definition_error = self.get_answer(name), self._failed_definitions.get(name)
        if answer is None:
            return [definition_error or CallResult(raised=("NotImplementedError",))] * max(len(cases), 1)
        if not cases:
            return [CallResult(to_canonical_value(answer))]
        if not callable(answer) and any(case.args or case.kwargs for case in cases):
            message = f"`{name}` is {describe_type(to_canonical_value(answer))}, not a function."
            return [CallResult(raised=("TypeError",), message=message)] * len(cases)
        results = [run_case(answer, case, forbid, self.locate) for case in cases]
        return [self._add_cause(result, definition_error) if result.raised else result for result in results]

    @abstractmethod
    def _create_main_module(self) -> ModuleType:
        """Discard the modules of any earlier load, and return an empty one for the graded file."""

    @abstractmethod
    def _import_module(self, name: str) -> ModuleType:
        """Import the cells whose Cell.module is `name`."""

    def _load_steps(self, steps: list[Step]) -> None:
        self._running_steps, self._errors = steps, []
        self._modules, self._failed_definitions, self._stubs = {}, {}, {}
        self.module = self._create_main_module()
        self.execute_cells("", self.module)
        self._import_missing_answers()

    def _import_missing_answers(self) -> None:
        """Take each answer that the graded file lacks from the module that defines it."""
        for step in self._running_steps:
            if module_name := self.plan.source[step.cell_index].module:
                for name in filter(self._is_missing, step.statement.usage.binds & self.plan.answer_names):
                    module = self._modules.get(module_name) or self._import_module(module_name)
                    if name in vars(module):
                        vars(self.module)[name] = vars(module)[name]

    def _is_missing(self, name: str) -> bool:
        """Return whether `name` is undefined in the graded file, or still holds its stub."""
        namespace = vars(self.module)
        if name not in namespace or name not in self._stubs:
            return name not in namespace
        value = namespace[name]
        return (inspect.unwrap(value) if inspect.isfunction(value) else value) is self._stubs[name]

    def _execute_steps(self, steps: list[Step], module: ModuleType) -> None:
        is_main = module is self.module or module.__name__ == "__main__"
        for step in steps:
            if not step.statement.is_fallback and (is_main or not step.statement.is_main_only):
                self._run_step(step, module)

    def _run_step(self, step: Step, module: ModuleType) -> None:
        statement = step.statement
        if statement.code:
            error = self._execute_code(step, module)
        else:
            location = f"{step.cell_index}:{step.line_offset + statement.error_line}"
            error = CallResult(raised=("SyntaxError",), message=statement.error, location=location)
        for name in statement.usage.binds:
            if error:
                self._failed_definitions[name] = error
                continue
            self._failed_definitions.pop(name, None)
            if statement.usage.is_stub and module is self.module:
                self._stubs[name] = vars(module).get(name)

    def _execute_code(self, step: Step, module: ModuleType) -> CallResult | None:
        """Run one statement, and return its error, if any."""
        assert step.statement.code
        try:
            exec(step.statement.code, vars(module))
        except (Exception, SystemExit) as error:
            return self._record_error(error)
        return None

    def _record_error(self, error: BaseException) -> CallResult:
        self._errors.append(capture_exception(error, self.locate))
        return self._errors[-1]

    def _add_cause(self, result: CallResult, definition_error: CallResult | None) -> CallResult:
        """Replace an error that follows from a failed definition with one that points at the definition."""
        if definition_error and is_not_implemented(result):
            return definition_error  # the stub is still bound, because the real answer below it is broken
        name = get_missing_name(result)
        if name and (cause := self._failed_definitions.get(name)):
            message = f"`{name}` is missing, because its definition failed. {format_error(cause._replace(location=''))}"
            return result._replace(message=message, location=cause.location)
        return result
