"""Test an assignment's hidden tests on correct and incorrect answers, in the real sandbox."""

from collections.abc import Iterator

from grader.course.assignment import Assignment
from grader.course.handout import build_handout_cells, build_module_layouts, render_script
from grader.course.variants import AnswerVariant
from grader.grading.evaluator_cache import get_evaluator
from grader.isolation.config import IsolationConfig
from grader.models.results import ExerciseResult
from grader.models.source import Cell


def verify_assignment(assignment: Assignment, isolation: IsolationConfig) -> Iterator[str]:
    """Yield a message for each problem. Creating the evaluator checks that the reference earns full marks."""
    script = Cell(assignment.lesson.name, 0, render_script(build_handout_cells(assignment, "script")))
    modules = (module.cell for layout in build_module_layouts([assignment]).values() for module in layout.modules)
    evaluator = get_evaluator(assignment, isolation)
    for result in evaluator.evaluate_source((script, *modules)).exercises:
        if result.score != 0:
            yield str(
                assignment.exercises[result.name].answer.make_error(f"the untouched `{result.name}` earns points.")
            )
    for variant in assignment.variants:
        result = evaluator.evaluate_exercise(assignment.build_reference_source(variant), variant.exercise)
        if problem := _describe_problem(variant, result):
            yield str(variant.cell.make_error(problem))


def _describe_problem(variant: AnswerVariant, result: ExerciseResult) -> str:
    """Return how `result` differs from what `variant` should get, or an empty string."""
    if not variant.hint:
        return "" if result.status == "passed" else f"this right `{result.name}` loses points. {result.message}"
    if result.status == "passed":
        return (
            f"this wrong `{result.name}` keeps full marks. Add a hidden case that catches it or, if its fault is "
            "changing an argument, set `forbid_mutation = true` in settings.toml."
        )
    if result.mistake != variant.hint:
        hint = f'the hint "{result.mistake}"' if result.mistake else "no hint"
        return f"this wrong `{result.name}` gets {hint}. Add a hidden case that sets it apart from the other mistakes."
    return ""
