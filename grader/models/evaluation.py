"""The result of evaluating one source, before any late penalty or adjustment."""

from msgspec import Struct

from grader.models.notebooks import NotebookOutput
from grader.models.results import ExerciseResult, sum_scores
from grader.models.source import Span


class Evaluation(Struct):
    exercises: list[ExerciseResult]  # none when the source could not be read
    repairs: list[str] = []
    attention: list[str] = []
    code: dict[str, list[Span]] = {}  # where each answer and its helpers are
    failed: bool = False  # the grader's own error, in one exercise or in all
    notebook_output: NotebookOutput | None = None  # set if notebooks were run cell by cell

    @property
    def score(self) -> float | None:
        return sum_scores(self.exercises)
