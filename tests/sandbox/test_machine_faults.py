"""Grading on a machine with a full disk, or without ptrace."""

import subprocess
import sys

import pytest
from helpers.support import GRADE, get_failed_exercises, load_results, make_script, run_grade, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses mount namespaces and seccomp")

UNSHARE = ["unshare", "--map-root-user", "--mount"]
EXEC_WITHOUT_PTRACE = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "ptrace")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def make_submission(*statements):
    body = "\n    ".join([*statements, "return np.maximum(0, 1 - margins)"])
    return make_script(hinge_loss=f"def hinge_loss(margins):\n    {body}")


def test_full_disk_is_an_uncached_grader_error(tmp_path):
    if subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("cannot create a mount namespace")
    save = "np.save('cache.npy', np.zeros(500_000))"
    files = {
        "saves.py": make_submission(save),
        "catches.py": make_submission(f"try: {save}", "except OSError: return None"),
        "saves_nothing.py": make_submission(),
        "forges.py": make_submission("raise OSError(28, 'No space left on device')"),
    }
    arguments = [write_files(tmp_path / "class", files), "--out", tmp_path / "out", "--jobs", "1"]
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=2m tmpfs "$0" && TMPDIR="$0" exec "$@"'
    run = subprocess.run([*UNSHARE, "sh", "-c", script, tmp_path / "small", GRADE, *arguments], capture_output=True)
    results = load_results(tmp_path / "out")
    assert run.returncode == 1 and b"TMPDIR" in run.stdout
    for name in "saves", "catches":
        assert (results[name]["score"], results[name]["status"]) == (None, "grader_error")
        assert get_failed_exercises(results[name]) == {"hinge_loss": "grader_error"}
    assert results["saves_nothing"]["score"] == 100

    assert run_grade(*arguments).returncode == 0
    scores = {name: result["score"] for name, result in load_results(tmp_path / "out").items()}
    assert scores == {"saves": 100, "catches": 100, "saves_nothing": 100, "forges": 98}


def test_without_ptrace_child_processes_are_refused_and_flagged(tmp_path):
    files = {
        "process.py": make_submission("import subprocess", "subprocess.run('true')"),
        "thread.py": make_submission("from multiprocessing.pool import ThreadPool", "ThreadPool(2).close()"),
    }
    command = [sys.executable, "-c", EXEC_WITHOUT_PTRACE, GRADE]
    arguments = [write_files(tmp_path / "class", files), "--out", tmp_path / "out", "--jobs", "1"]
    subprocess.run([*command, *arguments], check=True, capture_output=True)
    results = load_results(tmp_path / "out")
    assert "PermissionError" in results["process"]["exercises"]["hinge_loss"]["message"]
    assert "the sandbox refuses" in " ".join(results["process"]["attention"])
    assert results["thread"]["score"] == 100
    assert b"Child processes: refused" in subprocess.check_output([*command, "doctor"])
