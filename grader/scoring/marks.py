"""The marks file: each question's rubric, and the mark of each distinct answer. docs/marking.md specifies it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from grader.exceptions import InputError
from grader.models.answers import Question
from grader.utils.files import write_atomically

MARKS_FILE = "marks.json"
MARKS_LOCK = ".marks.lock"

type Points = Annotated[float, Meta(ge=0, le=1e9)]


class RubricItem(Struct):
    id: int
    text: str
    deduction: Points


class Mark(Struct, omit_defaults=True):
    """What a marker entered for one answer. With neither `items` nor `score`, the answer is still unmarked."""

    items: list[int] = []  # ids of rubric items
    score: Points | None = None  # what the items are deducted from; None for the question's maximum
    comment: str = ""
    students: list[str] = []  # who had this answer when it was marked
    source_digests: list[str] = []
    revision: int = 0  # increases with each change to any mark of the question


class QuestionMarks(Struct):
    max_score: Points
    rubric: list[RubricItem]
    marks: dict[str, Mark] = {}  # by answer digest
    revision: int = 0  # the last value given to a mark's `revision` or a rubric item's `id`

    def get_next_revision(self) -> int:
        self.revision += 1
        return self.revision

    def get_items(self, mark: Mark) -> list[RubricItem]:
        return [item for item in self.rubric if item.id in mark.items]

    def compute_score(self, mark: Mark | None) -> float | None:
        """Return the score of `mark` under the current rubric, or None if the answer is unmarked."""
        if mark is None or (not (items := self.get_items(mark)) and mark.score is None):
            return None
        base = self.max_score if mark.score is None else min(mark.score, self.max_score)
        return max(0.0, round(base - sum(item.deduction for item in items), 6))

    def format_feedback(self, mark: Mark) -> str:
        """Return what the student is told: a line for each rubric item, and then the comment."""
        lines = [item.text + f" (-{item.deduction:g})" * bool(item.deduction) for item in self.get_items(mark)]
        return "\n".join([*lines, mark.comment.strip()]).strip()

    def rescale(self, max_score: float) -> None:
        """Scale every deduction and score to a question whose points have changed."""
        if max_score != self.max_score and self.max_score:
            for item in self.rubric:
                item.deduction = round(item.deduction * max_score / self.max_score, 6)
            for mark in self.marks.values():
                mark.score = mark.score and round(mark.score * max_score / self.max_score, 6)
        self.max_score = max_score


class MarkIndex:
    """Looks up the marks of one question by source code and by student."""

    def __init__(self, question_marks: QuestionMarks) -> None:
        self._marks = question_marks.marks
        scored = [(key, mark) for key, mark in self._marks.items() if question_marks.compute_score(mark) is not None]
        scored.sort(key=lambda entry: entry[1].revision)
        self._keys_by_source = {digest: key for key, mark in scored for digest in mark.source_digests}
        self._marks_by_student = {student: mark for _, mark in scored for student in mark.students}

    def resolve_key(self, digest: str, source_digest: str) -> str:
        """Return the key of an answer's mark: `digest`, unless the same code was marked with other outputs."""
        return digest if digest in self._marks else self._keys_by_source.get(source_digest, digest)

    def get_latest_mark(self, student: str) -> Mark | None:
        return self._marks_by_student.get(student)


class MarksFile(Struct):
    format: Literal[1]
    assignments: dict[str, dict[str, QuestionMarks]]

    def get_question_marks(self, question: Question) -> QuestionMarks:
        """Return the marks of `question`, creating them with the default rubric if there are none."""
        questions, max_score = self.assignments.setdefault(question.assignment, {}), question.max_score
        if question.name not in questions:
            defaults = {"Correct": 0, "Partly correct": max_score / 2, "Incorrect": max_score}
            rubric = [RubricItem(number, *item) for number, item in enumerate(defaults.items(), 1)]
            questions[question.name] = QuestionMarks(max_score, rubric, revision=len(rubric))
        questions[question.name].rescale(max_score)
        return questions[question.name]


def load_marks(directory: Path) -> MarksFile:
    path = directory / MARKS_FILE
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=MarksFile)
    except FileNotFoundError:
        return MarksFile(1, {})
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not a marks file of format 1: {error}. Repair it, or move it away.") from None


@contextmanager
def edit_marks(directory: Path) -> Iterator[MarksFile]:
    """Yield the current marks under an exclusive lock, and write them to disk unless the block raises."""
    with (directory / MARKS_LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        marks = load_marks(directory)
        yield marks
        content = msgspec.json.format(msgspec.json.encode(marks), indent=1)
        write_atomically(directory / MARKS_FILE, content, is_durable=True)
