"""Notebook cells in the confined IPython shell."""

from base64 import b64decode
from contextlib import closing

import nbformat
import pytest

from grader.isolation.config import IsolationConfig, get_native_backend
from grader.isolation.launch import ForkServerConfig
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_shell import RemoteShell
from grader.sandbox.termination import TerminationCause


@pytest.fixture(scope="module")
def fork_server():
    config = ForkServerConfig(IsolationConfig(get_native_backend()), ("numpy", "matplotlib"), 512)
    with closing(ForkServerClient(config)) as server:
        yield server


@pytest.fixture
def shell(fork_server):
    files = {"lib/helper.py": b"VALUE = 7", "data/table.csv": b"1,2"}
    with closing(RemoteShell(fork_server, files, environment={"MODE": "autograde"})) as shell:
        yield shell


def run_cell(shell, code):
    outputs = shell.run_cell(code, 10, 10).outputs
    nbformat.validate(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=nbformat.from_dict(outputs))]))
    return outputs


@pytest.mark.parametrize(
    ("code", "expected_text"),
    [
        ("from lib.helper import VALUE\nVALUE", "7"),
        ("open('data/table.csv').read()", "'1,2'"),
        ("import os\nos.environ['MODE']", "'autograde'"),
        (">>> x = 2\n>>> x + 1", "3"),
        ("x = %time 6 * 7\nx", "42"),
        ("import asyncio\nawait asyncio.sleep(0, 5)", "5"),
        ("import pickle\nclass C: pass\ntype(pickle.loads(pickle.dumps(C()))) is C", "True"),
        ("%pip install missing\n!pip install missing\n_exit_code", "0"),
        ("%cd -q data\nopen('table.csv').read()", "'1,2'"),
        ("import importlib.metadata as m, numpy\nm.version('NumPy') == numpy.__version__", "True"),
        ("display('shown')", "'shown'"),
    ],
)
def test_cell_has_ipython_semantics(shell, code, expected_text):
    assert run_cell(shell, code)[-1].get("data") == {"text/plain": expected_text}


def test_streams_are_merged_in_order(shell):
    outputs = run_cell(shell, "import sys\nprint('a')\nprint('\\ud83d')\nprint('c', file=sys.stderr)\n1;")
    assert [(output["name"], output["text"]) for output in outputs] == [("stdout", "a\n?\n"), ("stderr", "c\n")]


@pytest.mark.parametrize(
    ("code", "expected_name"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("import missing", "ModuleNotFoundError"),
        ("input()", "EOFError"),
        ("%missing", "UsageError"),
        ("raise SystemExit", "SystemExit"),
        ("raise ExceptionGroup('', [ValueError()])", "ExceptionGroup"),
        ("def f(): f()\nf()", "RecursionError"),
        ("get_ipython().showtraceback = lambda *a, **k: None\nassert False", "AssertionError"),
    ],
)
def test_failed_cell_ends_with_error_output(shell, code, expected_name):
    assert run_cell(shell, code)[-1].get("ename") == expected_name


def test_traceback_shows_only_the_notebook(shell):
    text = "\n".join(run_cell(shell, "def f():\n    return 1 / 0\nf()")[0]["traceback"])
    assert "return 1 / 0" in text and "IPython" not in text


def test_output_size_is_limited(shell):
    outputs = run_cell(shell, "for _ in range(600):\n    print('x' * 1000)\n    display(1)\nassert False")
    assert len(outputs) < 510 and sum(len(output.get("text", "")) for output in outputs) < 101_000
    assert "dropped" in outputs[-2]["text"] and outputs[-1]["ename"] == "AssertionError"


@pytest.mark.parametrize("preload", [[], ["matplotlib.pyplot"], ["matplotlib_inline.backend_inline"]])
def test_figures_are_inline(fork_server, preload):
    with closing(RemoteShell(fork_server, preload=preload)) as shell:
        *_, output = run_cell(shell, "import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1)); plt.plot([1, 2]);")
    assert b64decode(output["data"]["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("code", "expected_cause"),
    [("while True: pass", TerminationCause.CPU_LIMIT), ("import time; time.sleep(99)", TerminationCause.IDLE_TIMEOUT)],
)
def test_interrupt_keeps_the_namespace(shell, code, expected_cause):
    result = shell.run_cell(f"kept = 1\n{code}", 0.2, 0.2)
    assert (result.termination.cause, result.outputs[-1]["ename"]) == (expected_cause, "KeyboardInterrupt")
    assert shell.run_cell("assert kept", 10, 10)[:2] == ([], None)


@pytest.mark.parametrize(
    ("code", "expected_cause"),
    [
        ("import os; os._exit(3)", TerminationCause.EXITED),
        ("import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass", TerminationCause.CPU_LIMIT),
    ],
)
def test_fatal_cell_closes_the_shell(shell, code, expected_cause):
    assert (shell.run_cell(code, 0.2, 10).termination.cause, shell.is_closed) == (expected_cause, True)
