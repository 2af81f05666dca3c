"""Determine which assignments a batch was submitted for, before or after grading it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from grader.course.assignment import Assignment
from grader.models.results import SubmissionResult
from grader.models.submission import SubmissionBatch
from grader.parsing.definitions import find_implemented_names
from grader.submissions.selection import select_files

type SurveyEntry = tuple[str, str, bool]  # a student, an assignment, and whether they attempted any of it


class BatchSurvey:
    """The students who worked on each assignment. Untouched handouts count only if the batch holds nothing else."""

    def __init__(self, entries: Iterable[SurveyEntry]) -> None:
        submitted, attempted = defaultdict(set), defaultdict(set)
        for student, assignment, is_attempted in entries:
            submitted[assignment].add(student)
            if is_attempted:
                attempted[assignment].add(student)
        self.students: dict[str, set[str]] = dict(attempted or submitted)

    @classmethod
    def from_results(cls, results: Iterable[SubmissionResult]) -> Self:
        return cls((r.student, r.assignment, bool(r.exercises) and not r.is_blank) for r in results)

    @property
    def main_assignments(self) -> list[str]:
        """The assignments with more than half as many students as the most common one. Others are stray files."""
        max_count = max(map(len, self.students.values()), default=0)
        return sorted(name for name, students in self.students.items() if 2 * len(students) > max_count)


def survey_lessons(batch: SubmissionBatch, assignments: Mapping[str, Assignment]) -> Iterator[SurveyEntry]:
    """Survey `batch` by reading its files, without running them."""
    exercises = {name: assignment.exercises for name, assignment in assignments.items()}
    return (
        (submission.student, name, not find_implemented_names([*selected.source]).isdisjoint(exercises[name]))
        for submission in batch.submissions
        for selected in select_files(submission, exercises)[0]
        if (name := selected.assignment)
    )
