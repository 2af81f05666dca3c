"""Child processes of student code: ordinary uses work, and they share the submission's limits."""

import os
import signal
import sys
import textwrap
import time
from contextlib import closing, suppress

import psutil
import pytest

from grader.checks import Case
from grader.exceptions import GraderError
from grader.isolation.config import IsolationConfig
from grader.isolation.launch import ForkServerConfig
from grader.isolation.limits import MAX_PROCESS_COUNT
from grader.models.source import Cell
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.termination import ProcessTerminatedError, TerminationCause

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows child processes")

MEMORY_LIMIT_MEGABYTES = 128
PRELUDE = """
import asyncio, math, multiprocessing, os, shutil, signal, subprocess, sys, time
import concurrent.futures, multiprocessing.pool, multiprocessing.shared_memory
import numpy as np

def run_shell(command):
    return subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

def run_in_process(target, context=multiprocessing):
    process = context.Process(target=target)
    process.start()
    process.join()
    return process.exitcode

def start_child(function):
    if not (pid := os.fork()):
        function()
        os._exit(0)
    return pid

def use_cpu(seconds):
    while time.process_time() < seconds:
        pass
"""
POOL = """
    with multiprocessing.get_context({!r}).Pool() as pool:
        return pool.map(math.isqrt, [1, 4, 9]) == [1, 2, 3]
"""
ORDINARY_USES = {
    **{f"pool_{method}": POOL.format(method) for method in (None, "fork", "spawn", "forkserver")},
    "process_pool_executor": """
        with concurrent.futures.ProcessPoolExecutor(2) as executor:
            return list(executor.map(math.isqrt, [1, 4, 9])) == [1, 2, 3]
    """,
    "thread_pool": """
        with multiprocessing.pool.ThreadPool(2) as pool:
            return pool.map(lambda number: -number, [1, 2]) == [-1, -2]
    """,
    "queue_and_lock": """
        queue, lock = multiprocessing.Queue(), multiprocessing.Lock()
        run_in_process(lambda: (lock.acquire(), queue.put(os.getpid())))
        return queue.get() != os.getpid() and lock.locked()
    """,
    "shared_array": """
        array = multiprocessing.Array("d", 2)
        run_in_process(lambda: array.__setitem__(1, 2.5))
        return array[:] == [0, 2.5]
    """,
    "shared_memory": """
        SharedMemory = multiprocessing.shared_memory.SharedMemory
        memory = SharedMemory(create=True, size=8)
        def write():
            attached = SharedMemory(memory.name)
            attached.buf[0] = 7
        run_in_process(write)
        memory.unlink()
        return memory.buf[0] == 7
    """,
    "manager": """
        with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
            numbers = manager.list()
            pool.map(numbers.append, [1, 2, 3])
            return sorted(numbers) == [1, 2, 3]
    """,
    "spawned_workers_have_different_random_numbers": """
        context = multiprocessing.get_context("spawn")
        queue = context.SimpleQueue()
        for _ in range(2):
            run_in_process(lambda: queue.put(np.random.rand()), context)
        return queue.get() != queue.get()
    """,
    "joblib": """
        from joblib import Parallel, delayed
        backends = None, "loky", "multiprocessing", "threading"
        return all(Parallel(2, backend)(delayed(abs)(-n) for n in range(3)) == [0, 1, 2] for backend in backends)
    """,
    "threadpoolctl_in_a_child": """
        import threadpoolctl
        return run_in_process(lambda: sys.exit(not threadpoolctl.threadpool_info())) == 0
    """,
    "shell_pipeline": "return run_shell('(echo b; echo a) | sort | head -n 1 & wait') == 'a\\n'",
    "file_commands": """
        command = "mkdir -p a/b && touch a/x && cp -r a c && mv c/x c/y && tar cf t c && timeout 9 ls c && rm -r a c"
        return run_shell(command) == "b\\ny\\n" or run_shell(command)
    """,
    "long_listing": "return 'not permitted' not in run_shell('touch a; ls -l')",
    "sqlite_file_written_by_a_child": """
        import sqlite3
        run_in_process(lambda: sqlite3.connect("a.db").executescript("create table t(a); insert into t values (7)"))
        return sqlite3.connect("a.db").execute("select a from t").fetchall() == [(7,)]
    """,
    "time_zone_and_user_name": """
        import getpass, zoneinfo
        return bool(zoneinfo.ZoneInfo("Asia/Taipei") and getpass.getuser())
    """,
    "shutil_copy": """
        os.system("echo text > a")
        return open(shutil.copy2(shutil.copy("a", "b"), "c")).read() == "text\\n"
    """,
    "python_script_with_a_pool": """
        with open("script.py", "w") as file:
            file.write("import multiprocessing, numpy\\nif __name__ == '__main__':\\n")
            file.write("    with multiprocessing.Pool(2) as pool:\\n        print(pool.map(abs, [-1]))")
        return run_shell("python script.py") == "[1]\\n"
    """,
    "subprocess_timeout": """
        try:
            subprocess.run(["sleep", "20"], timeout=0.05, start_new_session=True)
        except subprocess.TimeoutExpired:
            return True
    """,
    "subprocess_kill": """
        child = subprocess.Popen(["sleep", "20"])
        child.kill()
        return child.wait() == -signal.SIGKILL
    """,
    "asyncio_subprocess": """
        async def run():
            return await (await asyncio.create_subprocess_exec("echo", "a", stdout=subprocess.PIPE)).communicate()
        return asyncio.run(run())[0] == b"a\\n"
    """,
    "more_children_in_sequence_than_the_limit": f"""
        return not any(os.system("true") for _ in range({MAX_PROCESS_COUNT + 10}))
    """,
    "shared_pages_count_once": """
        array = np.ones(6_000_000)
        pids = [start_child(lambda: time.sleep(0.3)) for _ in range(6)]
        return not any(os.waitpid(pid, 0)[1] for pid in pids)
    """,
}
# Each is finite by construction, so that it would do no harm if the limit failed.
EXCESSIVE_USES = {
    "cpu_of_living_children": ("os.waitpid(start_child(lambda: use_cpu(2)), 0)", TerminationCause.CPU_LIMIT),
    "cpu_of_children_that_nobody_waits_for": (
        """
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for _ in range(50):
            read_end, write_end = os.pipe()
            start_child(lambda: use_cpu(0.02))
            os.close(write_end)
            os.read(read_end, 1)
        """,
        TerminationCause.CPU_LIMIT,
    ),
    "memory": (
        """
        for _ in range(4):
            start_child(lambda: (np.ones(8_000_000), time.sleep(20)))
        time.sleep(20)
        """,
        TerminationCause.MEMORY_LIMIT,
    ),
    "process_tree": (
        "run_shell('f() { [ $1 = 0 ] && exec sleep 20; f $(($1 - 1)) & f $(($1 - 1)); }; f 7')",
        TerminationCause.PROCESS_LIMIT,
    ),
    "zombies": (
        f"""
        for _ in range({MAX_PROCESS_COUNT + 10}):
            os.posix_spawnp("true", ["true"], dict())
        """,
        TerminationCause.PROCESS_LIMIT,
    ),
    "threads_of_children": (
        """
        import threading
        threading.stack_size(65536)
        def start_threads():
            for _ in range(40):
                threading.Thread(target=time.sleep, args=[20]).start()
            time.sleep(20)
        start_child(start_threads)
        start_threads()
        """,
        TerminationCause.THREAD_LIMIT,
    ),
    "exit_while_a_child_holds_the_socket": (
        "start_child(lambda: time.sleep(20)); os._exit(3)",
        TerminationCause.EXITED,
    ),
    "killing_itself": ("os.kill(os.getpid(), signal.SIGKILL)", TerminationCause.SIGNALED),
}
START_DAEMON = """
    read_end, write_end = os.pipe()
    def daemonize():
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        start_child(lambda: (os.write(write_end, b"%d" % os.getpid()), time.sleep(60)))
    os.waitpid(start_child(daemonize), 0)
    return int(os.read(read_end, 20))
"""


def start_fork_server(backend="landlock"):
    packages = "numpy", "joblib", "threadpoolctl"
    modules = "asyncio", "concurrent.futures.process", "multiprocessing.pool"
    config = ForkServerConfig(IsolationConfig(backend), packages, MEMORY_LIMIT_MEGABYTES, preloaded_modules=modules)
    return closing(ForkServerClient(config))


@pytest.fixture(scope="module")
def fork_server():
    with start_fork_server() as client:
        yield client


def open_program(fork_server, body, cpu_limit_seconds=10):
    code = f"{PRELUDE}\ndef answer():\n{textwrap.indent(textwrap.dedent(body), '    ')}"
    return closing(RemoteProgram(fork_server, (Cell("answer.py", 0, code),), ["answer"], cpu_limit_seconds))


def call_answer(program):
    [result] = program.run_cases("answer", [Case()])
    assert not result.raised, result
    return result.value


@pytest.mark.parametrize("name", ORDINARY_USES)
def test_ordinary_use_works(fork_server, name):
    with open_program(fork_server, ORDINARY_USES[name]) as program:
        assert call_answer(program) is True


@pytest.mark.parametrize("name", EXCESSIVE_USES)
def test_excessive_use_terminates_the_submission(fork_server, name):
    body, expected_cause = EXCESSIVE_USES[name]
    cpu_limit_seconds = 0.5 if expected_cause is TerminationCause.CPU_LIMIT else 10
    with open_program(fork_server, body, cpu_limit_seconds) as program, pytest.raises(ProcessTerminatedError) as error:
        call_answer(program)
    assert error.value.termination.cause is expected_cause


def test_killing_a_child_without_the_sandbox_is_no_grader_error():
    with start_fork_server("none") as client, open_program(client, ORDINARY_USES["subprocess_kill"]) as program:
        assert call_answer(program) is True


def test_daemon_ends_with_its_submission(fork_server):
    with open_program(fork_server, START_DAEMON) as program:
        daemon = psutil.Process(call_answer(program))
    assert not daemon.is_running()


def test_daemon_ends_when_the_fork_server_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start_fork_server() as client:
        program = open_program(client, START_DAEMON).thing
        daemon = psutil.Process(call_answer(program))
        server = daemon.parent()
        assert server.ppid() == os.getpid()
        server.kill()
        with pytest.raises(GraderError, match="stopped unexpectedly"):
            program.close()
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while daemon.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_interrupt_reaches_the_process_and_its_children(fork_server):
    body = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        child = subprocess.Popen(["sleep", "20"])
        try:
            use_cpu(20)
        except KeyboardInterrupt:
            return child.wait()
    """
    with open_program(fork_server, body) as program:
        program.begin_test()
        monitor = program.rpc.process.monitor
        monitor.reset_time_budget(0.3, 10, interrupt=True)
        assert program.read_answer("answer")() == -signal.SIGINT
        assert monitor.interruption.cause is TerminationCause.CPU_LIMIT
