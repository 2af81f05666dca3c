from pathlib import Path

import numpy as np
import pytest

from grader.checks import Case

RENTS = np.loadtxt(Path(__file__).parent / "data/rents.csv", delimiter=",", skiprows=1)


def sample(rows, columns):
    """Inputs and targets whose means are far from zero, so that the intercept matters."""
    rng = np.random.default_rng([rows, columns])
    return rng.normal(3, 1, size=(rows, columns)), rng.normal(10, 2, size=rows)


def predictions(X, y, **settings):
    def use(Ridge):
        return Ridge(**settings).fit(X, y).predict(X[:3] + 1)

    return Case(use=use)


@pytest.mark.exercise("load_rents", points=2)
def test_load_rents(compare):
    """the file of rents"""
    compare([Case("data/rents.csv")])


@pytest.mark.exercise("Ridge", points=3)
def test_predictions(compare):
    """predictions after fitting, with several values of alpha"""
    compare([predictions(*sample(20, 3)), predictions(*sample(9, 2), alpha=0), predictions(*sample(4, 6), alpha=2.5)])


@pytest.mark.exercise("Ridge", points=1)
def test_negative_alpha(compare):
    """a negative alpha"""
    compare([Case(kwargs={"alpha": alpha}, raises=ValueError) for alpha in (-3, -1e-9)])


@pytest.mark.exercise("Ridge", points=1)
def test_a_huge_penalty(student):
    """a huge alpha, which leaves w near zero and b near the mean rent"""
    X, y = RENTS[:, :-1], RENTS[:, -1]
    model = student.Ridge(alpha=1e12).fit(X, y)
    assert np.allclose(model.w, 0, atol=1e-3)
    assert np.allclose(model.b, y.mean())


@pytest.mark.exercise("holdout_error", points=3)
def test_holdout_error(compare):
    """several losses, penalties and numbers of held-out rows"""

    def squared(predicted, true):
        return np.mean((predicted - true) ** 2)

    def worst_excess(predicted, true):
        return np.max(predicted - true)

    compare(
        [
            Case(*sample(12, 2), squared),
            Case(*sample(20, 3), squared, kwargs={"alpha": 5, "held_out": 6}),
            Case(*sample(15, 4), worst_excess, kwargs={"held_out": 4}),
        ]
    )
