"""Measure a confined process from outside, and compare its usage, with that of its children, to the limits."""

import contextlib
import os
import signal

import psutil

from grader.isolation.limits import (
    INTERRUPT_TIMEOUT_SECONDS,
    MAX_THREAD_COUNT,
    POLL_INTERVAL_SECONDS,
    WALL_TIMEOUT_SECONDS,
)
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.termination import Termination, TerminationCause

_RUNNABLE_STATUSES = psutil.STATUS_RUNNING, psutil.STATUS_TRACING_STOP


class ResourceMonitor:
    """Measures once in each POLL_INTERVAL_SECONDS of waiting, so that fast calls are not measured at all."""

    def __init__(self, fork_server: ForkServerClient, pid: int) -> None:
        self._fork_server, self._pid = fork_server, pid
        self._baseline_memory_bytes = 0
        self._cpu_clock = self._unmeasured_seconds = 0.0

    def reset_time_budget(self, cpu_seconds: float, idle_seconds: float, interrupt: bool = False) -> None:
        """Start a new budget of CPU time, and of time spent sleeping or blocked.

        With `interrupt`, exceeding it first sends SIGINT to the process and its children, and sets `interruption`.
        The limit is reported only if they go on for another INTERRUPT_TIMEOUT_SECONDS.
        """
        self._cpu_limit_seconds, self._idle_limit_seconds, self._may_interrupt = cpu_seconds, idle_seconds, interrupt
        self._cpu_seconds = self._idle_seconds = self._wall_seconds = self._peak_memory_fraction = 0.0
        self.interruption: Termination | None = None

    @property
    def used_seconds(self) -> float:
        """CPU time and idle time since the last reset."""
        return self._cpu_seconds + self._idle_seconds

    @property
    def has_idle_timeout_expired(self) -> bool:
        return self._idle_seconds > self._idle_limit_seconds

    def add_cpu_time(self, seconds: float) -> None:
        """Count CPU time that the grader spent on behalf of the process."""
        self._cpu_seconds += seconds
        self._unmeasured_seconds += seconds

    def check_limits(self, waited_seconds: float) -> Termination | None:
        """Record a wait, and return the limit that is exceeded, if any. Raises psutil.NoSuchProcess."""
        self._unmeasured_seconds += min(waited_seconds, 2 * POLL_INTERVAL_SECONDS)  # any more: the grader was suspended
        if self._unmeasured_seconds < POLL_INTERVAL_SECONDS:
            return None
        thread_count, child_count = self._measure_usage()
        if self._peak_memory_fraction > 1:
            return Termination(TerminationCause.MEMORY_LIMIT, self._fork_server.config.memory_limit_megabytes)
        if termination := self._check_time_budget(has_background_tasks=thread_count + child_count > 1):
            if self.interruption or not self._may_interrupt:
                return termination
            self.interruption = termination
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGINT)
        if thread_count > MAX_THREAD_COUNT:
            return Termination(TerminationCause.THREAD_LIMIT)
        if self._wall_seconds > max(WALL_TIMEOUT_SECONDS, 100 * self._cpu_limit_seconds):
            return Termination(TerminationCause.MACHINE_OVERLOADED)
        return self._check_disk_quota()

    def _check_time_budget(self, has_background_tasks: bool) -> Termination | None:
        extra_seconds = INTERRUPT_TIMEOUT_SECONDS if self.interruption else 0
        if self._cpu_seconds > self._cpu_limit_seconds + extra_seconds:
            return Termination(
                TerminationCause.CPU_LIMIT, self._cpu_limit_seconds, self._peak_memory_fraction, has_background_tasks
            )
        if self._idle_seconds > self._idle_limit_seconds + extra_seconds:
            return Termination(TerminationCause.IDLE_TIMEOUT)
        return None

    def _measure_usage(self) -> tuple[int, int]:
        """Update the counters, and return the numbers of threads and of child processes."""
        elapsed_seconds, self._unmeasured_seconds = self._unmeasured_seconds, 0.0
        process = psutil.Process(self._pid)
        with process.oneshot():
            cpu_clock, status = sum(process.cpu_times()[:2]), process.status()
            thread_count, memory_bytes = process.num_threads(), process.memory_info().rss
        children = self._fork_server.measure_child_usage(self._pid)
        cpu_clock += children.cpu_seconds
        cpu_seconds = cpu_clock - self._cpu_clock
        self._cpu_clock = cpu_clock
        self._cpu_seconds += cpu_seconds
        self._wall_seconds += elapsed_seconds
        # Waiting for a CPU or a disk is not idle time. A parent that waits in vfork() has the status of a disk wait.
        is_waiting_for_disk = status == psutil.STATUS_DISK_SLEEP and not children.process_count
        if not (status in _RUNNABLE_STATUSES or children.is_runnable or is_waiting_for_disk):
            self._idle_seconds += max(elapsed_seconds - cpu_seconds, 0)
        self._baseline_memory_bytes = self._baseline_memory_bytes or memory_bytes
        memory_limit_bytes = self._fork_server.config.memory_limit_megabytes * 2**20
        memory_fraction = (memory_bytes - self._baseline_memory_bytes) / memory_limit_bytes
        self._peak_memory_fraction = max(self._peak_memory_fraction, memory_fraction)
        return thread_count, children.process_count

    def _check_disk_quota(self) -> Termination | None:
        config = self._fork_server.config
        directories, file_count, byte_count = [str(self._fork_server.scratch_directory)], 0, 0
        for directory in directories:
            with contextlib.suppress(OSError), os.scandir(directory) as entries:  # student code may be deleting them
                for entry in entries:
                    file_count, byte_count = file_count + 1, byte_count + entry.stat(follow_symlinks=False).st_size
                    if file_count > config.max_scratch_file_count:
                        return Termination(TerminationCause.FILE_QUOTA, config.max_scratch_file_count)
                    if byte_count > config.max_scratch_bytes:
                        return Termination(TerminationCause.DISK_QUOTA, config.max_scratch_bytes)
                    if entry.is_dir(follow_symlinks=False):
                        directories.append(entry.path)
        return None
