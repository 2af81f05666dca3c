"""The result records that every report is rendered from. Attribute names are the keys in docs/formats.md."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from grader.models.edits import EditKind

ExerciseStatus = Literal["passed", "wrong", "not_attempted", "crashed", "over_limit", "grader_error", "unmarked"]
NOT_ATTEMPTED = "Not attempted."  # the message that says no more than the status


class ExerciseResult(Struct, omit_defaults=True, gc=False):
    name: str
    score: float | None  # None for the grader's own error, and for an answer that is still unmarked
    max_score: float
    status: ExerciseStatus
    message: str  # what the student is told: plain text, with names and code in `backticks`
    mistake: str = ""  # the hint of the known mistake that was recognised; it is also part of the message
    carried_from: tuple[str, ...] = ()  # earlier exercises whose errors were not charged again here
    is_adjusted: bool = False  # the adjustments sheet set or changed `score`
    suspect_line: str = ""  # the source text of the line on which one edit makes every test pass
    suspect_location: str = ""  # such as "cell 4, line 2"
    suspect_edit: EditKind | None = None
    exception: str = ""  # the name of the exception that the message reports
    exception_location: str = ""
    is_manual: bool = False  # a person marks it

    @property
    def verdict(self) -> str:
        """The outcome in words, for the student."""
        if self.is_adjusted:
            return "score adjusted"
        return "partly right" if self.score and self.status != "passed" else self.status.replace("_", " ")

    def copy_with_mark(self, score: float, message: str) -> ExerciseResult:
        """Return the result of this manually marked question, given its mark."""
        status = "passed" if score >= self.max_score else "wrong"
        return structs.replace(self, score=score, status=status, message=message, is_manual=True)


def sum_scores(exercises: Sequence[ExerciseResult]) -> float | None:
    """Return the total of `exercises`, or None if there are none or one of them has no score."""
    scores = [exercise.score for exercise in exercises if exercise.score is not None]
    return round(sum(scores), 6) if scores and len(scores) == len(exercises) else None


class SubmissionResult(Struct, kw_only=True):
    """One student's work on one assignment."""

    student: str
    assignment: str
    score: float | None  # final; None when the work could not be graded, or is not fully marked
    max_score: float
    status: Literal["graded", "unreadable", "grader_error", "unmarked"]
    raw_score: float | None  # before late penalties and adjustments
    automatic_score: float | None = None  # of the autograded exercises; set only if others are marked by hand
    name: str = ""
    file: str = ""  # the graded file's path within the download
    submitted: datetime | None = None
    marked_late: bool = False
    repairs: list[str] = []  # what was done to make the work gradable; the student is told too
    adjustments: list[str] = []  # why score differs from raw_score; the student is told too
    attention: list[str] = []  # why the instructor should look; not shown to the student
    exercises: list[ExerciseResult] = []

    @property
    def is_blank(self) -> bool:
        return {exercise.status for exercise in self.exercises} == {"not_attempted"}

    def replace_exercise(self, new: ExerciseResult) -> None:
        """Replace the exercise named like `new`, and recompute `score`. Other results may share the old list."""
        self.exercises = [new if exercise.name == new.name else exercise for exercise in self.exercises]
        self.score = sum_scores(self.exercises)

    def set_mark(self, exercise: ExerciseResult, score: float, message: str) -> None:
        """Give the unmarked `exercise` its mark, which is part of the raw score."""
        self.replace_exercise(exercise.copy_with_mark(score, message))
        self.raw_score = self.score
        if self.status == "unmarked" and self.score is not None:
            self.status = "graded"


class FileRecord(Struct):
    path: str
    student: str
    fate: Literal["graded", "helper", "superseded", "ignored"]
    reason: str = ""


class GradingReport(Struct, kw_only=True):
    format: int = 1
    layout: str
    submissions: list[SubmissionResult]
    files: list[FileRecord]
