"""Hooks into Python's import system, so that a program's other modules also run one statement at a time."""

import builtins
import importlib
import os
import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from grader.models.source import Source
from grader.runtime.load_plan import is_allowed_module


class CellFinder:
    """A finder and loader for the modules of `source` that needs no files."""

    def __init__(self, source: Source, execute_cells: Callable[[str, ModuleType], None]) -> None:
        self._files = {cell.module: cell.file for cell in source if cell.module}
        self._execute_cells = execute_cells
        self.packages = {name.partition(".")[0] for name in self._files}

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        """Find `name` or, failing that, a module of that name in a subdirectory."""
        is_package = any(module.startswith(f"{name}.") for module in self._files)
        found = (
            name if name in self._files or is_package else next((m for m in self._files if m.endswith(f".{name}")), "")
        )
        if not found:
            return None
        origin = os.path.abspath(self._files.get(found, name))  # noqa: PTH100
        spec = ModuleSpec(name, self, origin=origin, loader_state=found, is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        self._execute_cells(module.__spec__.loader_state, module)


def install_file_loader(root: str, execute_file: Callable[[str, ModuleType], None]) -> None:
    """Make the standard path finder pass each .py file under the directory `root` to `execute_file`."""

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            execute_file(self.path, module)

    class UncachedFinder(FileFinder):
        def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
            self.invalidate_caches()  # the directory's mtime is too coarse to show a file that was just written
            return super().find_spec(name, target)

    def create_finder(path: str) -> FileFinder:
        if not is_inside(os.path.abspath(path), root):  # noqa: PTH100
            raise ImportError(path)
        return UncachedFinder(path, (Loader, [".py"]))

    sys.path_hooks.insert(0, create_finder)
    sys.path_importer_cache.pop(root, None)


def restrict_imports(root: str, packages: Collection[str], cell_finder: CellFinder) -> None:
    """Let the code under `root` import only its own modules, `packages` and the standard library.

    This is a rule of the course and no security boundary. Imports by libraries are not affected.
    """
    original_import, original_import_module = builtins.__import__, importlib.import_module

    def check_import(name: str, caller: FrameType) -> None:
        package = name.partition(".")[0]
        if not is_inside(str(caller.f_globals.get("__file__")), root) or is_allowed_module(package, packages):
            return
        spec = PathFinder.find_spec(package)
        paths = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
        is_submitted = any(is_inside(os.path.abspath(path), root) for path in paths if path)  # noqa: PTH100
        if package != "__main__" and not is_submitted and not cell_finder.find_spec(package):
            message = f"`{name}` was not handed in, and is not a package that this course allows"
            raise ModuleNotFoundError(message, name=name)

    def import_checked(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if level and name and globals and not globals.get("__package__"):
            level = 0  # `from .helpers import f` in a file that is graded outside its package
        if not level and fromlist != []:  # an extension module's own import passes an empty list
            check_import(name, sys._getframe(1))
        return original_import(name, globals, locals, fromlist, level)

    def import_module_checked(name: str, package: str | None = None) -> ModuleType:
        if not name.startswith("."):
            check_import(name, sys._getframe(1))
        return original_import_module(name, package)

    builtins.__import__, importlib.import_module = import_checked, import_module_checked


def is_inside(path: str, directory: str) -> bool:
    return f"{path}/".startswith(f"{directory}/")
