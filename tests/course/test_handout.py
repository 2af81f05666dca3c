"""Stubs, manual questions and markers in generated handouts."""

import jupytext
import nbformat
import pytest
from helpers.support import write_files

from grader.course.assignment import Assignment
from grader.course.handout import build_handout, build_handout_cells
from grader.exceptions import GraderError
from grader.integrations.nbgrader.source_notebook import build_source_notebook
from grader.integrations.nbgrader.support.grader_hooks import ClearSolutions

EXERCISE = '# %% points=1\n### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n# %% check\ncheck("x")\n'
MANUAL_QUESTIONS = """\
# %% [markdown] points=4 name=why
# Why is it 1?
# ### BEGIN SOLUTION
# A secret reason.
# ### END SOLUTION
# ### BEGIN MARK SCHEME
# A secret scheme.
# ### END MARK SCHEME
# %% points=2.5 manual name=figure
import matplotlib.pyplot as plt
### BEGIN SOLUTION
secret = plt.plot([x])
### END SOLUTION
"""


def make_assignment(directory, lesson):
    return Assignment(write_files(directory / "hw", {"hw.py": lesson}))


def release_with_nbgrader(assignment):
    return ClearSolutions().preprocess(nbformat.from_dict(build_source_notebook(assignment)), {})[0]


@pytest.mark.parametrize(
    ("options", "code", "expected_stub", "expected_variables"),
    [
        ("", "<\nv = 1\nv += 1\n>", "v = None", ()),
        ("name=v", "<\ntemporary = 1\nv = temporary\n>", "v = None", ()),
        ("name=v", "<\nt = 1\nv, w, _ = t, t, t\n>", "v = None\nw = None", ("v", "w")),
        ("name=v", "<\nt = 1\na = t\nb = [t for i in 'i']\n>", "a = None\nb = None", ("a", "b")),
        ("name=v variables=a,t", "<\nt = 1\na = t\n>", "t = None\na = None", ("a", "t")),
        ("name=v", "<\nused_later = 1\nv = used_later\n>", "used_later = None\nv = None", ()),
        ("", "if True:\n    <\n    v = 1\n    >", "if True:\n    v = None", ()),
        ("", "v = [\n    <\n    1,\n    >\n]", "v = [\n    # YOUR CODE HERE\n]", ()),
        ("", "def v():\n  <\n  return 1\n  >", "def v():\n  # YOUR CODE HERE\n  raise NotImplementedError()", ()),
    ],
)
def test_stub_binds_required_names_only(options, code, expected_stub, expected_variables, tmp_path):
    code = code.replace("<", "### BEGIN SOLUTION").replace(">", "### END SOLUTION")
    lesson = f'# %% points=2 {options}\n{code}\n# %% check\ncheck("v")\n# %%\ndef f(t): return t, used_later'
    assignment = make_assignment(tmp_path, lesson)
    expected_cell = f"# Exercise, 2 points\n{expected_stub}"
    assert assignment.exercises["v"].variables == expected_variables
    assert expected_cell in [cell.text for cell in build_handout_cells(assignment, "script")]
    assert expected_cell in [cell.source for cell in release_with_nbgrader(assignment).cells]


def test_manual_questions_reach_every_handout_without_model_answers(tmp_path):
    assignment = make_assignment(tmp_path, EXERCISE + MANUAL_QUESTIONS)
    why, figure = assignment.manual_questions.values()
    assert (assignment.automatic_points, assignment.points) == (1, 7.5)
    assert (why.prompt, why.model_answer, why.is_code, figure.is_code) == ("Why is it 1?", "A secret reason.", 0, 1)
    files = {path.name: content.decode() for path, content in build_handout(assignment).items()}
    released = release_with_nbgrader(assignment)
    for text in files["hw.py"], files["hw.ipynb"], nbformat.writes(released):
        assert not any(secret in text for secret in ("A secret", "secret = plt", "SOLUTION"))
        assert text.index("Why is") < text.index(why.start_marker) < text.index("YOUR ANSWER HERE")
        assert text.index(figure.start_marker) < text.index("as plt") < text.index(figure.end_marker)
    [cell] = (cell for cell in released.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == "manual-why")
    assert (cell.cell_type, cell.metadata.nbgrader.points, cell.metadata.nbgrader.grade) == ("markdown", 4, True)


@pytest.mark.parametrize("header", ["", "check", "[markdown]"])
def test_hidden_test_regions_are_removed(header, tmp_path):
    cell = f"# %% {header}\nvisible = 1\n### BEGIN HIDDEN TESTS\nassert x == 12345\n### END HIDDEN TESTS\n"
    assignment = make_assignment(tmp_path, EXERCISE + cell)
    text = b"".join(build_handout(assignment).values()).decode() + nbformat.writes(release_with_nbgrader(assignment))
    assert "visible = 1" in text and "12345" not in text


@pytest.mark.parametrize(
    "cell",
    [
        "\n### BEGIN HIDDEN TESTS\ny = 1",
        "\ny = 1\n### END SOLUTION",
        "\n### Begin solution\ny = 1\n### End solution",
        "\n# BEGIN_HIDDEN_TESTS\ny = 1",
        "\ny = 1  # SOLUTION",
        "\n# HIDDEN\nassert x == 1",
        "\n### AUTOTEST x",
        " [markdown]\n# ### BEGIN SOLUTION\n# y\n# ### END SOLUTION",
        " [markdown]\n# <!-- begin solution -->\n# y",
        " check\n### BEGIN SOLUTION\ny = 1\n### END SOLUTION",
        " points=1 manual name=y\n### BEGIN SOLUTION\n### END SOLUTION\n### begin solution\ny = 1\n### end solution",
    ],
)
def test_other_markers_are_rejected_with_their_location(cell, tmp_path):
    with pytest.raises(GraderError, match=r"hw\.py, line 7: "):
        build_handout(make_assignment(tmp_path, f"{EXERCISE}# %%{cell}\n"))


def test_commented_magic_is_active_only_in_notebook(tmp_path):
    assignment = make_assignment(tmp_path, f"# %%\n# %matplotlib inline\n{EXERCISE}")
    assert "%matplotlib inline" in [cell.text for cell in build_handout_cells(assignment, "notebook")]
    assert "# %matplotlib inline" in [cell.text for cell in build_handout_cells(assignment, "script")]


def test_lesson_converted_to_notebook_and_back_gives_same_handout(tmp_path):
    lesson = f"# %% [markdown]\n# # Title\n\n{EXERCISE}{MANUAL_QUESTIONS}"
    converted = jupytext.writes(jupytext.reads(lesson, "py:percent"), "py:percent")
    with_metadata = converted.replace("manual name=figure", 'manual=true name="figure" tags=["a"]')
    assert with_metadata != converted
    expected = build_handout(make_assignment(tmp_path / "original", lesson))
    assert build_handout(make_assignment(tmp_path / "converted", with_metadata)) == expected
