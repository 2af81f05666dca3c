# %%
"""A network with one hidden layer."""

import numpy as np

from grader.checks import Case, check

from . import layers
from .layers import affine
from .training import initial_weights


# %% points=8
class TwoLayerNet:
    """An affine layer (W1, b1), then ReLU, then an affine layer (W2, b2)."""

    def __init__(self, input_size: int, hidden_size: int, class_count: int, seed: int = 0) -> None:
        self.params = initial_weights(input_size, hidden_size, class_count, seed)

    def scores(self, X: np.ndarray) -> np.ndarray:
        """The score of each class, of shape (N, class_count)."""
        ### BEGIN SOLUTION
        hidden = np.maximum(affine(X, self.params["W1"], self.params["b1"]), 0)
        return affine(hidden, self.params["W2"], self.params["b2"])
        ### END SOLUTION

    def loss(self, X: np.ndarray, y: np.ndarray) -> tuple[float, dict[str, np.ndarray]]:
        """The cross-entropy, and its gradient for each key of self.params."""
        ### BEGIN SOLUTION
        hidden = np.maximum(affine(X, self.params["W1"], self.params["b1"]), 0)
        loss, dscores = layers.cross_entropy(self.scores(X), y)
        dhidden, dW2, db2 = layers.affine_backward(dscores, hidden, self.params["W2"])
        _, dW1, db1 = layers.affine_backward(dhidden * (hidden > 0), X, self.params["W1"])
        return loss, {"W1": dW1, "b1": db1, "W2": dW2, "b2": db2}
        ### END SOLUTION


# %% check
def scores_and_loss(TwoLayerNet):
    net = TwoLayerNet(1, 2, 2)
    net.params = {"W1": np.array([[1.0, -1.0]]), "b1": np.zeros(2), "W2": np.eye(2), "b2": np.array([0.0, 2.0])}
    return net.scores(np.array([[2.0]])), net.loss(np.array([[2.0]]), np.array([0]))


gradients = {"W1": [[-1, 0]], "b1": [-0.5, 0], "W2": [[-1, 1], [0, 0]], "b2": [-0.5, 0.5]}
check("TwoLayerNet", Case(use=scores_and_loss, gives=([[2, 2]], (np.log(2), gradients))))
