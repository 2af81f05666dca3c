"""The scratch directory: the working directory of confined processes, and the only one that they can write to."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_PROBE_BYTES = 65536
_MIN_FREE_INODE_COUNT = 100


class ScratchDirectory:
    def __init__(self, base_directory: Path, data_directory: str, quota_bytes: int) -> None:
        """Create it in `base_directory`, with a link named `data` to a copy of `data_directory`, if that exists."""
        self.path, self._quota_bytes = base_directory / "scratch", quota_bytes
        self.path.mkdir()
        self._data_copy = None
        if data_directory and Path(data_directory).is_dir():
            self._data_copy = shutil.copytree(data_directory, base_directory / "data")
        self._delete_contents()

    def reset(self) -> bool:
        """Delete the contents, and return whether a write within the quota may have failed for lack of space."""
        was_modified = self.path.stat().st_mtime_ns != 0
        if was_modified:
            self._delete_contents()
        usage = os.statvfs(self.path)
        if usage.f_bavail * usage.f_frsize < (self._quota_bytes if was_modified else _PROBE_BYTES):
            return True
        if usage.f_files and usage.f_favail < _MIN_FREE_INODE_COUNT:
            return True
        return was_modified and not self._can_write()

    def _delete_contents(self) -> None:
        try:
            for entry in list(os.scandir(self.path)):
                (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
        except OSError:  # shutil.rmtree runs out of descriptors in directories that are nested thousands deep
            subprocess.run(["find", self.path, "-mindepth", "1", "-delete"], check=True)
        if self._data_copy:
            (self.path / "data").symlink_to(self._data_copy)
        os.utime(self.path, (0, 0))  # so that any later change shows, whatever the resolution of timestamps

    def _can_write(self) -> bool:
        """Detect an exhausted user quota, which statvfs does not report."""
        try:
            with tempfile.TemporaryFile(dir=self.path.parent) as file:
                file.write(bytes(_PROBE_BYTES))
        except OSError:
            return False
        return True
