"""Written answers are found wherever students put them, and only untouched ones count as empty."""

import json
import re

import pytest
from helpers.overfitting_course import OVERFITTING, PLOT, fill_cells, make_notebook, make_script
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.parsing.documents import read_blocks
from grader.submissions.manual_answers import AnswerLocator

LOCATOR = AnswerLocator(OVERFITTING)
START, END = OVERFITTING.manual_questions["why"].start_marker, OVERFITTING.manual_questions["why"].end_marker


def extract_answers(content):
    text = content if isinstance(content, str) else json.dumps(content)
    blocks, locations = LOCATOR.locate_answers(read_blocks(text.encode()))
    return {name: "\n".join(blocks[i].prose for i in location.indices).strip() for name, location in locations.items()}


def export_from_colab(**answers):
    cells = fill_cells("notebook", **answers)
    return "\n\n".join(cell.text if cell.cell_type == "code" else f'"""{cell.text}"""' for cell in cells) + "\n"


def export_with_nbconvert(**answers):
    cells = fill_cells("notebook", **answers)
    texts = (f"# In[ ]:\n\n\n{c.text}\n" if c.cell_type == "code" else re.sub("(?m)^", "# ", c.text) for c in cells)
    return "\n\n".join(texts)


@pytest.mark.parametrize("make_file", [make_notebook, make_script, export_from_colab, export_with_nbconvert])
def test_answers_are_found_in_each_format(make_file):
    assert extract_answers(make_file()) == {"error_curves": "", "why": ""}
    why = 'It fits the "noise".\n\n# A heading\n$x^2$'
    answers = extract_answers(make_file(why=why, error_curves=PLOT))
    assert answers == {"error_curves": PLOT, "why": why}


@pytest.mark.parametrize(
    "cells",
    [
        [f"{START} Noise.", "YOUR ANSWER HERE", END],
        [START, "YOUR ANSWER HERE", "Noise.", END],
        [START, "YOUR ANSWER HERE", f"{END}\nNoise."],
        [START, "YOUR ANSWER HERE", END, "Noise."],
        [START, "YOUR ANSWER HERE", END, "## My answers", "Noise."],
        [f"Noise.\n{START}", END],
        [START, "YOUR ANSWER HERE", END, START, "Noise.", END],
        [START, "Noise."],
        ["Noise."],
    ],
)
def test_misplaced_answer_is_not_untouched(cells):
    notebook = make_notebook()
    notebook["cells"][-3:] = [{"cell_type": "markdown", "source": text} for text in cells]
    answers = extract_answers(notebook)
    assert "Noise." in answers["why"] and not answers["error_curves"]


def test_code_at_the_end_of_the_file_is_not_untouched():
    notebook = make_notebook(why="Noise.")
    notebook["cells"].append({"cell_type": "code", "source": PLOT})
    assert extract_answers(notebook) == {"error_curves": PLOT, "why": "Noise."}


def test_misplaced_answer_may_repeat_a_line_of_the_handout():
    notebook = make_notebook()
    notebook["cells"].append({"cell_type": "markdown", "source": "Overfitting"})
    assert extract_answers(notebook)["why"] == "Overfitting"


@pytest.mark.parametrize("make_file", [make_notebook, make_script])
def test_placeholder_is_not_part_of_an_answer(make_file):
    answers = extract_answers(make_file(why="YOUR ANSWER HERE\nNoise.", error_curves=f"# YOUR CODE HERE\n{PLOT}"))
    assert answers == {"error_curves": PLOT, "why": "Noise."}


def test_tag_identifies_an_answer_without_markers():
    notebook = make_notebook(why="Noise.")
    del notebook["cells"][-3], notebook["cells"][-1]
    notebook["cells"].insert(0, {"cell_type": "markdown", "source": "By Ann"})
    assert extract_answers(notebook)["why"] == "Noise."


def test_unrelated_text_leaves_an_answer_untouched():
    notebook = make_notebook(why="")
    notebook["cells"].insert(0, {"cell_type": "markdown", "source": "By Ann"})
    assert extract_answers(notebook)["why"] == ""
    assert extract_answers("# By Ann\n" + make_script())["why"] == ""


@seeded
@given(st.lists(st.sampled_from([START, END, "\n", "\n\n", "# ", "# %%", '"""', '"', "[markdown]", "x"]), max_size=30))
def test_no_text_is_lost_or_repeated_by_splitting(fragments):
    text = "x = 1\n" + "\n".join(fragments)
    blocks, _ = LOCATOR.locate_answers(read_blocks(text.encode()))
    assert sum(block.text.count("x") for block in blocks) == text.count("x")
