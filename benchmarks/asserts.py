"""The hidden tests as plain asserts, for the other graders. It is copied beside `checker.py` and `tests.pickle`.

Inputs and expected values are worked out in advance, and the handout's checker decides what is accepted.
"""

import pickle
import runpy
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from checker import Case, ExerciseSpec, run_case

CHECK_CELLS, TESTS = pickle.loads(Path(__file__).with_name("tests.pickle").read_bytes())
load = cache(runpy.run_path)  # not as __main__, so the figures are not drawn


@cache
def load_spec(name: str) -> ExerciseSpec:
    found = []
    exec(CHECK_CELLS[name], {"np": np, "Case": Case, "check": lambda _, *cases, **rules: found.append(rules)})
    return ExerciseSpec(name, **found[0])


def run_test(namespace: dict[str, Any], number: int) -> None:
    name, cases = TESTS[number]
    rules, answer = load_spec(name), namespace[name]
    with warnings.catch_warnings(action="ignore"):  # nbgrader gives nothing for a cell that warns
        for args, kwargs, raises, value in cases:
            case = Case(*args, kwargs=kwargs, raises=raises)
            result = run_case(answer, case, rules.forbid, lambda *_: "")
            failure = rules.find_failure(result, case, rules.build_expected(value))
            assert not failure, failure
