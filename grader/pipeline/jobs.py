"""The units of work that an executor runs and the cache stores. A job is plain data, so it can cross a network."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from grader.course.assignment import Assignment, read_directory
from grader.exceptions import GraderError
from grader.grading.evaluator_cache import close_evaluators, evaluate_source, run_answers
from grader.grading.notebook_evaluator_cache import close_notebook_evaluators, evaluate_notebooks
from grader.isolation.config import IsolationConfig
from grader.models.evaluation import Evaluation
from grader.models.notebooks import NotebookAssignment, NotebookSource
from grader.models.source import Source


class BaseJob(Struct, frozen=True, tag=True):
    """One submission's code, and the assignment to evaluate it against."""

    directory: str  # holds the assignment's files; a Dask worker substitutes its own copy
    digest: str  # of the files that `read_files` returns
    packages: tuple[str, ...]  # the libraries whose versions affect the evaluation

    def read_files(self) -> dict[str, bytes]:
        """Return the files of `directory` that a worker on another machine needs, by relative path."""
        raise NotImplementedError

    def evaluate(self, isolation: IsolationConfig) -> Evaluation:
        """Run the submission in a sandbox. The first call in a thread also checks the assignment and the sandbox."""
        raise NotImplementedError


class LessonJob(BaseJob, frozen=True):
    """Evaluates source code against a lesson's hidden tests."""

    source: Source

    @classmethod
    def create(cls, assignment: Assignment, source: Source) -> LessonJob:
        return cls(str(assignment.directory), assignment.digest, tuple(assignment.settings.packages), source)

    def read_files(self) -> dict[str, bytes]:
        return read_directory(Path(self.directory))

    def evaluate(self, isolation: IsolationConfig) -> Evaluation:
        return evaluate_source(_load_lesson(self.directory, self.digest), self.source, isolation)


class AnswerJob(BaseJob, frozen=True):
    """Runs a lesson's submission as a notebook, for the outputs of its manually marked code."""

    source: NotebookSource

    @classmethod
    def create(cls, assignment: Assignment, source: NotebookSource) -> AnswerJob:
        return cls(str(assignment.directory), assignment.digest, tuple(assignment.settings.packages), source)

    def read_files(self) -> dict[str, bytes]:
        return read_directory(Path(self.directory))

    def evaluate(self, isolation: IsolationConfig) -> Evaluation:
        return run_answers(_load_lesson(self.directory, self.digest), self.source, isolation)


class NotebookJob(BaseJob, frozen=True):
    """Runs notebooks cell by cell, and scores their test cells."""

    assignment: NotebookAssignment
    source: NotebookSource

    def read_files(self) -> dict[str, bytes]:
        return {name: Path(self.directory, name).read_bytes() for name in self.assignment.file_names}

    def evaluate(self, isolation: IsolationConfig) -> Evaluation:
        return evaluate_notebooks(self.assignment, Path(self.directory), self.source, isolation)


type Job = LessonJob | AnswerJob | NotebookJob


def close_sandboxes(directory: Path) -> None:
    """Stop the sandboxes that the jobs of the assignment in `directory` started in this process."""
    close_evaluators(directory)
    close_notebook_evaluators(directory)


@cache
def _load_lesson(directory: str, expected_digest: str) -> Assignment:
    assignment = Assignment(Path(directory))
    if assignment.digest != expected_digest:  # the evaluation would be cached under the wrong key
        raise GraderError(f"{directory} changed while grading. Run the command again.")
    return assignment
