"""What a fingerprint ignores, and what it keeps."""

from contextlib import suppress
from textwrap import indent

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.runtime.fingerprinting.answers import Fingerprinter
from grader.runtime.magics import ShellRequiredError

HANDOUT = ["import numpy as np", "def scale(x):\n    return x / 2", "def f(X, y):\n    raise NotImplementedError()"]
ORIGINAL = """
import numpy as np
def clip(value):
    return np.maximum(value, 0)
def f(X, y):
    total = 0
    count = 1
    for row in X:
        if row[0] < y:
            total += clip(row[1] * y)
        else:
            count += 1
    return total / count
"""
DISGUISES = {
    "local names": ("total", "accumulator"),
    "parameter names": ("X", "rows"),
    "helper names": ("clip", "relu"),
    "import alias": ("np", "numerics"),
    "comments": ("    count = 1\n", '    """Text."""\n    # A comment.\n\n    count = (\n1)\n'),
    "annotations": ("f(X, y):\n    total =", "f(X: list, y: float) -> float:\n    total: float ="),
    "statement order": ("    total = 0\n    count = 1\n", "    count = 1\n    total = 0\n"),
    "operand order": ("row[1] * y", "y * row[1]"),
    "mirrored comparison": ("row[0] < y", "y > row[0]"),
    "augmented assignment": ("count += 1", "count = count + 1"),
    "temporary": ("    return total / count", "    result = total / count\n    return result"),
    "unused variable": ("    for row in X:\n", "    steps = 0\n    for row in X:\n        steps += len(row)\n"),
    "output": ("    return total", "    print(total)\n    return total"),
    "dead branch": ("    return total", "    if False:\n        count = 5\n    return total"),
    "dead loop": ("    return total", "    for index in range(3):\n        pass\n    return total"),
    "unused list": ("    for row in X:\n", "    log = []\n    for row in X:\n        log.append(total)\n"),
    "constant condition": ("    return total", "    if 1 > 2:\n        return 5\n    return total"),
    "wrapper": ("def f(", "def f(a, b):\n    return solve(a, b)\ndef solve("),
    "indexing loop": ("row in X:", "i in range(0, len(X)):\n        row = X[i]"),
    "unreachable code": ("/ count\n", "/ count\n    total = 7\n"),
    "unused function": ("def f(", "def unused(z):\n    return z + 1\ndef f("),
    "earlier definition": ("def f(", "def f(X, y):\n    return X @ y\ndef f("),
    "syntax error elsewhere": ("def f(", "def broken(:\n    pass\ndef f("),
}


def get_features(*cells):
    return {name: features for name, (features, _) in Fingerprinter(HANDOUT, ["f"]).fingerprint(cells).items()}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_disguise_does_not_change_the_fingerprint(disguise):
    old, new = DISGUISES[disguise]
    assert old in ORIGINAL
    assert get_features(ORIGINAL.replace(old, new)) == get_features(ORIGINAL) != {}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("if X: return 1\nreturn y", "if X: return 1\nelse: return y"),
        ("if X <= y: return 1\nreturn y", "test = X > y\nif test: return y\nreturn 1"),
        ("if X != y: return 1\nreturn y", "test = not X == y\nif test: return 1\nreturn y"),
        ("return [], (), {}", "return list(), tuple(), dict()"),
        ("for i in range(y): X[i] = i", "i = 0\nwhile y > i:\n  X[i] = i\n  i += 1"),
        ("for x in X: y += x * x", "i = 0\nwhile i < len(X):\n  x = X[i]\n  y += x * x\n  i = i + 1"),
    ],
)
def test_equivalent_bodies_have_the_same_fingerprint(first, second):
    first_features, second_features = (get_features(f"def f(X, y):\n{indent(body, ' ')}") for body in (first, second))
    assert first_features == second_features != {}


@pytest.mark.parametrize(("old", "new"), [("< y", "<= y"), ("total / count", "count - total"), ("maximum", "minimum")])
def test_change_of_meaning_changes_the_fingerprint(old, new):
    assert get_features(ORIGINAL.replace(old, new)) != get_features(ORIGINAL)


def test_cells_and_their_order_do_not_matter():
    helper, answer = ORIGINAL.split("def f(")
    assert get_features("def f(" + answer, helper) == get_features(ORIGINAL)


def test_handout_has_no_fingerprint():
    assert get_features(*HANDOUT) == {}


TOKENS = [*"\n\n\n()[]:=,+<", "    ", "def f(a):", "a", "b", "a = b", "b = a", "return ", "if ", "for a in b", "lambda"]


@seeded
@given(st.lists(st.sampled_from([*TOKENS, "def f(c):\n    ", "\n    "]), max_size=14).map("".join))
def test_any_text_gives_spans_inside_it(text):
    with suppress(ShellRequiredError):  # only the sandbox has the IPython shell
        for _, spans in Fingerprinter(HANDOUT, ["f", "a"]).fingerprint([text]).values():
            assert all(index == 0 and 1 <= first <= last <= text.count("\n") + 1 for index, first, last in spans)
