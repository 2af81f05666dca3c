"""The grade_id values of the cells that a lesson adds to its nbgrader notebook. Stored courses contain them."""

NOTES_ID = "grader-notes"
PROGRESS_ID = "grader-progress"
ANSWER_PREFIX = "answer-"
SCORE_PREFIX = "score-"
MANUAL_PREFIX = "manual-"
STUBS_KEY = "grader_stubs"  # in the metadata of an answer cell


def is_lesson_test(grade_id: str) -> bool:
    """Return whether a lesson's test cell gets its score from the lesson's evaluation, and not from being run."""
    return grade_id in (NOTES_ID, PROGRESS_ID) or grade_id.startswith(SCORE_PREFIX)
