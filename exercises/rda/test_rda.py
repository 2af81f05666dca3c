"""Worked examples for rda.py. Run `pytest` in this folder."""

import numpy as np
from checker import Case


def test_class_priors(check):
    check(
        "class_priors",
        Case(np.array([1, 0, 2, 1, 1, 2, 1, 1]), gives=[0.125, 0.625, 0.25]),
        Case(np.array([7, -2, 7, 7]), gives=[0.25, 0.75]),
        Case(np.array([8, 1, 8, 8, 8]), gives=[0.2, 0.8]),
    )


def test_class_means(check):
    check(
        "class_means",
        Case(np.array([[0.0, 0], [1, 3], [4, 1], [5, 2], [9, 0]]), np.array([0, 0, 1, 1, 1]), gives=[[0.5, 1.5], [6, 1]]),
        Case(np.array([[1.0], [10], [2], [5]]), np.array([7, -2, 7, 3]), gives=[[10], [5], [1.5]]),
    )


def test_class_covariances(check):
    check(
        "class_covariances",
        Case(
            np.array([[0.0, 0], [2, 4], [4, 1], [7, 1], [7, 4]]),
            np.array([0, 0, 1, 1, 1]),
            gives=[[[1.0, 2], [2, 4]], [[2, 1], [1, 2]]],
        ),
        Case(
            np.array([[1.0, 0], [10, 2], [2, 0], [14, 0]]),
            np.array([8, -2, 8, -2]),
            gives=[[[4, -2], [-2, 1]], [[0.25, 0], [0, 0]]],
        ),
        Case(np.array([[1.0], [5], [9]]), np.array([0, 0, 1]), gives=[[[4.0]], [[0]]]),
    )


def test_pooled_covariance(check):
    check(
        "pooled_covariance",
        Case(
            np.array([[0.0, 0], [2, 4], [4, 1], [7, 1], [7, 4]]),
            np.array([0, 0, 1, 1, 1]),
            gives=[[1.6, 1.4], [1.4, 2.8]],
        ),
        Case(np.array([[1.0, 0], [10, 2], [3, 0], [14, 0]]), np.array([7, -2, 7, -2]), gives=[[2.5, -1], [-1, 0.5]]),
        Case(np.array([[1.0], [5], [9], [20], [22]]), np.array([0, 0, 1, 2, 2]), gives=[[2.0]]),
    )


def test_parameter_count(check):
    check(
        "parameter_count",
        Case("spherical", 4, 3, gives=1),
        Case("diagonal", 4, 3, gives=4),
        Case("shared", 4, 3, gives=10),
        Case("per_class", 5, 3, gives=45),
    )


def test_quadratic_coefficients(check):
    check(
        "quadratic_coefficients",
        Case(
            np.array([1.0, 2]),
            np.array([[3.0, 1], [1, 1]]),
            0.25,
            gives=([[-0.25, 0.25], [0.25, -0.75]], [-0.5, 2.5], -3.982868),
        ),
        Case(np.array([1e-100, 0]), 1e-200 * np.eye(2), 0.5, gives=([[-5e199, 0], [0, -5e199]], [1e100, 0], 459.32387)),
    )


def test_linear_coefficients(check):
    check(
        "linear_coefficients",
        Case(np.array([1.0, 2]), np.array([[3.0, 1], [1, 1]]), 0.25, gives=([-0.5, 2.5], -3.6362944)),
        Case(np.array([2.0]), np.array([[4.0]]), 0.5, gives=([0.5], -1.1931472)),
    )


def test_discriminants(check):
    check(
        "discriminants",
        Case(
            np.array([[0.0, 0], [1, 2], [2, 0]]),
            np.array([[0.0, 0], [1, 2]]),
            np.array([[[1.0, 0], [0, 1]], [[3, 1], [1, 1]]]),
            np.array([0.75, 0.25]),
            gives=[[-0.28768207, -3.98286795], [-2.78768207, -1.73286795], [-2.28768207, -5.98286795]],
        ),
        Case(
            np.array([[100.0]]),
            np.array([[0.0], [1]]),
            np.array([[[1.0]], [[4]]]),
            np.array([0.5, 0.5]),
            gives=[[-5000.693147, -1226.511294]],
        ),
        Case(
            np.array([[0.0, 0]]),
            np.array([[0.0, 0], [1e-100, 0]]),
            np.array([1e-200 * np.eye(2), 4e-200 * np.eye(2)]),
            np.array([0.5, 0.5]),
            gives=[[459.82387142, 458.31257706]],
        ),
        normalize=lambda scores: scores - scores.mean(axis=-1, keepdims=True),
    )


def test_z_normalize(check):
    check(
        "z_normalize",
        Case(np.array([[1.0, 0], [5, 6]]), np.array([[7.0, 0], [3, 9], [2, 3]]), gives=[[2, -1], [0, 2], [-0.5, 0]]),
        Case(np.array([[1.0, 5], [5, 5]]), np.array([[7.0, 8]]), gives=[[2.0, 3]]),
        Case(np.array([[0.1], [0.1], [0.1]]), np.array([[0.6], [2.1]]), gives=[[0.5], [2]]),
        Case(np.array([[0.0], [4e-20]]), np.array([[8e-20], [0]]), gives=[[3.0], [-1]]),
    )


def test_nearest_mean_predict(check):
    check(
        "nearest_mean_predict",
        Case(
            np.array([[9.0, 4], [7, 4], [6, 0], [5, 2], [5, 5], [9, 3], [2, 0]]),
            np.array([2, 2, 0, 1, 1, 1, 1]),
            np.array([[3.0, 10], [-2, -1], [-2, 0], [-1, -1]]),
            gives=[2, 1, 1, 0],
        ),
        Case(np.array([[0.0], [2], [9]]), np.array([7, 7, -3]), np.array([[4.0], [6]]), gives=[7, -3]),
        Case(np.array([[-2.0], [2]]), np.array([1, 0]), np.array([[0.0], [-1]]), gives=[0, 1]),
    )


def test_naive_bayes_predict(check):
    check(
        "naive_bayes_predict",
        Case(
            np.array([[5.0, 1], [6, 3], [0, 2], [0, 0], [8, 5], [1, 3], [9, 5], [5, 5]]),
            np.array([2, 2, 0, 0, 1, 1, 1, 1]),
            np.array([[2.0, 3], [7, 3], [4, 0], [-2, 4]]),
            gives=[2, 1, 0, 0],
        ),
        Case(
            np.array([[-1.0], [1], [-1], [1], [5], [7]]),
            np.array([7, 7, 7, 7, -3, -3]),
            np.array([[3.1], [3.13]]),
            gives=[7, -3],
        ),
        Case(np.array([[-3.0], [-1], [3], [1]]), np.array([1, 1, 0, 0]), np.array([[0.0], [-1]]), gives=[0, 1]),
    )


def test_rda_covariances(check):
    check(
        "rda_covariances",
        Case(
            np.array([[0.0, 0], [2, 4], [4, 1], [7, 1], [7, 4]]),
            np.array([0, 0, 1, 1, 1]),
            0.5,
            0.2,
            gives=[[[1.72, 0.88], [0.88, 2.86]], [[2.02, 0.58], [0.58, 2.26]]],
        ),
        Case(np.array([[0.0], [2], [10], [16]]), np.array([7, 7, -2, -2]), 0.0, 0.5, gives=[[[7.0]], [[3]]]),
        Case(np.array([[0.0], [2], [10], [16]]), np.array([0, 0, 1, 1]), 0.5, 0.5 + 1e-12, gives=[[[5.0]], [[5]]]),
        Case(np.array([[0.0], [2], [10], [16]]), np.array([0, 0, 1, 1]), 0.5, 0.500001, raises=ValueError),
        Case(np.array([[0.0], [2], [10], [16]]), np.array([0, 0, 1, 1]), -0.1, 0.5, raises=ValueError),
        Case(np.array([[0.0], [2], [10], [16]]), np.array([0, 0, 1, 1]), 0.5, -0.1, raises=ValueError),
    )


def test_special_case(check):
    check(
        "special_case",
        Case("quadratic", like=(0.25, 0.25)),
        Case("linear", like=(0.25, 0.25)),
        Case("nearest_mean", like=(0.25, 0.25)),
    )


def test_rda_predict(check):
    check(
        "rda_predict",
        Case(
            np.array([[3.0, 3], [2, 4], [0, 0], [3, 0], [5, 3], [8, 3], [9, 0], [1, 4]]),
            np.array([2, 2, 0, 0, 1, 1, 1, 1]),
            np.array([[-1.0, 7], [-2, 6], [-2, -2], [-2, -1]]),
            0.5,
            0.1,
            gives=[2, 1, 0, 0],
        ),
        Case(
            np.array([[-1.0], [1], [-3], [7]]),
            np.array([7, 7, -3, -3]),
            np.array([[-6.0], [0], [4]]),
            0.1,
            0.1,
            gives=[-3, 7, -3],
        ),
        Case(
            np.array([[-1.0], [1], [-1], [1], [5], [7]]),
            np.array([0, 0, 0, 0, 1, 1]),
            np.array([[3.1], [3.13]]),
            1.0,
            0.0,
            gives=[0, 1],
        ),
        Case(np.array([[-3.0], [-1], [3], [1]]), np.array([1, 1, 0, 0]), np.array([[0.0], [-1]]), 0.25, 0.25, gives=[0, 1]),
    )


def test_cross_validation_error(check):
    check(
        "cross_validation_error",
        Case(
            np.array([[7.0, 1], [2, 5], [5, 3], [1, 6], [4, 5], [7, 6], [4, 4], [3, 3], [4, 5], [7, 2]]),
            np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1]),
            0.5,
            0.1,
            np.array([0, 0, 0, 1, 1, 2, 0, 0, 1, 2]),
            gives=0.4,
        ),
        Case(
            np.array([[0.0], [2], [10], [12], [1], [3], [9], [11], [13]]),
            np.array([7, 7, -3, -3, 7, 7, 7, -3, -3]),
            0.5,
            0.5,
            np.array([5, 5, 5, 5, -1, -1, -1, -1, -1]),
            gives=1 / 9,
        ),
        Case(
            np.array([[0.0], [2], [10], [1], [3], [11]]),
            np.array([0, 0, 1, 0, 0, 1]),
            0.0,
            0.0,
            np.array([0, 0, 0, 1, 1, 1]),
            gives=np.inf,
        ),
        Case(
            np.array([[4, 8, 8], [8, 3, 5], [0, 2, 7], [3, 0, 4], [9, 5, 2], [6, 4, 5], [9, 8, 3], [5, 5, 9]]) / 10,
            np.array([0, 0, 1, 1, 0, 0, 1, 1]),
            0.0,
            0.0,
            np.array([0, 0, 0, 0, 1, 1, 1, 1]),
            gives=np.inf,
        ),
        Case(
            1e-9 * np.array([[0.0], [2], [10], [1], [9], [11]]),
            np.array([0, 0, 1, 0, 0, 1]),
            0.5,
            0.25,
            np.array([0, 0, 0, 1, 1, 1]),
            gives=1 / 6,
        ),
    )


def test_select_alpha_beta(check):
    check(
        "select_alpha_beta",
        Case(
            np.array([[6.0, 6], [4, 1], [7, 4], [1, 7], [3, 5], [2, 6], [2, 9], [3, 8], [3, 7], [6, 3]]),
            np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1]),
            [(1.0, 0.0), (0.25, 0.5), (0.1, 0.0)],
            np.array([0, 0, 0, 0, 1, 1, 0, 0, 1, 1]),
            gives=(0.25, 0.5),
        ),
        Case(
            np.array([[0.0], [2], [10], [1], [3], [11]]),
            np.array([0, 0, 1, 0, 0, 1]),
            [(0.0, 0.0), (0.5, 0.25), (0.25, 0.25)],
            np.array([0, 0, 0, 1, 1, 1]),
            gives=(0.5, 0.25),
        ),
        Case(
            np.array([[0.0, 0], [2, 0], [10, 0], [1, 0], [3, 0], [11, 0]]),
            np.array([0, 0, 1, 0, 0, 1]),
            [(0.0, 0.5), (0.0, 0.25)],
            np.array([0, 0, 0, 1, 1, 1]),
            gives=(0.0, 0.5),
        ),
    )
