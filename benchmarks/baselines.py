"""The other graders, and the floor. Each returns seconds per submission, once its scores agree with results."""

import compileall
import copy
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from make_class import COURSE, Student, fill_handout, is_figure, write_submission

from grader.checks import Case
from grader.course import checker_bundle, handout
from grader.course.assignment import Assignment
from grader.hidden_tests.collection import HiddenTest, load_tests
from grader.hidden_tests.reference import load_reference

SCRIPT_DIRECTORY = Path(sys.executable).parent
CORE_COUNT = os.process_cpu_count() or 1
TOOL_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ml-grader-benchmark"
PYTEST = [SCRIPT_DIRECTORY / "pytest", "-q", "--disable-plugin-autoload", "-pno:cacheprovider", "--tb=no"]


def time_command(*command: object, cwd: Path, allowed: tuple[int, ...] = (0,), **env: str) -> tuple[float, str]:
    """A command's wall time and output."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    if done.returncode not in allowed:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return time.perf_counter() - start, done.stdout


@cache
def list_hidden_tests(name: str) -> list[tuple[str, HiddenTest]]:
    tests = load_tests(load_reference(COURSE[name].directory))
    assert not any(test.body for group in tests.values() for test in group), "only `compare` tests can be replayed"
    return [(exercise, test) for exercise, group in tests.items() for test in group]


@cache
def install_tool(package: str) -> tuple[Path | None, str]:
    """The `bin` of an environment with our numerical libraries and the package's version, or None and the reason."""
    pins = [f"{name}=={version(name)}" for name in ("numpy", "scipy", "matplotlib")]
    environment_directory = TOOL_DIRECTORY / "-".join([package, sys.implementation.cache_tag, *pins]).replace("==", "")
    if not (environment_directory / "version").exists():
        TOOL_DIRECTORY.mkdir(parents=True, exist_ok=True)
        kernel = ["ipykernel"] if package == "otter-grader" else []  # Otter needs one, but does not ask for it
        try:
            time_command(sys.executable, "-m", "venv", "--clear", environment_directory, cwd=TOOL_DIRECTORY)
            time_command(
                environment_directory / "bin/python",
                "-m",
                "pip",
                "install",
                "-q",
                package,
                *pins,
                *kernel,
                cwd=TOOL_DIRECTORY,
            )
        except RuntimeError as error:
            return None, f"it could not be installed ({str(error).strip().splitlines()[-1]})"
        code = f"import importlib.metadata as m; print(m.version({package!r}))"
        (environment_directory / "version").write_text(
            time_command(environment_directory / "bin/python", "-c", code, cwd=TOOL_DIRECTORY)[1].strip()
        )
    return environment_directory / "bin", (environment_directory / "version").read_text()


def submit_notebooks(course: Path, name: str, students: list[Student]) -> None:
    """Fill in an nbgrader course's released notebook for each student."""
    released = (course / "release" / name / f"{name}.ipynb").read_text("utf-8")
    for student in students:
        notebook = json.loads(released)
        for cell in notebook["cells"]:
            if cell["metadata"].get("nbgrader", {}).get("solution") and cell["cell_type"] == "code":
                stub = re.search(r"(?m)^(?:def (\w+)\(|(\w+) = None)", "".join(cell["source"]))
                cell["source"] = student.answers[stub[1] or stub[2]].splitlines(True)
        path = course / "submitted" / student.name / name / f"{name}.ipynb"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook, indent=1), "utf-8")


def time_stock_nbgrader(course: Path, name: str, students: list[Student], *commands: str, **env: str) -> list[float]:
    """Return the seconds of `commands` for each student but the first, who pays for start-up.

    nbgrader works through the students in order, so each time is the interval between two of its output files.
    """
    submit_notebooks(course, name, students)
    totals = np.zeros(len(students) - 1)
    for command in commands:
        time_command(SCRIPT_DIRECTORY / "nbgrader", command, name, cwd=course, **env)
        paths = course.glob("autograded/*/*/*.ipynb" if command == "autograde" else "feedback/*/*/*.html")
        totals += np.diff(sorted(path.stat().st_mtime for path in paths))
    return totals.tolist()


def read_gradebook_scores(course: Path, name: str) -> dict[str, dict[str, float]]:
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        return {
            work.student_id: {grade.name: grade.score for grade in work.notebooks[0].grades}
            for work in book.assignment_submissions(name)
        }


class Baselines:
    """`results` is what `grade` gave each student: the entries of results.json."""

    def __init__(self, directory: Path, assignment: Assignment, results: dict[str, Any]) -> None:
        self.directory, self.assignment, self.name, self.results = directory, assignment, assignment.name, results
        self.tests, self.env = list_hidden_tests(self.name), {"PYTHONPATH": str(directory)}
        data = []
        for exercise, test in self.tests:
            pairs = [pair for c in test.comparisons for pair in zip(c.cases or [Case()], c.expected, strict=True)]
            data.append((exercise, [(case.args, case.kwargs, case.raises, right.value) for case, right in pairs]))
        directory.mkdir()
        checks = {name: exercise.check.text for name, exercise in assignment.exercises.items()}
        (directory / "tests.pickle").write_bytes(pickle.dumps((checks, data)))
        (directory / "checker.py").write_text(checker_bundle.build_checker_module(), "utf-8")
        shutil.copy(Path(__file__).with_name("asserts.py"), directory)
        compileall.compile_dir(directory, quiet=1)
        (directory / "test_all.py").write_text(self._tests("", "def test_{0}():\n    run_test(load('{2}.py'), {0})"))

    def _tests(self, head: str, template: str) -> str:
        tests = [template.format(number, test.points, self.name) for number, (_, test) in enumerate(self.tests)]
        return "\n".join([head, "from asserts import load, run_test", *tests, ""])

    def _check_agreement(self, tool: str, student: Student, passed: list[bool]) -> None:
        peer = dict.fromkeys(self.assignment.exercises, 0.0)
        for (exercise, test), verdict in zip(self.tests, passed, strict=True):
            peer[exercise] += test.points * verdict
        for exercise in self.results[student.name]["exercises"]:
            gap = round(exercise["score"] - peer[exercise["name"]], 6)
            if gap < 0 or (gap > 0) != bool(exercise.get("carried_from")):
                raise RuntimeError(
                    f"{tool} gives {student.name} {peer[exercise['name']]}, but `grade` gives {exercise}"
                )

    def _script(self, student: Student) -> Path:
        """pytest and check50 cannot read notebooks, so they get the same answers as a .py, converted for free."""
        return write_submission(self.directory / "scripts", self.assignment, student._replace(form="script")).parent

    def time_pytest_once(self, student: Student) -> float:
        command = [*PYTEST, "-rp", f"--rootdir={self.directory}", self.directory / "test_all.py"]
        seconds, text = time_command(*command, cwd=self._script(student), allowed=(0, 1), **self.env)
        passed = re.findall(r"(?m)^PASSED .*::test_(\d+)$", text)
        self._check_agreement("pytest", student, [str(number) in passed for number in range(len(self.tests))])
        return seconds

    def time_pytest(self, students: list[Student]) -> float:
        self.time_pytest_once(students[0])  # fills the bytecode caches
        with ThreadPoolExecutor(CORE_COUNT) as pool:  # a core that waits for the last of the sample is not charged
            return sum(pool.map(self.time_pytest_once, students)) / CORE_COUNT / len(students)

    def time_nbgrader(self, students: list[Student], *commands: str, is_bare: bool = False) -> list[float]:
        """Time `commands` with a cell for each hidden test. A bare notebook holds only imports, answers and tests."""
        course = self.directory / f"nbgrader-{len(commands)}-{is_bare}"
        cells = fill_handout(self.assignment, students[0], "bare" if is_bare else "notebook")
        stubs = {
            c.exercise: c.text for c in handout.build_handout_cells(self.assignment, "script") if c.kind == "answer"
        }
        text = "from asserts import run_test\nrun_test(globals(), {})"
        tests = [handout.HandoutCell("test", text.format(n), str(n)) for n in range(len(self.tests))]
        cells = [c._replace(text=stubs[c.exercise]) if c.kind == "answer" else c for c in cells] + tests
        notebook = handout.build_notebook(cells)
        for cell, entry in zip(cells, notebook["cells"], strict=True):
            if cell.kind in ("answer", "test"):
                is_test = cell.kind == "test"
                points = {"points": self.tests[int(cell.exercise)][1].points} if is_test else {}
                roles = {"grade": is_test, "locked": is_test, "solution": not is_test, **points}
                entry["metadata"] = {"nbgrader": {"schema_version": 3, "grade_id": cell.exercise, **roles}}
        (course / "source" / self.name).mkdir(parents=True)
        (course / "source" / self.name / f"{self.name}.ipynb").write_text(json.dumps(notebook))
        time_command(
            SCRIPT_DIRECTORY / "nbgrader",
            "generate_assignment",
            self.name,
            "--ClearSolutions.enabled=False",
            cwd=course,
        )
        times = time_stock_nbgrader(course, self.name, students, *commands, **self.env)
        scores = read_gradebook_scores(course, self.name)
        for student in students:
            self._check_agreement("nbgrader", student, [scores[student.name][test.exercise] > 0 for test in tests])
        return times

    def time_check50(self, programs: Path, students: list[Student]) -> float:
        checks, times = self.directory / "check50-checks", []
        checks.mkdir()
        (checks / ".cs50.yml").write_text("check50: true\n")
        test = "@check50.check()\ndef test_{0}():\n    'test {0}'\n    run_test(load('{2}.py'), {0})"
        (checks / "__init__.py").write_text(self._tests("import check50", test))
        for student in [students[0], *students]:  # the first run fills the caches
            command = [programs / "check50", "--dev", checks, "--offline", "-o", "json"]
            seconds, text = time_command(*command, cwd=self._script(student), allowed=(0, 1), **self.env)
            self._check_agreement(
                "check50", student, [bool(result["passed"]) for result in json.loads(text)["results"]]
            )
            times.append(seconds)
        return sum(times[1:]) / len(students)

    def time_otter(self, programs: Path, students: list[Student]) -> float:
        head = "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'all'"
        test = "@test_case(points={1})\ndef test_{0}(env):\n    run_test(env, {0})"
        with zipfile.ZipFile(self.directory / "autograder.zip", "w") as archive:
            archive.writestr("tests/all.py", self._tests(head, test))
            archive.writestr("otter_config.json", "{}")
        env, total = self.env | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}, 0.0
        for student in students:
            path = write_submission(self.directory / "otter-work", self.assignment, student)
            total += time_command(programs / "otter", "run", path, "-o", path.parent, cwd=self.directory, **env)[0]
            report = json.loads((path.parent / "results.json").read_text("utf-8"))["tests"][-1]["output"]
            failed = re.findall(r"all - (\d+) result:\s+❌", report)
            self._check_agreement(
                "Otter", student, [str(number + 1) not in failed for number in range(len(self.tests))]
            )
        return total / len(students)


def _call_directly(name: str, students: list[Student]) -> float:
    """Seconds inside the students' functions. Importing, compiling and copying the arguments are not timed."""
    lesson = "\n".join(cell.text for cell in COURSE[name].cells if not cell.header and not is_figure(cell.text))
    handed_out: dict[str, Any] = {}
    exec(lesson, handed_out)
    cases = [
        (exercise, case) for exercise, test in list_hidden_tests(name) for c in test.comparisons for case in c.cases
    ]
    seconds = 0.0
    warnings.simplefilter("ignore")
    for student in students:
        code, namespace = "\n".join(student.answers.values()), dict(handed_out)
        exec("\n".join(re.findall(r"(?m)^ +((?:from [\w.]+ )?import [\w., ]+)$", code)), {})
        exec(code, namespace)
        for exercise, case in cases:
            args, kwargs = copy.deepcopy((case.args, case.kwargs))
            start = time.perf_counter()
            with suppress(Exception):
                namespace[exercise](*args, **kwargs)
            seconds += time.perf_counter() - start
    return seconds


def measure_floor(name: str, students: list[Student]) -> float:
    with ProcessPoolExecutor(CORE_COUNT) as pool:
        shares = [students[core::CORE_COUNT] for core in range(CORE_COUNT)]
        return sum(pool.map(partial(_call_directly, name), shares)) / CORE_COUNT / len(students)
