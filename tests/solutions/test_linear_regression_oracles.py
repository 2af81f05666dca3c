"""The reference answers for `linear_regression`, against independent oracles."""

import doctest
import itertools
import math
import runpy
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LinearRegression

HIDDEN_TESTS = Path(__file__).parents[2] / "solutions" / "linear_regression" / "test_linear_regression.py"

quick = settings(derandomize=True, deadline=None, max_examples=30, database=None)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@pytest.fixture(scope="module")
def lesson(reference):
    return reference("linear_regression")


@pytest.fixture(scope="module")
def hidden():
    return runpy.run_path(str(HIDDEN_TESTS))


@st.composite
def problems(draw):
    """(X, y, w), where X has a column of ones and clearly more rows than columns."""
    rng, d = draw(generators), draw(st.integers(1, 5))
    n = draw(st.integers(d + 4, 25))
    return np.column_stack([np.ones(n), rng.normal(size=(n, d))]), rng.normal(size=n), rng.normal(size=d + 1)


@st.composite
def matrices(draw):
    """(X, rank), of any shape and rank, with nonzero singular values between 0.5 and 5."""
    rng, rows, columns = draw(generators), draw(st.integers(1, 9)), draw(st.integers(1, 9))
    rank = draw(st.integers(0, min(rows, columns)))
    left, right = (np.linalg.qr(rng.normal(size=(size, size)))[0][:, :rank] for size in (rows, columns))
    return left * rng.uniform(0.5, 5, size=rank) @ right.T, rank


def test_worked_examples_in_the_docstrings(lesson):
    functions = [item for item in vars(lesson).values() if getattr(item, "__globals__", None) is vars(lesson)]
    examples = [
        doctest.DocTestParser().get_doctest(function.__doc__ or "", dict(vars(lesson)), function.__name__, None, 0)
        for function in functions
    ]
    results = {test.name: doctest.DocTestRunner(verbose=False).run(test) for test in examples if test.examples}
    assert len(results) == 18
    assert not [name for name, result in results.items() if result.failed]


@quick
@given(problems())
def test_error_and_its_quadratic_form(lesson, problem):
    X, y, w = problem
    error = metrics.mean_squared_error(y, w[0] + X[:, 1:] @ w[1:])
    A, b, c = lesson.quadratic_form(X, y)
    assert_allclose(lesson.add_bias(X[:, 1:]), X)
    assert_allclose(lesson.squared_error(X, y, w), error)
    assert_allclose((w @ A @ w - 2 * w @ b + c) / len(y), error)


@quick
@given(problems())
def test_gradient_matches_finite_differences(lesson, problem):
    X, y, w = problem
    steps = 1e-4 * np.eye(len(w))
    slopes = [(lesson.squared_error(X, y, w + step) - lesson.squared_error(X, y, w - step)) / 2e-4 for step in steps]
    assert_allclose(lesson.gradient(X, y, w), slopes, atol=1e-8)


@quick
@given(problems())
def test_fit_matches_the_libraries(lesson, problem):
    X, y, _ = problem
    model = LinearRegression().fit(X[:, 1:], y)
    w = lesson.fit_linear(X, y)
    assert_allclose(w, [model.intercept_, *model.coef_], atol=1e-9)
    assert_allclose(lesson.gradient(X, y, w), 0, atol=1e-9)
    assert_allclose(lesson.normal_pseudo_inverse(X), np.linalg.pinv(X), atol=1e-9)


@quick
@given(matrices(), st.sampled_from([2.0**-300, 2.0**-40, 1.0, 2.0**40, 2.0**300]))
def test_pseudo_inverse_meets_the_penrose_conditions_at_any_scale(lesson, matrix, scale):
    X, _ = matrix
    P = scale * lesson.pseudo_inverse(scale * X)
    for left, right in [(X @ P @ X, X), (P @ X @ P, P), (X @ P, (X @ P).T), (P @ X, (P @ X).T)]:
        assert_allclose(left, right, atol=1e-10)
    assert_allclose(P, np.linalg.pinv(X, rtol=None), atol=1e-10)


@pytest.mark.parametrize("shape", [(8, 2), (2, 8)])
@pytest.mark.parametrize(("multiple", "rank"), [(7, 1), (8, 1), (9, 2)])
def test_pseudo_inverse_cuts_off_exactly_where_it_says(lesson, shape, multiple, rank):
    X = scipy.linalg.diagsvd([4, 4 * multiple * np.finfo(float).eps], *shape)
    assert np.count_nonzero(lesson.pseudo_inverse(X)) == np.count_nonzero(np.linalg.pinv(X, rtol=None)) == rank


@quick
@given(matrices(), generators)
def test_fit_is_the_shortest_minimiser(lesson, matrix, rng):
    X, _ = matrix
    y = rng.normal(size=len(X))
    assert_allclose(lesson.fit_linear(X, y), np.linalg.lstsq(X, y)[0], atol=1e-10)


@quick
@given(matrices())
def test_hat_matrix_projects_onto_the_columns(lesson, matrix):
    X, rank = matrix
    basis = scipy.linalg.orth(X)
    assert_allclose(lesson.hat_matrix(X), basis @ basis.T, atol=1e-10)
    assert_allclose(lesson.residual_trace(X), len(X) - rank, atol=1e-10)


@pytest.mark.parametrize(("n", "d", "variance"), [(8, 1, 4.0), (20, 5, 0.25)])
def test_learning_curve_matches_monte_carlo(lesson, n, d, variance):
    rng = np.random.default_rng(0)
    X = lesson.add_bias(rng.normal(size=(n, d)))
    noise = math.sqrt(3 * variance) * rng.uniform(-1, 1, size=(2, 2000, n))  # the formulas need no Gaussian
    simulated = lesson.average_errors(X, X @ rng.normal(size=d + 1), *noise)
    assert_allclose(simulated, lesson.expected_errors(n, d, variance), rtol=0.03)


@quick
@given(problems(), generators)
def test_average_errors_match_scikit_learn(lesson, problem, rng):
    X, f, _ = problem
    noise = rng.normal(size=(2, 3, len(f)))
    fitted = LinearRegression().fit(X[:, 1:], (f + noise[0]).T).predict(X[:, 1:])
    errors = [metrics.mean_squared_error((f + part).T, fitted) for part in noise]
    assert_allclose(lesson.average_errors(X, f, *noise), errors)


def test_the_figure_quoted_for_new_gaussian_inputs():
    rng = np.random.default_rng(0)
    X = np.concatenate([np.ones((5000, 20, 1)), rng.normal(size=(5000, 20, 5))], axis=2)
    # With unit noise and standard inputs, E_out is 1 plus the squared distance from the true weights.
    misses = np.linalg.pinv(X) @ rng.normal(size=(5000, 20, 1))
    assert_allclose(1 + np.mean(np.sum(misses**2, axis=1)), 1.454, atol=0.02)


@quick
@given(problems())
def test_classification_errors_match_scikit_learn(lesson, problem):
    X, y, w = problem
    y = np.r_[-1, 1, np.sign(y[2:])]
    scores = X @ w
    assert_allclose(lesson.zero_one_error(X, y, w), metrics.zero_one_loss(y, np.sign(scores)))
    assert_allclose(lesson.squared_loss(y * scores).mean(), metrics.mean_squared_error(y, scores))
    assert_allclose(lesson.hinge_loss(y * scores).mean(), metrics.hinge_loss(y, scores))


@quick
@given(st.floats(-5000, 5000))
def test_losses_match_decimal_arithmetic(lesson, margin):
    exact = (1 + Decimal(-margin).exp()).ln() / Decimal(2).ln()
    assert_allclose(lesson.logistic_loss(np.array([margin])), float(exact), atol=1e-20)
    assert_allclose(lesson.exponential_loss(np.array([margin / 10])), float(Decimal(-margin / 10).exp()))


def test_fun_time_bounds_by_search(lesson):
    m = np.arange(-3000, 3001) / 1000
    options = [
        lesson.exponential_loss(m),
        np.log1p(np.exp(-m)),
        lesson.hinge_loss(m),
        np.maximum(0, -m),
        lesson.logistic_loss(m),
        lesson.squared_loss(m),
    ]
    violations = [lesson.bound_violations(m, losses) for losses in options]
    assert {number for number, found in enumerate(violations, 1) if not len(found)} == set(lesson.fun_time_bounds)
    assert m[violations[1]].tolist() == [value for value in m if -0.5413 < value <= 0]


def test_fun_time_hat_by_search(lesson, hidden):
    rng = np.random.default_rng(0)
    true = {1, 2, 3, 4, 5}
    for X in [hidden["design"](rng, 6, 2), *(X for X, _ in hidden["dependent_designs"](rng))]:
        H = lesson.hat_matrix(X)
        rest = np.eye(len(X)) - H
        statements = [
            np.allclose(H, H.T),
            np.allclose(H @ H, H),
            np.allclose(rest @ rest, rest),
            np.linalg.matrix_rank(H, tol=1e-8) == len(X),
            np.isclose(np.trace(H), X.shape[1]),
        ]
        true &= {number for number, holds in enumerate(statements, 1) if holds}
    assert true == set(lesson.fun_time_hat)


def perceptron_walk(X, y, w):
    """The weights that the perceptron visits, each with its number of errors, in plain Python."""
    while True:
        wrong = [n for n in range(len(y)) if y[n] * math.fsum(X[n] * w) <= 0]
        yield list(w), len(wrong)
        if not wrong:
            return
        w = [weight + y[wrong[0]] * x for weight, x in zip(w, X[wrong[0]], strict=True)]


@quick
@given(problems(), st.integers(0, 30), st.booleans())
def test_pocket_keeps_the_first_best_of_the_walk(lesson, problem, updates, whole_numbers):
    X, y, w0 = problem
    X, y, w0 = (X.round(), np.sign(y), w0.round()) if whole_numbers else (X, np.sign(y), w0)
    best, _ = min(itertools.islice(perceptron_walk(X, y, w0), updates + 1), key=lambda visit: visit[1])
    assert lesson.pocket(X, y, w0, updates).tolist() == best


def cases_of(test):
    cases = []
    test(cases.extend)
    return cases


@pytest.mark.parametrize("name", ["test_pocket", "test_pocket_with_zero_margins"])
def test_only_the_hidden_test_for_ties_has_ties(hidden, name):
    for case in cases_of(hidden[name]):
        X, y, w0, updates = case.args
        errors = [count for _, count in itertools.islice(perceptron_walk(X, y, w0), updates + 1)]
        assert errors.count(min(errors)) == 1


@pytest.mark.parametrize(
    "name",
    [
        "test_pseudo_inverse_without_full_column_rank",
        "test_pseudo_inverse_at_any_scale",
        "test_fit_linear_with_many_minimisers",
        "test_hat_matrix_with_dependent_columns",
        "test_residual_trace_with_dependent_columns",
    ],
)
def test_rounding_does_not_decide_the_rank_of_a_hidden_case(lesson, hidden, name):
    eps = np.finfo(float).eps
    for case in cases_of(hidden[name]):
        X = case.args[0]
        identity, expected = np.eye(len(X)), lesson.pseudo_inverse(X)
        for inverse in [
            np.linalg.pinv(X),
            np.linalg.pinv(X, rtol=None),
            scipy.linalg.pinv(X),
            np.linalg.lstsq(X, identity)[0],
            scipy.linalg.lstsq(X, identity)[0],
        ]:
            assert_allclose(inverse, expected, rtol=0, atol=1e-10 * np.abs(expected).max())
        # Reordering the rows changes the rounding, as another BLAS would.
        rng = np.random.default_rng(0)
        s = np.linalg.svd([rng.permutation(X) for _ in range(50)], compute_uv=False)
        assert np.all((s <= eps / 4 * s[:, :1]) | (s > 1000 * eps * s[:, :1]))
