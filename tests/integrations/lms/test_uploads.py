"""From a platform's download to its uploads, through the real command."""

import csv
import zipfile

from helpers.downloads import make_tar, make_zip, write_tree
from helpers.gradebooks import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, MOODLE_GROUPS
from helpers.support import load_results, make_script, run_grade

SOLUTION = make_script("rda")
LATE_OPTIONS = "--due", "2027-03-05", "--late-penalty", "25%"


def grade_download(directory, files, sheets, *options):
    write_tree(directory, {"download.zip": make_zip(files), **sheets})
    return run_grade("download.zip", "--gradebook", "hw.csv", *options, cwd=directory)


def read_upload(path, key_column, grade_column, encoding="utf-8", delimiter=","):
    rows = list(csv.reader(path.read_text(encoding).splitlines(), delimiter=delimiter))
    return {row[key_column]: row[grade_column] for row in rows[1:]}


def test_canvas(tmp_path):
    files = dict.fromkeys(["doejane_4821_990017_rda.py", "doejane_LATE_4822_990018_rda-1.py"], SOLUTION)
    files["moepdf_4825_990019_final.rar"] = "Rar!"
    sheets = {"hw.csv": CANVAS, "changes.csv": "student;score;reason\n4821;0;copied\n"}
    run = grade_download(tmp_path, files, sheets, "--column", "HW1", "--adjustments", "changes.csv")
    assert run.returncode == 1, run.stderr
    for expected in "(Canvas)", "Marked late", "Noe, Show", "RAR archive":
        assert expected in run.stdout
    assert read_upload(tmp_path / "grades/upload.csv", 1, -1) == {"": "10.00", "4821": "0.00", "4822": "10.00"}
    with zipfile.ZipFile(tmp_path / "grades/feedback.zip") as archive:
        assert b"copied" in archive.read("doejane_4821_990017_feedback.txt")


def test_moodle_groups_with_times_drafts_and_extensions(tmp_path):
    files = {f"Group {group}_{id}_assignsubmission_file/rda.py": SOLUTION for group, id in [(1, 12), (2, 11), (3, 9)]}
    sheet = MOODLE_GROUPS.replace(
        "No submission,Group 3,,10.00,-",
        '"Draft (not submitted) - Extension granted until: 9 March 2027, 1:00 PM",Group 3,,10.00,8 March 2027 9:00',
    )
    run = grade_download(tmp_path, files, {"hw.csv": sheet}, *LATE_OPTIONS)
    assert run.returncode == 0, run.stderr
    expected = {"Ann Lee": "10.00", "Bo Roe": "5.00", "Cy Poe": "10.00", "Di Moe": "10.00"}
    assert read_upload(tmp_path / "grades/upload.csv", 1, 4) == expected
    assert "draft" in load_results(tmp_path / "grades")["9"]["attention"][0]
    assert "import the grading worksheet first" in run.stdout


def test_blackboard_with_resubmissions(tmp_path):
    files = {f"HW 1_{student}_attempt_2027-03-07-08-00-00_rda.py": SOLUTION for student in ("alee", "broe")}
    files["HW 1_broe_attempt_2027-03-05-08-00-00_hw.tar.gz"] = make_tar({"hw/rda.py": SOLUTION})
    sheet = BLACKBOARD.replace('","', '"\t"').encode("utf-16")
    run = grade_download(tmp_path, files, {"hw.csv": sheet}, *LATE_OPTIONS)
    assert run.returncode == 0, run.stderr
    assert read_upload(tmp_path / "grades/upload.xls", 2, -1, "utf-16", "\t") == {"alee": "5.00", "broe": "10.00"}


def test_brightspace(tmp_path):
    names = "1-60 - Ann Léon - Mar 5, 2027 612 PM/rda.py", "2-60 - Bo Roe - Mar 6, 2027 612 PM/rda.py"
    files = {f"part {index}.zip": make_zip({name: SOLUTION, "index.html": ""}) for index, name in enumerate(names)}
    files["part 2.zip"] = make_zip({"3-60 - Not Enrolled - Mar 5, 2027 612 PM/rda.py": SOLUTION})
    run = grade_download(tmp_path, files, {"hw.csv": BRIGHTSPACE}, "--column", "HW1", *LATE_OPTIONS)
    assert run.returncode == 0, run.stderr
    assert read_upload(tmp_path / "grades/upload.csv", 0, 2) == {"#0012": "10.00", "#0013": "7.50"}
    assert "Not Enrolled (3), rda: Not in the upload" in run.stdout and "index.html" not in run.stdout


def test_a_wrong_sheet_stops_the_command_before_grading(tmp_path):
    run = grade_download(tmp_path, dict.fromkeys(["ann.py", "bob.py"], SOLUTION), {"hw.csv": MOODLE})
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)
    assert not (tmp_path / "grades").exists()
