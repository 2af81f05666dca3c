"""The commands of an assignment's author: new, build, release and verify."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import click

from grader.cli.options import (
    DIRECTORY,
    course_option,
    load_assignments,
    names_argument,
    sandbox_option,
    verbose_option,
)
from grader.exceptions import GraderError, InputError
lazy from grader.cli.catalog import get_lessons, get_notebook_assignments, load_catalog
lazy from grader.course.assignment import BUNDLED_COURSE, PACKAGE, Assignment
lazy from grader.course.handout import build_handout
lazy from grader.course.lesson import parse_lesson
lazy from grader.course.markers import HIDDEN_TESTS, find_regions
lazy from grader.course.scaffold import scaffold_assignment
lazy from grader.diagnosis.handout_hints import build_handout_hints, find_unexposed_mistakes
lazy from grader.grading.verification import verify_assignment
lazy from grader.integrations.nbgrader.assignment import CourseAssignment
lazy from grader.integrations.nbgrader.directory import is_notebook_course
lazy from grader.integrations.nbgrader.verification import verify_notebooks
lazy from grader.isolation.config import IsolationConfig, get_native_backend
lazy from grader.utils.files import write_atomically


def _write_handouts(assignments: Collection[Assignment], target: Path, overwrite: bool) -> None:
    """Write the handouts below `target`. Nothing is written if any of them cannot be built."""
    if any(assignment.directory.is_relative_to(target.resolve()) for assignment in assignments):
        raise InputError(f"{target} holds the solutions, so students must not get it. Choose a separate directory.")
    handouts = (build_handout(assignment, build_handout_hints(assignment)) for assignment in assignments)
    files = {target / path: content for handout in handouts for path, content in handout.items()}
    changed = [path for path, content in files.items() if path.exists() and path.read_bytes() != content]
    if changed and not overwrite:  # it may hold a student's answers
        raise InputError(f"{changed[0]} exists and differs from the handout. Choose a new directory, or delete it.")
    for path, content in files.items():
        write_atomically(path, content)
    click.echo(f"Wrote the handout to {target}. It holds no solution and no hidden test.")


def _verify_assignments(assignments: Iterable[Assignment], isolation: IsolationConfig) -> int:
    """Print what the verification of each lesson finds, and return the number of problems."""
    count = 0
    for assignment in assignments:
        problems = list(verify_assignment(assignment, isolation))
        mistake_count = sum(bool(variant.hint) for variant in assignment.variants)
        correct_count = len(assignment.variants) - mistake_count
        click.echo(
            "\n".join(problems)
            or f"{assignment.name}: the reference earns {assignment.automatic_points:g} and the stub 0. "
            f"Mistakes that lose points and get their own hints: {mistake_count}. "
            f"Right answers with full marks: {correct_count}."
        )
        if not problems:
            for note in _list_notes(assignment):
                click.echo(f"Note: {note}")
        count += len(problems)
    return count


def _verify_notebook_assignments(assignments: Iterable[CourseAssignment], isolation: IsolationConfig) -> int:
    """Print what the verification of each nbgrader assignment finds, and return the number of problems."""
    count = 0
    for assignment in assignments:
        problems = list(verify_notebooks(assignment, isolation))
        if problems or not assignment.lesson:
            success = f"{assignment.name}: in the sandbox, the source passes every test cell and the release none."
            click.echo("\n".join(problems) or success)
        count += len(problems)
    return count


def _list_notes(assignment: Assignment) -> Iterator[GraderError]:
    """Yield what an author may want to change, though every grade is correct."""
    for cell in parse_lesson(assignment.lesson):
        if find_regions(cell, HIDDEN_TESTS):
            yield cell.make_error(
                f"this hidden test region is neither handed out nor run. Move its tests to test_{assignment.name}.py."
            )
    for mistake in find_unexposed_mistakes(assignment):
        yield mistake.cell.make_error(
            f"this wrong `{mistake.exercise}` passes every worked example, so students' own checks miss it. "
            "Add an example that it fails."
        )


@click.command("release")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@names_argument
@course_option
@verbose_option
def release_command(directory: Path, names: tuple[str, ...], course: Path | None) -> None:
    """Write the students' handout to DIR."""

    _write_handouts(load_assignments(course, names).values(), directory, overwrite=False)


@click.command("new")
@click.argument("name")
@click.option(
    "--course", type=DIRECTORY, metavar="DIR", required=True, help="Your own course. It is created if missing."
)
@click.option("--from", "source_name", metavar="NAME", help="Copy this assignment of your course or the bundled one.")
@verbose_option
def new_command(name: str, course: Path, source_name: str | None) -> None:
    """Start an assignment of your own."""

    directory = scaffold_assignment(name, course, source_name)
    click.echo(f"Wrote {directory}. Edit its files, then run `grade verify --course {course}`.")


@click.command("build")
@names_argument
@course_option
@verbose_option
def build_command(names: tuple[str, ...], course: Path | None) -> None:
    """Generate a course's exercises/ from its solutions/."""

    if not course and BUNDLED_COURSE.is_relative_to(PACKAGE):
        raise InputError("Name the course with --course DIR. For the bundled one's handout, use `grade release DIR`.")
    _write_handouts(load_assignments(course, names).values(), (course or BUNDLED_COURSE) / "exercises", overwrite=True)


@click.command("verify")
@names_argument
@course_option
@sandbox_option
@verbose_option
def verify_command(names: tuple[str, ...], course: Path | None, no_sandbox: bool) -> None:
    """Check the hidden tests against right and wrong answers.

    For an nbgrader course, which may also be the working directory or the first argument: check that each source
    notebook passes its tests in the sandbox, and that the untouched release passes none.
    """
    if not course and names and Path(names[0]).is_dir() and is_notebook_course(Path(names[0])):
        course, names = Path(names[0]), names[1:]
    elif not course and is_notebook_course(Path()):
        course = Path()
    catalog = load_catalog(course, names)
    isolation = IsolationConfig("none" if no_sandbox else get_native_backend())
    notebook_assignments = get_notebook_assignments(catalog).values()
    lessons = [*get_lessons(catalog).values(), *(item.lesson for item in notebook_assignments if item.lesson)]
    problem_count = _verify_notebook_assignments(notebook_assignments, isolation)
    if problem_count := problem_count + _verify_assignments(lessons, isolation):
        raise GraderError(f"Problems found: {problem_count}.")
