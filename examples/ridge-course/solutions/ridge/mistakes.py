# %% mistake
# You lose the first flat: the header is one line, not two.
def load_rents(path):
    table = np.loadtxt(path, delimiter=",", skiprows=2)
    return table[:, :-1], table[:, -1]


# %% mistake
# You penalise the intercept too. Take the means out instead of adding a column of ones.
class Ridge:
    def __init__(self, alpha=1.0):
        if alpha < 0:
            raise ValueError(alpha)
        self.alpha = alpha

    def fit(self, X, y):
        A = np.column_stack([np.ones(len(X)), X])
        solution = np.linalg.solve(A.T @ A + self.alpha * np.eye(A.shape[1]), A.T @ y)
        self.b, self.w = solution[0], solution[1:]
        return self

    def predict(self, X):
        return X @ self.w + self.b


# %% right
class Ridge:
    def __init__(self, alpha=1.0):
        if alpha < 0:
            raise ValueError(alpha)
        self.root = alpha**0.5

    def fit(self, X, y):
        D = X.shape[1]
        A = np.block([[np.ones((len(X), 1)), X], [np.zeros((D, 1)), self.root * np.eye(D)]])
        self.b, *self.w = np.linalg.lstsq(A, np.append(y, np.zeros(D)), rcond=None)[0]
        return self

    def predict(self, X):
        return [row @ self.w + self.b for row in X]


# %% mistake
# You fit to all the rows. Leave the held-out ones out of the fit.
def holdout_error(X, y, loss, *, alpha=1.0, held_out=1):
    return loss(Ridge(alpha).fit(X, y).predict(X[-held_out:]), y[-held_out:])


# %% mistake
# You call loss(true, predicted). The predictions come first.
def holdout_error(X, y, loss, *, alpha=1.0, held_out=1):
    model = Ridge(alpha).fit(X[:-held_out], y[:-held_out])
    return loss(y[-held_out:], model.predict(X[-held_out:]))
