"""A made-up submission: some usual mistakes."""

import numpy as np


def add_bias(X: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X])


fun_time_credit = 2


def squared_error(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return float(np.mean((X @ w - y) ** 2))


def quadratic_form(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    return X.T @ X, X.T @ y, float(y @ y)


def gradient(X, y, w):
    return 2 * X.T @ (X @ w - y)


def normal_pseudo_inverse(X: np.ndarray) -> np.ndarray:
    return np.linalg.solve(X.T @ X, X.T)


def pseudo_inverse(X):
    return np.linalg.inv(X.T @ X) @ X.T


def fit_linear(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pseudo_inverse(X) @ y


fun_time_prediction = 3


def hat_matrix(X: np.ndarray) -> np.ndarray:
    return X @ pseudo_inverse(X)


def residual_trace(X: np.ndarray) -> float:
    return float(len(X) - np.trace(hat_matrix(X)))


fun_time_hat = [1, 2, 3, 5]


def expected_errors(n: int, d: int, noise_variance: float) -> tuple[float, float]:
    share = (d + 1) / n
    return noise_variance * (1 - share), noise_variance * (1 + share)


def average_errors(X: np.ndarray, f: np.ndarray, noise_in: np.ndarray, noise_out: np.ndarray) -> tuple[float, float]:
    errors_in, errors_out = [], []
    for y_in, y_out in zip(f + noise_in, f + noise_out, strict=True):
        w = fit_linear(X, y_in)
        errors_in.append(squared_error(X, y_in, w))
        errors_out.append(squared_error(X, y_out, w))
    return float(np.mean(errors_in)), float(np.mean(errors_out))


def zero_one_error(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return float(np.mean(y * (X @ w) <= 0))


def squared_loss(margins: np.ndarray) -> np.ndarray:
    return (1 - margins) ** 2


def exponential_loss(margins: np.ndarray) -> np.ndarray:
    return np.exp(-margins)


def hinge_loss(margins: np.ndarray) -> np.ndarray:
    return np.maximum(0, 1 - margins)


def logistic_loss(margins):
    return np.log(1 + np.exp(-margins))


def bound_violations(margins: np.ndarray, losses: np.ndarray) -> np.ndarray:
    return np.flatnonzero(losses < np.where(margins <= 0, 1, 0))


fun_time_bounds = [1, 3, 5, 6]


def pocket(X: np.ndarray, y: np.ndarray, w0: np.ndarray, updates: int) -> np.ndarray:
    w = best = w0.copy()
    lowest = zero_one_error(X, y, w)
    for _ in range(updates):
        wrong = np.flatnonzero(y * (X @ w) <= 0)
        if not wrong.size:
            break
        first = wrong[0]
        w = w + y[first] * X[first]
        error = zero_one_error(X, y, w)
        if error < lowest:
            best, lowest = w, error
    return best
