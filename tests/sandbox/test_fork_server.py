"""What a confined process inherits from the fork server."""

from contextlib import closing

import pytest
from helpers.support import write_files

from grader.checks import Case
from grader.isolation.config import IsolationConfig, get_native_backend
from grader.isolation.launch import ForkServerConfig
from grader.models.source import Cell
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_program import RemoteProgram

ALLOWED_SUBPACKAGES = {"checks", "exceptions", "isolation", "models", "protocol", "runtime"}


@pytest.fixture(scope="module")
def shared_directory(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("shared"), {"public.txt": "public", "private/key.txt": "private"})


@pytest.fixture(scope="module")
def fork_server(shared_directory):
    isolation = IsolationConfig(get_native_backend(), hidden_paths=(str(shared_directory / "private"),))
    config = ForkServerConfig(
        isolation, ("numpy",), 512, preloaded_modules=("wave", "not_installed"), readable_paths=(str(shared_directory),)
    )
    with closing(ForkServerClient(config)) as client:
        yield client


def evaluate_expression(fork_server, expression):
    code = f"import asyncio, sys\ndef answer():\n    return {expression}\n"
    with closing(RemoteProgram(fork_server, (Cell("answer.py", 0, code),), ["answer"], 10)) as program:
        return program.run_cases("answer", [Case()])[0]


def test_fork_server_imports_no_trusted_module(fork_server):
    module_names = evaluate_expression(fork_server, "list(sys.modules)").value
    subpackages = {name.split(".")[1] for name in module_names if name.startswith("grader.")}
    assert "runtime" in subpackages and subpackages <= ALLOWED_SUBPACKAGES
    assert not {"pytest", "click", "nbgrader", "psutil"}.intersection(module_names)


def test_preloaded_modules_are_inherited_and_missing_ones_are_skipped(fork_server):
    assert fork_server.preload_modules(["colorsys", "also_not_installed"])
    assert not fork_server.preload_modules(["colorsys", "wave"])
    assert {"wave", "colorsys"} <= set(evaluate_expression(fork_server, "list(sys.modules)").value)


def test_readable_paths_are_read_only_and_exclude_hidden_paths(fork_server, shared_directory):
    public_path, private_path = str(shared_directory / "public.txt"), str(shared_directory / "private/key.txt")
    assert evaluate_expression(fork_server, f"open({public_path!r}).read()").value == "public"
    assert "PermissionError" in evaluate_expression(fork_server, f"open({public_path!r}, 'a')").raised
    assert "PermissionError" in evaluate_expression(fork_server, f"open({private_path!r})").raised


def test_asyncio_runs_timers_and_threads(fork_server):
    assert evaluate_expression(fork_server, "asyncio.run(asyncio.sleep(0.01, 7))").value == 7
    assert evaluate_expression(fork_server, "asyncio.run(asyncio.to_thread(abs, -7))").value == 7
