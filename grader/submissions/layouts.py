"""The interface of a platform's download format, and the plain layouts: a directory, archive or file per student."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from grader.exceptions import InputError
from grader.models.submission import Layout
from grader.submissions.file_tree import Node
from grader.submissions.filenames import COURSEWORK_WORDS, DOCUMENT_SUFFIX, SUBMISSION_SUFFIX

MAX_DIRECTORIES_PER_STUDENT = 3  # src, tests and data

_CLASS_DIRECTORY = re.compile(r"submissions|^submitted$", re.IGNORECASE)
_HOMEWORK_DIRECTORY = re.compile(rf"(?:{COURSEWORK_WORDS})[ _-]?\d+")
_HANDOUT_STEMS = {"conftest", "checker", "data", "__init__"}


@dataclass
class EntryMetadata:
    """What the name of a top-level entry of a download says about it."""

    node: Node
    student: str
    name: str = ""
    filename: str = ""  # the student's own name for the file; empty for a directory
    attempt: str = ""  # equal for the entries that were submitted together
    time: datetime | None = None
    is_late: bool = False
    is_receipt: bool = False
    upload_id: int = 0  # this and the next are copied to each `File`
    feedback_path: str = ""


class DownloadFormat(Protocol):
    """How a learning platform names the entries of its download."""

    @property
    def layout(self) -> Layout: ...

    @property
    def metadata_filename(self) -> str: ...

    def parse_entries(self, directory: Node) -> list[EntryMetadata]:
        """Return the metadata of the children of `directory` that are in this format."""


def may_be_submission(node: Node) -> bool:
    if node.ignore_reason or node.name.startswith(".") or "/" in node.name:
        return False
    return node.read is None or node.is_unlisted_directory or bool(SUBMISSION_SUFFIX.search(node.name))


def get_stem(node: Node) -> str:
    """Return a directory's name, or a file's name without its code or archive suffix."""
    return node.name if node.read is None else SUBMISSION_SUFFIX.sub("", node.name)


def parse_plain_entries(directory: Node) -> list[EntryMetadata]:
    """Assign each child of `directory` to the student that it is named after."""
    owners = {node: get_stem(node) for node in directory.children if may_be_submission(node)}
    students = set(owners.values())
    is_flat = any(node.read for node in owners) or not owners
    for node in directory.children:
        if node.read and node not in owners and not node.ignore_reason and not node.name.startswith((".", "/")):
            if (stem := node.name.rpartition(".")[0]) in students:
                owners[node] = stem
            elif is_flat and DOCUMENT_SUFFIX.search(node.name) and node.name != "index.html":
                owners[node] = stem  # among students' files, carol.pdf is a submission in the wrong format
    return [EntryMetadata(node, student) for node, student in owners.items()]


def get_plain_layout(entries: list[EntryMetadata]) -> Layout:
    kinds = {"zip" if entry.node.is_archive else "file" if entry.node.read else "folder" for entry in entries}
    description = " or ".join(kind for kind in ("folder", "zip", "file") if kind in kinds)
    return Layout(f"a {description} per student") if kinds else Layout.DIRECTORIES


def find_class_depth(levels: list[Node], assignments: Collection[str]) -> int | None:
    """Return the index of the level whose children are the students, or None if the levels are one student's.

    Each of `levels` is the only possible submission in the one before it.
    """
    innermost = len(levels) - 1
    nodes = list(filter(may_be_submission, levels[innermost].children))
    _reject_directory_per_assignment(nodes, assignments)
    # Students are not named after assignments, so such files are in a student's directory.
    is_student_directory = 2 * sum(get_stem(node).lower() in assignments for node in nodes) >= max(len(nodes), 1)
    if innermost == 0:
        return None if is_student_directory else 0
    depth = max((depth for depth, level in enumerate(levels) if _CLASS_DIRECTORY.search(level.name)), default=0)
    if levels[depth].name == "submitted":  # nbgrader's name, which always means a directory per student
        return depth
    while depth < innermost - is_student_directory and _is_wrapper(levels[depth + 1], levels[depth], assignments):
        depth += 1
    if is_student_directory or len(nodes) < 2:
        return depth
    is_repository = any(node.name == ".git" for level in levels[depth + 1 :] for node in level.children)
    expects_student = is_repository or (
        levels[depth].name.lower() == "submissions" and not _have_common_assignment(nodes, assignments)
    )
    directory_count = sum(node.read is None or node.is_archive for node in nodes)
    return depth if expects_student and directory_count <= MAX_DIRECTORIES_PER_STUDENT else innermost


def _is_wrapper(directory: Node, parent: Node, assignments: Collection[str]) -> bool:
    """Return whether `directory` is named after an assignment, or after the archive that holds it."""
    name, parent_name = directory.name.lower(), parent.name.lower()
    is_archive_root = name != parent_name and name == SUBMISSION_SUFFIX.sub("", parent_name)
    return is_archive_root or name in assignments or bool(_HOMEWORK_DIRECTORY.fullmatch(name))


def _reject_directory_per_assignment(nodes: list[Node], assignments: Collection[str]) -> None:
    """Raise InputError for a layout such as {ols,rda}/{ann,bob}.py."""
    child_stems = {
        node.name: {get_stem(child).lower() for child in node.children if may_be_submission(child)}
        for node in nodes
        if node.read is None and node.name.lower() in assignments
    }
    if len(child_stems) < 2 or any(name.lower() in stems for name, stems in child_stems.items()):
        return
    if len(set.intersection(*child_stems.values()) - _HANDOUT_STEMS) > 1:
        raise InputError(f"This is a folder for each assignment. Grade them one at a time: {min(child_stems)} first.")


def _have_common_assignment(directories: list[Node], assignments: Collection[str]) -> bool:
    stems = ({get_stem(node).lower() for node in directory.children if node.read} for directory in directories)
    return bool(set(assignments).intersection(*stems))
