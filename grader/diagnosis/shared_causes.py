"""Name the student's own helper function that several failed exercises have in common."""

from collections import defaultdict
from collections.abc import Mapping

from grader.models.results import ExerciseResult
from grader.models.source import Source
from grader.protocol.messages import ProgramAnalysis

MAX_CAUSE_COUNT = 3

_FAILED_STATUSES = "wrong", "crashed", "over_limit"


def add_shared_causes(
    source: Source, analysis: ProgramAnalysis, results: Mapping[str, ExerciseResult], handout: str
) -> list[str]:
    """Append each shared cause to the messages in `results`, and return its description for the instructor."""
    descriptions = []
    for helper, exercises in _find_shared_causes(source, analysis, results, handout):
        descriptions.append(
            f"The helper {helper} is the likely shared cause of the failures in {', '.join(exercises)}."
        )
        for name in exercises:
            others = ", ".join(f"`{other}`" for other in exercises if other != name)
            results[name].message += f"\nYour helper {helper} is the likely shared cause: {others} also failed with it."
    return descriptions


def _find_shared_causes(
    source: Source, analysis: ProgramAnalysis, results: Mapping[str, ExerciseResult], handout: str
) -> list[tuple[str, list[str]]]:
    """Return each helper whose users fail (at least two, and more than twice as many as pass), and those users.

    A helper that is unchanged from `handout` is not the student's, and is never named.
    """
    users = defaultdict(list)
    for exercise, helpers in analysis.helpers.items():
        for name, span in helpers.items():
            users[name, span].append(results[exercise])
    causes = []
    for (name, (cell_index, first_line, last_line)), user_results in users.items():
        failed = [result.name for result in user_results if result.status in _FAILED_STATUSES]
        passed_count = sum(result.status == "passed" for result in user_results)
        cell = source[cell_index]
        if len(failed) > max(1, 2 * passed_count) and cell.get_lines(first_line, last_line) not in handout:
            causes.append((f"`{name}` ({cell.format_location(first_line)})", failed))
    return sorted(causes, key=lambda cause: -len(cause[1]))[:MAX_CAUSE_COUNT]
