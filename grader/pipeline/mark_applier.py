"""Apply the stored marks to each result, and store the answers for `grade mark`."""

import os
import shlex
from pathlib import Path

from grader.models.answers import EMPTY_ANSWER_NOTE, Answer
from grader.models.results import GradingReport, SubmissionResult, sum_scores
from grader.pipeline.sinks import GradedSubmission, ResultSink
from grader.scoring.answer_store import AnswerIndex, AnswerStore, QuestionResponses, Response
from grader.scoring.marks import MarkIndex, MarksFile, QuestionMarks, load_marks


class MarkApplier(ResultSink):
    """It precedes the ScoreAdjuster, because marks are part of the raw score."""

    def __init__(
        self, output_directory: Path | None, submissions_path: Path, assignment_names: tuple[str, ...]
    ) -> None:
        """Without an `output_directory` there are no marks, and nothing is stored."""
        self._directory, self._submissions_path, self._names = output_directory, submissions_path, assignment_names
        self._marks_file = load_marks(output_directory) if output_directory else MarksFile(1, {})
        self._questions: dict[tuple[str, str], tuple[QuestionResponses, QuestionMarks, MarkIndex]] = {}
        self._unmarked: set[tuple[str, str, str]] = set()  # by student, assignment and question

    def add(self, graded: GradedSubmission) -> None:
        result = graded.result
        if not any(exercise.is_manual for exercise in result.exercises):
            return
        automatic_exercises = [exercise for exercise in result.exercises if not exercise.is_manual]
        result.automatic_score = sum_scores(automatic_exercises) if automatic_exercises else 0.0
        if result.status == "graded" and result.score is None:
            result.status = "unmarked"
        for answer in graded.answers:
            self._apply_mark(result, answer)

    def finish(self, report: GradingReport) -> list[str]:
        if not self._directory:
            return []
        # What the adjustments sheet has scored needs no mark.
        settled = self._unmarked.intersection(
            (result.student, result.assignment, exercise.name)
            for result in report.submissions
            for exercise in result.exercises
            if exercise.score is not None or result.score is not None
        )
        entries = [self._questions[key][0] for key in sorted(self._questions, key=lambda key: key[0])]
        for entry in entries:
            assignment, name = entry.question.assignment, entry.question.name
            responses = (r for r in entry.responses if (r.student, assignment, name) not in settled)
            entry.responses = sorted(responses, key=lambda response: response.student)
        path = os.path.relpath(self._submissions_path.resolve(), self._directory.resolve())
        AnswerStore(self._directory).write_index(AnswerIndex(entries, path, self._names))
        count = len(self._unmarked - settled)
        return [f"Answers to mark: {count}. Run `grade mark {shlex.quote(str(self._directory))}`."] if count else []

    def _apply_mark(self, result: SubmissionResult, answer: Answer) -> None:
        question = answer.question
        if (question.assignment, question.name) not in self._questions:
            marks = self._marks_file.get_question_marks(question)
            self._questions[question.assignment, question.name] = QuestionResponses(question), marks, MarkIndex(marks)
        entry, marks, index = self._questions[question.assignment, question.name]
        [exercise] = (exercise for exercise in result.exercises if exercise.name == question.name)
        needs_mark = exercise.status == "unmarked"
        if needs_mark:
            digest = answer.digest
            entry.responses.append(Response(result.student, result.name, digest, answer.source_digest))
            if self._directory:
                AnswerStore(self._directory).write_answer(digest, answer.parts or [EMPTY_ANSWER_NOTE])
            mark = marks.marks.get(index.resolve_key(digest, answer.source_digest))
            if mark and (score := marks.compute_score(mark)) is not None:
                result.set_mark(exercise, score, marks.format_feedback(mark))
                return
            self._unmarked.add((result.student, question.assignment, question.name))
        if previous := index.get_latest_mark(result.student):
            consequence = "Mark it again." if needs_mark else "It is now empty, and gets 0."
            result.attention.append(
                f"The answer to `{question.name}` has changed since it was given "
                f"{marks.compute_score(previous):g}/{question.max_score:g}. {consequence}"
            )
