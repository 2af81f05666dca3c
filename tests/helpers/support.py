"""Made-up submissions, and the real `grade` command."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

from grader.course.assignment import discover_assignments

ROOT = Path(__file__).resolve().parents[2]
GRADE = Path(sys.executable).with_name("grade")
COURSE = discover_assignments(ROOT)


def run_grade(*arguments, cwd=None, env=None):
    command = [GRADE, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=500)


def load_results(out):
    """results.json by student, for a run in which each has one assignment. Exercises are keyed by name."""
    submissions = json.loads((out / "results.json").read_text())["submissions"]
    return {r["student"]: r | {"exercises": {e["name"]: e for e in r["exercises"]}} for r in submissions}


def get_failed_exercises(result):
    """The exercises without full marks, and their statuses."""
    return {name: e["status"] for name, e in result["exercises"].items() if e["status"] != "passed"}


def _fill(text, assignment, answers):
    """A handout's cell with its stub replaced. An answer of None leaves the stub."""
    for name, exercise in COURSE[assignment].exercises.items():
        if text.startswith("# Exercise") and (f"\ndef {name}(" in text or f"\n{name} = None" in text):
            answer = answers.get(name, exercise.answer.text)
            return text if answer is None else textwrap.dedent(answer).strip()
    return text


def make_script(assignment="linear_regression", **answers):
    """The handed-out .py, filled in with the reference except for `answers`."""
    cells = (ROOT / "exercises" / assignment / f"{assignment}.py").read_text().split("# %%\n")
    parts = (cell.partition("\n\n\n# %% [") for cell in cells)
    return "# %%\n".join(
        _fill(code, assignment, answers).rstrip() + (mark + rest or "\n\n\n") for code, mark, rest in parts
    )


def make_notebook(assignment="linear_regression", **answers):
    """The handed-out notebook as a dict, filled in with the reference except for `answers`."""
    content = json.loads((ROOT / "exercises" / assignment / f"{assignment}.ipynb").read_text())
    for cell in content["cells"]:
        cell["source"] = _fill("".join(cell["source"]), assignment, answers)
    return content


def write_files(directory, files):
    """`files` maps relative paths to text, bytes or a notebook."""
    for name, content in files.items():
        content = json.dumps(content) if isinstance(content, dict) else content
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory
