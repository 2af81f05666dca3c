import numpy as np


# %% mistake
# You return the sum of the squared errors. Divide it by the number of points.
def polynomial_error(coefficients, x, y):
    return np.sum((np.polyval(coefficients, x) - y) ** 2)
