"""`grade mark`: serve the marking page for an output directory or an nbgrader course."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
lazy import signal
lazy import subprocess
lazy import threading
lazy import webbrowser

import click

from grader.cli.options import DEFAULT_OUTPUT_DIRECTORY, sandbox_option, verbose_option
from grader.exceptions import InputError
lazy from grader.integrations.nbgrader.course import open_course
lazy from grader.integrations.nbgrader.directory import is_course_directory
lazy from grader.integrations.nbgrader.marking import GradebookAnswerSource
lazy from grader.marking.server import MarkingServer
lazy from grader.marking.session import AnswerSource, MarkingSession
lazy from grader.scoring.answer_store import AnswerStore
lazy from grader.scoring.marks import MARKS_FILE
lazy from grader.utils.text import replace_control_characters


@click.command("mark", short_help="Mark written answers and figures in a browser.")
@click.argument(
    "directory", default=DEFAULT_OUTPUT_DIRECTORY, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--assignment", "names", multiple=True, metavar="NAME", help="In an nbgrader course, mark only this one.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free port]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@sandbox_option
@verbose_option
def mark_command(directory: Path, names: tuple[str, ...], port: int, no_browser: bool, no_sandbox: bool) -> None:
    """Mark one question at a time across the class, on a local page.

    DIRECTORY is the output directory of a run (by default, grades) or an nbgrader course. Each mark is saved as it is
    entered. Ctrl-C stops the server, and updates the totals, feedback pages and uploads.
    """
    is_course = is_course_directory(directory)
    if names and not is_course:
        raise InputError("--assignment applies only to an nbgrader course. Choose the question on the page.")
    with ExitStack() as stack:
        if is_course:
            course = stack.enter_context(open_course(directory))
            session = MarkingSession(GradebookAnswerSource(course, names))
        else:
            session = MarkingSession(AnswerSource(directory))
        update_grades = partial(_repeat_run, directory, no_sandbox)
        _print_progress(session)
        try:
            server = MarkingServer(session, port, None if is_course else update_grades)
        except OSError as error:
            raise InputError(f"Cannot listen on --port {port}: {error.strerror}.") from None
        for number in signal.SIGINT, signal.SIGTERM:  # a shell's background job starts with SIGINT ignored
            signal.signal(number, signal.default_int_handler)
        click.echo(f"Marking at {server.url}\nPress Ctrl-C when you have finished.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()
        click.echo()
        _print_progress(session)
        if is_course:
            click.echo("The marks are in the gradebook. Next: nbgrader generate_feedback NAME --force")
            click.echo(f"To update grades.csv and the report, run `grade {directory}` again.")
        elif (directory / MARKS_FILE).exists():
            click.echo(f"The marks are in {directory / MARKS_FILE}. Grading again, to update the totals.")
            click.echo(update_grades())


def _print_progress(session: MarkingSession) -> None:
    for question in session.list_questions():
        click.echo(replace_control_characters(f"{question['id']}: {question['marked']} of {question['total']} marked"))


def _repeat_run(directory: Path, no_sandbox: bool) -> str:
    """Repeat the run that wrote `directory`, and return its output. A new process keeps forks out of the server."""
    index = AnswerStore(directory).read_index()
    arguments = ["run", (directory.resolve() / index.submissions_path).resolve(), "--out", directory]
    arguments += [f"--assignment={name}" for name in index.assignment_names] + ["--no-sandbox"] * no_sandbox
    command = [sys.executable, "-P", "-c", "from grader.cli import main; main()", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (process.stdout + process.stderr).rstrip()
