"""Makes `pytest` show your progress and the next thing to fix. There is no need to read or change this file."""

import os
import sys
import traceback
import types
from pathlib import Path

import pytest
from checker import ExerciseSpec, try_examples

FOLDER = Path(__file__).parent
verdicts = {}


def pytest_configure(config):
    os.environ.setdefault("MPLBACKEND", "Agg")  # a plot window would stop the checks
    if config.option.tbstyle == "auto":
        config.option.tbstyle = "no"


@pytest.fixture(scope="module")
def answers(request):
    """The names that your file defines, or a message if it cannot be run."""
    path = request.path.with_name(request.path.name.removeprefix("test_"))
    module = sys.modules[path.stem] = types.ModuleType(path.stem)
    module.__file__ = str(path)
    try:
        os.chdir(FOLDER)
        exec(compile(path.read_text("utf-8-sig", errors="replace"), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = "".join(traceback.format_list(frames) + traceback.format_exception_only(error))
        verdicts[path.name] = "wrong", f"Python stops while running the file:\n{where.rstrip()}"
        pytest.fail(verdicts[path.name][1], pytrace=False)
    return vars(module)


@pytest.fixture
def check(answers):
    def run(name, *examples, **rules):
        status, message = verdicts[name] = try_examples(ExerciseSpec(name, examples, **rules), answers)
        if status != "passed":
            pytest.fail(message or "Not started.", pytrace=False)

    return run


def pytest_terminal_summary(terminalreporter):
    if not verdicts:
        return
    terminalreporter.reportchars = ""
    terminalreporter.section(FOLDER.name)
    for name, (status, _) in verdicts.items():
        label = {"passed": "looks good", "wrong": "not right yet"}.get(status, status)
        terminalreporter.line(f"  {label:14} {name}", green=status == "passed", red=status == "wrong")
    left = {name: message for name, (status, message) in verdicts.items() if status != "passed"}
    terminalreporter.line(f"\n{len(verdicts) - len(left)} of {len(verdicts)} look good.")
    if left:
        name = next((name for name, message in left.items() if message), next(iter(left)))
        terminalreporter.line(f"Next: {name}. {left[name] or 'It is not started.'}")
    else:
        terminalreporter.line("Grading uses other inputs, and also the values of the answers checked only for form.")
