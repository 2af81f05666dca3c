"""Run a submission's notebooks in the sandbox, and continue after a timeout or a crash."""

import os
import re
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.models.notebooks import CodeCell, NotebookSource
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_shell import CellResult, RemoteShell
from grader.sandbox.termination import Termination, TerminationCause

MAX_COLLECTED_DIRECTORY_DEPTH = 20
RESTART_COST_SECONDS = 1  # charged to the notebook's budget, so that it also bounds the number of crashes

_ENVIRONMENT = {"NBGRADER_EXECUTION": "autograde"}
_FUNCTION_IN_TRACEBACK = re.compile(r'"<ipython-input-[^"]*", line \d+, in (\w+)')


class TimeLimits(NamedTuple):
    cell_seconds: float
    repeated_seconds: float  # for a cell that names a function in which an earlier cell timed out
    notebook_seconds: float


class SubmissionRun(NamedTuple):
    cell_results: dict[str, list[CellResult]]  # by notebook, then in the order of its cells
    written_files: dict[str, bytes]


def run_notebooks(
    fork_server: ForkServerClient,
    source: NotebookSource,
    assignment_files: Mapping[str, bytes],
    limits: TimeLimits,
    inspect_shell: Callable[[RemoteShell], None] | None = None,
) -> SubmissionRun:
    """Run each notebook in a new process. As in nbgrader, a notebook sees the files that earlier ones wrote.

    `inspect_shell` is called after each notebook's last cell.
    """
    run = SubmissionRun({}, {})
    for name, cells in source.notebooks.items():
        files = {**assignment_files, **source.files, **run.written_files}
        session = _NotebookSession(fork_server, files, limits)
        try:
            run.cell_results[name] = [session.run_cell(cell) for cell in cells]
            if shell := session.get_shell():
                run.written_files.update(_collect_changed_files(fork_server, files))
                if inspect_shell:
                    inspect_shell(shell)
        finally:
            session.close()
    return run


class _NotebookSession:
    """One notebook's namespace. If its process ends, the cells that completed are run again in a new one."""

    def __init__(self, fork_server: ForkServerClient, files: Mapping[str, bytes], limits: TimeLimits) -> None:
        self._fork_server, self._files, self._limits = fork_server, files, limits
        self._shell: RemoteShell | None = None
        self._history: list[tuple[str, float]] = []  # the code of each completed cell, and its timeout on a replay
        self._timed_out_functions: set[str] = set()
        self._remaining_seconds = limits.notebook_seconds

    def run_cell(self, cell: CodeCell) -> CellResult:
        if not cell.source.strip():
            return CellResult([], None, 0)
        if not (shell := self.get_shell()):
            return CellResult([], Termination(TerminationCause.CPU_LIMIT, self._limits.notebook_seconds), 0)
        timeout = self._limits.cell_seconds
        if self._timed_out_functions and self._timed_out_functions.intersection(re.findall(r"\w+", cell.source)):
            timeout = self._limits.repeated_seconds
        result = self._run_code(shell, cell.source, timeout)
        if result.termination:
            tracebacks = (entry for output in result.outputs for entry in output.get("traceback", ()))
            self._timed_out_functions.update(_FUNCTION_IN_TRACEBACK.findall("\n".join(tracebacks)))
        if not shell.is_closed:
            self._history.append((cell.source, self._limits.repeated_seconds if result.termination else timeout))
        return result

    def get_shell(self) -> RemoteShell | None:
        """Return a live shell that holds the namespace, or None once the notebook's time is used up."""
        while self._remaining_seconds > 0:
            if self._shell and not self._shell.is_closed:
                return self._shell
            self._remaining_seconds -= RESTART_COST_SECONDS * bool(self._shell)
            self._shell = RemoteShell(self._fork_server, self._files, environment=_ENVIRONMENT)
            for index, (code, timeout) in enumerate(self._history):
                self._run_code(self._shell, code, timeout)
                if self._shell.is_closed:
                    del self._history[index]
                    break
        return None

    def close(self) -> None:
        if self._shell:
            self._shell.close()

    def _run_code(self, shell: RemoteShell, code: str, timeout: float) -> CellResult:
        result = shell.run_cell(code, timeout, timeout)
        self._remaining_seconds -= result.used_seconds
        return result


def _collect_changed_files(fork_server: ForkServerClient, original_files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Read the regular files in the scratch directory that differ from `original_files`.

    The student's process is alive and can replace any entry with a link, so every path is opened without following one.
    """
    changed_files, remaining_bytes = {}, fork_server.config.max_scratch_bytes
    for directory, subdirectories, names, descriptor in os.fwalk(fork_server.scratch_directory):
        parent = Path(directory).relative_to(fork_server.scratch_directory)
        is_too_deep = len(parent.parts) >= MAX_COLLECTED_DIRECTORY_DEPTH
        subdirectories[:] = [name for name in subdirectories if not is_too_deep and not name.startswith((".", "__py"))]
        for name in filter(str.isprintable, names[: fork_server.config.max_scratch_file_count]):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with suppress(OSError), os.fdopen(os.open(name, flags, dir_fd=descriptor), "rb") as file:
                status, path = os.fstat(file.fileno()), (parent / name).as_posix()
                if stat.S_ISREG(status.st_mode) and status.st_size <= remaining_bytes and path.isprintable():
                    remaining_bytes -= status.st_size
                    if (content := file.read(status.st_size)) != original_files.get(path):
                        changed_files[path] = content
    return changed_files
