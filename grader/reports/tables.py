"""Render grades.csv and results.json, which docs/formats.md specifies."""

import csv
import io
from pathlib import Path

import msgspec

from grader.models.results import GradingReport, SubmissionResult
from grader.utils.text import replace_control_characters

type Scores = dict[tuple[str, str], float | None]  # by student and assignment

CSV_COLUMNS = (  # attributes of SubmissionResult
    *("student", "assignment", "score", "max_score", "status", "raw_score", "name", "file", "submitted"),
    *("adjustments", "attention", "repairs"),
)


def escape_formula(cell: str) -> str:
    """Return `cell` in a form that spreadsheet programs show as text."""
    cell = replace_control_characters(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def render_grades_csv(report: GradingReport) -> str:
    exercises = list(dict.fromkeys(exercise.name for result in report.submissions for exercise in result.exercises))
    text = io.StringIO()
    writer = csv.writer(text)
    has_manual_marks = any(result.automatic_score is not None for result in report.submissions)
    columns = [*CSV_COLUMNS, "automatic_score"] if has_manual_marks else CSV_COLUMNS
    writer.writerow(
        [*columns, *(f"exercise:{name}" if name in columns else escape_formula(name) for name in exercises)]
    )
    for result in report.submissions:
        scores = {exercise.name: exercise.score for exercise in result.exercises}
        values = [*(getattr(result, column) for column in columns), *map(scores.get, exercises)]
        writer.writerow(map(_format_cell, values))
    return text.getvalue()


def _format_cell(value: object) -> str:
    match value:
        case None:
            return ""
        case int() | float():
            return f"{value:.12g}"
        case list():
            return escape_formula(" ".join(value))
    return escape_formula(str(value))


def render_results_json(report: GradingReport) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=1)


class _StoredScore(msgspec.Struct):
    student: str
    assignment: str
    score: float | None


class _StoredScores(msgspec.Struct):
    submissions: list[_StoredScore]


def load_stored_results(path: Path) -> list[SubmissionResult]:
    """Return the results in the results.json at `path`, or none if it is missing or invalid."""
    report = _decode_file(path, GradingReport)
    return report.submissions if report else []


def load_stored_scores(path: Path) -> Scores:
    """Return the scores in the results.json at `path`, or none if it is missing or invalid."""
    stored = _decode_file(path, _StoredScores)
    return {(entry.student, entry.assignment): entry.score for entry in stored.submissions} if stored else {}


def _decode_file[T](path: Path, record_type: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=record_type)
    except FileNotFoundError, NotADirectoryError, msgspec.DecodeError, UnicodeError:
        return None
