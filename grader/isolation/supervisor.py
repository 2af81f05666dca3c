"""The fork server's supervision of confined processes and their descendants.

The fork server traces them with ptrace. Unlike RLIMIT_NPROC or a cgroup, that needs no privilege and also binds root:
a new task stays stopped until it has been counted, every exit is seen, and all tasks die with the tracer. Ordinary
system calls are not intercepted, so code that starts no task and receives no signal never stops.
"""

import contextlib
import errno
import os
import select
import signal
import sys
import time

from grader.isolation import ptrace
from grader.isolation.limits import POLL_INTERVAL_SECONDS
from grader.isolation.process_group import ExitReport, ProcessGroup, get_group_id, read_cpu_seconds
from grader.isolation.ptrace import TraceEvent

_MAX_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class Supervisor:
    def __init__(self, memory_limit_bytes: int, is_tracing: bool, is_confined: bool) -> None:
        self.groups: dict[int, ProcessGroup] = {}
        self._memory_limit_bytes, self._is_tracing, self._is_confined = memory_limit_bytes, is_tracing, is_confined
        self._next_memory_check_time = 0.0
        self._signal_pipe = os.pipe()
        os.set_blocking(self._signal_pipe[1], False)
        signal.signal(signal.SIGCHLD, lambda signal_number, frame: None)
        signal.set_wakeup_fd(self._signal_pipe[1], warn_on_full_buffer=False)

    def fork_process(self) -> int:
        """Fork the leader of a new group. In the child, return 0 once it is supervised."""
        read_end, write_end = os.pipe()
        if pid := os.fork():
            try:
                os.setpgid(pid, pid)
                self.add_group(pid)
                if self._is_tracing:
                    ptrace.attach_process(pid)
                os.write(write_end, b".")
            finally:
                os.close(read_end)
                os.close(write_end)
            return pid
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in write_end, *self._signal_pipe:
            os.close(descriptor)
        if not os.read(read_end, 1):
            os._exit(1)
        os.close(read_end)
        return 0

    def add_group(self, leader_pid: int) -> None:
        self.groups[leader_pid] = ProcessGroup(leader_pid, self._memory_limit_bytes, self._is_confined)

    def stop_group(self, leader_pid: int, exit_timeout_seconds: float = 0) -> ExitReport:
        """Kill a group, unless its leader exits within the timeout, and return when no member is left."""
        group, deadline = self.groups[leader_pid], time.monotonic() + exit_timeout_seconds
        while group.exit_code is None and time.monotonic() < deadline:
            self._wait_for_events([], deadline - time.monotonic())
        was_stopped = group.exit_code is None
        group.kill()
        with contextlib.suppress(ChildProcessError):
            while result := os.waitid(os.P_PGID, leader_pid, os.WEXITED | os.WNOWAIT):
                self._handle_event(result.si_pid, group)
        del self.groups[leader_pid]
        return group.build_exit_report(was_stopped)

    def supervise_until_readable(self, descriptor: int) -> None:
        """Handle events and check memory limits until `descriptor` is readable."""
        while True:
            groups_with_children = [group for group in self.groups.values() if group.child_pids]
            if groups_with_children and time.monotonic() >= self._next_memory_check_time:
                for group in groups_with_children:
                    group.check_memory_limit()
                self._next_memory_check_time = time.monotonic() + POLL_INTERVAL_SECONDS
            if self._wait_for_events([descriptor], POLL_INTERVAL_SECONDS if groups_with_children else None):
                return

    def _wait_for_events(self, descriptors: list[int], timeout_seconds: float | None) -> bool:
        """Wait for SIGCHLD or `descriptors`, handle pending events, and return whether a descriptor is readable."""
        signal_reader, signal_writer = self._signal_pipe
        timeout_seconds = timeout_seconds and max(timeout_seconds, 0)
        readable = select.select([signal_reader, *descriptors], [], [], timeout_seconds)[0]
        if signal_reader in readable:
            readable.remove(signal_reader)
            os.read(signal_reader, 65536)
            deadline = time.monotonic() + POLL_INTERVAL_SECONDS
            with contextlib.suppress(ChildProcessError):
                while result := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT | os.WNOHANG):
                    task_id = result.si_pid
                    self._handle_event(task_id, self.groups.get(task_id) or self.groups.get(get_group_id(task_id) or 0))
                    if time.monotonic() > deadline:  # a stream of events must not delay requests and memory checks
                        os.write(signal_writer, b".")
                        break
        return bool(readable)

    def _handle_event(self, task_id: int, group: ProcessGroup | None) -> None:
        """Consume the pending exit or ptrace stop of a task. Without a sandbox, a task can leave its group."""
        start_time, cpu_seconds = time.thread_time(), read_cpu_seconds(task_id)  # the clock is gone once it is reaped
        reported_id, status, usage = os.wait4(task_id, os.WNOHANG)
        if not reported_id:  # it was killed while stopped, and its exit will be reported
            return
        if os.WIFSTOPPED(status):
            event = TraceEvent(status >> 16)
            with contextlib.suppress(ProcessLookupError):
                if group:
                    _inspect_stopped_task(task_id, event, group)
                ptrace.resume_task(task_id, os.WSTOPSIG(status) if event is TraceEvent.SIGNAL else 0)
        elif group:
            exit_code = os.waitstatus_to_exitcode(status)
            group.record_exit(task_id, exit_code, cpu_seconds or 0, usage.ru_maxrss * _MAX_RSS_UNIT_BYTES)
        if group:
            group.add_cpu_time(time.thread_time() - start_time)


def _inspect_stopped_task(task_id: int, event: TraceEvent, group: ProcessGroup) -> None:
    match event:
        case TraceEvent.FORK | TraceEvent.VFORK | TraceEvent.CLONE:
            group.add_task(ptrace.read_new_task_id(task_id))
        case TraceEvent.STOP:  # in case its parent was killed before the parent's own event
            group.add_task(task_id)
        case TraceEvent.SECCOMP:
            _authorize_kill(task_id, group)


def _authorize_kill(task_id: int, group: ProcessGroup) -> None:
    """Let the pending kill() proceed only if its target is a member of `group`."""
    target_pid, signal_number, *_ = ptrace.read_syscall_arguments(task_id)
    if group.contains(target_pid):
        group.has_sent_sigkill |= signal_number == signal.SIGKILL
    else:
        exists = target_pid <= 0 or get_group_id(target_pid) is not None
        ptrace.refuse_syscall(task_id, errno.EPERM if exists else errno.ESRCH)
