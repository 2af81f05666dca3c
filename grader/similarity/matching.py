"""Score every pair of students by how much more likely their answers are under copying than under independent work.

For one exercise, the match of two answers is a power of the cosine of their rarity-weighted features, and an answer's
frequency is its mean match with the class. If each exercise is copied with probability `rate`, the likelihood ratio
is `1 - rate + rate * match / frequency`. A pair's score is the sum of log2 of that over the exercises that both
answered, at the better of two rates. So a match on a common answer counts for little, and a difference counts against.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

COPY_RATES = 0.9, 0.2  # a copy of the whole submission, and of a few answers
MATCH_EXPONENT = 3  # makes a loose resemblance count for little
FEATURES_PER_PRIOR_STUDENT = 4  # a long answer is presumed rare, which matters in a class too small to show it
MARGIN_BITS = 5  # keeps the threshold above what correlated honest answers usually reach
BLOCK_ELEMENT_COUNT = 2_000_000  # pairs scored at once, which bounds the memory

type Floats = NDArray[np.float32]


class ScoredPair(NamedTuple):
    """Two students, by index, and their score in bits."""

    score: float
    first: int
    second: int


class AnswerIndex:
    """The class's answers to one exercise. Identical answers share a row, so the cost follows the distinct ones."""

    def __init__(self, answers: Mapping[int, bytes], student_count: int) -> None:
        """`answers` maps a student's index to their sorted features, as packed 64-bit integers."""
        row_indexes = {b"": 0}  # row 0 stands for no answer
        self._rows = np.zeros(student_count, np.intp)
        for student, features in answers.items():
            self._rows[student] = row_indexes.setdefault(features, len(row_indexes))
        self._counts = np.bincount(self._rows, minlength=len(row_indexes)).astype(np.float32)
        sizes = np.array([len(features) // 8 for features in row_indexes])
        _, columns = np.unique(np.frombuffer(b"".join(row_indexes), np.int64), return_inverse=True)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        weights = np.log((student_count + 2) / np.bincount(columns, self._counts[rows]))[columns]
        weights = np.sqrt(weights / np.bincount(rows, weights)[rows])
        self._vectors = sparse.csr_array(
            (weights.astype(np.float32), (rows, columns)), shape=(len(sizes), columns.max(initial=0) + 1)
        )
        self._transposed = self._vectors.T.tocsr()
        totals = [self._compute_matches(block) @ self._counts for block in _split_range(len(sizes))]
        self._neighbor_counts = np.maximum(np.concatenate(totals) - 1, 0)
        self._populations = (student_count + sizes / FEATURES_PER_PRIOR_STUDENT).astype(np.float32)
        self._frequencies = (self._neighbor_counts + 0.5) / self._populations

    def score_students(self, students: NDArray[np.intp]) -> Floats:
        """Return the scores of `students` against the whole class, with shape (rate, student, class)."""
        rows, inverse = np.unique(self._rows[students], return_inverse=True)
        scores = _compute_bits(
            self._compute_matches(rows) / np.maximum.outer(self._frequencies[rows], self._frequencies)
        )
        scores[:, rows == 0] = scores[:, :, 0] = 0
        return scores.take(inverse, axis=1).take(self._rows, axis=2)

    def score_exact_copies(self) -> Floats:
        """Return the score that each student would have with one exact copy of their answer."""
        scores: Floats = _compute_bits(self._populations / (np.maximum(self._neighbor_counts, 1) + 0.5))[0]
        scores[0] = 0
        return scores.take(self._rows)

    def describe_pair(self, first: int, second: int) -> tuple[float, int]:
        """Return the cosine of two students' answers, and about how many other students answered like them."""
        rows = self._rows[[first, second]]
        match = float(self._compute_matches(rows[:1])[0, rows[1]])
        return match ** (1 / MATCH_EXPONENT), max(round(float(self._neighbor_counts[rows].max()) - match), 0)

    def _compute_matches(self, rows: NDArray[np.intp]) -> Floats:
        cosines: Floats = (self._vectors[rows] @ self._transposed).toarray()
        return cosines**MATCH_EXPONENT


def compute_threshold(student_count: int) -> float:
    """Return the score above which chance alone rarely puts any pair of the class."""
    return math.log2(max(math.comb(student_count, 2), 1)) + MARGIN_BITS


def find_top_pairs(indexes: Sequence[AnswerIndex], student_count: int, max_pair_count: int) -> list[ScoredPair]:
    """Return at most `max_pair_count` pairs with a positive score, the highest first."""
    pairs: list[ScoredPair] = []
    for students in _split_range(student_count):
        totals = np.zeros((len(COPY_RATES), len(students), student_count), np.float32)
        for index in indexes:
            totals += index.score_students(students)
        scores = np.triu(totals.max(axis=0), students[0] + 1).round(2)
        rows, columns = np.nonzero(scores > (pairs[-1].score if len(pairs) == max_pair_count else 0))
        best = np.argsort(-scores[rows, columns], kind="stable")[:max_pair_count]
        pairs += [
            ScoredPair(float(scores[r, c]), int(students[r]), int(c))
            for r, c in zip(rows[best], columns[best], strict=True)
        ]
        pairs = sorted(pairs, key=lambda pair: -pair.score)[:max_pair_count]
    return pairs


def _compute_bits(ratios: Floats) -> Floats:
    return np.stack([np.log2(1 - rate + rate * ratios) for rate in COPY_RATES])


def _split_range(length: int) -> Iterator[NDArray[np.intp]]:
    step = max(BLOCK_ELEMENT_COUNT // length, 1)
    return (np.arange(start, min(start + step, length)) for start in range(0, length, step))
