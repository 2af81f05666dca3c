"""Select, among all the files of a submission, the one to grade for each assignment."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.exceptions import UnreadableFileError
from grader.models.results import FileRecord
from grader.models.source import ModuleLayout, Source
from grader.models.submission import Attempt, File, Submission
from grader.parsing.source import read_cells
from grader.submissions.assembly import CodeFile, assemble_source, link_helpers
from grader.submissions.collector import restore_data_archives
from grader.submissions.filenames import ARCHIVE_SUFFIX, CODE_SUFFIX, DOCUMENT_SUFFIX, SUBMISSION_SUFFIX
from grader.submissions.modules import group_files, has_own_answers, restore_modules

MAX_REPORTED_FILE_COUNT = 5
SELECTION_RULE = (
    "the latest attempt with any answer (if all are dated), then the most answers, then the latest upload, then the "
    "simplest path"
)

_UNANSWERED_TEXT = "YOUR ANSWER HERE"  # the stub of a written answer
_POSSIBLE_CODE_NAME = re.compile(r"\.(?:py|ipynb)\b|\.(?:txt|json)$|(?:^|/)[^./]+$", re.IGNORECASE)

type ExerciseNames = Mapping[str, Collection[str]]  # by assignment


@dataclass
class SelectedSubmission:
    """What is graded for one assignment. If there is no source, `attention` says why."""

    assignment: str  # empty if no file shows which assignment was meant
    source: Source = ()
    path: str = ""
    attempt: Attempt | None = None
    repairs: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


class _Choice(NamedTuple):
    best: CodeFile
    superseded: list[CodeFile]


def select_files(
    submission: Submission, course: ExerciseNames, layouts: Mapping[str, ModuleLayout] = {}
) -> tuple[list[SelectedSubmission], list[FileRecord]]:
    """Return what to grade for each assignment that `submission` answers, and a record of every file."""
    return _FileSelector(submission, course, layouts).select_files()


class _FileSelector:
    """The state of `select_files` for one submission."""

    def __init__(self, submission: Submission, course: ExerciseNames, layouts: Mapping[str, ModuleLayout]) -> None:
        self._attempts, self._course, self._layouts = submission.attempts, course, layouts
        self._is_dated = all(attempt.time for attempt in submission.attempts)
        self._code_files: list[CodeFile] = []
        self._read_errors: dict[File, str] = {}
        self._records: dict[str, FileRecord] = {}
        for index, attempt in enumerate(submission.attempts):
            for file in attempt.files:
                try:
                    self._code_files.append(_read_code_file(file, index))
                except UnreadableFileError as error:
                    self._read_errors[file] = str(error)
                reason = self._read_errors.get(file, "it defines no exercise")
                self._records[file.path] = FileRecord(file.path, submission.student, "ignored", reason)
        if len(self._code_files) > 1:
            link_helpers(self._code_files)

    def select_files(self) -> tuple[list[SelectedSubmission], list[FileRecord]]:
        choices = self._choose_files()
        self._update_records(choices.values())
        selections = [self._build_selection(assignment, choice) for assignment, choice in choices.items()]
        ignored = [record for record in self._records.values() if record.fate == "ignored"]
        for assignment in self._course:
            named = [record for record in ignored if self._get_named_assignment(record.path) == assignment]
            if named and assignment not in choices:
                selections.append(SelectedSubmission(assignment, path=named[0].path, attention=_format_reasons(named)))
        if not selections:
            attention = _format_reasons(ignored) or ["Nothing was handed in: the directory is empty."]
            selections.append(SelectedSubmission("", attention=attention))
        return selections, list(self._records.values())

    def _choose_files(self) -> dict[str, _Choice]:
        choices, confident_choices = {}, {}
        for assignment, exercises in self._course.items():
            candidates = [code_file for code_file in self._code_files if self._belongs_to(code_file, assignment)]
            if not candidates:
                continue
            module_files: list[CodeFile] = []
            if layout := self._layouts.get(assignment):
                named = [file for file in self._code_files if self._get_named_assignment(file.file.name) == assignment]
                candidates, module_files = group_files(list(dict.fromkeys(candidates + named)), layout, named)
            best = self._choose_best(candidates, assignment) if len(candidates) > 1 else candidates[0]
            used_files = {code_file.file for code_file in (best, *best.helpers)}
            superseded = [other for other in candidates + module_files if other.file not in used_files]
            choices[assignment] = _Choice(best, superseded)
            defined_count = len(best.defined_names.intersection(exercises))
            if self._get_named_assignment(best.file.name) == assignment or 4 * defined_count > len(exercises):
                confident_choices[assignment] = choices[assignment]
        # Beside a real submission, a scratch file that assigns `gradient` is not a second assignment.
        return confident_choices or choices

    def _belongs_to(self, code_file: CodeFile, assignment: str) -> bool:
        course, defined_names = self._course, code_file.defined_names
        counts = {name: len(defined_names.intersection(exercises)) for name, exercises in course.items()}
        count = counts[assignment]
        if count and count == max(counts.values()):
            named = self._get_named_assignment(code_file.file.name)  # breaks a tie between assignments
            return named in ("", assignment) or counts[named] < count
        other_names = {name for other, exercises in course.items() if other != assignment for name in exercises}
        return 2 * len(defined_names.intersection(course[assignment]) - other_names) > len(course[assignment])

    def _choose_best(self, candidates: list[CodeFile], assignment: str) -> CodeFile:
        """Apply SELECTION_RULE. If the same work was submitted before, return that copy, whose time is earlier."""
        ranked = sorted(candidates, key=lambda code_file: self._compute_rank(code_file, assignment), reverse=True)
        best = ranked[0]
        if not self._is_dated:
            return best
        copies = [other for other in ranked if other.attempt_index < best.attempt_index and _is_same_code(other, best)]
        if copies and (data_digests := self._compute_data_digests(best.attempt_index)):
            digests = {index: self._compute_data_digests(index) for index in {copy.attempt_index for copy in copies}}
            copies = [copy for copy in copies if data_digests <= digests[copy.attempt_index]]
        return min(copies, key=lambda copy: copy.attempt_index, default=best)

    def _compute_rank(self, code_file: CodeFile, assignment: str) -> tuple[object, ...]:
        exercises, suffix = self._course[assignment], code_file.name.suffix.lower()
        answer_count = len(code_file.find_answers(exercises))
        return (
            answer_count > 0,
            code_file.attempt_index if self._is_dated else 0,
            answer_count,
            len(code_file.implemented_names.intersection(exercises)),
            code_file.file.upload_id,
            -sum(cell.text.count(_UNANSWERED_TEXT) for cell in code_file.code + code_file.prose),
            suffix in (".py", ".ipynb"),
            -len(code_file.name.parts),
            code_file.module.lower() == assignment,
            suffix == ".ipynb",
            code_file.file.name,
        )

    def _compute_data_digests(self, attempt_index: int) -> set[bytes]:
        """Hash the files of an attempt that its code may read: all but code and documents."""
        digests = set()
        for file in self._attempts[attempt_index].files:
            if not CODE_SUFFIX.search(file.name) and not DOCUMENT_SUFFIX.search(file.name):
                with suppress(UnreadableFileError):
                    digests.add(sha256(file.read()).digest())
        return digests

    def _update_records(self, choices: Collection[_Choice]) -> None:
        """Set each file's fate. A file that is graded for one assignment can also be a helper of another."""
        for best, _ in choices:
            for helper in best.helpers:
                record = self._records[helper.file.path]
                record.fate, record.reason = "helper", ""
        for best, superseded in choices:
            for other in superseded:
                record = self._records[other.file.path]
                record.fate, record.reason = "superseded", f"by {best.file.path}"
        for best, _ in choices:
            record = self._records[best.file.path]
            record.fate, record.reason = "graded", ""

    def _build_selection(self, assignment: str, choice: _Choice) -> SelectedSubmission:
        best, superseded = choice
        exercises, attempt = self._course[assignment], self._attempts[best.attempt_index]
        files = restore_data_archives(attempt.files, [code_file.file for code_file in (best, *best.helpers)])
        source, repairs = assemble_source(best, exercises, files)
        selected = SelectedSubmission(assignment, source, best.file.path, attempt, repairs)
        if layout := self._layouts.get(assignment):
            selected.source, module_repairs, selected.attention = restore_modules(source, layout)
            repairs += module_repairs
        if best.name.name not in (f"{assignment}.py", f"{assignment}.ipynb") and "/" in best.file.path:
            repairs.append(f"{best.name.name} was recognised as {assignment} by what it defines.")
        if superseded:
            repairs.append(f"Of {len(superseded) + 1} files for this assignment, {best.file.name} was graded.")
        texts = [cell.text for cell in best.code]
        if different_paths := [
            other.file.path
            for other in superseded
            if has_own_answers(other, exercises) and [cell.text for cell in other.code] != texts
        ]:
            selected.attention.append(
                f"Graded {best.file.path} and not {', '.join(different_paths)}. The rule: {SELECTION_RULE}."
            )
        if attempt.is_draft:
            selected.attention.append("This is a draft: it was uploaded, but never submitted for grading.")
        reported_files = self._report_read_errors(selected, best) if self._read_errors else set()
        if len(self._attempts) > 1:
            self._report_later_attempts(selected, best, reported_files)
        return selected

    def _report_read_errors(self, selected: SelectedSubmission, best: CodeFile) -> set[File]:
        """Flag and return the unreadable files that may be the real work. Beside one, a blank file gets no score."""
        has_answers = bool(best.find_answers(self._course[selected.assignment]))
        reported_files = set()
        for file, reason in self._read_errors.items():
            is_named_otherwise = self._get_named_assignment(file.name) not in ("", selected.assignment)
            if is_named_otherwise or PurePosixPath(file.name).name == "__init__.py":
                continue
            is_document = DOCUMENT_SUFFIX.search(file.name)
            if (is_document and not has_answers) or (not is_document and SUBMISSION_SUFFIX.search(file.name)):
                selected.attention.append(f"{file.path} could not be read: {reason}.")
                reported_files.add(file)
        if reported_files and not has_answers:
            selected.source = ()
        return reported_files

    def _report_later_attempts(self, selected: SelectedSubmission, best: CodeFile, reported_files: set[File]) -> None:
        """Flag each later attempt that has no answer to any assignment, since it may be meant to replace `best`."""
        all_exercises = {name for exercises in self._course.values() for name in exercises}
        answered_indexes = {file.attempt_index for file in self._code_files if file.find_answers(all_exercises)}
        for index, attempt in enumerate(self._attempts):
            is_later = index > best.attempt_index if self._is_dated else index != best.attempt_index
            if is_later and index not in answered_indexes and reported_files.isdisjoint(attempt.files):
                paths = ", ".join(file.path for file in attempt.files[:MAX_REPORTED_FILE_COUNT])
                description = "A later attempt" if self._is_dated else "Another attempt"
                selected.attention.append(f"{description} has no readable answer, so it was not graded: {paths}.")

    def _get_named_assignment(self, path: str) -> str:
        """Return the assignment that the file is named after, as in `RDA (1).py`, or an empty string."""
        stem = re.split(r"[.(]", path.rpartition("/")[2].lower(), maxsplit=1)[0].strip()
        return next((name for name in self._course if name.lower() == stem), "")


def _read_code_file(file: File, attempt_index: int) -> CodeFile:
    if ARCHIVE_SUFFIX.search(file.name):
        file.read()  # raises the reason why the collector could not open it
    is_document = DOCUMENT_SUFFIX.search(file.name) and not CODE_SUFFIX.search(file.name)
    if is_document or not _POSSIBLE_CODE_NAME.search(file.name):
        raise UnreadableFileError("it is neither a Python file nor a notebook")
    return CodeFile(file, attempt_index, *read_cells(file.name, file.read()))


def _is_same_code(first: CodeFile, second: CodeFile) -> bool:
    """Return whether two files, and their helpers, have the same cells. Names and saved outputs may differ."""
    first_texts, second_texts = (
        [[cell.text for cell in file.code + file.prose] for file in (main, *main.helpers)] for main in (first, second)
    )
    return first_texts == second_texts


def _format_reasons(records: list[FileRecord]) -> list[str]:
    return [f"{record.path} could not be graded: {record.reason}." for record in records[:MAX_REPORTED_FILE_COUNT]]
