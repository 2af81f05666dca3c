"""Match a student's files to the notebooks of an nbgrader course by their content, and then by their names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.exceptions import UnreadableFileError
from grader.integrations.nbgrader.templates import NotebookTemplate
from grader.models.results import FileRecord
from grader.models.submission import File, Submission
from grader.parsing.notebooks import NotebookCell
from grader.parsing.source import read_notebook

_NOTEBOOK_NAME = re.compile(r"\.ipynb\b", re.IGNORECASE)
_POSSIBLE_NOTEBOOK_NAME = re.compile(r"\.ipynb\b|\.json$", re.IGNORECASE)


@dataclass(eq=False)
class SubmittedNotebook:
    file: File
    attempt_index: int
    cells: list[NotebookCell]

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.file.name).name

    def has_name(self, template: NotebookTemplate) -> bool:
        return self.file_name == f"{template.name}.ipynb"

    def get_work(self, template: NotebookTemplate) -> set[str]:
        """Return the text of each cell that the release does not contain."""
        return {cell.source.strip() for cell in self.cells} - template.released_texts - {""}

    def count_answers(self, template: NotebookTemplate) -> int:
        """Count the edited answer cells or, in a notebook without metadata, all edited cells."""
        work = self.get_work(template)
        cells = [
            cell for cell in self.cells if (original := template.cells_by_id.get(cell.grade_id)) and original.is_answer
        ]
        return sum(cell.source.strip() in work for cell in cells) if cells else len(work)

    def compute_similarity(self, template: NotebookTemplate) -> float:
        """Return the fraction of the template's grade_ids that are present, plus that of its cell texts."""
        shared_ids = template.cells_by_id.keys() & {cell.grade_id for cell in self.cells}
        shared_texts = template.released_texts & {cell.source.strip() for cell in self.cells}
        return len(shared_ids) / max(len(template.cells_by_id), 1) + len(shared_texts) / max(
            len(template.released_texts), 1
        )


@dataclass
class NotebookSelection:
    """The notebooks that one student submitted."""

    candidates: dict[NotebookTemplate, list[SubmittedNotebook]] = field(default_factory=dict)  # the best one first
    unmatched_files: list[tuple[File, str]] = field(default_factory=list)  # each with the reason


def select_notebooks(submission: Submission, templates: Sequence[NotebookTemplate]) -> NotebookSelection:
    """Assign each notebook of `submission` to the one of `templates` that it resembles most."""
    selection = NotebookSelection()
    for attempt_index, attempt in enumerate(submission.attempts):
        for file in attempt.files:
            if not _POSSIBLE_NOTEBOOK_NAME.search(file.name):
                continue
            try:
                notebook = SubmittedNotebook(file, attempt_index, read_notebook(file.read()))
                selection.candidates.setdefault(_identify_notebook(notebook, templates), []).append(notebook)
            except UnreadableFileError as error:
                if is_notebook_file(file):
                    selection.unmatched_files.append((file, str(error)))
    for template, candidates in selection.candidates.items():
        if len(candidates) > 1:
            candidates.sort(key=lambda notebook: _rank_candidate(notebook, template), reverse=True)
    return selection


def is_notebook_file(file: File) -> bool:
    return bool(_NOTEBOOK_NAME.search(PurePosixPath(file.name).name))


def update_file_records(selection: NotebookSelection, records: Mapping[str, FileRecord]) -> None:
    """Record which notebooks were graded, in `records`, which is keyed by path."""
    for file, reason in selection.unmatched_files:
        if records[file.path].fate == "ignored":
            records[file.path].reason = reason
    for best, *others in selection.candidates.values():
        for other in others:
            records[other.file.path].fate, records[other.file.path].reason = "superseded", f"by {best.file.path}"
        records[best.file.path].fate, records[best.file.path].reason = "graded", ""


def _identify_notebook(notebook: SubmittedNotebook, templates: Sequence[NotebookTemplate]) -> NotebookTemplate:
    if len(templates) == 1 and notebook.has_name(templates[0]):
        return templates[0]
    # A matching name is enough for a match, but content that clearly belongs to another notebook outweighs it.
    scores = {
        template: notebook.compute_similarity(template) + 0.4 * notebook.has_name(template) for template in templates
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 0.4:
        raise UnreadableFileError("it matches none of the released notebooks")
    return best


def _rank_candidate(notebook: SubmittedNotebook, template: NotebookTemplate) -> tuple[object, ...]:
    answer_count = notebook.count_answers(template)
    depth = notebook.file.name.count("/")
    recency = notebook.attempt_index, notebook.file.upload_id
    return bool(answer_count), recency, notebook.has_name(template), -depth, answer_count
