# %% [markdown]
# # TITLE
#
# A model's mean absolute error on $N$ points is $\frac{1}{N} \sum_n |\hat y_n - y_n|$.

# %%
import numpy as np

from grader.checks import Case, check


# %% points=10
def absolute_error(predicted: np.ndarray, y: np.ndarray) -> float:
    """The mean absolute error. Both arguments have shape (N,), with N at least 1."""
    ### BEGIN SOLUTION
    return float(np.mean(np.abs(predicted - y)))
    ### END SOLUTION


# %% check
check("absolute_error", Case(np.array([1.0, 5.0]), np.array([2.0, 2.0]), gives=2.0))
