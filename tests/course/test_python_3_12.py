"""The bundled handouts work on the oldest Python that they support. `.ci/run` sets HANDOUT_PYTHON."""

import os
import shutil
import subprocess

import pytest
from helpers.support import COURSE, ROOT, make_notebook, make_script, write_files

PYTHON = os.environ.get("HANDOUT_PYTHON")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="set HANDOUT_PYTHON to a Python 3.12 with numpy, scipy, matplotlib, pytest"),
    pytest.mark.parametrize("name", COURSE),
]


def run_python(directory, *arguments):
    environment = os.environ | {"MPLBACKEND": "Agg"}
    run = subprocess.run([PYTHON, *arguments], cwd=directory, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_solved_script_passes_visible_tests(name, tmp_path):
    directory = write_files(
        shutil.copytree(ROOT / "exercises" / name, tmp_path / name), {f"{name}.py": make_script(name)}
    )
    output = run_python(directory, "-m", "pytest")
    assert "Python 3.12." in output and f"{len(COURSE[name].exercises)} passed" in output


def test_solved_notebook_passes_checks_and_draws_figures(name, tmp_path):
    code = [cell["source"] for cell in make_notebook(name)["cells"] if cell["cell_type"] == "code"]
    epilogue = "import matplotlib.pyplot as plt\nassert len(plt.get_fignums()) >= 3\ncheck.show_progress()"
    write_files(tmp_path, {"cells.py": "\n".join([*code, epilogue])})
    assert run_python(tmp_path, "cells.py").endswith("Every check passes.\n")
