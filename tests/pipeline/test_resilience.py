"""Regrades, interruptions, full disks and busy machines. KILLS=100 runs the long version of the kill test."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from helpers.support import COURSE, GRADE, ROOT, get_failed_exercises, load_results, make_script, run_grade, write_files

from grader.course.assignment import Assignment


def make_class(directory, size):
    answers = {n: f"def hinge_loss(m):\n    return np.maximum(0, 1 - m) * ({n} % 3 > 0)" for n in range(size)}
    return write_files(directory / "class", {f"s{n}.py": make_script(hinge_loss=code) for n, code in answers.items()})


def read_outputs(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*.*")}


def start_grade(directory, out, **options):
    (directory / "tmp").mkdir(exist_ok=True)
    env = os.environ | {"TMPDIR": str(directory / "tmp")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [GRADE, "class", "--out", out], cwd=directory, env=env, start_new_session=True, **pipes, **options
    )


def wait_for_exit(run):
    run.communicate()
    return run.returncode


def find_run_processes(directory):
    """Every process of a run has the run's temporary directory in its environment."""
    processes = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            processes += [process] * process.environ().get("TMPDIR", "").startswith(str(directory))
    return processes


def assert_cleaned_up(directory):
    assert not psutil.wait_procs(find_run_processes(directory), timeout=20)[1] or not find_run_processes(directory)
    assert not list((directory / "tmp").glob("grader-*"))


def test_killed_run_leaves_only_complete_files_and_resumes(tmp_path):
    make_class(tmp_path, 40)
    start_time = time.monotonic()
    assert wait_for_exit(start_grade(tmp_path, "expected")) == 0
    duration, expected, rng = time.monotonic() - start_time, read_outputs(tmp_path / "expected"), random.Random(0)
    for _ in range(int(os.environ.get("KILLS", 4))):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        run = start_grade(tmp_path, "out")
        time.sleep(rng.uniform(0.1, 1) * duration)
        kill, signal_number = rng.choice(
            [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.killpg, signal.SIGINT)]
        )
        kill(run.pid, signal_number)
        run.communicate()
        assert_cleaned_up(tmp_path)
        assert read_outputs(tmp_path / "out").items() <= expected.items()
        assert wait_for_exit(start_grade(tmp_path, "out")) == 0
        assert read_outputs(tmp_path / "out") == expected


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_hanging_submission_exits_with_the_run(tmp_path, signal_number):
    hang = "def add_bias(X):\n    open('started', 'w')\n    while True: pass"
    write_files(tmp_path / "class", {"a.py": make_script(add_bias=hang), "b.py": make_script()})
    run = start_grade(tmp_path, "out")
    while not list(tmp_path.glob("tmp/*/scratch/started")):
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(signal_number)
    assert "Traceback" not in run.communicate()[1]
    assert_cleaned_up(tmp_path)


@pytest.mark.parametrize("max_file_bytes", [5_000, 30_000, 60_000])
def test_write_failure_reports_one_error_and_keeps_outputs(tmp_path, max_file_bytes):
    make_class(tmp_path, 30)
    run = start_grade(
        tmp_path, "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    )
    message = run.communicate()[1]
    assert run.returncode == 1 and message.startswith("Error: ") and message.count("\n") == 1
    partial = read_outputs(tmp_path / "out")
    assert wait_for_exit(start_grade(tmp_path, "out")) == 0
    assert partial.items() <= read_outputs(tmp_path / "out").items()
    assert [r["score"] for r in load_results(tmp_path / "out").values()].count(100) == 20


def test_concurrent_runs_share_an_output_directory(tmp_path):
    make_class(tmp_path, 12)
    runs = [start_grade(tmp_path, out) for out in ("out", "out", "alone")]
    assert [wait_for_exit(run) for run in runs] == [0, 0, 0]
    assert read_outputs(tmp_path / "out") == read_outputs(tmp_path / "alone")


def test_regrade_uses_cache_and_lists_changed_scores(tmp_path):
    shutil.copytree(ROOT / "solutions", tmp_path / "course/solutions")
    make_class(tmp_path, 4)

    def regrade():
        return run_grade("class", "--course", "course", cwd=tmp_path).stdout

    assert "not graded again" not in regrade()
    assert "not graded again: 4." in regrade()
    passes_only_examples = "def hinge_loss(m):\n    return np.maximum(0, 1 - m) * (len(m) <= 4)"
    write_files(tmp_path, {"class/s0.py": make_script(), "class/s3.py": make_script(hinge_loss=passes_only_examples)})
    assert "not graded again: 2." in (output := regrade()) and "s0, linear_regression: 98 -> 100 (+2)" in output

    tests = tmp_path / "course/solutions/linear_regression/test_linear_regression.py"
    lenient = (
        '@pytest.mark.exercise("hinge_loss", points=2)\ndef test_hinge_loss(compare):\n    compare([Case(np.ones(1))])'
    )
    tests.write_text(f"{tests.read_text()}\n{lenient}")
    assert "not graded again" not in (output := regrade()) and "s3, linear_regression: 98 -> 100 (+2)" in output


def test_assignment_digest_covers_symlinked_data(tmp_path):
    write_files(tmp_path, {"datasets/a.csv": "1", "hw/hw.py": ""})
    (tmp_path / "hw/data").symlink_to(tmp_path / "datasets")
    before = Assignment(tmp_path / "hw").digest
    write_files(tmp_path, {"datasets/a.csv": "2"})
    assert Assignment(tmp_path / "hw").digest != before


def test_cpu_contention_does_not_change_scores(tmp_path):
    """With eight jobs on each core, 0.6 s of CPU time takes more wall time than the CPU limit."""
    slow = """
        import time
        def hinge_loss(margins):
            while time.process_time() < 0.6:
                pass
            return np.maximum(0, 1 - margins)
    """
    jobs = 8 * min(os.process_cpu_count(), 2)
    write_files(tmp_path / "class", {f"s{n}.py": make_script(hinge_loss=slow) + f"# {n}" for n in range(jobs)})
    two_cores = sorted(psutil.Process().cpu_affinity())[:2]
    subprocess.run(
        [GRADE, "class", f"--jobs={jobs}"], cwd=tmp_path, preexec_fn=lambda: os.sched_setaffinity(0, two_cores)
    )
    assert [result["score"] for result in load_results(tmp_path / "grades").values()] == [100] * jobs


def test_each_hanging_exercise_times_out_separately(tmp_path):
    shutil.copytree(ROOT / "solutions/rda", tmp_path / "course/solutions/rda")
    write_files(tmp_path, {"course/solutions/rda/settings.toml": "seconds = 0.2"})
    hanging_answers = {
        name: f"def {name}(*args):\n    while True: pass" for name in COURSE["rda"].exercises if name != "z_normalize"
    }
    write_files(tmp_path, {"class/a.py": make_script("rda", **hanging_answers), "class/b.py": make_script("rda")})
    assert run_grade("class", "--course", "course", cwd=tmp_path).returncode == 0
    result = load_results(tmp_path / "grades")["a"]
    assert (result["score"], get_failed_exercises(result)) == (4, dict.fromkeys(hanging_answers, "over_limit"))


def test_externally_killed_process_is_a_grader_error(tmp_path):
    sleeping_answer = "def add_bias(X):\n    import os, time\n    open(f'pid{os.getpid()}', 'w')\n    time.sleep(9)"
    write_files(tmp_path / "class", {"a.py": make_script(add_bias=sleeping_answer), "b.py": make_script()})
    run = start_grade(tmp_path, "out")
    while run.poll() is None:
        for marker in tmp_path.glob("tmp/*/scratch/pid*"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(marker.name[3:]), signal.SIGKILL)
        time.sleep(0.05)
    results = json.loads((tmp_path / "out/results.json").read_text())["submissions"]
    assert (wait_for_exit(run), [(r["score"], r["status"]) for r in results]) == (
        1,
        [(None, "grader_error"), (100, "graded")],
    )
