"""The result of discovery: which student submitted which files, and when."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

UNASSIGNED_REASON = "belongs to no student"  # the prefix of a file's `reason` in results.json


class Layout(StrEnum):
    """How a batch is organised. The values are stored in results.json."""

    CANVAS = "Canvas"
    NTU_COOL = "NTU COOL"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    NBGRADER = "nbgrader"
    SINGLE_FILE = "one file"
    SINGLE_STUDENT = "one student's folder"
    DIRECTORIES = "a folder per student"
    ARCHIVES = "a zip per student"
    FILES = "a file per student"
    DIRECTORIES_OR_ARCHIVES = "a folder or zip per student"
    DIRECTORIES_OR_FILES = "a folder or file per student"
    ARCHIVES_OR_FILES = "a zip or file per student"
    DIRECTORIES_ARCHIVES_OR_FILES = "a folder or zip or file per student"


@dataclass(frozen=True)
class File:
    """A submitted file, which is read on demand."""

    path: str  # within the batch, with forward slashes, as shown to the instructor
    name: str  # the student's own relative path, without the platform's prefix
    read: Callable[[], bytes]  # raises UnreadableFileError for a link, a damaged entry or a file over the size limit
    upload_id: int = 0  # increases with the time of upload, on platforms that number their files
    feedback_path: str = ""  # in the platform's feedback archive; empty if the file can have no feedback
    archives: tuple[File, ...] = ()  # the student's archives that enclose it, outermost first


@dataclass
class Attempt:
    """Files that were submitted together."""

    files: list[File]
    time: datetime | None = None  # naive if the platform gives no zone
    marked_late: bool = False  # Canvas says that an attempt was late, but not by how much
    is_draft: bool = False  # uploaded to Moodle, but never submitted for grading


@dataclass
class Submission:
    """Everything that one student or group submitted."""

    student: str  # a stable id, unique in the batch
    name: str = ""
    attempts: list[Attempt] = field(default_factory=list)  # oldest first; none for an empty directory
    extended_due: datetime | None = None  # an extension that was granted on the platform


@dataclass
class SubmissionBatch:
    """The submissions that one run grades."""

    layout: Layout
    submissions: list[Submission]
    unassigned_files: list[tuple[str, str]] = field(default_factory=list)  # (path, reason)
