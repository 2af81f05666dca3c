from datetime import datetime

import pytest
from helpers.downloads import discover_files, make_tar

from grader.submissions.selection import select_files

COURSE = {"rda": ["fit", "predict"], "ols": ["solve"]}
COMPLETE = "def fit(x):\n    return 1\n\ndef predict(x):\n    return 2\n"
CHANGED = COMPLETE.replace("2", "3")
PARTIAL = "def fit(x):\n    return 1\n"
STUB = "def fit(x):\n    raise NotImplementedError()\n"
OTHER_ASSIGNMENT = "def solve(x):\n    return 1\n"


def select(directory, files):
    """Return the selection for `rda` from the only submission in a download."""
    [submission] = discover_files(directory, files).submissions
    [selected] = [selected for selected in select_files(submission, COURSE)[0] if selected.assignment == "rda"]
    return selected


def select_attempt(directory, *attempts):
    """Select among Blackboard attempts, submitted on consecutive days from 1 March."""
    files = {
        f"HW_ann_attempt_2027-03-0{day}-12-00-00_{name}": content
        for day, attempt in enumerate(attempts, 1)
        for name, content in attempt.items()
    }
    return select(directory, files)


@pytest.mark.parametrize(
    ("attempts", "expected_day"),
    [
        ([{"rda.py": COMPLETE}, {"rda.py": COMPLETE}], 1),
        ([{"rda.py": COMPLETE}, {"final.py": COMPLETE, "report.pdf": "%PDF", "ols.py": OTHER_ASSIGNMENT}], 1),
        ([{"rda.py": COMPLETE}, {"hw.tar.gz": make_tar({"rda.py": COMPLETE})}], 1),
        ([{"rda.py": PARTIAL}, {"rda.py": COMPLETE}, {"rda.py": COMPLETE}], 2),
        ([{"rda.py": COMPLETE, "w.csv": "1"}, {"rda.py": COMPLETE, "w.csv": "1"}], 1),
        ([{"rda.py": COMPLETE, "w.csv": "1"}, {"rda.py": COMPLETE, "w.csv": "2"}], 2),
        ([{"rda.py": "import u\n" + COMPLETE, "u.py": f"x = {value}"} for value in (1, 2)], 2),
        ([{"rda.py": COMPLETE}, {"rda.py": CHANGED}], 2),
    ],
)
def test_resubmitted_work_has_its_earliest_time(tmp_path, attempts, expected_day):
    assert select_attempt(tmp_path, *attempts).attempt.time == datetime(2027, 3, expected_day, 12)


@pytest.mark.parametrize(
    ("name", "content"),
    [("hw.rar", "Rar!"), ("hw.7z", "?"), ("hw.zip", "PK"), ("hw.pdf", "%PDF"), ("rda.py", STUB), ("hw.m", "x")],
)
def test_a_later_attempt_without_answers_is_flagged(tmp_path, name, content):
    selected = select_attempt(tmp_path, {"rda.py": COMPLETE}, {name: content})
    assert selected.source and selected.attempt.time.day == 1
    [message] = selected.attention
    assert f"03-02-12-00-00_{name}" in message


@pytest.mark.parametrize(
    "attempts",
    [
        [{"hw.pdf": "%PDF"}, {"rda.py": COMPLETE}],
        [{"rda.py": COMPLETE}, {"ols.py": OTHER_ASSIGNMENT}],
        [{"rda.py": COMPLETE}, {"rda.py": COMPLETE}],
    ],
)
def test_ordinary_resubmissions_are_not_flagged(tmp_path, attempts):
    assert select_attempt(tmp_path, *attempts).attention == []


@pytest.mark.parametrize(
    ("newer_name", "newer_content", "expected_id"),
    [("rda-1.py", CHANGED, 1000020), ("a.py", CHANGED, 1000020), ("rda-1.py", PARTIAL, 990017)],
)
def test_canvas_prefers_the_higher_attachment_id(tmp_path, newer_name, newer_content, expected_id):
    files = {"doe_4821_990017_rda.py": COMPLETE, f"doe_4821_1000020_{newer_name}": newer_content}
    selected = select(tmp_path, files)
    assert f"_{expected_id}_" in selected.path
    assert "The rule" in selected.attention[0]


def test_a_script_saved_by_safari_is_read(tmp_path):
    assert select(tmp_path, {"submitted/ann.py.html": COMPLETE}).source


def test_an_archive_beside_the_code_reaches_the_sandbox_intact(tmp_path):
    data = make_tar({"a.csv": "1"})
    selected = select(tmp_path, {"submitted/ann/hw.tgz": make_tar({"rda.py": COMPLETE, "data.tgz": data})})
    assert {cell.file: cell.content for cell in selected.source if cell.file != "rda.py"} == {"data.tgz": data}
    assert selected.attention == []
