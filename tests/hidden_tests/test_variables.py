"""Exercises that are variables, in the pandas and scikit-learn example."""

import pytest
from helpers.lessons import grade_edits, write_course
from helpers.support import ROOT, get_failed_exercises, run_grade

from grader.course.assignment import read_directory

EXAMPLE = ROOT / "examples" / "analysis-course"
FIT = "model = LinearRegression().fit(X_train, y_train)"
LAST_CELL = "def plot_predictions"
EDITS = {
    "a_refits": [(FIT, "model = LinearRegression()\nmodel.fit(X_test, y_test)")],
    "wrong_model": [(FIT, "model = LinearRegression(fit_intercept=False).fit(X_train, y_train)")],
    "filled": [(".dropna()", ".fillna(0)")],
    "text_dates": [(", parse_dates=True", "")],
    "wrong_split": [("random_state=0", "random_state=1")],
    "doubled": [('days["rentals"].std()', 'days["rentals"].std() * 2')],
    "two_errors": [(".dropna()", ".fillna(0)"), ('["rentals"].std()', '["rentals"].var()')],
    "wrong_entry": [('mean_rentals="mean"', 'mean_rentals="max"')],
    "wrong_label": [("day_count=", "days=")],
    "reordered": [('day_count="size", mean_rentals="mean"', 'mean_rentals="mean", day_count="size"')],
    "scratch_column": [(LAST_CELL, f'# %%\ndays["scratch"] = 1\nrentals_sd = 0\n{LAST_CELL}')],
    "no_labels": [('axes.set(xlabel="Actual rentals", ylabel="Predicted rentals")', "")],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return grade_edits(EXAMPLE, EDITS, tmp_path_factory.mktemp("grades"))


@pytest.mark.parametrize(
    ("student", "failed_exercises"),
    [
        ("right", []),
        ("reordered", []),
        ("scratch_column", []),
        ("filled", ["days"]),
        ("text_dates", ["days"]),
        ("wrong_split", ["split"]),
        ("a_refits", ["model"]),
        ("wrong_model", ["model"]),
        ("two_errors", ["days", "rentals_sd"]),
    ],
)
def test_each_error_is_charged_once(results, student, failed_exercises):
    assert get_failed_exercises(results[student]) == dict.fromkeys(failed_exercises, "wrong")


def test_carried_error_is_recorded(results):
    assert results["wrong_model"]["exercises"]["holdout_rmse"]["carried_from"] == ["model"]


@pytest.mark.parametrize(
    ("student", "exercise", "message"),
    [
        ("wrong_entry", "summarize_weather", "in row 'sunny', column 'mean_rentals'"),
        ("wrong_label", "summarize_weather", "should have the columns ['day_count', 'mean_rentals']"),
        ("filled", "days", "has 120 rows, but should have 114"),
        ("no_labels", "plot_predictions", "Label both axes."),
    ],
)
def test_feedback_names_the_difference(results, student, exercise, message):
    assert message in results[student]["exercises"][exercise]["message"]


def test_feedback_on_a_variable_reveals_no_number(results):
    message = results["doubled"]["exercises"]["rentals_sd"]["message"]
    assert "not the expected value" in message and not any(map(str.isdigit, message))


def test_example_is_verified():
    run = run_grade("verify", "--course", EXAMPLE)
    assert run.returncode == 0 and "Right answers with full marks: 1." in run.stdout, run.stdout + run.stderr


def test_handout_is_current(tmp_path):
    run_grade("release", tmp_path, "--course", EXAMPLE)
    assert read_directory(tmp_path) == read_directory(EXAMPLE / "exercises"), f"Run `grade build --course {EXAMPLE}`."


def test_variables_with_examples_seeds_and_data_paths_are_verified(tmp_path):
    lesson = """
        # %%
        import numpy as np
        from grader.checks import Case, check
        # %% points=1
        ### BEGIN SOLUTION
        age_sd = float(np.std([20, 25]))
        ### END SOLUTION
        # %% check
        check("age_sd", Case(like=1.0))
        # %% points=1
        ### BEGIN SOLUTION
        np.random.seed(3)
        noise = np.random.rand(2)
        ### END SOLUTION
        # %% check
        check("noise")
        # %% points=1
        def pick_line(path, rng):
            ### BEGIN SOLUTION
            return str(rng.choice(path.read_text().split()))
            ### END SOLUTION
        # %% check
        from pathlib import Path
        check("pick_line", Case(Path("data/lines.txt"), np.random.default_rng(0), like=""))
    """
    hidden_tests = """
        from pathlib import Path
        import numpy as np
        import pytest
        from grader.checks import Case

        @pytest.mark.exercise("age_sd", points=1)
        def test_age_sd(student):
            assert student.age_sd == 2.5

        @pytest.mark.exercise("noise", points=1)
        def test_noise(compare):
            compare()

        @pytest.mark.exercise("pick_line", points=1)
        def test_pick_line(compare):
            compare([Case(Path(__file__).parent / "data/lines.txt", np.random.default_rng(seed)) for seed in range(5)])
    """
    course = write_course(tmp_path, lesson, hidden_tests, files={"data/lines.txt": "a\nb\nc\n"})
    run = run_grade("verify", "--course", course)
    assert "the reference earns 3 and the stub 0" in run.stdout, run.stdout + run.stderr


def test_library_of_an_argument_is_imported_before_each_submission_starts(tmp_path):
    lesson = """
        # %%
        import pandas as pd
        from grader.checks import Case, check
        # %% points=1
        def count_rows(frame):
            ### BEGIN SOLUTION
            return len(frame)
            ### END SOLUTION
        # %% check
        check("count_rows", Case(pd.DataFrame({"a": [1, 2]}), gives=2))
    """
    hidden_tests = """
        import pandas as pd
        import pytest
        from grader.checks import Case

        @pytest.mark.exercise("count_rows", points=1)
        def test_count_rows(compare):
            compare([Case(pd.DataFrame({"a": range(100_000)}))])
    """
    course = write_course(tmp_path / "course", lesson, hidden_tests, 'packages = ["pandas"]')
    probe = "import sys\nWAS_LOADED = any(name.endswith('.core.frame') for name in sys.modules)"
    edits = {"probe": [("import pandas as pd", probe), ("len(frame)", "len(frame) * WAS_LOADED")]}
    assert grade_edits(course, edits, tmp_path)["probe"]["score"] == 1
