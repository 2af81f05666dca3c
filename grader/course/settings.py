"""An assignment's settings.toml."""

from pathlib import Path
from typing import Annotated

import msgspec

from grader.exceptions import GraderError


class Settings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    packages: tuple[str, ...] = ("numpy", "scipy", "matplotlib")  # importable besides the standard library
    seconds: Annotated[float, msgspec.Meta(gt=0)] = 3  # CPU time for one test
    megabytes: Annotated[int, msgspec.Meta(ge=64)] = 512  # memory beyond what the packages take
    modules: tuple[str, ...] = ()  # modules and packages beside the lesson that are handed out
    hints: bool = True  # whether students' own checks give the hints of known mistakes
    forbid_mutation: bool = False  # the default of the `check` keyword with this name


def load_settings(path: Path) -> Settings:
    """Return the settings in `path`, or the defaults if it does not exist."""
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Settings) if path.exists() else Settings()
    except (msgspec.DecodeError, UnicodeError) as error:
        raise GraderError(f"{path}: {error}. It may set {', '.join(Settings.__struct_fields__)}.") from None
