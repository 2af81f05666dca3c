"""Pair scores, against a direct computation from their definition."""

import math
from itertools import combinations

import numpy as np
import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.similarity import matching

STUDENT_COUNT = 6


def pack(features):
    return np.array(sorted(features), np.int64).tobytes()


def compute_ratio(answers, first, second):
    def sum_weights(features):
        return sum(math.log((STUDENT_COUNT + 2) / sum(feature in other for other in answers)) for feature in features)

    def compute_match(a, b):
        return (sum_weights(a & b) / math.sqrt(sum_weights(a) * sum_weights(b))) ** 3 if b else 0

    frequencies = [
        (sum(compute_match(answer, other) for other in answers) - 0.5) / (STUDENT_COUNT + len(answer) / 4)
        for answer in (answers[first], answers[second])
    ]
    return compute_match(answers[first], answers[second]) / max(frequencies)


@seeded
@given(st.lists(st.lists(st.sets(st.integers(0, 4)), min_size=6, max_size=6), min_size=1, max_size=3), st.booleans())
def test_scores_follow_the_definition(exercises, uses_small_blocks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "BLOCK_ELEMENT_COUNT", 13 if uses_small_blocks else 1000)
        indexes = [matching.AnswerIndex(dict(enumerate(map(pack, answers))), STUDENT_COUNT) for answers in exercises]
        pairs, top_pairs = (matching.find_top_pairs(indexes, STUDENT_COUNT, count) for count in (15, 2))
    assert top_pairs == pairs[:2] and pairs == sorted(pairs, key=lambda pair: -pair.score)
    actual = {(pair.first, pair.second): pair.score for pair in pairs}
    for first, second in combinations(range(STUDENT_COUNT), 2):
        ratios = [compute_ratio(answers, first, second) for answers in exercises if answers[first] and answers[second]]
        expected = max(sum(math.log2(1 - rate + rate * ratio) for ratio in ratios) for rate in matching.COPY_RATES)
        assert actual.get((first, second), 0) == pytest.approx(max(expected, 0), abs=0.011)
