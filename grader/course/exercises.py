"""The cells of a lesson that carry points: autograded exercises and manually marked questions."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from grader.course.bindings import (
    find_bound_names,
    find_declared_names,
    find_names_assigned_with,
    find_names_read_later,
)
from grader.course.lesson import CellKind, LessonCell
from grader.course.markers import SOLUTION, find_regions

ANSWER_KINDS = (CellKind.EXERCISE, CellKind.MANUAL_MARKDOWN, CellKind.MANUAL_CODE)
_NO_DEFINITION = "an exercise must define a function, class or variable. Otherwise add `manual` to its header."


class Exercise(NamedTuple):
    name: str  # the function, class or variable that is graded, unless there are `variables`
    points: float
    answer: LessonCell
    check: LessonCell
    variables: tuple[str, ...] = ()  # graded together under `name`


class ManualQuestion(NamedTuple):
    """A question that a person marks.

    In every handout, the student's answer is what lies between the line `start_marker` and the line `end_marker`.
    Each is in a Markdown cell of its own, so the student can overwrite the answer cell or add cells beside it.
    """

    name: str
    points: float
    answer: LessonCell

    @property
    def is_code(self) -> bool:
        return self.answer.kind is CellKind.MANUAL_CODE

    @property
    def prompt(self) -> str:
        """The Markdown before the first solution marker. Empty for code, whose prompt is the preceding cell."""
        return "" if self.is_code else self._split_text()[0]

    @property
    def model_answer(self) -> str:
        """The answer cell with its solution, without the marker lines."""
        return re.sub(rf"(?m)^.*(BEGIN|END) {SOLUTION}.*\n?", "", self.answer_source).strip("\n")

    @property
    def answer_source(self) -> str:
        """The answer cell with its solution and markers."""
        return self.answer.text if self.is_code else self._split_text()[1]

    @property
    def start_marker(self) -> str:
        return f"**Your answer to `{self.name}`:**"

    @property
    def end_marker(self) -> str:
        return f"*End of your answer to `{self.name}`.*"

    def _split_text(self) -> tuple[str, str]:
        lines, index = self.answer.text.split("\n"), find_regions(self.answer, SOLUTION)[0].first_line - 1
        return "\n".join(lines[:index]).strip("\n"), "\n".join(lines[index:])


def find_questions(cells: Sequence[LessonCell]) -> dict[str, Exercise | ManualQuestion]:
    """Return the exercises and manual questions by name, in the order of `cells`."""
    questions: dict[str, Exercise | ManualQuestion] = {}
    check_cells = [cell for cell in cells if cell.kind is CellKind.CHECK]
    for cell in cells:
        if (f"BEGIN {SOLUTION}" in cell.text) != (cell.kind in ANSWER_KINDS):
            raise cell.make_error("an exercise needs both the header `# %% points=N` and `### BEGIN SOLUTION` markers.")
        if cell.kind not in ANSWER_KINDS:
            continue
        points, name = _parse_points(cell), _resolve_name(cell)
        if other := questions.get(name):
            raise cell.make_error(
                f"`{name}` is already the name of the exercise at {other.answer.path.name}, line {other.answer.line}. "
                "Rename one of them."
            )
        if cell.kind is CellKind.EXERCISE:
            check_cell = _find_check_cell(name, cell, check_cells)
            questions[name] = Exercise(name, points, cell, check_cell, _resolve_variables(name, cell, cells))
        else:
            questions[name] = ManualQuestion(name, points, cell)
    return questions


def _parse_points(cell: LessonCell) -> float:
    text = cell.get_option("points") or ""
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?|\.[0-9]+", text):
        raise cell.make_error(f"`points={text}` is not a number of points. Write it as in `# %% points=2.5`.")
    return float(text)


def _resolve_name(cell: LessonCell) -> str:
    """Return the header's `name=`, or else the only name that the cell defines."""
    if (name := cell.get_option("name")) is not None:
        if not name.isidentifier():
            raise cell.make_error(f"`name={name}` is not a Python identifier. Use letters, digits and underscores.")
        return name
    tree = ast.Module() if cell.kind is CellKind.MANUAL_MARKDOWN else cell.parse_code()
    names = find_declared_names(tree) or find_bound_names(tree.body)
    if len(names) == 1:
        return names[0]
    if cell.kind is not CellKind.EXERCISE:
        raise cell.make_error(f"a manually marked question needs a name, as in `# %% {cell.header} name=why`.")
    if not names:
        raise cell.make_error(_NO_DEFINITION)
    raise cell.make_error(
        f"this cell binds {', '.join(names)}. Name the exercise, as in `# %% {cell.header} name={names[-1]}`."
    )


def _resolve_variables(name: str, cell: LessonCell, cells: Sequence[LessonCell]) -> tuple[str, ...]:
    """Return the variables that are graded together as the exercise `name`, or () if only `name` is graded."""
    if cell.get_option("name") is None:
        return ()
    tree = cell.parse_code()
    bound_names = find_bound_names(tree.body)
    if option := cell.get_option("variables"):
        variables = option.split(",")
        if not set(variables) <= set(bound_names):
            raise cell.make_error(f"`variables={option}` must list names that the cell binds: {','.join(bound_names)}.")
    elif name in bound_names:
        variables = [other for other in find_names_assigned_with(name, tree) if other == name or other[0] != "_"]
    else:
        variables = _find_result_names(cell, cells)
    if not variables:
        raise cell.make_error(_NO_DEFINITION)
    return () if variables == [name] else tuple(variables)


def _find_result_names(cell: LessonCell, cells: Sequence[LessonCell]) -> list[str]:
    """Return the names that the cell's solutions bind, except temporaries: names that only the solutions read."""
    tree = cell.parse_code()
    statements = [node for region in find_regions(cell, SOLUTION) for node in region.find_statements(tree)]
    solution_nodes = {node for statement in statements for node in ast.walk(statement)}
    reads = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    temporaries = {node.id for node in reads} - {node.id for node in reads if node not in solution_nodes}
    temporaries -= find_names_read_later(cell, cells)
    return [name for name in find_bound_names(statements) if name not in temporaries and name[0] != "_"]


def _find_check_cell(name: str, answer: LessonCell, check_cells: Sequence[LessonCell]) -> LessonCell:
    pattern = re.compile(rf"""check\(\s*["']{name}["']""")
    for cell in check_cells:
        if name in cell.text and pattern.search(cell.text):
            return cell
    raise answer.make_error(f'add a `# %% check` cell that calls `check("{name}", ...)`.')
