"""Values cross the sandbox boundary unchanged, and no reply can do more than be wrong."""

import datetime
import json
import subprocess
import sys
from collections import deque
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from helpers.properties import seeded
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from grader.checks.comparison import ComparisonOptions, ExpectedValue
from grader.checks.formatting import format_failure, format_value
from grader.checks.records import LibraryValue, UnserializableValue
from grader.checks.values import to_canonical_value
from grader.protocol import codec

scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text() | st.binary()
numeric = arrays(st.sampled_from(["f8", "f4", "i8", "u1", "?", "c16"]), array_shapes(min_side=0, max_side=8))
values = st.recursive(
    scalars | numeric | st.complex_numbers() | st.integers() | st.dates() | st.timedeltas(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
tags = st.sampled_from(["array", "list", "tuple", "set", "dict", "scalar", "int", "buffer", "handle", "<f8", "|O"])
near_messages = st.recursive(scalars | tags, lambda inner: st.builds(lambda t, rest: [t, *rest], tags, st.lists(inner, max_size=3)) | st.lists(inner, max_size=3))  # fmt: skip

DATES = pd.date_range("2025-03-29", periods=3, tz="Europe/Paris")
FRAME = pd.DataFrame(
    {
        "float": np.array([1.5, np.nan, 3], "f4"),
        "text": ["a", None, "é"],
        "string": pd.array(["a", None, "a"], "string"),
        "object": [1, "a", datetime.date(2025, 1, 1)],
        "category": pd.Categorical(["b", None, "a"], ["c", "b", "a"], ordered=True),
        "bins": pd.cut([1, 5, 9], 2),
        "integer": pd.array([2**60 + 1, None, 3], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "date": pd.to_datetime(["2025-01-01", None, "2025-01-03"]),
        "zoned": DATES,
        "duration": pd.to_timedelta([1, None, 3], "h"),
        "month": pd.period_range("2025-01", periods=3, freq="M"),
    }
)


def send_value(value):
    return codec.decode(codec.encode(value, None), None)


def build_payload(document):
    encoded = msgspec.msgpack.encode(document)
    return len(encoded).to_bytes(4) + encoded


@seeded
@given(values)
def test_values_cross_unchanged(value):
    assert repr(send_value(value)) == repr(value)


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.iloc[:0], FRAME.iloc[:, :0], FRAME[["float", "float"]], FRAME.set_axis(DATES)]
    + [FRAME.set_index(label) for label in ("text", "category", "bins", "month", ["text", "date"])]
    + [FRAME.groupby("text")[["float"]].agg(["min", "max"])],
)
def test_frames_cross_unchanged(frame):
    pd.testing.assert_frame_equal(send_value(frame), frame, check_exact=True)
    canonical = to_canonical_value(frame)
    assert not ExpectedValue(canonical).find_mismatch(send_value(canonical))


@pytest.mark.parametrize("label", FRAME.columns)
def test_series_and_their_arrays_cross_unchanged(label):
    pd.testing.assert_series_equal(send_value(FRAME[label]), FRAME[label], check_exact=True)
    pd.testing.assert_index_equal(send_value(pd.Index(FRAME[label])), pd.Index(FRAME[label]))
    assert repr(send_value(FRAME[label].tolist())) == repr(FRAME[label].tolist()) or label == "zoned"


@pytest.mark.parametrize(
    "value",
    [Path("data/a.csv"), deque([1], 3), (slice(1, None), ...), np.float32(0.1), np.str_("a"), frozenset([1])]
    + [np.array([["a"], ["bc"]]), np.array([[1], None], object), np.array(["2025-01-02", "NaT"], "M8[D]")]
    + [sparse.csr_array(np.eye(3)), sparse.csc_matrix(np.eye(2, dtype=bool)), sparse.coo_array(np.arange(3))],
    ids=repr,
)
def test_library_values_cross_unchanged(value):
    received = send_value(value)
    assert (type(received), repr(received), str(received)) == (type(value), repr(value), str(value))


@pytest.mark.parametrize("bit_generator", [np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64])
def test_generators_continue_where_they_were(bit_generator):
    generator, legacy = np.random.Generator(bit_generator(3)), np.random.RandomState(bit_generator(3))
    generator.random(3), legacy.normal()
    received, received_legacy = send_value((generator, legacy))
    assert (received.random(), received.spawn(1)[0].random()) == (generator.random(), generator.spawn(1)[0].random())
    assert received_legacy.normal() == legacy.normal()


def test_generator_position_outside_its_buffer_is_refused():
    record = to_canonical_value(np.random.RandomState(0))
    state = json.loads(record.content)
    state["state"]["pos"] = 10**8
    forged = codec.Encoder(None).pack(LibraryValue(record.type_name, json.dumps(state), record.metadata))
    assert isinstance(codec.decode(build_payload(["restore", forged]), None), UnserializableValue)


def test_libraries_are_not_imported_until_their_values_appear():
    program = "import sys; from grader.protocol import codec, shared_values; from grader.checks import spec; codec.decode(codec.encode([1.5, {'a': 1j}], None), None); print({'pandas', 'scipy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def compare_reply(payload, expected_values):
    """Return the failures of a reply. Decoding, comparing and formatting may raise nothing but ProtocolError."""
    try:
        value = codec.decode(payload, lambda handle: UnserializableValue("a handle"))
    except codec.ProtocolError:
        return []
    assert isinstance(format_value(value), str)
    with np.errstate(all="ignore"):
        failures = [ExpectedValue(expected, ComparisonOptions(strict_types=True)).find_mismatch(value) for expected in expected_values]  # fmt: skip
    return [failure and format_failure(failure) for failure in failures]


@seeded
@given(st.binary() | near_messages.map(build_payload))
@example(codec.encode(np.array(2.0), None))  # an array without a length, where a tuple is expected
def test_any_reply_is_incorrect_or_malformed(payload):
    assert all(compare_reply(payload, [1e300, np.eye(2) * 1e300, (1e300, [1e300]), {"a": 1e300}, {"a" * 50}]))


def list_positions(document):
    for index, item in enumerate(document):
        yield document, index
        if isinstance(item, list):
            yield from list_positions(item)


@seeded
@given(st.sampled_from([FRAME.iloc[:, :5], FRAME.set_index("date")["zoned"], sparse.csr_array(np.eye(3))]), st.data())
def test_record_with_one_part_replaced_is_compared_or_malformed(value, data):
    canonical = to_canonical_value(value)
    document = msgspec.msgpack.decode(codec.encode(canonical, None)[4:])
    positions = list(list_positions(document))
    parent, index = positions[data.draw(st.integers(0, len(positions) - 1))]
    parts = st.sampled_from([msgspec.msgpack.encode(container[position]) for container, position in positions])
    parent[index] = data.draw(scalars | parts.map(msgspec.msgpack.decode))
    messages = compare_reply(build_payload(document), [canonical, np.eye(3) * 1e300, ["z"] * 3])
    assert all(messages[1:])


@pytest.mark.parametrize(
    "document",
    [["array", "|O", [1], b"\0" * 8], ["array", "<f8", [10**9], None], ["set", [["list", []]]], {"a": 1}, [[[]]]]
    + [["array", "<M8[s]", [1], b"\0" * 8], ["buffer", -1], ["dict", [1]], ["record", "Table", [1, 2, 3]]],
)
def test_hostile_replies_are_malformed(document):
    with pytest.raises(codec.ProtocolError):
        codec.decode(build_payload(document), None)
