"""Time `grade` beside other graders on the same checks, and print the results as Markdown."""

import argparse
import base64
import json
import os
import platform
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from grader.sandbox.fork_server_client import SINGLE_THREAD_ENVIRONMENT

os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # for every grader alike, and before numpy is imported

import baselines  # noqa: E402
from baselines import CORE_COUNT, PYTEST, SCRIPT_DIRECTORY, Baselines, install_tool, time_command  # noqa: E402
from make_class import COURSE, STYLES, Student, make_students, write_submission  # noqa: E402

from grader.course.handout import build_handout  # noqa: E402

PARTS = ("class", "pytest", "nbgrader", "check50", "otter", "bare", "one", "paths", "course", "commands", "scale")
NBGRADER_COMMANDS = "autograde", "generate_feedback"
NBGRADER_LABEL = "nbgrader `autograde` + `generate_feedback`"
NBGRADER_TARGETS = {"linear_regression": 300, "rda": 200}
Row = tuple[str, str, str, str]  # what was timed, its time, a ratio, and the target


def format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def check_minimum(ratio: float, target: float) -> str:
    return f"at least {target:g}×: {'met' if ratio >= target else '**missed**'}"


def check_maximum(ratio: float, target: float, unit: str = "×") -> str:
    return f"at most {target:,g}{unit}: {'met' if ratio <= target else '**missed**'}"


def build_ratio_row(label: str, peer_seconds: list[float], own_seconds: float, target: float = 0) -> Row:
    """Return a row with the mean of `peer_seconds` and, if there are several, its standard error."""
    ratio = (mean := statistics.fmean(peer_seconds)) / own_seconds
    text = format_milliseconds(mean)
    if len(peer_seconds) > 1:
        text += f" ± {statistics.stdev(peer_seconds) / len(peer_seconds) ** 0.5 / mean:.0%} (n = {len(peer_seconds)})"
    return label, text, f"{ratio:.1f}× `grade`", check_minimum(ratio, target) if target else ""


def print_table(title: str, rows: Iterator[Row]) -> None:
    print(
        f"\n### {title}\n\n| Measure | Time per submission or command | Ratio | Target |\n|---|--:|---|---|", flush=True
    )
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def measure_descendant_megabytes() -> float:
    """The proportional set size of all our descendants. Where that is unknown, the resident size, which is larger."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            try:
                total += process.memory_full_info().pss
            except psutil.AccessDenied, AttributeError:
                total += process.memory_info().rss
    return total / 1e6


class Benchmark:
    """The measurements on one assignment. Each method yields a table's rows."""

    def __init__(self, directory: Path, name: str, options: argparse.Namespace) -> None:
        self.directory, self.name, self.assignment, self.options = directory, name, COURSE[name], options
        self.above_floor: dict[str, float] = {}
        self.nbgrader_seconds: dict[str, list[float]] = {}

    def write_class(
        self, label: str, count: int, style: str = "vectorised", form: str = "", **more: Any
    ) -> list[Student]:
        group = [s._replace(form=form or s.form) for s in make_students(self.assignment, count, style)]
        for student in group:
            write_submission(self.directory / label, self.assignment, student, **more)
        return group

    def time_grade(self, label: str, group: list[Student]) -> tuple[float, dict[str, Any]]:
        """Seconds per submission for the whole command, and each student's result."""
        out = self.directory / f"{label}-grades"
        seconds = time_command(SCRIPT_DIRECTORY / "grade", label, "--out", out, cwd=self.directory)[0]
        results = {
            result["student"]: result for result in json.loads((out / "results.json").read_text())["submissions"]
        }
        for student in group:
            if not student.faulty_exercises and results[student.name]["score"] != self.assignment.points:
                raise RuntimeError(f"{student.name} in {label} made no mistake, but got {results[student.name]}")
        return seconds / len(group), results

    def measure_class(self, style: str) -> Iterator[Row]:
        options, is_fast = self.options, style == "vectorised"
        group = self.write_class(style, options.students, style)
        own_seconds, results = self.time_grade(style, group)
        yield f"`grade`, whole command, {len(group):,} submissions", format_milliseconds(own_seconds), "", ""
        rerun = self.time_grade(style, group)[0]
        yield (
            "`grade` again, nothing changed",
            format_milliseconds(rerun),
            f"{rerun / own_seconds:.2f}× the first",
            check_maximum(rerun / own_seconds, 0.1),
        )
        floor = baselines.measure_floor(self.name, group)
        yield f"The floor: every student's calls alone, over {CORE_COUNT} cores", format_milliseconds(floor), "", ""
        own = self.above_floor[style] = own_seconds - floor
        ratio = own / self.above_floor["vectorised"] if not is_fast and "vectorised" in self.above_floor else None
        verdict = (f"{ratio:.2f}× vectorised", check_maximum(ratio, 1.5)) if ratio else ("", "")
        yield "`grade` above the floor", format_milliseconds(own), *verdict
        others = Baselines(self.directory / f"{style}-others", self.assignment, results)
        if "pytest" in options.parts:
            sample = group[: options.pytest_sample]
            label = f"A pytest process each, on {CORE_COUNT} cores (sample of {len(sample)})"
            yield build_ratio_row(label, [others.time_pytest(sample)], own_seconds)
        if "nbgrader" in options.parts:
            times = others.time_nbgrader(group[: options.nbgrader_sample + 1], *NBGRADER_COMMANDS)
            self.nbgrader_seconds[style] = times
            yield build_ratio_row(NBGRADER_LABEL, times, own_seconds, NBGRADER_TARGETS[self.name] * is_fast)
        for tool, package in (("check50", "check50"), ("otter", "otter-grader")):
            if tool in options.parts:
                (programs, note), sample = install_tool(package), group[: options.tool_sample]
                if programs:
                    label = f"{package} {note}, one at a time (sample of {len(sample)})"
                    yield build_ratio_row(label, [getattr(others, f"time_{tool}")(programs, sample)], own_seconds)
                else:
                    yield f"{package}: skipped, because {note}", "", "", ""

    def measure_one_file(self) -> Iterator[Row]:
        group, repeats = self.write_class("one", 2, form="script"), self.options.repeats
        others = Baselines(self.directory / "one-others", self.assignment, self.time_grade("one", group)[1])
        for student in group:
            command = [SCRIPT_DIRECTORY / "grade", self.directory / "one" / student.name / f"{self.name}.py"]
            pairs = [
                (time_command(*command, cwd=self.directory)[0], others.time_pytest_once(student))
                for _ in range(repeats + 1)
            ]
            own_seconds, peer = map(statistics.median, zip(*pairs[1:], strict=True))
            label = f"{'with mistakes' if student.faulty_exercises else 'all right'} (median of {repeats})"
            yield f"Plain pytest, {label}", format_milliseconds(peer), "", ""
            yield (
                f"`grade FILE`, {label}",
                format_milliseconds(own_seconds),
                f"{own_seconds / peer:.2f}× pytest",
                check_maximum(own_seconds / peer, 1.25),
            )
        handout_directory = self.directory / "one" / group[1].name
        for path, content in build_handout(self.assignment).items():
            if not (handout_directory / path.name).exists():
                (handout_directory / path.name).write_bytes(content)
        runs = [time_command(*PYTEST, cwd=handout_directory, allowed=(0, 1)) for _ in range(repeats + 1)][1:]
        assert f"of {len(self.assignment.exercises)} " in runs[0][1], runs[0][1]
        yield (
            f"The student's own `pytest` (median of {repeats})",
            format_milliseconds(statistics.median(t for t, _ in runs)),
            "",
            "",
        )

    def measure_file_formats(self) -> Iterator[Row]:
        count = self.options.small_class
        group = self.write_class("notebooks", count, form="notebook")
        plain = self.time_grade("notebooks", group)[0]
        yield f"`grade`, {count} notebooks", format_milliseconds(plain), "", ""
        shutil.make_archive(str(self.directory / "notebooks"), "zip", self.directory / "notebooks")
        image = base64.b64encode(random.Random(0).randbytes(300_000)).decode()
        log = [f"step {step}: error {1 / (step + 1)}\n" for step in range(3000)]
        outputs = [
            {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}},
            {"output_type": "stream", "name": "stdout", "text": log},
        ]
        self.write_class("heavy", count, form="notebook", outputs=outputs)
        size = next((self.directory / "heavy").rglob("*.ipynb")).stat().st_size / 1e6
        for label, what in (("notebooks.zip", "as one zip"), ("heavy", f"with outputs, {size:.1f} MB each")):
            seconds = self.time_grade(label, group)[0]
            yield (
                f"`grade`, the same notebooks {what}",
                format_milliseconds(seconds),
                f"{seconds / plain:.2f}× the plain ones",
                "",
            )

    def measure_nbgrader_course(self) -> Iterator[Row]:
        group = list(make_students(self.assignment, self.options.small_class, "vectorised"))
        course, stock = self.directory / "course", self.directory / "stock"
        time_command(SCRIPT_DIRECTORY / "grade", "nbgrader", "init", course, cwd=self.directory)
        time_command(SCRIPT_DIRECTORY / "nbgrader", "generate_assignment", self.name, cwd=course)
        shutil.copytree(course, stock)
        baselines.submit_notebooks(course, self.name, group)
        own_seconds, results = self.time_grade("course", group)
        yield f"`grade COURSE_DIR`, gradebook included, {len(group)} students", format_milliseconds(own_seconds), "", ""
        sample = group[: self.options.course_sample + 1]
        stock_seconds = baselines.time_stock_nbgrader(stock, self.name, sample, "autograde")
        expected, actual = (baselines.read_gradebook_scores(directory, self.name) for directory in (stock, course))
        if len(actual) != len(group) or any(actual[name] != row for name, row in expected.items()):
            raise RuntimeError(f"The gradebooks differ: {[(actual.get(name), row) for name, row in expected.items()]}")
        yield build_ratio_row("`nbgrader autograde` on the same course, with our hooks", stock_seconds, own_seconds)
        others = Baselines(self.directory / "course-others", self.assignment, results)
        yield build_ratio_row(
            "`nbgrader autograde` on assert cells", others.time_nbgrader(sample, "autograde"), own_seconds, 100
        )

    def measure_bare_notebooks(self) -> Iterator[Row]:
        group = self.write_class("bare", self.options.students * 3 // 5, form="bare")
        own_seconds, results = self.time_grade("bare", group)
        yield f"`grade`, {len(group)} notebooks", format_milliseconds(own_seconds), "", ""
        others = Baselines(self.directory / "bare-others", self.assignment, results)
        times = others.time_nbgrader(group[: self.options.nbgrader_sample + 1], *NBGRADER_COMMANDS, is_bare=True)
        yield build_ratio_row(NBGRADER_LABEL, times, own_seconds, 200)

    def measure_commands(self) -> Iterator[Row]:
        """Time whole commands. Each figure is for the command, not for one submission."""
        self.write_class("thirty", 30)
        commands = {
            "`grade`, a class of 30": ["thirty"],
            "`grade similarity`, the same": ["similarity", "thirty"],
            "`grade release`": ["release", "handout", self.name],
            "`grade verify`": ["verify", self.name],
        }
        for label, arguments in commands.items():
            times = []
            for _ in range(1 if "verify" in arguments else self.options.repeats):
                shutil.rmtree(self.directory / "grades", ignore_errors=True)
                times.append(time_command(SCRIPT_DIRECTORY / "grade", *arguments, cwd=self.directory)[0])
            yield f"{label} (median of {len(times)})", format_milliseconds(statistics.median(times)), "", ""

    def measure_scaling(self) -> Iterator[Row]:
        totals = []
        for count in (self.options.students, 10 * self.options.students):
            group, peak = self.write_class(f"scale-{count}", count), 0.0
            with ThreadPoolExecutor(1) as pool:
                run = pool.submit(self.time_grade, f"scale-{count}", group)
                while wait([run], timeout=0.5).not_done:
                    peak = max(peak, measure_descendant_megabytes())
            totals.append(run.result()[0] * count)
            ratio = totals[-1] / totals[0]
            verdict = (f"{ratio:.1f}× the smaller class", check_maximum(ratio, 10)) if len(totals) > 1 else ("", "")
            yield (
                f"`grade`, {count:,} submissions: {totals[-1]:.1f} s",
                format_milliseconds(totals[-1] / count),
                *verdict,
            )
            yield (
                f"Peak memory of all its processes (PSS, read every 0.5 s): {peak:.0f} MB",
                "",
                "",
                check_maximum(peak, 1000, " MB"),
            )


def describe_machine() -> str:
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    processor = info.partition("model name")[2].partition("\n")[0].strip("\t :") or platform.machine()
    versions = ", ".join(f"{name} {version(name)}" for name in ("ml-grader", "numpy", "scipy", "pytest", "nbgrader"))
    return (
        f"{processor}, {CORE_COUNT} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()} "
        f"{platform.release()}, load {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, {versions}."
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="another grader's name implies `class`")
    add("--assignments", nargs="+", choices=COURSE, default=list(COURSE), help="`scale` takes only the first")
    add("--styles", nargs="+", choices=STYLES, default=STYLES, help="of the class")
    add("--students", type=int, default=1000, help="in the class; `scale` also takes ten times as many")
    add("--small-class", type=int, default=200, help="students for `paths` and `course`")
    add("--pytest-sample", type=int, default=12, help="students for pytest")
    add("--nbgrader-sample", type=int, default=12, help="students for nbgrader, after one that pays for start-up")
    add("--course-sample", type=int, default=6, help="the same, for `course`")
    add("--tool-sample", type=int, default=2, help="students for check50 and Otter")
    add("--repeats", type=int, default=5, help="runs behind each median")
    options = parser.parse_args()
    if min(options.students, options.small_class) < 2 or any(type(n) is int and n < 1 for n in vars(options).values()):
        parser.error("a class needs two students, and a sample one")
    options.nbgrader_sample = min(options.nbgrader_sample, options.students - 1)
    return options


def main() -> None:
    options, start = parse_options(), time.perf_counter()
    os.environ["PATH"] = f"{SCRIPT_DIRECTORY}{os.pathsep}{os.environ['PATH']}"  # nbgrader looks for alembic there
    for variable in ("PYTHONDONTWRITEBYTECODE", "PYTEST_ADDOPTS"):
        os.environ.pop(variable, None)
    print(describe_machine())
    print("\nnbgrader grades one submission at a time, and its start-up is left out. `grade`'s start-up is included.")
    for name in options.assignments:
        with tempfile.TemporaryDirectory(prefix="benchmark-") as directory:
            benchmark = Benchmark(Path(directory), name, options)
            for style in STYLES if set(options.parts) & set(PARTS[:5]) else ():
                if style in options.styles:
                    print_table(f"{name}: the {style} class", benchmark.measure_class(style))
            for part, title, measure in [
                ("bare", "notebooks that hold only answers", benchmark.measure_bare_notebooks),
                ("one", "one submission", benchmark.measure_one_file),
                ("paths", "notebooks and zips", benchmark.measure_file_formats),
                ("course", "an nbgrader course directory", benchmark.measure_nbgrader_course),
                ("commands", "whole commands", benchmark.measure_commands),
                ("scale", "ten times the class", benchmark.measure_scaling),
            ]:
                if part in options.parts and (part != "scale" or name == options.assignments[0]):
                    print_table(f"{name}: {title}", measure())
    print(f"\nThe whole run took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
