"""Install the grader's hooks in an nbgrader course, and add lessons to it."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from grader.course.assignment import Assignment, read_directory
from grader.course.handout import build_module_layouts
from grader.exceptions import InputError
from grader.integrations.nbgrader.cell_ids import ANSWER_PREFIX, MANUAL_PREFIX, NOTES_ID, is_lesson_test
from grader.integrations.nbgrader.course import NbgraderCourse
from grader.integrations.nbgrader.directory import CONFIG_FILE, SETTINGS_FILE, SUPPORT_DIRECTORY, read_support_settings
from grader.utils.files import write_atomically
lazy from grader.integrations.nbgrader.source_notebook import build_source_notebook

_NEW_CONFIG = """\
c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "{course_id}"
# c.Exchange.root = "/usr/local/share/nbgrader/exchange"  # students set the same directory
# c.LateSubmissionPlugin.penalty_method = "zero"
"""
_HOOK_LINES = f"""
# Added by `grade nbgrader`. Keep it last: without it, `nbgrader autograde` runs student code unconfined.
__import__("sys").path.append(str(__import__("pathlib").Path(__file__).with_name("{SUPPORT_DIRECTORY}")))
__import__("grader_hooks").configure(get_config())  # noqa: F821
"""


def is_enabled(root: Path) -> bool:
    """Return whether the course's configuration loads the hooks."""
    return (root / CONFIG_FILE).is_file() and b"grader_hooks" in (root / CONFIG_FILE).read_bytes()


def write_support_files(root: Path) -> bool:
    """Copy this release's hooks into the course, and return whether that changed a file."""
    has_changed = False
    for name in "grader_cells.py", "grader_hooks.py":
        path, content = root / SUPPORT_DIRECTORY / name, (Path(__file__).parent / "support" / name).read_bytes()
        has_changed |= not path.is_file() or path.read_bytes() != content
        write_atomically(path, content)
    return has_changed


def enable_course(root: Path, courses: dict[str, str] | None = None) -> Iterator[str]:
    """Make nbgrader's own commands grade through this package, and yield a line if the configuration was changed."""
    settings = read_support_settings(root)
    settings.python, settings.courses = sys.executable, settings.courses if courses is None else courses
    write_support_files(root)
    write_atomically(root / SETTINGS_FILE, msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
    if not is_enabled(root):
        with (root / CONFIG_FILE).open("a") as file:
            file.write(_HOOK_LINES)
        yield f"Added the grader's hooks to {root / CONFIG_FILE}."


def initialize_course(root: Path, lessons: Iterable[Assignment], lesson_course: Path | None) -> Iterator[str]:
    """Create or extend the course at `root`, and yield a line for each step."""
    root = root.resolve()
    notebooks = {lesson: build_source_notebook(lesson) for lesson in lessons}  # first, since a lesson may be invalid
    courses = read_support_settings(root).courses
    if not (root / CONFIG_FILE).exists():
        write_atomically(root / CONFIG_FILE, _NEW_CONFIG.format(course_id=re.sub(r"[^\w-]", "_", root.name)))
    write_support_files(root)  # an existing configuration may import them
    course = NbgraderCourse(root)
    for lesson, content in notebooks.items():
        directory = course.get_directory("source", assignment=lesson.name)
        paths = sorted(directory.glob("*.ipynb"))
        existing_path = next((path for path in paths if f'"{NOTES_ID}"'.encode() in path.read_bytes()), None)
        if paths and not existing_path:
            yield f"Left {directory} alone: it is an assignment of your own."
            continue
        for name, data in read_directory(lesson.directory / "data").items():
            if not (directory / "data" / name).exists():
                write_atomically(directory / "data" / name, data)
        for layout in build_module_layouts([lesson]).values():
            for module in layout.modules:
                write_atomically(directory / module.cell.file, module.cell.text)
        if existing_path:
            yield _update_source_notebook(root, existing_path, content)
        else:
            _write_notebook(directory / f"{lesson.name}.ipynb", content)
            yield f"Wrote {directory}. Next, in {root}: nbgrader generate_assignment {lesson.name}"
        if lesson_course:
            path = lesson_course.resolve()  # relative if it is inside the course, so that it moves with it
            courses[lesson.name] = str(path.relative_to(root) if path.is_relative_to(root) else path)
        elif not existing_path:
            courses.pop(lesson.name, None)
    yield from enable_course(root, courses)


def _update_source_notebook(root: Path, path: Path, content: dict[str, Any]) -> str:
    """Replace the notebook at `path` if the lesson's questions or points changed, keeping the instructor's own."""
    try:
        old_cells = json.loads(path.read_bytes())["cells"]
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is not a notebook ({error}). Delete it, and run this command again.") from None

    def is_generated(cell: dict[str, Any]) -> bool:
        grade_id = _get_nbgrader_metadata(cell).get("grade_id", "")
        return is_lesson_test(grade_id) or grade_id.startswith((ANSWER_PREFIX, MANUAL_PREFIX))

    old_points, new_points = (
        {
            _get_nbgrader_metadata(cell)["grade_id"]: _get_nbgrader_metadata(cell).get("points")
            for cell in filter(is_generated, cells)
        }
        for cells in (old_cells, content["cells"])
    )
    if old_points == new_points:
        return f"Kept the notebook in {path.parent}. To generate it anew, delete it first."
    backups = (root / SUPPORT_DIRECTORY / "replaced" / f"{path.stem}-{number}.ipynb" for number in count(1))
    backup = next(candidate for candidate in backups if not candidate.exists())
    write_atomically(backup, path.read_bytes())
    instructor_cells = [cell for cell in old_cells if _get_nbgrader_metadata(cell) and not is_generated(cell)]
    _write_notebook(path, content | {"cells": content["cells"] + instructor_cells})
    return (
        f"Rewrote {path}, because the lesson's exercises or points changed. Your own nbgrader cells are at its end, "
        f"and the previous notebook is {backup}. Next: nbgrader generate_assignment {path.parent.name} --force"
    )


def _get_nbgrader_metadata(cell: dict[str, Any]) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader", {}))


def _write_notebook(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")
