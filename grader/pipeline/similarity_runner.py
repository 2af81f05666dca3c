"""Orchestrate `grade similarity`: read each student's code, fingerprint it, compare the class and write the reports."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from grader.course.assignment import Assignment
from grader.course.lesson import CellKind
from grader.course.stubs import build_stub
from grader.exceptions import InputError
from grader.isolation.config import IsolationConfig
from grader.models.similarity import SimilarityReport
from grader.models.source import Source
from grader.models.submission import Submission, SubmissionBatch
from grader.pipeline.output_directory import find_backup_prefix, lock_output_directory
from grader.protocol.messages import FingerprintRequest
from grader.reports.similarity import render_similarity_csv, render_similarity_page
from grader.reports.tables import load_stored_results
from grader.similarity.fingerprints import FingerprintPool
from grader.submissions.selection import select_files
from grader.utils.files import write_atomically
lazy from grader.similarity.comparison import ClassAnswers

CHECKSUM_FILE = ".similarity-checksum"  # the SHA-256 of the similarity.csv that the last run wrote


class StarterCode(NamedTuple):
    """What an assignment hands out."""

    cells: tuple[str, ...]
    exercises: tuple[str, ...] = ()  # empty if they are not known, as in an ordinary nbgrader notebook


class CodeReader(Protocol):
    """Finds the code that would be graded."""

    def get_starter_code(self, assignment: str) -> StarterCode: ...

    def read_sources(self, submission: Submission) -> dict[str, Source]:
        """Return the student's code for each assignment that they submitted."""
        ...


@dataclass
class LessonReader:
    assignments: Mapping[str, Assignment]

    def get_starter_code(self, assignment: str) -> StarterCode:
        lesson = self.assignments[assignment]
        provided = [cell.text for cell in lesson.all_cells if cell.kind is CellKind.CODE]
        stubs = [build_stub(exercise, lesson.all_cells) for exercise in lesson.exercises.values()]
        names = [key for name, exercise in lesson.exercises.items() for key in exercise.variables or [name]]
        return StarterCode((*provided, *stubs), tuple(names))

    def read_sources(self, submission: Submission) -> dict[str, Source]:
        selections, _ = select_files(submission, {name: lesson.exercises for name, lesson in self.assignments.items()})
        return {selected.assignment: selected.source for selected in selections if selected.source}


def run_comparison(
    inputs: Sequence[tuple[SubmissionBatch, CodeReader]], isolation: IsolationConfig, jobs: int, output_directory: Path
) -> tuple[SimilarityReport, list[str]]:
    """Write similarity.csv and similarity.html. Return the report, and notes for the terminal."""
    results = load_stored_results(output_directory / "results.json")
    report = SimilarityReport([], [], {})
    with closing(FingerprintPool(isolation, jobs)) as pool:
        for batch, reader in inputs:
            submissions = _index_distinct_submissions(batch)
            classes = _collect_answers(submissions.values(), reader, pool, jobs)
            for assignment, answers in sorted(classes.items()):
                answers.add_mistakes(results)
                report.comparisons.append(answers.compare(partial(_read_source, reader, submissions, assignment)))
            report.skipped_students.extend(sorted(set(submissions).difference(*(c.students for c in classes.values()))))
            report.names.update((student, item.name) for student, item in submissions.items() if item.name)
    if not report.comparisons:
        raise InputError("No submission holds an answer to compare. If the assignment is your own, add --course DIR.")
    with lock_output_directory(output_directory):
        return report, _write_reports(report, output_directory)


def _index_distinct_submissions(batch: SubmissionBatch) -> dict[str, Submission]:
    """Return the submissions by student. Of a group whose members share the same files, only the first is kept."""
    by_paths: dict[object, Submission] = {}
    for submission in batch.submissions:
        paths = tuple(file.path for attempt in submission.attempts for file in attempt.files)
        by_paths.setdefault(paths or submission.student, submission)
    return {submission.student: submission for submission in by_paths.values()}


def _collect_answers(
    submissions: Iterable[Submission], reader: CodeReader, pool: FingerprintPool, jobs: int
) -> dict[str, ClassAnswers]:
    classes: dict[str, ClassAnswers] = {}
    with ThreadPoolExecutor(jobs) as threads:
        requests = _create_requests(submissions, reader)
        replies = threads.map(lambda item: (item, pool.fingerprint(item[2])), requests, buffersize=4 * jobs)
        for (student, assignment, _), fingerprint in replies:
            if fingerprint:
                classes.setdefault(assignment, ClassAnswers(assignment)).add_fingerprint(student, fingerprint)
    return classes


def _create_requests(
    submissions: Iterable[Submission], reader: CodeReader
) -> Iterator[tuple[str, str, FingerprintRequest]]:
    get_starter_code = cache(reader.get_starter_code)
    for submission in submissions:
        for assignment, source in reader.read_sources(submission).items():
            cells = [cell.text for cell in source]
            yield submission.student, assignment, FingerprintRequest(cells, *get_starter_code(assignment))


def _read_source(reader: CodeReader, submissions: Mapping[str, Submission], assignment: str, student: str) -> Source:
    return reader.read_sources(submissions[student])[assignment]


def _write_reports(report: SimilarityReport, directory: Path) -> list[str]:
    path, checksum_path, notes = directory / "similarity.csv", directory / CHECKSUM_FILE, []
    expected_checksum = checksum_path.read_bytes() if checksum_path.exists() else b""
    if path.exists() and hashlib.sha256(path.read_bytes()).digest() != expected_checksum:
        backup_path = path.copy(directory / f"{find_backup_prefix(directory)}{path.name}")
        notes.append(f"{path.name} was edited, so it is copied to {backup_path}.")
    write_atomically(path, render_similarity_csv(report))
    write_atomically(checksum_path, hashlib.sha256(path.read_bytes()).digest())
    write_atomically(directory / "similarity.html", render_similarity_page(report))
    return [*notes, f"Wrote similarity.csv and similarity.html in {directory}. They are evidence, not a verdict."]
