"""Late penalties and the adjustments sheet."""

import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from helpers.properties import seeded
from helpers.support import COURSE
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import InputError
from grader.models.results import ExerciseResult, SubmissionResult
from grader.models.submission import Attempt, Submission, SubmissionBatch
from grader.scoring.options import ScoringOptions
from grader.scoring.policy import ScoringPolicy

HEADER = "student,assignment,due,extra_days,score,add,reason\n"
EXERCISE_HEADER = "student,assignment,exercise,score,add,reason\n"
TWO_DAYS_LATE = datetime(2027, 3, 7, 8)


@pytest.fixture(scope="module")
def load_policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "adjustments.csv"

    def load_policy(sheet=None, due="2027-03-05", penalty=10, submitted=TWO_DAYS_LATE):
        names = {"007": "Ann Lee", "8": "Bo Wu", "9": "Bo Wu"}
        submissions = [Submission(student, name, [Attempt([], submitted)]) for student, name in names.items()]
        path.write_text(sheet or "", encoding="utf-8")
        options = ScoringOptions(due=due, late_penalty=penalty, adjustments=sheet and path)
        policy = ScoringPolicy(dict.fromkeys(COURSE, options), SubmissionBatch("any", submissions), COURSE)
        policy.check_dates(lambda: ["rda"])
        return policy

    return load_policy


def apply_policy(policy, score=16, submitted=TWO_DAYS_LATE, **fields):
    """Return the result of student 007, with 10 for class_priors and the rest of `score` for z_normalize."""
    exercises = [
        ExerciseResult("class_priors", 10, 10, "passed", ""),
        ExerciseResult("z_normalize", score and score - 10, 10, "wrong" if score else "grader_error", ""),
    ]
    fields = {"student": "007", "assignment": "rda", "status": "graded", "exercises": exercises} | fields
    result = SubmissionResult(score=score, raw_score=score, max_score=20, submitted=submitted, **fields)
    policy.apply(result)
    assert result.raw_score == score and not any(exercise.is_adjusted for exercise in exercises)
    return result


@pytest.mark.parametrize(
    ("submitted", "score"),
    [("03-01 10:00", 16), ("03-05 23:59:59", 16), ("03-06 00:00", 14), ("03-06 23:59", 14), ("03-07 00:00", 12)]
    + [("04-01 00:00", 0)],
)
def test_each_started_day_costs_a_percentage_of_the_maximum(load_policy, submitted, score):
    result = apply_policy(load_policy(), submitted=datetime.fromisoformat(f"2027-{submitted}"))
    assert (result.score, bool(result.adjustments)) == (score, score != 16)


@pytest.mark.parametrize("machine_zone", ["UTC", "TPE-8"])
def test_machine_zone_never_decides_a_penalty(load_policy, monkeypatch, machine_zone):
    submitted = datetime(2027, 3, 6, 3, tzinfo=UTC)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", machine_zone)
        time.tzset()
        for due, expected in ("2027-03-05 23:59 GMT -5", 16), ("2027-03-05 23:59 Asia/Taipei", 14), ("2027-03-08", 16):
            assert apply_policy(load_policy(due=due, submitted=submitted), submitted=submitted).score == expected
        with pytest.raises(InputError, match="the due date has none"):
            load_policy(submitted=submitted)
        with pytest.raises(InputError, match="the download has none"):
            load_policy(due="2027-03-07 00:00Z")
    time.tzset()


def test_extension_without_zone_takes_the_zone_of_due(load_policy):
    submitted = datetime(2027, 3, 8, 3, tzinfo=UTC)
    policy = load_policy(HEADER + "007,,2027-03-07,,,,", due="2027-03-05 -05:00", submitted=submitted)
    assert apply_policy(policy, submitted=submitted).score == 16


def test_work_marked_late_is_flagged_without_due(load_policy):
    result = apply_policy(load_policy(due=None, penalty=None, submitted=None), submitted=None, marked_late=True)
    assert result.score == 16 and "Marked late" in result.attention[0]


@pytest.mark.parametrize(
    ("rows", "exercise_scores", "total"),
    [
        ("007,rda,z_normalize,9,,regrade", [10, 9], 15),
        ("007,,Z_Normalize,,-99,", [10, 0], 6),
        ("007,,,,1,neat\n007,,class_priors,0,,\n007,,z_normalize,1,,", [0, 1], 1),
        ("007,,z_normalize,,1,\n007,,z_normalize,,2,", [10, 9], 15),
        ("007,,gradient,0,,", [10, 6], 12),
    ],
)
def test_exercise_rows_precede_the_late_penalty(load_policy, rows, exercise_scores, total):
    result = apply_policy(load_policy(EXERCISE_HEADER + rows))
    assert ([exercise.score for exercise in result.exercises], result.score) == (exercise_scores, total)


def test_exercise_row_completes_a_result_with_a_grader_error(load_policy):
    policy = load_policy(EXERCISE_HEADER + "007,,z_normalize,8,,")
    assert apply_policy(policy, score=None).score == 14
    unreadable = apply_policy(policy, score=None, exercises=[])
    assert unreadable.score is None and "no exercise was graded" in unreadable.attention[0]


def test_row_with_only_a_reason_is_a_comment(load_policy):
    result = apply_policy(load_policy(EXERCISE_HEADER + "007,,,,,Well done\n007,,z_normalize,,,Close", None, None))
    assert (result.score, result.adjustments) == (16, ["Comment: Well done", "Comment on `z_normalize`: Close"])


def test_unknown_penalty_is_flagged_and_not_deducted(load_policy):
    policy = load_policy(submitted=None)
    marked = apply_policy(policy, submitted=None, marked_late=True)
    assert marked.score == 16 and "Marked late" in marked.attention[0]
    assert "no late penalty" in policy.build_notes(["rda"])[0]
    without_penalty = apply_policy(load_policy(penalty=None))
    assert without_penalty.score == 16 and "2 days late" in without_penalty.attention[0]
    assert apply_policy(load_policy(), score=None).score is None


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        ("007,rda,2027-03-07,,,,", 16),
        ("7,RDA,,1,,,ill", 14),
        ("ann lee,,,,19,,oral exam", 19),
        ("007,,,,0,,copied", 0),
        ('007,,,,,"1,5",style\n007,rda,,,,-3,no plot', 10.5),
        ("007,,,,,-99,copied", 0),
        ("007,,,2,,+1,ill", 17),
        ("007,linear_regression,,,1,,other\n8,,,,1,,other", 12),
    ],
)
def test_rows_change_the_total(load_policy, rows, score):
    assert apply_policy(load_policy(HEADER + rows)).score == score


def test_sheet_may_omit_columns_and_use_semicolons(load_policy):
    result = apply_policy(
        load_policy("\ufeffChanges;;\r\n;;\r\nStudent ;Add;Reason;By\r\n7;2,5;neat, short;me\r\n", None, None)
    )
    assert (result.score, result.adjustments) == (18.5, ["Score changed by +2.5: neat, short"])


def test_null_score_can_be_set_but_not_added_to(load_policy):
    assert apply_policy(load_policy(HEADER + "007,,,,15,,read the PDF"), score=None).score == 15
    result = apply_policy(load_policy(HEADER + "007,,,,,5,bonus"), score=None, submitted=datetime(2027, 1, 1))
    assert result.score is None and "no score to add to" in result.attention[0]


def test_penalty_that_takes_every_point_is_flagged(load_policy):
    policy = load_policy(due="2026-03-05")
    assert "Is the due date right?" in apply_policy(policy).attention[0]


def test_term_sheet_reports_rows_and_columns_without_effect(load_policy):
    rows = "007,rda,,95,percent?,me\nzed,rda,,1,absent,\n007,linear_regression,2027-02-01,,,\n"
    policy = load_policy("student,assignment,due,score,reason,by\n" + rows)
    assert "above the maximum" in apply_policy(policy).attention[0]
    ignored_column, *notes = policy.build_notes(["rda"])
    assert "column 'by'" in ignored_column
    assert notes == [
        "Row 3 of the adjustments had no effect: no student 'zed' submitted rda.",
        "Rows of the adjustments for other assignments, not applied: 1.",
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",,,,1,,x", "row 2: the column 'student' is empty"),
        ("Bo Wu,,,,1,,x", r"several students \(8, 9\)"),
        ("8,lda,,,1,,x", "no assignment 'lda'. Use one of linear_regression, rda"),
        ("8,,01/02/2027,,,,x", "row 2: '01/02/2027' is ambiguous"),
        ("8,,,,1.234,,x", "column 'score', '1.234' is ambiguous"),
        ("8,,,,+5,,x", "use the column 'add'"),
        ("8,,,,-5,,x", "use the column 'add'"),
        ("8,,,,1,,", "needs a 'reason'"),
        ("8,rda,,,,,", "changes nothing"),
        ("8,,,,1,1,x", "both 'score' and 'add'"),
        ("8,,2026-03-08,,,,x", "before --due"),
        ("8,,,-1,,,x", "from 0 to 999"),
        ("8,,,,1,,x\n8,rda,,,,2,x", "row 3: this and row 2"),
        ("8,,,1,,,x\n8,,2027-04-01,,,,x", "row 3: this and row 2"),
    ],
)
def test_invalid_row_is_rejected_with_its_number(load_policy, rows, message):
    with pytest.raises(InputError, match=message):
        load_policy(HEADER + rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"due": "01/02/2027"}, "--due: .* 2 January 2027 or 1 February 2027"),
        ({"due": None}, "needs a due date"),
        ({"penalty": float("nan")}, "from 0 to 100"),
        ({"sheet": "student,scroe,reason\n8,1,x"}, "'scroe' is unknown"),
        ({"sheet": "student,extra_days,bonus\n8,1,2"}, "'bonus' is unknown"),
        ({"sheet": "student,extension\n8,2 days"}, "'extension' is unknown"),
        ({"sheet": "student,granted,reason\n8,one week,ill"}, "'granted' is unknown"),
        ({"sheet": "student,excused,reason\n8,yes,ill"}, "'excused' is unknown"),
        ({"sheet": "student,add,Add,reason\n8,1,2,x"}, "'Add' is repeated"),
        ({"sheet": "student,exercise,score\n8,class_prior,1"}, "no exercise 'class_prior'. Use one of .*class_priors"),
        ({"sheet": "student,assignment,exercise,score\n8,rda,gradient,1"}, "no exercise 'gradient'"),
        ({"sheet": "student,exercise,extra_days\n8,class_priors,1"}, "applies to a whole assignment"),
        ({"sheet": EXERCISE_HEADER + "8,,class_priors,1,,\n8,rda,,9,,x"}, "row 3: this and row 2"),
        ({"sheet": EXERCISE_HEADER + "8,,class_priors,,1,\n8,,class_priors,2,,"}, "row 3: this and row 2"),
        ({"sheet": "student,extra days\n8,1", "due": None, "penalty": None}, "Add --due"),
    ],
)
def test_invalid_option_or_column_is_rejected(load_policy, options, message):
    with pytest.raises(InputError, match=message):
        load_policy(**options)


@seeded
@given(st.lists(st.sampled_from(["", "", "", "rda", "0", "2", "-30", "2027-03-06", "9" * 15]), min_size=5, max_size=5))
def test_any_row_gives_a_message_or_an_explained_score(load_policy, cells):
    with suppress(InputError):
        result = apply_policy(load_policy(f"{HEADER}007,{','.join(cells)},why"))
        assert result.score >= 0 and result.adjustments


def test_unreadable_work_is_not_flagged_for_its_missing_time(load_policy):
    assert apply_policy(load_policy(), None, None, status="unreadable").attention == []
