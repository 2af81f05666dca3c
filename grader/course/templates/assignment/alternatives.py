# %% right
def absolute_error(predicted, y):
    return sum(abs(a - b) for a, b in zip(predicted, y, strict=True)) / len(y)
