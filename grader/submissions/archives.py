"""List and read the entries of zip and tar files, within limits. No entry's path is ever created on disk."""

import importlib
import io
import os
import stat
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple
lazy import tarfile
lazy import tempfile

from grader.exceptions import GraderError, UnreadableFileError
from grader.submissions.filenames import decode_filename
from grader.submissions.limits import (
    FILE_SIZE_ERROR,
    MAX_ARCHIVE_ENTRY_COUNT,
    MAX_BATCH_ENTRY_COUNT,
    MAX_BATCH_UNPACKED_BYTES,
    MAX_FILE_BYTES,
    MAX_UNPACKED_BYTES,
    MB,
)

MAX_OPEN_ARCHIVE_COUNT = 8
MAX_TAR_HEADER_BYTES = 65_536  # for one entry; extended headers declare their own size, and tarfile trusts it
MAX_TAR_GLOBAL_FIELD_COUNT = 100  # tarfile copies them to every entry

_COMPRESSION_MODULES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}
_UNSUPPORTED_FORMATS = {b"Rar!": "RAR", b"7z\xbc\xaf": "7z"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, NotImplementedError)
_DAMAGED_ARCHIVE_ERROR = "it is damaged or is not a zip or tar archive"

type ArchiveSource = Path | Callable[[], bytes]  # a file that is read in place, or a function that loads one


class ArchiveEntry(NamedTuple):
    path: str  # with forward slashes; a directory's ends with one
    size: int  # unpacked, in bytes
    read: Callable[[], bytes]
    error: str  # why `read` must not be called, if so


@dataclass
class ArchiveQuota:
    """The limits that several archives share. Listing an archive consumes the quota, even if it fails."""

    max_entry_count: int = MAX_ARCHIVE_ENTRY_COUNT
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES
    is_for_batch: bool = False
    entry_count: int = 0
    unpacked_bytes: int = 0

    @classmethod
    def create_for_batch(cls) -> ArchiveQuota:
        return cls(MAX_BATCH_ENTRY_COUNT, MAX_BATCH_UNPACKED_BYTES, is_for_batch=True)

    def consume(self, entry_count: int, unpacked_bytes: int = 0) -> None:
        """Count work that is about to be done, or raise UnreadableFileError if it would exceed a limit."""
        if self.entry_count + entry_count > self.max_entry_count:
            self.entry_count = self.max_entry_count
            raise UnreadableFileError(f"it exceeds the limit: more than {self.max_entry_count:,} files in archives")
        if self.unpacked_bytes + unpacked_bytes > self.max_unpacked_bytes:
            raise UnreadableFileError(f"it unpacks to more than {self.max_unpacked_bytes // MB:,} MB")
        self.entry_count += entry_count
        self.unpacked_bytes += unpacked_bytes


def list_entries(source: ArchiveSource, name: str, quota: ArchiveQuota) -> list[ArchiveEntry]:
    """Return an archive's entries. Its signature, not its name, tells a zip from a tar file."""
    with _open_source(source) as file:
        header = file.read(512)
    is_zip = header.startswith(b"PK")
    for signature, format_name in _UNSUPPORTED_FORMATS.items():
        if header.startswith(signature) or (name.lower().endswith(f".{format_name.lower()}") and not is_zip):
            raise UnreadableFileError(
                f"it is a {format_name} archive, which the grader cannot open; unpack it, or submit a .zip instead"
            )
    module = next((module for signature, module in _COMPRESSION_MODULES.items() if header.startswith(signature)), "")
    if module or header[257:262] == b"ustar":
        return _TarArchive(source, module).list_entries(quota)
    return _ZipArchive(source).list_entries(quota)


def _open_source(source: ArchiveSource) -> IO[bytes]:
    return source.open("rb") if isinstance(source, Path) else io.BytesIO(source())


@dataclass(eq=False)
class _ZipArchive:
    source: ArchiveSource

    def list_entries(self, quota: ArchiveQuota) -> list[ArchiveEntry]:
        if not quota.is_for_batch:  # count the entries' signatures first, because listing millions takes minutes
            with _open_source(self.source) as file:
                while chunk := file.read(MB):
                    quota.consume(chunk.count(b"PK\x01\x02"))
        return [
            ArchiveEntry(_decode_zip_path(info), info.file_size, partial(self._read_entry, info), _get_zip_error(info))
            for info in _open_zip(self, os.getpid()).infolist()
        ]

    def _read_entry(self, info: zipfile.ZipInfo) -> bytes:
        try:
            with _open_zip(self, os.getpid()).open(info) as file:
                return file.read(info.file_size + 1)  # bounded even if the declared size is false
        except _ZIP_ERRORS as error:
            raise UnreadableFileError("its entry in the zip is damaged") from error


@lru_cache(maxsize=MAX_OPEN_ARCHIVE_COUNT)
def _open_zip(archive: _ZipArchive, process_id: int) -> zipfile.ZipFile:
    """Open a zip once in each process, because forked processes must not share a file position."""
    try:
        return zipfile.ZipFile(archive.source if isinstance(archive.source, Path) else io.BytesIO(archive.source()))
    except _ZIP_ERRORS as error:
        raise UnreadableFileError(_DAMAGED_ARCHIVE_ERROR) from error


def _decode_zip_path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if info.flag_bits & 0x800 or path.isascii() or path != info.orig_filename:
        return path.replace("\\", "/")  # PowerShell's separator
    # No encoding is declared. macOS writes UTF-8, and in Big5 a backslash can be the second byte of a character.
    return path.encode("cp437").decode(errors="backslashreplace")


def _get_zip_error(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return "it is a link"
    if info.flag_bits & 1:
        return "it is encrypted"
    # zipfile cannot read Deflate64, and does not bound the output of bzip2 and LZMA.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = {9: "Deflate64", 12: "bzip2", 14: "LZMA"}.get(info.compress_type, "an unusual method")
        return f"it is compressed with {method}; unpack the zip with another program"
    return FILE_SIZE_ERROR if info.file_size > MAX_FILE_BYTES else ""


class _TarArchive:
    """A compressed tar file has no random access, so the first read copies its files to one temporary file."""

    def __init__(self, source: ArchiveSource, compression_module: str) -> None:
        self._source, self._compression_module = source, compression_module
        self._extents: list[tuple[int, int]] = []  # the offset and size of each readable file

    def list_entries(self, quota: ArchiveQuota) -> list[ArchiveEntry]:
        entries = []
        with self._open_stream() as stream:
            reader: Any = _TarHeaderReader(stream, quota)
            with tarfile.TarFile(fileobj=reader, stream=True) as tar:
                while info := tar.next():
                    if len(tar.pax_headers) > MAX_TAR_GLOBAL_FIELD_COUNT or info.size < 0:
                        raise UnreadableFileError(_DAMAGED_ARCHIVE_ERROR)
                    quota.consume(1)
                    reader.remaining_bytes = MAX_TAR_HEADER_BYTES
                    if not (error := _get_tar_error(info)):
                        self._extents.append((info.offset_data, info.size))
                    path = decode_filename(info.name) + "/" * info.isdir()
                    entries.append(
                        ArchiveEntry(path, info.size, partial(self._read_entry, info.offset_data, info.size), error)
                    )
            if reader.last_data != bytes(tarfile.BLOCKSIZE):  # tarfile takes a damaged header for the end marker
                raise UnreadableFileError(_DAMAGED_ARCHIVE_ERROR)
            stream.read(MB)  # reaches the end of the padding, where the decompressor verifies its checksum
        return entries

    def _read_entry(self, offset: int, size: int) -> bytes:
        spool = self._pinned_spool if isinstance(self._source, Path) else _get_cached_spool(self)
        return os.pread(spool.descriptor, size, offset)

    @cached_property
    def _pinned_spool(self) -> _Spool:
        """The spool of the batch's own archive, which is too costly to evict."""
        return self.create_spool()

    def create_spool(self) -> _Spool:
        spool = _Spool()
        with self._open_stream() as stream:
            for offset, size in self._extents:
                stream.seek(offset)
                spool.write(offset, stream.read(size))
        return spool

    @contextmanager
    def _open_stream(self) -> Iterator[IO[bytes]]:
        """Open the decompressed stream, and convert the errors of its users to UnreadableFileError."""
        with _open_source(self._source) as file:
            try:
                name = self._compression_module
                with importlib.import_module(name).open(file) if name else file as stream:
                    yield stream
            except UnreadableFileError, GraderError, ImportError:
                raise
            except Exception as error:  # each decompressor has its own exceptions
                raise UnreadableFileError(_DAMAGED_ARCHIVE_ERROR) from error


_get_cached_spool = lru_cache(maxsize=MAX_OPEN_ARCHIVE_COUNT)(_TarArchive.create_spool)


class _TarHeaderReader:
    """The stream as tarfile sees it, which reads headers and seeks past contents. Both count against the quota."""

    def __init__(self, stream: IO[bytes], quota: ArchiveQuota) -> None:
        self._stream, self._quota = stream, quota
        self.tell = stream.tell
        self.remaining_bytes = MAX_TAR_HEADER_BYTES
        self.last_data = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.remaining_bytes:
            raise UnreadableFileError(_DAMAGED_ARCHIVE_ERROR)
        self.remaining_bytes -= size
        self._quota.consume(0, size)
        self.last_data = self._stream.read(size)
        return self.last_data

    def seek(self, offset: int) -> int:
        self._quota.consume(0, abs(offset - self.tell()))
        return self._stream.seek(offset)


def _get_tar_error(info: tarfile.TarInfo) -> str:
    if info.issym() or info.islnk():
        return "it is a link"
    if not info.isreg() or info.issparse():
        return "it is not an ordinary file"
    return FILE_SIZE_ERROR if info.size > MAX_FILE_BYTES else ""


class _Spool:
    """An anonymous temporary file. A full disk is the grader's error, never the student's."""

    def __init__(self) -> None:
        with self._convert_errors():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - the finalizer closes it
        self.descriptor = self._file.fileno()
        weakref.finalize(self, self._file.close)

    def write(self, offset: int, data: bytes) -> None:
        with self._convert_errors():
            self._file.seek(offset)
            self._file.write(data)
            self._file.flush()

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GraderError(f"Cannot unpack a tar file in the temporary directory: {error.strerror}.") from error
