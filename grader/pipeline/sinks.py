"""The interface between the grading pipeline and everything that adjusts, stores or exports its results."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.models.answers import Answer
from grader.models.notebooks import AutogradedSubmission
from grader.models.results import GradingReport, SubmissionResult
from grader.models.source import Excerpt


class GradedSubmission(NamedTuple):
    """A result, and the data that sinks may need but `results.json` does not store."""

    result: SubmissionResult
    code: dict[str, list[Excerpt]]  # the student's code for each exercise
    answers: Sequence[Answer] = ()  # to the manually marked questions
    autograded: AutogradedSubmission | None = None  # set for an assignment of an nbgrader course


class ResultSink:
    """A consumer of results. Sinks are called in order, so one that changes a score precedes those that store it."""

    def add(self, graded: GradedSubmission) -> None:
        """Process one result. Results arrive in order of completion."""

    def finish(self, report: GradingReport) -> list[str]:
        """Process the complete report, and return lines for the terminal summary."""
        return []
