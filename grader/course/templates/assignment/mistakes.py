# %% mistake
# Your error is N times too large: it is a mean, not a sum.
def absolute_error(predicted, y):
    return np.sum(np.abs(predicted - y))
