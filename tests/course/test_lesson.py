"""The percent-format parser, with jupytext as the oracle."""

import jupytext
import nbformat
import pytest
from helpers.properties import seeded
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.lesson import CellKind, parse_lesson


def assert_parsed_like_jupytext(text, path):
    path.write_text(text)
    cell_types = {CellKind.MARKDOWN: "markdown", CellKind.RAW: "raw"}
    actual = [(cell_types.get(cell.kind, "code"), cell.text) for cell in parse_lesson(path)]
    cells = jupytext.reads(text, "py:percent").cells
    assert actual == [(cell.cell_type, cell.source.strip("\n").rstrip()) for cell in cells if cell.source.strip()]


@pytest.mark.parametrize(
    "text",
    [
        "# %% [markdown]\n# Prose\n#%%\nx = 1\n",
        '# %% [markdown]\n"""\n# Title\n\nIt\'s prose.\n"""\n# %%\nx = 1\n',
        "# %% [md]\nr'''$\\beta$'''\n",
        "# %% [markdown]\n# One\n\n#Two\n#\n#     indented\n",
        "#!/usr/bin/env python\n# -*- coding: utf-8 -*-\n# ---\n# jupyter:\n#   a: b\n# ---\n\n# %%\nx = 1\n",
        '# %% Load the data tags=["a"]\nx = 1\n# %% Title [markdown] id="b"\n# Prose\n# %%% sub-cell\ny = 2\n',
        '# %%\ntext = """\n# %% not a marker\n"""\n# %% [raw]\n# raw text\n',
        "# In[1]:\nx = 1\n# <codecell>\ny = 2\n",
        '# %% [markdown]\n# ```mermaid\n# %% a comment\n# ```\n# %%\nx = \'"""\'\n# %%\ny = \'"""\'\n',
    ],
)
def test_parse_lesson_matches_jupytext(text, tmp_path):
    assert_parsed_like_jupytext(text, tmp_path / "lesson.py")


PROSE_LINES = st.sampled_from(["# Title", "", "It's 50% `x`", '"quoted', "    code", "- item", "---", "$a_1$"])
CODE_LINES = st.sampled_from(["x = 1", "", "# it's", "s = '''\n# %%\n'''", "def f():\n    return '#'"])
CELLS = st.one_of(
    st.lists(PROSE_LINES, max_size=4).map(lambda lines: nbformat.v4.new_markdown_cell("\n".join(lines))),
    st.lists(CODE_LINES, max_size=4).map(lambda lines: nbformat.v4.new_code_cell("\n".join(lines))),
)


@settings(seeded, max_examples=40)
@given(st.lists(CELLS, min_size=1, max_size=4), st.sampled_from([{}, {"cell_markers": '"""'}]))
def test_parse_lesson_reads_notebooks_written_by_jupytext(tmp_path_factory, cells, options):
    kernelspec = {"name": "python3", "language": "python", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"jupytext": dict(options), "kernelspec": kernelspec})
    assert_parsed_like_jupytext(jupytext.writes(notebook, "py:percent"), tmp_path_factory.getbasetemp() / "lesson.py")


@pytest.mark.parametrize(
    ("header", "expected_kind"),
    [
        (" check", CellKind.CHECK),
        (' check tags=["a"]', CellKind.CHECK),
        (" check the data", CellKind.CODE),
        ("points = 2", CellKind.EXERCISE),
        (' Fit it points=2 name="fit"', CellKind.EXERCISE),
        (" manual points=2", CellKind.MANUAL_CODE),
        (" points=2 name=plot manual", CellKind.MANUAL_CODE),
        ("[markdown] points=4 name=why", CellKind.MANUAL_MARKDOWN),
    ],
)
def test_header_determines_kind(header, expected_kind, tmp_path):
    (tmp_path / "lesson.py").write_text(f"# ---\n# title: x\n# ---\n\n# %%{header}\n# text\n")
    assert [(cell.kind, cell.line) for cell in parse_lesson(tmp_path / "lesson.py")] == [(expected_kind, 5)]
