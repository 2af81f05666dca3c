"""Render a similarity report as CSV, as a page and as a terminal summary."""

import csv
import io

from grader.models.similarity import SimilarityReport
from grader.reports.html import load_template
from grader.reports.tables import escape_formula
from grader.utils.text import format_count, replace_control_characters

MAX_LISTED_CLUSTER_COUNT = 10


def render_similarity_csv(report: SimilarityReport) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["student_a", "student_b", "assignment", "score"])
    rows = [(pair, comparison.assignment) for comparison in report.comparisons for pair in comparison.pairs]
    for pair, assignment in sorted(rows, key=lambda row: -row[0].score):
        writer.writerow([*map(escape_formula, [*pair.students, assignment]), f"{pair.score:.2f}"])
    return text.getvalue()


def render_similarity_page(report: SimilarityReport) -> str:
    return load_template("similarity.html").render(report=report)


def format_similarity_summary(report: SimilarityReport, notes: list[str]) -> str:
    lines = []
    for comparison in report.comparisons:
        lines.append(
            f"{comparison.assignment}: {comparison.student_count} compared, "
            f"{format_count(comparison.flagged_count, 'pair')} above chance ({comparison.threshold:.1f} bits)."
        )
        lines += [f"  {', '.join(cluster)}" for cluster in comparison.clusters[:MAX_LISTED_CLUSTER_COUNT]]
        lines += ["  ..."] * (len(comparison.clusters) > MAX_LISTED_CLUSTER_COUNT)
        if count := len(comparison.undecidable_students):
            lines.append(f"  Too short or too common to tell: the answers of {format_count(count, 'student')}.")
    if count := len(report.skipped_students):
        lines.append(f"Not compared, because no answer could be read: {format_count(count, 'student')}.")
    return replace_control_characters("\n".join([*lines, *notes]))
