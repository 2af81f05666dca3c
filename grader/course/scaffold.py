"""Create a new assignment from the template or from a bundled lesson."""

import keyword
import sys
from pathlib import Path

from grader.course.assignment import BUNDLED_COURSE, TEMPLATE_DIRECTORY, discover_assignments, read_directory
from grader.exceptions import InputError
from grader.utils.files import write_atomically

_TEMPLATE_NAME = "lesson"
# A handout with one of these names would shadow a module that it needs, or collide with another file.
_RESERVED_NAMES = {
    *sys.stdlib_module_names,
    *("numpy", "scipy", "matplotlib", "pandas", "sklearn", "torch", "pytest", "grader"),
    *("checker", "conftest", "mistakes", "alternatives"),
}


def scaffold_assignment(name: str, course: Path, source_name: str | None = None) -> Path:
    """Write solutions/`name` in `course` and return it. `source_name` is an assignment to copy."""
    if not name.isidentifier() or keyword.iskeyword(name) or name in _RESERVED_NAMES or name.startswith(("_", "test_")):
        raise InputError(f"Students will get {name}.py, so choose a name that Python can import, such as `ridge`.")
    directory = course / "solutions" / name
    if directory.exists():
        raise InputError(f"{directory} already exists.")
    if source_name is None:
        template = read_directory(TEMPLATE_DIRECTORY / "assignment")
        title = name.replace("_", " ").title().encode()
        files = {path: text.replace(b"TITLE", title) for path, text in template.items()}
    else:
        files = read_directory(_find_source_directory(source_name, course))
    old_name = source_name or _TEMPLATE_NAME
    new_paths = {f"{old_name}.py": f"{name}.py", f"test_{old_name}.py": f"test_{name}.py"}
    for path, content in files.items():
        write_atomically(directory / new_paths.get(path, path), content)
    return directory


def _find_source_directory(source_name: str, course: Path) -> Path:
    """Return the directory of the assignment `source_name` in `course`, or else in the bundled course."""
    assignments = discover_assignments(BUNDLED_COURSE)
    if any(course.glob("solutions/[!._]*/")):
        assignments |= discover_assignments(course)
    if source_name not in assignments:
        raise InputError(f"--from {source_name}: no such assignment. Choose one of: {', '.join(assignments)}.")
    return assignments[source_name].directory
