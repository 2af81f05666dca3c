"""The configuration and the command line of the fork server, shared by the server and its client."""

import sys
from pathlib import Path
from typing import NamedTuple

from grader.isolation.config import IsolationConfig
from grader.isolation.limits import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILE_COUNT


class ForkServerConfig(NamedTuple):
    """Everything that the fork server is told. Confined processes inherit it, so it must hold no secret."""

    isolation: IsolationConfig
    packages: tuple[str, ...]  # top-level packages that student code may import
    memory_limit_megabytes: int
    data_directory: str = ""  # copied, and linked into the scratch directory as `data`
    handout_cells: tuple[str, ...] = ()  # compiled once, since most submissions contain them unchanged
    preloaded_modules: tuple[str, ...] = ()  # imported before the first fork
    readable_paths: tuple[str, ...] = ()  # additional read-only paths; hidden paths override them
    max_scratch_bytes: int = MAX_SCRATCH_BYTES
    max_scratch_file_count: int = MAX_SCRATCH_FILE_COUNT

    @property
    def library_names(self) -> set[str]:
        """The top-level packages whose files must be readable."""
        return {name.partition(".")[0] for name in (*self.packages, *self.preloaded_modules)}


def build_python_command(function_name: str) -> list[str]:
    """Return the command that calls `function_name` of the fork server's module in a fresh interpreter."""
    search_path = [entry for entry in sys.path if Path(entry).is_absolute()]
    program = f"import sys; sys.path[:] = {search_path!r}; from grader.runtime import fork_server; "
    return [sys.executable, "-s", "-P", "-c", f"{program}fork_server.{function_name}()"]
