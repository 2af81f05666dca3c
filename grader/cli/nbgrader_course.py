"""Grade an nbgrader course directory: all of it for `grade DIR`, or one student's work for a hidden cell."""

from collections.abc import Collection, Sequence
from pathlib import Path

import click

from grader.cli.options import DEFAULT_OUTPUT_DIRECTORY
from grader.exceptions import GraderError, InputError
from grader.integrations.lms.gradebook import LmsGradebook
from grader.integrations.lms.uploads import UploadWriter
from grader.integrations.nbgrader.cell_scores import CellScores, build_cell_scores
from grader.integrations.nbgrader.directory import load_lesson, load_submission
from grader.isolation.config import get_native_backend
from grader.models.results import GradingReport
from grader.models.submission import Layout, SubmissionBatch
from grader.pipeline.batch_survey import BatchSurvey
from grader.pipeline.lesson_planner import LessonPlanner
from grader.pipeline.output_directory import ReportWriter, check_output_directory
from grader.pipeline.remembered_options import OptionRecorder, OptionStore
from grader.pipeline.runner import ExecutionOptions, GradingTask, run_grading
from grader.reports.terminal import format_discovery, format_summary
from grader.scoring.options import ScoringOptions
from grader.utils.text import replace_control_characters
lazy from grader.integrations.nbgrader.assignment import CourseAssignment
lazy from grader.integrations.nbgrader.course import NbgraderCourse, open_course
lazy from grader.integrations.nbgrader.gradebook import GradebookWriter
lazy from grader.integrations.nbgrader.gradebook_rows import GradebookRows
lazy from grader.integrations.nbgrader.initialize import is_enabled, write_support_files
lazy from grader.integrations.nbgrader.planner import CoursePlanner


def grade_course(
    root: Path,
    output_directory: Path | None,
    execution_options: ExecutionOptions,
    given: ScoringOptions,
    forgotten: Collection[str] = (),
) -> GradingReport:
    """Grade what is in the course's `submitted` directory, fill its gradebook, and print the summary."""
    if (given.due, given.late_penalty, given.adjustments) != (None, None, None):
        raise InputError(
            f"{root} is an nbgrader course, so --due, --late-penalty and --adjustments do not apply. Use `nbgrader db "
            "assignment add NAME --duedate`, its late-penalty plugin, and the formgrader's extensions and marks."
        )
    directory = output_directory or DEFAULT_OUTPUT_DIRECTORY
    with open_course(root) as course:
        if directory.resolve() == course.root or any(
            map(directory.resolve().is_relative_to, course.get_step_directories())
        ):
            raise InputError(f"{directory} is one of nbgrader's own directories. Choose another --out.")
        check_output_directory(directory, given.sheets)
        batches = load_batches(course, given.names)
        survey = BatchSurvey((item.student, name, True) for name in batches for item in batches[name].submissions)
        resolved = OptionStore(directory).resolve(given, [*forgotten, "due", "adjustments"], lambda: survey)
        options = resolved.shared
        options.check_column()
        submissions = {item.student: item for batch in batches.values() for item in batch.submissions}
        whole_class = SubmissionBatch(Layout.NBGRADER, [*submissions.values()])
        sheet = LmsGradebook.load(options.gradebook, options.column, whole_class) if options.gradebook else None
        assignments, errors = load_course_assignments(course, [*batches], options.course)
        click.echo(format_discovery(len(submissions), root, Layout.NBGRADER))
        for note in resolved.notes:
            click.echo(replace_control_characters(note))

        rows = GradebookRows(course.gradebook)
        tasks = [
            GradingTask(batches[name], CoursePlanner({name: assignment}), [GradebookWriter(assignment, rows)])
            for name, assignment in assignments.items()
        ]
        report_writer = ReportWriter(directory, UploadWriter(whole_class, sheet, directory, options.names))
        hidden_paths = [path for assignment in assignments.values() for path in assignment.get_private_paths()]
        sinks = [OptionRecorder(directory, resolved), report_writer]
        report, notes = run_grading(tasks, execution_options, sinks, directory, hidden_paths)
        notes += [note for assignment in assignments.values() for note in _describe_assignment(assignment)]
        notes += _update_hooks(root)
        notes.append("Filled the gradebook and autograded/. Next: nbgrader generate_feedback NAME --force")
        click.echo(format_summary(report, report_writer.previous_scores, notes))
    if errors:
        raise GraderError("\n".join(errors))
    return report


def load_course_assignments(
    course: NbgraderCourse, names: Sequence[str], lesson_course: Path | None = None, is_required: bool = True
) -> tuple[dict[str, CourseAssignment], list[str]]:
    """Return the assignments that can be loaded, and an error for each other.

    If `is_required` and none can be loaded, raise InputError.
    """
    assignments, errors = {}, []
    for name in names:
        try:
            assignments[name] = CourseAssignment(course, name, lesson_course)
        except InputError as error:
            errors.append(f"{name} cannot be graded. {error}")
    if is_required and not assignments:
        raise InputError("\n".join(errors))
    return assignments, errors


def evaluate_working_directory(root: Path, name: str) -> tuple[str, CellScores]:
    """Evaluate the lesson `name` in the working directory, where nbgrader has started a kernel."""
    directory = Path.cwd()
    student = directory.parent.name
    # In its copy, nbgrader has rewritten cells and omitted notebooks that it does not know.
    if directory.parent.parent.name == "autograded" and (root / "submitted" / student / name).is_dir():
        directory = root / "submitted" / student / name
    batch = SubmissionBatch(Layout.NBGRADER, [load_submission(directory, student, f"{student}/{name}", [])])
    try:
        options = ExecutionOptions(1, get_native_backend())
    except GraderError:
        options = ExecutionOptions(1, "none")  # the kernel runs the same code unconfined
    task = GradingTask(batch, LessonPlanner({name: load_lesson(root, name)}))
    [result] = run_grading([task], options, hidden_paths=[root]).report.submissions
    return build_cell_scores(result)


def load_batches(course: NbgraderCourse, selected_names: Sequence[str]) -> dict[str, SubmissionBatch]:
    """Return the submissions to each selected assignment that has any."""
    names = course.select_assignments(selected_names)
    batches = {name: batch for name in names if (batch := course.load_submissions(name)).submissions}
    if not batches:
        raise InputError(f"Nothing is submitted for {', '.join(names)}. Run `nbgrader collect NAME` in {course.root}.")
    return batches


def _describe_assignment(assignment: CourseAssignment) -> list[str]:
    if assignment.was_generated:
        return [f"{assignment.name} was not in the gradebook, so it was entered from {assignment.directory}."]
    if outdated_ids := assignment.find_outdated_cells():
        return [
            f"{assignment.name}: the gradebook's tests were used, and the source differs in {', '.join(outdated_ids)}. "
            f"To use the source's, run `nbgrader generate_assignment {assignment.name} --force` and grade again."
        ]
    return []


def _update_hooks(root: Path) -> list[str]:
    if not is_enabled(root):
        return [
            "`nbgrader autograde` and the formgrader's button are unconfined here, and `nbgrader export` shows "
            f"ungraded work as 0. To change both: grade nbgrader enable {root}"
        ]
    return ["Updated the hooks in grader_support/ to this release."] if write_support_files(root) else []
