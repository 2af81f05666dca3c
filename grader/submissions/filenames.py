"""Classify submitted files and directories by name."""

import os
import re
from collections.abc import Collection

from grader.utils.files import CACHE

COURSEWORK_WORDS = r"hw|homework|assignment|lab|ps"

# Browsers and Canvas number a repeated name before its last suffix: hw.tar (1).gz, hw.tar-1.gz.
_ARCHIVE = r"\.(?:zip|tar|tgz|tbz2?|txz|tar(?:-\d+| ?\(\d+\))?\.(?:gz|bz2|xz|zst)|rar|7z)$"
# Editors and browsers append their own suffix: hw.py.txt, hw.ipynb.json, hw.py.html.
_CODE = r"(?:\.(?:py|ipynb))+(?:\.(?:txt|json|html?|rtf))?$"

ARCHIVE_SUFFIX = re.compile(_ARCHIVE, re.IGNORECASE)
CODE_SUFFIX = re.compile(_CODE, re.IGNORECASE)
SUBMISSION_SUFFIX = re.compile(f"{_CODE}|{_ARCHIVE}", re.IGNORECASE)
DOCUMENT_SUFFIX = re.compile(r"\.(?:pdf|html?|docx?|odt|rtf|png|jpe?g)$", re.IGNORECASE)
IGNORED_NAME_PATTERN = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|\.ipynb_checkpoints|__pycache__|\.\w+_cache"
    r"|\.git|\.idea|\.vscode|\.venv|site-packages|node_modules"
)


def decode_filename(name: str) -> str:
    """Replace the lone surrogates that stand for undecodable bytes with escapes such as `\\xe9`."""
    return os.fsencode(name).decode(errors="backslashreplace")


def get_ignore_reason(name: str, child_names: Collection[str] = ()) -> str:
    """Return why a file or directory is not a student's work, or an empty string."""
    if IGNORED_NAME_PATTERN.fullmatch(name):
        return "made by a tool or the operating system"
    if CACHE in child_names and "grades.csv" in child_names and not any(map(CODE_SUFFIX.search, child_names)):
        return "the results of an earlier run"
    # After `python -m venv .`, the student's files are in the environment's own directory.
    is_environment = "pyvenv.cfg" in child_names or "conda-meta" in child_names
    if is_environment and not any(map(SUBMISSION_SUFFIX.search, child_names)):
        return "a virtual environment"
    return ""


def join_path(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory else name
