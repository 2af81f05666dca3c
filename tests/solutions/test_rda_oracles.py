"""The `rda` reference answers against scipy and scikit-learn, and the fairness of the inputs that test them."""

import doctest
import runpy
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm
from sklearn.covariance import empirical_covariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler

from grader.checks import Case
from grader.course.assignment import BUNDLED_COURSE

FOLDER = BUNDLED_COURSE / "solutions" / "rda"
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32 - 1)
weights = st.floats(0, 1)


@pytest.fixture(scope="module")
def rda(reference):
    return reference("rda")


@st.composite
def datasets(draw):
    """X, y and new points. Every class has enough points for a covariance, even with a third of them held out."""
    labels = draw(st.lists(st.integers(-50, 50), min_size=2, max_size=4, unique=True))
    d, rng = draw(st.integers(1, 4)), np.random.default_rng(draw(seeds))
    sizes = rng.integers(12, 30, size=len(labels))
    shapes = np.eye(d) + 0.3 * rng.normal(size=(len(labels), d, d))
    X = np.vstack([rng.normal(size=(n, d)) @ A + rng.normal(size=d) for n, A in zip(sizes, shapes, strict=True)])
    order = rng.permutation(len(X))
    return X[order], np.repeat(labels, sizes)[order], 2 * rng.normal(size=(30, d))


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-7, atol=1e-9)


def oracle_fit(X, y, alpha, beta):
    groups = [X[y == label] for label in np.unique(y)]
    priors = np.array([len(rows) / len(X) for rows in groups])
    own = np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in groups])
    pooled = np.average(own, axis=0, weights=priors)
    sphere = np.linalg.eigvalsh(pooled).mean() * np.eye(X.shape[1])
    return [rows.mean(axis=0) for rows in groups], alpha * sphere + beta * pooled + (1 - alpha - beta) * own, priors


def oracle_scores(X, means, covs, priors):
    densities = [multivariate_normal(mean, cov).logpdf(X) for mean, cov in zip(means, covs, strict=True)]
    return np.column_stack(densities) + np.log(priors)


@quick
@given(datasets())
def test_estimates_match_scikit_learn(rda, data):
    X, y, _ = data
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    assert_close(rda.class_priors(y), lda.priors_)
    assert_close(rda.class_means(X, y), lda.means_)
    assert_close(rda.class_covariances(X, y), [empirical_covariance(X[y == label]) for label in lda.classes_])
    assert_close(rda.pooled_covariance(X, y), lda.covariance_)


@pytest.mark.parametrize(("d", "k"), [(1, 2), (4, 3), (7, 5)])
def test_parameter_counts_are_the_distinct_entries(rda, d, k):
    X, y = np.random.default_rng(d).normal(size=(20 * k, d)), np.arange(20 * k) % k
    pooled = rda.pooled_covariance(X, y)
    models = {
        "spherical": rda.rda_covariances(X, y, 1, 0),
        "diagonal": np.diag(np.diag(pooled)),
        "shared": pooled,
        "per_class": rda.class_covariances(X, y),
    }
    for model, covs in models.items():
        assert rda.parameter_count(model, d, k) == np.count_nonzero(np.unique(np.triu(covs)))


@quick
@given(datasets(), st.sampled_from([1e-60, 1.0, 1e60]), st.sampled_from([1.0, 300.0]))
def test_discriminants_are_log_densities(rda, data, scale, distance):
    X, y, new = scale * data[0], data[1], scale * distance * data[2]
    means, covs, priors = oracle_fit(X, y, 0.1, 0)
    expected = oracle_scores(new, means, covs, priors) + X.shape[1] / 2 * np.log(2 * np.pi)
    assert_close(rda.discriminants(new, np.array(means), covs, priors), expected)
    terms = map(rda.quadratic_coefficients, means, covs, priors)
    assert_close(np.transpose([[x @ W @ x + w @ x + w0 for x in new] for W, w, w0 in terms]), expected)


@quick
@given(datasets())
def test_linear_coefficients_match_scikit_learn(rda, data):
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(*data[:2])
    classes = zip(lda.means_, lda.priors_, strict=True)
    terms = np.array([np.append(*rda.linear_coefficients(mean, lda.covariance_, prior)) for mean, prior in classes])
    # For two classes, scikit-learn keeps only the difference.
    assert_close(terms if len(terms) > 2 else np.diff(terms, axis=0), np.column_stack([lda.coef_, lda.intercept_]))


@quick
@given(datasets(), st.sampled_from([0.0, 0.1, 0.7, -3.0]))
def test_z_normalize_matches_scikit_learn(rda, data, constant):
    X, new = np.insert(data[0], 0, constant, axis=1), np.insert(data[2], 0, 2.0, axis=1)
    assert_close(rda.z_normalize(X, new), StandardScaler().fit(X).transform(new))


@quick
@given(datasets())
def test_simple_classifiers_match_their_oracles(rda, data):
    X, y, new = data
    assert_close(rda.nearest_mean_predict(X, y, new), NearestCentroid().fit(X, y).predict(new))
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    scores = norm.logpdf(new[:, None], lda.means_, np.sqrt(np.diag(lda.covariance_))).sum(axis=2) + np.log(lda.priors_)
    assert_close(rda.naive_bayes_predict(X, y, new), lda.classes_[scores.argmax(axis=1)])


@quick
@given(datasets())
def test_special_cases_are_the_classifiers_that_they_name(rda, data):
    X, y, new = data
    balanced = np.concatenate([np.flatnonzero(y == label)[:12] for label in np.unique(y)])
    for name, model, rows in [
        ("quadratic", QuadraticDiscriminantAnalysis(tol=0), slice(None)),
        ("linear", LinearDiscriminantAnalysis(solver="lsqr"), slice(None)),
        ("nearest_mean", NearestCentroid(), balanced),
    ]:
        got = rda.rda_predict(X[rows], y[rows], new, *rda.special_case(name))
        assert_close(got, model.fit(X[rows], y[rows]).predict(new))


@quick
@given(datasets(), weights)
def test_the_long_edge_is_shrunk_lda(rda, data, alpha):
    X, y, new = data
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=alpha).fit(X, y)
    assert_close(rda.rda_covariances(X, y, alpha, 1 - alpha), [lda.covariance_] * len(lda.classes_))
    assert_close(rda.rda_predict(X, y, new, alpha, 1 - alpha), lda.predict(new))


@quick
@given(datasets(), weights, weights)
def test_the_whole_triangle_matches_scipy(rda, data, alpha, share):
    X, y, new = data
    beta = share * (1 - alpha)
    means, covs, priors = oracle_fit(X, y, alpha, beta)
    assert_close(rda.rda_covariances(X, y, alpha, beta), covs)
    expected = np.unique(y)[oracle_scores(new, means, covs, priors).argmax(axis=1)]
    assert_close(rda.rda_predict(X, y, new, alpha, beta), expected)


@settings(quick, max_examples=5)
@given(datasets())
def test_cross_validation_matches_scikit_learn(rda, data):
    X, y, _ = data
    folds = np.empty_like(y)
    folds[np.argsort(y)] = np.resize([5, -1, 9, 5, -1, 9, 2], len(y))
    models = {
        (0.0, 0.0): QuadraticDiscriminantAnalysis(tol=0),
        (0.0, 1.0): LinearDiscriminantAnalysis(solver="lsqr"),
        (0.75, 0.25): LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.75),
    }
    errors = {
        pair: np.mean(cross_val_predict(model, X, y, groups=folds, cv=LeaveOneGroupOut()) != y)
        for pair, model in models.items()
    }
    assert_close([rda.cross_validation_error(X, y, *pair, folds) for pair in errors], list(errors.values()))
    assert rda.select_alpha_beta(X, y, list(errors), folds) == min(errors, key=errors.get)


@pytest.fixture(scope="module")
def hidden():
    """The cases of each hidden test, by exercise and then by the test's name."""
    cases = defaultdict(dict)
    for name, test in runpy.run_path(str(FOLDER / "test_rda.py")).items():
        if name.startswith("test_"):
            test(cases[test.pytestmark[0].args[0]].setdefault(name, []).extend)
    return cases


def test_docstring_examples(rda, hidden):
    for name in hidden:
        answer = getattr(rda, name)
        test = doctest.DocTestParser().get_doctest(answer.__doc__, {"np": np, name: answer}, name, None, 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
        assert attempted and not failed, name


def test_no_hidden_test_accepts_a_constant(rda, hidden):
    def outcome(name: str, case: Case) -> str:
        return "raises" if case.raises else repr(getattr(rda, name)(*case.args))

    for name, tests in hidden.items():
        for test, cases in tests.items():
            assert len({outcome(name, case) for case in cases}) > 1, test


def assert_decisive(scores, ties=False):
    best, second = np.sort(scores, axis=1)[:, :-3:-1].T
    assert np.all((best - second > 1e-3) | (ties & (best == second)))
    assert np.any(best == second) == ties


@pytest.mark.parametrize("name", ["nearest_mean_predict", "naive_bayes_predict", "rda_predict"])
def test_hidden_predictions_have_no_near_ties(rda, hidden, name):
    for test, cases in hidden[name].items():
        for case in cases:
            X, y, new, *pair = case.args
            means, covs, priors = oracle_fit(X, y, *(pair or (0, 1)))
            if name == "nearest_mean_predict":
                covs, priors = [np.eye(X.shape[1])] * len(means), np.ones(len(means))
            elif name == "naive_bayes_predict":
                covs = covs * np.eye(X.shape[1])
            scores = oracle_scores(new, means, covs, priors)
            assert np.linalg.cond(covs).max() < 1e4
            assert_decisive(scores, ties=test.endswith("_ties"))
            assert_close(getattr(rda, name)(*case.args), np.unique(y)[scores.argmax(axis=1)])


def held_out_mistakes(X, y, alpha, beta, folds):
    """Which points are misclassified, or None for a singular covariance. Fails if rounding could change either."""
    wrong = np.zeros(len(y), dtype=bool)
    for train, held in LeaveOneGroupOut().split(X, groups=folds):
        assert set(y[train]) == set(y)
        means, covs, priors = oracle_fit(X[train], y[train], alpha, beta)
        values = np.linalg.svd(covs, compute_uv=False)
        smallest = (values[:, -1] / values[:, 0]).min()
        if smallest < 1e-4:
            assert smallest < X.shape[1] * np.finfo(float).eps / 30
            return None
        scores = oracle_scores(X[held], means, covs, priors)
        assert_decisive(scores)
        wrong[held] = np.unique(y)[scores.argmax(axis=1)] != y[held]
    return wrong


def test_hidden_cross_validation_is_unambiguous(rda, hidden):
    for cases in hidden["cross_validation_error"].values():
        for case in cases:
            wrong = held_out_mistakes(*case.args)
            assert_close(rda.cross_validation_error(*case.args), np.inf if wrong is None else wrong.mean())


def test_hidden_selection_is_unambiguous(rda, hidden):
    for cases in hidden["select_alpha_beta"].values():
        for case in cases:
            X, y, candidates, folds = case.args
            mistakes = [held_out_mistakes(X, y, *pair, folds) for pair in candidates]
            errors = np.array([np.inf if wrong is None else wrong.sum() for wrong in mistakes])
            best, *tied = np.flatnonzero(errors == errors.min())
            # Tied candidates miss the very same points, so their errors are equal however they are summed.
            assert all(np.array_equal(mistakes[best], mistakes[other]) for other in tied)
            assert rda.select_alpha_beta(*case.args) == candidates[best]
