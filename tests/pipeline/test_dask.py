"""`grade --scheduler`, on a real Dask scheduler and worker processes on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from helpers.nbgrader_courses import (
    answer_notebook,
    find_cell,
    grade_course,
    make_answer_cell,
    make_notebook,
    make_test_cell,
    read_notebook,
    submit_files,
)
from helpers.ridge_course import EXAMPLE, NO_INTERCEPT, PENALISED, RIGHT, code, make_edited_course
from helpers.support import GRADE, ROOT, load_results, run_grade, write_files

distributed = pytest.importorskip("distributed")

SHORT_TIMEOUT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
SLOW_ANSWER = "import time\n" + RIGHT.replace("    table = ", "    time.sleep(0.3)\n    table = ")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Cluster:
    def __init__(self, directory):
        self.directory, self.processes = directory, []
        file = directory / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", file]
        self.scheduler = self._start("scheduler", *options)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def _start(self, *arguments, **env):
        loopback_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        env = os.environ | {"TMPDIR": str(self.directory)} | env
        command = [GRADE.with_name("dask"), *arguments, *loopback_options]
        self.processes.append(subprocess.Popen(command, cwd=self.directory, env=env, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_worker(self, threads=1, **env):
        count = len(self.client.nthreads())
        worker = self._start("worker", self.address, "--no-nanny", "--nthreads", str(threads), **env)
        wait_until(lambda: len(self.client.nthreads()) > count)
        return worker

    def start_grading(self, submissions, output_directory, **env):
        command = [GRADE, submissions, "--course", EXAMPLE, "--out", output_directory, "--scheduler", self.address]
        return subprocess.Popen(
            command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def stop(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def one_file(tmp_path):
    return write_files(tmp_path, {"ann.py": RIGHT}) / "ann.py", "--course", EXAMPLE


def write_slow_class(directory, student_count):
    return write_files(directory, {f"slow{n}.py": f"{SLOW_ANSWER}\nnumber = {n}\n" for n in range(student_count)})


def is_grading(worker):
    """Return whether the worker's fork server holds the reference's process and a student's."""
    with suppress(psutil.NoSuchProcess):
        return any(len(sandbox.children()) > 1 for sandbox in psutil.Process(worker.pid).children())


def assert_error(status, stderr, expected_status, message):
    assert (status, len(stderr.splitlines())) == (expected_status, 1), stderr
    assert message in stderr


def test_results_equal_local_results_when_a_worker_is_killed(cluster, tmp_path):
    reading_answer = f"def load_rents(path):\n    open({str(EXAMPLE / 'solutions/ridge/ridge.py')!r})\n"
    other_files = {"ann.py": NO_INTERCEPT, "bob.py": code(PENALISED), "cy.py": reading_answer, "di.ipynb": "{"}
    submissions = write_files(write_slow_class(tmp_path / "class", 12), other_files)
    killed_worker = cluster.add_worker()
    run = cluster.start_grading(submissions, tmp_path / "remote")
    surviving_worker = cluster.add_worker(threads=2)
    wait_until(lambda: is_grading(killed_worker))
    killed_worker.kill()
    assert run.poll() is None
    assert "Error" not in run.communicate(timeout=200)[1]

    local = run_grade(submissions, "--course", EXAMPLE, "--out", tmp_path / "local")
    results = load_results(tmp_path / "remote")
    assert (run.returncode, results) == (local.returncode, load_results(tmp_path / "local"))
    assert [result["score"] for result in results.values()] == [7, 6, 0, None, *[10] * 12]
    assert "PermissionError" in results["cy"]["exercises"]["load_rents"]["message"]

    assert psutil.Process(surviving_worker.pid).children() == []
    (stale_directory,) = cluster.directory.rglob("course-*")  # the killed worker's
    assert stale_directory.stat().st_mode & 0o077 == 0
    cluster.add_worker()
    assert not stale_directory.exists()


def test_nbgrader_course_is_graded_with_its_data_files_and_outputs(cluster, tmp_path):
    cells = [make_answer_cell("load", "text = open('data/a.txt').read()"), make_test_cell("test", "float(text)", 2)]
    course = write_files(tmp_path / "course", {"source/hw/hw.ipynb": make_notebook(cells), "source/hw/data/a.txt": "2"})
    submit_files(course, "ann", "hw", {"hw.ipynb": make_notebook(cells)})
    submit_files(course, "bob", "hw", {"hw.ipynb": answer_notebook(make_notebook(cells), load="text = '0.5'")})
    worker = cluster.add_worker()

    grade_course(course, "--scheduler", cluster.address)

    assert {name: result["score"] for name, result in load_results(course / "grades").items()} == {"ann": 2, "bob": 0.5}
    assert find_cell(read_notebook(course, "autograded/bob", "hw"), "test")["outputs"][0]["data"]["text/plain"] == "0.5"
    assert not psutil.Process(worker.pid).children() and not list(cluster.directory.rglob("course-*"))


def test_version_mismatch_stops_the_run(cluster, one_file, tmp_path):
    cluster.add_worker()
    (shutil.copytree(ROOT / "grader", tmp_path / "grader/grader") / "added.py").touch()
    write_files(tmp_path, {"numpy/sitecustomize.py": "import numpy\nnumpy.__version__ = '2.0.99'\n"})
    for directory, message in ("grader", "cannot grade: expected ml-grader "), ("numpy", "expected numpy 2.0.99"):
        run = run_grade(*one_file, "--scheduler", cluster.address, env={"PYTHONPATH": str(tmp_path / directory)})
        assert_error(run.returncode, run.stderr, 1, message)

    broken = make_edited_course(tmp_path / "course", "ridge.py", "points=5", "points=6")
    run = run_grade(one_file[0], "--course", broken, "--scheduler", cluster.address)
    assert_error(run.returncode, run.stderr, 1, f"{broken}/solutions/ridge/ridge.py, line")


@pytest.mark.skipif(sys.platform != "linux", reason="disables Landlock")
def test_worker_without_landlock_needs_no_sandbox_option(cluster, one_file):
    cluster.add_worker(GRADER_LANDLOCK_ABI="0")
    run = run_grade(*one_file, "--scheduler", cluster.address)
    assert_error(run.returncode, run.stderr, 1, "cannot grade: Student code cannot be confined")
    assert "10/10" in run_grade(*one_file, "--scheduler", cluster.address, "--no-sandbox").stdout


def test_run_ends_on_interrupt_or_loss_of_cluster(cluster, tmp_path):
    submissions, worker = write_slow_class(tmp_path / "class", 40), cluster.add_worker()

    def interrupt_run(action):
        run = cluster.start_grading(submissions, tmp_path / "out", **SHORT_TIMEOUT)
        wait_until(lambda: is_grading(worker))
        action(run)
        stderr = run.communicate(timeout=60)[1]
        return run.returncode, stderr.strip()

    assert_error(*interrupt_run(lambda run: run.send_signal(signal.SIGINT)), 1, "")
    wait_until(lambda: not psutil.Process(worker.pid).children() and not list(cluster.directory.rglob("course-*")))
    assert_error(*interrupt_run(lambda run: worker.kill()), 1, "The cluster has no workers")
    worker = cluster.add_worker()
    assert_error(*interrupt_run(lambda run: cluster.scheduler.kill()), 1, f"The cluster at {cluster.address} failed")


def test_cluster_without_workers_times_out(cluster, one_file):
    run = run_grade(*one_file, "--scheduler", cluster.address, env=SHORT_TIMEOUT)
    assert_error(run.returncode, run.stderr, 1, f"no workers. Start some with `dask worker {cluster.address}`")


def test_unreachable_scheduler_is_an_input_error(one_file):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        for address in f"127.0.0.1:{closed_socket.getsockname()[1]}", "nonsense://":
            run = run_grade(*one_file, "--scheduler", address, env=SHORT_TIMEOUT)
            assert_error(run.returncode, run.stderr, 2, f"No Dask scheduler answers at {address}")


def test_missing_dask_extra_is_an_input_error(one_file, tmp_path):
    site_directory = write_files(tmp_path / "site", {"distributed.py": "raise ModuleNotFoundError"})
    run = run_grade(*one_file, "--scheduler", "nonsense://", env={"PYTHONPATH": str(site_directory)})
    assert_error(run.returncode, run.stderr, 2, "pip install '.[dask]'")
