"""Format one student's result as plain text."""

from grader.models.results import NOT_ATTEMPTED, SubmissionResult
from grader.utils.text import replace_control_characters


def format_points(score: float | None, max_score: float) -> str:
    return "not graded" if score is None else f"{score:g}/{max_score:g}"


def format_feedback(result: SubmissionResult) -> str:
    # A single file rda.py has the student id rda, which is not repeated.
    title = ", ".join(dict.fromkeys([result.name or result.student, result.assignment]))
    lines = [f"{title}: {format_points(result.score, result.max_score)}"]
    if result.status == "unmarked":
        lines.append(f"Some answers are still to be marked. The others earned {result.automatic_score or 0:g} points.")
    if result.adjustments:
        lines += [f"Before adjustments: {format_points(result.raw_score, result.max_score)}", *result.adjustments]
    width = max((len(exercise.name) for exercise in result.exercises), default=0)
    lines.append("")
    for exercise in result.exercises:
        lines.append(
            f"{exercise.name:{width}}  {format_points(exercise.score, exercise.max_score):>5}  {exercise.verdict}"
        )
        if exercise.message != NOT_ATTEMPTED:
            lines += [f"    {line}" for line in exercise.message.splitlines()]
    if result.repairs:
        lines += ["", *(f"Note: {repair}" for repair in result.repairs)]
    return replace_control_characters("\n".join(lines).rstrip())
