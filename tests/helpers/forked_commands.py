"""Run console scripts in forks of a process that has already imported nbgrader, which takes seconds."""

import gc
import multiprocessing
import os
import sys
import tempfile
from importlib.metadata import entry_points

INACTIVE_ENVIRONMENT = {"PATH": os.defpath}  # the virtual environment is not activated
TIMEOUT_SECONDS = 400

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["nbgrader.apps.nbgraderapp", "pytest"])


def _run_entry_point(program, arguments, cwd, log_path):
    os.chdir(cwd)
    os.environ.update(INACTIVE_ENVIRONMENT)
    for descriptor in 1, 2:
        os.dup2(os.open(log_path, os.O_WRONLY | os.O_APPEND), descriptor)
    sys.argv = [program, *map(str, arguments)]
    [entry] = entry_points(group="console_scripts", name=program)
    gc.freeze()  # a collection would copy every inherited page
    entry.load()()


def run_command(program, *arguments, cwd, status=0):
    """Return the output of `program`, after checking its exit `status`."""
    with tempfile.NamedTemporaryFile("r") as log:
        process = _CONTEXT.Process(target=_run_entry_point, args=(program, arguments, cwd, log.name))
        process.start()
        process.join(TIMEOUT_SECONDS)
        process.kill()
        output = log.read()
    assert process.exitcode == status, output
    return output
