"""Worked examples for ridge.py. Run `pytest` in this folder."""

import numpy as np
from checker import Case


def test_load_rents(check):
    def first_flat(load_rents):
        """X, y = load_rents("data/rents.csv"); X[0], y[0]"""
        X, y = load_rents("data/rents.csv")
        return X[0], y[0]


    check("load_rents", Case(use=first_flat, gives=([86, 3, 13.2], 827)))


def test_Ridge(check):
    def fit_a_line(Ridge):
        """Ridge(alpha=2).fit([[0], [2]], [1, 5]).predict([[0], [3]])"""
        model = Ridge(alpha=2).fit(np.array([[0.0], [2.0]]), np.array([1.0, 5.0]))
        return model.predict(np.array([[0.0], [3.0]]))


    check("Ridge", Case(use=fit_a_line, gives=[2.0, 5.0]), Case(kwargs={"alpha": -1}, raises=ValueError))


def test_holdout_error(check):
    def mean_excess(predicted, true):
        return np.mean(predicted - true)


    check(
        "holdout_error",
        Case(np.array([[0.0], [2.0], [3.0]]), np.array([1.0, 5.0, 8.0]), mean_excess, kwargs={"alpha": 2}, gives=-3.0),
    )
