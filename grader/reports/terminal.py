"""Format the progress line and the summary of a run."""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click

from grader.models.results import GradingReport, SubmissionResult
from grader.models.submission import UNASSIGNED_REASON
from grader.reports.tables import Scores
from grader.utils.text import format_count, format_paths, format_student, replace_control_characters

MAX_LISTED_RESULT_COUNT = 30  # of unmarked and of flagged results; those that could not be graded are all listed
TERMINAL_INTERVAL_SECONDS, LOG_INTERVAL_SECONDS = 0.1, 10


class Progress:
    """Shows the number of graded students on stderr: in place on a terminal, and on separate lines in a log."""

    def __init__(self, student_count: int) -> None:
        self._student_count, self._update_time = student_count, time.monotonic()
        self._graded_students: set[str] = set()
        self._is_terminal = sys.stderr.isatty()

    def advance(self, student: str) -> None:
        self._graded_students.add(student)
        interval = TERMINAL_INTERVAL_SECONDS if self._is_terminal else LOG_INTERVAL_SECONDS
        if time.monotonic() - self._update_time > interval:
            self._update_time = time.monotonic()
            line = f"Graded {len(self._graded_students)} of {self._student_count}"
            click.echo(f"\r{line}" if self._is_terminal else f"{line}\n", err=True, nl=False)

    def close(self) -> None:
        if self._is_terminal:
            click.echo("\r\x1b[K", err=True, nl=False)


def format_discovery(student_count: int, path: Path, layout: str) -> str:
    return replace_control_characters(f"Found {format_count(student_count, 'student')} in {path} ({layout}).")


def format_summary(report: GradingReport, previous_scores: Scores, notes: list[str]) -> str:
    """Return the summary of `report`, with the sinks' `notes` and every score that differs from `previous_scores`."""
    results = report.submissions
    adjusted = [
        f"{_format_label(result)}: {_format_change(result.raw_score, result.score)}. {' '.join(result.adjustments)}"
        for result in results
        if result.adjustments
    ]
    changed = [
        f"{_format_label(result)}: {_format_change(previous_score, result.score)}"
        for result in results
        if (previous_score := previous_scores.get((result.student, result.assignment), result.score)) != result.score
    ]
    lines = [
        *_format_statistics(results),
        *_format_file_counts(report),
        *notes,
        *_format_section("Late penalties and adjustments", adjusted),
        *_format_section("Scores that changed since the last run", changed),
        *_format_pending_work(results),
    ]
    return "\n".join(replace_control_characters(line).replace("\n", " ") for line in lines)


def _format_statistics(results: list[SubmissionResult]) -> Iterator[str]:
    for assignment, max_score in sorted({(result.assignment, result.max_score) for result in results}):
        all_scores = [result.score for result in results if result.assignment == assignment]
        scores = [score for score in all_scores if score is not None]
        line = f"{assignment}: {len(scores)} of {len(all_scores)} graded"
        if scores:
            line += f", mean {statistics.fmean(scores):.1f}, median {statistics.median(scores):g}, out of {max_score:g}"
        yield line


def _format_file_counts(report: GradingReport) -> Iterator[str]:
    if unused_count := sum(file.fate in ("ignored", "superseded") for file in report.files):
        yield f"Files not graded: {unused_count}. The report lists each with its reason."
    if paths := [file.path for file in report.files if file.reason.startswith(UNASSIGNED_REASON)]:
        yield f"Check the files that belong to no student: {format_paths(paths)}"
    if repaired_count := sum(bool(result.repairs) and result.status != "unreadable" for result in report.submissions):
        yield f"Submissions with repairs: {repaired_count}. grades.csv and the feedback say which."


def _format_section(title: str, items: list[str], max_count: int | None = None) -> list[str]:
    """Return a heading and at most `max_count` of `items`, or nothing if there are none."""
    lines = [f"  {item}" for item in items[:max_count]]
    if omitted_count := len(items) - len(lines):
        lines.append(f"  and {omitted_count} more, in the report")
    return ["", f"{title} ({len(items)}):", *lines] if items else []


def _format_pending_work(results: list[SubmissionResult]) -> list[str]:
    """Return the sections that list what the instructor still has to mark or check."""
    unmarked, ungraded, flagged = [], [], []
    for result in results:
        label = _format_label(result)
        if result.status == "unmarked":
            names = ", ".join(exercise.name for exercise in result.exercises if exercise.status == "unmarked")
            unmarked.append(f"{label}: {result.automatic_score or 0:g} from the tests; to mark: {names}")
        if result.score is None and result.status != "unmarked":
            ungraded.append(f"{label}: NOT GRADED. {' '.join(result.attention)}")
        elif result.attention:
            flagged.append(f"{label}: {' '.join(result.attention)}")
    lines = _format_section("Waiting for manual marks", unmarked, MAX_LISTED_RESULT_COUNT)
    lines += _format_section("Needs attention", ungraded + flagged, len(ungraded) + MAX_LISTED_RESULT_COUNT)
    return lines or ["", "Nobody needs attention."]


def _format_label(result: SubmissionResult) -> str:
    return f"{format_student(result.name, result.student)}, {result.assignment}"


def _format_change(old_score: float | None, new_score: float | None) -> str:
    old_text, new_text = ("not graded" if score is None else f"{score:g}" for score in (old_score, new_score))
    if old_score == new_score:
        return new_text
    difference = "" if old_score is None or new_score is None else f" ({new_score - old_score:+g})"
    return f"{old_text} -> {new_text}{difference}"
