from datetime import UTC, datetime

import pytest
from helpers.downloads import (
    CONTAINERS,
    discover,
    discover_files,
    get_filenames,
    make_files,
    make_zip,
    read_files,
    write_tree,
)
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import InputError
from grader.integrations.lms.timestamps import parse_timestamp
from grader.models.submission import Layout


@pytest.fixture(params=CONTAINERS)
def discover_batch(request, tmp_path):
    return lambda files: discover_files(tmp_path, files, request.param)


def test_canvas(discover_batch):
    batch = discover_batch(
        make_files(
            "doejane_4821_990017_rda.py",
            "doejane_4821_990018_helpers-1.py",
            "doejane_LATE_4822_990019_2027_03_rda.py",
            "team_2_4823_990020_rda-1.py",
            "team_2_4823_990021_rda-2.py",
            "LATE_anon_aB3dE_990022_rda.py",
            "anon_zZ9_990023_rda.py",
            "roe_4824_text.html",
            "lab_1_2_main.py",
        )
    )
    assert batch.layout == "Canvas"
    assert get_filenames(batch) == {
        "4821": [["rda.py", "helpers.py"]],
        "4822": [["2027_03_rda.py"]],
        "4823": [["rda-1.py", "rda.py"]],
        "4824": [["text.html"]],
        "anon_aB3dE": [["rda.py"]],
        "anon_zZ9": [["rda.py"]],
    }
    assert [submission.student for submission in batch.submissions if submission.attempts[0].marked_late] == [
        "4822",
        "anon_aB3dE",
    ]
    assert [path.split("/")[-1] for path, _ in batch.unassigned_files] == ["lab_1_2_main.py"]
    assert read_files(batch, "4821")["rda.py"] == "doejane_4821_990017_rda.py"


def test_ntu_cool(discover_batch):
    batch = discover_batch(make_files("b12345678#_王小明_4821_990017_rda.py", "第3組#_4822_990018_123_456_rda.py"))
    assert batch.layout == "NTU COOL"
    assert [(submission.student, submission.name) for submission in batch.submissions] == [
        ("4821", "王小明"),
        ("4822", "第3組"),
    ]


def test_moodle(discover_batch):
    batch = discover_batch(
        make_files(
            "Jane Doe_7731_assignsubmission_file/rda.py",
            "Jane Doe_7731_assignsubmission_onlinetext/onlinetext.html",
            "Jane Doe_7732_assignsubmission_file_/src/rda.py",
            "A_1_B_7733_assignsubmission_file_my_rda.py",
        )
    )
    assert batch.layout == "Moodle"
    assert get_filenames(batch) == {
        "7731": [["rda.py", "onlinetext.html"]],
        "7732": [["src/rda.py"]],
        "7733": [["my_rda.py"]],
    }
    assert [submission.name for submission in batch.submissions] == ["Jane Doe", "Jane Doe", "A_1_B"]


def test_blackboard(discover_batch):
    batch = discover_batch(
        make_files("HW_1_s_01_attempt_2026-03-02-08-00-00_new.py", "HW_1_s_01_attempt_2026-03-01-18-02-03_old.py")
        | {"HW_1_s_01_attempt_2026-03-01-18-02-03.txt": "Name: Jane Doe (s_01)\r\nAssignment: HW_1 (easy)\r\n"}
        | {"HW_1_s_02_attempt_2026-03-01-10-00-00.txt": "Name: Al Roe (s_02)\n"}
    )
    assert (batch.layout, get_filenames(batch)) == ("Blackboard", {"s_01": [["old.py"], ["new.py"]], "s_02": []})
    assert batch.submissions[0].name == "Jane Doe"
    assert batch.submissions[0].attempts[0].time == datetime(2026, 3, 1, 18, 2, 3)
    assert [reason for _, reason in batch.unassigned_files] == ["the platform's receipt"] * 2


def test_brightspace(discover_batch):
    batch = discover_batch(
        make_files(
            "100231-60045 - Jane Doe - Mar 5, 2026 612 PM/old.py",
            "100231-60045 - Jane Doe - Apr 10, 2026 1205 AM/new.py",
            "100232-60045 - Jane Doe - 15 March 2026 1812 - rda.py",
            "100233-60045 - Al - Bo - 01-02-2026 612 PM/rda.py",
            "index.html",
        )
    )
    assert batch.layout == "Brightspace"
    assert get_filenames(batch) == {"100231": [["old.py"], ["new.py"]], "100232": [["rda.py"]], "100233": [["rda.py"]]}
    times = [attempt.time for submission in batch.submissions for attempt in submission.attempts]
    assert times == [datetime(2026, 3, 5, 18, 12), datetime(2026, 4, 10, 0, 5), datetime(2026, 3, 15, 18, 12), None]
    assert len(batch.unassigned_files) == 1


GRADESCOPE = """---
submission_345:
  :submitters:
  - {':name': Jane Doe, ':sid': 0012, ':email': jane@example.org}
  - :name: Al Roe
    :sid:
    :email: al@example.org
  :created_at: 2026-03-01 18:02:03.000000000 Z
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess {score: 1}
"""


def test_gradescope_gives_each_member_of_a_group_its_work(discover_batch):
    batch = discover_batch(
        make_files("submission_345/rda.py", "submission_9/rda.py") | {"submission_metadata.yml": GRADESCOPE}
    )
    assert (batch.layout, list(get_filenames(batch))) == ("Gradescope", ["0012", "al@example.org", "submission_9"])
    assert batch.submissions[1].attempts[0].time == datetime(2026, 3, 1, 18, 2, 3, tzinfo=UTC)


@pytest.mark.parametrize("metadata", ["", "[", "- a", "submission_1: [a]", "submission_1: {':submitters': [a]}"])
def test_damaged_gradescope_metadata(tmp_path, metadata):
    with pytest.raises(InputError, match="submission_metadata.yml is damaged"):
        discover(write_tree(tmp_path, {"submission_1/rda.py": "", "submission_metadata.yml": metadata}))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["group_101_4824_990017_rda.py"], {"4824": "rda.py"}),
        (["group_101_4824_990017_rda.py", "group_102_4830_990018_rda.py"], {"4824": "rda.py", "4830": "rda.py"}),
        (["red_2027_4824_990017_rda.py", "doe_4821_990019_rda.py"], {"4821": "rda.py", "4824": "rda.py"}),
        (["group_101_LATE_4824_990017_rda.py"], {"4824": "rda.py"}),
        (["group_101_4824_text.html"], {"4824": "text.html"}),
        (["doe_482_990017_20271234_rda.py"], {"482": "20271234_rda.py"}),
        (["doe_48_990017_20271234_a.py", "roe_4821_990019_rda.py"], {"48": "20271234_a.py", "4821": "rda.py"}),
        (["team_4824_990017_12_rda.py", "red_4821_990019_rda.py"], {"4821": "rda.py", "4824": "12_rda.py"}),
    ],
)
def test_canvas_numbers_in_names_are_not_ids(tmp_path, names, expected):
    batch = discover_files(tmp_path, make_files(*names))
    assert get_filenames(batch) == {student: [[name]] for student, name in expected.items()}


def test_canvas_module_name_refers_to_the_latest_upload(tmp_path):
    batch = discover_files(tmp_path, make_files("doe_4821_999_util.py", "doe_4821_1000_util-1.py"))
    assert read_files(batch, "4821")["util.py"] == "doe_4821_1000_util-1.py"
    assert len(read_files(batch, "4821")) == 2


@pytest.mark.parametrize("word", ["Tentative", "intento", "Versuch", "尝试"])
def test_blackboard_in_any_language(tmp_path, word):
    names = [f"Devoir 1_{student}_{word}_2027-03-01-18-02-03_rda.py" for student in ("alee", "b_roe")]
    batch = discover_files(tmp_path, make_files(*names))
    assert (batch.layout, get_filenames(batch)) == (Layout.BLACKBOARD, {"alee": [["rda.py"]], "b_roe": [["rda.py"]]})
    assert batch.submissions[0].attempts[0].time == datetime(2027, 3, 1, 18, 2, 3)


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_several_brightspace_zips_are_one_batch(discover_batch, is_unpacked):
    parts = {
        "HW1 Download (1)": make_files("1-60 - Ann Lee - Mar 6, 2027 612 PM/new.py", "index.html"),
        "HW1 Download (2)": make_files("1-60 - Ann Lee - Mar 5, 2027 612 PM/old.py"),
        "HW1 Download (3)": make_files("2-60 - Bo Roe - Mar 5, 2027 612 PM/rda.py"),
    }
    if is_unpacked:
        files = {f"{part}/{name}": content for part in parts for name, content in parts[part].items()}
    else:
        files = {f"{part}.zip": make_zip(parts[part]) for part in parts}
    batch = discover_batch(files | make_files("other.py"))
    assert batch.layout is Layout.BRIGHTSPACE
    assert get_filenames(batch) == {"1": [["old.py"], ["new.py"]], "2": [["rda.py"]]}
    assert [path.split("/")[-1] for path, _ in batch.unassigned_files] == ["index.html", "other.py"]


def test_student_directories_may_hold_platform_names(tmp_path):
    batch = discover_files(tmp_path, make_files("ann/ann_4821_990017_rda.py", "bob/bob_4822_990018_rda.py"))
    assert (batch.layout, list(get_filenames(batch))) == (Layout.DIRECTORIES, ["ann", "bob"])


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 15 March 2027, 6:02 PM",
        "Monday, March 15, 2027, 6:02\u202fPM",
        "Montag, 15. März 2027, 18:02",
        "lunes, 15 de marzo de 2027, 18:02",
        "2027年 03月 15日(一) 18:02",
        "2027-03-15 18:02:00",
        "15/03/2027 18:02",
    ],
)
def test_timestamps_in_any_language(text):
    assert parse_timestamp(text) == datetime(2027, 3, 15, 18, 2)


@pytest.mark.parametrize("text", ["-", "", "01/02/2027 18:02", "15 March 2027", "Monday, 18:02"])
def test_incomplete_and_ambiguous_timestamps_are_unknown(text):
    assert parse_timestamp(text) is None


@seeded
@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)))
def test_brightspace_times_round_trip(tmp_path_factory, time):
    name = f"1-60 - Ann Lee - {time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}/rda.py"
    [submission] = discover_files(tmp_path_factory.getbasetemp(), make_files(name)).submissions
    assert submission.attempts[0].time == time.replace(second=0, microsecond=0)
