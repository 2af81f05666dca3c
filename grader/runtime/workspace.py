"""Write a submission's files into the scratch directory."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from grader.models.source import Source

_COURSE_DATA = Path("data")  # a symbolic link to the course's read-only data, made by the fork server


def build_files(source: Source) -> dict[str, bytes]:
    """Return the content of each file of `source` other than the graded one, by relative path."""
    texts: dict[str, list[str]] = {}
    for cell in source:
        if cell.module:
            texts.setdefault(cell.file, []).append(cell.text)
    attachments = {cell.file: cell.content for cell in source if cell.content is not None}
    return attachments | {path: "\n".join(parts).encode() for path, parts in texts.items()}


def write_files(files: Iterable[tuple[str, bytes]], working_directory: str = ".") -> None:
    """Write `files` by relative path, and change to `working_directory`, where the course's data stays available.

    The course's data file takes precedence over a submitted file with the same path.
    """
    course_data = _COURSE_DATA.resolve() if _COURSE_DATA.is_symlink() else None
    data_directory = Path(working_directory, _COURSE_DATA)
    is_link_sufficient = data_directory == _COURSE_DATA
    for name, content in files:
        path = Path(name)
        if course_data and path.is_relative_to(data_directory):
            if (course_data / path.relative_to(data_directory)).exists():
                continue
            is_link_sufficient = False
        if path.is_relative_to(_COURSE_DATA) and _COURSE_DATA.is_symlink():
            _COURSE_DATA.unlink()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:  # an archive can hold a path that this file system refuses
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
    if course_data and not is_link_sufficient:
        for directory, _, names in course_data.walk():  # shutil.copytree would copy modes, which the sandbox refuses
            target = data_directory / directory.relative_to(course_data)
            target.mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(directory / name, target / name)
    Path(working_directory).mkdir(parents=True, exist_ok=True)
    os.chdir(working_directory)
