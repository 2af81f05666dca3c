"""Reading marimo notebooks. The samples follow the layout that marimo 0.26 writes."""

import random
import textwrap

from helpers.properties import seeded
from helpers.support import load_results, make_notebook, run_grade, write_files
from hypothesis import given
from hypothesis import strategies as st

from grader.parsing.source import read_cells

HEADER = 'import marimo\n\n__generated_with = "0.26.1"\napp = marimo.App(width="medium")\n'
FOOTER = '\n\nif __name__ == "__main__":\n    app.run()\n'
SAMPLE = r'''
with app.setup(hide_code=True):
    import math


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    # Heading

    return to the text
    """)


@app.cell
def _(
    get_scale,
    name: str,
):
    _offset = 1
    total = get_scale() * double(2) + _offset
    return


@app.function
def double(x):
    return 2 * x


@app.cell
def scale_cell():
    import marimo as mo
    _offset = math.isqrt(9)

    def get_scale():
        return _offset

    return (
        get_scale,
        mo,
    )


@app.cell(disabled=True)
def _():
    total = 0
    return


app._unparsable_cell(
    """
    from os.path import *
    name = basename(\"\"\"a/b\"\"\")
    """,
    name="_",
)
'''


def format_cell(code, inputs=(), outputs=()):
    body = textwrap.indent(code, "    ")
    return f"\n\n@app.cell\ndef _({', '.join(inputs)}):\n{body}\n    return ({', '.join(outputs)})\n"


def run_notebook(body):
    code, prose = read_cells("a.py", (HEADER + body + FOOTER).encode())
    namespace = {}
    for cell in code:
        exec(cell.text, namespace)
    return namespace, code, prose


def test_every_kind_of_cell_is_read():
    namespace, code, prose = run_notebook(SAMPLE)
    assert (namespace["total"], namespace["name"]) == (13, "b")
    assert [cell.number for cell in code] == [1, 4, 5, 3, 7]
    assert (prose[0].number, prose[0].text) == (2, "# Heading\n\nreturn to the text")


@seeded
@given(st.integers())
def test_cells_run_after_their_inputs_in_any_file_order(seed):
    cells = [format_cell(f"x{n + 1} = x{n} + 1", [f"x{n}"], [f"x{n + 1}"]) for n in range(6)]
    cells.append(format_cell("x0 = 0", outputs=["x0"]))
    random.Random(seed).shuffle(cells)
    assert run_notebook("".join(cells))[0]["x6"] == 6


@seeded
@given(st.lists(st.sampled_from(SAMPLE.splitlines(keepends=True))))
def test_damaged_notebook_gives_each_cell_once(lines):
    code, prose = read_cells("a.py", (HEADER + "".join(lines)).encode())
    assert sorted(cell.number for cell in code + prose) == list(range(1, len(code + prose) + 1))


def test_converted_handout_earns_full_marks(tmp_path):
    cells = [format_cell(cell["source"]) for cell in make_notebook()["cells"] if cell["cell_type"] == "code"]
    text = HEADER + format_cell("import marimo as mo", outputs=["mo"]) + "".join(cells) + FOOTER
    run_grade(write_files(tmp_path / "class", {"ann.py": text}), "--out", tmp_path / "out")
    result = load_results(tmp_path / "out")["ann"]
    assert (result["score"], result["attention"]) == (100, [])
