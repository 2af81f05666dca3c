# %%
"""Layers. A batch has one point in each row, and dZ is the gradient of the loss with respect to Z."""

import numpy as np

from grader.checks import Case, check


# %% points=2
def affine(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Z = X W + b, for X of shape (N, D), W of shape (D, M) and b of shape (M,)."""
    ### BEGIN SOLUTION
    return X @ W + b
    ### END SOLUTION


# %% check
X, W, b = np.array([[1.0, 2.0]]), np.array([[1.0, 0.0], [3.0, 2.0]]), np.array([0.5, -1.0])
check("affine", Case(X, W, b, gives=[[7.5, 3]]))


# %% points=3
def affine_backward(dZ: np.ndarray, X: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dX, dW, db) of `affine`, with the shapes of X, W and b."""
    ### BEGIN SOLUTION
    return dZ @ W.T, X.T @ dZ, dZ.sum(axis=0)
    ### END SOLUTION


# %% check
dZ, X, W = np.array([[1.0], [2.0]]), np.array([[1.0, 0.0], [3.0, 1.0]]), np.array([[2.0], [-1.0]])
check("affine_backward", Case(dZ, X, W, gives=([[2, -1], [4, -2]], [[7], [2]], [3])))


# %% points=3
def cross_entropy(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean softmax cross-entropy of scores of shape (N, K) for labels 0 to K - 1, and its gradient dscores.

    Scores may be as large as 1000, so subtract each row's maximum before you exponentiate.
    """
    ### BEGIN SOLUTION
    shifted = scores - scores.max(axis=1, keepdims=True)
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    is_label = np.eye(scores.shape[1])[y]
    return -np.sum(is_label * log_probabilities) / len(y), (np.exp(log_probabilities) - is_label) / len(y)
    ### END SOLUTION


# %% check
check(
    "cross_entropy",
    Case(np.zeros((2, 2)), np.array([0, 1]), gives=(np.log(2), [[-0.25, 0.25], [0.25, -0.25]])),
    Case(np.array([[1000.0, 1000.0]]), np.array([1]), gives=(np.log(2), [[0.5, -0.5]])),
)
