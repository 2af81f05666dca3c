"""Made-up downloads, as directories and archives."""

import io
import tarfile
import zipfile

from grader.exceptions import UnreadableFileError
from grader.integrations.lms.platforms import PLATFORMS
from grader.submissions.discovery import discover_submissions

CONTAINERS = ["directory", "zip", "tar.gz", "wrapped directory", "wrapped zip", "zip in a directory"]


def _encode(content):
    return content.encode() if isinstance(content, str) else content


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def make_tar(files, compression="gz"):
    """Return a tar file. A value of `files` may be a dict of TarInfo attributes in place of the content."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            attributes, content = (content, b"") if isinstance(content, dict) else ({}, _encode(content))
            info.size, info.type = len(content), tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            for attribute, value in attributes.items():
                setattr(info, attribute, value)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def write_tree(root, files):
    """Write `files` under `root`. A name that ends with a slash is an empty directory."""
    for name, content in files.items():
        path = root / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(_encode(content))
    return root


def make_files(*paths):
    """Return files whose content is their own path."""
    return {path: "" if path.endswith("/") else path for path in paths}


def discover(path, exclude=(), assignments=()):
    return discover_submissions(path, PLATFORMS, exclude, assignments)


def discover_files(directory, files, container="zip"):
    """Store `files` in one of CONTAINERS under `directory`, and discover the submissions in it."""
    if container.startswith("wrapped"):
        files = {f"spring/hw 1/{name}": content for name, content in files.items()}
    if container in ("directory", "wrapped directory"):
        return discover(write_tree(directory / "download", files))
    name, data = ("download.tar.gz", make_tar(files)) if container == "tar.gz" else ("download.zip", make_zip(files))
    write_tree(directory, {name: data})
    return discover(directory if container == "zip in a directory" else directory / name)


def get_filenames(batch):
    """Return the file names of each attempt, by student."""
    return {
        submission.student: [[file.name for file in attempt.files] for attempt in submission.attempts]
        for submission in batch.submissions
    }


def read_files(batch, student):
    """Return the content of each file in the student's last attempt, or the reason why it cannot be read."""
    [submission] = [submission for submission in batch.submissions if submission.student == student]
    contents = {}
    for file in submission.attempts[-1].files:
        try:
            contents[file.name] = file.read().decode(errors="replace")
        except UnreadableFileError as error:
            contents[file.name] = str(error)
    return contents
