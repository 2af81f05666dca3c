"""Grade a platform's download, a directory or one file, with the given and the remembered options."""

import shlex
from collections.abc import Collection
from functools import cache
from pathlib import Path

import click

from grader.cli.catalog import Catalog, create_planner, get_private_paths, load_catalog, survey_batch
from grader.cli.options import DEFAULT_OUTPUT_DIRECTORY
from grader.exceptions import InputError
from grader.integrations.lms.gradebook import LmsGradebook
from grader.integrations.lms.platforms import PLATFORMS
from grader.integrations.lms.uploads import UploadWriter
from grader.models.results import GradingReport
from grader.models.submission import Layout
from grader.pipeline.mark_applier import MarkApplier
from grader.pipeline.output_directory import ReportWriter, check_output_directory
from grader.pipeline.remembered_options import OptionRecorder, OptionStore, ResolvedOptions
from grader.pipeline.runner import ExecutionOptions, GradingTask, run_grading
from grader.pipeline.score_adjuster import ScoreAdjuster
from grader.reports.terminal import format_discovery, format_summary
from grader.reports.text import format_feedback
from grader.scoring.options import ScoringOptions
from grader.scoring.policy import ScoringPolicy
from grader.submissions.discovery import discover_submissions
from grader.utils.files import LOCK
from grader.utils.text import replace_control_characters


def grade_path(
    path: Path,
    output_directory: Path | None,
    execution_options: ExecutionOptions,
    given: ScoringOptions,
    forgotten: Collection[str] = (),
) -> GradingReport:
    """Grade `path`, and print the summary. For one file without an `output_directory`, nothing is written."""
    directory = output_directory or DEFAULT_OUTPUT_DIRECTORY
    check_separate(path, directory)
    store = OptionStore(directory)
    if not store.all_options:  # otherwise the gradebook may be a remembered one
        given.check_column()
    candidates = load_candidate_assignments(given, store)
    sheets = [sheet for options in (given, *store.all_options) for sheet in options.sheets]
    batch = discover_submissions(path, PLATFORMS, [directory, *sheets], candidates)
    is_one_file = batch.layout is Layout.SINGLE_FILE
    writes_files = bool(output_directory) or not is_one_file
    get_survey = cache(lambda: survey_batch(batch, candidates))
    resolved = store.resolve(given, forgotten, get_survey) if writes_files else ResolvedOptions(given, {}, [])
    shared = resolved.shared
    shared.check_column()
    assignments = load_catalog(shared.course, given.names)
    if writes_files and candidates.keys() - assignments.keys() and not given.names:
        _check_course(get_survey().main_assignments, assignments, store)
    # The gradebook is loaded first, because Moodle's worksheet supplies the submission times.
    gradebook = LmsGradebook.load(shared.gradebook, shared.column, batch) if shared.gradebook else None
    options = {name: resolved.get_options(name) for name in assignments}
    has_adjustments = any(item.adjustments for item in options.values())  # their rows may name any assignment
    policy = ScoringPolicy(options, batch, load_catalog(shared.course) if has_adjustments else assignments)
    policy.check_dates(lambda: given.names or get_survey().main_assignments)
    report_writer = ReportWriter(directory, UploadWriter(batch, gradebook, directory, shared.names))
    if writes_files:
        check_output_directory(directory, given.sheets)
    if not is_one_file:
        click.echo(format_discovery(len(batch.submissions), path, batch.layout))
    for note in resolved.notes:
        click.echo(replace_control_characters(note))

    mark_applier = MarkApplier(directory if writes_files else None, path, given.names)
    task = GradingTask(batch, create_planner(assignments), [mark_applier, ScoreAdjuster(policy)])
    sinks = [OptionRecorder(directory, resolved), report_writer] if writes_files else []
    hidden_paths = [path, *get_private_paths(assignments)]
    report, notes = run_grading([task], execution_options, sinks, directory if writes_files else None, hidden_paths)
    if is_one_file:
        _print_feedback(report, notes)
    else:
        click.echo(format_summary(report, report_writer.previous_scores, notes))
    return report


def check_separate(path: Path, directory: Path) -> None:
    """Raise InputError if the output `directory` is `path`, or is a directory of submissions inside it."""
    has_other_files = directory.is_dir() and any(directory.iterdir()) and not (directory / LOCK).exists()
    is_inside = directory.resolve().is_relative_to(path.resolve())
    if directory.resolve() == path.resolve() or (has_other_files and is_inside):
        raise InputError(f"{directory} cannot hold both submissions and results. Choose another --out.")


def load_candidate_assignments(given: ScoringOptions, store: OptionStore) -> Catalog:
    """Return the assignments that the batch may be for: without --course, also those of the remembered courses."""
    assignments = dict(load_catalog(given.course, given.names if given.course else ()))
    if not given.course:
        for catalog in _load_remembered_catalogs(store).values():
            assignments |= catalog
    return {name: assignments[name] for name in given.names if name in assignments} or assignments


def _check_course(submitted_names: list[str], assignments: Catalog, store: OptionStore) -> None:
    """Raise InputError if the batch answers none of `assignments`, but an assignment of a remembered course."""
    if submitted_names and assignments.keys().isdisjoint(submitted_names):
        for course, catalog in _load_remembered_catalogs(store).items():
            if submitted_names[0] in catalog:
                raise InputError(
                    f"The submissions answer {submitted_names[0]}, for which no course is given or remembered. "
                    f"Add --course {shlex.quote(str(course))}."
                )


def _load_remembered_catalogs(store: OptionStore) -> dict[Path, Catalog]:
    courses = dict.fromkeys(options.course for options in store.all_options)
    return {course: load_catalog(course) for course in courses if course and course.exists()}


def _print_feedback(report: GradingReport, notes: list[str]) -> None:
    """Print what the student may see to stdout, and what is for the instructor to stderr."""
    for result in report.submissions:
        click.echo(format_feedback(result))
        notes = [*(line for line in result.attention if line not in result.repairs), *notes]
    for note in notes:
        click.echo(replace_control_characters(note), err=True)
