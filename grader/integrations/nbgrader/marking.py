"""Mark an nbgrader course's manual and task cells. The gradebook holds the scores, and marks.json the rubrics."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.api import Comment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy.exc import SQLAlchemyError

from grader.exceptions import GraderError, InputError, UnreadableFileError
from grader.integrations.nbgrader.answers import ManualCell
from grader.integrations.nbgrader.course import NbgraderCourse
from grader.marking.session import AnswerSource, ConflictError, StudentMarks
from grader.models.answers import EMPTY_ANSWER_NOTE, Answer, Part, Question, hash_texts
from grader.scoring.answer_store import QuestionResponses, Response
from grader.scoring.marks import Mark, MarkIndex, QuestionMarks, edit_marks
from grader.submissions.file_tree import read_file


class _StoredGrade(NamedTuple):
    """One student's rows for one cell, as they were when marking started."""

    grade_id: str
    comment_id: str | None
    auto_score: float | None
    manual_score: float | None
    comment: str
    needs_manual_grade: bool


@dataclass
class _CourseQuestion:
    cell: ManualCell
    grades: dict[str, _StoredGrade]  # by student
    responses: list[Response] = field(default_factory=list)


class GradebookAnswerSource(AnswerSource):
    """The answers in `autograded`. They are indexed once, and read again when they are shown."""

    def __init__(self, course: NbgraderCourse, selected_names: Sequence[str]) -> None:
        super().__init__(course.root)
        self._course, self._database = course, course.gradebook.db
        self._questions: dict[tuple[str, str], _CourseQuestion] = {}
        self._locations: dict[str, tuple[ManualCell, str]] = {}  # by digest: the cell, and a student who gave it
        self._names = {s.id: " ".join(filter(None, [s.first_name, s.last_name])) for s in course.gradebook.students}
        for assignment in filter(course.is_generated, course.select_assignments(selected_names)):
            self._index_assignment(assignment)
        if not self._questions:
            raise InputError(
                f"{course.root} has no autograded submission with a manually graded cell or a task. "
                f"Run `grade {course.root}` or `nbgrader autograde` first."
            )
        with edit_marks(self.directory) as marks_file:
            for question in self._questions.values():
                self._import_grades(question, marks_file.get_question_marks(question.cell.question))
        self._database.remove()

    def list_questions(self) -> list[QuestionResponses]:
        return [QuestionResponses(entry.cell.question, entry.responses) for entry in self._questions.values()]

    def read_answer(self, digest: str) -> list[Part]:
        cell, student = self._locations[digest]
        return self._extract_answers([cell], student)[0].parts or [EMPTY_ANSWER_NOTE]

    def export_marks(self, question: Question, old_marks: StudentMarks, new_marks: StudentMarks) -> None:
        """Write the changed marks in one transaction, unless the formgrader has changed one of their scores."""
        grades = self._questions[question.assignment, question.name].grades
        try:
            for student, (score, comment) in new_marks.items() - old_marks.items():
                stored, old_score = grades[student], old_marks.get(student, (None, ""))[0]
                row = self._database.query(Grade).filter_by(id=stored.grade_id)
                if row.with_entities(Grade.manual_score).scalar() not in (old_score, score, stored.manual_score):
                    raise ConflictError("Another program has changed this mark. Restart `grade mark` to load it.")
                if score != old_score:
                    needs_manual_grade = score is None and stored.auto_score is None
                    row.update({"manual_score": score, "needs_manual_grade": needs_manual_grade})
                self._database.query(Comment).filter_by(id=stored.comment_id).update(
                    {"manual_comment": _format_comment(comment) or None}
                )
            self._database.commit()
        except SQLAlchemyError as error:
            raise GraderError(f"The gradebook cannot be written: {getattr(error, 'orig', error)}.") from None
        finally:
            self._database.remove()

    def _index_assignment(self, assignment: str) -> None:
        templates = self._course.load_templates(assignment)
        for template in templates:
            notebook = self._course.gradebook.find_notebook(template.name, assignment)
            questions = []
            for cell in (cell for cell in template.cells if cell.is_manual):
                name = f"{template.name}/{cell.grade_id}"
                if grades := self._read_grades(notebook, cell.grade_id):
                    questions.append(_CourseQuestion(ManualCell(assignment, name, template, cell), grades))
                    self._questions[assignment, name] = questions[-1]
            for student in sorted({student for question in questions for student in question.grades}):
                answers = self._extract_answers([question.cell for question in questions], student)
                for question, answer in zip(questions, answers, strict=True):
                    grade = question.grades.get(student)
                    if grade and (answer.parts or grade.auto_score is None or grade.manual_score is not None):
                        response = Response(student, self._names[student], answer.digest, answer.source_digest)
                        question.responses.append(response)
                        self._locations[response.digest] = question.cell, student

    def _read_grades(self, notebook: Any, grade_id: str) -> dict[str, _StoredGrade]:
        def select_rows(model: Any, cells: list[Any], *columns: Any) -> dict[str, Any]:
            query = (
                self._database.query(SubmittedAssignment.student_id, model.id, *columns)
                .join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
                .join(model, model.notebook_id == SubmittedNotebook.id)
                .filter(model.cell_id.in_([cell.id for cell in cells + notebook.task_cells if cell.name == grade_id]))
            )
            return {student: values for student, *values in query}

        comments = select_rows(Comment, notebook.solution_cells, Comment.manual_comment)
        rows = select_rows(Grade, notebook.grade_cells, Grade.auto_score, Grade.manual_score, Grade.needs_manual_grade)
        grades = {}
        for student, (row_id, auto_score, manual_score, needs_manual_grade) in rows.items():
            comment_id, comment = comments.get(student, (None, None))
            grades[student] = _StoredGrade(
                row_id, comment_id, auto_score, manual_score, comment or "", needs_manual_grade
            )
        return grades

    def _extract_answers(self, cells: list[ManualCell], student: str) -> list[Answer]:
        """Return the student's answer to each of `cells`, which are in one notebook."""
        directory = self._course.get_directory("autograded", student, cells[0].question.assignment)
        path = directory / f"{cells[0].template.name}.ipynb"
        try:
            notebook = json.loads(path.read_bytes())
            return [cell.extract_answer(notebook, partial(_read_image, directory)) for cell in cells]
        except FileNotFoundError:
            return [Answer(cell.question, []) for cell in cells]
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Autograde this submission again.") from None

    def _import_grades(self, question: _CourseQuestion, marks: QuestionMarks) -> None:
        """Reconcile `marks` with the gradebook. A score from the formgrader becomes a mark for that student alone."""
        index = MarkIndex(marks)
        new_marks: StudentMarks = {}
        for response in question.responses:
            student, stored = response.student, question.grades[response.student]
            student_key = hash_texts([response.digest, student])
            self._locations[student_key] = question.cell, student
            key = (
                student_key
                if student_key in marks.marks
                else index.resolve_key(response.digest, response.source_digest)
            )
            mark, previous = marks.marks.get(key, Mark()), index.get_latest_mark(student)
            score, feedback = marks.compute_score(mark), marks.format_feedback(mark)
            was_marked_here = student in mark.students
            is_outdated = (
                stored.manual_score is not None
                and not was_marked_here
                and (stored.needs_manual_grade or marks.compute_score(previous) == stored.manual_score)
            )
            imported = Mark(score=stored.manual_score, comment=stored.comment, students=[student])
            if is_outdated or not (was_marked_here or stored.comment or stored.manual_score is not None):
                if is_outdated and not previous:
                    marks.marks[hash_texts(["earlier", student])] = imported
                if score is not None:  # another student's identical answer has a mark
                    new_marks[student] = score, feedback
                    mark.students.append(student)
            elif stored.manual_score != score or (stored.comment_id and stored.comment.split() != feedback.split()):
                imported.revision = marks.get_next_revision()
                key, marks.marks[student_key] = student_key, imported
            if key == student_key:
                response.digest, response.source_digest = student_key, ""
        self.export_marks(question.cell.question, {}, new_marks)


def _format_comment(feedback: str) -> str:
    """Return `feedback` with Markdown line breaks, since nbgrader renders comments as Markdown."""
    return "  \n".join(line.rstrip() for line in feedback.split("\n"))


def _read_image(directory: Path, name: str) -> bytes | None:
    with suppress(UnreadableFileError, OSError, ValueError):
        if (path := (directory / name).resolve()).is_relative_to(directory.resolve()):
            return read_file(path)
    return None
