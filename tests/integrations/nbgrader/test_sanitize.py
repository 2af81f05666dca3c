"""Properties of reading a submitted notebook and restoring its cells."""

import json

import nbformat
import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import UnreadableFileError
from grader.integrations.nbgrader.sanitize import render_cell, restore_notebook
from grader.integrations.nbgrader.templates import NotebookTemplate, TemplateCell
from grader.parsing.notebooks import NotebookCell
from grader.parsing.source import read_notebook

TEMPLATE = NotebookTemplate(
    "hw",
    {},
    [
        TemplateCell("code", "import math", "c0", "setup", is_locked=True),
        TemplateCell("markdown", "Question", "c1"),
        TemplateCell("code", "stub", "c2", "first", is_answer=True),
        TemplateCell("code", "visible\nhidden", "c3", "test_first", is_locked=True, points=1, hidden_lines=(2,)),
        TemplateCell("code", "stub", "c4", "second", is_answer=True),
        TemplateCell("code", "other", "c5", "test_second", is_locked=True, points=1),
        TemplateCell("markdown", "stub", "c6", "why", is_answer=True, points=2),
    ],
    [],
)
ANSWERED_CELLS = [
    NotebookCell(cell.cell_type, f"work {index}" if cell.is_answer else cell.released_source, cell.grade_id)
    for index, cell in enumerate(TEMPLATE.cells)
]

json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "markdown", "\ud83d", "attachment:a", "why"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cell_type", "source", "metadata", "nbgrader", "grade_id", "attachments", "a"]), inner
        )
    ),
    max_leaves=12,
)


@seeded
@given(st.lists(st.tuples(st.sampled_from(ANSWERED_CELLS), st.booleans()), max_size=12))
def test_each_graded_cell_occurs_once_and_no_work_is_lost(choices):
    cells = [cell if has_id else NotebookCell(cell.cell_type, cell.source) for cell, has_id in choices]
    restored = restore_notebook(cells, TEMPLATE).cells
    for original in TEMPLATE.cells:
        matches = [cell for cell in restored if cell.template is original]
        assert len(matches) == 1 if original.points or original.is_locked else len(matches) <= 1
        assert all(cell.source == original.source for cell in matches if original.is_locked)
    assert [cell.source for cell in restored if "work" in cell.source] == [
        c.source for c in cells if "work" in c.source
    ]
    assert not any(cell.is_unanswered for cell in restored)


@seeded
@given(st.sets(st.sampled_from([0, 1, 3, 5])), st.sets(st.integers(0, 6)))
def test_tests_follow_their_answers_after_deletion_and_loss_of_metadata(deleted_indices, stripped_indices):
    cells = [
        NotebookCell(cell.cell_type, cell.source) if index in stripped_indices else cell
        for index, cell in enumerate(ANSWERED_CELLS)
        if index not in deleted_indices
    ]
    sources = [cell.source for cell in restore_notebook(cells, TEMPLATE).cells]
    assert sources.index("import math") < sources.index("work 2") < sources.index("visible\nhidden")
    assert sources.index("work 4") < sources.index("other")


@seeded
@given(st.lists(json_values, max_size=4))
def test_any_json_gives_a_valid_notebook_or_is_refused(cells):
    try:
        submitted_cells = read_notebook(json.dumps({"cells": cells}).encode())
    except UnreadableFileError:
        return
    rendered = [render_cell(cell) for cell in restore_notebook(submitted_cells, TEMPLATE).cells]
    nbformat.validate({"cells": rendered, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("version", [3, 4])
def test_encodings_and_format_versions_give_the_same_cells(encoding, version):
    notebook = nbformat.convert(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("a = 1\nb = 'é'")]), version)
    [cell] = read_notebook(nbformat.writes(notebook).encode(encoding))
    assert (cell.cell_type, cell.source) == ("code", "a = 1\nb = 'é'")
