# %% [markdown]
# # Ridge regression
#
# Ridge regression finds the weights $w$ and the intercept $b$ that minimise
# $\|Xw + b - y\|^2 + \alpha \|w\|^2$. The intercept is not penalised.

# %%
from collections.abc import Callable

import numpy as np

from grader.checks import Case, check

# %% [markdown]
# ## The data
#
# `data/rents.csv` has a header and one row for each of 24 made-up flats: area, rooms, distance and rent.


# %% points=2
def load_rents(path: str) -> tuple[np.ndarray, np.ndarray]:
    """Read a file like data/rents.csv. Return X, all columns but the last, and y, the last column."""
    ### BEGIN SOLUTION
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]
    ### END SOLUTION


# %% check
def first_flat(load_rents):
    """X, y = load_rents("data/rents.csv"); X[0], y[0]"""
    X, y = load_rents("data/rents.csv")
    return X[0], y[0]


check("load_rents", Case(use=first_flat, gives=([86, 3, 13.2], 827)))

# %% [markdown]
# ## The model
#
# With the columns' means taken out of $X$ and $y$, the weights solve $(X^\top X + \alpha I)\,w = X^\top y$.
# Then $b = \bar y - \bar x^\top w$.


# %% points=5
class Ridge:
    """Ridge regression with an intercept that is not penalised."""

    def __init__(self, alpha: float = 1.0) -> None:
        """Raise ValueError if alpha is negative. Zero is allowed."""
        ### BEGIN SOLUTION
        if alpha < 0:
            raise ValueError("alpha must not be negative")
        self.alpha = alpha
        ### END SOLUTION

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Ridge":
        """Set self.w, of shape (D,), and self.b from X (N, D) and y (N,). Return self."""
        ### BEGIN SOLUTION
        centred = X - X.mean(axis=0)
        self.w = np.linalg.solve(centred.T @ centred + self.alpha * np.eye(X.shape[1]), centred.T @ y)
        self.b = y.mean() - X.mean(axis=0) @ self.w
        return self
        ### END SOLUTION

    def predict(self, X: np.ndarray) -> np.ndarray:
        """One prediction for each row of X."""
        ### BEGIN SOLUTION
        return X @ self.w + self.b
        ### END SOLUTION


# %% check
def fit_a_line(Ridge):
    """Ridge(alpha=2).fit([[0], [2]], [1, 5]).predict([[0], [3]])"""
    model = Ridge(alpha=2).fit(np.array([[0.0], [2.0]]), np.array([1.0, 5.0]))
    return model.predict(np.array([[0.0], [3.0]]))


check("Ridge", Case(use=fit_a_line, gives=[2.0, 5.0]), Case(kwargs={"alpha": -1}, raises=ValueError))

# %% [markdown]
# ## Validation
#
# To choose $\alpha$, measure the error on points that the model was not fitted to.


# %% points=3
def holdout_error(X: np.ndarray, y: np.ndarray, loss: Callable, *, alpha: float = 1.0, held_out: int = 1) -> float:
    """Fit Ridge(alpha) to all but the last `held_out` rows, and return loss(predicted, true) on those rows."""
    ### BEGIN SOLUTION
    model = Ridge(alpha).fit(X[:-held_out], y[:-held_out])
    return loss(model.predict(X[-held_out:]), y[-held_out:])
    ### END SOLUTION


# %% check
def mean_excess(predicted, true):
    return np.mean(predicted - true)


check(
    "holdout_error",
    Case(np.array([[0.0], [2.0], [3.0]]), np.array([1.0, 5.0, 8.0]), mean_excess, kwargs={"alpha": 2}, gives=-3.0),
)


# %%
def absolute_error(predicted, true):
    return np.mean(np.abs(predicted - true))


if __name__ == "__main__":  # so that `pytest` can load this file before the answers are written
    X, y = load_rents("data/rents.csv")
    for alpha in (0, 10, 1000):
        print(f"alpha = {alpha}: off by {holdout_error(X, y, absolute_error, alpha=alpha, held_out=8):.0f} on average")
