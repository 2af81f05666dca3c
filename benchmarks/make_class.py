"""Make up a class: the real handout, filled in with right answers, known mistakes and blanks."""

import argparse
import ast
import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.course import handout
from grader.course.assignment import BUNDLED_COURSE, Assignment, discover_assignments
from grader.hidden_tests.reference import load_reference

COURSE = discover_assignments(BUNDLED_COURSE)
STYLES = ("vectorised", "loops")
STUB_BODY = "    # YOUR CODE HERE\n    raise NotImplementedError()"
build_handout_cells = cache(handout.build_handout_cells)


class Student(NamedTuple):
    name: str
    form: str  # "script", "notebook", or "bare" for a notebook that holds only the answers
    answers: dict[str, str]  # each exercise's cell
    faulty_exercises: list[str]  # the exercises with a mistake or a blank


def get_loop_depth(node: ast.AST) -> int:
    own = isinstance(node, ast.For | ast.While) + len(getattr(node, "generators", ()))
    return own + max(map(get_loop_depth, ast.iter_child_nodes(node)), default=0)


def is_slow(code: str, reference: str) -> bool:
    """Whether it uses scipy or nests loops deeper than the reference, which loops only over classes, folds or steps."""
    return "scipy" in code or get_loop_depth(ast.parse(code)) > get_loop_depth(ast.parse(reference))


def describe_container(value: Any) -> object:
    if isinstance(value, tuple):
        return [describe_container(part) for part in value]
    return (type(value), value.shape, value.dtype) if isinstance(value, np.ndarray) else np.isscalar(value)


def can_be_built_on(assignment: Assignment, name: str, code: str) -> bool:
    """A list is accepted for an array, but a student whose later answers needed the array would have noticed."""
    others = [e.answer.text for e in assignment.exercises.values() if e.name != name]
    others += [a.cell.text for a in assignment.variants if a.exercise != name and not a.hint]
    if not re.search(rf"\b{name}\(", "\n".join(others)):
        return True
    reference = load_reference(assignment.directory)
    namespace = dict(vars(reference.program.module))
    exec(code, namespace)
    with reference.use_assignment_directory():
        return all(
            describe_container(namespace[name](*case.args))
            == describe_container(reference.program.get_answer(name)(*case.args))
            for case in reference.specs[name].examples
            if not case.raises
        )


def fill_stub(stub: str, code: str) -> str:
    """The stub's signature and docstring, over the body of `code` and a slot for the student's number."""
    node = ast.parse(code).body[0]
    if not isinstance(node, ast.FunctionDef):
        return f"{stub.splitlines()[0]}\n{ast.unparse(node)}"
    first = node.body[ast.get_docstring(node) is not None]
    body = [line for line in code.splitlines()[first.lineno - 1 :] if "SOLUTION" not in line]
    return stub.replace(STUB_BODY, "\n".join(["    student_number = NUMBER", *body]))


@cache
def list_answer_choices(assignment: Assignment, style: str) -> dict[str, tuple[list[str], list[str], str]]:
    """Each exercise's right cells, wrong cells and blank cell."""
    found = {}
    for _, stub, name in (cell for cell in build_handout_cells(assignment, "script") if cell.kind == "answer"):
        reference = assignment.exercises[name].answer.text
        allowed = [
            other
            for other in assignment.variants
            if other.exercise == name and (style == "loops" or not is_slow(other.cell.text, reference))
        ]
        right = [a.cell.text for a in allowed if not a.hint and can_be_built_on(assignment, name, a.cell.text)]
        wrong = [a.cell.text for a in allowed if a.hint]
        blank = stub.replace(STUB_BODY, f"    student_number = NUMBER\n{STUB_BODY}")
        found[name] = [fill_stub(stub, c) for c in (reference, *right)], [fill_stub(stub, c) for c in wrong], blank
    return found


def make_students(assignment: Assignment, count: int, style: str, seed: int = 0) -> Iterator[Student]:
    """Every third has flaws and every second hands in a notebook, so any six in a row are a fair sample."""
    cells, rng = list_answer_choices(assignment, style), random.Random(seed)
    for number in range(count):
        answers = {name: rng.choice(right) for name, (right, _, _) in cells.items()}
        faulty_exercises = rng.sample(list(cells), rng.randint(1, 3)) if number % 3 == 1 else []
        for name in faulty_exercises:
            _, wrong, blank = cells[name]
            answers[name] = rng.choice(wrong) if wrong and rng.random() < 0.85 else blank
        own = str(1_000_000 * (seed + 1) + number)  # a constant in every function, so that no two compile alike
        answers = {name: text.replace("NUMBER", own, 1) for name, text in answers.items()}
        yield Student(f"s{number:05}", "notebook" if number % 2 else "script", answers, faulty_exercises)


def fill_handout(assignment: Assignment, student: Student, form: str) -> list[handout.HandoutCell]:
    cells = build_handout_cells(assignment, "script" if form == "script" else "notebook")
    if form == "bare":
        import_cell = handout.HandoutCell(handout.HandoutKind.CODE, "import numpy as np")
        cells = [import_cell, *(cell for cell in cells if cell.kind == "answer")]
    return [cell._replace(text=student.answers[cell.exercise]) if cell.kind == "answer" else cell for cell in cells]


def write_submission(
    directory: Path, assignment: Assignment, student: Student, outputs: list[Any] | None = None
) -> Path:
    """Hand the work in. `outputs` go under each figure cell of a notebook."""
    cells = fill_handout(assignment, student, student.form)
    path = directory / student.name / f"{assignment.name}.{'py' if student.form == 'script' else 'ipynb'}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if student.form == "script":
        path.write_text(handout.render_script(cells), "utf-8")
        return path
    notebook = handout.build_notebook(cells)
    for cell, entry in zip(cells, notebook["cells"], strict=True):
        if outputs and is_figure(cell.text):
            entry["outputs"] = outputs
    path.write_text(json.dumps(notebook, indent=1), "utf-8")
    return path


def is_figure(code: str) -> bool:
    return bool(re.search(r"(?m)^draw\(", code))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--assignment", choices=COURSE, default="rda")
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--style", choices=STYLES, default="vectorised")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--notebooks-only", action="store_true")
    options = parser.parse_args()
    assignment = COURSE[options.assignment]
    for student in make_students(assignment, options.students, options.style, options.seed):
        write_submission(
            options.directory, assignment, student._replace(form="notebook") if options.notebooks_only else student
        )


if __name__ == "__main__":
    main()
