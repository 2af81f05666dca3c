"""Write feedback.zip, with the entry names by which a platform delivers feedback to each student."""

import json
from collections import defaultdict
from pathlib import Path, PurePosixPath

from grader.integrations.lms.gradebook import LmsGradebook
from grader.integrations.lms.platforms import get_platform
from grader.models.results import SubmissionResult
from grader.models.submission import Submission, SubmissionBatch
from grader.reports.html import get_feedback_path
from grader.reports.text import format_feedback
from grader.utils.files import build_zip, sanitize_filename, write_atomically

FEEDBACK_ARCHIVE_NAME = "feedback.zip"


def write_feedback_archive(
    batch: SubmissionBatch, gradebook: LmsGradebook | None, results: list[SubmissionResult], output_directory: Path
) -> list[str]:
    """Write the archive if the batch's platform accepts one, and return lines for the summary."""
    platform = get_platform(batch.layout)
    if platform is None or not platform.accepts_feedback:
        return []
    submissions = {submission.student: submission for submission in batch.submissions}
    paths_by_student = _get_gradebook_paths(gradebook) if gradebook else {}
    results_by_path = defaultdict(list)
    omitted = defaultdict(list)
    for result in results:
        if result.score is None:
            omitted["they have no score yet"].append(result.student)
            continue
        if paths_by_student:
            paths = paths_by_student.get(result.student, [])
        else:
            paths = _get_download_paths(submissions[result.student], result.file)
        if not paths:
            omitted[f"{batch.layout} could not deliver it"].append(result.student)
        for path in paths:
            results_by_path[path.replace("\\", "_")].append(result)
    entries: dict[str, bytes] = {}
    for path, path_results in sorted(results_by_path.items()):
        entries |= _render_entries(PurePosixPath(path), path_results, output_directory)
    write_atomically(output_directory / FEEDBACK_ARCHIVE_NAME, build_zip(entries))
    return [
        f"Feedback to upload to {batch.layout}: {output_directory / FEEDBACK_ARCHIVE_NAME}",
        *(f"Not in that zip, because {reason}: {', '.join(dict.fromkeys(ids))}" for reason, ids in omitted.items()),
        *([platform.feedback_advice] if platform.feedback_advice and not gradebook else []),
    ]


def _get_gradebook_paths(gradebook: LmsGradebook) -> dict[str, list[str]]:
    """Return the entry names for each submission's members, if the platform delivers feedback by gradebook row."""
    paths = defaultdict(list)
    for student, submission in gradebook.matches.items():
        if path := gradebook.sheet.get_feedback_path(student):
            paths[submission.student].append(path)
    return paths


def _get_download_paths(submission: Submission, graded_path: str) -> list[str]:
    """Return the entry name that goes with the graded file, or else with any file of the latest attempt."""
    files = [file for attempt in reversed(submission.attempts) for file in attempt.files if file.feedback_path]
    files.sort(key=lambda file: file.path != graded_path)
    return [file.feedback_path for file in files[:1]]


def _render_entries(path: PurePosixPath, results: list[SubmissionResult], output_directory: Path) -> dict[str, bytes]:
    """Render the feedback for `results` in the format that the suffix of `path` requires."""
    if path.suffix == ".html":
        pages = {}
        for result in results:
            suffix = f"-{sanitize_filename(result.assignment)}" if len(results) > 1 else ""
            pages[str(path.with_stem(path.stem + suffix))] = (output_directory / get_feedback_path(result)).read_bytes()
        return pages
    if path.suffix == ".zip":
        return {str(path): build_zip(_render_entries(PurePosixPath("feedback.html"), results, output_directory))}
    lines = "\n\n".join(map(format_feedback, results)).splitlines()
    if path.suffix == ".ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": "\n".join(lines)}  # a raw cell is not rendered or run
        return {str(path): json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}).encode()}
    return {str(path): "".join(f"# {line}".rstrip() + "\n" for line in lines).encode(errors="replace")}
