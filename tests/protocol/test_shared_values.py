"""Both sides' copies of a shared value stay equal, whichever side changes them."""

import copy

import numpy as np
import pandas as pd
import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from grader.protocol import codec
from grader.protocol.shared_values import SharedValues

CHANGES = [
    lambda state: state["weights"].__iadd__(1),
    lambda state: state.update(weights=state["weights"] * 2),
    lambda state: state["history"].append(state["weights"]),  # an alias
    lambda state: state["history"].append([len(state["history"])]),
    lambda state: state["history"].reverse(),
    lambda state: state["history"].clear(),
    lambda state: state["seen"].add(len(state["seen"])),
    lambda state: state["rng"].random(),
]


def create_sides():
    return SharedValues(None, None, is_grader=True), SharedValues(None, None, is_grader=False)


def send_value(sender, receiver, value=None):
    return receiver.decode(codec.decode(codec.encode(sender.encode((value,)), None), None))[0]


def create_state():
    return {"weights": np.ones(2), "history": [], "seen": set(), "rng": np.random.default_rng(0)}


@seeded
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from(CHANGES)), max_size=12))
def test_changes_on_either_side_act_as_in_one_process_and_are_undone(steps):
    grader, sandbox = sides = create_sides()
    expected, original = create_state(), create_state()
    copies = original, send_value(grader, sandbox, original)
    for index, change in steps:
        change(expected), change(copies[index])
        send_value(sides[index], sides[1 - index])
        assert len({codec.encode_data(state) for state in (*copies, expected)}) == 1
    if all(index == 1 for index, _ in steps):
        grader.restore_originals()
        assert codec.encode_data(original) == codec.encode_data(create_state())


@pytest.mark.parametrize(
    ("value", "change"),
    [
        (pd.DataFrame({"a": [1, 2]}), lambda frame: frame.insert(0, "b", ["x", "y"])),
        (pd.Series([1.0, 2.0], name="a"), lambda series: series.__setitem__(5, 0.0)),
        (sparse.csr_array(np.eye(2)), lambda matrix: matrix.data.fill(3)),
        (np.array(["a", "b"]), lambda array: array.fill("c")),
    ],
)
def test_library_objects_are_updated_in_place(value, change):
    grader, sandbox = create_sides()
    original, received = copy.deepcopy(value), send_value(grader, sandbox, value)
    change(received)
    send_value(sandbox, grader)
    assert str(value) == str(received) != str(original)
    grader.restore_originals()
    assert str(value) == str(original)


def test_unreferenced_values_are_not_checked_again():
    grader, sandbox = create_sides()
    results = []
    for _ in range(50):
        results.append(send_value(sandbox, grader, np.ones(3)))
        send_value(grader, sandbox)
    assert len(grader._entries) == len(sandbox._entries) <= 1
