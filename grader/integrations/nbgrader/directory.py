"""What can be read from a course directory without importing nbgrader, which takes a second."""

import os
import re
import shutil
import sysconfig
from pathlib import Path

import msgspec

from grader.course.assignment import BUNDLED_COURSE, Assignment, discover_assignments
from grader.exceptions import InputError
from grader.models.submission import Attempt, Submission
from grader.submissions.collector import FileCollector
from grader.submissions.filenames import decode_filename

CONFIG_FILE = "nbgrader_config.py"
SUPPORT_DIRECTORY = "grader_support"
SETTINGS_FILE = f"{SUPPORT_DIRECTORY}/settings.json"
NBGRADER_METADATA_FILES = ("submission_secret.txt", "timestamp.txt")  # nbgrader's own files among the student's

_DIRECTORY_SETTING = re.compile(
    rb"^\s*c\.CourseDirectory\.(?:root|source_directory|directory_structure)\b", re.MULTILINE
)


class SupportSettings(msgspec.Struct):
    """Paths on the instructor's machine. They stay out of the notebooks, which students see."""

    python: str = ""
    courses: dict[str, str] = {}  # the lesson course of each assignment that is not a bundled one


def is_course_directory(path: Path) -> bool:
    """Return whether `path` is an nbgrader course. nbgrader needs neither a configuration file nor a gradebook."""
    has_source = any(path.glob("source/*/*.ipynb"))
    if (config_path := path / CONFIG_FILE).is_file():
        has_course_file = any((path / name).exists() for name in ("source", "gradebook.db", SUPPORT_DIRECTORY))
        return has_course_file or bool(_DIRECTORY_SETTING.search(config_path.read_bytes()))
    return (path / "submitted").is_dir() and (has_source or (path / "gradebook.db").is_file())


def is_notebook_course(path: Path | None) -> bool:
    """Return whether `path`, the value of --course, is an nbgrader course and not a course of lessons."""
    if not path or any(path.glob("solutions/*/test_*.py")):
        return False
    return is_course_directory(path) or any(path.glob("source/*/*.ipynb"))


def add_scripts_to_path() -> None:
    """Let nbgrader find `alembic`, which it runs to create a gradebook, if the virtual environment is not active."""
    if not shutil.which("alembic"):
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])


def read_support_settings(root: Path) -> SupportSettings:
    try:
        return msgspec.json.decode((root / SETTINGS_FILE).read_bytes(), type=SupportSettings)
    except FileNotFoundError:
        return SupportSettings()
    except msgspec.DecodeError as error:
        raise InputError(f"{root / SETTINGS_FILE}: {error}. Delete it and run `grade nbgrader init` again.") from None


def load_lesson(root: Path, name: str, lesson_course: Path | None = None) -> Assignment:
    """Return the lesson `name` from `lesson_course` if it is there, and otherwise from where `init` took it."""
    if lesson_course and name in (assignments := discover_assignments(lesson_course)):
        return assignments[name]
    course = root / read_support_settings(root).courses.get(name, BUNDLED_COURSE)
    if not (course / "solutions" / name).is_dir():
        raise InputError(f"{name} is not in {course}. Run `grade nbgrader init {root} --course DIR` with its course.")
    return discover_assignments(course)[name]


def load_submission(directory: Path, student: str, path: str, unassigned_files: list[tuple[str, str]]) -> Submission:
    """List one student's `directory` for one assignment. Reports show it as `path`."""
    files = FileCollector(unassigned_files).collect_directory(directory, path, NBGRADER_METADATA_FILES)
    return Submission(decode_filename(student), attempts=[Attempt(files)] if files else [])
