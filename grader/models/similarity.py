"""The result of comparing a class's submissions with each other."""

from typing import NamedTuple

from grader.models.source import Excerpt


class AnswerEvidence(NamedTuple):
    """How two students' answers to one exercise compare."""

    exercise: str
    overlap: float  # from 0 to 1: the cosine of their rarity-weighted features
    similar_count: int  # about how many other students answered like this
    shared_mistake: str  # the feedback that both answers got, if it is the same
    mistake_count: int  # how many other students got that feedback
    code: tuple[list[Excerpt], list[Excerpt]]


class SimilarPair(NamedTuple):
    students: tuple[str, str]
    score: float  # bits of evidence against independent work
    evidence: list[AnswerEvidence]  # filled only for the pairs that the page shows


class AssignmentComparison(NamedTuple):
    assignment: str
    student_count: int
    threshold: float  # the score above which chance rarely puts any pair of this class
    pairs: list[SimilarPair]  # the highest score first
    clusters: list[list[str]]  # students connected by pairs above the threshold
    undecidable_students: list[str]  # even an exact copy of their answers would stay below the threshold
    uses_mistakes: bool

    @property
    def flagged_count(self) -> int:
        return sum(pair.score >= self.threshold for pair in self.pairs)


class SimilarityReport(NamedTuple):
    comparisons: list[AssignmentComparison]
    skipped_students: list[str]  # none of their files could be compared
    names: dict[str, str]  # display names by student, where the download has them
