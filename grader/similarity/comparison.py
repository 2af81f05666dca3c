"""Compare a class's fingerprints for one assignment, and collect the evidence for the most similar pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import blake2b

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from grader.models.results import SubmissionResult
from grader.models.similarity import AnswerEvidence, AssignmentComparison, SimilarPair
from grader.models.source import Source, extract_excerpts
from grader.similarity.fingerprints import Fingerprint
from grader.similarity.matching import AnswerIndex, ScoredPair, compute_threshold, find_top_pairs

MIN_LISTED_PAIR_COUNT = 1000  # a larger class lists as many pairs as it has students
MAX_SHOWN_PAIR_COUNT = 50
MIN_SHOWN_PAIR_COUNT = 5

_LOCATION = re.compile(r"\b(?:cell|line) \d+")


class ClassAnswers:
    """The fingerprints of one assignment's submissions. It holds no code, and stores identical answers once."""

    def __init__(self, assignment: str) -> None:
        self._assignment = assignment
        self.students: list[str] = []
        self._fingerprints: list[Fingerprint] = []
        self._interned_features: dict[bytes, bytes] = {}
        self._mistakes: dict[str, dict[int, str]] = defaultdict(dict)  # by exercise and student index

    def add_fingerprint(self, student: str, fingerprint: Fingerprint) -> None:
        intern = self._interned_features.setdefault
        self.students.append(student)
        self._fingerprints.append({name: (intern(data, data), spans) for name, (data, spans) in fingerprint.items()})

    def add_mistakes(self, results: Iterable[SubmissionResult]) -> None:
        """Record the feedback on each wrong answer, so that a shared rare mistake counts as evidence."""
        indexes = {student: index for index, student in enumerate(self.students)}
        for result in results:
            if result.assignment == self._assignment and result.student in indexes:
                for exercise in result.exercises:
                    if exercise.status in ("wrong", "crashed") and not exercise.carried_from:
                        feedback = exercise.mistake or _LOCATION.sub("a line", exercise.message)
                        self._mistakes[exercise.name][indexes[result.student]] = feedback

    def compare(self, read_source: Callable[[str], Source]) -> AssignmentComparison:
        """Score all pairs. `read_source` returns a student's code, and is called only for the pairs that are shown."""
        count, threshold = len(self.students), compute_threshold(len(self.students))
        answers: dict[str, dict[int, bytes]] = defaultdict(dict)
        for index, fingerprint in enumerate(self._fingerprints):
            for exercise, (features, _) in fingerprint.items():
                answers[exercise][index] = features
        indexes = {exercise: AnswerIndex(features, count) for exercise, features in answers.items()}
        mistake_indexes = [
            AnswerIndex({index: _hash_text(text) for index, text in texts.items()}, count)
            for texts in self._mistakes.values()
        ]
        all_indexes = [*indexes.values(), *mistake_indexes]
        pairs = find_top_pairs(all_indexes, count, max(count, MIN_LISTED_PAIR_COUNT))
        flagged = [pair for pair in pairs if pair.score >= threshold]
        shown_count = min(max(len(flagged), MIN_SHOWN_PAIR_COUNT), MAX_SHOWN_PAIR_COUNT)
        copy_scores = sum((index.score_exact_copies() for index in all_indexes), np.zeros(count))
        read_source = cache(read_source)
        return AssignmentComparison(
            self._assignment,
            count,
            threshold,
            [
                SimilarPair(
                    (self.students[pair.first], self.students[pair.second]),
                    round(pair.score, 2),
                    self._collect_evidence(pair, indexes, read_source) if rank < shown_count else [],
                )
                for rank, pair in enumerate(pairs)
            ],
            self._find_clusters(flagged),
            [self.students[index] for index in np.flatnonzero(copy_scores < threshold)],
            bool(self._mistakes),
        )

    def _find_clusters(self, pairs: list[ScoredPair]) -> list[list[str]]:
        """Return the connected components of `pairs`, the one with the highest score first."""
        edges = [pair.first for pair in pairs], [pair.second for pair in pairs]
        graph = coo_array((np.ones(len(pairs)), edges), shape=(len(self.students),) * 2)
        labels = connected_components(graph, directed=False)[1]
        clusters: dict[int, set[str]] = defaultdict(set)
        for pair in pairs:
            clusters[labels[pair.first]] |= {self.students[pair.first], self.students[pair.second]}
        return [sorted(students) for students in clusters.values()]

    def _collect_evidence(
        self, pair: ScoredPair, indexes: dict[str, AnswerIndex], read_source: Callable[[str], Source]
    ) -> list[AnswerEvidence]:
        """Return the exercises that both students answered, the rarest close match first."""
        evidence = []
        for exercise in self._fingerprints[pair.first].keys() & self._fingerprints[pair.second].keys():
            first_code, second_code = (
                extract_excerpts(read_source(self.students[index]), self._fingerprints[index][exercise][1])
                for index in (pair.first, pair.second)
            )
            mistakes = self._mistakes.get(exercise, {})
            mistake = mistakes.get(pair.first, "") if mistakes.get(pair.first) == mistakes.get(pair.second) else ""
            mistake_count = Counter(mistakes.values())[mistake] - 2 if mistake else 0
            overlap, similar_count = indexes[exercise].describe_pair(pair.first, pair.second)
            evidence.append(
                AnswerEvidence(exercise, overlap, similar_count, mistake, mistake_count, (first_code, second_code))
            )
        return sorted(evidence, key=lambda item: (-round(item.overlap, 1), item.similar_count, item.exercise))


def _hash_text(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()
