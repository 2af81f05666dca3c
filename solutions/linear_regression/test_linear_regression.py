"""Hidden tests for the lesson on linear regression."""

import numpy as np
import pytest

from grader.checks import Case


def design(rng, n, d):
    """A well-conditioned n×(d+1) matrix whose first column is ones."""
    while True:
        X = np.column_stack([np.ones(n), rng.normal(size=(n, d))])
        if np.linalg.cond(X) < 20:
            return X


def dependent_designs(rng):
    """Matrices with dependent columns, each with its rank.

    The features are small multiples of 1/256, so each dependence is exact and the column of ones dominates. The
    singular values that should be zero then stay far below eps·s_max, which is the tightest cutoff in any library
    (`scipy.linalg.lstsq`), whichever BLAS does the rounding.
    """

    def features(n):
        return np.ones(n), *rng.choice([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5], size=(2, n)) / 256

    ones, a, b = features(7)
    yield np.column_stack([ones, a, b, a]), 3
    ones, a, b = features(11)
    yield np.column_stack([ones, a, b, a - b, 2 * b]), 3
    ones, a, b = features(6)
    yield np.column_stack([ones, a, ones / 64]), 2
    ones, a, b = features(9)
    yield np.column_stack([ones, a, b, np.zeros(9)]), 3


def regression_cases(rng, shapes):
    return [Case(design(rng, n, d), rng.normal(size=n), rng.normal(size=d + 1)) for n, d in shapes]


def labelled(rng, n, d, noise):
    """Continuous inputs, with labels from a linear rule that `noise` blurs."""
    X = design(rng, n, d)
    return X, np.sign(X @ np.r_[0.3, rng.normal(size=d)] + noise * rng.normal(size=n))


def whole_numbers(rng, n, d):
    """Inputs on a small grid, with random labels. Margins on them are exact, so zeros and ties are too."""
    return np.column_stack([np.ones(n), rng.integers(-2, 3, size=(n, d))]), rng.choice([-1.0, 1.0], size=n)


def margin_cases(seed):
    rng = np.random.default_rng(seed)
    fixed = np.array([1.0, -3.5, 0.0, 6.0, -1.0, 0.75, -0.25, 1.25])
    return [Case(fixed), Case(rng.normal(scale=2, size=12)), Case(rng.uniform(-8, 8, size=5)), Case(np.array([0.3]))]


@pytest.mark.exercise("add_bias", points=2)
def test_add_bias(compare):
    """matrices of several shapes"""
    rng = np.random.default_rng(1)
    cases = [Case(rng.normal(size=shape)) for shape in [(5, 2), (3, 3), (4, 1), (1, 4)]]
    compare([*cases, Case(design(rng, 6, 2))])


@pytest.mark.exercise("fun_time_credit", points=2)
def test_fun_time_credit(compare):
    """the choice of feature"""
    compare()


@pytest.mark.exercise("squared_error", points=4)
def test_squared_error(compare):
    """data sets of several sizes"""
    compare(regression_cases(np.random.default_rng(2), [(7, 2), (20, 4), (5, 1), (4, 3), (1, 2)]))


@pytest.mark.exercise("quadratic_form", points=4)
def test_quadratic_form(compare):
    """data sets of several sizes"""
    rng = np.random.default_rng(3)
    compare([Case(design(rng, n, d), rng.normal(size=n)) for n, d in [(7, 2), (15, 4), (5, 1), (4, 3)]])


@pytest.mark.exercise("gradient", points=7)
def test_gradient(compare):
    """ordinary data, with more points than weights"""
    compare(regression_cases(np.random.default_rng(4), [(7, 2), (20, 4), (5, 1), (11, 3)]))


@pytest.mark.exercise("gradient", points=3)
def test_gradient_with_few_points(compare):
    """data with no more points than weights"""
    compare(regression_cases(np.random.default_rng(5), [(4, 3), (3, 5), (1, 2)]))


@pytest.mark.exercise("normal_pseudo_inverse", points=5)
def test_normal_pseudo_inverse(compare):
    """tall and square matrices with independent columns"""
    rng = np.random.default_rng(6)
    compare([Case(design(rng, n, d)) for n, d in [(7, 2), (12, 4), (5, 1), (4, 3)]])


@pytest.mark.exercise("pseudo_inverse", points=4)
def test_pseudo_inverse(compare):
    """tall and square matrices with independent columns"""
    rng = np.random.default_rng(7)
    cases = [Case(design(rng, n, d)) for n, d in [(7, 2), (12, 4), (4, 3)]]
    compare([*cases, Case(rng.normal(size=(5, 2)))])


@pytest.mark.exercise("pseudo_inverse", points=4)
def test_pseudo_inverse_without_full_column_rank(compare):
    """wide matrices, dependent rows or columns, and all zeros"""
    rng = np.random.default_rng(8)
    repeated, combined, _, unused = (X for X, _ in dependent_designs(rng))
    matrices = [design(rng, 3, 4), design(rng, 1, 3), repeated, combined.T, unused, np.zeros((4, 2))]
    compare([Case(X) for X in matrices])


@pytest.mark.exercise("pseudo_inverse", points=2)
def test_pseudo_inverse_at_any_scale(compare):
    """tiny or huge matrices, and singular values of very different sizes"""
    rng = np.random.default_rng(9)
    repeated, combined, *_ = (X for X, _ in dependent_designs(rng))
    # One entry in each row and column: the singular values are exact, and each is far from the cutoff.
    spread = np.array([[0, 3e-12, 0], [0, 0, 0], [-1, 0, 0], [0, 0, 1e-20]])
    matrices = [1e-30 * design(rng, 6, 2), 1e30 * design(rng, 5, 3), 2.0**-90 * repeated, 2.0**90 * combined]
    compare([Case(X) for X in [*matrices, spread, 1e8 * spread]])


@pytest.mark.exercise("fit_linear", points=3)
def test_fit_linear(compare):
    """data with independent columns"""
    rng = np.random.default_rng(10)
    compare([Case(design(rng, n, d), rng.normal(size=n)) for n, d in [(8, 2), (20, 4), (5, 1), (4, 3)]])


@pytest.mark.exercise("fit_linear", points=2)
def test_fit_linear_with_many_minimisers(compare):
    """dependent columns, or more columns than rows"""
    rng = np.random.default_rng(11)
    matrices = [*(X for X, _ in dependent_designs(rng)), design(rng, 3, 4)]
    compare([Case(X, rng.normal(size=len(X))) for X in matrices])


@pytest.mark.exercise("fun_time_prediction", points=2)
def test_fun_time_prediction(compare):
    """the choice of formula"""
    compare()


@pytest.mark.exercise("hat_matrix", points=4)
def test_hat_matrix(compare):
    """matrices with independent columns"""
    rng = np.random.default_rng(12)
    compare([Case(design(rng, n, d)) for n, d in [(6, 2), (12, 4), (5, 1), (3, 2)]])


@pytest.mark.exercise("hat_matrix", points=2)
def test_hat_matrix_with_dependent_columns(compare):
    """dependent columns, or more columns than rows"""
    rng = np.random.default_rng(13)
    compare([*(Case(X) for X, _ in dependent_designs(rng)), Case(design(rng, 3, 4))])


@pytest.mark.exercise("residual_trace", points=5)
def test_residual_trace(compare):
    """matrices with independent columns"""
    rng = np.random.default_rng(14)
    shapes = [(7, 2), (16, 4), (9, 1), (13, 3), (12, 5), (4, 3)]
    compare([Case(design(rng, n, d), gives=n - d - 1) for n, d in shapes])


@pytest.mark.exercise("residual_trace", points=3)
def test_residual_trace_with_dependent_columns(compare):
    """dependent columns, or more columns than rows"""
    rng = np.random.default_rng(15)
    compare([*(Case(X, gives=len(X) - rank) for X, rank in dependent_designs(rng)), Case(design(rng, 3, 4), gives=0)])


@pytest.mark.exercise("fun_time_hat", points=4)
def test_fun_time_hat(compare):
    """the choice of statements"""
    compare()


@pytest.mark.exercise("expected_errors", points=4)
def test_expected_errors(compare):
    """several sizes and noise levels"""
    compare([Case(13, 3, 0.3), Case(100, 10, 2.5), Case(6, 4, 9.0), Case(1000, 1, 1e-4)])


def trial_cases(rng, shapes, curvature):
    cases = []
    for n, d, trials in shapes:
        X = design(rng, n, d)
        f = X @ rng.normal(size=d + 1) + curvature * X[:, 1] ** 2
        cases.append(Case(X, f, *rng.normal(scale=0.7, size=(2, trials, n))))
    return cases


@pytest.mark.exercise("average_errors", points=4)
def test_average_errors(compare):
    """linear targets"""
    compare(trial_cases(np.random.default_rng(16), [(8, 2, 3), (5, 1, 5), (6, 3, 7), (9, 2, 1)], curvature=0))


@pytest.mark.exercise("average_errors", points=2)
def test_average_errors_with_a_curved_target(compare):
    """targets that are not linear"""
    compare(trial_cases(np.random.default_rng(17), [(8, 1, 3), (10, 2, 4), (6, 1, 2)], curvature=1.5))


@pytest.mark.exercise("zero_one_error", points=3)
def test_zero_one_error(compare):
    """data with no point on the boundary"""
    rng = np.random.default_rng(18)
    cases = [Case(*labelled(rng, n, d, noise=1), rng.normal(size=d + 1)) for n, d in [(11, 2), (25, 4), (7, 1)]]
    X, w = design(rng, 9, 3), rng.normal(size=4)
    # Only the sign of a margin matters, however small it is.
    compare([*cases, Case(X, np.sign(X @ w), 1e-4 * w), Case(X, -np.sign(X @ w), w)])


@pytest.mark.exercise("zero_one_error", points=1)
def test_zero_one_error_on_the_boundary(compare):
    """margins of exactly zero"""
    rng = np.random.default_rng(19)
    shapes_and_weights = [((13, 1), [1.0, -1.0]), ((17, 2), [0.0, 1.0, 1.0]), ((7, 2), [0.0, 0.0, 0.0])]
    compare([Case(*whole_numbers(rng, *shape), np.array(w)) for shape, w in shapes_and_weights])


@pytest.mark.exercise("squared_loss", points=2)
def test_squared_loss(compare):
    """margins of both signs"""
    compare(margin_cases(20))


@pytest.mark.exercise("exponential_loss", points=2)
def test_exponential_loss(compare):
    """margins of both signs"""
    compare(margin_cases(21))


@pytest.mark.exercise("hinge_loss", points=2)
def test_hinge_loss(compare):
    """margins of both signs"""
    compare(margin_cases(22))


@pytest.mark.exercise("logistic_loss", points=2)
def test_logistic_loss(compare):
    """margins of ordinary size"""
    compare(margin_cases(23))


@pytest.mark.exercise("logistic_loss", points=2)
def test_logistic_loss_without_overflow(compare):
    """huge margins"""
    vectors = [[-1000.0, -2.0, 0.5, 900.0], [1200.0, -800.0, -40.0, 3.0], [-50000.0, 50000.0, -750.0]]
    compare([Case(np.array(margins)) for margins in vectors])


@pytest.mark.exercise("bound_violations", points=2)
def test_bound_violations(compare):
    """losses above and below the 0/1 error"""
    rng = np.random.default_rng(24)
    margins = rng.uniform(-2, 2, size=14)
    compare(
        [
            Case(margins, np.exp(-margins) / 3),
            Case(rng.normal(size=16), rng.uniform(-1, 2, size=16)),
            Case(np.array([0.05, -0.05, 1.5, -2.5, -0.7, 0.4]), np.array([0.02, 0.98, -0.02, 1.02, -0.5, 1.5])),
            Case(margins, np.exp(-margins)),
        ]
    )


@pytest.mark.exercise("bound_violations", points=1)
def test_bound_violations_on_the_edge(compare):
    """margins of exactly zero, and losses that equal the 0/1 error"""
    margins = np.array([2.0, 0.0, -0.5, 1.0, -1.0, 0.5, 0.0, -3.0])
    losses = [np.maximum(0, -margins), np.maximum(0, 1 - margins), np.array([0, 1, 1, -0.5, 0.25, 0, 0.75, 1])]
    compare([Case(margins, values) for values in losses])


@pytest.mark.exercise("fun_time_bounds", points=4)
def test_fun_time_bounds(compare):
    """the choice of losses"""
    compare()


def walk(seed, n, d, noise, updates):
    rng = np.random.default_rng(seed)
    return Case(*labelled(rng, n, d, noise), rng.normal(size=d + 1), updates)


def grid_walk(seed, n, d, updates, start):
    return Case(*whole_numbers(np.random.default_rng(seed), n, d), np.array(start, dtype=float), updates)


@pytest.mark.exercise("pocket", points=5)
def test_pocket(compare):
    """ordinary data, separable or not"""
    # In each walk a single weight vector has the fewest errors, so the rule for ties plays no part.
    compare(
        [
            walk(53, 20, 2, noise=1, updates=15),  # the best weights come midway, after a setback
            walk(61, 25, 3, noise=1, updates=6),  # they come with the last update
            walk(216, 15, 2, noise=1, updates=5),  # one more update would find better ones
            walk(218, 12, 2, noise=0, updates=40),  # the walk stops early
            walk(225, 15, 1, noise=1, updates=4),  # nothing beats w0
            walk(1, 10, 2, noise=1, updates=0),
        ]
    )


@pytest.mark.exercise("pocket", points=1)
def test_pocket_with_ties(compare):
    """several weight vectors with the fewest errors"""
    compare([walk(228, 8, 2, 1, updates=20), walk(229, 10, 1, 1, updates=15), walk(235, 7, 2, 1, updates=12)])


@pytest.mark.exercise("pocket", points=1)
def test_pocket_with_zero_margins(compare):
    """margins of exactly zero, as with w0 = 0"""
    # Here too a single weight vector has the fewest errors.
    compare(
        [
            grid_walk(236, 9, 2, 8, [0, 0, 0]),
            grid_walk(240, 12, 3, 10, [0, 0, 0, 0]),
            grid_walk(248, 10, 2, 8, [1, -1, 0]),
        ]
    )
