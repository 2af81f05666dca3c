"""Decode a submitted file, or name the format that it has in place of text."""

import contextlib
import io
import json
import re
import tokenize

from grader.exceptions import UnreadableFileError

_EXPECTED_FILE = "Hand in the .py or .ipynb file itself"
# What each format starts with, and the cause that is reported for it.
_FOREIGN_FORMATS = {
    r"\{\\rtf": "it is rich text (RTF), not plain text. Save it as plain text (in TextEdit: Format > Make Plain Text)",
    r"(?i:<(?:!doctype|!--|\?xml|html|head|body|meta|div|pre)(?!\w))|(?:From: <Saved by|MIME-Version:|bplist00)": (
        "it is a saved web page. Download the file itself (in Jupyter or Colab: File > Download; on GitHub: Raw)"
    ),
    r"%PDF-": f"it is a PDF document. {_EXPECTED_FILE}",
    r"PK\x03\x04": f"it is a zip archive or a word processor's document. {_EXPECTED_FILE}",
    r"version https://git-lfs": f"it is a Git LFS pointer without the content. {_EXPECTED_FILE}",
    r"[^\0]{0,999}\0": f"it is not a text file. {_EXPECTED_FILE}",
}
_ASCII_SAMPLE = "# a-b"


def decode_text(data: bytes) -> str:
    """Return the text of a script or notebook. Raises UnreadableFileError if it is empty or has another format."""
    text = data.decode(_detect_encoding(data), errors="replace").rstrip("\0\x1a")
    if not text or text.isspace():
        raise UnreadableFileError("it is empty")
    start = text[:2000].lstrip()
    for pattern, cause in _FOREIGN_FORMATS.items():
        if re.match(pattern, start):
            raise UnreadableFileError(cause)
    return text


def normalize_text(text: str) -> str:
    """Convert line ends to "\\n", and replace the characters that Python source and UTF-8 cannot hold."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
    return text if text.isascii() else text.encode(errors="replace").decode()


def _detect_encoding(data: bytes) -> str:
    """Return the Unicode encoding that `json` detects or, in place of plain UTF-8, the one that a coding line names."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8":
        # After an invalid coding line or a stray byte, the ASCII part of the code is still gradable.
        with contextlib.suppress(SyntaxError, LookupError, UnicodeError):
            declared_encoding = tokenize.detect_encoding(io.BytesIO(data[:2000]).readline)[0]
            if _ASCII_SAMPLE.encode().decode(declared_encoding, errors="replace") == _ASCII_SAMPLE:
                return declared_encoding
    return encoding
