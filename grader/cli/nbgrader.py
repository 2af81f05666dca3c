"""`grade nbgrader`: set up an nbgrader course."""

import json
from pathlib import Path

import click

from grader.cli.options import DIRECTORY, course_option, load_assignments, names_argument, verbose_option
from grader.exceptions import InputError
lazy from grader.cli.nbgrader_course import evaluate_working_directory
lazy from grader.integrations.nbgrader.autograde_server import serve_requests
lazy from grader.integrations.nbgrader.directory import is_course_directory, is_notebook_course
lazy from grader.integrations.nbgrader.initialize import enable_course, initialize_course


@click.group("nbgrader")
def nbgrader_group() -> None:
    """Set up a course directory for nbgrader."""


@nbgrader_group.command("init")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@names_argument
@course_option
@verbose_option
def init_command(directory: Path, names: tuple[str, ...], course: Path | None) -> None:
    """Create the nbgrader course DIR, or add lessons to it. `grade DIR` then grades what is collected."""
    for line in initialize_course(directory, load_assignments(course, names).values(), course):
        click.echo(line)


@nbgrader_group.command("enable")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@verbose_option
def enable_command(directory: Path) -> None:
    """Confine `nbgrader autograde` and the formgrader's button in the existing course DIR. No assignment is added."""
    if not (is_course_directory(directory) or is_notebook_course(directory)):
        raise InputError(
            f"{directory} is not an nbgrader course. To create one, run `grade nbgrader init {directory}`."
        )
    for line in enable_course(directory.resolve()):
        click.echo(line)
    click.echo(
        "`nbgrader autograde` now runs student code confined. Restart any Jupyter server that has the formgrader."
    )


@nbgrader_group.command("serve", hidden=True)
@click.argument("root", type=DIRECTORY)
@click.argument("overrides", type=json.loads)
def serve_command(root: Path, overrides: dict[str, object]) -> None:
    """Grade the submissions that `nbgrader autograde` names on stdin."""
    serve_requests(root, overrides)


@nbgrader_group.command("judge", hidden=True)
@click.argument("root", type=DIRECTORY)
@click.argument("name")
@verbose_option
def judge_command(root: Path, name: str) -> None:
    """Print the scores of the work in the working directory, for a lesson's hidden cell that runs in a kernel."""
    click.echo(json.dumps(evaluate_working_directory(root, name)))
