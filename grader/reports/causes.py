"""Group a class's failed exercises by their cause."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.models.results import ExerciseResult, SubmissionResult


@dataclass
class CauseGroup:
    exercise: str
    description: str
    is_identified: bool  # false for the failures that no diagnosis explains
    results: list[SubmissionResult] = field(default_factory=list)
    suspect_lines: Counter[str] = field(default_factory=Counter)


def group_by_cause(results: Iterable[SubmissionResult]) -> list[CauseGroup]:
    """Return the groups of attempted exercises that failed: identified causes first, each part by descending size."""
    groups: dict[tuple[str, str], CauseGroup] = {}
    for result in results:
        for exercise in result.exercises:
            if exercise.status in ("wrong", "crashed", "over_limit"):
                cause = _describe_cause(exercise)
                empty_group = CauseGroup(exercise.name, cause or "No cause was found.", bool(cause))
                group = groups.setdefault((exercise.name, cause), empty_group)
                group.results.append(result)
                if exercise.suspect_line:
                    group.suspect_lines[exercise.suspect_line] += 1
    return sorted(groups.values(), key=lambda group: (not group.is_identified, -len(group.results)))


def _describe_cause(exercise: ExerciseResult) -> str:
    if exercise.is_manual:
        return exercise.message.partition("\n")[0]  # the first rubric item
    if exercise.mistake:
        return exercise.mistake
    if exercise.suspect_edit:
        return f"One small edit fixes it: {exercise.suspect_edit.description}."
    if exercise.exception:
        return f"It raises `{exercise.exception}`."
    return "It exceeds a limit." if exercise.status == "over_limit" else ""
