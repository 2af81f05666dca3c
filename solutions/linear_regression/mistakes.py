"""Known mistakes for the lesson linear_regression, grouped by hint. Right answers are in alternatives.py."""

# %% mistake
# Your column of ones comes last. It goes first, so that w[0] is the bias.
def add_bias(X):
    return np.column_stack([X, np.ones(len(X))])

# %% mistake
# Your new column holds zeros, so the bias would have no effect. It should hold ones.
def add_bias(X):
    return np.column_stack([np.zeros(len(X)), X])

# %% mistake
# You add a row of ones, which is one more point. Each point needs one more feature: a column.
def add_bias(X):
    return np.vstack([np.ones(X.shape[1]), X])

# %% mistake
# You return X as it came. numpy's stacking and inserting functions build a new array, and that is the one to return.
edit("add_bias", "return np.column_stack([np.ones(len(X)), X])", "np.insert(X, 0, 1, axis=1)\n    return X")

# %% mistake
# Your ones replace the first feature. The result needs one more column than X has.
edit("add_bias", "return np.column_stack([np.ones(len(X)), X])", "X = X.copy()\n    X[:, 0] = 1\n    return X")

# %% mistake
# Your result is a flat vector. Without an `axis`, `np.insert` and `np.append` flatten their input.
def add_bias(X):
    return np.insert(X, 0, 1)

def add_bias(X):
    return np.append(np.ones((len(X), 1)), X)

# %% mistake
# The features lose their fractions, as they do in an integer array. Build the result from floats.
def add_bias(X):
    result = np.full((len(X), X.shape[1] + 1), 1)
    result[:, 1:] = X
    return result

# %% mistake
# You skip the new column when X already starts with ones. A feature may be constant by chance: always add it.
def add_bias(X):
    return X if np.all(X[:, 0] == 1) else np.column_stack([np.ones(len(X)), X])

# %% mistake
# You put a whole block of ones in front, as wide as X. One column is enough.
def add_bias(X):
    return np.hstack([np.ones_like(X), X])

# %% mistake
# Your result keeps only the first feature, or the first two. Take the number of columns from X.
def add_bias(X):
    return np.array([[1, x[0]] for x in X])

def add_bias(X):
    return np.array([[1, *x[:2]] for x in X])

# %% mistake
# Your column of ones always has two entries, as in the worked example. Take the number of rows from X.
def add_bias(X):
    return np.hstack([np.ones((2, 1)), X])

# %% mistake
# You join a flat vector to a matrix. To stand beside X, the ones have to be a column, of shape (N, 1).
def add_bias(X):
    return np.hstack([np.ones(len(X)), X])

# %% mistake
# You add two columns of ones. One is enough.
def add_bias(X):
    return np.hstack([np.ones((len(X), 2)), X])

# %% mistake
# `np.mat` was removed in NumPy 2. A plain array does the job.
def add_bias(X):
    return np.mat(np.column_stack([np.ones(len(X)), X]))

# %% mistake
# A positive weight means that more of the feature earns a higher limit. Would a bank reason that way about the feature
# that you chose?
fun_time_credit = 1
fun_time_credit = 3
fun_time_credit = 4

# %% mistake
# Your error is N times too large: E_in is a mean over the points, not a sum.
def squared_error(X, y, w):
    return np.sum((X @ w - y) ** 2)

# %% mistake
# Your error is half of E_in. Some courses divide by 2N, but this one has no 2 there.
def squared_error(X, y, w):
    return np.sum((X @ w - y) ** 2) / (2 * len(y))

# %% mistake
# You return the square root of E_in. The mean of the squares is wanted, with no root.
def squared_error(X, y, w):
    return np.sqrt(np.mean((X @ w - y) ** 2))

# %% mistake
# You divide the length of the residual vector by N. `norm` gives the length, and E_in needs its square.
def squared_error(X, y, w):
    return np.linalg.norm(X @ w - y) / len(y)

# %% mistake
# You average the sizes of the residuals. E_in averages their squares.
def squared_error(X, y, w):
    return np.mean(np.abs(X @ w - y))

# %% mistake
# You average the residuals themselves, so those above and below the line cancel. Square each one first.
def squared_error(X, y, w):
    return np.mean(X @ w - y)

def squared_error(X, y, w):
    return np.mean(y - X @ w)

# %% mistake
# You square after adding up, so residuals of opposite signs cancel. Square each one first.
def squared_error(X, y, w):
    return np.mean(X @ w - y) ** 2

def squared_error(X, y, w):
    return np.sum(X @ w - y) ** 2 / len(y)

# %% mistake
# Every prediction is compared with every target. A column of shape (N, 1) minus a vector of shape (N,) broadcasts to
# N×N, so give both the same shape.
def squared_error(X, y, w):
    return np.mean((X @ w.reshape(-1, 1) - y) ** 2)

def squared_error(X, y, w):
    return np.sum((X @ w - y.reshape(-1, 1)) ** 2) / len(y)

# %% mistake
# You divide by the number of weights. The mean is over the points, which are the rows of X.
def squared_error(X, y, w):
    return np.sum((X @ w - y) ** 2) / len(w)

# %% mistake
# You divide by N - 1, as for a sample variance. E_in is a plain mean over all N points.
def squared_error(X, y, w):
    return np.sum((X @ w - y) ** 2) / (len(y) - 1)

# %% mistake
# You return a value for each point. E_in is one number, the mean of the squared residuals.
def squared_error(X, y, w):
    return (X @ w - y) ** 2

def squared_error(X, y, w):
    return (X @ w - y) ** 2 / len(y)

# %% mistake
# Your predictions leave out the bias w[0]. It multiplies the column of ones, like any other weight.
def squared_error(X, y, w):
    return np.mean((X[:, 1:] @ w[1:] - y) ** 2)

# %% mistake
# Your predictions count the bias twice. The column of ones in X already takes care of w[0].
def squared_error(X, y, w):
    return np.mean((X @ w + w[0] - y) ** 2)

# %% mistake
# Your A, b and c are divided by N. The 1/N stays outside them.
def quadratic_form(X, y):
    n = len(y)
    return X.T @ X / n, X.T @ y / n, y @ y / n

# %% mistake
# Your b includes the factor in front of wᵀb. The minus sign and the 2 stay outside it.
def quadratic_form(X, y):
    return X.T @ X, 2 * X.T @ y, y @ y

def quadratic_form(X, y):
    return X.T @ X, -2 * X.T @ y, y @ y

def quadratic_form(X, y):
    return X.T @ X, -X.T @ y, y @ y

# %% mistake
# Your A is N×N: its two factors are in the wrong order. A has a row and a column for each weight.
def quadratic_form(X, y):
    return X @ X.T, X.T @ y, y @ y

# %% mistake
# Your c is an array, but yᵀy is one number: an inner product. `*` multiplies entry by entry, and `.T` does nothing to a
# vector.
def quadratic_form(X, y):
    return X.T @ X, X.T @ y, y.T * y

def quadratic_form(X, y):
    return X.T @ X, X.T @ y, np.outer(y, y)

# %% mistake
# Your c is the length of y. yᵀy is the squared length.
def quadratic_form(X, y):
    return X.T @ X, X.T @ y, np.linalg.norm(y)

# %% mistake
# Your c is the square of the sum of the targets. yᵀy is the sum of their squares.
def quadratic_form(X, y):
    return X.T @ X, X.T @ y, np.sum(y) ** 2

# %% mistake
# Your b is a matrix. `*` multiplies entry by entry, and Xᵀy is a matrix product.
def quadratic_form(X, y):
    return X.T @ X, X.T * y, y @ y

# %% mistake
# Your three parts are right, but in another order. Return A, then b, then c.
def quadratic_form(X, y):
    return y @ y, X.T @ y, X.T @ X

def quadratic_form(X, y):
    return X.T @ X, y @ y, X.T @ y

# %% mistake
# Your gradient is N times too large: E_in is a mean, so its gradient is one too.
def gradient(X, y, w):
    return 2 * X.T @ (X @ w - y)

# %% mistake
# Your gradient is half of the true one. Differentiating a square brings down a 2.
def gradient(X, y, w):
    return X.T @ (X @ w - y) / len(y)

# %% mistake
# Your gradient has the right direction, but lacks the constant in front: the 2 from the square and the 1/N from the
# mean.
def gradient(X, y, w):
    return X.T @ (X @ w - y)

# %% mistake
# Your gradient is a quarter of the true one. The 2 multiplies: it does not divide.
def gradient(X, y, w):
    return X.T @ (X @ w - y) / (2 * len(y))

# %% mistake
# Your gradient has the wrong sign. It should point uphill: check the order of the subtraction.
def gradient(X, y, w):
    return 2 / len(y) * X.T @ (y - X @ w)

# %% mistake
# You divide by the number of weights. N is the number of points, the rows of X.
def gradient(X, y, w):
    return 2 / len(w) * X.T @ (X @ w - y)

# %% mistake
# Only your first term is scaled. The factor 2/N applies to the whole difference, so check your brackets.
def gradient(X, y, w):
    return 2 / len(y) * X.T @ X @ w - X.T @ y

# %% mistake
# Your two terms are added. The term with y comes from -2wᵀb, so it keeps its minus sign.
def gradient(X, y, w):
    return 2 / len(y) * (X.T @ X @ w + X.T @ y)

# %% mistake
# Your gradient does not depend on y: the derivative of the term -2wᵀb is missing.
def gradient(X, y, w):
    return 2 / len(y) * X.T @ X @ w

# %% mistake
# Your result is a matrix. A column of shape (n, 1) minus a vector of shape (n,) broadcasts to n×n, so keep both sides
# of the subtraction the same shape.
def gradient(X, y, w):
    return 2 / len(y) * X.T @ (X @ w - y.reshape(-1, 1))

def gradient(X, y, w):
    return 2 / len(y) * X.T @ (X @ w.reshape(-1, 1) - y)

def gradient(X, y, w):
    return 2 / len(y) * (X.T @ X @ w.reshape(-1, 1) - X.T @ y)

# %% mistake
# You return an entry for each point. The gradient has one for each weight: by the chain rule, each residual is
# multiplied by its point's features.
def gradient(X, y, w):
    return 2 / len(y) * (X @ w - y)

# %% mistake
# Your entries are combined into one number. The gradient is a vector, with an entry for each weight.
def gradient(X, y, w):
    return 2 / len(y) * np.sum(X.T @ (X @ w - y))

def gradient(X, y, w):
    return 2 * np.mean(X.T @ (X @ w - y))

# %% mistake
# Your gradient is zero on ordinary data. If you divide with `//`, the factor 2/N is rounded down to zero.
def gradient(X, y, w):
    return 2 // len(y) * X.T @ (X @ w - y)

# %% mistake
# You round your result. Return it with all its digits.
edit("gradient", "2 / len(X) * (A @ w - b)", "np.round(2 / len(X) * (A @ w - b), 6)")

# %% mistake
# Your result is the transpose of X†. It should have a row for each weight and a column for each point.
def normal_pseudo_inverse(X):
    return X @ np.linalg.inv(X.T @ X)

# %% mistake
# You stop at the inverse of XᵀX. One more factor is needed to reach the shape (d+1)×N.
def normal_pseudo_inverse(X):
    return np.linalg.inv(X.T @ X)

# %% mistake
# You take the reciprocal of each entry of XᵀX. `** -1` and `1 /` do that on an array: a matrix inverse is something
# else.
def normal_pseudo_inverse(X):
    return (X.T @ X) ** -1 @ X.T

# %% mistake
# You return the N×N product of X and X†. Only X† is wanted.
def normal_pseudo_inverse(X):
    return X @ np.linalg.inv(X.T @ X) @ X.T

# %% mistake
# Your result is what you would get with a small number added to the diagonal of XᵀX. That is ridge regression, which
# has a different answer. Here XᵀX is safe to invert as it is.
def normal_pseudo_inverse(X):
    return np.linalg.inv(X.T @ X + 1e-3 * np.eye(X.shape[1])) @ X.T

# %% mistake
# You add a column of ones, but X already has its own.
def normal_pseudo_inverse(X):
    X = np.column_stack([np.ones(len(X)), X])
    return np.linalg.inv(X.T @ X) @ X.T

# %% base
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    cutoff = max(X.shape) * np.finfo(float).eps * s[0]
    inverted = [1 / value if value > cutoff else 0 for value in s]
    return Vt.T @ np.diag(inverted) @ U.T

# %% mistake erratic
# Your answer works for tall or square matrices with independent columns, but not for all the others. There XᵀX may have
# no inverse, and a singular value that should be zero comes out as rounding noise. Use the SVD, and leave out every
# singular value at or below the cutoff.
def pseudo_inverse(X):
    return np.linalg.inv(X.T @ X) @ X.T

def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt.T @ np.diag(1 / s) @ U.T

edit("pseudo_inverse", "max(X.shape) * np.finfo(float).eps * s[0]", "0")

# %% mistake erratic
# Your answer works at ordinary scales, but not on every tiny, huge or unevenly scaled matrix. The docstring's cutoff is
# very small, and grows and shrinks with the largest singular value. Whatever is at or below it counts as exactly 0.
edit("pseudo_inverse", "max(X.shape) * np.finfo(float).eps * s[0]", "1e-10")
edit("pseudo_inverse", ".eps * s[0]", ".eps")

# %% mistake
# Your cutoff follows the largest singular value, but it is too high: it drops a small singular value that is not
# rounding noise. Use the docstring's cutoff.
edit("pseudo_inverse", "max(X.shape) * np.finfo(float).eps", "1e-8")

# %% mistake
# Your result is the transpose of X†. It should have the shape of Xᵀ, so U and V trade places.
edit("pseudo_inverse", "Vt.T @ np.diag(inverted) @ U.T", "U @ np.diag(inverted) @ Vt")

# %% mistake
# You use Vᵀ where V belongs. The third result of `svd` is already transposed.
edit("pseudo_inverse", "Vt.T", "Vt")

# %% mistake
# Your result is Xᵀ: the singular values go back in as they are. X† undoes each stretch.
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt.T @ np.diag(s) @ U.T

# %% mistake
# Your result is X itself, put together again. X† runs the other way, and undoes each stretch.
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return U @ np.diag(s) @ Vt

# %% mistake
# You divide by the squares of the singular values. Those belong to XᵀX: the SVD of X gives you the stretches
# themselves.
edit("pseudo_inverse", "1 / value", "1 / value**2")

# %% mistake
# You keep the singular values that are rounding noise, and drop the real ones. Turn the comparison around.
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s < max(X.shape) * np.finfo(float).eps * s[0]
    return (Vt[kept].T / s[kept]) @ U[:, kept].T

# %% mistake
# You treat a tiny matrix as zero. `np.allclose(X, 0)` and `np.isclose` have a fixed tolerance, and only the relative
# cutoff may decide what counts as zero.
edit("pseudo_inverse", "return Vt.T", "return 0 * X.T if np.allclose(X, 0) else Vt.T")

# %% mistake
# You keep a singular value that equals the cutoff. For a matrix of zeros both are 0, so you divide by zero: keep only
# the values strictly above the cutoff.
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s >= max(X.shape) * np.finfo(float).eps * s[0]
    return (Vt[kept].T / s[kept]) @ U[:, kept].T

# %% mistake
# The shapes of your factors do not fit. By default `svd` returns square U and Vᵀ, which can hold more vectors than
# there are singular values: see its `full_matrices` argument.
edit("pseudo_inverse", "X, full_matrices=False", "X")

# %% mistake erratic
# Your weights are right when the columns are independent, but not always otherwise. Then XᵀX has no inverse, even if
# `inv` or `solve` raises no error, and many weight vectors fit equally well. Section 3 shows how to get the shortest.
def fit_linear(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y

def fit_linear(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)

def fit_linear(X, y):
    return normal_pseudo_inverse(X) @ y

# %% mistake
# You return the predictions, one for each point. The weights are wanted, one for each column.
def fit_linear(X, y):
    return X @ np.linalg.pinv(X) @ y

# %% mistake
# You return Xᵀy, which is only the right-hand side of the normal equations. They still have to be solved for w.
def fit_linear(X, y):
    return X.T @ y

# %% mistake
# Your result is a matrix. `*` multiplies entry by entry, and you need the product of a matrix and a vector.
def fit_linear(X, y):
    return np.linalg.pinv(X) * y

# %% mistake
# You return X† itself. It still has to be applied to the targets.
def fit_linear(X, y):
    return np.linalg.pinv(X)

# %% mistake
# `lstsq` returns four things, and you return them all. Only the first is the weight vector.
def fit_linear(X, y):
    return np.linalg.lstsq(X, y)

# %% mistake
# Your weights fit as well as any, but they are not the shortest: you leave the bias out of the length, as centring the
# data does. Treat the column of ones like any other.
def fit_linear(X, y):
    means = X[:, 1:].mean(axis=0)
    slopes = np.linalg.pinv(X[:, 1:] - means, rtol=1e-10) @ (y - y.mean())
    return np.r_[y.mean() - means @ slopes, slopes]

# %% mistake
# Take it in two steps: write down w_LIN, then what any weights predict for the rows of X. Try your choice on three
# points that are not on one line.
fun_time_prediction = 1
fun_time_prediction = 2
fun_time_prediction = 4

# %% mistake erratic
# Your H is right when the columns are independent, but not always otherwise. The projection exists for every X, and it
# keeps only rank(X) directions. The inverse of XᵀX does not always exist, even if `inv` raises no error.
def hat_matrix(X):
    return X @ np.linalg.inv(X.T @ X) @ X.T

def hat_matrix(X):
    return X @ np.linalg.solve(X.T @ X, X.T)

edit("hat_matrix", "return X @ pseudo_inverse(X)", "Q, _ = np.linalg.qr(X)\n    return Q @ Q.T")

# %% mistake
# Your matrix is (d+1)×(d+1), as when the two factors are in the wrong order. H acts on y, so it is N×N.
def hat_matrix(X):
    return np.linalg.pinv(X) @ X

# %% mistake
# You return XXᵀ. The transpose stands in for the pseudo-inverse only when the columns are orthonormal.
def hat_matrix(X):
    return X @ X.T

# %% mistake
# You return I - H, which gives the residuals. H is the part that the fit keeps.
def hat_matrix(X):
    return np.eye(len(X)) - X @ np.linalg.pinv(X)

# %% mistake
# You return X†, which turns targets into weights. H goes one step further, to the predictions.
def hat_matrix(X):
    return np.linalg.pinv(X)

# %% mistake
# You multiply entry by entry, which is what `*` does. H is a matrix product.
def hat_matrix(X):
    return X * np.linalg.pinv(X).T

# %% mistake
# You return trace(H), the number of directions that the fit keeps. The question is about I - H.
def residual_trace(X):
    return np.trace(X @ np.linalg.pinv(X))

# %% mistake
# You take one degree of freedom for every column. A column that depends on the others adds no new direction, so it
# takes none.
def residual_trace(X):
    return X.shape[0] - X.shape[1]

def residual_trace(X):
    return max(X.shape[0] - X.shape[1], 0)

# %% mistake
# Your count is one too high on ordinary data. The column of ones uses up a degree of freedom too.
def residual_trace(X):
    return X.shape[0] - (X.shape[1] - 1)

def residual_trace(X):
    return len(X) - np.linalg.matrix_rank(X) + 1

# %% mistake
# Your count is one too low on ordinary data. The columns of X already include the ones, so there are d + 1 of them.
def residual_trace(X):
    return X.shape[0] - (X.shape[1] + 1)

def residual_trace(X):
    return len(X) - np.linalg.matrix_rank(X) - 1

# %% mistake
# Your result has the wrong sign: it is the trace of H - I.
def residual_trace(X):
    return np.trace(X @ np.linalg.pinv(X) - np.eye(len(X)))

# %% mistake
# You return 1 - trace(H). The identity matrix has N ones on its diagonal, so its trace is not 1.
def residual_trace(X):
    return 1 - np.trace(X @ np.linalg.pinv(X))

# %% mistake
# You return trace(I - H) divided by N. The trace is a sum over the diagonal, not a mean.
def residual_trace(X):
    return np.mean(np.diag(np.eye(len(X)) - X @ np.linalg.pinv(X)))

# %% mistake
# You return an array. The trace is one number: the sum of the diagonal.
def residual_trace(X):
    return np.diag(np.eye(len(X)) - X @ np.linalg.pinv(X))

def residual_trace(X):
    return np.eye(len(X)) - X @ np.linalg.pinv(X)

# %% mistake erratic
# Your trace is right when the columns are independent, but not always otherwise. Then XᵀX has no inverse, even if `inv`
# raises no error, and only the independent columns use up a degree of freedom.
def residual_trace(X):
    return len(X) - np.trace(X @ np.linalg.inv(X.T @ X) @ X.T)

# %% mistake
# You always subtract 2, which suits only a line through points with one feature. The count depends on X.
def residual_trace(X):
    return len(X) - 2

# %% mistake
# The question says every X. Test each statement on several matrices: tall and square, with independent columns and with
# a repeated one.
fun_time_hat = [1, 2, 3, 5]
fun_time_hat = [1, 2, 3, 4]
fun_time_hat = [1, 2, 3, 4, 5]
fun_time_hat = [1, 2, 5]

# %% mistake
# Go through the statements one at a time. Picture what each one says about dropping a perpendicular, then test it with
# your `hat_matrix` and `np.allclose`.
fun_time_hat = [1, 2]
fun_time_hat = [2, 3]
fun_time_hat = [1, 3]
fun_time_hat = [1]
fun_time_hat = [2]

# %% mistake
# You count d weights. The bias is one too, and it also absorbs noise.
edit("expected_errors", "(d + 1) / n", "d / n")

# %% mistake
# You count one weight too many. There is one for each of the d features, and one for the bias.
edit("expected_errors", "d + 1", "d + 2")

# %% mistake
# Your two errors are swapped. E_in comes first, and it is the one below the noise level.
edit("expected_errors", "* (1 - share), noise_variance * (1 + share)", "* (1 + share), noise_variance * (1 - share)")

# %% mistake
# You square the noise variance. The argument is already σ².
def expected_errors(n, d, noise_variance):
    share = (d + 1) / n
    return noise_variance**2 * (1 - share), noise_variance**2 * (1 + share)

# %% mistake
# You use the deviation σ. A squared error grows with the variance σ², which is what you are given.
def expected_errors(n, d, noise_variance):
    share = (d + 1) / n
    return noise_variance**0.5 * (1 - share), noise_variance**0.5 * (1 + share)

# %% mistake
# Your errors ignore the noise level. Without noise, both would be zero.
def expected_errors(n, d, noise_variance):
    return 1 - (d + 1) / n, 1 + (d + 1) / n

# %% mistake
# The gap between your two errors does not depend on the noise. σ² multiplies the whole bracket.
def expected_errors(n, d, noise_variance):
    return noise_variance - (d + 1) / n, noise_variance + (d + 1) / n

# %% mistake
# Only the 1 is divided by n. Put brackets around the whole numerator.
edit("expected_errors", "(d + 1) / n", "d + 1 / n")

def expected_errors(n, d, noise_variance):
    return noise_variance * (1 - d + 1 / n), noise_variance * (1 + d + 1 / n)

# %% mistake
# Both of your errors equal the noise level. If you divide with `//`, the fraction is rounded down to zero.
edit("expected_errors", "(d + 1) / n", "(d + 1) // n")

# %% mistake
# Your errors are n times too large: they are means over the points, not sums.
def expected_errors(n, d, noise_variance):
    return noise_variance * (n - d - 1), noise_variance * (n + d + 1)

# %% mistake
# Your E_out is the one for new Gaussian inputs. This exercise keeps the inputs and redraws only the noise.
def expected_errors(n, d, noise_variance):
    return noise_variance * (1 - (d + 1) / n), noise_variance * (1 + 1 / n) * (n - 2) / np.float64(n - d - 2)

# %% base
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f - noise_in) ** 2), np.mean((fitted - f - noise_out) ** 2)

# %% mistake
# Your two errors are swapped. E_in comes first.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f - noise_out) ** 2), np.mean((fitted - f - noise_in) ** 2)

# %% mistake
# You fit again to the fresh targets, which makes your E_out a second in-sample error. Score the weights from the first
# fit.
def average_errors(X, f, noise_in, noise_out):
    H = X @ np.linalg.pinv(X)
    y_in, y_out = f + noise_in, f + noise_out
    return np.mean((y_in @ H - y_in) ** 2), np.mean((y_out @ H - y_out) ** 2)

# %% mistake
# Your E_out is measured against f alone. Fresh targets are noisy too.
edit("average_errors", "fitted - f - noise_out", "fitted - f")

# %% mistake
# Your E_in is measured against f alone. It is the error on the noisy targets that were fitted.
edit("average_errors", "fitted - f - noise_in", "fitted - f")

def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f) ** 2), np.mean((fitted - f) ** 2)

# %% mistake
# Your E_out equals your E_in. Score the weights a second time, against the targets with fresh noise.
edit("average_errors", "fitted - f - noise_out", "fitted - f - noise_in")

# %% mistake
# Your fresh targets still hold the training noise. The new noise replaces the old: it is not added on top.
edit("average_errors", "fitted - f - noise_out", "fitted - f - noise_in - noise_out")

# %% mistake
# You fit f without its noise. The learner only ever sees the noisy targets.
edit("average_errors", "(f + noise_in) @ X @ np.linalg.pinv(X)", "X @ np.linalg.pinv(X) @ f")

# %% mistake
# Your errors are T times too large: take the mean over the trials, not the sum.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    trials = len(noise_in)
    return trials * np.mean((fitted - f - noise_in) ** 2), trials * np.mean((fitted - f - noise_out) ** 2)

# %% mistake
# Your errors are N times too large: each trial's error is a mean over the points, not a sum.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return len(f) * np.mean((fitted - f - noise_in) ** 2), len(f) * np.mean((fitted - f - noise_out) ** 2)

# %% mistake
# You divide the total over the trials by N. There are T trials, one for each row of the noise.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    scale = len(noise_in) / len(f)
    return scale * np.mean((fitted - f - noise_in) ** 2), scale * np.mean((fitted - f - noise_out) ** 2)

# %% mistake
# Only one trial counts in your result. Collect the errors of every trial, and average them after the loop.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f - noise_in)[0] ** 2), np.mean((fitted - f - noise_out)[0] ** 2)

def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f - noise_in)[-1] ** 2), np.mean((fitted - f - noise_out)[-1] ** 2)

# %% mistake
# You return the errors of every trial. Average them, to get two numbers.
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ X @ np.linalg.pinv(X)
    return np.mean((fitted - f - noise_in) ** 2, axis=1), np.mean((fitted - f - noise_out) ** 2, axis=1)

# %% mistake
# Your errors depend on the noise alone. That works only for a linear f: otherwise the part of f that the model cannot
# fit adds to both.
def average_errors(X, f, noise_in, noise_out):
    fitted = noise_in @ X @ np.linalg.pinv(X)
    return np.mean((fitted - noise_in) ** 2), np.mean((fitted - noise_out) ** 2)

# %% mistake
# Your values are right, but an argument is overwritten. `+=` works in place: put the targets in a new array.
def average_errors(X, f, noise_in, noise_out):
    noise_in += f
    fitted = noise_in @ X @ np.linalg.pinv(X)
    return np.mean((fitted - noise_in) ** 2), np.mean((fitted - f - noise_out) ** 2)

# %% mistake
# You return the number of errors. The share is wanted, from 0 to 1.
def zero_one_error(X, y, w):
    return np.sum(y * (X @ w) <= 0)

# %% mistake
# You return a percentage. The share is wanted, from 0 to 1.
def zero_one_error(X, y, w):
    return 100 * np.mean(y * (X @ w) <= 0)

# %% mistake
# You return the share of points that are right. The error is the share that are wrong.
def zero_one_error(X, y, w):
    return np.mean(y * (X @ w) > 0)

def zero_one_error(X, y, w):
    return np.mean(y * (X @ w) >= 0)

# %% mistake
# You count a margin of zero as right. A point on the boundary is an error.
def zero_one_error(X, y, w):
    return np.mean(y * (X @ w) < 0)

# %% mistake
# You count a point on the boundary as half an error. It is a whole one.
def zero_one_error(X, y, w):
    return np.mean(np.abs(np.sign(X @ w) - y)) / 2

# %% mistake
# You compare the raw score wᵀx with the label, and they are almost never equal. Only the score's sign matters.
def zero_one_error(X, y, w):
    return np.mean(X @ w != y)

# %% mistake
# Your predictions are 0 or 1, but the labels are -1 or +1, so no negative point is ever right.
def zero_one_error(X, y, w):
    return np.mean((X @ w > 0) != y)

# %% mistake
# You count negative scores, whatever the label. A negative score is right for a point labelled -1.
def zero_one_error(X, y, w):
    return np.mean(X @ w <= 0)

# %% mistake
# Every score is compared with every label. A column of shape (N, 1) and a vector of shape (N,) broadcast to N×N, so
# give both the same shape.
def zero_one_error(X, y, w):
    return np.mean(y * (X @ w.reshape(-1, 1)) <= 0)

# %% mistake
# You divide by the number of weights. The share is of the points, which are the rows of X.
def zero_one_error(X, y, w):
    return np.sum(y * (X @ w) <= 0) / len(w)

# %% mistake
# A column times a vector broadcasts to N×N, so you pair every label with every point. There is one margin per point.
def zero_one_error(X, y, w):
    return np.sum(y[:, None] * (X @ w) <= 0) / len(y)

# %% mistake
# You square the margin before subtracting. The square goes around the whole difference.
def squared_loss(margins):
    return 1 - margins**2

# %% mistake
# Your loss is zero at a margin of -1, which is an error. It should be zero where the score equals the label.
def squared_loss(margins):
    return (1 + margins) ** 2

# %% mistake
# You square the margin itself. The loss measures how far the margin is from 1.
def squared_loss(margins):
    return margins**2

# %% mistake
# Your loss stays at zero for margins above 1. The squared loss rises again there.
def squared_loss(margins):
    return np.maximum(0, 1 - margins) ** 2

# %% mistake
# Your loss is the distance from 1, without the square.
def squared_loss(margins):
    return np.abs(1 - margins)

def squared_loss(margins):
    return 1 - margins

# %% mistake
# Your loss is half of what it should be. There is no factor ½ here.
def squared_loss(margins):
    return (1 - margins) ** 2 / 2

# %% mistake
# Your losses are negative. The minus sign belongs inside the exponent.
def exponential_loss(margins):
    return -np.exp(margins)

# %% mistake
# Your loss uses powers of 2. The base here is e.
def exponential_loss(margins):
    return 2.0**-margins

# %% mistake
# Your loss is e times too large. Unlike the hinge and squared losses, this one has no 1 - m in it.
def exponential_loss(margins):
    return np.exp(1 - margins)

# %% mistake
# Your value of e is rounded, so the losses are slightly off. numpy has the exponential function built in.
def exponential_loss(margins):
    return 2.718**-margins

def exponential_loss(margins):
    return 2.72**-margins

# %% mistake
# You pass the whole vector where one number is expected, as to `math.exp`. `np.exp` works entry by entry.
edit("exponential_loss", "return np.exp(-margins)", "import math\n\n    return math.exp(-margins)")

# %% mistake
# Your loss reaches zero at a margin of 0: that is the perceptron's loss. The hinge keeps charging until the margin is
# 1.
def hinge_loss(margins):
    return np.maximum(0, -margins)

# %% mistake
# Your loss goes negative for margins above 1. It should stop at zero.
def hinge_loss(margins):
    return 1 - margins

# %% mistake
# Your loss rises again for margins above 1. It should stay at zero.
def hinge_loss(margins):
    return np.abs(1 - margins)

# %% mistake
# You keep the smaller of the two values. The hinge keeps the larger.
def hinge_loss(margins):
    return np.minimum(0, 1 - margins)

# %% mistake
# Your loss grows with the margin. A large positive margin is good, so check the sign.
def hinge_loss(margins):
    return np.maximum(0, 1 + margins)

def hinge_loss(margins):
    return np.maximum(0, margins - 1)

# %% mistake
# Your loss stops at 1. It should keep growing as the margin gets more negative.
def hinge_loss(margins):
    return np.clip(1 - margins, 0, 1)

# %% mistake
# You return only the largest loss. `np.max` reduces an array to one number, while `np.maximum` compares entry by entry.
def hinge_loss(margins):
    return np.max(1 - margins, 0)

# %% mistake
# Your losses lose their fractions, as they do in an integer array. Keep them in floats.
def hinge_loss(margins):
    losses = np.full(len(margins), 0)
    losses[margins < 1] = 1 - margins[margins < 1]
    return losses

# %% mistake
# Python's `max` and `if` need a single number, and you give them the whole vector. `np.maximum` compares entry by
# entry.
def hinge_loss(margins):
    return max(0, 1 - margins)

# %% mistake
# `np.max` reduces one array to a number, and takes its second argument for an axis. `np.maximum` compares entry by
# entry.
def hinge_loss(margins):
    return np.max(0, 1 - margins)

# %% mistake
# You use the natural logarithm, so your loss is 0.693 at a margin of zero. In base 2 it is 1 there.
def logistic_loss(margins):
    return np.logaddexp(0, -margins)

def logistic_loss(margins):
    return np.log(1 + np.exp(-margins))

# %% mistake
# You use the logarithm to base 10. This loss uses base 2.
def logistic_loss(margins):
    return np.log10(1 + np.exp(-margins))

# %% mistake
# Your loss is right for ordinary margins, but overflows for very negative ones: exp(1000) is too large for a float. For
# such margins, take the large factor out of the logarithm first.
def logistic_loss(margins):
    return np.log2(1 + np.exp(-margins))

def logistic_loss(margins):
    import math

    return [math.log2(1 + math.exp(-m)) for m in margins]

# %% mistake
# Your loss is right for very negative margins, but now overflows for very positive ones. Each sign of the margin needs
# its own form.
def logistic_loss(margins):
    return (np.log(1 + np.exp(margins)) - margins) / np.log(2)

# %% mistake erratic
# Your loss is right for ordinary margins, but not for huge ones. For very negative margins it should keep rising along
# a straight line, with no ceiling and no overflow, and for very positive ones it should approach zero.
def logistic_loss(margins):
    return np.log2(1 + np.exp(-np.clip(margins, -500, 500)))

# %% mistake
# For very negative margins your loss is -m, which is the limit for the natural logarithm. That branch needs converting
# to base 2 as well.
def logistic_loss(margins):
    return np.where(margins < -100, -margins, np.log2(1 + np.exp(-margins)))

# %% mistake
# You compute log₂(1 + 2⁻ᵐ), as `logaddexp2` does. Only the logarithm is to base 2: the power is of e.
def logistic_loss(margins):
    return np.logaddexp2(0, -margins)

# %% mistake
# You multiply by ln 2. To change a natural logarithm to base 2, divide by it.
def logistic_loss(margins):
    return np.logaddexp(0, -margins) * np.log(2)

# %% mistake
# You compute log₂(e + exp(-m)). `logaddexp` exponentiates both of its arguments, so ask which exponent gives 1.
def logistic_loss(margins):
    return np.logaddexp(1, -margins) / np.log(2)

# %% mistake
# You return the logistic function, which lies between 0 and 1. The loss is a logarithm, and has no upper limit.
def logistic_loss(margins):
    return 1 / (1 + np.exp(-margins))

# %% mistake
# You report a loss that equals the 0/1 error. Touching the step is allowed: only a loss strictly below it is a
# violation.
def bound_violations(margins, losses):
    return np.flatnonzero(losses <= (margins <= 0))

def bound_violations(margins, losses):
    return np.flatnonzero(losses <= (margins < 0))

# %% mistake
# You miss a violation at a margin of zero. The 0/1 error there is 1.
def bound_violations(margins, losses):
    return np.flatnonzero(losses < (margins < 0))

def bound_violations(margins, losses):
    return np.flatnonzero(losses < (1 - np.sign(margins)) / 2)

# %% mistake
# You return the places where the bound holds. A violation is a loss below the 0/1 error.
def bound_violations(margins, losses):
    return np.flatnonzero(losses > (margins <= 0))

def bound_violations(margins, losses):
    return np.flatnonzero(losses >= (margins <= 0))

# %% mistake
# You return True or False for every entry. The indices of the True ones are wanted.
def bound_violations(margins, losses):
    return losses < (margins <= 0)

# %% mistake
# You return the number of violations. Their indices are wanted.
def bound_violations(margins, losses):
    return np.sum(losses < (margins <= 0))

# %% mistake
# You return the values at the violations. Their indices are wanted.
def bound_violations(margins, losses):
    return margins[losses < (margins <= 0)]

def bound_violations(margins, losses):
    return losses[losses < (margins <= 0)]

# %% mistake
# Your indices start at 1. They should start at 0.
def bound_violations(margins, losses):
    return np.flatnonzero(losses < (margins <= 0)) + 1

# %% mistake
# You compare every loss with 1. The 0/1 error is 0 where the margin is positive.
def bound_violations(margins, losses):
    return np.flatnonzero(losses < 1)

# %% mistake
# You look only at points that are errors. A negative loss is below the 0/1 error at a positive margin too.
def bound_violations(margins, losses):
    return np.flatnonzero((margins <= 0) & (losses < 1))

# %% mistake
# Your 0/1 error is 1 for positive margins. Those are the points that are right.
def bound_violations(margins, losses):
    return np.flatnonzero(losses < (margins > 0))

# %% mistake
# You compare each loss with the margin itself. Turn the margin into its 0/1 error first.
def bound_violations(margins, losses):
    return np.flatnonzero(losses < margins)

# %% mistake
# A bound has to hold at every margin, including zero and just below it. Run each of the six through your
# `bound_violations`, on a fine grid that includes zero.
fun_time_bounds = [1, 2, 3, 5, 6]
fun_time_bounds = [1, 3, 4, 5, 6]
fun_time_bounds = [1, 2, 3, 4, 5, 6]
fun_time_bounds = [1, 2, 3, 6]

# %% mistake
# An upper bound may touch the 0/1 error, and it may be far above it. All that matters is that it is never below. Test
# each of the six with your `bound_violations`.
fun_time_bounds = [1, 3, 5]
fun_time_bounds = [1, 5, 6]
fun_time_bounds = [1, 3, 6]
fun_time_bounds = [1, 5]

# %% base
def pocket(X, y, w0, updates):
    w = best = w0
    for _ in range(updates):
        wrong = np.flatnonzero(y * (X @ w) <= 0)
        if len(wrong) == 0:
            break
        i = wrong[0]
        w = w + y[i] * X[i]
        if zero_one_error(X, y, w) < zero_one_error(X, y, best):
            best = w
    return best

# %% mistake
# You return the last weights of the walk, not the best. If you do keep the best, keep a copy: `+=` changes an array
# under every name that it has.
edit("pocket",
     "w = best = w0", "w = w0",
     "    if zero_one_error(X, y, w) < zero_one_error(X, y, best):\n            best = w\n    return best", "return w")
edit("pocket", "w = best = w0", "w = best = w0.copy()", "w = w + y[i] * X[i]", "w += y[i] * X[i]")

# %% mistake
# The best weights in your pocket keep changing after you put them there. `+=` changes an array under every name that it
# has, so pocket a copy.
edit("pocket",
     "w = best = w0", "w, best, lowest = w0.copy(), w0, zero_one_error(X, y, w0)",
     "w = w + y[i] * X[i]", "w += y[i] * X[i]",
     "zero_one_error(X, y, best)", "lowest",
     "            best = w", "            best, lowest = w, zero_one_error(X, y, w)")

# %% mistake
# On a tie you take the later weights. Replace the pocket's weights only when the new ones are strictly better.
edit("pocket", "< zero_one_error", "<= zero_one_error")

# %% mistake
# w0 never gets to compete: your first update replaces it even when w0 is better. Start the pocket with w0 and its own
# error.
edit("pocket",
     "w = best = w0", "w, best, lowest = w0, w0, np.inf",
     "zero_one_error(X, y, best)", "lowest",
     "            best = w", "            best, lowest = w, zero_one_error(X, y, w)")

# %% mistake
# You compare new weights with w0 every time. When the pocket changes, the error to beat changes with it.
edit("pocket", "zero_one_error(X, y, best)", "zero_one_error(X, y, w0)")

# %% mistake
# You compare new weights with the previous ones of the walk. Compare them with the best so far.
edit("pocket",
     "w = w + y[i] * X[i]", "previous, w = w, w + y[i] * X[i]",
     "zero_one_error(X, y, best)", "zero_one_error(X, y, previous)")

# %% mistake
# Your walk takes an update only if it helps, so it gets stuck. The walk always moves on, and only the pocket is choosy.
def pocket(X, y, w0, updates):
    w = best = w0
    for _ in range(updates):
        wrong = np.flatnonzero(y * (X @ w) <= 0)
        if len(wrong) == 0:
            break
        i = wrong[0]
        w = w + y[i] * X[i]
        if zero_one_error(X, y, w) < zero_one_error(X, y, best):
            best = w
        w = best
    return best

# %% mistake
# The weights after the last allowed update never reach your pocket. Make all the updates, and score the weights after
# each.
edit("pocket", "range(updates)", "range(updates - 1)")

# %% mistake
# You make one update more than allowed.
edit("pocket", "range(updates)", "range(updates + 1)")

# %% mistake
# You update with the last point that is wrong. Use the one with the lowest index.
edit("pocket", "wrong[0]", "wrong[-1]")

# %% mistake
# You update with the point that has the worst margin. Use the wrong point with the lowest index.
edit("pocket", "wrong[0]", "np.argmin(y * (X @ w))")

# %% mistake
# Your search for a wrong point goes on from where the last one ended. Start from the first point each time.
edit("pocket", "w = best = w0", "w, best, i = w0, w0, -1", "wrong[0]", "next((j for j in wrong if j > i), wrong[0])")

# %% mistake
# Your update moves the wrong way, and makes the point's margin smaller. Check its sign.
edit("pocket", "w + y[i] * X[i]", "w - y[i] * X[i]")

# %% mistake
# Your update ignores the label. A point labelled -1 has to push the weights the other way.
edit("pocket", "y[i] * X[i]", "X[i]")

# %% mistake
# Your update leaves the bias alone. The column of ones is part of the point, so w[0] moves too.
edit("pocket", "X[i]", "np.r_[0, X[i, 1:]]")

# %% mistake
# Your walk starts from zero. It should start from w0.
edit("pocket", "w = best = w0", "w = best = np.zeros(len(w0))")

# %% mistake
# Your pocket keeps the weights with the lowest squared error. It should count wrong points.
edit("pocket", "zero_one_error(X, y, w) < zero_one_error", "squared_error(X, y, w) < squared_error")

# %% mistake
# Your pocket keeps the weights with the most errors. Turn the comparison around.
edit("pocket", "< zero_one_error", "> zero_one_error")

# %% mistake
# You treat a margin of zero as right, in choosing the point or in counting errors. It is an error in both, or a walk
# from w0 = 0 would never get anywhere.
edit("pocket", "y * (X @ w) <= 0", "y * (X @ w) < 0")
edit("pocket",
     "zero_one_error(X, y, w) < zero_one_error(X, y, best)", "np.sum(y * (X @ w) < 0) < np.sum(y * (X @ best) < 0)")
edit("pocket",
     "y * (X @ w) <= 0", "y * (X @ w) < 0",
     "zero_one_error(X, y, w) < zero_one_error(X, y, best)", "np.sum(y * (X @ w) < 0) < np.sum(y * (X @ best) < 0)")

# %% mistake
# Your result is right, but the caller's w0 is overwritten. `+=` works in place, so walk with a copy.
edit("pocket",
     "w = best = w0", "w, best = w0, w0.copy()",
     "w = w + y[i] * X[i]", "w += y[i] * X[i]",
     "            best = w", "            best = w.copy()")

# %% mistake
# You look for a wrong point when there is none left. Stop as soon as every point is right.
edit("pocket", "if len(wrong) == 0:\n            break", "pass")

# %% mistake
# Your walk overwrites the caller's w0, and the weights in your pocket change with it. `+=` changes an array under every
# name that it has, so walk with a copy and pocket a copy.
edit("pocket", "w = w + y[i] * X[i]", "w += y[i] * X[i]")

# %% [markdown]
# Mistakes that several exercises share.

# %% mistake
# Your value is right, but the caller's array is overwritten. An operator such as `-=` works in place: put the residuals
# in a new array.
edit("squared_error", "return float(np.mean((X @ w - y) ** 2))", "y -= X @ w\n    return np.mean(y**2)")
edit("gradient", "A, b, _ = quadratic_form(X, y)", "y -= X @ w", "2 / len(X) * (A @ w - b)", "-2 / len(y) * X.T @ y")

# %% mistake
# Your matrix has one column more than w has entries. X already has its column of ones, so use it as it is.
def squared_error(X, y, w):
    return np.mean((add_bias(X) @ w - y) ** 2)

def squared_error(X, y, w):
    return np.mean((np.dot(add_bias(X), w) - y) ** 2)

def gradient(X, y, w):
    X = add_bias(X)
    return 2 / len(y) * X.T @ (X @ w - y)

def zero_one_error(X, y, w):
    return np.mean(y * (add_bias(X) @ w) <= 0)

# %% mistake
# You divide by 3, the number of points in the worked example. Take N from the data.
def squared_error(X, y, w):
    return np.sum((X @ w - y) ** 2) / 3

def gradient(X, y, w):
    return 2 / 3 * X.T @ (X @ w - y)

# %% mistake
# Your result is what you would get with a second column of ones. X already has one, so use X as it is.
def quadratic_form(X, y):
    X = np.column_stack([np.ones(len(X)), X])
    return X.T @ X, X.T @ y, y @ y

def fit_linear(X, y):
    return np.linalg.pinv(np.column_stack([np.ones(len(X)), X])) @ y

# %% mistake
# Your product has XᵀX itself where its inverse belongs.
def normal_pseudo_inverse(X):
    return X.T @ X @ X.T

def hat_matrix(X):
    return X @ (X.T @ X) @ X.T

# %% mistake
# Your result leaves out the column of ones. Keep it: the bias is a weight like any other.
def normal_pseudo_inverse(X):
    X = X[:, 1:]
    return np.linalg.inv(X.T @ X) @ X.T

def fit_linear(X, y):
    return np.linalg.pinv(X[:, 1:]) @ y

def hat_matrix(X):
    return X[:, 1:] @ np.linalg.pinv(X[:, 1:])

# %% mistake
# `np.mat` was removed in NumPy 2. Plain arrays do the job: `@` multiplies matrices, and `np.linalg` has the rest.
edit("normal_pseudo_inverse", "return np.linalg.solve(X.T @ X, X.T)", "X = np.mat(X)\n    return (X.T * X).I * X.T")

def fit_linear(X, y):
    return np.mat(X).I * np.mat(y).T

edit("hat_matrix", "return X @ pseudo_inverse(X)", "X = np.mat(X)\n    return X * X.I")

# %% mistake
# You give points on the boundary to one of the classes, so some of them count as right. A margin of zero is an error
# for either label.
def zero_one_error(X, y, w):
    return np.mean(np.where(X @ w >= 0, 1, -1) != y)

def zero_one_error(X, y, w):
    return np.mean(np.where(X @ w > 0, 1, -1) != y)

edit("pocket",
     "y * (X @ w) <= 0", "np.where(X @ w > 0, 1, -1) != y",
     "zero_one_error(X, y, w) < zero_one_error(X, y, best)",
     "np.sum((X @ w > 0) != (y > 0)) < np.sum((X @ best > 0) != (y > 0))")
edit("pocket",
     "y * (X @ w) <= 0", "np.where(X @ w >= 0, 1, -1) != y",
     "zero_one_error(X, y, w) < zero_one_error(X, y, best)",
     "np.sum((X @ w >= 0) != (y > 0)) < np.sum((X @ best >= 0) != (y > 0))")

# %% mistake
# You combine the losses into one number. Return a loss for each margin.
def squared_loss(margins):
    return np.mean((1 - margins) ** 2)

def squared_loss(margins):
    return np.sum((1 - margins) ** 2)

def exponential_loss(margins):
    return np.mean(np.exp(-margins))

def exponential_loss(margins):
    return np.sum(np.exp(-margins))

def hinge_loss(margins):
    return np.mean(np.maximum(0, 1 - margins))

def hinge_loss(margins):
    return np.sum(np.maximum(0, 1 - margins))

def logistic_loss(margins):
    return np.mean(np.logaddexp(0, -margins)) / np.log(2)

def logistic_loss(margins):
    return np.mean(np.log2(1 + np.exp(-margins)))

# %% mistake
# Your values are right, but the caller's margins are overwritten. Put the losses in a new array.
edit("squared_loss", "return (1 - margins) ** 2", "margins -= 1\n    return margins**2")
edit("exponential_loss", "return np.exp(-margins)", "margins *= -1\n    return np.exp(margins)")

def hinge_loss(margins):
    for i, m in enumerate(margins):
        margins[i] = max(0, 1 - m)
    return margins

# %% mistake
# Your loss grows with the margin. A large positive margin is good, so check the sign in the exponent.
def exponential_loss(margins):
    return np.exp(margins)

def logistic_loss(margins):
    return np.logaddexp(0, margins) / np.log(2)

def logistic_loss(margins):
    return np.log2(1 + np.exp(margins))
