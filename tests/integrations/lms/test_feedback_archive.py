import io
import json
import zipfile

import pytest
from helpers.downloads import discover_files, make_files
from helpers.gradebooks import MOODLE_GROUPS

from grader.integrations.lms.feedback_archive import write_feedback_archive
from grader.integrations.lms.gradebook import LmsGradebook
from grader.models.results import SubmissionResult
from grader.models.submission import Layout, SubmissionBatch
from grader.reports.html import get_feedback_path
from grader.utils.files import write_atomically


def write_archive(directory, paths, assignments=("rda",), sheet=None, unscored=()):
    """Give each submission in a download of `paths` 15 of 20 points. Return the archive's entries and the summary."""
    batch = discover_files(directory, make_files(*paths), "directory")
    write_atomically(directory / "sheet.csv", sheet or "")
    gradebook = LmsGradebook.load(directory / "sheet.csv", None, batch) if sheet else None
    results = [
        SubmissionResult(
            student=submission.student,
            assignment=assignment,
            score=None if submission.student in unscored else 15,
            raw_score=15,
            max_score=20,
            status="graded",
            file=submission.attempts[0].files[0].path,
        )
        for submission in batch.submissions
        for assignment in assignments
    ]
    for result in results:
        write_atomically(directory / get_feedback_path(result), f"page of {result.student} {result.assignment}")
    lines = write_feedback_archive(batch, gradebook, results, directory)
    with zipfile.ZipFile(directory / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}, lines


def test_canvas_feedback_has_the_type_of_the_submitted_file(tmp_path):
    paths = ["a_LATE_1_901_rda.py", "b_2_902_rda.ipynb", "c_3_903_hw.zip", "d_4_904_rda.pdf", "e_5_905_rda.py"]
    entries, lines = write_archive(tmp_path, paths, unscored=["5"])
    assert list(entries) == ["a_LATE_1_901_feedback.txt", "b_2_902_feedback.ipynb", "c_3_903_feedback.zip"]
    assert entries["a_LATE_1_901_feedback.txt"].startswith(b"# 1, rda: 15/20")
    assert "2, rda: 15/20" in json.loads(entries["b_2_902_feedback.ipynb"])["cells"][0]["source"]
    assert zipfile.ZipFile(io.BytesIO(entries["c_3_903_feedback.zip"])).read("feedback.html") == b"page of 3 rda"
    assert lines[1].endswith("could not deliver it: 4") and lines[2].endswith("no score yet: 5")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("b1#_王_1_901_rda.py", "b1#_王_1_901_feedback.txt"),
        ("Jo_1_assignsubmission_file_rda.py", "Jo_1_assignsubmission_file/feedback.html"),
        ("Group 1-Jo_1_assignsubmission_file_rda.py", "Group 1-Jo_1_assignsubmission_file/feedback.html"),
        ("..\\Jo_1_assignsubmission_file_/rda.py", ".._Jo_1_assignsubmission_file/feedback.html"),
        ("1-6 - Jo - Mar 5, 2026 612 PM/rda.py", "1-6 - Jo - Mar 5, 2026 612 PM/feedback.html"),
    ],
)
def test_entry_names(tmp_path, path, expected):
    assert list(write_archive(tmp_path, [path])[0]) == [expected]


def test_moodle_group_feedback_goes_to_the_members_only(tmp_path):
    paths = ["Group 1_12_assignsubmission_file/rda.py", "Default group_assignsubmission_file/rda.py"]
    entries, lines = write_archive(tmp_path, paths)
    assert not entries and "--gradebook" in lines[-1]
    assert write_archive(tmp_path, paths, sheet=MOODLE_GROUPS.replace("Group 3", "Default group"))[0] == {
        "Ann Lee_11_assignsubmission_file/feedback.html": b"page of 12 rda",
        "Cy Poe_13_assignsubmission_file/feedback.html": b"page of 12 rda",
        "Di Moe_14_assignsubmission_file/feedback.html": b"page of Default group rda",
    }


def test_two_assignments_give_two_pages(tmp_path):
    entries, _ = write_archive(tmp_path, ["Jo_1_assignsubmission_file/hw.py"], ["ols", "rda"])
    assert list(entries.values()) == [b"page of 1 ols", b"page of 1 rda"]


def test_no_archive_for_a_platform_that_accepts_none(tmp_path):
    assert write_feedback_archive(SubmissionBatch(Layout.BLACKBOARD, []), None, [], tmp_path) == []
    assert not list(tmp_path.iterdir())
