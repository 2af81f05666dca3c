"""`grade gradescope`: write an autograder zip."""

from pathlib import Path

import click

from grader.cli.options import course_option, load_assignments, verbose_option
lazy from grader.integrations.gradescope.archive import write_autograder_zip


@click.command("gradescope")
@click.argument("name", metavar="ASSIGNMENT")
@course_option
@click.option("--out", "output_path", type=Path, metavar="FILE", help="The zip.  [default: ASSIGNMENT-autograder.zip]")
@verbose_option
def gradescope_command(name: str, course: Path | None, output_path: Path | None) -> None:
    """Write an autograder zip for Gradescope."""
    assignment = load_assignments(course, (name,))[name]
    output_path = output_path or Path(f"{name}-autograder.zip")
    write_autograder_zip(assignment, output_path)
    points = assignment.automatic_points
    click.echo(f"Wrote {output_path}, for {points:g} autograder points. It holds the solutions: keep it private.")
    for question in assignment.manual_questions.values():
        click.echo(f"Add {question.name} ({question.points:g} points) to the outline for Gradescope's manual grading.")
