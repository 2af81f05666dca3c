"""Hidden tests for the `rda` lesson.

Only the tests about labels use labels other than 0..K-1, so that one wrong assumption costs one test per exercise.
The seeds of the prediction tests separate the known mistakes and leave no near-ties: tests/test_rda_oracles.py checks
the margins.
"""

import numpy as np
import pytest

from grader.checks import Case


def sample(seed, sizes, d, labels=None):
    """Shuffled, overlapping classes, each with its own mean and covariance, on features of unequal scale."""
    rng = np.random.default_rng(seed)
    shapes = np.eye(d) + 0.5 * rng.normal(size=(len(sizes), d, d))
    X = np.vstack([rng.normal(size=(n, d)) @ A + rng.normal(size=d) for n, A in zip(sizes, shapes, strict=True)])
    y = np.repeat(labels or range(len(sizes)), sizes)
    order = rng.permutation(len(y))
    return X[order] * np.linspace(0.7, 2.5, d), y[order]


def queried(seed, sizes, d, labels=None, m=40):
    """A sample and m new points. Each lies between two training points, so many are near a boundary."""
    X, y = sample(seed, sizes, d, labels)
    rng = np.random.default_rng([seed, 1])
    first, second = X[rng.integers(len(X), size=(2, m))]
    return X, y, first + rng.uniform(0.2, 0.8, size=(m, 1)) * (second - first)


def mirrored(centres, labels):
    """Classes in mirror-image pairs, with identity covariances: the first pair ties exactly at the origin."""
    means = np.array([sign * np.array(centre) for centre in centres for sign in (1.0, -1.0)])
    X = np.vstack(means[:, None] + [[1, 1], [1, -1], [-1, 1], [-1, -1]])
    return X, np.repeat(labels, 4), np.vstack([means, [0, 0]])


def ties(*settings):
    return [
        Case(*mirrored([(2, 1)], [1, 0]), *settings),
        Case(*mirrored([(1, -2), (5, 4)], [1, 3, 0, 2]), *settings),
        Case(*mirrored([(-2, 2), (4, 6)], [3, 2, 1, 0]), *settings),
    ]


def gaussians(seed, k, d, scale=1.0):
    """Means, well-conditioned covariances and unequal priors."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(k, d, d))
    covs = factors @ factors.transpose(0, 2, 1) / d + 0.5 * np.eye(d)
    return scale * rng.normal(size=(k, d)), scale**2 * covs, rng.dirichlet(np.full(k, 4.0))


def gaussian(seed, d, scale=1.0):
    means, covs, priors = gaussians(seed, 3, d, scale)
    return means[0], covs[0], float(priors[0])


def points(seed, m, d):
    return np.random.default_rng([seed, 2]).normal(size=(m, d))


def dealt(y, pattern):
    """Fold ids: each class is dealt out along the repeating pattern, so every fold holds every class."""
    folds = np.empty_like(y)
    for label in np.unique(y):
        folds[y == label] = np.resize(pattern, np.sum(y == label))
    return folds


def ordinary():
    return [sample(1, (5, 9, 7), 2), sample(2, (8, 4, 11, 6), 3), sample(3, (9, 5), 4)]


def relabelled():
    return [sample(4, (6, 4, 9), 2, (1, 2, 3)), sample(5, (4, 7, 5, 9), 3, (40, -3, 9, 2))]


def degenerate():
    return [sample(6, (4, 7, 3), 1), sample(7, (5, 1, 4), 3)]


@pytest.mark.exercise("class_priors", points=2)
def test_class_priors(compare):
    """classes of unequal size"""
    compare([Case(y) for _, y in ordinary()])


@pytest.mark.exercise("class_priors", points=1)
def test_class_priors_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(y) for _, y in relabelled()])


@pytest.mark.exercise("class_means", points=3)
def test_class_means(compare):
    """ordinary data"""
    compare([Case(*data) for data in [*ordinary(), sample(6, (4, 7, 3), 1)]])


@pytest.mark.exercise("class_means", points=1)
def test_class_means_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*data) for data in relabelled()])


@pytest.mark.exercise("class_covariances", points=4)
def test_class_covariances(compare):
    """ordinary data"""
    compare([Case(*data) for data in ordinary()])


@pytest.mark.exercise("class_covariances", points=2)
def test_class_covariances_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*data) for data in relabelled()])


@pytest.mark.exercise("class_covariances", points=1)
def test_class_covariances_degenerate(compare):
    """a single feature, or a class with a single point"""
    compare([Case(*data) for data in degenerate()])


@pytest.mark.exercise("pooled_covariance", points=4)
def test_pooled_covariance(compare):
    """classes of unequal size"""
    compare([Case(*data) for data in ordinary()])


@pytest.mark.exercise("pooled_covariance", points=2)
def test_pooled_covariance_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*data) for data in relabelled()])


@pytest.mark.exercise("pooled_covariance", points=1)
def test_pooled_covariance_degenerate(compare):
    """a single feature, or a class with a single point"""
    compare([Case(*data) for data in degenerate()])


@pytest.mark.exercise("parameter_count", points=2)
def test_parameter_count_simple(compare):
    """the spherical and diagonal models"""
    compare([Case(model, d, k) for model in ("spherical", "diagonal") for d, k in ((7, 4), (10, 2))])


@pytest.mark.exercise("parameter_count", points=2)
def test_parameter_count_full(compare):
    """the shared and per-class models"""
    compare([Case(model, d, k) for model in ("shared", "per_class") for d, k in ((7, 5), (10, 2))])


@pytest.mark.exercise("quadratic_coefficients", points=6)
def test_quadratic_coefficients(compare):
    """ordinary covariances"""
    compare([Case(*gaussian(10 + d, d)) for d in (2, 5, 1)])


@pytest.mark.exercise("quadratic_coefficients", points=2)
def test_quadratic_coefficients_scale(compare):
    """a determinant too small or too large for a float"""
    compare([Case(*gaussian(16, 12, 1e-15)), Case(*gaussian(17, 12, 1e15))])


@pytest.mark.exercise("linear_coefficients", points=4)
def test_linear_coefficients(compare):
    """several correlated features"""
    compare([Case(*gaussian(20 + d, d)) for d in (2, 3, 5)])


@pytest.mark.exercise("linear_coefficients", points=1)
def test_linear_coefficients_one_feature(compare):
    """a single feature"""
    compare([Case(*gaussian(seed, 1)) for seed in (26, 27)])


@pytest.mark.exercise("discriminants", points=7)
def test_discriminants(compare):
    """ordinary points and covariances"""
    shapes = [(6, 3, 2), (5, 2, 4), (4, 3, 1), (1, 4, 3)]
    compare([Case(points(30 + m, m, d), *gaussians(30 + m, k, d)) for m, k, d in shapes])


@pytest.mark.exercise("discriminants", points=1)
def test_discriminants_far(compare):
    """points far from every class"""
    compare([Case(150 * points(40 + d, 4, d), *gaussians(40 + d, 3, d)) for d in (2, 5)])


@pytest.mark.exercise("discriminants", points=2)
def test_discriminants_scale(compare):
    """determinants too small or too large for a float"""
    compare([Case(s * points(seed, 4, 12), *gaussians(seed, 3, 12, s)) for seed, s in ((46, 1e-15), (47, 1e15))])


@pytest.mark.exercise("z_normalize", points=3)
def test_z_normalize(compare):
    """ordinary columns"""
    shapes = [(9, 4, 3), (6, 6, 1), (5, 1, 2)]
    compare([Case(2 + points(50, n, d) * np.arange(2, d + 2), 3 * points(51, m, d)) for n, m, d in shapes])


@pytest.mark.exercise("z_normalize", points=1)
def test_z_normalize_constant(compare):
    """constant columns and tiny deviations"""
    X_train, X, tiny = points(52, 7, 3), points(53, 4, 3), [1, 1e-18, 1]
    # Seven copies of 0.7 have a computed deviation just above 0; those of -3 have exactly 0.
    constant = [Case(np.where([False, True, False], value, X_train), X) for value in (-3.0, 0.7)]
    compare([*constant, Case(X_train * tiny, X * tiny)])


@pytest.mark.exercise("nearest_mean_predict", points=3)
def test_nearest_mean_predict(compare):
    """classes of unequal size"""
    compare(
        [
            Case(*queried(102, (4, 12, 7), 2)),
            Case(*queried(202, (9, 3, 14, 6), 3)),
            Case(*queried(312, (3, 8, 5), 1, m=8)),
        ]
    )


@pytest.mark.exercise("nearest_mean_predict", points=1)
def test_nearest_mean_predict_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*queried(429, (6, 4, 9), 2, (1, 2, 3), m=12)), Case(*queried(500, (4, 9, 6), 3, (40, -3, 9), m=20))])


@pytest.mark.exercise("nearest_mean_predict", points=1)
def test_nearest_mean_predict_ties(compare):
    """exact ties"""
    compare(ties())


@pytest.mark.exercise("naive_bayes_predict", points=4)
def test_naive_bayes_predict(compare):
    """classes of unequal size"""
    compare(
        [
            Case(*queried(665, (3, 11, 5), 2, m=60)),
            Case(*queried(706, (7, 3, 12, 4), 3, m=60)),
            Case(*queried(834, (3, 8, 5), 1, m=12)),
            Case(*queried(3, (2, 6, 3), 2, m=15)),  # so few points that N - 1 for N changes a label
        ]
    )


@pytest.mark.exercise("naive_bayes_predict", points=1)
def test_naive_bayes_predict_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*queried(917, (6, 3, 9), 2, (1, 2, 3), m=20)), Case(*queried(1001, (3, 9, 5), 3, (40, -3, 9), m=20))])


@pytest.mark.exercise("naive_bayes_predict", points=1)
def test_naive_bayes_predict_ties(compare):
    """exact ties"""
    compare(ties())


@pytest.mark.exercise("rda_covariances", points=6)
def test_rda_covariances(compare):
    """pairs inside the triangle"""
    pairs = [(0.15, 0.6), (0.45, 0.2), (0.3, 0.05), (0.02, 0.4)]
    data = [*ordinary(), sample(6, (4, 7, 3), 1)]
    compare([Case(*one, *pair) for one, pair in zip(data, pairs, strict=True)])


@pytest.mark.exercise("rda_covariances", points=2)
def test_rda_covariances_labels(compare):
    """labels other than 0..K-1"""
    compare([Case(*data, 0.25, 0.35) for data in relabelled()])


@pytest.mark.exercise("rda_covariances", points=2)
def test_rda_covariances_limits(compare):
    """pairs on the edges of the triangle, and outside it"""
    X, y = sample(8, (4, 7, 3), 1)
    invalid = [(-1e-6, 0.4), (0.4, -1e-6), (0.8, 0.7), (0.3, 0.7 + 1e-8)]
    valid = [Case(X, y, 0.3, 0.7 + 1e-10), Case(*sample(9, (2, 5), 3), 0.0, 0.0)]
    compare([*valid, *(Case(X, y, *pair, raises=ValueError) for pair in invalid)])


# Two names to a test, so that returning one pair for every name earns nothing.
@pytest.mark.exercise("special_case", points=2)
def test_special_case_quadratic_linear(compare):
    """the quadratic or the linear case"""
    compare([Case("quadratic"), Case("linear")])


@pytest.mark.exercise("special_case", points=2)
def test_special_case_linear_nearest_mean(compare):
    """the linear or the nearest-mean case"""
    compare([Case("linear"), Case("nearest_mean")])


@pytest.mark.exercise("special_case", points=2)
def test_special_case_nearest_mean_quadratic(compare):
    """the nearest-mean or the quadratic case"""
    compare([Case("nearest_mean"), Case("quadratic")])


@pytest.mark.exercise("rda_predict", points=5)
def test_rda_predict(compare):
    """the three special cases and pairs between them"""
    compare(
        [
            Case(*queried(1161, (3, 12, 6, 5), 3), 0.35, 0.2),
            Case(*queried(1204, (5, 12, 8), 2), 0.0, 0.0),
            Case(*queried(1305, (4, 11, 6), 2), 0.0, 1.0),
            Case(*queried(1485, (10, 3, 6), 2), 1.0, 0.0),
            Case(*queried(1506, (6, 3, 9), 1, m=20), 0.1, 0.3),
        ]
    )


@pytest.mark.exercise("rda_predict", points=2)
def test_rda_predict_labels(compare):
    """labels other than 0..K-1"""
    compare(
        [
            Case(*queried(3002, (6, 3, 9), 2, (1, 2, 3), m=20), 0.1, 0.3),
            Case(*queried(1695, (4, 9, 6), 3, (40, -3, 9), m=30), 0.5, 0.1),
        ]
    )


@pytest.mark.exercise("rda_predict", points=1)
def test_rda_predict_ties(compare):
    """exact ties"""
    compare(ties(0.25, 0.5)[:2])


def split(seed, sizes, d, pattern, labels=None):
    X, y = sample(seed, sizes, d, labels)
    return X, y, dealt(y, pattern)


def validation(data, alpha, beta):
    X, y, folds = data
    return Case(X, y, alpha, beta, folds)


def selection(data, *candidates):
    X, y, folds = data
    return Case(X, y, list(candidates), folds)


def scarce(seed):
    """Class 1 has enough points for a covariance when fold 0 is held out, but only two when fold 1 is."""
    X, y, folds = split(seed, (14, 9, 16), 5, (0, 1))
    folds[y == 1] = [0, 0, 1, 1, 1, 1, 1, 1, 1]
    return X, y, folds


def flat(seed):
    """The last feature is always zero, so every covariance has rank d - 1 unless alpha > 0."""
    X, y, folds = split(seed, (8, 12, 10), 3, (0, 1))
    return X * [1, 1, 0], y, folds


@pytest.mark.exercise("cross_validation_error", points=5)
def test_cross_validation_error(compare):
    """folds of unequal size"""
    compare(
        [
            validation(split(1735, (11, 26, 16), 3, (0, 1, 2, 0, 0, 1)), 0.1, 0.5),
            validation(split(1834, (23, 9, 15), 2, (1, 0, 1)), 0.4, 0.1),
            validation(split(3033, (8, 19, 14), 1, (0, 0, 1)), 0.2, 0.0),
        ]
    )


@pytest.mark.exercise("cross_validation_error", points=1)
def test_cross_validation_error_ids(compare):
    """labels and fold ids that are any integers"""
    compare(
        [
            validation(split(3015, (9, 17, 11), 2, (1, 2, 3, 2), (1, 2, 3)), 0.2, 0.2),
            validation(split(2009, (8, 19, 14), 2, (7, -2, 7), (40, -3, 9)), 0.6, 0.1),
        ]
    )


@pytest.mark.exercise("cross_validation_error", points=2)
def test_cross_validation_error_singular(compare):
    """singular, mended and tiny covariances"""
    X, y, folds = split(2101, (9, 15, 13), 2, (0, 1, 2, 1))
    compare(
        [
            validation(scarce(2205), 0.0, 0.0),
            validation(flat(60), 0.0, 0.5),
            validation(scarce(2302), 0.2, 0.0),
            validation((1e-9 * X, y, folds), 0.1, 0.2),
        ]
    )


@pytest.mark.exercise("select_alpha_beta", points=3)
def test_select_alpha_beta(compare):
    """one best candidate"""
    compare(
        [
            selection(split(2426, (8, 15, 9), 3, (0, 1, 1)), (0.9, 0.0), (0.1, 0.3), (0.0, 1.0)),
            selection(split(2561, (14, 8, 10), 3, (1, 0, 0)), (0.05, 0.0), (0.0, 0.9), (0.7, 0.2)),
            selection(split(3002, (7, 9, 16), 3, (0, 1, 0)), (0.0, 0.7), (0.02, 0.05), (0.3, 0.0), (1.0, 0.0)),
        ]
    )


@pytest.mark.exercise("select_alpha_beta", points=1)
def test_select_alpha_beta_ties(compare):
    """equally good candidates"""
    compare(
        [
            selection(split(2605, (8, 15, 9), 2, (0, 1, 1)), (1.0, 0.0), (0.2, 0.3), (0.15, 0.3)),
            selection(split(2703, (14, 8, 10), 2, (0, 1, 1)), (0.4, 0.5), (0.45, 0.55)),
        ]
    )


@pytest.mark.exercise("select_alpha_beta", points=1)
def test_select_alpha_beta_infinite(compare):
    """candidates whose error is inf"""
    data = flat(2800)
    compare([selection(data, (0.0, 0.7), (0.3, 0.1)), selection(data, (0.0, 0.5), (0.0, 0.25))])
