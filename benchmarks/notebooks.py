"""Compare `grade` with stock `nbgrader autograde` on ordinary notebooks: throughput, memory, and each cell's score.

Without COURSE, it measures two made-up pandas notebooks. With COURSE, it works on a copy of that nbgrader course.
Stock nbgrader runs the course's notebooks unconfined, so read them first.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import psutil
from nbgrader.api import Gradebook

SCRIPTS = Path(sys.executable).parent
STUDENT_KINDS = "right", "wrong", "blank", "right", "right", "right"  # repeated through the class
# A wrong answer is the solution with the first of these edits that applies.
MUTATIONS = [(" + ", " - "), (" * ", " + "), ("mean", "sum"), ("return ", "return 1 + "), (" = ", " = 1 + ")]

# The solution and the test of each question of the made-up notebook.
QUESTIONS = [
    ("row_count = len(sales) + 0", "assert row_count == 300"),
    ('sales["revenue"] = sales["price"] * sales["units"]', 'assert sales["revenue"].min() >= 1'),
    ('mean_price = sales["price"].mean()', "assert 1 < mean_price < 20"),
    ('large = sales[sales["units"] > 2 + 3]', 'assert large["units"].min() == 6'),
    ('by_city = sales.groupby("city")["units"].mean()', "assert len(by_city) == 4 and by_city.max() < 10"),
    ('top = sales.sort_values("price").tail(2 + 3)', 'assert len(top) == 5 and top["price"].is_monotonic_increasing'),
    ('counts = sales["city"].value_counts()', "assert counts.sum() == 300"),
    (
        "def standardize(column):\n    return (column - column.mean()) / column.std()",
        'np.testing.assert_allclose(standardize(sales["price"]).mean(), 0, atol=1e-9)',
    ),
]
SETUP_CELLS = ["import numpy as np\nimport pandas as pd", 'sales = pd.read_csv("sales.csv")', "sales.head()"]
CLOSING_CELL = 'print(f"{row_count} rows, mean price {mean_price:.2f}")'
FIGURE_CELL = 'import matplotlib.pyplot as plt\n\nplt.scatter(sales["price"], sales["units"])\nplt.xlabel("price");'


class Measurement(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure_command(*command: object, cwd: Path) -> Measurement:
    """Run one of this environment's scripts. Memory is the summed PSS of its processes, read every second."""
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    arguments = [str(SCRIPTS / str(command[0])), *map(str, command[1:])]
    start_time, start_times, peak_bytes = time.perf_counter(), os.times(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(arguments, cwd=cwd, env=environment, stdout=log, stderr=log)
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            with suppress(psutil.Error, AttributeError):
                children = psutil.Process().children(recursive=True)
                peak_bytes = max(peak_bytes, sum(child.memory_full_info().pss for child in children))
        wall_seconds = time.perf_counter() - start_time
        if process.returncode:
            log.seek(0)
            print(f"{' '.join(arguments)} exited with {process.returncode}:\n{log.read()[-1500:]}", file=sys.stderr)
    return Measurement(wall_seconds, sum(os.times()[2:4]) - sum(start_times[2:4]), peak_bytes / 1e6)


def write_pandas_course(course: Path, name: str, has_figure: bool) -> None:
    def make_cell(source: str, grade_id: str, **role: object) -> Any:
        defaults = {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False}
        return nbformat.v4.new_code_cell(source, metadata={"nbgrader": defaults | role})

    cells = [nbformat.v4.new_code_cell(source) for source in SETUP_CELLS]
    for number, (solution, test) in enumerate(QUESTIONS, 1):
        cells.append(nbformat.v4.new_markdown_cell(f"## Question {number}"))
        cells.append(make_cell(solution, f"answer{number}", solution=True))
        cells.append(make_cell(test, f"test{number}", grade=True, locked=True, points=1))
    cells += [nbformat.v4.new_code_cell(source) for source in [CLOSING_CELL, *[FIGURE_CELL] * has_figure]]
    kernelspec = {"display_name": "Python 3", "language": "python", "name": "python3"}
    directory = course / "source" / name
    directory.mkdir(parents=True)
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), directory / "sales.ipynb"
    )
    rng = random.Random(0)
    rows = [f"{rng.choice('ABCD')},{rng.uniform(1, 20):.2f},{rng.randint(1, 9)}" for _ in range(300)]
    (directory / "sales.csv").write_text("\n".join(["city,price,units", *rows, ""]))


def write_class(course: Path, assignment: str, student_count: int) -> None:
    """Submit the release, answered from the source. Each student's code differs, so that no cache helps."""
    for index in range(student_count):
        directory = course / "submitted" / f"student{index:05}" / assignment
        shutil.copytree(course / "release" / assignment, directory)
        (directory / "timestamp.txt").write_text("2027-03-01 10:00:00.000000 UTC")
        for path in directory.glob("*.ipynb"):
            notebook = json.loads(path.read_bytes())
            solutions = get_answer_cells(json.loads((course / "source" / assignment / path.name).read_bytes()))
            kind = STUDENT_KINDS[index % len(STUDENT_KINDS)]
            for number, (grade_id, cell) in enumerate(get_answer_cells(notebook).items()):
                if kind != "blank" and grade_id in solutions:
                    solution = "".join(solutions[grade_id]["source"])
                    cell["source"] = mutate_code(solution) if kind == "wrong" and number % 2 == 0 else solution
            notebook["cells"].insert(0, nbformat.v4.new_code_cell(f"student_number = {index}"))
            path.write_text(json.dumps(notebook, indent=1))


def get_answer_cells(notebook: dict[str, Any]) -> dict[str, Any]:
    roles = ((cell["metadata"].get("nbgrader", {}), cell) for cell in notebook["cells"])
    return {role["grade_id"]: cell for role, cell in roles if role.get("solution")}


def mutate_code(code: str) -> str:
    start = match.end() if (match := re.search("BEGIN SOLUTION", code)) else 0
    old, new = next(((old, new) for old, new in MUTATIONS if old in code[start:]), ("", ""))
    return code[:start] + code[start:].replace(old, new, 1)


def read_gradebook(course: Path, assignment: str, students: list[str]) -> dict[tuple[str, ...], object]:
    """Return each cell's automatic score and comment, by student, notebook, grade_id and kind of entry."""
    entries: dict[tuple[str, ...], object] = {}
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        for student in students:
            for notebook in gradebook.find_submission(assignment, student).notebooks:
                entries |= {(student, notebook.name, g.name, "score"): g.auto_score for g in notebook.grades}
                entries |= {(student, notebook.name, c.name, "comment"): c.auto_comment for c in notebook.comments}
    return entries


def compare_graders(course: Path, assignment: str, student_count: int, sample_size: int) -> None:
    """Print one assignment's row. Stock's time for the class is its start-up plus its time for each sampled student."""
    measure_command("nbgrader", "generate_assignment", assignment, "--force", cwd=course)
    stock = shutil.copytree(course, course.with_name("stock"))
    write_class(course, assignment, student_count)
    write_class(stock, assignment, sample_size)
    own = measure_command("grade", ".", "--assignment", assignment, cwd=course)
    sample = measure_command("nbgrader", "autograde", assignment, cwd=stock)
    startup = measure_command("nbgrader", "autograde", assignment, cwd=stock)  # it skips the graded students
    stock_seconds = (sample.wall_seconds - startup.wall_seconds) / sample_size
    stock_cpu_seconds = (sample.cpu_seconds - startup.cpu_seconds) / sample_size
    ratio = (startup.wall_seconds + student_count * stock_seconds) / own.wall_seconds

    students = [f"student{index:05}" for index in range(min(sample_size, student_count))]
    expected, actual = (read_gradebook(directory, assignment, students) for directory in (stock, course))
    score_keys = [key for key in expected if key[-1] == "score"]
    agreement = f"{sum(actual[key] == expected[key] for key in score_keys)} of {len(score_keys)}"
    times = own.wall_seconds / student_count, own.cpu_seconds / student_count, stock_seconds, stock_cpu_seconds
    cells = [assignment, *(f"{1000 * seconds:.0f}" for seconds in times), f"{ratio:.1f}×"]
    print(f"| {' | '.join(cells)} | {own.peak_megabytes:.0f} | {agreement} |", flush=True)
    for key in expected:
        if actual[key] != expected[key]:
            print(f"Differs: {' '.join(key)}: stock {expected[key]}, grade {actual[key]}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("course", metavar="COURSE", type=Path, nargs="?", help="with nbgrader's default directories")
    parser.add_argument("--assignments", nargs="+", metavar="NAME", help="by default, all of them")
    parser.add_argument("--students", type=int, default=500, help="the size of the class")
    parser.add_argument("--stock-sample", type=int, default=6, help="the students that stock autograde grades")
    options = parser.parse_args()
    if options.course:
        names = sorted({path.parent.name for path in options.course.glob("source/*/*.ipynb")})
    else:
        names = ["pandas", "pandas_with_figure"]
    print(f"A class of {options.students}, on {os.process_cpu_count()} cores. Times are per submission.\n")
    print("| Assignment | `grade`, ms | CPU | `autograde`, ms | CPU | Throughput | Peak MB | Equal cell scores |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.assignments or names:
        with tempfile.TemporaryDirectory() as directory:
            course = Path(directory, "course")
            if options.course:
                outputs = "submitted", "autograded", "feedback", "release", "gradebook.db", ".git"
                shutil.copytree(options.course, course, ignore=shutil.ignore_patterns(*outputs))
                # A copy must not use the original's gradebook, and the baseline must not use this grader's hooks.
                with (course / "nbgrader_config.py").open("a") as config:
                    config.write("\nfor key in 'root', 'db_url': c.CourseDirectory.pop(key, None)\n")
                    config.write("c.Autograde.pop('exporter_class', None)\n")
            else:
                write_pandas_course(course, name, has_figure=name.endswith("figure"))
            compare_graders(course, name, options.students, options.stock_sample)


if __name__ == "__main__":
    main()
