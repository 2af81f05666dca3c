"""A made-up submission: everything is right."""

import numpy as np


def class_priors(y: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(np.unique(y), y)) / len(y)


def class_means(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    member = y == np.unique(y)[:, None]
    return member @ X / member.sum(axis=1, keepdims=True)


def class_covariances(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = [X[y == label] - mean for label, mean in zip(np.unique(y), class_means(X, y), strict=True)]
    return np.array([rows.T @ rows / len(rows) for rows in centred])


def pooled_covariance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = X - class_means(X, y)[np.searchsorted(np.unique(y), y)]
    return centred.T @ centred / len(X)


def parameter_count(model: str, d: int, k: int) -> int:
    full = d * (d + 1) // 2
    return {"spherical": 1, "diagonal": d, "shared": full, "per_class": k * full}[model]


def quadratic_coefficients(mean: np.ndarray, cov: np.ndarray, prior: float) -> tuple[np.ndarray, np.ndarray, float]:
    inverse = np.linalg.inv(cov)
    w = inverse @ mean
    return -0.5 * inverse, w, float(-0.5 * np.linalg.slogdet(cov).logabsdet - 0.5 * mean @ w + np.log(prior))


def linear_coefficients(mean: np.ndarray, cov: np.ndarray, prior: float) -> tuple[np.ndarray, float]:
    w = np.linalg.solve(cov, mean)
    return w, float(-0.5 * mean @ w + np.log(prior))


def discriminants(X: np.ndarray, means: np.ndarray, covs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    offsets = X - means[:, None]
    distances = (offsets @ np.linalg.inv(covs) * offsets).sum(axis=2).T
    return -0.5 * np.linalg.slogdet(covs).logabsdet - 0.5 * distances + np.log(priors)


def z_normalize(X_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    constant = X_train.max(axis=0) == X_train.min(axis=0)
    return (X - X_train.mean(axis=0)) / np.where(constant, 1.0, X_train.std(axis=0))


def nearest_mean_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2).sum(axis=2)
    return np.unique(y_train)[distances.argmin(axis=1)]


def naive_bayes_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    variances = np.diag(pooled_covariance(X_train, y_train))
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2 / variances).sum(axis=2)
    return np.unique(y_train)[(np.log(class_priors(y_train)) - 0.5 * distances).argmax(axis=1)]


def rda_covariances(X: np.ndarray, y: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("alpha and beta must not be negative, and their sum must not exceed 1")
    pooled = pooled_covariance(X, y)
    sphere = pooled.trace() / len(pooled) * np.eye(len(pooled))
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * class_covariances(X, y)


def special_case(name: str) -> tuple[float, float]:
    return {"quadratic": (0.0, 0.0), "linear": (0.0, 1.0), "nearest_mean": (1.0, 0.0)}[name]


def rda_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    covs = rda_covariances(X_train, y_train, alpha, beta)
    scores = discriminants(X, class_means(X_train, y_train), covs, class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]


def cross_validation_error(X: np.ndarray, y: np.ndarray, alpha: float, beta: float, folds: np.ndarray) -> float:
    mistakes = 0
    for fold in np.unique(folds):
        held = folds == fold
        X_train, y_train = X[~held], y[~held]
        covs = rda_covariances(X_train, y_train, alpha, beta)
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y_train))
        mistakes += np.count_nonzero(np.unique(y_train)[scores.argmax(axis=1)] != y[held])
    return float(mistakes / len(y))


def select_alpha_beta(
    X: np.ndarray, y: np.ndarray, candidates: list[tuple[float, float]], folds: np.ndarray
) -> tuple[float, float]:
    return min(candidates, key=lambda pair: cross_validation_error(X, y, *pair, folds))
