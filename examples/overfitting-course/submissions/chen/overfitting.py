# %% [markdown]
# # Overfitting
#
# We fit polynomials of increasing degree to 12 noisy points, and test them on 200 others.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states.
# You may import numpy, scipy, matplotlib and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this one file.


# %%
import matplotlib.pyplot as plt  # noqa: F401
import numpy as np

rng = np.random.default_rng(0)
x_train, x_test = np.linspace(-1, 1, 12), rng.uniform(-1, 1, 200)
y_train, y_test = (np.sin(3 * x) + rng.normal(0, 0.3, len(x)) for x in (x_train, x_test))


# %%
def polynomial_error(coefficients: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """Return the mean squared error of np.polyval(coefficients, x) as a prediction of y."""
    return np.mean((np.polyval(coefficients, x) - y) ** 2)


# %% [markdown]
# Plot the training error and the test error against the degree, from 0 to 10. Label the axes and the curves.


# %% [markdown]
# **Question, 2 points, marked by hand.**
#
# **Your answer to `error_curves`:**


# %%
# YOUR CODE HERE


# %% [markdown]
# *End of your answer to `error_curves`.*


# %% [markdown]
# **Question, 4 points, marked by hand.**
#
# Why can the training error never rise with the degree $d$, although the test error does?
#
# **Your answer to `why`:**


# %% [markdown]
# Because of overfitting.


# %% [markdown]
# *End of your answer to `why`.*
