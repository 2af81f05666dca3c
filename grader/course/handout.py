"""Generate what students get from a lesson: the script, the notebook and the visible tests."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, Literal, NamedTuple

lazy import nbformat  # slow to import, and grading reads this module

from grader.course.assignment import TEMPLATE_DIRECTORY, Assignment, read_directory
from grader.course.bindings import find_free_names, find_imported_names
from grader.course.checker_bundle import build_checker_module
from grader.course.checker_config import (
    CHECKER_CALL,
    PROGRESS_CALL,
    HandoutHints,
    render_checker_cell,
    render_checker_config,
)
from grader.course.exercises import Exercise, ManualQuestion
from grader.course.instructions import render_instructions, render_readme
from grader.course.lesson import CellKind, LessonCell
from grader.course.markers import reject_markers
from grader.course.modules import AssignmentModule
from grader.course.stubs import build_stub
from grader.models.source import Cell, HandoutModule, ModuleLayout

type HandoutFormat = Literal["script", "notebook"]

CHECKER_TAG = "grader-checker"

# jupytext comments out IPython's magics and shell commands.
_COMMENTED_MAGIC = re.compile(r"(?m)^([ \t]*)# ?((?:\w+ *= *)?(?:%%?|!)[a-z].*)")


class HandoutKind(StrEnum):
    MARKDOWN = auto()
    RAW = auto()
    CODE = auto()
    CHECKER = auto()
    ANSWER = auto()
    CHECK = auto()
    MANUAL_MARKDOWN = auto()
    MANUAL_CODE = auto()


_CELL_TYPES = {HandoutKind.MARKDOWN: "markdown", HandoutKind.MANUAL_MARKDOWN: "markdown", HandoutKind.RAW: "raw"}


class HandoutCell(NamedTuple):
    kind: HandoutKind
    text: str
    exercise: str = ""  # the name of the question that this cell answers or checks

    @property
    def cell_type(self) -> str:
        """The notebook's cell type: "code", "markdown" or "raw"."""
        return _CELL_TYPES.get(self.kind, "code")


def build_handout(assignment: Assignment, hints: HandoutHints | None = None) -> dict[Path, bytes]:
    """Return the handout's files, by path relative to the release directory."""
    name = assignment.name
    texts = {
        "README.md": render_readme(assignment),
        f"{name}.py": render_script(build_handout_cells(assignment, "script")),
        f"{name}.ipynb": nbformat.writes(build_notebook(build_handout_cells(assignment, "notebook", hints))) + "\n",
        f"test_{name}.py": _render_visible_tests(assignment),
        "checker.py": build_checker_module(),
        "checker.json": render_checker_config(assignment, hints or {}),
        "conftest.py": (TEMPLATE_DIRECTORY / "student_conftest.py").read_text("utf-8"),
    }
    texts |= {module.filename: _render_module(assignment, module) for module in assignment.modules}
    files = {Path(name, filename): text.encode() for filename, text in texts.items()}
    data_files = read_directory(assignment.directory / "data")
    return files | {Path(name, "data", filename): content for filename, content in data_files.items()}


def build_handout_cells(
    assignment: Assignment, handout_format: HandoutFormat, hints: HandoutHints | None = None
) -> list[HandoutCell]:
    """Return the lesson's cells with stubs in place of the solutions, and the instructions after the title."""
    cells = list(_convert_cells(assignment, assignment.cells, handout_format))
    preamble = [HandoutCell(HandoutKind.MARKDOWN, render_instructions(assignment, handout_format))]
    if handout_format == "notebook":
        preamble.append(HandoutCell(HandoutKind.CHECKER, render_checker_cell(assignment, hints or {})))
        preamble += _list_module_checks(assignment)
    index = int(bool(cells) and assignment.cells[0].kind is CellKind.MARKDOWN)
    return list(_add_missing_imports(assignment, [*cells[:index], *preamble, *cells[index:]]))


def build_module_layouts(assignments: Iterable[Assignment]) -> dict[str, ModuleLayout]:
    """Return the layout of each assignment that has modules, by name."""
    return {assignment.name: _build_module_layout(assignment) for assignment in assignments if assignment.modules}


def _build_module_layout(assignment: Assignment) -> ModuleLayout:
    def list_answer_names(cells: Sequence[LessonCell]) -> tuple[str, ...]:
        exercises = (exercise for exercise in assignment.exercises.values() if exercise.answer in cells)
        return tuple(name for exercise in exercises for name in exercise.variables or [exercise.name])

    modules = tuple(
        HandoutModule(
            Cell(module.filename, 0, _render_module(assignment, module), module.name), list_answer_names(module.cells)
        )
        for module in assignment.modules
    )
    return ModuleLayout(assignment.lesson.name, list_answer_names(assignment.cells), modules)


def _render_module(assignment: Assignment, module: AssignmentModule) -> str:
    """Return the file that students get for `module`."""
    cells = list(_convert_cells(assignment, module.cells, "script"))
    if any(cell.header for cell in module.cells):
        return render_script(cells)
    return "".join(f"{cell.text}\n\n" for cell in cells).removesuffix("\n")


def render_script(cells: Sequence[HandoutCell]) -> str:
    """Return `cells` as a Python file in the percent format."""
    parts = []
    for cell in cells:
        if cell.cell_type == "code":
            parts.append(f"# %%\n{cell.text}")
        else:
            comments = (f"# {line}" if line else "#" for line in cell.text.split("\n"))
            parts.append("\n".join([f"# %% [{cell.cell_type}]", *comments]))
    return "\n\n\n".join(parts) + "\n"


def build_notebook(cells: Sequence[HandoutCell]) -> Any:
    """Return `cells` as a NotebookNode. Cell ids are deterministic, so that a rebuild changes nothing."""
    nodes = []
    for index, cell in enumerate(cells):
        node = getattr(nbformat.v4, f"new_{cell.cell_type}_cell")(cell.text, id=f"cell-{index}")
        if cell.kind is HandoutKind.CHECKER:
            node.metadata.update(cellView="form", jupyter={"source_hidden": True}, tags=[CHECKER_TAG])
        elif cell.kind in (HandoutKind.MANUAL_MARKDOWN, HandoutKind.MANUAL_CODE):
            node.metadata.tags = [f"manual-{cell.exercise}"]
        elif cell.kind is HandoutKind.CODE and any(earlier.exercise for earlier in cells[:index]):
            node.metadata.tags = ["raises-exception"]  # if a wrong answer breaks this cell, "Run All" continues
        nodes.append(node)
    kernelspec = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return nbformat.v4.new_notebook(
        cells=nodes, metadata={"kernelspec": kernelspec, "language_info": {"name": "python"}}
    )


def get_public_code(assignment: Assignment) -> list[str]:
    """Return the handout's code that students have no reason to change."""
    lesson_code = [cell.text for cell in assignment.all_cells if cell.kind in (CellKind.CODE, CellKind.CHECK)]
    # The nbgrader notebooks of release 0.1.0 have these statements in place of PROGRESS_CALL.
    stored_code = f'check, _show_progress = _remembering(check, "{" ".join(assignment.exercises)}")\n_show_progress()'
    return [CHECKER_CALL, *lesson_code, PROGRESS_CALL, stored_code]


def _convert_cells(
    assignment: Assignment, cells: Sequence[LessonCell], handout_format: HandoutFormat
) -> Iterator[HandoutCell]:
    questions = {question.answer: question for question in assignment.questions.values()}
    checked_names = {exercise.check: name for name, exercise in assignment.exercises.items()}
    for cell in cells:
        if question := questions.get(cell):
            yield from _convert_question(question, build_stub(question, assignment.all_cells))
            continue
        reject_markers(cell, cell.text)
        if cell.kind in (CellKind.CODE, CellKind.CHECK):
            _reject_private_imports(assignment, cell)
        if not cell.text:
            continue
        match cell.kind, handout_format:
            case CellKind.CHECK, "notebook":
                yield HandoutCell(HandoutKind.CHECK, cell.text, checked_names.get(cell, ""))
            case CellKind.CODE, "notebook":
                yield HandoutCell(HandoutKind.CODE, _COMMENTED_MAGIC.sub(r"\1\2", cell.text))
            case CellKind.CODE | CellKind.MARKDOWN | CellKind.RAW, _:
                yield HandoutCell(HandoutKind[cell.kind.name], cell.text)


def _reject_private_imports(assignment: Assignment, cell: LessonCell) -> None:
    """Raise GraderError if `cell` imports a module beside the lesson that students do not get."""
    for name in re.findall(r"(?m)^(?:from|import) (\w+)", cell.text):
        is_local = (assignment.directory / f"{name}.py").is_file() or any(assignment.directory.glob(f"{name}/*.py"))
        if is_local and name not in (*assignment.settings.modules, *assignment.settings.packages):
            raise cell.make_error(
                f'`{name}` is imported but not handed out. Add `modules = ["{name}"]` to settings.toml.'
            )


def _list_module_checks(assignment: Assignment) -> Iterator[HandoutCell]:
    """Yield the check cells of the modules, which students run in the notebook."""
    for module in assignment.modules:
        if check_cells := [cell for cell in module.cells if cell.kind is CellKind.CHECK]:
            text = f"**Exercises in `{module.filename}`.** Edit that file and save it. These cells check it."
            yield HandoutCell(HandoutKind.MARKDOWN, text)
            yield from _convert_cells(assignment, check_cells, "notebook")


def _add_missing_imports(assignment: Assignment, cells: Sequence[HandoutCell]) -> Iterator[HandoutCell]:
    """Prefix each check cell with the imports that it needs and that no earlier cell has."""
    imported: set[str] = set()
    for cell in cells:
        if cell.kind is HandoutKind.CHECK:
            missing = [line for line in assignment.find_imports(find_free_names(cell.text)) if line not in imported]
            cell = cell._replace(text="\n".join([*missing, cell.text]))
        if cell.kind in (HandoutKind.CODE, HandoutKind.CHECK):
            with suppress(SyntaxError):  # a magic
                imported.update(find_imported_names([ast.parse(cell.text)]))
        yield cell


def _convert_question(question: Exercise | ManualQuestion, stub: str) -> Iterator[HandoutCell]:
    points = f"{question.points:g} point{'' if question.points == 1 else 's'}"
    if isinstance(question, Exercise):
        yield HandoutCell(HandoutKind.ANSWER, f"# Exercise, {points}\n{stub}", question.name)
        return
    reject_markers(question.answer, question.prompt)
    heading = f"**Question, {points}, marked by hand.**"
    yield HandoutCell(
        HandoutKind.MARKDOWN, "\n\n".join(filter(None, [heading, question.prompt, question.start_marker]))
    )
    yield HandoutCell(HandoutKind[question.answer.kind.name], stub, question.name)
    yield HandoutCell(HandoutKind.MARKDOWN, question.end_marker)


def _render_visible_tests(assignment: Assignment) -> str:
    """Return the test module, which has each exercise's check cell as a test function."""
    check_cells = {name: exercise.check.text for name, exercise in assignment.exercises.items()}
    imports = assignment.find_imports(set().union(*map(find_free_names, check_cells.values())))
    docstring = f'"""Worked examples for {assignment.name}.py. Run `pytest` in this folder."""\n'
    tests = [f"def test_{name}(check):\n{textwrap.indent(code, '    ')}" for name, code in check_cells.items()]
    return "\n\n\n".join(["\n".join([docstring, *imports, "from checker import Case"]), *tests]) + "\n"
