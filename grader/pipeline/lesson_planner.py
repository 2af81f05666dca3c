"""Select each student's files for a course's lessons, and turn their evaluations into results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

from grader.course.assignment import Assignment
from grader.course.handout import build_module_layouts
from grader.models.evaluation import Evaluation
from grader.models.results import FileRecord, SubmissionResult
from grader.models.source import extract_excerpts
from grader.models.submission import Submission, SubmissionBatch
from grader.pipeline.jobs import LessonJob
from grader.pipeline.scheduler import Plan
from grader.pipeline.sinks import GradedSubmission
from grader.submissions.selection import SelectedSubmission, select_files
lazy from grader.pipeline.manual_questions import ManualQuestionPlanner


@dataclass
class LessonPlanner:
    """Recognises each submission's assignments by the names that its files define."""

    assignments: Mapping[str, Assignment]
    collects_answers: bool = False  # to manually marked questions; otherwise the results omit those questions

    def plan_batch(self, batch: SubmissionBatch, file_records: list[FileRecord]) -> Iterator[Plan]:
        exercises = {name: assignment.exercises for name, assignment in self.assignments.items()}
        layouts = build_module_layouts(self.assignments.values())
        get_manual_planner = cache(lambda assignment: ManualQuestionPlanner(assignment))
        submitted_names, unidentified = set(), []
        for submission in batch.submissions:
            selections, submission_records = select_files(submission, exercises, layouts)
            file_records += submission_records
            for selected in selections:
                if selected.assignment:
                    submitted_names.add(selected.assignment)
                    assignment = self.assignments[selected.assignment]
                    plan = create_plan(submission, selected, assignment)
                    if self.collects_answers and assignment.manual_questions and selected.source:
                        plan = get_manual_planner(assignment).extend_plan(plan, selected)
                    yield plan
                else:
                    unidentified.append((submission, selected))
        for submission, selected in unidentified:  # reported under the assignments that the other students submitted
            for name in sorted(submitted_names or self.assignments):
                yield create_plan(submission, selected, self.assignments[name])


def create_plan(submission: Submission, selected: SelectedSubmission, assignment: Assignment) -> Plan:
    """Return the plan that evaluates the `selected` source, if it has one, against `assignment`."""
    build = partial(build_result, submission, selected, assignment.name, assignment.points)
    if not selected.source:
        return Plan([], partial(build, Evaluation([])))
    return Plan([LessonJob.create(assignment, selected.source)], build)


def build_result(
    submission: Submission, selected: SelectedSubmission, assignment_name: str, max_score: float, evaluation: Evaluation
) -> GradedSubmission:
    """Combine `evaluation` with what is known of the submitted files."""
    result = SubmissionResult(
        student=submission.student,
        name=submission.name,
        assignment=assignment_name,
        score=evaluation.score,
        raw_score=evaluation.score,
        max_score=max_score,
        status="grader_error" if evaluation.failed else "graded" if evaluation.exercises else "unreadable",
        file=selected.path,
        submitted=selected.attempt.time if selected.attempt else None,
        marked_late=bool(selected.attempt and selected.attempt.marked_late),
        repairs=selected.repairs + evaluation.repairs,
        attention=selected.attention + evaluation.attention,
        exercises=evaluation.exercises,
    )
    if result.status == "unreadable":
        result.repairs = [*result.attention]  # the student is told the cause too
    if result.is_blank:
        result.attention.append("Nothing is attempted. Was the right file handed in?")
    if any(exercise.status == "over_limit" for exercise in result.exercises):
        result.attention.append("An answer hit a limit.")
    code = {name: extract_excerpts(selected.source, spans) for name, spans in evaluation.code.items()}
    return GradedSubmission(result, code)
