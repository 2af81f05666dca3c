"""Options and parameter types that several commands share."""

import os
from pathlib import Path

import click

from grader.exceptions import InputError
from grader.utils.diagnostics import VERBOSE_VARIABLE
lazy from grader.course.assignment import BUNDLED_COURSE, Assignment, discover_assignments

DEFAULT_OUTPUT_DIRECTORY = Path("grades")
DIRECTORY = click.Path(file_okay=False, path_type=Path)
SHEET = click.Path(exists=True, dir_okay=False, path_type=Path)


def _enable_verbose(context: click.Context, parameter: click.Parameter, is_enabled: bool) -> None:
    if is_enabled:
        os.environ[VERBOSE_VARIABLE] = "1"


course_option = click.option(
    "--course", type=DIRECTORY, metavar="DIR", help="Your own course.  [default: the bundled one]"
)
names_argument = click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
output_option = click.option(
    "--out", "output_directory", type=DIRECTORY, metavar="DIR", help="Where results go.  [default: grades]"
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 512), metavar="N", help="Students at a time.  [default: all cores]"
)
sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run the code unconfined. Only if you trust all of it."
)
verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=_enable_verbose,
    help="Show the traceback if the grader itself fails.",
)


def load_assignments(course: Path | None, names: tuple[str, ...] = ()) -> dict[str, Assignment]:
    """Return the assignments of `course` (None for the bundled one) that `names` selects, or all if it is empty."""
    assignments = discover_assignments(course or BUNDLED_COURSE)
    if unknown_names := [name for name in names if name not in assignments]:
        raise InputError(f"There is no assignment {unknown_names[0]}. The course has: {', '.join(assignments)}.")
    return {name: assignments[name] for name in names or assignments}
