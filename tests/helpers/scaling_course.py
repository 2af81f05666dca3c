"""A small made-up course: `scale_N(x)` multiplies x by N, and `choice` is a multiple-choice question."""

from helpers.support import write_files

NAME = "scaling"
FACTORS = range(2, 8)
RIGHT_CHOICE = 2


def write_course(directory):
    lesson = ["# %%\nfrom grader.checks import Case, check"]
    tests = ["import pytest\nfrom grader.checks import Case"]
    for factor in FACTORS:
        name = f"scale_{factor}"
        lesson += [
            f"# %% points=1\ndef {name}(x):\n    ### BEGIN SOLUTION\n    return x * {factor}\n    ### END SOLUTION",
            f'# %% check\ncheck("{name}", Case(1, gives={factor}))',
        ]
        tests.append(f'@pytest.mark.exercise("{name}", points=1)\ndef test_{name}(compare):\n    compare([Case(11)])')
    lesson += [
        f"# %% points=1\n### BEGIN SOLUTION\nchoice = {RIGHT_CHOICE}\n### END SOLUTION",
        '# %% check\ncheck("choice", options=4)',
    ]
    tests.append('@pytest.mark.exercise("choice", points=1)\ndef test_choice(compare):\n    compare()')
    files = {f"{NAME}.py": "\n\n".join(lesson), f"test_{NAME}.py": "\n\n".join(tests), "settings.toml": "seconds = 1"}
    write_files(directory / "solutions" / NAME, files | {"data/course.txt": "1"})
    return directory


def make_answers(**answers):
    """Return the code of all right answers, except for `answers`."""
    defaults = {f"scale_{factor}": f"def scale_{factor}(x):\n    return x * {factor}" for factor in FACTORS}
    return "\n".join((defaults | {"choice": f"choice = {RIGHT_CHOICE}"} | answers).values()) + "\n"


def make_notebook_content(*cells):
    return {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": cell} for cell in cells]}
