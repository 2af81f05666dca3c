"""Answers that replace one exercise's cell: known mistakes (mistakes.py) and right answers (alternatives.py)."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from grader.course.bindings import find_bound_names, find_declared_names
from grader.course.exercises import Exercise
from grader.course.lesson import CODE_KINDS, LessonCell, parse_lesson
from grader.course.markers import SOLUTION

VARIANT_FILES = "mistakes.py", "alternatives.py"
_HEADERS = "mistake", "mistake erratic", "right", "base"
_CELL_RULE = "a cell is headed `mistake`, `mistake erratic`, `right` or `base`, and defines or edits an exercise."


class AnswerVariant(NamedTuple):
    """Code that replaces one exercise's cell: a known mistake or, without a hint, a right answer."""

    exercise: str
    cell: LessonCell
    hint: str
    erratic: bool  # its wrong values are numerical noise, so only its pass/fail pattern identifies it
    setup_cells: tuple[LessonCell, ...] = ()  # the file's cells without a header, which run before `cell`


def load_variants(directory: Path, exercises: Mapping[str, Exercise]) -> list[AnswerVariant]:
    """Return the variants in the `VARIANT_FILES` of `directory`, which need not exist."""
    paths = [directory / name for name in VARIANT_FILES if name != f"{directory.name}.py"]
    return [variant for path in paths if path.exists() for variant in _parse_file(path, exercises)]


def _parse_file(path: Path, exercises: Mapping[str, Exercise]) -> Iterator[AnswerVariant]:
    cells = [cell for cell in parse_lesson(path) if cell.kind in CODE_KINDS]
    setup_cells = tuple(cell for cell in cells if not cell.header)
    exercise_names = {key: name for name, exercise in exercises.items() for key in exercise.variables or [name]}
    bases = {name: exercise.answer.text for name, exercise in exercises.items()}
    for cell in cells:
        if not cell.header:
            continue
        if cell.header not in _HEADERS:
            raise cell.make_error(_CELL_RULE)
        hint = _extract_leading_comment(cell.text) if cell.header.startswith("mistake") else ""
        if not hint and cell.header.startswith("mistake"):
            raise cell.make_error("write the mistake's hint as a comment under its header.")
        for part, statements in _split_cell(cell, exercise_names):
            if edit := _get_edit_call(statements[-1]):
                name, text = _apply_edit(part, edit, bases)
                preamble = part.text.split("\n")[: edit.lineno - statements[0].lineno]
                part = part._replace(text="\n".join([*preamble, text]))
            elif len(names := {exercise_names.get(key, "") for key in find_bound_names(statements)} - {""}) == 1:
                name = names.pop()
            else:
                raise part.make_error(_CELL_RULE)
            if cell.header == "base":
                bases[name] = part.text
            yield AnswerVariant(name, part, hint, cell.header.endswith("erratic"), setup_cells)


def _split_cell(cell: LessonCell, exercise_names: Mapping[str, str]) -> Iterator[tuple[LessonCell, list[ast.stmt]]]:
    """Yield each variant in `cell` with its statements.

    A variant ends with the definition or edit of an exercise, and the last one takes the rest of the cell. The several
    variables of one exercise belong to one variant, and so does an assignment that reads its own target.
    """
    statements, lines = cell.parse_code().body, cell.text.split("\n")
    if not statements:
        raise cell.make_error(_CELL_RULE)
    starts, end, defined = [0], 0, set[str]()
    for index, statement in enumerate(statements):
        names = exercise_names.keys() & find_declared_names(ast.Module([statement]))
        if _get_edit_call(statement):
            names = set(exercise_names)
        if names:
            redefined = names & defined - _find_updated_names(statement)
            if defined and (redefined or len({exercise_names[name] for name in names | defined}) > 1):
                starts.append(end)
                defined = set()
            end, defined = index + 1, defined | names
    for start, stop in zip(starts, [*starts[1:], len(statements)], strict=True):
        first_line = min(node.lineno for node in [statements[start], *getattr(statements[start], "decorator_list", [])])
        text = "\n".join(lines[first_line - 1 : statements[stop - 1].end_lineno])
        yield cell._replace(text=text, line=cell.line + (first_line if start else 0)), statements[start:stop]


def _find_updated_names(statement: ast.stmt) -> set[str]:
    """Return the names that an assignment reads, as in `days = days.dropna()`."""
    if not isinstance(statement, ast.Assign):
        return set()
    return {node.id for node in ast.walk(statement.value) if isinstance(node, ast.Name)}


def _get_edit_call(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(ast.Name("edit")) as call):
            return call
    return None


def _apply_edit(cell: LessonCell, call: ast.Call, bases: Mapping[str, str]) -> tuple[str, str]:
    """Return the exercise that `call` names, and its base answer with the call's replacements made."""
    arguments = [node.value for node in call.args if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    if len(arguments) != len(call.args) or len(arguments) < 3 or len(arguments) % 2 == 0 or arguments[0] not in bases:
        raise cell.make_error('write an edit as `edit("exercise", "old text", "new text", ...)`.')
    name, base = arguments[0], bases[arguments[0]]
    start = max(base.find(f"BEGIN {SOLUTION}"), 0)  # the docstring before it may repeat the solution's text
    code = base[start:]
    for old, new in zip(arguments[1::2], arguments[2::2], strict=True):
        if (count := code.count(old)) != 1:
            raise cell.make_error(
                f"the edit needs exactly one `{old}` in the answer to `{name}`, but there are {count}. "
                "Update the edit, or delete it."
            )
        code = code.replace(old, new)
    return name, base[:start] + code


def _extract_leading_comment(code: str) -> str:
    """Return the comment lines at the start of `code` as one line of text."""
    comment = re.match(r"(?:#(?: .*)?(?:\n|\Z))*", code)
    return " ".join(re.sub(r"(?m)^#", "", comment[0] if comment else "").split())
