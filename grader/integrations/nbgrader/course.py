"""An nbgrader course directory: its configuration, its directories, its gradebook and its plugins."""

import logging
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, closing, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
import nbformat
from nbgrader import converters, preprocessors
from nbgrader.api import Base, Gradebook, MissingEntry
from nbgrader.apps.baseapp import NbGrader
from nbgrader.nbgraderformat import MetadataValidator
from sqlalchemy import create_engine
from sqlalchemy.exc import SQLAlchemyError
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from grader.exceptions import GraderError, InputError
from grader.integrations.nbgrader.attempt_log import ATTEMPT_LOG_FILE
from grader.integrations.nbgrader.directory import CONFIG_FILE, SUPPORT_DIRECTORY, add_scripts_to_path, load_submission
from grader.integrations.nbgrader.templates import NotebookTemplate, build_template
from grader.models.notebooks import NotebookSettings
from grader.models.submission import Layout, SubmissionBatch
from grader.parsing.notebooks import convert_cell
from grader.scoring.marks import MARKS_FILE

_STEPS = ("source", "source_with_tests", "solution", "release", "submitted", "autograded", "feedback")
# Other entries of a course directory that hold solutions, rubrics or grades.
_PRIVATE_NAMES = ".git", "gradebook.db", "grades", "grades.csv", ATTEMPT_LOG_FILE, MARKS_FILE, SUPPORT_DIRECTORY


class _GraderSection(msgspec.Struct, forbid_unknown_fields=True):
    """The `c.Grader` section of nbgrader_config.py, which nbgrader itself ignores."""

    readable_paths: list[Any] = []
    memory_megabytes: int | None = None
    unconfined_assignments: list[str] = []


class NbgraderCourse:
    def __init__(self, root: Path, overrides: Mapping[str, Any] | None = None) -> None:
        """Load the configuration as nbgrader would if it were started in `root`, and then apply `overrides`."""
        self.root = self.config_directory = root.resolve()
        self._config_path = self.root / CONFIG_FILE
        self._import_paths: list[str] = []
        self._gradebook: Gradebook | None = None
        with self._run_course_code(f"{self._config_path} failed"):
            self._application = NbGrader(raise_config_file_errors=True, log_level=logging.ERROR)
            self._application.initialize([])
            self._application.update_config(Config(overrides or {}))
            self.directories = self._application.coursedir
            self._resolve_root(has_override=bool(overrides))
            self.autograde = converters.Autograde(coursedir=self.directories, parent=self._application)
            self._penalties = preprocessors.AssignLatePenalties(parent=self.autograde)
            self._penalties.init_plugin()
            self.settings = self._read_notebook_settings()
            self.output_limiter = preprocessors.LimitOutput(parent=self.autograde)
            self.extra_sanitize_steps = self._create_extra_steps("sanitize_preprocessors")
            self.extra_autograde_steps = self._create_extra_steps("autograde_preprocessors")
        self.database_url: str = self.directories.db_url

    @property
    def gradebook(self) -> Gradebook:
        """nbgrader's gradebook at `database_url`. The first access opens it, and creates it if necessary."""
        if not self._gradebook:
            add_scripts_to_path()
            with chdir(self.root):  # the URL may hold a relative path
                self._gradebook = Gradebook(self.database_url, self.directories.course_id or "default_course")
        return self._gradebook

    def use_temporary_gradebook(self, directory: Path) -> None:
        """Leave the course's gradebook untouched, and generate each assignment into a new one in `directory`."""
        self.database_url = f"sqlite:///{directory / 'gradebook.db'}"
        engine = create_engine(self.database_url)
        Base.metadata.create_all(engine)  # nbgrader would start alembic, which takes a second
        engine.dispose()

    def close(self) -> None:
        if self._gradebook:
            self._gradebook.close()

    def get_directory(self, step: str, student: str = ".", assignment: str = ".") -> Path:
        """Return the directory of an nbgrader `step`, such as "source" or "submitted"."""
        return Path(self.directories.format_path(getattr(self.directories, f"{step}_directory"), student, assignment))

    def get_step_directories(self) -> list[Path]:
        return [self.get_directory(step) for step in _STEPS]

    def get_private_paths(self) -> list[Path]:
        """Return the paths that student code must not read, even inside a readable directory."""
        paths = [*self.get_step_directories(), self._config_path]
        paths += [directory / name for directory in {self.root, self.config_directory} for name in _PRIVATE_NAMES]
        paths += [
            self.root / path for key, path in self._application.config.Exchange.items() if key in ("root", "cache")
        ]
        if self.directories.db_url.startswith("sqlite:///"):
            paths.append(self.root / self.directories.db_url.removeprefix("sqlite:///"))
        if not any(Path(path).is_relative_to(self.root) for path in self.settings.readable_paths):
            paths.append(self.root)
        return paths

    def select_assignments(self, selected_names: Sequence[str] = ()) -> list[str]:
        """Return `selected_names`, or by default every assignment in the source directory or the gradebook."""
        directories = _expand_placeholder(self.get_directory("source", ".", "\0"))
        names = {name for name, directory in directories.items() if any(directory.glob("*.ipynb"))}
        names.update(entry.name for entry in self.gradebook.assignments if entry.notebooks)
        if not names:
            raise InputError(
                f"{self.root} has no assignment: there is no notebook in {self.get_directory('source')}/*/."
            )
        if unknown_names := set(selected_names) - names:
            raise InputError(f"{self.root} has no assignment {min(unknown_names)}. It has: {', '.join(sorted(names))}.")
        return sorted(set(selected_names) or names)

    def load_submissions(self, assignment: str, student: str | None = None) -> SubmissionBatch:
        """Return what is in `submitted` for `assignment`: the work of `student`, or by default of the whole class."""
        batch = SubmissionBatch(Layout.NBGRADER, [])
        if student:
            directories = {student: self.get_directory("submitted", student, assignment)}
        else:
            excluded_ids = self.directories.student_id_exclude.split(",")
            directories = {
                name: directory
                for name, directory in _expand_placeholder(self.get_directory("submitted", "\0", assignment)).items()
                if name not in excluded_ids and fnmatchcase(name, self.directories.student_id)
            }
        for name, directory in directories.items():
            batch.submissions.append(load_submission(directory, name, f"{name}/{assignment}", batch.unassigned_files))
        return batch

    def is_generated(self, assignment: str) -> bool:
        try:
            return bool(self.gradebook.find_assignment(assignment).notebooks)
        except MissingEntry:
            return False

    def generate_assignment(self, assignment: str) -> None:
        """Enter the source notebooks in the gradebook as `nbgrader generate_assignment` does, but write no release."""
        directory = self.get_directory("source", assignment=assignment)
        self.gradebook.update_or_create_assignment(assignment)
        try:
            with self._run_course_code(f"nbgrader cannot generate {directory}"):
                converter = converters.GenerateAssignment(coursedir=self.directories, parent=self._application)
                for path in sorted(directory.glob("*.ipynb")):
                    notebook = MetadataValidator().upgrade_notebook_metadata(_read_notebook(path))
                    resources = self._create_resources(assignment, path.stem, ".") | {
                        "metadata": {"path": str(directory)}
                    }
                    for step in map(_import_step, converter.preprocessors):
                        notebook, resources = step(parent=converter)(notebook, resources)
        except InputError:
            self._remove_notebooks(assignment)  # a partial entry would pass for a generated assignment
            raise
        finally:
            self.gradebook.db.expire_all()

    def load_templates(self, assignment: str) -> list[NotebookTemplate]:
        """Return the notebooks of a generated `assignment`, in the order in which nbgrader runs them."""
        converter = converters.GenerateAssignment(coursedir=self.directories, parent=self._application)
        hidden_tests = preprocessors.ClearHiddenTests(parent=converter)
        mark_scheme = preprocessors.ClearMarkScheme(parent=converter)
        delimiters = [
            (hidden_tests.begin_test_delimeter, hidden_tests.end_test_delimeter),
            (mark_scheme.begin_mark_scheme_delimeter, mark_scheme.end_mark_scheme_delimeter),
        ]
        templates = []
        for entry in sorted(self.gradebook.find_assignment(assignment).notebooks, key=lambda n: f"{n.name}.ipynb"):
            source_path, release_path = (
                self.get_directory(step, assignment=assignment) / f"{entry.name}.ipynb"
                for step in ("source", "release")
            )
            has_source = source_path.is_file()
            with self._run_course_code(f"Cannot read {source_path}"):
                notebook = _read_notebook(source_path if has_source or not release_path.is_file() else release_path)
                if has_source:
                    notebook, _ = preprocessors.IncludeHeaderFooter(parent=converter)(notebook, {})
            cells = [convert_cell(cell) for cell in notebook.cells]
            templates.append(build_template(entry, dict(notebook.metadata), cells, has_source, delimiters))
        return templates

    def apply_steps(self, steps: list[Any], content: dict[str, Any], *identifiers: str) -> dict[str, Any]:
        """Apply the course's own preprocessors to a notebook. `identifiers` are its assignment, name and student."""
        notebook, resources = nbformat.from_dict(content), self._create_resources(*identifiers)
        for step in steps:
            with self._run_course_code(f"The preprocessor {type(step).__name__} failed for {identifiers[-1]}"):
                notebook, resources = step(notebook, resources)
        return dict(notebook)

    def compute_late_penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        """Return the late-penalty plugin's result, clamped to the range from 0 to `score`."""
        with self._run_course_code(f"The late-penalty plugin failed for {student}"):
            penalty = self._penalties.plugin_inst.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else min(max(float(penalty), 0), score)

    @contextmanager
    def _run_course_code(self, error_prefix: str) -> Iterator[None]:
        """Provide nbgrader's working directory and import path, and report a failure as an InputError.

        The import path is restored afterwards, because the sandbox inherits it and may read the packages on it.
        """
        original_paths = list(sys.path)
        sys.path[:0] = self._import_paths
        try:
            with chdir(self.root):
                yield
        except GraderError, SQLAlchemyError:
            raise
        except Exception as error:
            raise InputError(f"{error_prefix}: {type(error).__name__}: {error}") from None
        finally:
            self._import_paths = list(dict.fromkeys(path for path in sys.path if path not in original_paths))
            sys.path[:] = original_paths

    def _resolve_root(self, has_override: bool) -> None:
        """Follow `CourseDirectory.root`, unless that would make a copy of a course write to the original."""
        configured_root = Path(self.directories.root).resolve()
        if not configured_root.is_dir():  # the course was set up on another machine
            self.directories.root = str(self.root)
        elif configured_root != self.root:
            if not has_override and (self.root / self.directories.source_directory).is_dir():
                raise InputError(f"{self._config_path} sets CourseDirectory.root to another course, {configured_root}.")
            self.root = configured_root

    def _read_notebook_settings(self) -> NotebookSettings:
        section = msgspec.convert(dict(self._application.config.Grader), _GraderSection)
        paths = [(self.root / Path(path).expanduser()).resolve() for path in section.readable_paths]
        if missing_paths := [path for path in paths if not path.exists()]:
            raise InputError(
                f"Grader.readable_paths in {self._config_path} lists {missing_paths[0]}, which does not exist."
            )
        timeout = preprocessors.Execute(parent=self.autograde).timeout
        if timeout is None or timeout <= 0:  # nbgrader's spellings of no limit
            timeout = 3600
        ignore_pattern = preprocessors.IgnorePattern(parent=self.autograde)
        fields = {
            "timeout_seconds": None if timeout == preprocessors.Execute.timeout.default_value else timeout,
            "memory_megabytes": section.memory_megabytes,
            "readable_paths": list(map(str, paths)),
            "ignored_stderr_pattern": ignore_pattern.pattern if ignore_pattern.enabled else "",
        }
        return msgspec.convert(fields, NotebookSettings)

    def _create_extra_steps(self, trait_name: str) -> list[Any]:
        """Return the preprocessors that the course adds to a list of Autograde's, except subclasses of stock ones."""
        stock_classes = tuple(getattr(converters.Autograde, trait_name).default())
        classes = map(_import_step, getattr(self.autograde, trait_name))
        return [step(parent=self.autograde) for step in classes if not issubclass(step, stock_classes)]

    def _create_resources(self, assignment: str, notebook: str, student: str) -> dict[str, Any]:
        identifiers = {"assignment": assignment, "notebook": notebook, "student": student, "db_url": self.database_url}
        return {"nbgrader": identifiers}

    def _remove_notebooks(self, assignment: str) -> None:
        self.gradebook.db.expire_all()
        for notebook in list(self.gradebook.find_assignment(assignment).notebooks):
            self.gradebook.remove_notebook(notebook.name, assignment)


@contextmanager
def open_course(root: Path, is_read_only: bool = False) -> Iterator[NbgraderCourse]:
    """Load the course at `root`, and report a failure of its database as a GraderError.

    If `is_read_only`, its gradebook is not opened, and its assignments are generated into a temporary one.
    """
    try:
        with ExitStack() as stack:
            course = NbgraderCourse(root)
            if is_read_only:
                course.use_temporary_gradebook(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            yield stack.enter_context(closing(course))
    except SQLAlchemyError as error:
        raise GraderError(f"The gradebook of {root} cannot be used: {getattr(error, 'orig', error)}.") from None


def _expand_placeholder(path: Path) -> dict[str, Path]:
    """Return the existing directories that `path` names if its NUL character is a wildcard, by the matched text."""
    prefix, _, suffix = str(path).partition("\0")
    parent, name_prefix = prefix.rsplit("/", 1)
    name_suffix, separator, rest = suffix.partition("/")
    directories = {}
    for child in sorted(Path(parent).glob("[!.]*")):
        is_match = child.name.startswith(name_prefix) and child.name.endswith(name_suffix)
        if is_match and (directory := Path(f"{child}{separator}{rest}")).is_dir():
            directories[child.name.removeprefix(name_prefix).removesuffix(name_suffix)] = directory
    return directories


def _read_notebook(path: Path) -> Any:
    """Read a notebook without validating it: nbgrader accepts notebooks that violate the schema."""
    return nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)


def _import_step(step: Any) -> Any:
    return import_item(step) if isinstance(step, str) else step
