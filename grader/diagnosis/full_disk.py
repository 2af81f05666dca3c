"""The result of a submission that ran while the temporary directory's disk was full."""

from grader.models.evaluation import Evaluation
from grader.models.results import ExerciseResult

FULL_DISK_ATTENTION = "The disk of the temporary directory is full. Free some space, or set TMPDIR, and grade again."
_STUDENT_MESSAGE = "The grader's disk was full. That is not your fault, nor a zero."


def attribute_failures_to_disk(evaluation: Evaluation) -> Evaluation:
    """Turn every failure into the grader's error. Student code can catch a write error, so none can be ruled out."""
    if {exercise.status for exercise in evaluation.exercises} == {"passed"}:
        return evaluation
    exercises = [
        exercise
        if exercise.status == "passed"
        else ExerciseResult(exercise.name, None, exercise.max_score, "grader_error", _STUDENT_MESSAGE)
        for exercise in evaluation.exercises
    ]
    return Evaluation(exercises, attention=[FULL_DISK_ATTENTION], code=evaluation.code, failed=True)
