"""Made-up data and gradient descent. There is nothing to write here."""

import numpy as np


def make_rings(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Points of shape (count, 2) on two noisy circles, and their labels: 0 for the inner one and 1 for the outer."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    angle, radius = rng.uniform(0, 2 * np.pi, count), 1 + labels + rng.normal(0, 0.15, count)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), labels


def initial_weights(input_size: int, hidden_size: int, class_count: int, seed: int = 0) -> dict[str, np.ndarray]:
    """Random weights W1 and W2, and zero biases b1 and b2."""
    rng = np.random.default_rng(seed)
    return {
        "W1": rng.normal(0, np.sqrt(2 / input_size), (input_size, hidden_size)),
        "b1": np.zeros(hidden_size),
        "W2": rng.normal(0, np.sqrt(2 / hidden_size), (hidden_size, class_count)),
        "b2": np.zeros(class_count),
    }


def train(model, X: np.ndarray, y: np.ndarray, steps: int, rate: float = 0.3) -> None:
    """Update model.params by gradient descent."""
    for _ in range(steps):
        _, gradients = model.loss(X, y)
        model.params = {name: value - rate * gradients[name] for name, value in model.params.items()}
