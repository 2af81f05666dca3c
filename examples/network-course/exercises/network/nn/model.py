# %%
"""A network with one hidden layer."""

import numpy as np

from . import layers
from .layers import affine
from .training import initial_weights


# %%
# Exercise, 8 points
class TwoLayerNet:
    """An affine layer (W1, b1), then ReLU, then an affine layer (W2, b2)."""

    def __init__(self, input_size: int, hidden_size: int, class_count: int, seed: int = 0) -> None:
        self.params = initial_weights(input_size, hidden_size, class_count, seed)

    def scores(self, X: np.ndarray) -> np.ndarray:
        """The score of each class, of shape (N, class_count)."""
        # YOUR CODE HERE
        raise NotImplementedError()

    def loss(self, X: np.ndarray, y: np.ndarray) -> tuple[float, dict[str, np.ndarray]]:
        """The cross-entropy, and its gradient for each key of self.params."""
        # YOUR CODE HERE
        raise NotImplementedError()
