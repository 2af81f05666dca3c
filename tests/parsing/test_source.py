"""Reading scripts and notebooks, in the encodings and formats in which students save them."""

import contextlib
import json
import math

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import UnreadableFileError
from grader.parsing.definitions import find_defined_names, find_implemented_names
from grader.parsing.source import read_cells

CODE = "def greet():\n    return '成功'"
LINES = CODE.split("\n")
OUTPUT = {"output_type": "display_data", "data": {"application/json": [math.nan, -math.inf], "text/plain": "\ud83d"}}
NOTEBOOK = json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": CODE, "outputs": [OUTPUT]}]})


def make_old_notebook(version, lines):
    cell = {"cell_type": "code", "input": lines, "language": "python", "outputs": [], "metadata": {}}
    return json.dumps({"nbformat": version, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": [cell]}]})


READABLE_FILES = {
    **{f"script in {name}": CODE.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32")},
    "script with a coding line": f"#!/usr/bin/python\n# coding: big5\n{CODE}".encode("big5"),
    **{
        f"script declared as {name}": f"# coding: {name}\n{CODE}".encode()
        for name in ("x", "hex", "punycode", "utf-16")
    },
    "script with a stray byte": b"# caf\xe9\n" + CODE.encode(),
    "script with a conflict marker": f"<<<<<<< HEAD\n{CODE}".encode(),
    "notebook with NaN and a lone surrogate": NOTEBOOK.encode(),
    "notebook in utf-16": NOTEBOOK.encode("utf-16"),
    "nbformat 3": make_old_notebook(3, CODE.splitlines(keepends=True)).encode(),
    "nbformat 2": make_old_notebook(2, LINES).encode(),
    "nbformat 1": json.dumps({"nbformat": 1, "cells": [{"cell_type": "code", "code": CODE}]}).encode(),
}
UNREADABLE_FILES = {
    "RTF": rb"{\rtf1\ansi def greet():\par}",
    "web page": b"\n\n<!DOCTYPE html>\n<html><pre>\ndef greet():\n    pass</pre></html>",
    "PDF": b"%PDF-1.4\n",
    "zip archive": b"PK\x03\x04\x14\0\0\0",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "not a text file": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "empty": " \r\n".encode("utf-16"),
    "cut-off": NOTEBOOK[:-9].encode(),
    "not a notebook": b'{"message": "Not Found"}',
    "more than 10,000 cells": json.dumps({"cells": [{}] * 10_001}).encode(),
    "more than 10,000,000 values": b'{"cells": [], "a": [' + b"0," * 10**7 + b"0]}",
}

json_values = st.recursive(
    st.none() | st.text(st.characters()) | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["cells", "source", "cell_type", "tags"]), inner),
    max_leaves=8,
)


@pytest.mark.parametrize("name", READABLE_FILES)
def test_code_is_read(name):
    [cell], prose = read_cells("a", READABLE_FILES[name])
    assert cell.text.rstrip().endswith(CODE) and not cell.text.startswith("\ufeff") and not prose


@pytest.mark.parametrize("expected_cause", UNREADABLE_FILES)
def test_unreadable_file_names_its_cause(expected_cause):
    with pytest.raises(UnreadableFileError, match=expected_cause):
        read_cells("a", UNREADABLE_FILES[expected_cause])


def test_lone_surrogate_in_code_is_replaced():
    [cell], _ = read_cells("a", json.dumps({"cells": [{"source": "x = 1  # \ud83d"}]}).encode())
    assert cell.text == "x = 1  # ?"


@seeded
@given(st.binary() | json_values.map(lambda value: json.dumps(value).encode()))
def test_any_file_gives_clean_cells_or_is_unreadable(data):
    with contextlib.suppress(UnreadableFileError):
        code, prose = read_cells("a", data)
        assert find_implemented_names(code) <= find_defined_names(code).keys()
        assert not any(set(cell.text.encode()) & set(b"\r\0") for cell in code + prose)
