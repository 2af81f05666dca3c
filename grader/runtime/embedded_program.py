"""An author's code in the grader's own process: the reference answers, or a known mistake."""

import builtins
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from grader.runtime.importer import CellFinder
from grader.runtime.load_plan import LoadPlan
from grader.runtime.program import Program

_IMPORT_LOCK = threading.RLock()


class EmbeddedProgram(Program):
    """It prints nothing, and its modules stay out of sys.modules."""

    def __init__(self, plan: LoadPlan) -> None:
        super().__init__(plan)
        self._finder = CellFinder(plan.source, self._execute_module)
        self._builtins = {
            **vars(builtins),
            "__import__": self._import,
            "print": _print_to_file,
            "display": _discard_display,
        }

    def _create_main_module(self) -> ModuleType:
        self._own_modules: dict[str, ModuleType] = {}
        module = ModuleType("submission")
        sys.modules.setdefault(module.__name__, module)  # dataclasses look up their module
        vars(module).update(__builtins__=self._builtins, __file__="submission.py")
        return module

    def _execute_module(self, module_name: str, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        self.execute_cells(module_name, module)

    def _import_module(self, name: str) -> ModuleType:
        module: ModuleType = self._import(name, fromlist=["__name__"])
        return module

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if not level and name.partition(".")[0] not in self._finder.packages:
            return __import__(name, globals, locals, fromlist)
        with self.expose_modules():
            return __import__(name, globals, locals, fromlist, level)

    @contextmanager
    def expose_modules(self) -> Iterator[None]:
        """Let the import system see this program's modules, in place of any others with the same names."""

        def pop_modules() -> dict[str, ModuleType]:
            names = [name for name in list(sys.modules) if name.partition(".")[0] in self._finder.packages]
            return {name: sys.modules.pop(name) for name in names}

        with _IMPORT_LOCK:
            if self._finder in sys.meta_path:  # a nested import
                yield
                return
            hidden_modules = pop_modules()
            sys.modules.update(self._own_modules)
            sys.meta_path.insert(0, self._finder)
            try:
                yield
            finally:
                sys.meta_path.remove(self._finder)
                self._own_modules = pop_modules()
                sys.modules.update(hidden_modules)


def _print_to_file(*values: Any, file: Any = None, **options: Any) -> None:
    if file not in (None, sys.stdout, sys.stderr):
        print(*values, file=file, **options)


def _discard_display(*args: Any, **kwargs: Any) -> None:
    pass
