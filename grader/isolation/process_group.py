"""One confined process with its threads and descendants, and the limits on all of them together.

They form a process group, which the seccomp filter does not let them leave. "Task" is Linux's term for a thread or a
process. Only a traced group ever has tasks other than its leader on record, so only Linux reaches the code for /proc.
"""

import contextlib
import os
import re
import resource
import signal
import time
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from grader.isolation.limits import MAX_PROCESS_COUNT, MAX_THREAD_COUNT


class GroupLimit(Enum):
    MEMORY = auto()
    PROCESS_COUNT = auto()
    THREAD_COUNT = auto()


class ChildUsage(NamedTuple):
    """The usage of a group, apart from its leader."""

    cpu_seconds: float  # of living and exited child processes, and of tracing them
    process_count: int
    is_runnable: bool  # whether any task is running or waiting for a CPU


class ExitReport(NamedTuple):
    exit_code: int  # of the leader; negative for a signal
    exceeded_limit: GroupLimit | None
    was_stopped: bool  # the leader was running until the grader stopped it
    was_killed_externally: bool
    peak_memory_bytes: int  # the resident size of the largest process


class ProcessGroup:
    def __init__(self, leader_pid: int, memory_limit_bytes: int, is_confined: bool) -> None:
        self._is_confined = is_confined  # otherwise kill() is not intercepted, so `has_sent_sigkill` is never set
        self.leader_pid, self._memory_limit_bytes = leader_pid, memory_limit_bytes
        self.child_pids: set[int] = set()
        self.exit_code: int | None = None
        self.has_sent_sigkill = False
        self._zombie_pids: set[int] = set()  # exited, and possibly not yet reaped by their parents
        self._thread_ids: set[int] = set()  # without each process's main thread
        self._cpu_seconds = 0.0
        self._peak_memory_bytes = 0
        self._exceeded_limit: GroupLimit | None = None
        self._is_killed = self._was_killed_externally = False

    def contains(self, task_id: int) -> bool:
        return task_id > 0 and get_group_id(task_id) == self.leader_pid

    def add_task(self, task_id: int) -> None:
        """Record a new task, and kill the group if that exceeds a limit. A task may be added twice."""
        if task_id == self.leader_pid or task_id in self._zombie_pids or not self.contains(task_id):
            return
        (self._thread_ids if read_cpu_seconds(task_id) is None else self.child_pids).add(task_id)
        self._zombie_pids = set(filter(self.contains, self._zombie_pids))  # a zombie still occupies a pid
        if len(self.child_pids) + len(self._zombie_pids) > MAX_PROCESS_COUNT:
            self.kill(GroupLimit.PROCESS_COUNT)
        elif len(self._thread_ids) >= MAX_THREAD_COUNT:
            self.kill(GroupLimit.THREAD_COUNT)

    def record_exit(self, task_id: int, exit_code: int, cpu_seconds: float, peak_memory_bytes: int) -> None:
        """Account for a task that has exited. The group ends with its leader."""
        self._thread_ids.discard(task_id)
        self._peak_memory_bytes = max(self._peak_memory_bytes, peak_memory_bytes)
        if task_id in self.child_pids:
            self.child_pids.remove(task_id)
            self._zombie_pids.add(task_id)
            self._cpu_seconds += cpu_seconds
        may_be_killed_by_member = self.has_sent_sigkill or not (self._is_confined or task_id == self.leader_pid)
        if exit_code == -signal.SIGKILL and not (self._is_killed or may_be_killed_by_member):
            self._was_killed_externally = True
            self.kill()
        if task_id == self.leader_pid:
            self.exit_code = exit_code
            self.kill()

    def add_cpu_time(self, seconds: float) -> None:
        self._cpu_seconds += seconds

    def measure_child_usage(self) -> ChildUsage:
        cpu_seconds = self._cpu_seconds + sum(read_cpu_seconds(pid) or 0 for pid in self.child_pids)
        is_runnable = any(map(_is_runnable, self.child_pids | self._thread_ids))
        return ChildUsage(cpu_seconds, len(self.child_pids), is_runnable)

    def check_memory_limit(self) -> None:
        """Kill the group if its processes together hold more than the limit beyond the fork server's memory."""
        pids = [self.leader_pid, *self.child_pids]
        allowed_bytes = _read_resident_bytes(os.getpid()) + self._memory_limit_bytes
        # The first sum counts shared pages repeatedly. The second does not, but is much slower.
        if all(sum(map(read_size, pids)) > allowed_bytes for read_size in (_read_resident_bytes, _read_share_bytes)):
            self.kill(GroupLimit.MEMORY)

    def kill(self, exceeded_limit: GroupLimit | None = None) -> None:
        """Send SIGKILL to every member. The kernel lets no concurrent fork escape it."""
        if not self._is_killed:
            self._is_killed, self._exceeded_limit = True, exceeded_limit
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS raises the latter for zombies
                os.killpg(self.leader_pid, signal.SIGKILL)

    def build_exit_report(self, was_stopped: bool) -> ExitReport:
        assert self.exit_code is not None
        return ExitReport(
            self.exit_code, self._exceeded_limit, was_stopped, self._was_killed_externally, self._peak_memory_bytes
        )


def get_group_id(task_id: int) -> int | None:
    try:
        return os.getpgid(task_id)
    except ProcessLookupError, PermissionError:
        return None


def read_cpu_seconds(pid: int) -> float | None:
    """Return the CPU time of a process, which may be a zombie, or None if `pid` is a thread's id or unused."""
    try:
        return time.clock_gettime(~pid << 3 | 2)  # the clock id that clock_getcpuclockid() returns on Linux
    except OSError:
        return None


def _read_proc_file(task_id: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{task_id}/{name}").read_bytes()
    except OSError:
        return b""


def _is_runnable(task_id: int) -> bool:
    return _read_proc_file(task_id, "stat").rpartition(b") ")[2].startswith((b"R", b"t"))


def _read_resident_bytes(pid: int) -> int:
    fields = _read_proc_file(pid, "statm").split()
    return int(fields[1]) * resource.getpagesize() if fields else 0


def _read_share_bytes(pid: int) -> int:
    """Return the proportional set size or, where only CAP_SYS_PTRACE could read that, the anonymous memory."""
    match = re.search(rb"^Pss: +(\d+)", _read_proc_file(pid, "smaps_rollup"), re.MULTILINE)
    match = match or re.search(rb"^RssAnon:\s+(\d+)", _read_proc_file(pid, "status"), re.MULTILINE)
    return int(match[1]) * 1024 if match else 0
