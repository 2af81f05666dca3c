"""Worked examples for overfitting.py. Run `pytest` in this folder."""

import numpy as np
from checker import Case


def test_polynomial_error(check):
    check("polynomial_error", Case(np.array([2.0, 0.0]), np.array([1.0, 2.0]), np.array([1.0, 7.0]), gives=5.0))
