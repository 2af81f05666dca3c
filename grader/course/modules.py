"""The modules that an assignment hands out beside its lesson, as listed under `modules` in settings.toml."""

import ast
import sys
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from grader.course.exercises import ANSWER_KINDS
from grader.course.lesson import CODE_KINDS, CellKind, LessonCell
from grader.course.markers import load_public_cells
from grader.course.variants import VARIANT_FILES
from grader.exceptions import GraderError


class AssignmentModule(NamedTuple):
    name: str  # as imported, such as "nn.layers"
    filename: str  # relative to the assignment's directory, such as "nn/layers.py"
    cells: list[LessonCell]

    @property
    def has_exercises(self) -> bool:
        """Whether students edit this module. Otherwise it is a supporting module, which grading restores."""
        return any(cell.kind in ANSWER_KINDS for cell in self.cells)


def load_modules(directory: Path, names: Sequence[str]) -> list[AssignmentModule]:
    """Return the modules and the modules of the packages in `names`, each after those that it imports."""
    modules = {}
    for path in (path for name in names for path in _find_module_paths(directory, name)):
        relative_path = path.relative_to(directory)
        name = ".".join(relative_path.with_suffix("").parts).removesuffix(".__init__")
        modules[name] = AssignmentModule(name, relative_path.as_posix(), load_public_cells(path))
        for cell in modules[name].cells:
            if cell.kind in (CellKind.MANUAL_CODE, CellKind.MANUAL_MARKDOWN):
                raise cell.make_error(f"a manually marked question must be in the lesson, {directory.name}.py.")
    imports = {name: sorted(modules.keys() & set(_list_imports(module)) - {name}) for name, module in modules.items()}
    try:
        return [modules[name] for name in TopologicalSorter(imports).static_order()]
    except CycleError:  # Python allows some circular imports
        return list(modules.values())


def _find_module_paths(directory: Path, name: str) -> list[Path]:
    prefix = f"{directory / 'settings.toml'}: `{name}` in `modules`"
    if not name.isidentifier():
        raise GraderError(f"{prefix} must be the name that is imported, without a dot, slash or file extension.")
    if _is_private(f"{name}.py") or name in (directory.name, "data", "checker", *sys.stdlib_module_names):
        raise GraderError(f"{prefix} cannot be handed out: that name is reserved. Remove it or rename the module.")
    paths = sorted((directory / name).rglob("*.py")) or [directory / f"{name}.py"]
    if not paths[0].is_file():
        raise GraderError(f"{prefix} does not exist: there is no {name}.py and no package {name}/ beside the lesson.")
    return [
        path
        for path in paths
        if not _is_private(path.name) and all(map(str.isidentifier, path.relative_to(directory).with_suffix("").parts))
    ]


def _is_private(filename: str) -> bool:
    return filename in (*VARIANT_FILES, "conftest.py") or filename.startswith("test_") or filename.endswith("_test.py")


def _list_imports(module: AssignmentModule) -> Iterator[str]:
    """Yield the absolute names of whatever `module` imports at top level."""
    package = module.name if module.filename.endswith("/__init__.py") else module.name.rpartition(".")[0]
    for node in (node for cell in module.cells if cell.kind in CODE_KINDS for node in cell.parse_code().body):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
            if base != package:
                yield base
