"""The libraries of an autograder, pinned to the versions that are installed on this machine."""

import ast
import sys
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader.course.assignment import BUNDLED_COURSE, Assignment, read_directory
from grader.exceptions import GraderError

# Only nbgrader courses and the marking server need these, and they would install all of Jupyter.
_UNUSED_DEPENDENCIES = {"flask", "nbconvert", "nbgrader", "sqlalchemy", "waitress"}
_LINUX_MARKERS = {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"}


def build_requirements(assignment: Assignment) -> list[str]:
    """Return the lines of requirements.txt: what the grader and the assignment need, with all their dependencies."""
    dependencies = (entry for entry in _read_grader_dependencies() if entry.name not in _UNUSED_DEPENDENCIES)
    return _pin_versions([*_select_applicable(dependencies, ()), *_find_assignment_requirements(assignment)])


def _read_grader_dependencies() -> Iterator[Requirement]:
    if (project := BUNDLED_COURSE / "pyproject.toml").is_file():  # a checkout, whose installed metadata can be stale
        return map(Requirement, tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"])
    return map(Requirement, metadata.requires("ml-grader") or [])


def _find_assignment_requirements(assignment: Assignment) -> list[Requirement]:
    """Return the distributions of the packages that students may import, and of those that the course imports."""
    distribution_names = metadata.packages_distributions()
    allowed_packages = set(assignment.settings.packages) - sys.stdlib_module_names
    # Guessing a distribution from its import name could install an unrelated package.
    if missing_packages := sorted(allowed_packages - distribution_names.keys()):
        settings_path = assignment.directory / "settings.toml"
        raise GraderError(f"{settings_path} allows `{missing_packages[0]}`. Install it here first.")
    packages = allowed_packages | set(_find_imported_packages(assignment)) - {"grader"}
    return [Requirement(name) for package in packages for name in distribution_names.get(package, [])]


def _find_imported_packages(assignment: Assignment) -> Iterator[str]:
    for content in read_directory(assignment.directory, "*.py").values():
        try:
            tree = ast.parse(content)
        except SyntaxError:  # such a file cannot be imported either
            continue
        for node in ast.walk(tree):
            match node:
                case ast.Import(names=aliases):
                    yield from (alias.name.partition(".")[0] for alias in aliases)
                case ast.ImportFrom(module=str(module), level=0):
                    yield module.partition(".")[0]


def _pin_versions(requirements: list[Requirement]) -> list[str]:
    lines: dict[str, str] = {}
    visited = set()
    pending = list(requirements)
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        if (key := (name, frozenset(requirement.extras))) in visited:
            continue
        visited.add(key)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # a Linux-only library, on a Mac
            lines[name] = f"{name}{requirement.specifier}"
            continue
        lines[name] = f"{name}=={Version(distribution.version).public}"  # a label such as +cpu is not on the index
        pending += _select_applicable(map(Requirement, distribution.requires or []), requirement.extras)
    return [lines[name] for name in sorted(lines)]


def _select_applicable(requirements: Iterable[Requirement], extras: Iterable[str]) -> list[Requirement]:
    """Return the `requirements` that apply on Linux, with `extras` requested."""
    environments = [_LINUX_MARKERS | {"extra": extra} for extra in ("", *extras)]
    return [entry for entry in requirements if not entry.marker or any(map(entry.marker.evaluate, environments))]
