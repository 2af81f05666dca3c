"""The `grade` command line. Command modules import the rest of the package lazily, so that start-up is fast."""

import gc
import os

import click

from grader.cli import authoring, doctor, gradescope, mark, nbgrader, run, similarity
from grader.cli.group import GradeGroup
lazy from grader.sandbox.fork_server_client import SINGLE_THREAD_ENVIRONMENT

COLLECTION_THRESHOLD = 20_000  # allocations; with the default, imports and syntax trees cause many futile collections


@click.group(
    "grade",
    cls=GradeGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="PATH | COMMAND",
)
@click.version_option(package_name="ml-grader", prog_name="grade")
def main() -> None:
    """Grade Python assignments in a sandbox, with feedback that names mistakes.

    \b
      grade submissions/                       a class; results go to grades/
      grade download.zip --gradebook hw1.csv   a platform's download and sheet
      grade rda.ipynb                          one student's file
      grade run --help                         every option for grading
    """
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # each core grades a student, so BLAS must not start threads
    gc.set_threshold(COLLECTION_THRESHOLD)


for command in [
    run.run_command,
    mark.mark_command,
    similarity.similarity_command,
    authoring.release_command,
    authoring.new_command,
    authoring.build_command,
    authoring.verify_command,
    gradescope.gradescope_command,
    doctor.doctor_command,
    nbgrader.nbgrader_group,
]:
    main.add_command(command)
