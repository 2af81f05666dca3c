# %% [markdown]
# # Overfitting
#
# We fit polynomials of increasing degree to 12 noisy points, and test them on 200 others.

# %%
import matplotlib.pyplot as plt
import numpy as np

from grader.checks import Case, check

rng = np.random.default_rng(0)
x_train, x_test = np.linspace(-1, 1, 12), rng.uniform(-1, 1, 200)
y_train, y_test = (np.sin(3 * x) + rng.normal(0, 0.3, len(x)) for x in (x_train, x_test))


# %% points=4
def polynomial_error(coefficients: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """Return the mean squared error of np.polyval(coefficients, x) as a prediction of y."""
    ### BEGIN SOLUTION
    return np.mean((np.polyval(coefficients, x) - y) ** 2)
    ### END SOLUTION


# %% check
check("polynomial_error", Case(np.array([2.0, 0.0]), np.array([1.0, 2.0]), np.array([1.0, 7.0]), gives=5.0))

# %% [markdown]
# Plot the training error and the test error against the degree, from 0 to 10. Label the axes and the curves.

# %% points=2 manual name=error_curves
### BEGIN SOLUTION
fits = [np.polyfit(x_train, y_train, degree) for degree in range(11)]
plt.semilogy([polynomial_error(fit, x_train, y_train) for fit in fits], label="training")
plt.semilogy([polynomial_error(fit, x_test, y_test) for fit in fits], label="test")
plt.xlabel("degree")
plt.ylabel("mean squared error")
plt.legend()
plt.show()
### END SOLUTION

# %% [markdown] points=4 name=why
# Why can the training error never rise with the degree $d$, although the test error does?
#
# ### BEGIN SOLUTION
# Every polynomial of degree $d$ is also one of degree $d + 1$, so the minimum of
# $$\frac{1}{N} \sum_{i=1}^N (p(x_i) - y_i)^2$$
# is taken over a larger set. The extra freedom fits the noise, which the test points do not share.
# ### END SOLUTION
