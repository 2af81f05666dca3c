import os
import subprocess
import sys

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


@pytest.fixture(params=CONTAINERS)
def discover_batch(request, tmp_path):
    return lambda files: discover_files(tmp_path, files, request.param)


def test_plain_layouts_mix(discover_batch):
    files = make_files(
        "ann/src/rda.py", "ann/essay.pdf", "bob.py", "bob.ipynb", "c.d.PY.txt", "eve/", "fay.pdf", "README.md"
    )
    batch = discover_batch(files | {"gus.zip": make_zip({"hw/inner.zip": make_zip({"rda.py": "deep"})})})
    assert get_filenames(batch) == {
        "ann": [["essay.pdf", "src/rda.py"]],
        "bob": [["bob.ipynb", "bob.py"]],
        "c.d": [["c.d.PY.txt"]],
        "eve": [],
        "fay": [["fay.pdf"]],
        "gus": [["hw/inner.zip/rda.py"]],
    }
    assert read_files(batch, "gus") == {"hw/inner.zip/rda.py": "deep"}
    assert [path.split("/")[-1] for path, _ in batch.unassigned_files] == ["README.md"]


@pytest.mark.parametrize(
    ("root", "paths", "students"),
    [
        ("submissions", ["ann/rda.py"], ["ann"]),
        ("submissions", ["ann/final.py", "ann/helpers.py"], ["ann"]),
        ("submissions", ["ann/hw/final/x.py"], ["ann"]),
        ("submissions", ["ann/hw/x.py", "ann/hw/y.py"], ["ann"]),
        ("submissions", ["ann/v1/x.py", "ann/v2/x.py"], ["ann"]),
        ("submissions", ["submissions/ann.py", "submissions/bob.py"], ["ann", "bob"]),
        ("submissions", ["rda/ann/x.py", "rda/bob/x.py"], ["ann", "bob"]),
        ("submissions", ["hw1/ann/rda.py", "hw1/bob/rda.py"], ["ann", "bob"]),
        ("submitted", ["ann/ps1/x.ipynb", "ann/ps2/x.ipynb"], ["ann"]),
        ("x", ["submissions/ann/rda.py"], ["ann"]),
        ("x", ["ann/rda.py", "ann/helpers.py"], ["ann"]),
        ("x", ["ann/.git/HEAD", "ann/src/x.py", "ann/tests/x.py"], ["ann"]),
        ("x", ["hw1/ann.py", "hw1/bob.py"], ["ann", "bob"]),
        ("x", ["rda/ann.py"], ["ann"]),
        ("x", ["hw1/ann/rda.py"], ["ann"]),
        ("submissions", [f"spring/{name}/x.py" for name in "abcd"], [*"abcd"]),
        ("ann", ["rda.py", "helpers.py"], ["ann"]),
        ("x", ["lab_1_2_main.py"], ["lab_1_2_main"]),
        ("x", ["ann_2026_03_hw.py", "bob_2026_03_hw.py"], ["ann_2026_03_hw", "bob_2026_03_hw"]),
    ],
)
def test_wrapper_and_student_directories_are_distinguished(tmp_path, root, paths, students):
    assert (
        list(get_filenames(discover(write_tree(tmp_path / root, make_files(*paths)), assignments=["rda"]))) == students
    )


def test_single_file_excludes_its_siblings(tmp_path):
    batch = discover(write_tree(tmp_path, make_files("ann.py", "bob.py")) / "ann.py")
    assert (batch.layout, get_filenames(batch)) == ("one file", {"ann": [["ann.py"]]})


def test_output_files_are_excluded(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, make_files("ann/rda.py", "grades/report.html", "sheet.csv")))
    batch = discover(tmp_path.relative_to(tmp_path), [tmp_path / "grades", tmp_path / "ann/../sheet.csv"])
    assert (list(get_filenames(batch)), batch.unassigned_files) == (["ann"], [])


def test_an_ignored_directory_is_listed_once(discover_batch):
    ignored = [
        "__MACOSX/ann/._rda.py",
        "ann/.git/a",
        "ann/.git/b",
        "ann/e/pyvenv.cfg",
        "ann/e/lib/x.py",
        "bob/._rda.py",
    ]
    batch = discover_batch(make_files("ann/rda.py", "env/rda.py", "env/pyvenv.cfg", *ignored))
    assert get_filenames(batch) == {"ann": [["rda.py"]], "bob": [], "env": [["pyvenv.cfg", "rda.py"]]}
    assert [path.split("/")[-1] for path, _ in batch.unassigned_files] == ["__MACOSX", ".git", "e", "._rda.py"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere", "no such file"), ("empty", "no submissions"), ("cut.zip", "damaged"), ("none.zip", "no submissions")],
)
def test_invalid_download_raises(tmp_path, name, message):
    write_tree(tmp_path, {"empty/": "", "cut.zip": make_zip(make_files("a.py"))[:-9], "none.zip": make_zip({})})
    with pytest.raises(InputError, match=message):
        discover(tmp_path / name)


def test_links_and_pipes(tmp_path):
    write_tree(tmp_path, make_files("ann/rda.py", "anna/own.py"))
    links = {
        "anna/in.py": "own.py",
        "anna/out.py": "../ann/rda.py",
        "anna/up": "..",
        "bob.py": "ann/rda.py",
        "cy": "ann",
    }
    for link, target in (links | {"anna/loop.py": "loop.py"}).items():
        (tmp_path / link).symlink_to(target)
    os.mkfifo(tmp_path / "anna/pipe.py")
    batch = discover(tmp_path)
    contents = read_files(batch, "anna") | read_files(batch, "bob") | read_files(batch, "cy")
    assert contents["in.py"] == "anna/own.py"
    assert all("link that leads out" in contents[name] for name in ("out.py", "up", "bob.py", "cy"))
    assert "not an ordinary file" in contents["pipe.py"] and "cannot be opened" in contents["loop.py"]


def test_discovery_imports_no_slow_module():
    code = "import sys, grader.submissions.discovery, grader.integrations.lms.platforms\n"
    code += "slow = {'numpy', 'pytest', 'yaml', 'dateutil', 'dateparser', 'chardet', 'openpyxl', 'tarfile'}\n"
    code += "assert not slow & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


PIECES = [
    "/",
    "/",
    "..",
    "\\",
    "a",
    "王",
    ".py",
    ".zip",
    "_12_345_",
    "#_",
    "_7_assignsubmission_file",
    "1-2 - a - 2026",
]


@seeded
@given(st.sets(st.lists(st.sampled_from(PIECES), min_size=1).map(lambda pieces: "".join(pieces) + "x"), min_size=1))
def test_every_file_is_accounted_for(tmp_path_factory, paths):
    path = (
        write_tree(tmp_path_factory.getbasetemp(), {"any.zip": make_zip(make_files("zed/rda.py", *paths))}) / "any.zip"
    )
    batch = discover(path)
    files = [file for submission in batch.submissions for attempt in submission.attempts for file in attempt.files]
    assert len(files) <= len(paths) + 1
    assert batch.unassigned_files or len(files) == len(paths) + 1
    assert all(submission.student for submission in batch.submissions)
    assert len(get_filenames(batch)) == len(batch.submissions)
