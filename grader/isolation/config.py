"""The isolation backends, and the choice of one for this machine."""

import os
import sys
from typing import Literal, NamedTuple

lazy import landlockpy

from grader.exceptions import GraderError

type IsolationBackend = Literal["landlock", "seatbelt", "user", "none"]

_NO_SANDBOX_HINT = "Or, only if you trust every submission, pass --no-sandbox."


class IsolationConfig(NamedTuple):
    backend: IsolationBackend
    hidden_paths: tuple[str, ...] = ()  # never readable, even inside a readable directory


def get_landlock_abi() -> int:
    """Return the kernel's Landlock ABI version, or 0 without Landlock. GRADER_LANDLOCK_ABI sets an upper bound."""
    return min(landlockpy.abi_version(), int(os.environ.get("GRADER_LANDLOCK_ABI", 99)))


def get_native_backend() -> IsolationBackend:
    """Return this machine's backend, or raise GraderError if it has none."""
    if sys.platform == "darwin":
        return "seatbelt"
    if not sys.platform.startswith("linux"):
        raise GraderError(f"Student code can be confined only on Linux and macOS. {_NO_SANDBOX_HINT}")
    if get_landlock_abi() < 1:
        raise GraderError(
            "Student code cannot be confined: this kernel has no Landlock. Use Linux 5.13 or later with `landlock` in "
            "its lsm= boot option (in a container, the host's kernel counts; on WSL, run `wsl --update`). "
            f"{_NO_SANDBOX_HINT}"
        )
    return "landlock"
