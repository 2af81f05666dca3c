"""Collect one student's files: skip ignored entries, open archives, and enforce the limits."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from grader.exceptions import UnreadableFileError
from grader.models.submission import File
from grader.submissions.archives import ArchiveQuota
from grader.submissions.file_tree import Node, list_archive, list_directory, make_failing_reader, read_file
from grader.submissions.filenames import decode_filename, join_path
from grader.submissions.limits import MAX_ARCHIVE_DEPTH, MAX_FILE_COUNT, MAX_UNPACKED_BYTES, MB


@dataclass
class FileCollector:
    """Collects the files of a single student, because the limits apply to each student separately."""

    unassigned_files: list[tuple[str, str]]  # receives the path and the reason of each ignored entry
    remaining_file_count: int = MAX_FILE_COUNT
    remaining_bytes: int = MAX_UNPACKED_BYTES
    archive_quota: ArchiveQuota = field(default_factory=ArchiveQuota)

    def collect_directory(self, directory: Path, path: str = "", excluded_names: Collection[str] = ()) -> list[File]:
        """Return the files in `directory`, which is shown to the instructor as `path`."""
        resolved = directory.resolve()
        tree = list_directory(str(resolved), directory.name, [str(resolved / name) for name in excluded_names])
        return self.collect_files(tree, decode_filename(path), "", resolved)

    def collect_files(self, node: Node, path: str, name: str, base_directory: Path, depth: int = 0) -> list[File]:
        """Return the files in `node`, whose `File.path` and `File.name` are `path` and `name`.

        Links may lead anywhere within `base_directory`. `depth` is the number of enclosing archives.
        """
        if node.ignore_reason:
            self.unassigned_files.append((path, node.ignore_reason))
            return []
        if node.read is None:
            files = []
            for child in sorted(node.children, key=lambda child: (child.size, child.name)):  # code before data sets
                child_path, child_name = join_path(path, child.name), join_path(name, child.name)
                files += self.collect_files(child, child_path, child_name, base_directory, depth)
            return files
        if node.link_target and base_directory in node.link_target.parents:
            node.read = partial(read_file, node.link_target)
        try:
            self._count_file(node)
            file = File(path, name or node.name, node.read)
            if not node.is_archive:
                return [file]
            if depth == MAX_ARCHIVE_DEPTH:
                raise UnreadableFileError(f"it is nested within {MAX_ARCHIVE_DEPTH} other archives")
            tree = list_archive(node.read, node.name, self.archive_quota)
            members = self.collect_files(tree, path, name, base_directory, depth + 1)
            return [replace(member, archives=(file, *member.archives)) for member in members]
        except UnreadableFileError as error:
            return [File(path, name or node.name, make_failing_reader(str(error)))]

    def _count_file(self, node: Node) -> None:
        self.remaining_file_count -= 1
        if self.remaining_file_count < 0:
            raise UnreadableFileError(f"the submission has more than {MAX_FILE_COUNT:,} files")
        if node.size > self.remaining_bytes:
            raise UnreadableFileError(f"the submission unpacks to more than {MAX_UNPACKED_BYTES // MB} MB")
        self.remaining_bytes -= node.size


def restore_data_archives(files: Iterable[File], code_files: Iterable[File]) -> list[File]:
    """Replace the members of each archive that holds none of `code_files` with the archive, which code may open."""
    unpacked = {archive for file in code_files for archive in file.archives}
    restored = (next((archive for archive in file.archives if archive not in unpacked), file) for file in files)
    return list(dict.fromkeys(restored))
