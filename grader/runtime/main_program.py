"""A submission as the main program of its sandbox process: Python's and IPython's semantics, plus error recovery."""

import builtins
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.checks.failures import CallResult
from grader.protocol.messages import SHELL_MODULE, LoadReport, RecoveredName, Substitution
from grader.runtime.importer import CellFinder, install_file_loader, is_inside, restrict_imports
from grader.runtime.interrupts import set_interruptible
from grader.runtime.load_plan import LoadPlan, Step, is_allowed_module
from grader.runtime.name_recovery import NameHistory
from grader.runtime.name_usage import NameUsage
from grader.runtime.program import Program, get_missing_name
from grader.runtime.statements import split_statements
from grader.runtime.substitution import wrap_function
from grader.runtime.workspace import build_files, write_files

_UNKNOWN_CELL = -1  # the cell index of a statement in a file that is not part of the Source
_SKIPPED_MESSAGE = "it was skipped, because top-level code hangs or crashes"


class MainProgram(Program):
    """It takes over the process: `__main__`, sys.argv, sys.path, the import system and the working directory."""

    def __init__(self, plan: LoadPlan) -> None:
        super().__init__(plan)
        self._root = str(Path.cwd())
        main_file = next((cell.file for cell in plan.source if not cell.module and cell.content is None), "")
        self._main_path = Path(self._root, main_file.lstrip("/") or "submission.py")
        self._files = build_files(plan.source)
        self._main_alias = ""  # the name by which the graded script is imported, if any code refers to its file
        stem = self._main_path.stem
        if not plan.source[0].number and any(s.statement.usage.refers_to_file(stem) for s in plan.selected_steps):
            self._files[str(self._main_path.relative_to(self._root))] = plan.source[0].text.encode()
            self._main_alias = "" if is_allowed_module(stem, plan.packages) else stem
        self._module_by_path = {f"{self._root}/{cell.file}": cell.module for cell in plan.source if cell.module}
        self._needed_steps = set(plan.needed_steps)
        self._is_set_up = False
        self._current_step: Step | None = None
        self._errors_by_step: dict[Step, CallResult] = {}
        self._histories: dict[ModuleType, NameHistory] = {}
        self._recovered_names: dict[str, RecoveredName] = {}
        self._deferred_usages: list[tuple[NameUsage, ModuleType]] = []  # of the needed functions and classes

    def load_submission(
        self, substitutions: Mapping[str, Substitution], start_statement: Callable[[str, bool], bool]
    ) -> LoadReport:
        """Load the program. See LoadRequest for the parameters."""
        self._substitutions, self._start_statement = substitutions, start_statement
        if not self._is_set_up:
            self._set_up_process()
        return LoadReport(self.load(), list(self._recovered_names.values()))

    def _set_up_process(self) -> None:
        self._is_set_up = True
        write_files(self._files.items(), str(self._main_path.parent.relative_to(self._root)))
        cell_finder = CellFinder(self.plan.source, self.execute_cells)
        sys.meta_path.append(cell_finder)  # last, so it finds only what Python would not
        install_file_loader(self._root, self._execute_file)
        restrict_imports(self._root, self.plan.packages, cell_finder)
        self._working_directory = str(Path.cwd())
        sys.path.insert(0, self._working_directory)
        for name in cell_finder.packages & sys.stdlib_module_names:  # a submitted statistics.py shadows Python's
            if (spec := getattr(sys.modules.get(name), "__spec__", None)) and spec.has_location:
                del sys.modules[name]
        _silence_print()

    def _create_main_module(self) -> ModuleType:
        for module in self._histories:
            sys.modules.pop(module.__name__, None)
        self._histories, self._recovered_names, self._deferred_usages = {}, {}, []
        os.chdir(self._working_directory)
        sys.argv = [self._main_path.name]
        module = sys.modules["__main__"] = ModuleType("__main__")
        vars(module).update(__file__=str(self._main_path), __builtins__=builtins)
        if self._main_alias:  # importing it again would repeat its top-level code
            sys.modules[self._main_alias] = module
        if self.plan.needs_shell:
            self._activate_shell(module)
        return module

    def _activate_shell(self, module: ModuleType) -> None:
        shell = sys.modules[SHELL_MODULE].activate_shell(module)
        shell.display_formatter.active_types = []  # nobody reads the output, so formatting would waste the time limit

        def run_script(path: str, namespace: dict[str, Any], *args: Any, **kwargs: Any) -> None:
            script = module if namespace is vars(module) else ModuleType(namespace["__name__"])
            vars(script).update(namespace)
            self._execute_file(path, script)
            namespace.update(vars(script))

        # `%run` then gets the same error recovery as an import.
        shell.safe_execfile = run_script
        shell.safe_execfile_ipy = lambda path, *args, **kwargs: self._execute_file(path, module)

    def _import_module(self, name: str) -> ModuleType:
        try:
            return importlib.import_module(name)
        except ImportError:  # such as a notebook whose name is no module name
            self.execute_cells(name, module := ModuleType(name))
            return module

    def _execute_file(self, path: str, module: ModuleType) -> None:
        """Run a file that the program imports. It may be one that the program has written itself."""
        path = str(Path(path).resolve())
        content = Path(path).read_bytes()
        name = self._module_by_path.get(path)
        if name and content == self._files.get(path.removeprefix(f"{self._root}/")):
            self.execute_cells(name, module)
        elif is_inside(path, self._root):
            statements = split_statements(decode_source(content))
            self._execute_steps([Step(_UNKNOWN_CELL, *found) for found in statements], module)

    def _load_steps(self, steps: list[Step]) -> None:
        super()._load_steps(steps)
        self._rerun_out_of_order_steps()
        function_names = self.plan.answer_names.difference(*self.plan.variables.values())
        self._recover_names(NameUsage(uses=self.plan.answer_names, calls=function_names), self.module)
        for usage, module in self._deferred_usages:  # it grows as fallback statements run
            self._recover_names(usage, module)
        for name in self.plan.answer_names:
            with suppress(Exception):
                getattr(self.module, name)  # resolves a lazy import

    def _rerun_out_of_order_steps(self) -> None:
        """Rerun each needed statement of a notebook that failed on a name that a later cell defines."""
        for step in self.plan.needed_steps if self._failed_definitions else ():
            cell, names = self.plan.source[step.cell_index], step.statement.usage.binds
            if cell.number and not cell.module and (error := self._errors_by_step.get(step)):
                is_last_definition = {self._failed_definitions.get(name) is error for name in names} == {True}
                if is_last_definition and get_missing_name(error) in vars(self.module):
                    self._run_step(step, self.module)

    def _execute_steps(self, steps: list[Step], module: ModuleType) -> None:
        self._histories.setdefault(module, NameHistory(vars(module)))
        self._apply_substitutions(module)
        importing_step = self._current_step
        super()._execute_steps(steps, module)
        if importing_step:
            self._may_run(importing_step)  # the rest of that statement is not charged to the module's last one

    def _run_step(self, step: Step, module: ModuleType) -> None:
        usage = step.statement.usage
        is_needed = step in self._needed_steps
        # The names that a magic uses are a guess, and a statement that rebinds what it uses may do so first.
        if is_needed and not (usage.is_deferred or usage.needs_shell or usage.uses & usage.binds):
            self._recover_names(usage, module)
        super()._run_step(step, module)
        self._apply_substitutions(module, usage)
        if not usage.is_stub:
            may_bind_others = usage.is_always_needed or (usage.calls and not usage.is_function)  # as by `global`
            names = usage.binds | self.plan.answer_names if may_bind_others else usage.binds
            self._histories[module].record_bindings(names, step.location)
        if is_needed and usage.is_deferred:
            self._deferred_usages.append((usage, module))

    def _execute_code(self, step: Step, module: ModuleType) -> CallResult | None:
        code = step.statement.code
        assert code
        skipped = CallResult(raised=("RuntimeError",), message=_SKIPPED_MESSAGE, location=step.location)
        if not self._may_run(step):
            return skipped
        outer_step, self._current_step = self._current_step, step
        try:
            with set_interruptible(True):
                result = eval(code, vars(module))
                if code.co_flags & inspect.CO_COROUTINE:
                    sys.modules[SHELL_MODULE].SHELL.loop_runner(result)
        except KeyboardInterrupt:
            return skipped
        except BaseException as error:
            if isinstance(error, SystemExit) and step is self.plan.steps[-1] and not step.statement.usage.binds:
                return None  # a script's normal end, as in `sys.exit(main())`
            self._errors_by_step[step] = self._record_error(error)
            return self._errors_by_step[step]
        finally:
            self._current_step = outer_step
        return None

    def _may_run(self, step: Step) -> bool:
        """Start the time budget of a statement that could hang, and return False if the grader skips it."""
        usage = step.statement.usage
        is_instant = usage.is_function or all(name in sys.modules for name in usage.imports)
        if step.cell_index == _UNKNOWN_CELL or ((usage.is_definition or usage.is_literal) and is_instant):
            return True
        with set_interruptible(False):
            return self._start_statement(step.location, step in self._needed_steps)

    def _apply_substitutions(self, module: ModuleType, usage: NameUsage | None = None) -> None:
        """Put the reference answers into `module`, at its start or after the statement that `usage` describes."""
        namespace = vars(module)
        for name, substitution in self._substitutions.items():
            if substitution.is_variable:
                if substitution.reference_function and (
                    _needs_reset(name, substitution, usage) if usage else module is self.module
                ):
                    namespace[name] = substitution.reference_function()
            elif name in namespace or substitution.reference_function:
                namespace[name] = wrap_function(namespace.get(name), substitution)

    def _recover_names(self, usage: NameUsage, module: ModuleType) -> None:
        """Give the names that `usage` relies on their student's definitions, where Python has lost them."""
        for recovered in self._histories[module].restore_names(usage):
            self._recovered_names.setdefault(recovered.name, recovered)
        for name in sorted(self.plan.fallback_steps.keys() & usage.uses) if module is self.module else ():
            if self._is_missing(name) and name not in self._recovered_names:
                step = self.plan.fallback_steps[name]
                self._recovered_names[name] = RecoveredName(name, step.location, was_overwritten=False)
                self._run_step(step, module)


def _needs_reset(name: str, substitution: Substitution, usage: NameUsage) -> bool:
    """Return whether a statement may have replaced the reference's value of the variable `name`."""
    return name in usage.binds or (not substitution.keeps_changes and name in usage.stores | usage.may_mutate)


def _silence_print() -> None:
    """Skip the formatting of output that would be discarded, since it would use up the student's time."""
    original_print, discarded_stream = builtins.print, sys.stdout

    @wraps(original_print)
    def print_unless_discarded(*values: Any, file: Any = None, **options: Any) -> None:
        if (file or sys.stdout) is not discarded_stream:
            original_print(*values, file=file, **options)

    builtins.print = print_unless_discarded
