"""Worked examples for linear_regression.py. Run `pytest` in this folder."""

import numpy as np
from checker import Case


def test_add_bias(check):
    check(
        "add_bias",
        Case(np.array([[2.0, 3.0], [4.0, 5.5]]), gives=[[1.0, 2.0, 3.0], [1.0, 4.0, 5.5]]),
        Case(np.array([[1.0], [1.0], [1.0]]), gives=[[1.0, 1.0], [1.0, 1.0], [1.0, 1.0]]),
        Case(np.array([[7.0, 8.0, 9.0]]), gives=[[1.0, 7.0, 8.0, 9.0]]),
    )


def test_fun_time_credit(check):
    check("fun_time_credit", options=4)


def test_squared_error(check):
    check(
        "squared_error",
        Case(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), np.array([1.0, 2.0, 6.0]), np.array([0.0, 1.0]), gives=6.0),
        Case(np.array([[1.0, 2.0, -1.0]]), np.array([0.5]), np.array([1.0, 2.0, 3.0]), gives=2.25),
    )


def test_quadratic_form(check):
    check(
        "quadratic_form",
        Case(
            np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            np.array([1.0, 2.0, 6.0]),
            gives=([[3.0, 3.0], [3.0, 5.0]], [9.0, 14.0], 41.0),
        ),
        Case(np.array([[1.0, 0.5]]), np.array([-3.0]), gives=([[1.0, 0.5], [0.5, 0.25]], [-3.0, -1.5], 9.0)),
    )


def test_gradient(check):
    check(
        "gradient",
        Case(
            np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            np.array([1.0, 2.0, 6.0]),
            np.array([0.0, 1.0]),
            gives=[-4.0, -6.0],
        ),
        Case(np.array([[1.0, 2.0, -1.0]]), np.array([0.75]), np.array([1.0, 2.0, 3.0]), gives=[2.5, 5.0, -2.5]),
    )


def test_normal_pseudo_inverse(check):
    check(
        "normal_pseudo_inverse",
        Case(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), gives=[[5 / 6, 1 / 3, -1 / 6], [-0.5, 0.0, 0.5]]),
        Case(np.array([[1.0, 2.0], [1.0, 4.0]]), gives=[[2.0, -1.0], [-0.5, 0.5]]),
        forbid=["pinv", "pinvh", "lstsq"],
    )


def test_pseudo_inverse(check):
    check(
        "pseudo_inverse",
        Case(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), gives=[[5 / 6, 1 / 3, -1 / 6], [-0.5, 0.0, 0.5]]),
        Case(
            np.array([[1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]),
            gives=[[1.0, -1.0, 1.0], [0.0, 1.0, -1.0], [0.0, 0.0, 1.0]],
        ),
        Case(np.array([[1.0, 2.0, 0.0], [0.0, 0.0, 4.0]]), gives=[[0.2, 0.0], [0.4, 0.0], [0.0, 0.25]]),
        Case(np.array([[1.0, 3.0], [1.0, 3.0]]), gives=[[0.05, 0.05], [0.15, 0.15]]),
        Case(np.zeros((2, 3)), gives=[[0.0, 0.0], [0.0, 0.0], [0.0, 0.0]]),
        Case(np.array([[1e-30, 0.0], [0.0, 2e-30]]), gives=[[1e30, 0.0], [0.0, 5e29]]),
        Case(np.array([[1e30, 0.0], [0.0, 1.0]]), gives=[[1e-30, 0.0], [0.0, 0.0]]),
        Case(np.array([[1.0, 0.0], [0.0, 2e-12]]), gives=[[1.0, 0.0], [0.0, 5e11]]),
        forbid=["pinv", "pinvh", "lstsq"],
    )


def test_fit_linear(check):
    check(
        "fit_linear",
        Case(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), np.array([1.0, 2.0, 6.0]), gives=[0.5, 2.5]),
        Case(np.array([[1.0, 0.125], [1.0, 0.125]]), np.array([60.0, 70.0]), gives=[64.0, 8.0]),
        Case(np.array([[1.0, 2.0, 2.0]]), np.array([18.0]), gives=[2.0, 4.0, 4.0]),
    )


def test_fun_time_prediction(check):
    check("fun_time_prediction", options=4)


def test_hat_matrix(check):
    check(
        "hat_matrix",
        Case(
            np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            gives=[[5 / 6, 1 / 3, -1 / 6], [1 / 3, 1 / 3, 1 / 3], [-1 / 6, 1 / 3, 5 / 6]],
        ),
        Case(np.array([[1.0, 0.125], [1.0, 0.125]]), gives=[[0.5, 0.5], [0.5, 0.5]]),
        Case(np.array([[1.0, 2.0, 0.0], [1.0, 0.0, 3.0]]), gives=[[1.0, 0.0], [0.0, 1.0]]),
    )


def test_residual_trace(check):
    check(
        "residual_trace",
        Case(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0], [1.0, 4.0]]), gives=3),
        Case(np.array([[1.0, 0.125], [1.0, 0.125], [1.0, 0.125]]), gives=2),
        Case(np.array([[1.0, 2.0, 0.0], [1.0, 0.0, 3.0]]), gives=0),
    )


def test_fun_time_hat(check):
    check("fun_time_hat", options=5, several=True)


def test_expected_errors(check):
    check("expected_errors", Case(8, 1, 4.0, gives=(3.0, 5.0)), Case(20, 5, 0.5, gives=(0.35, 0.65)))


def test_average_errors(check):
    check(
        "average_errors",
        Case(
            np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            np.array([0.0, 1.0, 2.0]),
            np.array([[1.0, -2.0, 1.0], [1.0, 1.0, 1.0]]),
            np.array([[1.0, 1.0, 1.0], [-1.0, -1.0, -1.0]]),
            gives=(1.0, 2.5),
        ),
        Case(
            np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            np.array([1.0, -2.0, 1.0]),
            np.array([[1.0, 1.0, 1.0]]),
            np.array([[0.0, 0.0, 0.0]]),
            gives=(2.0, 3.0),
        ),
    )


def test_zero_one_error(check):
    check(
        "zero_one_error",
        Case(
            np.array([[1.0, -1.0], [1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]),
            np.array([-1.0, -1.0, -1.0, 1.0]),
            np.array([-1.0, 2.0]),
            gives=0.25,
        ),
        Case(
            np.array([[1.0, 2.0], [1.0, 2.0], [1.0, 2.5]]), np.array([1.0, -1.0, 1.0]), np.array([-2.0, 1.0]), gives=2 / 3
        ),
    )


def test_squared_loss(check):
    check("squared_loss", Case(np.array([-2.0, 0.0, 0.5, 3.0]), gives=[9.0, 1.0, 0.25, 4.0]))


def test_exponential_loss(check):
    check("exponential_loss", Case(np.array([-1.0, 0.0, 2.0]), gives=[2.71828183, 1.0, 0.13533528]))


def test_hinge_loss(check):
    check("hinge_loss", Case(np.array([-2.0, 0.0, 0.5, 3.0]), gives=[3.0, 1.0, 0.5, 0.0]))


def test_logistic_loss(check):
    check(
        "logistic_loss",
        Case(np.array([-1.0, 0.0, 2.0]), gives=[1.89463612, 1.0, 0.18311841]),
        Case(np.array([-1000.0, 0.0, 1000.0]), gives=[1442.695041, 1.0, 0.0]),
    )


def test_bound_violations(check):
    check(
        "bound_violations",
        Case(np.array([-2.0, -0.5, 1.0, 3.0]), np.array([2.0, 0.5, 0.25, -1.0]), gives=[1, 3]),
        Case(np.array([-1.0, 0.0, 2.0, -3.0]), np.array([1.0, 0.5, 0.0, 0.0]), gives=[1, 3]),
        Case(np.array([-1.0, 1.0]), np.array([2.0, 0.5]), gives=[]),
    )


def test_fun_time_bounds(check):
    check("fun_time_bounds", options=6, several=True)


def test_pocket(check):
    check(
        "pocket",
        Case(
            np.array([[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]]),
            np.array([1.0, -1.0, 1.0]),
            np.array([-1.0, 0.0]),
            2,
            gives=[0.0, 1.0],
        ),
        # The walk is (-2, 2), (-3, 1), (-2, 3), with one error each, and then (-3, 2), with none.
        Case(np.array([[1.0, 1.0], [1.0, 2.0]]), np.array([-1.0, 1.0]), np.array([-2.0, 2.0]), 3, gives=[-3.0, 2.0]),
        Case(np.array([[1.0, 1.0], [1.0, 2.0]]), np.array([-1.0, 1.0]), np.array([-2.0, 2.0]), 2, gives=[-2.0, 2.0]),
        # The walk is (2, -2), (3, 0), (2, -1), (3, 1), with four, two, three and two errors.
        Case(
            np.array([[1.0, 2.0], [1.0, 1.0], [1.0, 1.0], [1.0, -2.0]]),
            np.array([1.0, -1.0, 1.0, -1.0]),
            np.array([2.0, -2.0]),
            3,
            gives=[3.0, 0.0],
        ),
        Case(np.array([[1.0, 2.0], [1.0, -1.0]]), np.array([1.0, -1.0]), np.array([0.0, 0.0]), 5, gives=[1.0, 2.0]),
        Case(np.array([[1.0, 2.0], [1.0, -1.0]]), np.array([1.0, -1.0]), np.array([0.5, -1.0]), 0, gives=[0.5, -1.0]),
    )
