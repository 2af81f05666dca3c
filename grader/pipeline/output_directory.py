"""Write a run's reports without losing a file that a person edited or another homework's results."""

import fcntl
import hashlib
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from grader.exceptions import InputError
from grader.models.results import GradingReport
from grader.pipeline.sinks import GradedSubmission, ResultSink
from grader.reports.html import get_feedback_path, render_feedback_page, render_report_page
from grader.reports.tables import Scores, load_stored_scores, render_grades_csv, render_results_json
from grader.utils.files import LOCK, write_atomically
from grader.utils.text import format_paths

REPORT_FILES = "report.html", "grades.csv", "results.json"
UPLOAD_FILES = "upload.csv", "upload.xls", "upload.txt", "feedback.zip"
PAGE_PATTERN = "feedback/*/*.html"
CHECKSUM_FILE = ".checksums"  # the SHA-256 of each file that the last run wrote, one to a line
STAGING_DIRECTORY = ".staging"


def check_output_directory(directory: Path, sheets: Collection[Path]) -> None:
    """Raise InputError if the reports would replace one of `sheets`, or a file that no earlier run wrote."""
    conflicts = [directory / name for name in (*REPORT_FILES, *UPLOAD_FILES) if (directory / name).exists()]
    if (directory / LOCK).exists() or load_stored_scores(directory / "results.json"):
        conflicts = [path for path in conflicts if any(sheet.samefile(path) for sheet in sheets)]
    if conflicts:
        raise InputError(f"The results would overwrite your {conflicts[0]}. Move it, or choose another --out.")


@contextmanager
def lock_output_directory(output_directory: Path) -> Iterator[None]:
    """Create `output_directory` and hold its lock, after waiting for any other run that holds it."""
    output_directory.mkdir(parents=True, exist_ok=True)
    with (output_directory / LOCK).open("a") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, not shared with forked workers
        except BlockingIOError, PermissionError:
            print(f"Waiting for another run that is writing to {output_directory}.", file=sys.stderr)
            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def find_backup_prefix(directory: Path) -> str:
    """Return the first `earlier-N-` that no file name in `directory` starts with."""
    return next(f"earlier-{n}-" for n in count(1) if not any(directory.glob(f"earlier-{n}-*")))


class ReportWriter(ResultSink):
    """Stages each feedback page as its result arrives, and replaces the previous run's files once all are staged.

    A run that fails or is killed before `finish` therefore leaves the previous outputs intact.
    """

    def __init__(self, output_directory: Path, upload_writer: ResultSink | None = None) -> None:
        """`upload_writer` finishes after the pages are in place, and its files are protected like the reports."""
        self._directory, self._upload_writer = output_directory, upload_writer or ResultSink()
        self._staged_paths: dict[str, Path] = {}  # by path relative to the output directory, as are the checksums
        self._checksums: dict[str, str] = {}
        self.previous_scores: Scores = {}

    def add(self, graded: GradedSubmission) -> None:
        self._stage_file(get_feedback_path(graded.result), render_feedback_page(graded.result, graded.code))
        self._upload_writer.add(graded)

    def finish(self, report: GradingReport) -> list[str]:
        self.previous_scores = load_stored_scores(self._directory / "results.json")
        self._stage_file("report.html", render_report_page(report))
        self._stage_file("grades.csv", render_grades_csv(report))
        self._stage_file("results.json", render_results_json(report))
        existing = self._list_output_files(*REPORT_FILES, *UPLOAD_FILES, PAGE_PATTERN)
        outdated = [name for name in existing if name in self._staged_paths or name not in self._checksums]
        notes = self._back_up_files(report, existing, outdated)
        self._publish_files(outdated)
        notes.append(f"Wrote grades.csv, results.json, report.html and feedback/ in {self._directory}.")
        try:
            return notes + self._upload_writer.finish(report)
        finally:
            upload_checksums = map(self._read_checksum, self._list_output_files(*UPLOAD_FILES))
            checksums = sorted([*self._checksums.values(), *upload_checksums])
            write_atomically(self._directory / CHECKSUM_FILE, "\n".join(checksums))

    def _stage_file(self, name: str, content: str | bytes) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self._checksums[name] = hashlib.sha256(data).hexdigest()
        if (path := self._directory / name).is_file() and path.read_bytes() == data:
            return
        if not self._staged_paths:
            (self._directory / STAGING_DIRECTORY).mkdir(exist_ok=True)
        self._staged_paths[name] = self._directory / STAGING_DIRECTORY / str(len(self._checksums))
        self._staged_paths[name].write_bytes(data)

    def _publish_files(self, outdated: list[str]) -> None:
        """Delete the outdated pages and uploads before moving any new file in, so that two runs are never mixed."""
        for name in outdated:
            if name not in REPORT_FILES:
                (self._directory / name).unlink()
            if "/" in name and name not in self._staged_paths:
                with suppress(OSError):  # the student's directory holds other files
                    (self._directory / name).parent.rmdir()
        for name, staged_path in self._staged_paths.items():
            (self._directory / name).parent.mkdir(parents=True, exist_ok=True)
            staged_path.move(self._directory / name)
        shutil.rmtree(self._directory / STAGING_DIRECTORY, ignore_errors=True)

    def _back_up_files(self, report: GradingReport, existing: list[str], outdated: list[str]) -> list[str]:
        """Copy the edited files, or every file if `report` lacks work that the previous run graded."""
        checksum_path = self._directory / CHECKSUM_FILE
        checksums = set(checksum_path.read_text(errors="replace").split()) if checksum_path.exists() else set()
        edited = [name for name in outdated if self._read_checksum(name) not in checksums]
        results = {(result.student, result.assignment): result for result in report.submissions}
        lacks_work = any(
            key not in results or (score and results[key].is_blank) for key, score in self.previous_scores.items()
        )
        if not (edited or lacks_work):
            return []
        prefix = find_backup_prefix(self._directory)
        for name in existing if lacks_work else edited:
            content = (self._directory / name).read_bytes()
            if lacks_work and name == "report.html":
                content = content.replace(b'href="feedback/', f'href="{prefix}feedback/'.encode())
            write_atomically(self._directory / (prefix + name), content)
        notes, backup = [], f"{self._directory / prefix}*"
        if lacks_work:
            notes.append(f"The last run graded work that is not here now. Its results are kept as {backup}.")
        if edited:
            notes.append(
                f"Files that {'were' if checksums else 'may have been'} edited are replaced, and copied to {backup}: "
                f"{format_paths(edited)}. To keep a change to a score, put it in the --adjustments sheet."
            )
        return notes

    def _list_output_files(self, *patterns: str) -> list[str]:
        paths = (path for pattern in patterns for path in sorted(self._directory.glob(pattern)))
        return [path.relative_to(self._directory).as_posix() for path in paths if path.is_file()]

    def _read_checksum(self, name: str) -> str:
        return hashlib.sha256((self._directory / name).read_bytes()).hexdigest()
