"""Measure how often feedback names a cause, points to the faulty line and shows a failing input.

python benchmarks/feedback.py labelled benchmarks/wrong_answers/tuning.txt [--without-mistakes] [--verbose]
python benchmarks/feedback.py unlabelled COURSE ASSIGNMENT FILE... [--verbose]
"""

import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click
import psutil

from grader.course.assignment import BUNDLED_COURSE, Assignment, discover_assignments
from grader.diagnosis import diagnoser
from grader.grading.evaluator import Evaluator
from grader.grading.evaluator_cache import evaluate_source
from grader.isolation.config import IsolationConfig, get_native_backend
from grader.models.results import ExerciseResult
from grader.models.source import Cell

FAULT_MARKER = "#!"


class WrongAnswer(NamedTuple):
    assignment: Assignment
    text: str  # a whole submission
    exercise: str | None = None  # None if any exercise may be wrong
    kind: str = "all"


def parse_answers(path: Path, assignments: Iterable[Assignment]) -> list[WrongAnswer]:
    """Put each answer in `path` into its assignment's reference solution."""
    owners = {name: assignment for assignment in assignments for name in assignment.exercises}
    answers = []
    for kind, code in re.findall(r"(?ms)^## (\w+)\n(.*?)(?=^## |\Z)", path.read_text()):
        name = re.findall(r"(?m)^def (\w+)", code)[-1]
        reference = "\n\n".join(cell.text for cell in owners[name].build_reference_source())
        answers.append(
            WrongAnswer(owners[name], reference.replace(owners[name].exercises[name].answer.text, code), name, kind)
        )
    return answers


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its descendants, both running and ended."""
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


@contextmanager
def record_cpu_seconds(owner: type, method_name: str, samples: list[float]) -> Iterator[None]:
    """Append the CPU time of each call of a method to `samples`."""
    method = getattr(owner, method_name)

    def call_method(*arguments):
        start_seconds = get_cpu_seconds()
        value = method(*arguments)
        samples.append(get_cpu_seconds() - start_seconds)
        return value

    with mock.patch.object(owner, method_name, call_method):
        yield


def grade_answers(answers: list[WrongAnswer], verbose: bool) -> list[tuple[WrongAnswer, ExerciseResult]]:
    """Return each attempted exercise that fails, and print the mean CPU time of a search."""
    failures, phase_seconds, search_seconds = [], [], 0.0
    with (
        record_cpu_seconds(Evaluator, "_locate_faults", phase_seconds),
        mock.patch.object(diagnoser, "find_suspect_line", wraps=diagnoser.find_suspect_line) as search,
    ):
        for answer in answers:
            source = (Cell("answer.py", 0, answer.text),)
            previous_search_count = search.call_count
            evaluation = evaluate_source(answer.assignment, source, IsolationConfig(get_native_backend()))
            if search.call_count > previous_search_count:
                search_seconds += phase_seconds[-1]
            if evaluation.failed:
                raise click.ClickException(" ".join(evaluation.attention))
            for result in evaluation.exercises:
                if answer.exercise in (None, result.name) and result.status not in ("passed", "not_attempted"):
                    failures.append((answer, result))
                    if verbose:
                        print(
                            f"## {result.name}", *re.findall(f".*{FAULT_MARKER}", answer.text), result.message, sep="\n"
                        )
    print(f"{len(answers)} submissions, {len(failures)} failed exercises, {search.call_count} searches")
    print(f"CPU time of a search: {1000 * search_seconds / max(search.call_count, 1):.0f} ms")
    return failures


def print_rate(label: str, outcomes: Iterable[object]) -> None:
    flags = list(map(bool, outcomes))
    print(f"{label}: {sum(flags)} of {len(flags)} ({sum(flags) / max(len(flags), 1):.0%})")


def print_common_rates(results: list[ExerciseResult]) -> None:
    print_rate("A failing input", ("\n  call:" in result.message for result in results))
    print_rate("A known mistake", (result.mistake for result in results))
    print_rate("A suspect line", (result.suspect_line for result in results))
    print_rate("A suspect or raising line", (result.suspect_line or result.exception_location for result in results))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("labelled")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--without-mistakes", is_flag=True, help="Remove mistakes.py from the course.")
@click.option("--verbose", is_flag=True, help="Print each answer's faulty lines and its message.")
def measure_labelled_answers(path: Path, without_mistakes: bool, verbose: bool) -> None:
    """Grade the wrong answers to the bundled lessons in PATH, whose faulty lines are marked."""
    with tempfile.TemporaryDirectory() as directory:
        ignore = shutil.ignore_patterns("mistakes.py") if without_mistakes else None
        shutil.copytree(BUNDLED_COURSE / "solutions", Path(directory, "solutions"), ignore=ignore)
        failures = grade_answers(parse_answers(path, discover_assignments(Path(directory)).values()), verbose)
    results = [result for _, result in failures]
    print_common_rates(results)
    print_rate("Suspect lines that are true", (FAULT_MARKER in r.suspect_line for r in results if r.suspect_line))
    for kinds in ["textbook", "slip"], ["textbook"], ["slip"]:
        outcomes = (r.mistake or FAULT_MARKER in r.suspect_line for answer, r in failures if answer.kind in kinds)
        print_rate(f"A known mistake or the true line ({', '.join(kinds)})", outcomes)


@main.command("unlabelled")
@click.argument("course", type=click.Path(exists=True, path_type=Path))
@click.argument("assignment_name")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--verbose", is_flag=True, help="Print each message.")
def measure_unlabelled_answers(course: Path, assignment_name: str, paths: tuple[Path, ...], verbose: bool) -> None:
    """Grade the scripts PATHS as submissions to an assignment of COURSE."""
    assignment = discover_assignments(course)[assignment_name]
    failures = grade_answers([WrongAnswer(assignment, path.read_text()) for path in paths], verbose)
    print_common_rates([result for _, result in failures])


if __name__ == "__main__":
    main()
