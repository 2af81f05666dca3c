"""The HTML pages: feedback for each student, and a report for the instructor. Each is one self-contained file."""

import base64
import hashlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
lazy from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from grader.models.results import ExerciseResult, GradingReport, SubmissionResult
from grader.models.source import Excerpt
from grader.reports.causes import group_by_cause
from grader.reports.code_listing import render_listing
from grader.utils.files import sanitize_filename

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def get_feedback_path(result: SubmissionResult) -> str:
    return f"feedback/{sanitize_filename(result.student)}/{sanitize_filename(result.assignment)}.html"


def render_feedback_page(result: SubmissionResult, code: Mapping[str, Sequence[Excerpt]]) -> str:
    """Return one student's page. `code` maps an exercise's name to the student's code for it."""
    return load_template("feedback.html").render(result=result, code=code)


def render_report_page(results: GradingReport) -> str:
    assignments: dict[str, list[SubmissionResult]] = defaultdict(list)
    attention: dict[tuple[str, str], list[SubmissionResult]] = defaultdict(list)
    for result in results.submissions:
        assignments[result.assignment].append(result)
        reasons = result.attention + ["Waiting for manual marks: run `grade mark`."] * (result.status == "unmarked")
        for reason in dict.fromkeys(reasons or ["No reason was recorded."] * (result.score is None)):
            attention[result.assignment, reason].append(result)
    script = (TEMPLATE_DIRECTORY / "report.js").read_text(encoding="utf-8")
    return load_template("report.html").render(
        results=results,
        # Ungraded work first, then rare reasons, which would otherwise be lost among the common ones.
        attention=sorted(attention.items(), key=lambda item: (all(r.score is not None for r in item[1]), len(item[1]))),
        flagged_count=len({result.student for group in attention.values() for result in group}),
        assignments={name: _summarize_assignment(group) for name, group in assignments.items()},
        links={(r.student, r.assignment): _render_link(r) for r in results.submissions},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _summarize_assignment(results: list[SubmissionResult]) -> dict[str, Any]:
    graded = [(result.score, result.max_score) for result in results if result.score is not None]
    scores = [score for score, _ in graded]
    bin_counts = Counter(min(max(int(round(10 * score / (max_score or 1), 6)), 0), 9) for score, max_score in graded)
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        for exercise in result.exercises:
            if exercise.score is not None:
                statuses[exercise.name][exercise.status] += 1
    return {
        "results": results,
        "graded_count": len(graded),
        "median": statistics.median(scores) if scores else None,
        "mean": statistics.fmean(scores) if scores else None,
        "histogram": [bin_counts[index] for index in range(10)],
        "statuses": statuses,
        "causes": group_by_cause(results),
    }


def _get_marks(exercise: ExerciseResult) -> dict[str, str] | None:
    """Return the label of each line to mark, by location, or None if the listing is collapsed or may be prose."""
    if exercise.status == "not_attempted" or exercise.is_manual:
        return None
    marks = {exercise.exception_location: f"raises {exercise.exception}"}
    if exercise.suspect_edit:
        marks[exercise.suspect_location] = f"check {exercise.suspect_edit.description}".replace("`", "")
    return marks


def _render_link(result: SubmissionResult) -> Markup:
    return Markup('<a href="{}">{}</a>').format(quote(get_feedback_path(result)), result.name or result.student)


@lru_cache(maxsize=1024)
def _format_points(value: float) -> Markup:
    return Markup(f"{value:.2f}".rstrip("0").rstrip("."))


def _render_prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=1024)  # a class repeats its mistakes
def _render_message(text: str) -> Markup:
    """Render each line as a paragraph, and each run of indented lines, or a call of several lines, verbatim."""
    parts = []
    text = re.sub(
        r"(?s)(?<=  call:)\n(\n.*?)\n(?=\n  yours:|\n?\Z)", lambda match: match[1].replace("\n", "\n    "), text
    )
    for indented, lines in groupby(filter(str.strip, text.split("\n")), lambda line: line.startswith("  ")):
        if indented:
            parts += ['<div class="sample">', *(f"<samp>{escape(line[2:])}</samp>" for line in lines), "</div>"]
        else:
            parts += [f"<p>{_render_prose(line)}</p>" for line in lines]
    return Markup("".join(parts))


@cache
def load_template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=_format_points, prose=_render_prose, message=_render_message, listing=render_listing, marks=_get_marks
    )
    return environment.get_template(name)
