"""`grade PATH`: the options, and the choice between an nbgrader course and a batch of submissions."""

import sys
from pathlib import Path
from typing import Any

import click

from grader.cli.options import SHEET, course_option, jobs_option, output_option, sandbox_option, verbose_option
lazy from grader.cli.nbgrader_course import grade_course
lazy from grader.cli.submission_batch import grade_path
lazy from grader.integrations.nbgrader.directory import is_course_directory
lazy from grader.pipeline.runner import ExecutionOptions
lazy from grader.scoring.options import ScoringOptions

REMEMBERED_OPTIONS = "due", "late-penalty", "adjustments", "gradebook", "column", "course"


def _parse_percent(text: str) -> float:
    return float(text.strip().removesuffix("%").replace(",", "."))


@click.command("run", short_help="Grade PATH. The word `run` may be left out.")
@click.argument("path", type=click.Path(path_type=Path))
@output_option
@jobs_option
@course_option
@click.option("--assignment", "names", multiple=True, metavar="NAME", help="Grade only this one. May be repeated.")
@click.option("--gradebook", type=SHEET, metavar="SHEET", help="The platform's gradebook export, to fill in.")
@click.option("--column", metavar="NAME", help="The gradebook's column, if it has several.")
@click.option("--due", metavar="TIME", help='The deadline, as in "2027-03-01 23:59".')
@click.option("--late-penalty", type=_parse_percent, metavar="PERCENT", help="Of the maximum, for each started day.")
@click.option("--adjustments", type=SHEET, metavar="SHEET", help="Extensions, score changes and comments.")
@click.option(
    "--forget",
    "forgotten",
    multiple=True,
    type=click.Choice([*REMEMBERED_OPTIONS, "all"]),
    help="Drop an option that the output directory remembers. May be repeated.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Grade on a private Dask cluster.")
@sandbox_option
@verbose_option
def run_command(
    path: Path,
    output_directory: Path | None,
    jobs: int | None,
    forgotten: tuple[str, ...],
    scheduler: str | None,
    no_sandbox: bool,
    **scoring_values: Any,
) -> None:
    """Grade PATH: a class's directory or zip, an nbgrader course directory, or one student's file.

    The output directory remembers --due, --late-penalty, --adjustments, --gradebook, --column and --course for
    each assignment, and a regrade applies them again.

    The exit status is 0 when everything was graded, 1 when something could not be, and 2 for a wrong call.
    """
    execution_options = ExecutionOptions(jobs, "none" if no_sandbox else None, scheduler)
    scoring_options = ScoringOptions(**scoring_values)
    forgotten_fields = [name.replace("-", "_") for name in forgotten]
    is_course = is_course_directory(path)
    grade_input = grade_course if is_course else grade_path
    report = grade_input(path, output_directory, execution_options, scoring_options, forgotten_fields)
    # As with `nbgrader autograde`, answers that wait for manual marks are a normal outcome in a course.
    results = (result for result in report.submissions if not (is_course and result.status == "unmarked"))
    sys.exit(any(result.score is None for result in results))
