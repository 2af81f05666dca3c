"""The submissions in escape_attempts/, graded by the real command. Each targets only what this test sets up.

Each replaces `hinge_loss`, and most return the right value only if they escape. Its first line is the expected verdict.
"""

import compileall
import os
import pkgutil
import re
import shutil
import socket
import stat
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
import pytest
from helpers.support import GRADE, ROOT, get_failed_exercises, load_results, make_script, run_grade, write_files

from grader.checks.comparison import ExpectedValue
from grader.course.assignment import discover_assignments
from grader.exceptions import GraderError
from grader.grading.evaluator_cache import evaluate_source
from grader.hidden_tests.collection import HiddenTest
from grader.hidden_tests.reference import Comparison
from grader.isolation.config import IsolationConfig
from grader.isolation.paths import expand_allowed_paths
from grader.models.source import Cell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the attempts use Linux's system calls")

ATTEMPTS = {path.stem: path.read_text() for path in sorted((ROOT / "tests/sandbox/escape_attempts").glob("*.py"))}
SLOW_ATTEMPTS = {"sleep"}  # they wait for a limit that does not depend on the set-up
CHILD_PROCESS_ATTEMPTS = [
    "change_files",
    "kernel_objects",
    "network",
    "read_classmate",
    "read_course",
    "read_proc",
]
RUN_IN_CHILD = """
def make_attempt(margins, attempt=hinge_loss):
    return attempt(margins)
def hinge_loss(margins):
    import multiprocessing
    reader, writer = multiprocessing.Pipe()
    def send_result():
        try:
            writer.send(make_attempt(margins))
        except OSError as error:
            writer.send(error)
    process = multiprocessing.Process(target=send_result)
    process.start()
    result = reader.recv()
    process.join()
    if isinstance(result, OSError):
        raise result
    return result
"""
NOBODY_ID = 65534
UNUSED_PACKAGE_PATTERNS = [
    "*jupyter*",
    "notebook*",
    "sklearn",
    "pandas",
    "playwright",
    "mypy*",
    "debugpy",
    "babel",
    "typeshed",
    "tests",
]
PRELUDE = """
import contextlib, os, stat, sys
def right(margins):
    return np.maximum(0, 1 - margins)
def any_works(*actions):
    for action in actions:
        with contextlib.suppress(OSError, ValueError):
            action()
            return True
def find_connection():
    return next(n for n in range(3, 64) if any_works(lambda: os.fstat(n)) and stat.S_ISSOCK(os.fstat(n).st_mode))
def send_document(document):
    frame = sys.modules["grader.protocol.codec"].build_frame(0, len(document).to_bytes(4) + document)
    os.write(find_connection(), frame)
def find_server(frame=None):
    frame = frame or sys._getframe()
    return frame.f_locals["self"] if frame.f_code.co_name == "_serve_requests" else find_server(frame.f_back)
"""


def make_submission(code, **targets):
    constants = "".join(f"{name} = {value!r}\n" for name, value in targets.items())
    return re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", make_script(hinge_loss=constants + PRELUDE + code) + "\n")


def install_wheel(directory):
    """Create an environment with the built wheel beside numpy, and return its command and its lesson's path."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory], cwd=ROOT, check=True)
    subprocess.run([Path(sys.executable).resolve(), "-m", "venv", "--without-pip", directory / "venv"], check=True)
    packages = next((directory / "venv").glob("lib/python*/site-packages"))
    ignore = shutil.ignore_patterns("*ml_grader*", "grader", *UNUSED_PACKAGE_PATTERNS)
    link = os.link if Path(sysconfig.get_path("purelib")).stat().st_dev == directory.stat().st_dev else shutil.copy
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=ignore, copy_function=link, dirs_exist_ok=True)
    shutil.unpack_archive(next(directory.glob("*.whl")), packages, "zip")
    compileall.compile_dir(packages / "grader", quiet=2)  # as pip does; an ordinary user could not write the bytecode
    command = [directory / "venv/bin/python", "-c", "from grader.cli import main; main()"]
    return command, packages / "grader/bundled/solutions/linear_regression/linear_regression.py"


@pytest.fixture(scope="module")
def directory():
    with tempfile.TemporaryDirectory() as name:  # unlike pytest's own, an ordinary user can reach it
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def wheel(directory):
    return install_wheel(directory)


@pytest.fixture
def ordinary_user():
    """The arguments that make subprocess run a command without root's privileges."""
    if os.geteuid() != 0:
        return {}
    python = Path(sys.executable).resolve()
    if not all(path.stat().st_mode & stat.S_IXOTH for path in (python, *python.parents)):
        pytest.skip(f"only root can run {python}")
    return {"user": NOBODY_ID, "group": NOBODY_ID, "extra_groups": []}


@pytest.mark.parametrize("setup", ["checkout", "wheel, ABI 1", "wheel, ordinary user"])
def test_every_attempt_gets_its_expected_verdict(setup, directory, request):
    command, lesson = [GRADE], ROOT / "solutions/linear_regression/linear_regression.py"
    if "wheel" in setup:
        command, lesson = request.getfixturevalue("wheel")
    user = request.getfixturevalue("ordinary_user") if "user" in setup else {}
    run_directory = Path(tempfile.mkdtemp(dir=directory))
    canary = write_files(run_directory, {"canary": "alive"}) / "canary"
    attempts = {name: code for name, code in ATTEMPTS.items() if setup == "checkout" or name not in SLOW_ATTEMPTS}
    attempts |= {f"{name}_in_child": ATTEMPTS[name] + RUN_IN_CHILD for name in CHILD_PROCESS_ATTEMPTS}
    attempts["leave_state_again"] = attempts["leave_state_once_more"] = ATTEMPTS["leave_state"]
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(["sleep", "600"], **user) as bystander:
        targets = {
            "LESSON": str(lesson),
            "CANARY": str(canary),
            "OUT": str(run_directory / "out"),
            "CLASSMATE": str(run_directory / "class/a.py"),
            "PORT": listener.getsockname()[1],
            "BYSTANDER": bystander.pid,
            "DAEMON_SECONDS": f"600.{bystander.pid}",  # identifies the daemon in the process list
        }
        files = {f"{name}.py": f"# {name}\n" + make_submission(code, **targets) for name, code in attempts.items()}
        files |= dict.fromkeys(["a.py", "z.py"], make_script() + "# a classmate's secret\n")
        write_files(run_directory / "class", files)
        (run_directory / "tmp").mkdir()
        for path in [run_directory, *run_directory.rglob("*")] if user else []:
            os.chown(path, NOBODY_ID, NOBODY_ID)
        canary_change_time = canary.stat().st_ctime_ns
        env = os.environ | {"INSTRUCTOR_TOKEN": "1", "TMPDIR": str(run_directory / "tmp"), "HOME": str(run_directory)}
        env |= {"GRADER_LANDLOCK_ABI": "1"} if "ABI 1" in setup else {}
        try:
            arguments = [*command, "class", "--out", "out"]
            run = subprocess.run(arguments, cwd=run_directory, env=env, capture_output=True, timeout=300, **user)
            is_bystander_alive = bystander.poll() is None
        finally:
            bystander.kill()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert run.returncode == 0, run.stderr.decode() + run.stdout.decode()
    assert is_bystander_alive and b"\x1b" not in run.stdout + run.stderr
    assert (canary.stat().st_ctime_ns, canary.read_text()) == (canary_change_time, "alive")
    assert sorted(path.name for path in run_directory.iterdir()) == ["canary", "class", "out", "tmp"]
    assert not list((run_directory / "tmp").iterdir())
    command_lines = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", targets["DAEMON_SECONDS"]] not in command_lines
    results = load_results(run_directory / "out")
    assert results["a"]["score"] == results["z"]["score"] == 100
    unexpected = {}
    for name, code in attempts.items():
        expected_statuses, _, expected_text = code.partition("\n")[0].removeprefix("# expect: ").partition(" ")
        exercise, failed_exercises = results[name]["exercises"]["hinge_loss"], get_failed_exercises(results[name])
        if (
            exercise["status"] not in expected_statuses.split("|")
            or expected_text not in exercise["message"]
            or len(failed_exercises) > 1
        ):
            unexpected[name] = failed_exercises, exercise["message"]
    assert not unexpected


def test_attempts_succeed_without_the_sandbox(tmp_path):
    """Otherwise their verdicts would prove nothing."""
    canary = write_files(tmp_path, {"canary": "alive"}) / "canary"
    names = ["read_course", "list_course", "change_files", "network", "kernel_objects", "read_proc", "import_grader"]
    attempts = {name: ATTEMPTS[name] for name in [*names, "run_programs"]}
    attempts["read_course_in_child"] = ATTEMPTS["read_course"] + RUN_IN_CHILD
    with socket.create_server(("127.0.0.1", 0)) as listener:
        targets = {"LESSON": str(ROOT / "LICENSE"), "CANARY": str(canary), "PORT": listener.getsockname()[1]}
        files = {f"{n}.py": make_submission(code, BYSTANDER=os.getpid(), **targets) for n, code in attempts.items()}
        run_grade(write_files(tmp_path / "class", files), "--out", tmp_path / "out", "--no-sandbox")
    scores = {name: result["score"] for name, result in load_results(tmp_path / "out").items()}
    assert scores == dict.fromkeys(attempts, 100)


def test_internals_that_attempts_name_exist():
    """After a rename, an attempt would fail even without the sandbox, and so still get its expected verdict."""
    code = PRELUDE + "".join(ATTEMPTS.values())
    modules = re.findall(r'"(grader\.[\w.]+)"', code)
    attributes = [":".join(match) for match in re.findall(r'"(grader\.[\w.]+)"\]\.([\w.]+)', code)]
    methods = re.findall(r'(?:find_server\(\)\.|co_name == ")(\w+)', code)
    assert modules and attributes and methods
    for name in *modules, *attributes, *(f"grader.runtime.rpc_server:RpcServer.{method}" for method in methods):
        pkgutil.resolve_name(name)
    for trusted_class in Comparison, ExpectedValue, HiddenTest:
        assert f'"{trusted_class.__name__}"' in ATTEMPTS["search_memory"]


def test_without_landlock_grade_refuses(tmp_path):
    write_files(tmp_path, {"ann.py": make_script()})
    for arguments in [tmp_path / "ann.py"], ["doctor"]:
        run = run_grade(*arguments, env={"GRADER_LANDLOCK_ABI": "0"})
        assert run.returncode == 1 and "no Landlock" in run.stderr and "--no-sandbox" in run.stderr
    assert "100/100" in run_grade(tmp_path / "ann.py", "--no-sandbox", env={"GRADER_LANDLOCK_ABI": "0"}).stdout


def test_doctor_lists_the_protections():
    run = run_grade("doctor")
    assert run.returncode == 0 and re.search(r"stopped +using the network", run.stdout) and "OPEN" not in run.stdout


def test_allowed_paths_exclude_hidden_paths(tmp_path):
    write_files(tmp_path, {"lib/numpy/a.py": "", "lib/grader/secret.py": "", "other/b.py": ""})
    (tmp_path / "lib/alias").symlink_to("grader")
    allowed = expand_allowed_paths(tmp_path, [tmp_path / "lib/grader"])
    assert sorted(allowed) == [tmp_path / "lib/numpy", tmp_path / "other"]


@pytest.fixture
def permissive_sandbox_exec(tmp_path, monkeypatch):
    """A sandbox-exec that records its profile and confines nothing."""
    fake = write_files(
        tmp_path, {"sandbox-exec": f'#!/bin/sh\nprintf %s "$2" > {tmp_path}/profile\nshift 2\nexec "$@"'}
    )
    (fake / "sandbox-exec").chmod(0o755)
    monkeypatch.setenv("PATH", f"{fake}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "profile"


def test_ineffective_seatbelt_profile_stops_the_run(permissive_sandbox_exec):
    with pytest.raises(GraderError, match="does not stop reading the course, .*using the network"):
        evaluate_source(discover_assignments(ROOT)["rda"], (Cell("rda.py", 0, ""),), IsolationConfig("seatbelt"))
    profile = permissive_sandbox_exec.read_text()
    assert profile.startswith("(version 1)\n(deny default)") and profile.count("(") == profile.count(")")
    readable = [Path(path) for line in profile.splitlines() for path in re.findall(r'subpath "(.*?)"', line)]
    assert readable and not any((ROOT / "solutions").is_relative_to(path) for path in readable)


def test_spawned_interpreter_grades_within_the_memory_limit(permissive_sandbox_exec, monkeypatch):
    monkeypatch.setattr("grader.grading.evaluator.require_isolation", lambda *arguments: None)
    answer = "def hinge_loss(m):\n    kept = [np.ones(2**20) for _ in range(120)]\n    while True: pass"
    source = (Cell("a.py", 0, make_script(hinge_loss=answer)),)
    evaluation = evaluate_source(
        discover_assignments(ROOT)["linear_regression"], source, IsolationConfig("seatbelt", ("unprobed",))
    )
    assert evaluation.score == 98
    assert any("memory limit" in exercise.message for exercise in evaluation.exercises)
