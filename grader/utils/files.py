"""Atomic writes, reproducible zip archives and safe file names."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

LOCK, CACHE = ".lock", ".cache.sqlite"  # internal files of an output directory


def write_atomically(path: Path, content: bytes | str, is_durable: bool = False) -> None:
    """Replace `path` with `content`, unless it is unchanged. An interrupted write leaves the previous file intact.

    With `is_durable`, that also holds after a power failure.
    """
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.write(data)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise


def build_zip(entries: Mapping[str, bytes], modes: Mapping[str, int] | None = None) -> bytes:
    """Return a zip archive of `entries`. It has no timestamps, so the same entries give the same bytes."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = modes[name] << 16 if modes else 0
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def sanitize_filename(text: str) -> str:
    """Return `text` as one safe path component. A hash suffix keeps distinct texts distinct."""
    safe = re.sub(r"^[-. ]|[. ]$|[^\w .,@+'()-]", "_", text).encode()[:120].decode(errors="ignore")
    if safe and safe == text:
        return safe
    return f"{safe}-{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()[:8]}"
