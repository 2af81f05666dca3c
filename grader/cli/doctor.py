"""`grade doctor`: run the sandbox's self-test, and show the result and the limits."""

import platform
from contextlib import closing
from pathlib import Path

import click

from grader.cli.options import course_option, load_assignments, verbose_option
from grader.exceptions import GraderError
lazy from grader.grading.evaluator_cache import start_fork_server
lazy from grader.isolation import limits
lazy from grader.isolation.config import IsolationConfig, get_landlock_abi, get_native_backend
lazy from grader.sandbox.self_test import run_self_test


@click.command("doctor")
@course_option
@verbose_option
def doctor_command(course: Path | None) -> None:
    """Show which protections are in force here."""
    assignment = next(iter(load_assignments(course).values()))
    click.echo(f"Python {platform.python_version()} on {platform.system()} {platform.release()}")
    backend = get_native_backend()
    mechanism = f"Landlock ABI {get_landlock_abi()} and seccomp" if backend == "landlock" else "Seatbelt"
    click.echo(f"Sandbox: {mechanism}")
    with closing(start_fork_server(assignment, IsolationConfig(backend))) as fork_server:
        report = run_self_test(fork_server, assignment.lesson)
    for name, is_blocked in report.is_blocked.items():
        click.echo(f"  {'stopped' if is_blocked else 'OPEN':8} {name}")
    if report.allows_child_processes:
        click.echo(f"Child processes: up to {limits.MAX_PROCESS_COUNT}, with the same restrictions and shared limits.")
    else:
        click.echo("Child processes: refused, because ptrace is unavailable. A submission that needs one is flagged.")
    click.echo(
        f"Limits in {assignment.name}: {assignment.settings.seconds:g} s of CPU time for each test, "
        f"{assignment.settings.megabytes} MB of memory, {limits.MAX_THREAD_COUNT} threads, "
        f"{limits.MAX_SCRATCH_FILE_COUNT} files and {limits.MAX_SCRATCH_BYTES // 10**6} MB in the scratch directory."
    )
    if not all(report.is_blocked.values()):
        raise GraderError(
            "The sandbox does not hold, so `grade` will not run here. Keep the course and the temporary directory "
            "outside Python's library directories, or grade on Linux 5.13 or later (a virtual machine will do)."
        )
    if fork_server.was_disk_full:
        raise GraderError("The disk of the temporary directory is full. Free some space, or set TMPDIR.")
    click.echo("Ready to grade.")
