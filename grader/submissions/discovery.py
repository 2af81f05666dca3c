"""Discover who submitted which files, in a platform's download or in a plain directory."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.exceptions import InputError, UnreadableFileError
from grader.models.submission import UNASSIGNED_REASON, Attempt, Layout, Submission, SubmissionBatch
from grader.submissions.archives import ArchiveQuota
from grader.submissions.collector import FileCollector
from grader.submissions.file_tree import Node, list_archive, list_directory, read_file
from grader.submissions.filenames import ARCHIVE_SUFFIX, decode_filename, join_path
from grader.submissions.layouts import (
    DownloadFormat,
    EntryMetadata,
    find_class_depth,
    get_plain_layout,
    may_be_submission,
    parse_plain_entries,
)

MAX_UNRECOGNISED_PART_COUNT = 3  # after as many, the children of a directory are taken for students


class _Part(NamedTuple):
    """A directory or archive whose children are submissions. A large download can have several."""

    path: str
    directory: Node
    entries: list[EntryMetadata]
    metadata_filename: str = ""


def discover_submissions(
    path: Path, platforms: Sequence[DownloadFormat], exclude: Collection[Path] = (), assignments: Collection[str] = ()
) -> SubmissionBatch:
    """Return the submissions in a directory, an archive or one student's file, without the paths in `exclude`.

    `platforms` are tried in order, before the plain layouts. The names of the `assignments` distinguish one student,
    as in ann/{rda.py,helpers.py}, from a class, as in hw1/{ann.py,bob.py}.
    """
    resolved, shown_path = Path(os.path.realpath(path)), decode_filename(str(path))
    try:
        root = _list_root(path, resolved, exclude)
    except (UnreadableFileError, OSError) as error:
        raise InputError(f"Cannot grade {shown_path}: {getattr(error, 'strerror', error)}.") from error
    if root.read:
        return _build_single_batch(Layout.SINGLE_FILE, decode_filename(path.stem), root, root.name, resolved)
    batch = _recognise_layout(_list_levels(root), resolved, platforms, {name.lower() for name in assignments})
    if not batch.submissions:
        raise InputError(f"{shown_path} holds no submissions: no student's directory, .py, .ipynb or .zip file.")
    return batch


def _list_root(path: Path, resolved: Path, exclude: Collection[Path]) -> Node:
    if resolved.is_dir():
        excluded_paths = {os.path.realpath(excluded) for excluded in exclude}
        root = list_directory(str(resolved), decode_filename(resolved.name), excluded_paths)
        if root.read:
            root.read()  # raises the reason why the directory cannot be listed
        return root
    if not resolved.exists():
        raise UnreadableFileError("there is no such file or directory")
    root = Node(decode_filename(path.name), partial(read_file, resolved))
    # A .rar or .7z file is reported like any other file in the wrong format.
    if root.is_archive and resolved.is_file() and path.suffix.lower() not in (".rar", ".7z"):
        return list_archive(resolved, root.name, ArchiveQuota.create_for_batch())
    return root


def _open_container(node: Node) -> Node | None:
    """Return the tree of a directory, or of an archive that may hold a class. Return None for any other node."""
    if node.read is None:
        return node
    if node.is_archive:
        with suppress(UnreadableFileError, OSError):  # reported later, as a student's file
            # A zip on disk is listed in place, whatever its size. Listing a tar file costs as much as unpacking it.
            is_zip_on_disk = node.disk_path and node.name.lower().endswith(".zip")
            return list_archive(Path(node.disk_path) if is_zip_on_disk else node.read, node.name, ArchiveQuota())
    return None


def _list_levels(root: Node) -> list[Node]:
    """Return `root`, and each directory or archive that is the only possible submission in the level above it."""
    levels, has_opened_archive = [root], False
    while len(nodes := list(filter(may_be_submission, levels[-1].children))) == 1:
        if (nodes[0].is_archive and has_opened_archive) or not (directory := _open_container(nodes[0])):
            break
        has_opened_archive |= nodes[0].is_archive
        levels.append(directory)
    return levels


def _recognise_layout(
    levels: list[Node], base_directory: Path, platforms: Sequence[DownloadFormat], assignments: Collection[str]
) -> SubmissionBatch:
    paths = ["/".join(level.name for level in levels[1 : depth + 1]) for depth in range(len(levels))]

    def build_batch(layout: Layout, depth: int, parts: list[_Part]) -> SubmissionBatch:
        ancestors = [_Part(paths[index], levels[index], []) for index in range(depth)]
        return _build_batch(layout, ancestors + parts, base_directory)

    for depth, directory in enumerate(levels):
        if match := _match_platform(directory, platforms):
            platform, entries = match
            return build_batch(
                platform.layout, depth, [_Part(paths[depth], directory, entries, platform.metadata_filename)]
            )
    if multipart_match := _match_parts(levels[-1], paths[-1], platforms):
        return build_batch(multipart_match[0].layout, len(levels), multipart_match[1])
    class_depth = find_class_depth(levels, assignments)
    if class_depth is None:
        student = ARCHIVE_SUFFIX.sub("", levels[0].name)
        return _build_single_batch(Layout.SINGLE_STUDENT, student, levels[0], "", base_directory)
    entries = parse_plain_entries(levels[class_depth])
    part = _Part(paths[class_depth], levels[class_depth], entries)
    return build_batch(get_plain_layout(entries), class_depth, [part])


def _match_platform(
    directory: Node, platforms: Sequence[DownloadFormat]
) -> tuple[DownloadFormat, list[EntryMetadata]] | None:
    """Return the first platform that recognises most of the possible submissions in `directory`, and its entries."""
    for platform in platforms:
        if entries := platform.parse_entries(directory):
            recognised = {entry.node for entry in entries}
            if len(recognised) > sum(node not in recognised and may_be_submission(node) for node in directory.children):
                return platform, entries
    return None


def _match_parts(
    directory: Node, path: str, platforms: Sequence[DownloadFormat]
) -> tuple[DownloadFormat, list[_Part]] | None:
    """Return the platform and the parts, if most children of `directory` are downloads from one platform."""
    nodes = sorted(filter(may_be_submission, directory.children), key=lambda node: node.name)
    parts: list[_Part] = []
    for index, node in enumerate(nodes):
        if index - len(parts) == MAX_UNRECOGNISED_PART_COUNT:
            return None
        if (container := _open_container(node)) and (match := _match_platform(container, platforms)):
            platforms = [match[0]]
            parts.append(_Part(join_path(path, node.name), container, match[1], match[0].metadata_filename))
    if 2 * len(parts) <= len(nodes):
        return None
    # A directory for each student may hold files that still have the platform's names.
    has_class = any(len({entry.student for entry in part.entries}) > 1 for part in parts)
    return (platforms[0], parts) if has_class or platforms[0].layout is Layout.BRIGHTSPACE else None


def _build_single_batch(layout: Layout, student: str, node: Node, path: str, base_directory: Path) -> SubmissionBatch:
    batch = SubmissionBatch(layout, [])
    files = FileCollector(batch.unassigned_files).collect_files(node, path, "", base_directory)
    batch.submissions.append(Submission(student, attempts=[Attempt(files)] if files else []))
    return batch


def _build_batch(layout: Layout, parts: list[_Part], base_directory: Path) -> SubmissionBatch:
    """Group the entries of `parts` by student, and record every other child of a part as unassigned."""
    batch = SubmissionBatch(layout, [])
    part_paths = {part.path for part in parts}
    entries_by_student = defaultdict(list)
    for part in parts:
        entries = {entry.node: entry for entry in part.entries}
        for node in part.directory.children:
            path = join_path(part.path, node.name)
            if node.name == part.metadata_filename:
                batch.unassigned_files.append((path, "the platform's list of submissions"))
            elif node not in entries and path not in part_paths:
                batch.unassigned_files.append((path, node.ignore_reason or f"{UNASSIGNED_REASON} (layout: {layout})"))
            elif node in entries and entries[node].is_receipt:
                batch.unassigned_files.append((path, "the platform's receipt"))
        for entry in part.entries:
            entries_by_student[entry.student].append((part.path, entry))
    for student in sorted(entries_by_student):
        collector = FileCollector(batch.unassigned_files)
        batch.submissions.append(_build_submission(student, entries_by_student[student], base_directory, collector))
    batch.unassigned_files = sorted(set(batch.unassigned_files))  # a group's files are collected for each member
    return batch


def _build_submission(
    student: str, entries: list[tuple[str, EntryMetadata]], base_directory: Path, collector: FileCollector
) -> Submission:
    """Collect the files of one student's `entries`, each paired with the path of its part."""
    attempts: dict[str, Attempt] = {}
    entries.sort(key=lambda item: (item[1].time.timestamp() if item[1].time else 0, item[1].node.name))
    for part_path, entry in entries:
        if entry.is_receipt:
            continue
        path = join_path(part_path, entry.node.name)
        files = collector.collect_files(entry.node, path, entry.filename, base_directory / path)
        if entry.upload_id or entry.feedback_path:
            files = [replace(file, upload_id=entry.upload_id, feedback_path=entry.feedback_path) for file in files]
        attempt = attempts.setdefault(entry.attempt or part_path, Attempt([], entry.time))
        attempt.files += files
        attempt.marked_late |= entry.is_late
    for attempt in attempts.values():
        attempt.files.sort(key=lambda file: file.path)
    name = max(entry.name for _, entry in entries)  # not every entry has it
    return Submission(student, name, [attempt for attempt in attempts.values() if attempt.files])
