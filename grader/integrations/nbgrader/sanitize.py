"""Restore the instructor's cells in a submitted notebook, recovering cells that lost their metadata."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from urllib.parse import quote

from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.parsing.notebooks import NotebookCell

_ATTACHMENT_SCHEME = re.compile(r"""(?<=[(<"'])attachment:|attachment:(?!\s)""")
_MAX_ATTACHMENT_COUNT = 100  # in one cell


@dataclass
class RestoredCell:
    cell_type: str
    source: str
    template: TemplateCell | None = None  # None for a cell without a grade_id
    attachments: dict[str, Any] | None = None
    is_skipped: bool = False  # it is shown, but not run
    is_missing: bool = False  # an answer cell that the submission lacks, shown as its stub

    @property
    def is_unanswered(self) -> bool:
        template = self.template
        return bool(template and template.is_answer and not self.is_missing and self.source == template.source)


@dataclass
class RestoredNotebook:
    cells: list[RestoredCell]
    repairs: list[str]
    attention: list[str]


def restore_notebook(submitted_cells: list[NotebookCell], template: NotebookTemplate) -> RestoredNotebook:
    """Return `submitted_cells` with each locked or graded cell of `template` present exactly once."""
    indices = _match_by_grade_id(submitted_cells, template)
    labelled_cells = set(indices)
    _match_unlabelled_cells(submitted_cells, template, indices)
    templates = {index: cell for cell, index in indices.items()}
    insertions = _locate_missing_cells(template, indices, len(submitted_cells))
    cells: list[RestoredCell] = []
    for index, cell in enumerate(submitted_cells):
        cells += map(_restore_missing_cell, insertions.get(index, ()))
        cells.append(_restore_cell(cell, templates.get(index)))
    cells += map(_restore_missing_cell, insertions.get(len(submitted_cells), ()))

    id_counts = Counter(cell.grade_id for cell in submitted_cells)
    inserted_cells = [cell for group in insertions.values() for cell in group]
    repairs = [
        *_list_cells(
            "These cells appear more than once, so the last with any work was graded",
            [cell for cell in template.cells if cell.grade_id and id_counts[cell.grade_id] > 1],
        ),
        *_list_cells(
            "These cells lost their metadata, and were recognised by their text or position",
            [cell for cell in template.cells if cell.grade_id and cell in indices and cell not in labelled_cells],
        ),
        *_list_cells("These cells were missing, and were restored", inserted_cells),
    ]
    attention = _list_cells(
        "These manually marked cells were not found, so look for the answers elsewhere in the notebook",
        [cell for cell in inserted_cells if cell.is_answer],
    )
    return RestoredNotebook(cells, repairs, attention)


def render_cell(cell: RestoredCell) -> dict[str, Any]:
    """Return `cell` in the notebook format, without outputs."""
    content = {"cell_type": cell.cell_type, "metadata": cell.template.metadata if cell.template else {}}
    if cell.cell_type == "code":
        return content | {"source": cell.source, "execution_count": None, "outputs": []}
    return content | _link_attachments(cell.source, cell.attachments or {})


def _match_by_grade_id(cells: list[NotebookCell], template: NotebookTemplate) -> dict[TemplateCell, int]:
    """Return the index in `cells` of each template cell. Of duplicates, take the last, but no stub over an answer."""
    indices: dict[TemplateCell, int] = {}
    for index, cell in enumerate(cells):
        if original := template.cells_by_id.get(cell.grade_id):
            is_stub = original.is_answer and cell.source.strip() in (original.source.strip(), "")
            if not is_stub or original not in indices or cells[indices[original]].source == original.source:
                indices[original] = index
    return indices


def _match_unlabelled_cells(
    cells: list[NotebookCell], template: NotebookTemplate, indices: dict[TemplateCell, int]
) -> None:
    """Add to `indices` the template cells that can be recognised by their text, Jupyter id or position."""
    if len(indices) == len(template.cells_by_id):
        return

    def get_free_indices() -> list[int]:
        matched_indices = set(indices.values())
        return [index for index in range(len(cells)) if index not in matched_indices]

    def match_by_key(keys: dict[TemplateCell, str], get_key: Callable[[NotebookCell], str]) -> None:
        queues: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for index in get_free_indices():
            queues[cells[index].cell_type, get_key(cells[index])].append(index)
        for original, key in keys.items():
            if key and original not in indices and (queue := queues[original.cell_type, key]):
                indices[original] = queue.popleft()

    # Stubs are often identical, so an answer cell's text does not identify it.
    texts = {cell: cell.released_source.strip() for cell in template.cells if not cell.is_answer}
    match_by_key(texts, lambda cell: cell.source.strip())
    match_by_key({cell: cell.jupyter_id for cell in template.cells if cell.is_answer}, lambda cell: cell.jupyter_id)

    free_indices, start = get_free_indices(), -1
    runs = [(is_matched, list(run)) for is_matched, run in groupby(template.cells, indices.__contains__)]
    for run_index, (is_matched, run) in enumerate(runs):
        if is_matched:
            start = indices[run[-1]]
            continue
        end = indices[runs[run_index + 1][1][0]] if run_index + 1 < len(runs) else len(cells)
        for cell_type in "code", "markdown":
            originals = [cell for cell in run if cell.cell_type == cell_type]
            candidates = [i for i in free_indices if start < i < end and cells[i].cell_type == cell_type]
            # A locked cell is not matched by position: restoring it could overwrite the student's work.
            if len(candidates) == len(originals):
                pairs = zip(originals, candidates, strict=True)
                indices.update((cell, index) for cell, index in pairs if cell.is_answer)
                free_indices = [index for index in free_indices if index not in candidates]


def _locate_missing_cells(
    template: NotebookTemplate, indices: dict[TemplateCell, int], cell_count: int
) -> dict[int, list[TemplateCell]]:
    """Return the template cells to insert, by the index of the submitted cell that they precede.

    A test goes as late as the release's order allows, after any cell that the student added to hold the answer.
    Other locked cells go as early as it allows, since such a cell may use their imports.
    """
    matched_indices = sorted(indices.values())
    insertions: dict[int, list[TemplateCell]] = defaultdict(list)
    insertion_index = 0
    for cell in template.cells:
        if cell in indices:
            insertion_index = max(insertion_index, indices[cell] + 1)
        elif cell.points is not None:
            insertion_index = next((index for index in matched_indices if index >= insertion_index), cell_count)
            insertions[insertion_index].append(cell)
        elif cell.is_locked and cell.cell_type == "code":
            insertions[insertion_index].append(cell)
    return insertions


def _restore_cell(cell: NotebookCell, original: TemplateCell | None) -> RestoredCell:
    if not original or not original.grade_id:
        return RestoredCell(cell.cell_type, cell.source, None, cell.attachments, cell.is_skipped)
    if original.is_locked:
        return _restore_missing_cell(original)
    return RestoredCell(original.cell_type, cell.source, original, cell.attachments, cell.is_skipped)


def _restore_missing_cell(original: TemplateCell) -> RestoredCell:
    # Running a stub would replace an answer that the student wrote in another cell.
    is_skipped = original.is_answer or (original.is_skipped and not original.is_test)
    return RestoredCell(
        original.cell_type, original.source, original, original.attachments, is_skipped, original.is_answer
    )


def _list_cells(description: str, cells: list[TemplateCell]) -> list[str]:
    return [f"{description}: {', '.join(cell.grade_id for cell in cells)}."] if cells else []


def _link_attachments(source: str, attachments: dict[str, Any]) -> dict[str, Any]:
    """Return a Markdown cell's source and attachments, such that every `attachment:` link resolves.

    nbconvert fails on a link to an attachment that is missing, is not an image, or has a name that needs escaping.
    """
    if "attachment:" not in source:
        return {"source": source}
    linked_images = {}
    for index, (name, bundle) in enumerate(list(attachments.items())[:_MAX_ATTACHMENT_COUNT]):
        for media_type in "image/svg+xml", "image/png", "image/jpeg", "image/gif":
            data = bundle.get(media_type) if isinstance(bundle, dict) else None
            if isinstance(data, str | list) and (data := "".join(map(str, data))).isascii():
                linked_images[f"image-{index}"] = {media_type: data}
                spellings = "|".join(map(re.escape, [name, quote(name, errors="replace"), name.replace(" ", "%20")]))
                source = re.sub(rf"""attachment:(?:{spellings})(?=[\s)>"']|\Z)""", f"\0image-{index}", source)
    source = _ATTACHMENT_SCHEME.sub("missing-attachment/", source).replace("\0image-", "attachment:image-")
    return {"source": source, "attachments": linked_images}
