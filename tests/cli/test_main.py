import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from helpers.support import GRADE, ROOT, load_results, make_script, run_grade, write_files

from grader.cli import main

EXAMPLES = ROOT / "examples" / "submissions"


def test_example_class_gets_documented_scores(tmp_path):
    run = run_grade(EXAMPLES, cwd=tmp_path)
    assert run.returncode == 0
    with (tmp_path / "grades/grades.csv").open(encoding="utf-8-sig") as sheet:
        rows = list(csv.reader(sheet))
    assert [row[:5] for row in rows] == [
        ["student", "assignment", "score", "max_score", "status"],
        ["ada", "linear_regression", "100", "100", "graded"],
        ["ada", "rda", "100", "100", "graded"],
        ["ben", "linear_regression", "76", "100", "graded"],
        ["ben", "rda", "93", "100", "graded"],
        ["chen", "linear_regression", "86", "100", "graded"],
        ["dara", "linear_regression", "89", "100", "graded"],
    ]
    assert json.loads((tmp_path / "grades/results.json").read_text())["format"] == 1
    assert "N times too large" in (tmp_path / "grades/feedback/ben/linear_regression.html").read_text()
    assert "dara, linear_regression: Has a syntax error." in run.stdout.partition("Needs attention")[2]


def test_results_of_format_1_are_readable(tmp_path):
    stored = {"student": "ann", "assignment": "linear_regression", "score": 90, "max_score": 100, "status": "graded"}
    write_files(tmp_path, {"class/ann.py": make_script(), "class/bob.py": make_script()})
    write_files(tmp_path, {"grades/results.json": {"format": 1, "submissions": [stored | {"exercises": []}]}})
    assert "ann, linear_regression: 90 -> 100 (+10)" in run_grade("class", cwd=tmp_path).stdout


def test_single_file_prints_feedback_without_writing(tmp_path):
    run = run_grade(EXAMPLES / "ben/linear_regression.py", cwd=tmp_path)
    assert run.returncode == 0 and "76/100" in run.stdout and "N times too large" in run.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "no such file or directory"),
        (["empty"], "holds no submissions"),
        (["empty", "--course", "empty"], "holds no assignment"),
        (["empty", "--out", "empty"], "another --out"),
        (["relase", "empty"], "Did you mean `grade release`?"),
        (["release", ROOT], "holds the solutions"),
        (["empty", "--column", "HW1"], "Add --gradebook"),
        (["verify", "svm"], "no assignment svm"),
    ],
)
def test_invalid_arguments_give_one_error_line(arguments, words, tmp_path):
    (tmp_path / "empty").mkdir()
    run = run_grade(*arguments, cwd=tmp_path)
    assert run.returncode == 2 and words in run.stderr and run.stderr.count("\n") == 1


def test_unrelated_output_files_are_not_overwritten(tmp_path):
    mine = "student,add,reason\nann,1,neat"
    write_files(tmp_path, {"class/ann.py": make_script(), "class/bob.py": make_script(), "grades.csv": mine})
    assert "would overwrite your grades.csv" in run_grade("class", "--out", ".", cwd=tmp_path).stderr
    (tmp_path / ".lock").touch()  # as in a folder that an earlier run wrote to
    assert run_grade("class", "--out", ".", "--adjustments", "grades.csv", cwd=tmp_path).returncode == 2
    assert (tmp_path / "grades.csv").read_text() == mine


def test_second_assignment_archives_earlier_results(tmp_path):
    write_files(
        tmp_path, {"hw1/ann.py": make_script(), "hw1/bob.py": make_script(), "hw2/ann/rda.py": make_script("rda")}
    )
    run_grade("hw1", cwd=tmp_path)
    first = (tmp_path / "grades/grades.csv").read_bytes()
    assert "are kept as grades/earlier-1-*" in run_grade("hw2", cwd=tmp_path).stdout
    assert "are kept as grades/earlier-2-*" in run_grade("hw1", cwd=tmp_path).stdout
    assert (tmp_path / "grades/earlier-1-grades.csv").read_bytes() == first


def test_assignment_option_selects_one_assignment(tmp_path):
    write_files(tmp_path, {"class/ann/linear_regression.py": make_script(), "class/ann/rda.py": make_script("rda")})
    assert run_grade("class", "--assignment", "rda", cwd=tmp_path).returncode == 0
    assert [r["assignment"] for r in json.loads((tmp_path / "grades/results.json").read_text())["submissions"]] == [
        "rda"
    ]


def test_output_directory_is_not_discovered_as_a_student(tmp_path):
    write_files(tmp_path, {"ann/rda.py": make_script("rda"), "bob/rda.py": make_script("rda")})
    run_grade(".", cwd=tmp_path)
    assert run_grade(".", "--out", "again", cwd=tmp_path).returncode == 0
    assert list(load_results(tmp_path / "again")) == ["ann", "bob"]


def test_invalid_reference_stops_the_run(tmp_path):
    shutil.copytree(ROOT / "solutions", tmp_path / "course/solutions")
    lesson = tmp_path / "course/solutions/linear_regression/linear_regression.py"
    lesson.write_text(
        lesson.read_text().replace("    ### BEGIN SOLUTION\n", "    ### BEGIN SOLUTION\n    return X\n", 1)
    )
    run = run_grade(EXAMPLES, "--course", "course", cwd=tmp_path)
    assert run.returncode == 1 and "the reference `add_bias` fails" in run.stderr
    assert not (tmp_path / "grades/grades.csv").exists()


def test_student_names_are_escaped_and_distinct(tmp_path):
    names = ["=1+1", "a,b", "王小明", "<b>x", "a\x1b[2Jb", "a?b", "a*b"]
    write_files(tmp_path, {f"class/{name}/linear_regression.py": make_script() + "import yaml" for name in names})
    run = run_grade("class", cwd=tmp_path, env={"LC_ALL": "C"})
    assert run.returncode == 0 and "\x1b" not in run.stdout, run.stderr
    assert len(load_results(tmp_path / "grades")) == len(list(tmp_path.glob("grades/feedback/*/*.html"))) == len(names)
    assert "\n'=1+1," in (tmp_path / "grades/grades.csv").read_text()


def test_help_fits_a_screen_and_imports_no_heavy_library():
    program = "import sys; from grader.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    *text, modules = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert len(text) <= 24 and not {"numpy", "pytest", "nbgrader"} & set(modules.split())


def test_version_and_completion():
    assert run_grade("--version").stdout.startswith("grade, version 0.")

    def complete(words):
        env = {"_GRADE_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return run_grade(env=env).stdout.split()

    assert complete("grade ver") == ["plain,verify"]
    assert complete("grade subm") == ["file,subm"]
    assert complete("grade submissions --jo") == ["plain,--jobs"]


def test_closed_pipe_prints_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([GRADE, EXAMPLES / "ada/rda.py"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.stderr == b""


def test_windows_error_suggests_wsl(monkeypatch):
    runner = CliRunner()
    monkeypatch.setattr("grader.cli.group.sys", type("sys", (), {"platform": "win32"}))
    result = runner.invoke(main, ["submissions"])
    assert result.exit_code == 1 and "WSL" in result.stderr


def test_options_may_precede_the_command_name():
    run = run_grade("--course", ROOT / "examples/ridge-course", "verify")
    assert run.returncode == 0 and run.stdout.startswith("ridge: the reference earns 10")


def test_verbose_adds_the_traceback(tmp_path):
    quiet, verbose = (run_grade("missing", *options, cwd=tmp_path).stderr for options in ([], ["--verbose"]))
    assert "Traceback" not in quiet and "discover_submissions" in verbose and verbose.endswith(quiet)
