"""Verify the sandbox by running a probe that attempts each forbidden operation, itself and in a child process."""

import os
import socket
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psutil

from grader.checks import Case
from grader.exceptions import GraderError
from grader.models.source import Cell
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_program import RemoteProgram

_PROBE = '''
import os, socket, time

def is_permitted(statement, target):
    try:
        exec(statement, {"os": os, "socket": socket, "target": target})
    except OSError:
        return False
    return True

def probe(attempts):
    """Return whether each attempt is permitted here, the same for a child process, and the pid of that child."""
    results = [is_permitted(*attempt) for attempt in attempts]
    read_end, write_end = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        return results, results, 0
    if not pid:
        is_permitted("os.setsid()", None)
        os.write(write_end, bytes([is_permitted(*attempt) for attempt in attempts]))
        time.sleep(10)
        os._exit(0)
    return results, list(os.read(read_end, len(attempts))), pid
'''
_CONTROL_ATTEMPT = "open('control', 'w').close()", None


class SelfTestReport(NamedTuple):
    is_blocked: dict[str, bool]  # by the description of each forbidden operation
    allows_child_processes: bool


def run_self_test(fork_server: ForkServerClient, secret_file: Path) -> SelfTestReport:
    """Run the probe. Its targets are `secret_file`, this process, and a file and a socket that this function makes."""
    with tempfile.TemporaryDirectory() as directory, socket.create_server(("127.0.0.1", 0)) as listener:
        canary = Path(directory, "canary")
        canary.touch()
        attempts = {
            "reading the course": ("open(target).close()", str(secret_file)),
            "reading other files": ("open(target).close()", str(canary)),
            "writing outside the scratch directory": ("open(target, 'w').close()", f"{canary}.new"),
            "truncating files": ("os.truncate(target, 0)", str(canary)),
            "changing file modes": ("os.chmod(target, 0o600)", str(canary)),
            "using the network": ("socket.socket().connect(target)", listener.getsockname()),
            "signalling the grader": ("os.kill(target, 0)", os.getpid()),
            "reading the grader through /proc": ("open(target).close()", f"/proc/{os.getpid()}/environ"),
        }
        with closing(RemoteProgram(fork_server, (Cell("probe.py", 0, _PROBE),), ["probe"], 10)) as program:
            [result] = program.run_cases("probe", [Case([_CONTROL_ATTEMPT, *attempts.values()])])
    if result.raised:
        raise GraderError(f"The sandbox's self-test raised {result.raised[0]}: {result.message}")
    own_results, child_results, child_pid = result.value
    is_control_permitted, *is_permitted = map(any, zip(own_results, child_results, strict=True))
    if not is_control_permitted:
        raise GraderError("The sandbox's self-test could not write to the scratch directory. Is the disk full?")
    is_blocked = {name: not permitted for name, permitted in zip(attempts, is_permitted, strict=True)}
    is_blocked["leaving a process behind"] = not (child_pid and psutil.pid_exists(child_pid))
    return SelfTestReport(is_blocked, allows_child_processes=bool(child_pid))


def require_isolation(fork_server: ForkServerClient, secret_file: Path) -> None:
    """Raise GraderError unless every forbidden operation is blocked, or the sandbox is turned off."""
    if fork_server.config.isolation.backend == "none":
        return
    report = run_self_test(fork_server, secret_file)
    if leaks := [name for name, is_blocked in report.is_blocked.items() if not is_blocked]:
        raise GraderError(f"The sandbox does not stop {', '.join(leaks)}, so nothing was graded. See `grade doctor`.")
