# %% [markdown]
# # Ridge regression
#
# Ridge regression finds the weights $w$ and the intercept $b$ that minimise
# $\|Xw + b - y\|^2 + \alpha \|w\|^2$. The intercept is not penalised.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states.
# You may import numpy and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this one file.


# %%
from collections.abc import Callable

import numpy as np


# %% [markdown]
# ## The data
#
# `data/rents.csv` has a header and one row for each of 24 made-up flats: area, rooms, distance and rent.


# %%
# Exercise, 2 points
def load_rents(path: str) -> tuple[np.ndarray, np.ndarray]:
    """Read a file like data/rents.csv. Return X, all columns but the last, and y, the last column."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The model
#
# With the columns' means taken out of $X$ and $y$, the weights solve $(X^\top X + \alpha I)\,w = X^\top y$.
# Then $b = \bar y - \bar x^\top w$.


# %%
# Exercise, 5 points
class Ridge:
    """Ridge regression with an intercept that is not penalised."""

    def __init__(self, alpha: float = 1.0) -> None:
        """Raise ValueError if alpha is negative. Zero is allowed."""
        # YOUR CODE HERE
        raise NotImplementedError()

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Ridge":
        """Set self.w, of shape (D,), and self.b from X (N, D) and y (N,). Return self."""
        # YOUR CODE HERE
        raise NotImplementedError()

    def predict(self, X: np.ndarray) -> np.ndarray:
        """One prediction for each row of X."""
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# ## Validation
#
# To choose $\alpha$, measure the error on points that the model was not fitted to.


# %%
# Exercise, 3 points
def holdout_error(X: np.ndarray, y: np.ndarray, loss: Callable, *, alpha: float = 1.0, held_out: int = 1) -> float:
    """Fit Ridge(alpha) to all but the last `held_out` rows, and return loss(predicted, true) on those rows."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def absolute_error(predicted, true):
    return np.mean(np.abs(predicted - true))


if __name__ == "__main__":  # so that `pytest` can load this file before the answers are written
    X, y = load_rents("data/rents.csv")
    for alpha in (0, 10, 1000):
        print(f"alpha = {alpha}: off by {holdout_error(X, y, absolute_error, alpha=alpha, held_out=8):.0f} on average")
