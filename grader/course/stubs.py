"""Replace the solutions in a lesson's cells with the stubs that students fill in."""

import ast
from collections.abc import Sequence

from grader.course.bindings import find_bound_names, find_names_read_later
from grader.course.exercises import Exercise, ManualQuestion
from grader.course.lesson import CODE_KINDS, CellKind, LessonCell
from grader.course.markers import SOLUTION, Region, find_regions, reject_markers, replace_regions

CODE_PLACEHOLDER = "# YOUR CODE HERE"
TEXT_PLACEHOLDER = "YOUR ANSWER HERE"


def build_stub(question: Exercise | ManualQuestion, cells: Sequence[LessonCell]) -> str:
    """Return the text of the question's answer cell as students get it. `cells` is the whole lesson."""
    cell = question.answer
    if isinstance(question, ManualQuestion):
        cell = cell._replace(text=question.answer_source)
    stub = replace_regions(cell.text, find_regions(cell, SOLUTION), build_region_stubs(question, cells))
    reject_markers(cell, stub)
    if cell.kind in CODE_KINDS:
        try:
            ast.parse(stub)
        except SyntaxError as error:
            raise cell.make_error(
                f"without its solution, this cell has a SyntaxError: {error.msg}. Put the solution markers around "
                "whole statements, at the statements' indentation."
            ) from None
    return stub


def build_region_stubs(question: Exercise | ManualQuestion, cells: Sequence[LessonCell]) -> list[str]:
    """Return the replacement of each solution region in the question's answer cell."""
    cell = question.answer
    regions = find_regions(cell, SOLUTION)
    if cell.kind is CellKind.MANUAL_MARKDOWN:
        return [TEXT_PLACEHOLDER] * len(regions)
    tree = cell.parse_code()
    definitions = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)]
    stubs = []
    for region in regions:
        statements = region.find_statements(tree)
        if not statements:  # the region is inside an expression, such as a list
            stubs.append(CODE_PLACEHOLDER)
        elif any(node.lineno < region.first_line < (node.end_lineno or 0) for node in definitions):
            stubs.append(f"{CODE_PLACEHOLDER}\nraise NotImplementedError()")
        else:
            # Raising here would stop the notebook, and would not tell the student which names to bind.
            required_names = _find_required_names(question, region, cells)
            names = [name for name in find_bound_names(statements) if name in required_names]
            empty_stub = f"{CODE_PLACEHOLDER}\npass" if region.indentation else CODE_PLACEHOLDER
            stubs.append("\n".join(f"{name} = None" for name in names) or empty_stub)
    return stubs


def _find_required_names(question: Exercise | ManualQuestion, region: Region, cells: Sequence[LessonCell]) -> set[str]:
    """Return the graded names and the names that code after `region` reads.

    Any other name in the region is a temporary of the solution, which the stub must not reveal.
    """
    tree = question.answer.parse_code()
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.lineno > region.last_line}
    variables = question.variables if isinstance(question, Exercise) else ()
    return {question.name, *variables, *names, *find_names_read_later(question.answer, cells)}
