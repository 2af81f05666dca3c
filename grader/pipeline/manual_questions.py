"""Extend a lesson's grading plan with the answers to its manually marked questions."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from msgspec import structs

from grader.course.assignment import Assignment
from grader.course.exercises import ManualQuestion
from grader.course.handout import CHECKER_TAG
from grader.course.lesson import CellKind
from grader.exceptions import UnreadableFileError
from grader.models.answers import Answer, Part, Question, hash_texts, limit_parts
from grader.models.evaluation import Evaluation
from grader.models.notebooks import CellOutput, CodeCell, NotebookSource
from grader.models.results import NOT_ATTEMPTED, ExerciseResult
from grader.models.source import Cell, Source, extract_excerpts
from grader.models.submission import File
from grader.parsing.cell_parts import convert_markdown, convert_outputs
from grader.parsing.documents import Block, read_blocks
from grader.pipeline.jobs import AnswerJob
from grader.pipeline.scheduler import Plan
from grader.pipeline.sinks import GradedSubmission
from grader.submissions.manual_answers import AnswerLocation, AnswerLocator
from grader.submissions.selection import SelectedSubmission

type Outputs = dict[int, list[CellOutput]]  # by block index

# Seeds make equal code draw equal figures. A figure that a script only saves to a file is displayed too.
_PRELUDE = """\
def _prepare():
    import random, numpy
    random.seed(0)
    numpy.random.seed(0)
    import matplotlib.figure, matplotlib.pyplot
    matplotlib.use = lambda *args, **kwargs: None
    save = matplotlib.figure.Figure.savefig
    matplotlib.figure.Figure.savefig = lambda self, *args, **kwargs: (save(self, *args, **kwargs), display(self))[0]
_prepare()
"""


class ManualQuestionPlanner:
    """Plans the extraction of answers for one assignment."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._locator = assignment, AnswerLocator(assignment)
        self._questions = {name: _describe_question(assignment, q) for name, q in assignment.manual_questions.items()}
        self._check_code = {exercise.check.text for exercise in assignment.exercises.values()}
        self._is_model_planned = False

    def extend_plan(self, plan: Plan, selected: SelectedSubmission) -> Plan:
        """Return a lesson's `plan`, with the jobs that run the answers, and with a result that includes them."""
        files = {file.path: file for file in selected.attempt.files} if selected.attempt else {}
        graded_file = files[selected.path]
        blocks, locations = self._locator.locate_answers(read_blocks(graded_file.read()))
        last_index = max((i for name in self._list_code_questions() for i in locations[name].indices), default=-1)
        code = {index: block.text for index, block in enumerate(blocks[: last_index + 1]) if self._is_run(block)}
        jobs = [self._create_job(list(code.values()), selected.source)] if code else []
        has_model_job = bool(self._list_code_questions()) and not self._is_model_planned
        if has_model_job:
            self._is_model_planned = True
            jobs.append(self._create_job(self._list_reference_code(), self._assignment.build_reference_source()))
        read_file = partial(_read_neighbor, graded_file, list(files.values()))

        def build_result(evaluation: Evaluation, *runs: Evaluation) -> GradedSubmission:
            if has_model_job:
                self._add_model_outputs(runs[-1])
            if not evaluation.exercises:
                return plan.build_result(evaluation)
            outputs = dict(zip(code, _get_outputs(runs[0]), strict=False)) if code else {}
            answers = {
                name: self._build_answer(name, blocks, location, outputs, read_file)
                for name, location in locations.items()
            }
            graded = plan.build_result(self._add_results(evaluation, answers))
            graded.result.attention += [line for run in runs for line in run.attention]
            for name, answer in answers.items():
                text = "\n\n".join(part.text for part in answer.parts if part.kind in ("markdown", "code"))
                graded.code[name] = extract_excerpts((Cell("", 0, text),), [(0, 1, text.count("\n") + 1)] * bool(text))
            return graded._replace(answers=list(answers.values()))

        return Plan([*plan.jobs, *jobs], build_result)

    def _is_run(self, block: Block) -> bool:
        is_self_check = CHECKER_TAG in block.tags or block.text in self._check_code
        return bool(block.text.strip()) and not (block.is_prose or is_self_check)

    def _list_code_questions(self) -> list[str]:
        return [name for name, question in self._assignment.manual_questions.items() if question.is_code]

    def _list_reference_code(self) -> list[str]:
        return [cell.text for cell in self._assignment.build_reference_source() if not cell.module]

    def _create_job(self, code: list[str], source: Source) -> AnswerJob:
        """Return a job that runs `code`, beside the helper modules and data files of `source`."""
        directory = PurePosixPath(source[0].file).parent
        files = {
            path.relative_to(directory).as_posix(): cell.text.encode() if cell.content is None else cell.content
            for cell in source
            if (cell.module or cell.content is not None)
            and (path := PurePosixPath(cell.file)).is_relative_to(directory)
        }
        cells = [CodeCell(text) for text in (_PRELUDE, *code)]
        return AnswerJob.create(self._assignment, NotebookSource({"": cells}, files))

    def _add_model_outputs(self, run: Evaluation) -> None:
        outputs = dict(zip(self._list_reference_code(), _get_outputs(run), strict=False))
        for name in self._list_code_questions():
            cell_outputs = outputs.get(self._assignment.manual_questions[name].answer.text, [])
            self._questions[name].model_answer += convert_outputs(cell_outputs)

    def _build_answer(
        self,
        name: str,
        blocks: list[Block],
        location: AnswerLocation,
        outputs: Outputs,
        read_file: Callable[[str], bytes | None],
    ) -> Answer:
        question, is_code = self._questions[name], self._assignment.manual_questions[name].is_code
        if not location.indices:
            return Answer(question, [])

        def iterate_parts() -> Iterator[Part]:
            yield Part("note", location.note)
            for index in location.indices:
                block = blocks[index]
                if block.is_prose or not (is_code or block.number):  # a script's prose can be in any comment
                    yield from convert_markdown(block.prose, block.attachments, read_file)
                else:
                    yield Part("code", block.text)
                    yield from convert_outputs(outputs.get(index, []) if is_code else [])

        parts = limit_parts(iterate_parts())
        if not any(part.kind == "code" for part in parts) or not is_code:
            return Answer(question, parts)
        if not outputs:
            return Answer(question, [*parts, Part("note", "The grader could not run this code. Grade again.")])
        if any(part.kind == "error" for part in parts):
            return Answer(question, [*parts, *limit_parts(_describe_earlier_errors(outputs, location.indices[0]))])
        return Answer(question, parts, hash_texts(block.text for block in blocks[: location.indices[-1] + 1]))

    def _add_results(self, evaluation: Evaluation, answers: dict[str, Answer]) -> Evaluation:
        results = {exercise.name: exercise for exercise in evaluation.exercises}
        for name, answer in answers.items():
            max_score = answer.question.max_score
            results[name] = (
                ExerciseResult(name, None, max_score, "unmarked", "", is_manual=True)
                if answer.parts
                else ExerciseResult(name, 0.0, max_score, "not_attempted", NOT_ATTEMPTED, is_manual=True)
            )
        return structs.replace(evaluation, exercises=[results[name] for name in self._assignment.questions])


def _describe_question(assignment: Assignment, question: ManualQuestion) -> Question:
    """Return the question as the marker sees it. Without a prompt of its own, it takes the preceding Markdown cell."""
    previous_cells = assignment.cells[: assignment.cells.index(question.answer)][-1:]
    prompt = question.prompt or "".join(cell.text for cell in previous_cells if cell.kind is CellKind.MARKDOWN)
    model_answer = Part("code" if question.is_code else "markdown", question.model_answer)
    return Question(assignment.name, question.name, question.points, [Part("markdown", prompt)], [model_answer])


def _get_outputs(run: Evaluation) -> list[list[CellOutput]]:
    """Return the outputs of each cell after the prelude, or none if the grader failed."""
    return run.notebook_output.cell_outputs[""][1:] if run.notebook_output else []


def _describe_earlier_errors(outputs: Outputs, answer_index: int) -> Iterator[Part]:
    earlier_outputs = (output for index in outputs if index < answer_index for output in outputs[index])
    for part in convert_outputs(output for output in earlier_outputs if output["output_type"] == "error"):
        yield Part("note", f"An earlier cell failed with {part.text}")


def _read_neighbor(graded_file: File, files: list[File], name: str) -> bytes | None:
    """Return the submitted file that `name` refers to in `graded_file`. Platforms may have dropped its directory."""
    path, basename = str(PurePosixPath(graded_file.name).parent / name), re.split(r"[/\\]", name)[-1]
    for file in sorted(files, key=lambda file: file.name != path):
        if PurePosixPath(file.name).name == basename:
            with suppress(UnreadableFileError):
                return file.read()
    return None
