"""Directories and archives as one kind of tree, whose files are read on demand."""

import os
import re
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from grader.exceptions import UnreadableFileError
from grader.submissions.archives import ArchiveQuota, ArchiveSource, list_entries
from grader.submissions.filenames import ARCHIVE_SUFFIX, decode_filename, get_ignore_reason
from grader.submissions.limits import FILE_SIZE_ERROR, MAX_DIRECTORY_DEPTH, MAX_FILE_BYTES


@dataclass(eq=False, slots=True)
class Node:
    """A file if it has `read`, otherwise a directory or an ignored entry."""

    name: str
    read: Callable[[], bytes] | None = None
    children: list[Node] = field(default_factory=list)
    size: int = 0  # the unpacked bytes of an archive's entry
    disk_path: str = ""  # of a file that is neither a link nor in an archive
    link_target: Path | None = None
    is_unlisted_directory: bool = False  # represented as a file whose `read` raises the reason
    ignore_reason: str = ""

    @property
    def is_archive(self) -> bool:
        return self.read is not None and bool(ARCHIVE_SUFFIX.search(self.name))


def make_failing_reader(reason: str) -> Callable[[], bytes]:
    """Return a `read` function that raises UnreadableFileError with `reason`."""
    return partial(_raise_unreadable, reason)


def _raise_unreadable(reason: str) -> bytes:
    raise UnreadableFileError(reason)


def read_file(path: str | Path) -> bytes:
    """Read a regular file of at most MAX_FILE_BYTES, or raise UnreadableFileError."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of 10,000 students' files is slow
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError("it is not an ordinary file")
        if status.st_size > MAX_FILE_BYTES:
            raise UnreadableFileError(FILE_SIZE_ERROR)
        return Path(path).read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"it cannot be opened: {error.strerror}") from error


def list_directory(path: str, name: str, exclude: Collection[str], depth: int = 0) -> Node:
    """Build the tree of the directory at `path`, without the paths in `exclude` and without following links."""
    if depth > MAX_DIRECTORY_DEPTH:
        return Node(name, make_failing_reader("its directories are nested too deeply"), is_unlisted_directory=True)
    try:
        with os.scandir(path) as listing:
            entries = {entry.name: entry for entry in listing if entry.path not in exclude}
    except OSError as error:
        return Node(name, make_failing_reader(f"it cannot be opened: {error.strerror}"), is_unlisted_directory=True)
    if depth and (reason := get_ignore_reason(name, entries)):
        return Node(name, ignore_reason=reason)
    directory = Node(name)
    for raw_name, entry in entries.items():
        child = Node(decode_filename(raw_name), ignore_reason=get_ignore_reason(raw_name))
        if child.ignore_reason:
            pass
        elif entry.is_symlink():
            child.read = make_failing_reader("it is a link that leads out of the student's directory")
            child.link_target = Path(os.path.realpath(entry.path))
            child.is_unlisted_directory = os.path.isdir(entry.path)  # noqa: PTH112
        elif entry.is_dir():
            child = list_directory(entry.path, child.name, exclude, depth + 1)
        else:
            child.read = partial(read_file, entry.path)
            child.disk_path = entry.path if entry.is_file() else ""
        directory.children.append(child)
    return directory


def list_archive(source: ArchiveSource, name: str, quota: ArchiveQuota) -> Node:
    """Build the tree of an archive, or raise UnreadableFileError."""
    root = Node(name)
    directories: dict[tuple[str, ...], Node] = {(): root}
    for entry in list_entries(source, name, quota):
        parts, is_outside = _split_path(entry.path)
        for depth in range(1, len(parts)):
            if parts[:depth] not in directories:
                directories[parts[:depth]] = Node(parts[depth - 1])
                directories[parts[: depth - 1]].children.append(directories[parts[:depth]])
        if filename := parts[-1]:
            error = "its path leads out of the archive" if is_outside else entry.error
            node = Node(filename, make_failing_reader(error)) if error else Node(filename, entry.read, size=entry.size)
            node.ignore_reason = get_ignore_reason(filename)
            directories[parts[:-1]].children.append(node)
    for directory in list(directories.values())[1:]:
        directory.ignore_reason = get_ignore_reason(directory.name, [child.name for child in directory.children])
    return root


def _split_path(path: str) -> tuple[tuple[str, ...], bool]:
    """Return an entry's directories and file name (empty for a directory), and whether it leaves the archive."""
    if re.match(r"/|[A-Za-z]:/", path):
        return (path,), True
    *directories, name = path.split("/", MAX_DIRECTORY_DEPTH)
    parts = (*(directory for directory in directories if directory not in ("", ".")), name)
    if ".." in parts:
        index = parts.index("..")
        return (*parts[:index], "/".join(parts[index:])), True
    return parts, ".." in name.split("/")
