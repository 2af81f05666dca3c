"""Decide which jobs grade a submission in an nbgrader course: a lesson's evaluation, its notebooks' run, or both."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from grader.course.handout import build_module_layouts
from grader.exceptions import UnreadableFileError
from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.notebook_selection import (
    NotebookSelection,
    SubmittedNotebook,
    is_notebook_file,
    select_notebooks,
    update_file_records,
)
from grader.integrations.nbgrader.result_builder import ResultBuilder
from grader.integrations.nbgrader.templates import NotebookTemplate
from grader.models.results import FileRecord
from grader.models.submission import File, Submission, SubmissionBatch
from grader.parsing.notebooks import NotebookCell
from grader.parsing.source import read_notebook
from grader.pipeline.batch_survey import SurveyEntry
from grader.pipeline.lesson_planner import create_plan
from grader.pipeline.scheduler import Plan
from grader.submissions.filenames import ARCHIVE_SUFFIX, CODE_SUFFIX, DOCUMENT_SUFFIX
from grader.submissions.selection import SelectedSubmission, select_files

MAX_LISTED_FILE_COUNT = 5  # in the notes on one notebook


@dataclass
class CoursePlanner:
    """With one assignment, every submission answers it. With several, the submitted notebooks decide."""

    assignments: Mapping[str, CourseAssignment]

    def plan_batch(self, batch: SubmissionBatch, file_records: list[FileRecord]) -> Iterator[Plan]:
        submitted_names, unidentified = set(), []
        for submission in batch.submissions:
            selection, names = self._identify_assignments(submission)
            submitted_names.update(names)
            if names:
                yield from self._plan_submission(submission, selection, names, file_records)
            else:
                unidentified.append((submission, selection))
        for submission, selection in unidentified:  # reported under the assignments that other students submitted
            yield from self._plan_submission(
                submission, selection, sorted(submitted_names or self.assignments), file_records
            )

    def survey_batch(self, batch: SubmissionBatch) -> Iterator[SurveyEntry]:
        for submission in batch.submissions:
            selection, names = self._identify_assignments(submission)
            for name in names:
                candidates = ((item, selection.candidates.get(item)) for item in self.assignments[name].templates)
                is_attempted = any(notebooks and notebooks[0].count_answers(item) for item, notebooks in candidates)
                yield submission.student, name, is_attempted

    def _identify_assignments(self, submission: Submission) -> tuple[NotebookSelection, list[str]]:
        """Return the notebooks of `submission`, and the names of the assignments that they belong to."""
        assignments = self.assignments.values()
        selection = select_notebooks(submission, [template for item in assignments for template in item.templates])
        return selection, [item.name for item in assignments if selection.candidates.keys() & set(item.templates)]

    def _plan_submission(
        self, submission: Submission, selection: NotebookSelection, names: list[str], file_records: list[FileRecord]
    ) -> Iterator[Plan]:
        records = {
            file.path: FileRecord(file.path, submission.student, "ignored", "the graded notebooks do not use it")
            for attempt in submission.attempts
            for file in attempt.files
        }
        update_file_records(selection, records)
        for name in names:
            yield _SubmissionPlanner(self.assignments[name], submission, selection, records).create_plan()
        file_records += records.values()


@dataclass
class _SubmissionPlanner:
    assignment: CourseAssignment
    submission: Submission
    selection: NotebookSelection
    records: dict[str, FileRecord]  # by path

    def create_plan(self) -> Plan:
        assignment = self.assignment
        builder = ResultBuilder(assignment, self.submission, SelectedSubmission(assignment.name))
        selected_notebooks: dict[NotebookTemplate, SubmittedNotebook] = {}
        for template in assignment.templates:
            if template is assignment.lesson_template:
                notebook = self._plan_lesson(template, builder)
            else:
                notebook = self._select_notebook(template, builder)
            if notebook:
                selected_notebooks[template] = notebook
                builder.notebooks[template] = assignment.restore(template, notebook.cells, self.submission.student)
        if selected_notebooks:
            builder.selected.path = next(iter(selected_notebooks.values())).file.path
            builder.selected.attempt = self.submission.attempts[
                max(item.attempt_index for item in selected_notebooks.values())
            ]
        builder.files, builder.digest = self._read_student_files(selected_notebooks)
        source = assignment.build_source(builder.notebooks, builder.files)
        lesson_jobs = builder.lesson_plan.jobs if builder.lesson_plan else []
        return Plan(
            [*lesson_jobs, *([assignment.create_job(source)] if source.notebooks else [])], builder.build_result
        )

    def _plan_lesson(self, template: NotebookTemplate, builder: ResultBuilder) -> SubmittedNotebook | None:
        """Plan the lesson's own evaluation, and return the file that it grades as a notebook."""
        lesson = self.assignment.lesson
        assert lesson
        [selected], records = select_files(
            self.submission, {lesson.name: lesson.exercises}, build_module_layouts([lesson])
        )
        builder.lesson_plan = create_plan(self.submission, selected, lesson)
        candidates = self.selection.candidates.get(template, [])
        candidate_paths = {notebook.file.path for notebook in candidates}
        self.records.update(
            (record.path, record)
            for record in records
            if record.path in candidate_paths or self.records[record.path].fate == "ignored"
        )
        if notebook := next((item for item in candidates if item.file.path == selected.path), None):
            return notebook
        for index, attempt in enumerate(self.submission.attempts):
            for file in attempt.files:
                if selected.source and file.path == selected.path:
                    return SubmittedNotebook(file, index, _read_as_cells(file))
        return next(iter(candidates), None)

    def _select_notebook(self, template: NotebookTemplate, builder: ResultBuilder) -> SubmittedNotebook | None:
        selected, file_name = builder.selected, f"{template.name}.ipynb"
        candidates = self.selection.candidates.get(template, [])
        problems = _describe_ungraded_files(self._find_unreadable_work(template))
        if problems and not (candidates and candidates[0].count_answers(template)):
            selected.attention += problems  # the real work may be in that file, so this is not a zero
            return None
        if not candidates:
            if self.selection.candidates.keys() & set(self.assignment.templates):
                builder.omitted_templates.add(template)
                selected.attention.append(f"{file_name} was not submitted, so it scores 0.")
            else:
                selected.attention.append("No notebook was submitted.")
            return None
        best, *others = candidates
        selected.attention += _describe_ungraded_files(self.selection.unmatched_files)
        if not best.has_name(template):
            selected.repairs.append(f"{best.file_name} was recognised as {file_name} by its cells.")
        if best.attempt_index < len(self.submission.attempts) - 1:
            selected.attention.append(
                f"Graded {best.file.path}, because the latest attempt has no work for {file_name}."
            )
        work = best.get_work(template) if others else set()
        if other_paths := [other.file.path for other in others if other.get_work(template) - work]:
            listing = ", ".join(other_paths[:MAX_LISTED_FILE_COUNT])
            selected.attention.append(f"Graded {best.file.path}, and not the different work in {listing}.")
        return best

    def _find_unreadable_work(self, template: NotebookTemplate) -> list[tuple[File, str]]:
        """Return the files that may hold the work for `template`, but cannot be graded."""
        other_names = {f"{other.name}.ipynb" for other in self.assignment.templates if other is not template}
        problems = [
            (file, reason)
            for file, reason in self.selection.unmatched_files
            if PurePosixPath(file.name).name not in other_names
        ]
        for file in (file for attempt in self.submission.attempts for file in attempt.files):
            name = PurePosixPath(file.name.lower()).name
            is_export = name.startswith(template.name.lower()) and (
                CODE_SUFFIX.search(name) or DOCUMENT_SUFFIX.search(name)
            )
            is_unopened = ARCHIVE_SUFFIX.search(name) or not self.selection.candidates
            if (is_export or is_unopened) and not is_notebook_file(file) and file.name not in self.assignment.files:
                problems.append((file, "it is not a notebook"))
        return problems

    def _read_student_files(
        self, selected_notebooks: dict[NotebookTemplate, SubmittedNotebook]
    ) -> tuple[dict[str, bytes], str]:
        """Return the files beside `selected_notebooks` by relative path, and a digest of their content."""
        files = {}
        for attempt_index, directory in dict.fromkeys(
            (notebook.attempt_index, PurePosixPath(notebook.file.name).parent)
            for notebook in selected_notebooks.values()
        ):
            for file in self.submission.attempts[attempt_index].files:
                path = PurePosixPath(file.name)
                record = self.records[file.path]
                if not path.is_relative_to(directory):
                    continue
                if str(path := path.relative_to(directory)) in self.assignment.locked_file_names:
                    record.fate, record.reason = "helper", "the source directory's version is used"
                elif self._is_student_file(path):
                    try:
                        files[str(path)] = file.read()
                    except UnreadableFileError as error:
                        record.reason = str(error)
                        continue
                    if record.fate == "ignored" and not is_notebook_file(file):
                        record.fate, record.reason = "helper", ""
        files |= {
            f"{template.name}.ipynb": files.get(item.file_name, b"") for template, item in selected_notebooks.items()
        }
        digest = hashlib.sha256()
        for name in sorted(files):
            digest.update(name.encode() + hashlib.sha256(files[name]).digest())
        return files, digest.hexdigest()

    def _is_student_file(self, path: PurePosixPath) -> bool:
        """Return whether `path` is safe to write, and is neither ignored nor replaced by one of the assignment's."""
        patterns = self.assignment.course.directories.ignore
        return (
            not path.is_absolute()
            and all(part != ".." and len(part.encode()) <= 240 and part.isprintable() for part in path.parts)
            and not any(fnmatchcase(part, pattern) for part in path.parts for pattern in patterns)
            and self.assignment.locked_file_names.isdisjoint(map(str, [path, *path.parents]))
            and not any(name.startswith(f"{path}/") for name in self.assignment.files)
        )


def _describe_ungraded_files(problems: list[tuple[File, str]]) -> list[str]:
    return [f"{file.path} could not be graded: {reason}." for file, reason in problems[:MAX_LISTED_FILE_COUNT]]


def _read_as_cells(file: File) -> list[NotebookCell]:
    """Return the cells of a notebook, or a script as one cell."""
    try:
        return read_notebook(file.read())
    except UnreadableFileError:
        return [NotebookCell("code", file.read().decode("utf-8-sig", "replace"))]
