"""Discover a course's assignments and load their files. No lesson code is executed here."""

import ast
import hashlib
from collections.abc import Collection
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from grader.course.bindings import find_imported_names
from grader.course.exercises import Exercise, ManualQuestion, find_questions
from grader.course.lesson import CODE_KINDS, CellKind, LessonCell
from grader.course.markers import load_public_cells
from grader.course.modules import AssignmentModule, load_modules
from grader.course.settings import Settings, load_settings
from grader.course.variants import AnswerVariant, load_variants
from grader.exceptions import GraderError, InputError
from grader.models.source import Cell, Source

PACKAGE = Path(str(resources.files("grader"))).resolve()
# A wheel has the course inside the package; a checkout has it beside the package.
BUNDLED_COURSE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
TEMPLATE_DIRECTORY = PACKAGE / "course" / "templates"


class Assignment:
    """The directory solutions/<name>. Each file is parsed on first use."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.name = directory, directory.name
        self.lesson = directory / f"{self.name}.py"

    @cached_property
    def cells(self) -> list[LessonCell]:
        """The cells of the lesson file."""
        return load_public_cells(self.lesson)

    @cached_property
    def modules(self) -> list[AssignmentModule]:
        return load_modules(self.directory, self.settings.modules)

    @cached_property
    def all_cells(self) -> list[LessonCell]:
        """The cells of the modules, then those of the lesson."""
        return [*(cell for module in self.modules for cell in module.cells), *self.cells]

    @cached_property
    def questions(self) -> dict[str, Exercise | ManualQuestion]:
        """Everything that carries points, by name, in the order of `all_cells`."""
        return find_questions(self.all_cells)

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        """The autograded questions."""
        exercises = {name: question for name, question in self.questions.items() if isinstance(question, Exercise)}
        if not exercises:
            raise GraderError(f"{self.lesson} has no exercise. Start one with `# %% points=N`.")
        return exercises

    @cached_property
    def manual_questions(self) -> dict[str, ManualQuestion]:
        return {name: question for name, question in self.questions.items() if isinstance(question, ManualQuestion)}

    @property
    def automatic_points(self) -> float:
        return round(sum(exercise.points for exercise in self.exercises.values()), 6)

    @property
    def points(self) -> float:
        """The maximum score, including manual questions."""
        return round(self.automatic_points + sum(question.points for question in self.manual_questions.values()), 6)

    @cached_property
    def variants(self) -> list[AnswerVariant]:
        """The known mistakes and the alternative right answers."""
        return load_variants(self.directory, self.exercises)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.directory / "settings.toml")

    def get_check_defaults(self, name: str) -> dict[str, Any]:
        """Return the keywords of `check(name, ...)` that come from the exercise's header and from the settings."""
        defaults = {"variables": self.exercises[name].variables, "forbid_mutation": self.settings.forbid_mutation}
        return {keyword: value for keyword, value in defaults.items() if value}

    def get_module_name(self, cell: LessonCell) -> str:
        """Return the name of the module that holds `cell`, or "" for the lesson."""
        return next((module.name for module in self.modules if self.directory / module.filename == cell.path), "")

    def find_imports(self, names: Collection[str]) -> list[str]:
        """Return the import statements that give a check cell the global `names`."""
        return [statement for statement, bound in self._imports.items() if "*" in bound or not bound.isdisjoint(names)]

    @cached_property
    def _imports(self) -> dict[str, set[str]]:
        """The absolute top-level imports of the lesson and of the modules with check cells, and `np`."""
        paths = {self.lesson, *(exercise.check.path for exercise in self.exercises.values())}
        cells = (cell for cell in self.all_cells if cell.kind is CellKind.CODE and cell.path in paths)
        return find_imported_names([ast.parse("import numpy as np"), *(cell.parse_code() for cell in cells)])

    def build_reference_source(self, variant: AnswerVariant | None = None) -> Source:
        """Return the assignment's code as a submission, with `variant` in place of its exercise's answer."""
        replacements = (
            {self.exercises[variant.exercise].answer: [*variant.setup_cells, variant.cell]} if variant else {}
        )

        def list_code_cells(cells: list[LessonCell]) -> list[LessonCell]:
            code_cells = (cell for cell in cells if cell.kind in CODE_KINDS and cell.kind is not CellKind.CHECK)
            return [new for cell in code_cells for new in replacements.get(cell, [cell])]

        return (
            *(Cell(cell.path.name, 0, cell.text) for cell in list_code_cells(self.cells)),
            *(
                Cell(module.filename, 0, "\n".join(cell.text for cell in list_code_cells(module.cells)), module.name)
                for module in self.modules
            ),
        )

    @cached_property
    def digest(self) -> str:
        return compute_digest(read_directory(self.directory))


def discover_assignments(course: Path) -> dict[str, Assignment]:
    """Return the assignments in `course`/solutions by name."""
    directories = sorted(path for path in course.resolve().glob("solutions/*/") if path.name[0] not in "._")
    if not directories:
        raise InputError(f"{course} holds no assignment. Make one with `grade new NAME --course {course}`.")
    assignments = {directory.name: Assignment(directory) for directory in directories if any(directory.glob("*.py"))}
    for assignment in assignments.values():
        if not assignment.lesson.is_file():
            raise GraderError(f"{assignment.lesson} is missing: the lesson file must be named after its directory.")
    return assignments


def read_directory(directory: Path, pattern: str = "*") -> dict[str, bytes]:
    """Return the contents of the files below `directory` that match `pattern`, by relative path.

    Symbolic links are followed, so that a change in shared data changes an assignment's digest.
    """
    files: dict[str, bytes] = {}
    for path in sorted(directory.glob("[!.]*")):
        if path.is_dir() and path.name != "__pycache__":
            files |= {f"{path.name}/{name}": content for name, content in read_directory(path, pattern).items()}
        elif path.is_file() and path.match(pattern):
            files[path.name] = path.read_bytes()
    return files


def read_grader_files(pattern: str = "*") -> dict[str, bytes]:
    """Return the files of the `grader` package, without the bundled course."""
    return {name: data for name, data in read_directory(PACKAGE, pattern).items() if not name.startswith("bundled/")}


def compute_digest(content: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(content)).hexdigest()
