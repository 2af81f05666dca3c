"""Combine a submission's evaluations into one result, and into the notebooks that nbgrader's tools display."""

from dataclasses import dataclass, field
from typing import Any

import nbformat

from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.cell_ids import NOTES_ID, PROGRESS_ID, SCORE_PREFIX
from grader.integrations.nbgrader.cell_scores import build_cell_scores, collapse_checker_cell
from grader.integrations.nbgrader.sanitize import RestoredCell, RestoredNotebook, render_cell
from grader.integrations.nbgrader.support.grader_cells import NOT_GRADED
from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.models.evaluation import Evaluation
from grader.models.notebooks import AutogradedNotebook, AutogradedSubmission, CellOutput, NotebookOutput
from grader.models.results import NOT_ATTEMPTED, ExerciseResult, SubmissionResult
from grader.models.source import MAX_EXCERPT_CHARACTERS, Cell, Excerpt
from grader.models.submission import Submission
from grader.pipeline.lesson_planner import build_result
from grader.pipeline.scheduler import Plan
from grader.pipeline.sinks import GradedSubmission
from grader.submissions.selection import SelectedSubmission

UNMARKED_MESSAGE = "Your instructor marks this by hand."


@dataclass
class ResultBuilder:
    """The planner fills in the fields, and the scheduler calls `build_result`."""

    assignment: CourseAssignment
    submission: Submission
    selected: SelectedSubmission
    lesson_plan: Plan | None = None
    notebooks: dict[NotebookTemplate, RestoredNotebook] = field(default_factory=dict)
    omitted_templates: set[NotebookTemplate] = field(default_factory=set)  # any other absent notebook is unreadable
    files: dict[str, bytes] = field(default_factory=dict)
    digest: str = ""

    def build_result(self, *evaluations: Evaluation) -> GradedSubmission:
        """`evaluations` are those of the lesson's jobs, and then that of the notebooks' run, if there is one."""
        lesson_count = len(self.lesson_plan.jobs) if self.lesson_plan else 0
        [evaluation] = evaluations[lesson_count:] or [Evaluation([])]
        if self.lesson_plan:
            graded = self.lesson_plan.build_result(*evaluations[:lesson_count])
            lesson_notes, lesson_scores = build_cell_scores(graded.result)
        else:
            graded = build_result(self.submission, self.selected, self.assignment.name, 0, Evaluation([]))
            graded.result.repairs = []
            lesson_notes, lesson_scores = "", {}
        result = graded.result
        exercises = self._collect_exercises([*result.exercises, *evaluation.exercises])
        self._update_result(result, evaluation, exercises)
        for name, code in self._extract_answers().items():
            graded.code.setdefault(name, code)

        texts = {NOTES_ID: lesson_notes, **{SCORE_PREFIX + name: text for name, (_, text) in lesson_scores.items()}}
        output = evaluation.notebook_output or NotebookOutput({}, {})
        notebooks = {
            template.name: self._build_notebook(template, exercises, output.cell_outputs.get(template.name), texts)
            for template in self.assignment.templates
        }
        files = {name: content for name, content in (self.files | output.files).items() if not name.endswith(".ipynb")}
        answers = [
            manual.extract_answer(content, files.get)
            for manual in self.assignment.manual_cells
            if manual.template in self.notebooks and (content := notebooks[manual.template.name].content)
        ]
        return graded._replace(answers=answers, autograded=AutogradedSubmission(notebooks, files, self.digest))

    def _collect_exercises(self, evaluated: list[ExerciseResult]) -> dict[TemplateCell, ExerciseResult]:
        """Return a result for every graded cell, except the two that only carry a lesson's notes."""
        by_name = {exercise.name: exercise for exercise in evaluated}
        exercises = {}
        for template in self.assignment.templates:
            notebook = self.notebooks.get(template)
            unanswered = _find_unanswered_cells(notebook.cells, template) if notebook else set()
            for cell in template.cells:
                if cell.points is None or (template.is_lesson and cell.grade_id in (NOTES_ID, PROGRESS_ID)):
                    continue
                name = self.assignment.graded_cells[cell]
                if cell.is_test and name in by_name:
                    exercises[cell] = by_name[name]
                elif cell in unanswered or template in self.omitted_templates:
                    exercises[cell] = ExerciseResult(name, 0.0, cell.points, "not_attempted", NOT_ATTEMPTED)
                elif cell.is_manual and notebook:
                    exercises[cell] = ExerciseResult(name, None, cell.points, "unmarked", UNMARKED_MESSAGE)
                else:
                    exercises[cell] = ExerciseResult(name, None, cell.points, "grader_error", NOT_GRADED)
                exercises[cell].is_manual = cell.is_manual
        return exercises

    def _update_result(
        self, result: SubmissionResult, evaluation: Evaluation, exercises: dict[TemplateCell, ExerciseResult]
    ) -> None:
        templates = self.assignment.templates
        is_readable = all(template in self.notebooks or template in self.omitted_templates for template in templates)
        is_readable &= not self.lesson_plan or result.status != "unreadable"
        statuses = {exercise.status for exercise in exercises.values()}
        if not is_readable:
            result.status = "unreadable"
        elif "grader_error" in statuses:
            result.status = "grader_error"
        else:
            result.status = "unmarked" if "unmarked" in statuses else "graded"
        result.exercises = list(exercises.values()) if self.notebooks else []
        result.max_score = self.assignment.points
        total = round(sum(exercise.score or 0 for exercise in exercises.values()), 6)
        result.score = result.raw_score = total if result.status == "graded" else None
        has_manual_cells = any(cell.is_manual for cell in exercises)
        result.automatic_score = total if has_manual_cells and result.status in ("graded", "unmarked") else None

        repairs, attention = [*result.repairs, *self.selected.repairs], [*result.attention, *self.selected.attention]
        if not is_readable:
            repairs += self.selected.attention  # the student is told the cause too
        for template, notebook in self.notebooks.items():
            prefix = f"{template.name}.ipynb: " * (len(templates) > 1)
            # A lesson's exercises are found by name, so changes to its cells do not matter.
            repairs += [prefix + line for line in notebook.repairs if not template.is_lesson]
            attention += [prefix + line for line in notebook.attention]
            if not template.is_python:
                attention.append(
                    f"{template.name}.ipynb needs a kernel for {template.language}, and only Python is run."
                )
        # A task has no answer cell, so it needs a mark even in an untouched notebook.
        is_blank = {item.status for cell, item in exercises.items() if not cell.is_task} == {"not_attempted"}
        if is_blank and self.notebooks and not self.lesson_plan:
            attention.append("Nothing is attempted. Was the right file handed in?")
        result.repairs = list(dict.fromkeys(repairs))
        result.attention = list(dict.fromkeys(attention + evaluation.attention))

    def _extract_answers(self) -> dict[str, list[Excerpt]]:
        """Return the code of each manually marked cell, and for each test that of the answer cells before it."""
        answers = {}
        for template, notebook in self.notebooks.items():
            excerpts: list[Excerpt] = []
            follows_test = False
            for number, cell in enumerate(notebook.cells, 1):
                original = cell.template
                if (
                    not original
                    or cell.is_missing
                    or cell.cell_type != "code"
                    or template.is_scored_by_lesson(original)
                ):
                    continue
                if original.is_answer:
                    text = cell.source[:MAX_EXCERPT_CHARACTERS]
                    excerpt = Excerpt(Cell(f"{template.name}.ipynb", number, text), 1, text)
                    excerpts, follows_test = [*([] if follows_test else excerpts), excerpt], False
                    if original.is_manual:
                        answers[self.assignment.graded_cells[original]] = [excerpt]
                elif original.is_test and excerpts:
                    answers[self.assignment.graded_cells[original]], follows_test = excerpts, True
        return answers

    def _build_notebook(
        self,
        template: NotebookTemplate,
        exercises: dict[TemplateCell, ExerciseResult],
        cell_outputs: list[list[CellOutput]] | None,
        lesson_texts: dict[str, str],
    ) -> AutogradedNotebook:
        scores = {
            cell.grade_id: exercises[cell].score if cell in exercises else 0.0
            for cell in template.cells
            if cell.points is not None
        }
        if template in self.omitted_templates:
            return AutogradedNotebook(None, scores, set())
        cells = self.notebooks[template].cells if template in self.notebooks else _build_placeholder_cells(template)
        remaining_outputs = enumerate(cell_outputs or (), 1)
        rendered_cells = []
        for cell in cells:
            rendered_cells.append(content := render_cell(cell))
            if cell_outputs and self.assignment.is_run(template, cell):
                content["execution_count"], outputs = next(remaining_outputs)
                content["outputs"] = self._limit_outputs(outputs)
            elif cell.template and template.is_scored_by_lesson(cell.template):
                text = lesson_texts.get(cell.template.grade_id, NOT_GRADED * bool(cell.template.points)).rstrip()
                content["outputs"] = [{"output_type": "stream", "name": "stdout", "text": f"{text}\n"}] if text else []
            if template.is_lesson and not cell.template:
                content["source"] = collapse_checker_cell(content["source"])
        notebook = self.assignment.render_notebook(template, rendered_cells)
        course = self.assignment.course
        if steps := course.extra_autograde_steps:
            notebook = course.apply_steps(steps, notebook, self.assignment.name, template.name, self.submission.student)
        unanswered_ids = {cell.grade_id for cell in _find_unanswered_cells(cells, template)}
        return AutogradedNotebook(notebook, scores, unanswered_ids)

    def _limit_outputs(self, outputs: list[CellOutput]) -> list[Any]:
        """Truncate long streams and tracebacks as the course's LimitOutput does."""
        if not any(output["output_type"] in ("stream", "error") for output in outputs):
            return outputs
        cell = nbformat.from_dict({"cell_type": "code", "outputs": outputs})
        return list(self.assignment.course.output_limiter.preprocess_cell(cell, {}, 0)[0].outputs)


def _find_unanswered_cells(cells: list[RestoredCell], template: NotebookTemplate) -> set[TemplateCell]:
    """Return the untouched answer cells, except manual ones that the student answered in an adjacent cell."""
    cells = [cell for cell in cells if cell.template or cell.source.strip()]
    is_added = [not cell.template and cell.source.strip() not in template.released_texts for cell in cells]
    return {
        cell.template
        for index, cell in enumerate(cells)
        if cell.template
        and cell.is_unanswered
        and not (cell.template.is_manual and any(is_added[max(index - 1, 0) : index + 2]))
    }


def _build_placeholder_cells(template: NotebookTemplate) -> list[RestoredCell]:
    """Return a notebook for unreadable work: the graded cells, so that the formgrader can take manual scores."""
    graded_cells = [cell for cell in template.cells if cell.points is not None]
    cells = [RestoredCell(cell.cell_type, cell.released_source, cell, is_missing=True) for cell in graded_cells]
    return [RestoredCell("markdown", NOT_GRADED), *cells]
