"""Format one student's result as Gradescope's results.json. All output is plain text, never HTML."""

import json

from grader.models.results import SubmissionResult, sum_scores
from grader.reports.text import format_feedback
from grader.utils.text import replace_control_characters

GRADER_ERROR_MESSAGE = "The grader failed, which is not your fault. Please tell the course staff."
_UNREADABLE_MESSAGE = "Hand in your .py file or notebook again, or ask the course staff."


def format_results(result: SubmissionResult) -> str:
    """Return one test for each autograded exercise. Manual questions are left to Gradescope's own rubric."""
    exercises = [exercise for exercise in result.exercises if not exercise.is_manual]
    if (score := sum_scores(exercises)) is None:
        message = _UNREADABLE_MESSAGE if result.status == "unreadable" else GRADER_ERROR_MESSAGE
        return format_not_graded(f"{message}\n\n{format_feedback(result)}")
    tests = [
        _build_test(exercise.name, exercise.status == "passed", exercise.message)
        | {"score": exercise.score, "max_score": exercise.max_score}
        for exercise in exercises
    ]
    return json.dumps({"score": score, **_build_output("\n".join(result.repairs)), "tests": tests}, indent=1)


def format_not_graded(message: str) -> str:
    """Return a result without any score. Gradescope would add up partial scores, as if the others were zero."""
    notice = "NOT GRADED. This is not a zero, whatever number is shown."
    return json.dumps({**_build_output(notice), "tests": [_build_test("Not graded", False, message)]}, indent=1)


def _build_test(name: str, is_passed: bool, message: str) -> dict[str, object]:
    return {"name": name, "status": "passed" if is_passed else "failed", **_build_output(message)}


def _build_output(text: str) -> dict[str, str]:
    return {"output": replace_control_characters(text), "output_format": "text"}
