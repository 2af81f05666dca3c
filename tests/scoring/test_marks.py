"""The arithmetic of rubrics."""

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.scoring.marks import Mark, MarkIndex, QuestionMarks, RubricItem

POINTS = st.integers(0, 24).map(lambda quarters: quarters / 4)


@seeded
@given(st.lists(POINTS, max_size=4), st.sets(st.integers(0, 5)), st.none() | POINTS)
def test_score_is_within_range_and_scales_with_the_maximum(deductions, item_ids, direct_score):
    mark = Mark(sorted(item_ids), direct_score)
    marks = QuestionMarks(4, [RubricItem(index, "item", value) for index, value in enumerate(deductions)], {"a": mark})
    score = marks.compute_score(mark)
    assert (score is None) == (direct_score is None and item_ids.isdisjoint(range(len(deductions))))
    marks.rescale(6)
    if score is not None:
        assert 0 <= score <= 4 and marks.compute_score(mark) == pytest.approx(1.5 * score)


def test_unchanged_code_keeps_its_mark_when_its_outputs_vary():
    index = MarkIndex(QuestionMarks(4, [], {"first": Mark(score=3, source_digests=["code"])}))
    assert [index.resolve_key("second", source) for source in ("code", "other", "")] == ["first", "second", "second"]
