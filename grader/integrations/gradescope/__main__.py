"""The entry point in Gradescope's container. Only the course staff see its standard output."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.course.assignment import discover_assignments
from grader.exceptions import GraderError
from grader.integrations.gradescope.results import format_results
from grader.isolation.config import IsolationBackend, get_landlock_abi
from grader.isolation.paths import find_readable_paths
from grader.models.submission import Attempt, Layout, Submission, SubmissionBatch
from grader.pipeline.lesson_planner import LessonPlanner
from grader.pipeline.runner import ExecutionOptions, GradingTask, run_grading
from grader.sandbox.fork_server_client import SINGLE_THREAD_ENVIRONMENT
from grader.submissions.collector import FileCollector
from grader.utils.files import write_atomically
from grader.utils.text import replace_control_characters

_PUBLIC_DIRECTORY_NAMES = "python", "venv"


def grade_submission(root: Path) -> None:
    """Grade `root`/submission, and write `root`/results/results.json."""
    assignments = discover_assignments(root / "source")
    private_paths = [path for path in root.iterdir() if path.name not in _PUBLIC_DIRECTORY_NAMES]
    backend: IsolationBackend = "landlock" if get_landlock_abi() else "user"
    if backend == "user":
        installed_graders = find_readable_paths().hidden
        restrict_to_root([*private_paths, *installed_graders])
    # discover_submissions would take one student's two files for a class of two.
    directory = root / "submission"
    files = FileCollector([]).collect_directory(directory)
    batch = SubmissionBatch(
        Layout.GRADESCOPE, [Submission("Your submission", attempts=[Attempt(files)] if files else [])]
    )
    task = GradingTask(batch, LessonPlanner(assignments))
    [result] = run_grading([task], ExecutionOptions(backend=backend), hidden_paths=private_paths).report.submissions
    print(replace_control_characters("\n".join([f"Sandbox: {backend}.", *result.attention])))
    write_atomically(root / "results" / "results.json", format_results(result))


def restrict_to_root(paths: Iterable[Path]) -> None:
    """Make `paths` accessible to root only. Without Landlock, only file modes protect them from student code."""
    if os.geteuid() != 0:
        raise GraderError("This kernel has no Landlock, and confining students without it needs root.")
    for path in filter(Path.exists, paths):
        os.chown(path, 0, 0)
        path.chmod(path.stat().st_mode & stat.S_IRWXU)
        if path.stat().st_uid or path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):  # some file systems ignore both
            raise GraderError(f"The owner and mode of {path} cannot be set, so nothing was graded.")


if __name__ == "__main__":
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    try:
        grade_submission(Path(sys.argv[1]))
    except (GraderError, OSError) as error:
        sys.exit(replace_control_characters(f"Error: {error}"))
