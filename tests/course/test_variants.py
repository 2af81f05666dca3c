"""The format of mistakes.py and alternatives.py, and the bundled mistakes on answers in other spellings."""

import pytest
from helpers.properties import seeded
from helpers.support import load_results, make_script, run_grade, write_files
from hypothesis import given
from hypothesis import strategies as st

from grader.course.assignment import Assignment
from grader.exceptions import GraderError

LESSON = '''
# %% points=1
def double(x):
    """2 * x"""
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION
# %% points=1 name=pair
### BEGIN SOLUTION
low, high = 1, 2
### END SOLUTION
# %% check
check("double")
check("pair")
'''
# The code of a variant, and the value of `double(5)` that it gives.
ANSWERS = {
    "def double(x):\n    return x": 5,
    "def helper(x):\n    return -x\n\n# A comment.\ndef double(x):\n    return helper(x)": -5,
    "@staticmethod\ndef double(x):\n    return 0": 0,
    "double = lambda x: x * x": 25,
    'edit("double", "2 * x", "3 * x")': 15,
    'offset = 1\nedit(\n    "double",\n    "2", "offset + 4",\n    "* x", "+ x",\n)': 10,
}


def load_variants(directory, mistakes, alternatives=""):
    write_files(directory / "hw", {"hw.py": LESSON, "mistakes.py": mistakes, "alternatives.py": alternatives})
    return Assignment(directory / "hw").variants


def call_double(variant):
    exec(variant.cell.text, namespace := {})
    return namespace["double"](5)


@seeded
@given(st.lists(st.sampled_from(list(ANSWERS)), min_size=1, max_size=5), st.sampled_from(["\n", "\n\n\n"]))
def test_each_answer_in_a_cell_is_one_variant_with_the_cell_hint(tmp_path_factory, answers, separator):
    variants = load_variants(tmp_path_factory.getbasetemp(), "# %% mistake\n# One\n# hint.\n" + separator.join(answers))
    assert [(v.hint, call_double(v)) for v in variants] == [("One hint.", ANSWERS[answer]) for answer in answers]


def test_edit_starts_from_the_preceding_base(tmp_path):
    mistakes = '# %% base\ndef double(x):\n    return x + x\n# %% mistake\n# Sign.\nedit("double", "+", "-")'
    variants = load_variants(tmp_path, mistakes, '# %% right\nedit("double", "2 * x", "x * 2")')
    assert [(variant.hint, call_double(variant)) for variant in variants] == [("", 10), ("Sign.", 0), ("", 10)]


def test_variables_of_one_exercise_stay_in_one_variant(tmp_path):
    variants = load_variants(tmp_path, "# %% mistake\n# Order.\nlow = 2\nhigh = 1\nlow = 3\nhigh = 0\ndouble = abs")
    assert [variant.cell.text for variant in variants] == ["low = 2\nhigh = 1", "low = 3\nhigh = 0", "double = abs"]


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        ('edit("double", "3 * x", "x")', "exactly one `3 \\* x` in the answer to `double`, but there are 0"),
        ('edit("double", "2 * x")', "write an edit as"),
        ('edit("triple", "2", "3")', "write an edit as"),
        ('edit("double", old, "3")', "write an edit as"),
        ("def triple(x): ...", "defines or edits an exercise"),
        ("", "defines or edits an exercise"),
    ],
)
def test_invalid_variant_reports_its_location(tmp_path, code, expected_message):
    with pytest.raises(GraderError, match=f"mistakes.py, line 2: .*{expected_message}"):
        load_variants(tmp_path, f"\n# %% mistake\n# Hint.\n{code}")


def make_rda_covariances(labels="np.unique(y)", covariance="np.cov(rows, rowvar=False, bias=True)"):
    return f"""
        def rda_covariances(X, y, alpha, beta):
            if min(alpha, beta) < 0 or alpha + beta > 1 + 1e-9:
                raise ValueError
            d, covs, pooled = X.shape[1], [], 0
            for k in {labels}:
                rows = X[y == k]
                covs.append({covariance})
                pooled = pooled + covs[-1] * len(rows) / len(X)
            variance = np.trace(np.atleast_2d(pooled)) / d
            return np.array([alpha * variance * np.eye(d) + beta * pooled + (1 - alpha - beta) * c for c in covs])
    """


def test_common_rda_mistakes_are_named_in_other_spellings(tmp_path):
    centred = "(rows - X.mean(0))"
    answers = {
        "1..K": make_rda_covariances(labels="range(1, len(set(y)) + 1)"),
        "two classes": make_rda_covariances(labels="[0, 1]"),
        "mean of all the data": make_rda_covariances(covariance=f"{centred}.T @ {centred} / len(rows)"),
        "np.cov": make_rda_covariances(covariance="np.cov(rows, rowvar=False)"),
    }
    files = {f"{index}.py": make_script("rda", rda_covariances=code) for index, code in enumerate(answers.values())}
    run_grade(write_files(tmp_path / "class", files), "--out", tmp_path / "out")
    results = load_results(tmp_path / "out")
    hints = [results[str(index)]["exercises"]["rda_covariances"].get("mistake", "") for index in range(len(answers))]
    assert [phrase for phrase, hint in zip(answers, hints, strict=True) if phrase not in hint] == []
