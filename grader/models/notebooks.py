"""Notebooks that are graded by running them: what an executor receives, and what it returns."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

type CellOutput = dict[str, Any]  # an output in the notebook format, version 4


class CodeCell(Struct, frozen=True, omit_defaults=True):
    source: str
    is_locked: bool = False  # the instructor's text, which the student cannot change
    test_name: str = ""  # the exercise that this cell scores; empty unless it is a test cell
    points: float = 0
    hidden_lines: tuple[int, ...] = ()  # the numbers, from 1, of the lines that students have not seen


class NotebookSource(Struct, frozen=True):
    """One submission. Its notebooks run in order, each in a new process, in one working directory."""

    notebooks: dict[str, list[CodeCell]]
    files: dict[str, bytes]  # by relative path; they take precedence over the assignment's files


class NotebookSettings(Struct, frozen=True):
    timeout_seconds: Annotated[float, Meta(gt=0)] | None = None  # for each cell; None to derive it from the reference
    memory_megabytes: Annotated[int, Meta(ge=64)] | None = None  # None to derive it from the reference
    readable_paths: tuple[str, ...] = ()
    ignored_stderr_pattern: str = ""


class NotebookAssignment(Struct, frozen=True):
    """What all submissions to an assignment share."""

    reference: NotebookSource  # the instructor's notebooks, with their solutions
    file_names: tuple[str, ...]  # the data files and helper modules, relative to the assignment's directory
    modules: tuple[str, ...]  # the installed modules that the reference imports
    settings: NotebookSettings
    environment_digest: str  # changes when a package is installed or a file in `settings.readable_paths` changes


class NotebookOutput(Struct):
    cell_outputs: dict[str, list[list[CellOutput]]]  # by notebook, then in the order of its CodeCells
    files: dict[str, bytes]  # those that the notebooks created or changed


class AutogradedNotebook(NamedTuple):
    content: dict[str, Any] | None  # in the notebook format; None if the notebook was not submitted
    scores: dict[str, float | None]  # by grade_id; None where a person must decide
    unanswered_ids: set[str]  # the grade_id of each answer cell that is unchanged from the release


class AutogradedSubmission(NamedTuple):
    """What nbgrader keeps of a graded submission, in its gradebook and its `autograded` directory."""

    notebooks: dict[str, AutogradedNotebook]
    files: dict[str, bytes]
    digest: str  # of the submitted files
