"""`grade similarity`: compare a class's submissions with each other."""

import os
from pathlib import Path

import click

from grader.cli.options import (
    DEFAULT_OUTPUT_DIRECTORY,
    course_option,
    jobs_option,
    output_option,
    sandbox_option,
    verbose_option,
)
lazy from grader.cli.catalog import create_code_reader
lazy from grader.cli.nbgrader_course import load_batches, load_course_assignments
lazy from grader.cli.submission_batch import check_separate, load_candidate_assignments
lazy from grader.integrations.lms.platforms import PLATFORMS
lazy from grader.integrations.nbgrader.course import open_course
lazy from grader.integrations.nbgrader.directory import is_course_directory
lazy from grader.isolation.config import IsolationConfig, get_native_backend
lazy from grader.models.submission import SubmissionBatch
lazy from grader.pipeline.remembered_options import OptionStore
lazy from grader.pipeline.similarity_runner import CodeReader, run_comparison
lazy from grader.reports.similarity import format_similarity_summary
lazy from grader.scoring.options import ScoringOptions
lazy from grader.submissions.discovery import discover_submissions


@click.command("similarity", short_help="Find submissions that may be copies of each other.")
@click.argument("path", type=click.Path(path_type=Path))
@output_option
@jobs_option
@course_option
@click.option("--assignment", "names", multiple=True, metavar="NAME", help="Compare only this one. May be repeated.")
@sandbox_option
@verbose_option
def similarity_command(
    path: Path,
    output_directory: Path | None,
    jobs: int | None,
    course: Path | None,
    names: tuple[str, ...],
    no_sandbox: bool,
) -> None:
    """Compare the submissions in PATH, which is anything that `grade` accepts. No grade changes.

    It writes similarity.csv and similarity.html. If the output directory holds this class's grades, shared mistakes
    count as evidence too.
    """
    directory = output_directory or DEFAULT_OUTPUT_DIRECTORY
    if is_course_directory(path):
        inputs = _load_course_inputs(path, course, names)
    else:
        check_separate(path, directory)
        catalog = load_candidate_assignments(ScoringOptions(course=course, names=names), OptionStore(directory))
        inputs = [(discover_submissions(path, PLATFORMS, [directory], catalog), create_code_reader(catalog))]
    isolation = IsolationConfig("none" if no_sandbox else get_native_backend(), (str(path.resolve()),))
    report, notes = run_comparison(inputs, isolation, jobs or os.process_cpu_count() or 1, directory)
    click.echo(format_similarity_summary(report, notes))


def _load_course_inputs(
    root: Path, lesson_course: Path | None, names: tuple[str, ...]
) -> list[tuple[SubmissionBatch, CodeReader]]:
    course = click.get_current_context().with_resource(open_course(root, is_read_only=True))
    batches = load_batches(course, names)
    assignments, errors = load_course_assignments(course, [*batches], lesson_course)
    for error in errors:
        click.echo(error, err=True)
    return [(batches[name], create_code_reader({name: assignment})) for name, assignment in assignments.items()]
