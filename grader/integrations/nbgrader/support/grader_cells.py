"""The functions that a lesson's hidden cells call when a kernel runs them. `grade` rewrites this file.

Stored notebooks call `judge` and `score` by name.
"""

import json
import math
import subprocess
from pathlib import Path

NOT_GRADED = "This could not be graded automatically. That is not a zero: your instructor will look at it."

_results: dict[str, tuple[float | None, str]] = {}


class Score(float):
    """A float whose repr a student's `%precision` cannot round. nbgrader reads a cell's value as text."""

    def __repr__(self) -> str:
        return float.__repr__(self)


def judge(assignment: str) -> None:
    """Evaluate the submission in the working directory, in another process, and print the notes on it."""
    support_directory = Path(__file__).parent
    python = json.loads((support_directory / "settings.json").read_text("utf-8"))["python"]
    # -P keeps the student's files, in the working directory, off the import path.
    command = [python, "-P", "-c", "from grader.cli import main; main()", "nbgrader", "judge"]
    process = subprocess.run(
        [*command, support_directory.parent, assignment], capture_output=True, text=True, errors="replace"
    )
    if process.returncode:
        raise RuntimeError(process.stderr.strip().rpartition("\n")[2])
    notes, results = json.loads(process.stdout)
    _results.update(results)
    print(notes, end="")


def score(exercise: str) -> Score:
    """Return the score of `exercise`, or infinity, which nbgrader rejects. An exception would count as a zero."""
    points, text = _results.get(exercise, (None, NOT_GRADED))
    print(text)
    return Score(math.inf if points is None else points)
