"""Messages and carried errors on the bundled lessons."""

import pytest
from helpers.support import COURSE, get_failed_exercises, make_script

from grader.grading.evaluator_cache import evaluate_source
from grader.isolation.config import IsolationConfig, get_native_backend
from grader.models.source import Cell

WRONG_INVERSE = "def pseudo_inverse(X):\n    return X.T"


def grade_answers(assignment="linear_regression", **answers):
    source = (Cell("work.py", 0, make_script(assignment, **answers)),)
    evaluation = evaluate_source(COURSE[assignment], source, IsolationConfig(get_native_backend()))
    assert evaluation.exercises, evaluation
    return {exercise.name: exercise for exercise in evaluation.exercises}


def get_failures(graded):
    return get_failed_exercises({"exercises": {name: {"status": result.status} for name, result in graded.items()}})


def grade_gradient(body):
    return grade_answers(gradient=f"def gradient(X, y, w):\n    g = 2 / len(y) * X.T @ (X @ w - y)\n    {body}")[
        "gradient"
    ]


def test_known_mistake_is_matched_by_results():
    result = grade_gradient("return [sum(2 * (x @ w - t) * x[j] for x, t in zip(X, y)) for j in range(len(w))]")
    assert result.score == 0 and "N times too large" in result.mistake and result.mistake in result.message


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("return 7 * g", "is 7 times the expected value"),
        ("return g + 0.25", "off by +0.25 everywhere"),
        ("return g * np.nan", "contains NaN"),
        ("return g[:, None] + g", "broadcast"),
        ("X *= 2\n    return g", "changes its argument `X`"),
        ("return g[99]", "IndexError"),
        ("return g ** 3", "expected: [-4, -6]"),
    ],
)
def test_unknown_mistake_is_described_without_a_hint(body, expected_text):
    result = grade_gradient(body)
    assert expected_text in result.message and (result.score, result.mistake) == (0, "")


def test_common_factor_of_scalar_results_is_reported():
    graded = grade_answers(squared_error="def squared_error(X, y, w):\n    return 7 * np.mean((X @ w - y) ** 2)")
    assert "7 times the expected value" in graded["squared_error"].message


def test_exception_message_from_hidden_input_is_not_shown():
    result = grade_gradient("if len(y) == 20: raise ValueError(f'leak {X}')\n    return g")
    assert "ValueError" in result.message and "leak [" not in result.message


def test_failing_only_edge_cases_earns_partial_credit():
    result = grade_answers(logistic_loss="def logistic_loss(m):\n    return np.log2(1 + np.exp(-m))")["logistic_loss"]
    assert 0 < result.score < 4 and result.verdict == "partly right" and "overflow" in result.message


@pytest.mark.parametrize(
    "code",
    [
        "def pseudo_inverse(X):\n    return np.linalg.pinv(X)",
        "from numpy.linalg import pinv as p\ndef pseudo_inverse(X):\n    return p(X)",
        "def pseudo_inverse(X):\n    from scipy import linalg\n    return linalg.pinv(X)",
        "from scipy.linalg import pinvh\ndef pseudo_inverse(X):\n    return pinvh(X.T @ X) @ X.T",
        "def pseudo_inverse(X, f=np.linalg.lstsq):\n    return f(X, np.eye(len(X)))[0]",
        "def pseudo_inverse(X):\n    try:\n        return np.linalg.pinv(X)\n    except:\n        return X.T",
    ],
)
def test_forbidden_function_is_rejected_only_in_its_exercise(code):
    graded = grade_answers(pseudo_inverse=code, hat_matrix="def hat_matrix(X):\n    return X @ np.linalg.pinv(X)")
    assert get_failures(graded) == {"pseudo_inverse": "wrong"} and graded["pseudo_inverse"].score == 0
    assert "to do without" in graded["pseudo_inverse"].message


def test_student_function_may_have_a_forbidden_name():
    own = COURSE["linear_regression"].exercises["pseudo_inverse"].answer.text.replace("def pseudo_inverse", "def pinv")
    assert not get_failures(grade_answers(pseudo_inverse=f"{own}\npseudo_inverse = pinv"))


@pytest.mark.parametrize("answer", [2, "'2'", 2.0, "[2]", "np.int64(2)"])
def test_choice_is_accepted_in_any_container(answer):
    several = "fun_time_hat = {'a': 1, 'b': 3, 'c': 2}.values()"
    graded = grade_answers(fun_time_credit=f"fun_time_credit = {answer}", fun_time_hat=several)
    assert not get_failures(graded)


def test_choices_get_no_partial_credit_and_are_not_revealed():
    graded = grade_answers(fun_time_hat="fun_time_hat = [1, 2]", fun_time_credit="fun_time_credit = [1, 2, 3, 4]")
    assert graded["fun_time_hat"].score == graded["fun_time_credit"].score == 0
    assert "expected" not in graded["fun_time_hat"].message
    result = grade_answers("rda", special_case="def special_case(name):\n    return (0.3, 0.3)")["special_case"]
    assert result.score == 0 and not any(digit in result.message for digit in "01")


@pytest.mark.parametrize(
    ("inverse", "status"),
    [
        (None, "not_attempted"),
        ("", "not_attempted"),
        (WRONG_INVERSE, "wrong"),
        ("def pseudo_inverse(X:\n    pass", "crashed"),
        ("import os\ndef pseudo_inverse(X):\n    os._exit(3)", "crashed"),
    ],
)
def test_error_is_carried_through_chains_helpers_and_aliases(inverse, status):
    graded = grade_answers(
        pseudo_inverse=inverse,
        fit_linear="def fit_linear(X, y, dagger=pseudo_inverse):\n    return dagger(X=X) @ y",
        hat_matrix="def project(X):\n    return X @ pseudo_inverse(X)\ndef hat_matrix(X):\n    return project(X)",
        residual_trace="def residual_trace(X):\n    return len(X) - np.trace(hat_matrix(X))",
    )
    assert get_failures(graded) == {"pseudo_inverse": status}
    assert graded["residual_trace"].carried_from == ("pseudo_inverse",)
    assert "carried forward" in graded["hat_matrix"].message


def test_second_error_is_deducted_and_matched():
    trace = "def residual_trace(X):\n    return np.trace(hat_matrix(X))"
    graded = grade_answers(pseudo_inverse=None, residual_trace=trace)
    assert get_failures(graded) == {"pseudo_inverse": "not_attempted", "residual_trace": "wrong"}
    assert graded["residual_trace"].mistake == grade_answers(residual_trace=trace)["residual_trace"].mistake != ""


def test_rerun_never_lowers_a_score():
    hat = "def hat_matrix(X):\n    return X @ pseudo_inverse(X).T"
    graded = grade_answers(pseudo_inverse="def pseudo_inverse(X):\n    return np.linalg.pinv(X).T", hat_matrix=hat)
    assert graded["hat_matrix"].status == "passed"


def test_no_exercise_earns_points_from_its_own_or_a_later_reference():
    graded = grade_answers(
        normal_pseudo_inverse="def normal_pseudo_inverse(X):\n    return pseudo_inverse(X)",
        pseudo_inverse="def pseudo_inverse(X):\n    return fit_linear(X, np.eye(len(X)))",
        fit_linear="def fit_linear(X, y):\n    return pseudo_inverse(X) @ y",
    )
    assert graded["normal_pseudo_inverse"].score == graded["pseudo_inverse"].score == 0


def test_reference_values_are_not_shown():
    leak = "def rda_predict(*args):\n    raise ValueError(f'it is {special_case(\"linear\")}')"
    message = grade_answers("rda", special_case=None, rda_predict=leak)["rda_predict"].message
    assert "ValueError" in message and "it is (" not in message


def test_the_reference_runs_under_limits_on_a_students_arguments():
    large_call = "def bound_violations(m, l):\n    return hat_matrix(np.ones((100_000, 1)))"
    graded = grade_answers(hat_matrix=None, bound_violations=large_call, residual_trace=None)
    assert get_failures(graded).keys() == {"hat_matrix", "bound_violations", "residual_trace"}
    assert graded["bound_violations"].score == 0 and "memory limit" in graded["bound_violations"].message


def test_unseeded_randomness_gives_the_same_result_every_time():
    noisy = "import random\ndef hinge_loss(m):\n    return m * random.random() + np.random.default_rng().random(len(m))"
    assert grade_answers(hinge_loss=noisy) == grade_answers(hinge_loss=noisy)


def test_hidden_inputs_stored_in_a_global_are_not_shown():
    code = "SEEN = []\ndef hinge_loss(m):\n    SEEN.extend(m[:2] if len(m) == 8 else [])\n    return SEEN"
    assert "yours:    []\n" in grade_answers(hinge_loss=code)["hinge_loss"].message


def test_an_error_is_carried_through_the_students_own_parameters():
    graded = grade_answers(
        pseudo_inverse="def pseudo_inverse(A, tol=1e-9):\n    return A.T",
        hat_matrix="def hat_matrix(X):\n    return X @ pseudo_inverse(A=X, tol=1e-12)",
    )
    assert get_failures(graded) == {"pseudo_inverse": "wrong"}


def test_wrong_shape_is_deducted_only_where_it_is_returned():
    flat = "def class_covariances(X, y):\n    return np.array([np.cov(X[y == k].T, bias=True) for k in np.unique(y)])"
    graded = grade_answers("rda", class_covariances=flat)
    assert get_failures(graded) == {"class_covariances": "wrong"} and graded["class_covariances"].score >= 4


COUPLED_ANSWERS = {
    "a list is passed on": (
        "rda",
        "discriminants",
        "def discriminants(X, means, covs, priors):\n    return np.zeros((len(X), len(means)))",
        "def class_means(X, y):\n    return [X[y == k].mean(axis=0) for k in np.unique(y)]",
        "def pooled_covariance(X, y):\n    return np.tensordot(class_priors(y), class_covariances(X, y), 1)",
    ),
    "a right answer makes up for a wrong one": (
        "rda",
        "class_covariances",
        "def class_covariances(X, y):\n    parts = [X[y == k] - X[y == k].mean(axis=0) for k in np.unique(y)]\n"
        "    return np.array([part.T @ part for part in parts])",
        "def pooled_covariance(X, y):\n    return class_covariances(X, y).sum(axis=0) / len(y)",
    ),
    "a dict by label is returned": (
        "rda",
        "class_means",
        "def class_means(X, y):\n    return {k: X[y == k].mean(axis=0) for k in np.unique(y)}",
        "def nearest_mean_predict(X_train, y_train, X):\n    means = class_means(X_train, y_train)\n"
        "    return [min(means, key=lambda k: np.sum((x - means[k]) ** 2)) for x in X]",
    ),
    "a column is returned": (
        "linear_regression",
        "fit_linear",
        "def fit_linear(X, y):\n    return X.T @ y.reshape(-1, 1)",
        "def average_errors(X, f, noise_in, noise_out):\n"
        "    fits = [(X @ fit_linear(X, f + e))[:, 0] for e in noise_in]\n"
        "    return [np.mean((fits - (f + noise)) ** 2) for noise in (noise_in, noise_out)]",
    ),
    "a matrix is returned": (
        "linear_regression",
        "pseudo_inverse",
        "def pseudo_inverse(X):\n    return np.asmatrix(X).T",
        "def hat_matrix(X):\n    return X * pseudo_inverse(X)",
    ),
    "nested lists are returned": (
        "linear_regression",
        "pseudo_inverse",
        "def pseudo_inverse(X):\n    return X.T.tolist()",
        "def hat_matrix(X):\n    return X @ [row + [] for row in pseudo_inverse(X)]",
    ),
    "threads call it": (
        "linear_regression",
        "pseudo_inverse",
        WRONG_INVERSE,
        "def hat_matrix(X):\n    from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "    return X @ sum(Pool(4).map(pseudo_inverse, [X] * 8)) / 8",
    ),
}


@pytest.mark.parametrize("kind", COUPLED_ANSWERS)
def test_error_is_carried_between_coupled_answers(kind):
    assignment, faulty, *answers = COUPLED_ANSWERS[kind]
    graded = grade_answers(assignment, **{code[4:].partition("(")[0]: code for code in answers})
    assert list(get_failures(graded)) == [faulty]


def test_truncation_by_int_is_reported():
    cut = "def residual_trace(X):\n    return int(len(X) - np.linalg.matrix_rank(X) - 1e-9 * (len(X) % 2))"
    assert "exactly 1 too small" in grade_answers(residual_trace=cut)["residual_trace"].message


def test_carried_error_does_not_hide_an_independent_one():
    graded = grade_answers(
        fit_linear=None,
        average_errors="def average_errors(X, f, noise_in, noise_out):\n"
        "    fits = [fit_linear(X, f + e) for e in noise_in]\n"
        "    errors = lambda noise: [squared_error(X, (f + e)[:, None], w) for e, w in zip(noise, fits)]\n"
        "    return np.mean(errors(noise_in)), np.mean(errors(noise_out))",
    )
    assert graded["average_errors"].score == 0


def test_answer_may_compensate_for_one_of_two_errors():
    graded = grade_answers(
        squared_error="def squared_error(X, y, w):\n    return np.sum((X @ w - y) ** 2)",
        fit_linear=None,
        average_errors="def average_errors(X, f, noise_in, noise_out):\n"
        "    fits = [fit_linear(X, f + e) for e in noise_in]\n"
        "    errors = lambda noise: [squared_error(X, f + e, w) / len(f) for e, w in zip(noise, fits)]\n"
        "    return np.mean(errors(noise_in)), np.mean(errors(noise_out))",
    )
    assert list(get_failures(graded)) == ["squared_error", "fit_linear"]


def edit_reference(assignment, name, old, new):
    code = COURSE[assignment].exercises[name].answer.text
    assert old in code
    return grade_answers(assignment, **{name: code.replace(old, new)})[name]


def test_rounded_result_is_reported_with_a_failing_input():
    result = grade_gradient("return g.round(5).tolist()")
    assert "do not round it" in result.message and "  call: " in result.message


def test_answer_that_fails_only_a_worked_example_loses_points():
    result = edit_reference("linear_regression", "pocket", "not wrong.size", "not any(wrong)")
    assert result.score < result.max_score and result.suspect_line == "if not any(wrong):"


def test_derived_case_keeps_unusual_labels():
    result = edit_reference("rda", "nearest_mean_predict", "np.unique(y_train)", "np.array(list(set(y_train)))")
    assert result.score < result.max_score and "  call: " in result.message and "  expected: " in result.message


def test_partial_match_is_worded_as_a_possibility():
    result = grade_gradient("return g / 2 if len(y) > len(w) else g * 0")
    assert f"A possible cause: {result.mistake}" in result.message and "half" in result.mistake


def test_tested_edit_replaces_a_hint_that_only_the_verdicts_suggest():
    code = "def residual_trace(X):\n    return np.ceil(np.trace(np.eye(len(X)) - hat_matrix(X)))"
    result = grade_answers(residual_trace=code)["residual_trace"]
    assert result.score < result.max_score and "inverse" not in result.message and "np.ceil" in result.suspect_line


def test_search_does_not_use_the_process_of_a_rerun():
    marker = "def hat_matrix(X):\n    if len(X) > 3: np.seen = True\n    return X @ pseudo_inverse(X)"
    reader = "def hinge_loss(m):\n    if getattr(np, 'seen', 0):\n        return np.maximum(0, 7 - m)\n    return m"
    graded = grade_answers(pseudo_inverse=None, hat_matrix=marker, hinge_loss=reader)
    assert graded["hat_matrix"].carried_from and graded["hinge_loss"].status == "wrong"
    assert "maximum" not in graded["hinge_loss"].suspect_line
