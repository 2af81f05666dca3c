"""The operations of the marking page, on any source of answers. Each one reads the marks file again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from grader.models.answers import Part, Question
from grader.scoring.answer_store import AnswerStore, QuestionResponses, Response
from grader.scoring.marks import Mark, MarkIndex, Points, QuestionMarks, RubricItem, edit_marks, load_marks
from grader.utils.text import format_student

type Text = Annotated[str, Meta(max_length=20_000)]
type StudentMarks = dict[str, tuple[float | None, str]]  # each student's score and feedback


class ConflictError(Exception):
    """A change is based on marks that another tab or program has since changed."""


class MarkChange(Struct, forbid_unknown_fields=True):
    items: list[int]
    score: Points | None
    comment: Text
    revision: int  # of the mark that the page showed


class ItemChange(Struct, forbid_unknown_fields=True):
    """Adds a rubric item if `old` is None, deletes `old` if `new` is None, and otherwise replaces it."""

    old: RubricItem | None
    new: RubricItem | None


class AnswerSource:
    """The answers in an output directory. A subclass can read them elsewhere, and export each mark."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory  # holds the marks file

    def list_questions(self) -> list[QuestionResponses]:
        return AnswerStore(self.directory).read_index().questions

    def read_answer(self, digest: str) -> list[Part]:
        return AnswerStore(self.directory).read_answer(digest)

    def export_marks(self, question: Question, old_marks: StudentMarks, new_marks: StudentMarks) -> None:
        """Store the difference between `old_marks` and `new_marks` elsewhere, or raise ConflictError."""


class MarkingSession:
    """Questions are identified by `assignment/name`, and answers by the key of their mark."""

    def __init__(self, source: AnswerSource) -> None:
        self.source = source

    def list_questions(self) -> list[dict[str, Any]]:
        """Return each question's id and progress, counted in students."""
        marks_file, summaries = load_marks(self.source.directory), []
        for entry in self.source.list_questions():
            marks = marks_file.get_question_marks(entry.question)
            groups = _group_responses(entry, marks)
            marked_count = sum(len(groups[k]) for k in groups if marks.compute_score(marks.marks.get(k)) is not None)
            summaries.append({"id": _get_id(entry), "marked": marked_count, "total": len(entry.responses)})
        return summaries

    def find_question(self, question_id: str) -> QuestionResponses:
        for entry in self.source.list_questions():
            if _get_id(entry) == question_id:
                return entry
        raise ConflictError(f"The question {question_id} is no longer among the graded work. Reload the page.")

    def describe_question(self, question_id: str, includes_names: bool) -> dict[str, Any]:
        """Return the rubric, and each distinct answer's mark. The order, by frequency and hash, reveals no name."""
        entry = self.find_question(question_id)
        marks = load_marks(self.source.directory).get_question_marks(entry.question)
        index, groups, answers = MarkIndex(marks), _group_responses(entry, marks), []
        for key in sorted(groups, key=lambda key: (-len(groups[key]), key)):
            responses = groups[key]
            answer = {"key": key, "digest": responses[0].digest, "count": len(responses)} | _describe_mark(marks, key)
            previous_marks = (index.get_latest_mark(response.student) for response in responses)
            if answer["points"] is None and (previous := next(filter(None, previous_marks), None)):
                answer["previous"] = {"mark": _export_mark(previous), "points": marks.compute_score(previous)}
            if includes_names:
                answer["names"] = [format_student(response.name, response.student) for response in responses]
            answers.append(answer)
        return {"max_score": marks.max_score, "rubric": marks.rubric, "answers": answers}

    def change_mark(self, question_id: str, key: str, change: MarkChange) -> dict[str, Any]:
        """Save the mark of one answer, and return it with its score."""
        entry = self.find_question(question_id)
        with self._edit_question(entry) as marks:
            responses, current = _group_responses(entry, marks).get(key), marks.marks.get(key, Mark())
            if not responses:
                raise ConflictError("A regrade has replaced this answer.")
            if change.revision != current.revision:
                raise ConflictError("This answer was marked in another tab.")
            if not {item.id for item in marks.rubric}.issuperset(change.items):
                raise ConflictError("A rubric item was deleted in another tab.")
            if change.score is not None and change.score > marks.max_score:
                raise ValueError(f"The score {change.score:g} is above the maximum of {marks.max_score:g}.")
            students = {response.student for response in responses}
            if change.items or change.score is not None:  # it supersedes the marks of these students' earlier answers
                for other in marks.marks.values():
                    other.students = [student for student in other.students if student not in students]
            marks.marks[key] = Mark(
                items=sorted(set(change.items)),
                score=change.score,
                comment=change.comment,
                students=sorted(students.union(current.students)),
                source_digests=sorted({*current.source_digests, *(r.source_digest for r in responses)} - {""}),
                revision=marks.get_next_revision(),
            )
        return _describe_mark(marks, key)

    def change_rubric(self, question_id: str, change: ItemChange) -> None:
        """Add, edit or delete a rubric item, which rescores every answer that has it."""
        with self._edit_question(self.find_question(question_id)) as marks:
            if change.new and not change.new.text.strip():
                raise ValueError("A rubric item needs a text.")
            if change.old and change.old not in marks.rubric:
                raise ConflictError("This rubric item was changed in another tab.")
            index = marks.rubric.index(change.old) if change.old else len(marks.rubric)
            item_id = change.old.id if change.old else marks.get_next_revision()
            marks.rubric[index : index + 1] = [structs.replace(change.new, id=item_id)] if change.new else []
            if not change.new:
                for mark in marks.marks.values():
                    mark.items = [other_id for other_id in mark.items if other_id != item_id]

    @contextmanager
    def _edit_question(self, entry: QuestionResponses) -> Iterator[QuestionMarks]:
        with edit_marks(self.source.directory) as marks_file:
            marks = marks_file.get_question_marks(entry.question)
            old_marks = _compute_student_marks(entry, marks)
            yield marks
            self.source.export_marks(entry.question, old_marks, _compute_student_marks(entry, marks))


def _get_id(entry: QuestionResponses) -> str:
    return f"{entry.question.assignment}/{entry.question.name}"


def _group_responses(entry: QuestionResponses, marks: QuestionMarks) -> dict[str, list[Response]]:
    index, groups = MarkIndex(marks), defaultdict(list)
    for response in entry.responses:
        groups[index.resolve_key(response.digest, response.source_digest)].append(response)
    return groups


def _compute_student_marks(entry: QuestionResponses, marks: QuestionMarks) -> StudentMarks:
    return {
        response.student: (marks.compute_score(mark), marks.format_feedback(mark))
        for key, responses in _group_responses(entry, marks).items()
        if (mark := marks.marks.get(key))
        for response in responses
    }


def _export_mark(mark: Mark) -> MarkChange:
    return MarkChange(mark.items, mark.score, mark.comment, mark.revision)


def _describe_mark(marks: QuestionMarks, key: str) -> dict[str, Any]:
    mark = marks.marks.get(key, Mark())
    return {"mark": _export_mark(mark), "points": marks.compute_score(mark)}
