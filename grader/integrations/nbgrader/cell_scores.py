"""A lesson's result as the scores and the output text of its cells in an nbgrader notebook."""

import re
import textwrap

from grader.integrations.nbgrader.support.grader_cells import NOT_GRADED
from grader.models.results import NOT_ATTEMPTED, SubmissionResult
from grader.reports.text import format_points
from grader.utils.text import replace_control_characters

type CellScores = dict[str, tuple[float | None, str]]  # the score and the text, by exercise name

_CHECKER_CELL = re.compile(r"(?s)\A(# @title[^\n]*)\ndef (_checker|_remembering)\(.*\n[\w, ]+ = \2\([^\n]*")


def build_cell_scores(result: SubmissionResult) -> tuple[str, CellScores]:
    """Return the notes on the whole notebook, and each exercise's score and hint.

    The texts become stream outputs, which nbgrader escapes. It would render a comment as HTML.
    """
    notes = [f"Note: {repair}" for repair in result.repairs] + [NOT_GRADED] * (not result.exercises)
    scores: CellScores = {}
    for exercise in result.exercises:
        headline = f"{exercise.name}: {format_points(exercise.score, exercise.max_score)}, {exercise.verdict}."
        hint = "" if exercise.message == NOT_ATTEMPTED else exercise.message
        score = None if exercise.score is None else min(round(exercise.score, 6), exercise.max_score)
        text = "\n".join([headline, *map(_wrap_line, hint.splitlines())])
        scores[exercise.name] = score, replace_control_characters(text)
    return replace_control_characters("".join(f"{note}\n" for note in notes)), scores


def collapse_checker_cell(code: str) -> str:
    """Reduce a cell of the embedded checker to its title, since the formgrader would show hundreds of lines."""
    return _CHECKER_CELL.sub(r"\1", code)


def _wrap_line(line: str) -> str:
    """Wrap prose, because nbgrader's pages truncate long lines. Indented lines are values or code, and stay whole."""
    return line if line.startswith(" ") or len(line) <= 76 else textwrap.fill(line, 76)
