import io
import os
import stat
import sys
import tarfile
import zipfile
from contextlib import suppress

import pytest
from helpers.downloads import (
    CONTAINERS,
    discover,
    discover_files,
    get_filenames,
    make_files,
    make_tar,
    make_zip,
    read_files,
    write_tree,
)
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import GraderError, InputError, UnreadableFileError
from grader.submissions.archives import ArchiveQuota, list_entries


@pytest.fixture(params=CONTAINERS)
def discover_batch(request, tmp_path):
    return lambda files: discover_files(tmp_path, files, request.param)


def patch_zip(offset, value, size=2):
    """A zip of rda.py, with one field of its directory entry overwritten."""
    data = bytearray(make_zip({"rda.py": "x = 1\n" * 99}))
    start = data.index(b"PK\x01\x02") + offset
    data[start : start + size] = value.to_bytes(size, "little")
    return bytes(data)


def make_nested_zip(depth):
    return make_zip({"z.zip": make_nested_zip(depth - 1)} if depth else {"rda.py": ""})


BAD_ZIPS = {
    "not a zip": lambda: b"PK",
    "encrypted": lambda: patch_zip(8, 1),
    "Deflate64": lambda: patch_zip(10, 9),
    "bzip2": lambda: make_zip({"rda.py": ""}, zipfile.ZIP_BZIP2),
    "entry in the zip is damaged": lambda: patch_zip(24, 5, 4),
    "larger than 200 MB": lambda: patch_zip(24, 3 * 10**9, 4),
    "it is a link": lambda: patch_zip(40, stat.S_IFLNK),
    "leads out": lambda: make_zip(make_files("../a.py", "/b.py", "x/../../c.py", "..\\d.py", "C:\\e.py")),
    "within 3 other archives": lambda: make_nested_zip(5),
    "more than 50,000 files": lambda: b"PK\x01\x02" * 50_001,
}


@pytest.mark.parametrize("cause", BAD_ZIPS)
def test_a_bad_zip_affects_only_its_owner(discover_batch, cause):
    batch = discover_batch({"ann/hw.zip": BAD_ZIPS[cause](), "bob/rda.py": "fine"})
    assert all(cause in content for content in read_files(batch, "ann").values())
    assert read_files(batch, "bob") == {"rda.py": "fine"}


def test_size_limit_rejects_the_largest_files_of_one_student(tmp_path):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in ("ann/a.csv", "ann/b.csv", "ann/c.csv", "ann/rda.py", "bob/a.csv"):
            archive.writestr(name, "ok")
            archive.getinfo(name).file_size = 190_000_000 if name.endswith("csv") else 2
    batch = discover(write_tree(tmp_path, {"all.zip": data.getvalue()}) / "all.zip")
    assert "more than 500 MB" in read_files(batch, "ann")["c.csv"]
    assert read_files(batch, "ann")["rda.py"] == read_files(batch, "bob")["a.csv"] == "ok"


def test_many_zips_share_one_limit(tmp_path):
    ignored = make_zip({f".git/{number}": "" for number in range(26_000)}, zipfile.ZIP_STORED)
    batch = discover(write_tree(tmp_path, {f"ann/{name}.zip": ignored for name in "abc"} | {"bob.py": ""}))
    errors = read_files(batch, "ann")
    assert list(errors) == ["b.zip", "c.zip"] and all("more than 50,000 files" in error for error in errors.values())


def test_a_zip_over_the_entry_limit_is_never_listed(tmp_path, monkeypatch):
    write_tree(tmp_path, {"ann.zip": b"PK\x01\x02" * 50_001, "bob.py": ""})
    monkeypatch.delattr("zipfile.ZipFile")
    assert "more than 50,000 files" in read_files(discover(tmp_path), "ann")["ann.zip"]


def test_a_notebook_of_60_mb_can_be_read(tmp_path):
    batch = discover(write_tree(tmp_path, {"ann.zip": make_zip({"rda.ipynb": b"x" * 60_000_000}), "bob.py": ""}))
    assert len(read_files(batch, "ann")["rda.ipynb"]) == 60_000_000


def test_names_in_any_encoding_stay_apart_and_printable(tmp_path):
    data = make_zip(make_files("AAA/rda.py", "BB/rda.py", "CC/rda.py", "dan\\rda.py"))
    for placeholder, name in {
        b"AAA/": "王/".encode(),
        b"BB/": "許/".encode("big5"),
        b"CC/": "功/".encode("big5"),
    }.items():
        data = data.replace(placeholder, name)
    assert list(get_filenames(discover(write_tree(tmp_path, {"a.zip": data}) / "a.zip"))) == [
        "\\xa5\\",
        "\\xb3\\",
        "dan",
        "王",
    ]
    if sys.platform == "linux":
        directory = write_tree(
            tmp_path / "b", {os.fsdecode(b"Jos\xe9/rda.py"): "1", os.fsdecode(b"Jos\xe8/rda.py"): "2"}
        )
        assert read_files(discover(directory), "Jos\\xe9") == {"rda.py": "1"}


@seeded
@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_corrupted_zip_gives_a_message(tmp_path_factory, changes):
    data = bytearray(make_zip(make_files("ann/rda.py", "王/rda.py")))
    for index, byte in changes:
        data[index % len(data)] = byte
    with suppress(InputError):
        batch = discover(write_tree(tmp_path_factory.getbasetemp(), {"any.zip": bytes(data)}) / "any.zip")
        for submission in batch.submissions:
            assert not submission.attempts or read_files(batch, submission.student)


@pytest.mark.parametrize(
    ("name", "compression"),
    [("hw.tar", ""), ("hw.tar.gz", "gz"), ("HW.TGZ", "gz"), ("hw.tar-1.gz", "gz"), ("hw.zip", "gz")]
    + [("hw.tar.bz2", "bz2"), ("hw.tar.xz", "xz")],
)
def test_tar_files_are_opened(tmp_path, name, compression):
    data = make_tar({"./": "", "./src/rda.py": "code", "./._rda.py": "", "./a.txt": "text"}, compression)
    batch = discover_files(tmp_path, {f"ann/{name}": data, f"bob{name[2:]}": data})
    assert read_files(batch, "ann") == {f"{name}/a.txt": "text", f"{name}/src/rda.py": "code"}
    assert read_files(batch, "bob") == {"a.txt": "text", "src/rda.py": "code"}


def test_a_tar_file_is_one_student_or_a_class(tmp_path):
    files = {"ann.tar.gz": make_files("rda.py", "util.py"), "cls.tar.gz": make_files("cls/bob/x.py")}
    write_tree(tmp_path, {name: make_tar(content) for name, content in files.items()})
    assert list(get_filenames(discover(tmp_path / "ann.tar.gz", assignments=["rda"]))) == ["ann"]
    assert list(get_filenames(discover(tmp_path / "cls.tar.gz"))) == ["bob"]


def make_header(name, size, entry_type=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, entry_type
    return info.tobuf(tarfile.GNU_FORMAT)


BAD_TARS = {
    "truncated stream": (lambda: make_tar({"rda.py": "x = 1"})[:-30], "damaged"),
    "missing end marker": (lambda: make_header("rda.py", 0), "damaged"),
    "wrong checksum": (lambda: make_tar({"rda.py": "x = 1"})[:-8] + bytes(8), "damaged"),
    "symbolic link": (lambda: make_tar({"rda.py": {"type": tarfile.SYMTYPE, "linkname": "../bob/rda.py"}}), "a link"),
    "hard link": (lambda: make_tar({"rda.py": {"type": tarfile.LNKTYPE, "linkname": "a.py"}}), "a link"),
    "pipe": (lambda: make_tar({"rda.py": {"type": tarfile.FIFOTYPE}}), "not an ordinary file"),
    "outside paths": (lambda: make_tar(make_files("../a.py", "/b.py", "x/../../c.py")), "leads out"),
    "oversized entry": (lambda: make_header("data.csv", 3 * 10**9), "more than 500 MB"),
    "oversized header": (lambda: make_tar({"a" * 100_000: ""}), "damaged"),
    "nested": (lambda: make_tar({"a.tgz": make_tar({"b.zip": make_zip({"c.tgz": make_tar({})})})}), "3 other archives"),
    "rar": (lambda: b"Rar!\x1a\x07\x01\x00", "RAR archive"),
    "7z": (lambda: b"7z\xbc\xaf\x27\x1c", "7z archive"),
}


@pytest.mark.parametrize("case", BAD_TARS)
def test_a_bad_tar_file_affects_only_its_owner(tmp_path, case):
    make_data, expected = BAD_TARS[case]
    batch = discover_files(tmp_path, {"ann/hw.tar.gz": make_data(), "bob/rda.py": "fine"})
    errors = read_files(batch, "ann").values()
    assert errors and all(expected in error for error in errors)
    assert read_files(batch, "bob") == {"rda.py": "fine"}


@pytest.mark.parametrize(
    ("quota", "message"), [({"max_entry_count": 5}, "5 files"), ({"max_unpacked_bytes": 9000}, "MB")]
)
def test_tar_files_share_one_quota(quota, message):
    data, quota = make_tar(dict.fromkeys("abc", "x" * 1024)), ArchiveQuota(**quota)
    assert len(list_entries(lambda: data, "a.tgz", quota)) == 3
    with pytest.raises(UnreadableFileError, match=message):
        list_entries(lambda: data, "b.tgz", quota)


def test_a_temporary_directory_failure_is_not_the_students(tmp_path, monkeypatch):
    batch = discover_files(tmp_path, {"ann.tgz": make_tar({"rda.py": "code"}), "bob.py": ""})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(GraderError, match="temporary directory"):
        read_files(batch, "ann")


@pytest.mark.parametrize(("name", "format_name"), [("cy.rar", "RAR"), ("cy.7z", "7z")])
def test_unsupported_archives_are_submissions_with_advice(tmp_path, name, format_name):
    directory = write_tree(tmp_path, {"ann/rda.py": "", "bob/rda.py": "", name: "?"})
    for batch in discover(directory), discover(directory / name):
        assert f"{format_name} archive, which the grader cannot open; unpack it" in read_files(batch, "cy")[name]


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 255)), min_size=1, max_size=6), st.sampled_from(["", "gz"])
)
def test_a_corrupted_tar_file_gives_a_message(tmp_path_factory, changes, compression):
    data = bytearray(make_tar(make_files("ann/rda.py", "王/rda.py"), compression))
    for index, byte in changes:
        data[index % len(data)] = byte
    with suppress(InputError):
        batch = discover(write_tree(tmp_path_factory.getbasetemp(), {"any.tar": bytes(data)}) / "any.tar")
        assert all(read_files(batch, submission.student) for submission in batch.submissions)
