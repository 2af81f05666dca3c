"""An instructor's own assignment: the ridge example, the scaffold, and the error message for each invalid course."""

import subprocess
import sys

import pytest
from click.testing import CliRunner
from helpers.ridge_course import EXAMPLE, NO_INTERCEPT, PENALISED, RIDGE, RIGHT, code, make_edited_course, replace_text
from helpers.support import get_failed_exercises, load_results, run_grade, write_files

from grader.cli import main
from grader.course.assignment import read_directory


def run_verify(course):
    """Run `grade verify` in this process, so that the slow imports happen once."""
    return CliRunner().invoke(main, ["verify", "--course", str(course)], catch_exceptions=False)


def run_visible_tests(directory):
    return subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=directory, capture_output=True, text=True).stdout


def test_example_course_verifies():
    run = run_grade("verify", "--course", EXAMPLE)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "earns 10 and the stub 0. Mistakes that lose points and get their own hints: 4." in run.stdout


def test_example_handout_is_current_and_checks_answers(tmp_path):
    assert run_grade("release", tmp_path, "--course", EXAMPLE).returncode == 0
    assert read_directory(tmp_path) == read_directory(EXAMPLE / "exercises"), f"Run `grade build --course {EXAMPLE}`."
    assert "0 of 3 look good" in run_visible_tests(tmp_path / "ridge")
    (tmp_path / "ridge" / "ridge.py").write_text(RIGHT)
    assert "3 of 3 look good" in run_visible_tests(tmp_path / "ridge")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ridge")
    answers = {
        "right.py": RIGHT,
        "untouched.py": (EXAMPLE / "exercises/ridge/ridge.py").read_text(),
        "no_intercept.py": NO_INTERCEPT,
        "penalised.py": code(PENALISED),
        "no_validation.py": replace_text(RIGHT, "alpha < 0", "False"),
        "renamed.py": replace_text(RIGHT, "self.w", "self.weights"),
        "ignores_alpha.py": replace_text(RIGHT, "Ridge(alpha).fit", "Ridge().fit"),
    }
    run = run_grade(write_files(directory / "class", answers), "--course", EXAMPLE, "--out", directory / "out")
    assert run.returncode == 0, run.stdout + run.stderr
    return load_results(directory / "out")


def test_example_submissions_get_expected_scores(results):
    scores = {student: result["score"] for student, result in results.items()}
    assert scores == {
        "right": 10,
        "untouched": 0,
        "no_intercept": 7,
        "penalised": 6,
        "no_validation": 9,
        "renamed": 9,
        "ignores_alpha": 7,
    }


def test_incorrect_class_is_carried_forward(results):
    for student in "no_intercept", "penalised":
        assert get_failed_exercises(results[student]) == {"Ridge": "wrong"}
        assert results[student]["exercises"]["holdout_error"]["carried_from"] == ["Ridge"]
    assert results["penalised"]["exercises"]["Ridge"]["mistake"] == PENALISED.hint


def test_scikit_learn_estimator_is_usable_in_sandbox(tmp_path):
    lesson = """# %%
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
# %% points=1
def train(X, label):
    ### BEGIN SOLUTION
    print(label.__name__)
    centres = KMeans(2, random_state=0).fit(X).cluster_centers_
    return RandomForestClassifier(9, n_jobs=-1, bootstrap=False).fit(centres, list(map(label, centres)))
    ### END SOLUTION
# %% check
check("train", Case(use=lambda train: train([[0], [1], [9]], lambda x: int(x[0] > 5)).predict([[8]]), gives=[1]))
"""
    test = """import pytest
@pytest.mark.exercise("train", points=1)
def test_train(student):
    assert list(student.train([[0], [1], [9]], lambda x: int(x[0] > 5)).predict([[0], [9]])) == [0, 1]
"""
    files = {"hw.py": lesson, "test_hw.py": test, "settings.toml": 'packages = ["numpy", "sklearn"]\nseconds = 30'}
    write_files(tmp_path / "solutions/hw", files)
    run = run_grade(tmp_path / "solutions/hw/hw.py", "--course", tmp_path)
    assert run.stdout.startswith("hw: 1/1"), run.stdout + run.stderr


def test_feedback_names_missing_exception(results):
    assert "should raise ValueError" in results["no_validation"]["exercises"]["Ridge"]["message"]


def test_feedback_names_missing_attribute(results):
    message = results["renamed"]["exercises"]["Ridge"]["message"]
    assert "'w'" in message or "`w`" in message


def test_untouched_handout_is_not_attempted(results):
    assert get_failed_exercises(results["untouched"]) == dict.fromkeys(RIDGE.exercises, "not_attempted")


def test_scaffolded_assignment_verifies_builds_and_grades(tmp_path):
    course = ["--course", tmp_path / "course"]
    for command in ["new", "first"], ["verify"], ["build"]:
        assert run_grade(*command, *course).returncode == 0
    assert "0 of 1 look good" in run_visible_tests(tmp_path / "course/exercises/first")
    write_files(tmp_path, {"ann.py": "def absolute_error(p, y):\n    return abs(p - y).mean()\n"})
    assert "ann, first: 10/10" in run_grade(tmp_path / "ann.py", *course).stdout
    for name, expected_message in ("first", "already exists"), ("week-1", "a name that Python can import"):
        run = run_grade("new", name, *course)
        assert (run.returncode, expected_message in run.stderr) == (2, True)


def test_student_test_opens_data_by_relative_path(tmp_path):
    load_statement = 'X, y = np.loadtxt("data/rents.csv", delimiter=",", skiprows=1)[:, :-1],'
    run = run_verify(make_edited_course(tmp_path, "test_ridge.py", "X, y = RENTS[:, :-1],", load_statement))
    assert run.exit_code == 0, run.output


# The file, its text before and after the edit, and what the message must say besides the file's name.
INVALID_EDITS = {
    "lesson without points": ("ridge.py", "# %% points=2", "# %%", "`# %% points=N`"),
    "test without points": ("test_ridge.py", '"load_rents", points=2', '"load_rents"', "points=N"),
    "points that do not add up": ("ridge.py", "points=5", "points=6", '@pytest.mark.exercise("Ridge", points=N)'),
    "test for no exercise": ("test_ridge.py", 'exercise("load_rents"', 'exercise("load"', "Correct the name"),
    "test that does not load": ("test_ridge.py", "import pytest", "import pytest)", "SyntaxError"),
    "result that cannot cross": ("test_ridge.py", ".fit(X, y).predict(X[:3] + 1)", ".fit(X, y)", "use="),
    "wrong reference": ("ridge.py", "X @ self.w + self.b", "X @ self.w", "the reference `Ridge` fails its example"),
    "crashing reference": ("ridge.py", "table[:, -1]", "tabel[:, -1]", "'tabel' is not defined"),
    "syntax error in an answer": ("ridge.py", "if alpha < 0:", "if alpha < 0", "SyntaxError"),
    "syntax error in a demo": ("ridge.py", "in (0, 10, 1000):", "in (0, 10, 1000)", "SyntaxError"),
    "no check cell": ("ridge.py", 'check("load_rents"', 'print("load_rents"', 'calls `check("load_rents", ...)`'),
    "unclosed solution": ("ridge.py", "-1]\n    ### END SOLUTION", "-1]", "### END SOLUTION"),
    "unknown setting": ("settings.toml", "seconds", "timeout", "It may set packages, seconds, megabytes"),
    "settings that are not TOML": ("settings.toml", "seconds =", "seconds:", "It may set packages"),
    "package that is not installed": ("settings.toml", '"numpy"', '"numpy", "not_installed"', "not_installed"),
    "mistake without a hint": ("mistakes.py", "# You lose the first flat:", "pass  #", "hint as a comment"),
    "mistake that no test catches": ("mistakes.py", "skiprows=2", "skiprows=1", "Add a hidden case"),
}


@pytest.mark.parametrize(("file", "old", "new", "expected_message"), INVALID_EDITS.values(), ids=INVALID_EDITS)
def test_verify_reports_path_and_suggestion_for_invalid_course(tmp_path, file, old, new, expected_message):
    run = run_verify(make_edited_course(tmp_path, file, old, new))
    assert run.exit_code == 1, run.output
    assert f"solutions/ridge/{file}" in run.output
    assert expected_message in run.output
    assert "Traceback" not in run.output


def test_crashing_hidden_test_gives_null_score(tmp_path):
    crashing_assertion = "assert len(model.w) == 3 or undefined_name"
    course = make_edited_course(
        tmp_path / "course", "test_ridge.py", "assert np.allclose(model.w, 0, atol=1e-3)", crashing_assertion
    )
    answers = {"ann.py": RIGHT, "bob.py": replace_text(RIGHT, "return self\n", "self.w = self.w[:2]; return self\n")}
    run = run_grade(write_files(tmp_path / "class", answers), "--course", course, "--out", tmp_path / "out")
    ann, bob = load_results(tmp_path / "out").values()
    assert run.returncode == 1
    assert (ann["score"], bob["score"], bob["status"]) == (10, None, "grader_error")
    assert "test_ridge.py: test_a_huge_penalty crashed: NameError" in run.stdout


def test_new_copies_bundled_lesson(tmp_path):
    def run_new(*arguments):
        return CliRunner().invoke(main, ["new", *arguments, "--course", str(tmp_path)])

    assert run_new("hw1", "--from", "linear_regression").exit_code == 0
    assert run_new("hw2", "--from", "hw1").exit_code == 0
    assert "Choose one of: linear_regression, rda, hw1, hw2" in run_new("hw3", "--from", "absent").output
    assert {"hw2.py", "test_hw2.py", "mistakes.py"} <= read_directory(tmp_path / "solutions/hw2").keys()
    run = run_grade(tmp_path / "solutions/hw2/hw2.py", "--course", tmp_path)
    assert "hw2: 100/100" in run.stdout, run.stdout + run.stderr


def test_verify_notes_hidden_test_region_and_unexposed_mistake(tmp_path):
    region = "### BEGIN HIDDEN TESTS\nassert Ridge\n### END HIDDEN TESTS\ndef mean_excess"
    course = make_edited_course(tmp_path, "ridge.py", "def mean_excess", region)
    with (course / "solutions/ridge/mistakes.py").open("a") as file:
        file.write('\n# %% mistake\n# Use held_out.\nedit("holdout_error", "y[-held_out:]", "y[-1:]")\n')
    run = run_verify(course)
    assert run.exit_code == 0, run.output
    assert "neither handed out nor run" in run.output and "`holdout_error` passes every worked example" in run.output


def test_verify_reports_module_that_is_not_handed_out(tmp_path):
    course = make_edited_course(tmp_path, "ridge.py", "import numpy as np", "import numpy as np\nimport utilities")
    run = run_verify(write_files(course, {"solutions/ridge/utilities.py": "SCALE = 1"}))
    assert run.exit_code == 1 and 'Add `modules = ["utilities"]`' in run.output
