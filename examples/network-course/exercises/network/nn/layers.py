# %%
"""Layers. A batch has one point in each row, and dZ is the gradient of the loss with respect to Z."""

import numpy as np


# %%
# Exercise, 2 points
def affine(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Z = X W + b, for X of shape (N, D), W of shape (D, M) and b of shape (M,)."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 3 points
def affine_backward(dZ: np.ndarray, X: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dX, dW, db) of `affine`, with the shapes of X, W and b."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 3 points
def cross_entropy(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean softmax cross-entropy of scores of shape (N, K) for labels 0 to K - 1, and its gradient dscores.

    Scores may be as large as 1000, so subtract each row's maximum before you exponentiate.
    """
    # YOUR CODE HERE
    raise NotImplementedError()
