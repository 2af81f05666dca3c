"""Measure `grade similarity` on classes assembled from the real answers in the public Refactory data set.

    python benchmarks/similarity.py DATA_DIRECTORY [--students 300] [--classes 5] [--compare50 PROGRAM]

DATA_DIRECTORY is the unpacked data.zip of github.com/githubhuyang/refactory (Hu et al., ASE 2019). Each made-up student
gets one real answer to each of its five questions, and ten students hand in a disguised copy of another's work.
"""

import ast
import csv
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import click
from disguises import disguise_code

EXERCISES = ["search", "unique_day", "unique_month", "contains_unique_day", "remove_extras", "sort_age", "top_k"]
COPY_COUNT, TOP_PAIR_COUNT = 10, 20
STUB = '# %% points=1\ndef {0}():\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION\n# %% check\ncheck("{0}")\n'


def load_answers(question_directory: Path) -> list[str]:
    """Return the right and wrong answers to one question that are valid Python."""
    answers = []
    for path in sorted(question_directory.glob("code/[cw]*/*.py")):
        try:
            compile(text := path.read_text(), "", "exec", ast.PyCF_ONLY_AST)
        except SyntaxError:
            continue
        answers.append(text)
    return answers


def write_class(directory: Path, questions: list[list[str]], student_count: int, seed: int) -> set[tuple[str, str]]:
    """Write the submissions, and return the pairs of an original and its copy."""
    rng, honest_count = random.Random(seed), student_count - COPY_COUNT
    # An answer is reused only once all have been used.
    columns = [(rng.sample(answers, len(answers)) * honest_count)[:honest_count] for answers in questions]
    for column in columns:
        rng.shuffle(column)
    codes = ["\n\n".join(answers) for answers in zip(*columns, strict=True)]
    codes += [disguise_code(code, set(EXERCISES), rng) for code in codes[:COPY_COUNT]]
    for index, code in enumerate(codes):
        (directory / f"s{index:05}").mkdir(parents=True)
        (directory / f"s{index:05}" / "hw.py").write_text(code)
    return {(f"s{index:05}", f"s{honest_count + index:05}") for index in range(COPY_COUNT)}


def time_command(command: list[str | Path]) -> float:
    start_time = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_time


@click.command(help=__doc__)
@click.argument("data_directory", type=click.Path(exists=True, path_type=Path))
@click.option("--students", "student_count", default=300)
@click.option("--classes", "class_count", default=5)
@click.option("--compare50", metavar="PROGRAM", help="Also time this command. Turn off its update check.")
def main(data_directory: Path, student_count: int, class_count: int, compare50: str | None) -> None:
    warnings.simplefilter("ignore", SyntaxWarning)
    questions = [load_answers(directory) for directory in sorted(data_directory.glob("question_*"))]
    for seed in range(class_count):
        with tempfile.TemporaryDirectory() as name:
            root = Path(name)
            (root / "solutions/hw").mkdir(parents=True)
            (root / "solutions/hw/hw.py").write_text("".join(map(STUB.format, EXERCISES)))
            copies = write_class(root / "class", questions, student_count, seed)
            grade = Path(sys.executable).with_name("grade")
            seconds = time_command([grade, "similarity", root / "class", "--course", root, "--out", root / "out"])
            with (root / "out/similarity.csv").open() as file:
                pairs = [(row["student_a"], row["student_b"]) for row in csv.DictReader(file)]
            megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
            found_count = len(copies.intersection(pairs[:TOP_PAIR_COUNT]))
            click.echo(
                f"{found_count} of {COPY_COUNT} copies in the top {TOP_PAIR_COUNT}, {seconds:.1f} s, {megabytes} MB"
            )
            if compare50:
                peer_seconds = time_command([compare50, *sorted(root.glob("class/*")), "-o", root / "compare50"])
                click.echo(f"compare50: {peer_seconds:.1f} s, {peer_seconds / seconds:.1f} times as long")


if __name__ == "__main__":
    main()
