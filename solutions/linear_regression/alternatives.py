"""Unusual right answers for the lesson linear_regression, which must keep full marks."""

# %% right
def add_bias(X):
    return [[1, *row] for row in X]

def add_bias(X):
    return np.insert(X, 0, 1, axis=1)

def add_bias(X):
    return np.c_[np.ones(X.shape[0]), X]

def add_bias(X):
    return np.pad(X, ((0, 0), (1, 0)), constant_values=1)

def add_bias(X):
    return np.matrix(np.hstack((np.ones((len(X), 1)), X)))

def add_bias(X):
    n, d = X.shape
    result = np.ones((n, d + 1))
    result[:, 1:] = X
    return result

# %% right
fun_time_credit = "2"

fun_time_credit = [2]

# %% right
def squared_error(X, y, w):
    total = 0
    for row, target in zip(X, y, strict=True):
        total += (sum(a * b for a, b in zip(row, w, strict=True)) - target) ** 2
    return total / len(y)

def squared_error(X, y, w):
    return np.linalg.norm(X.dot(w) - y) ** 2 / X.shape[0]

def squared_error(X, y, w):
    r = np.matrix(X) * np.matrix(w).T - np.matrix(y).T
    return r.T * r / len(y)

def squared_error(X, y, w):
    r = np.einsum("nd,d->n", X, w) - y
    return np.einsum("n,n", r, r) / r.size

def squared_error(X, y, w):
    return (w @ X.T @ X @ w - 2 * w @ X.T @ y + y @ y) / len(y)

def squared_error(X, y, w):
    from scipy.spatial.distance import sqeuclidean

    return sqeuclidean(X @ w, y) / len(y)

# %% right
def quadratic_form(X, y):
    columns = range(X.shape[1])
    A = [[sum(x[i] * x[j] for x in X) for j in columns] for i in columns]
    b = [sum(X[n, i] * y[n] for n in range(len(y))) for i in columns]
    return [A, b, sum(t * t for t in y)]

def quadratic_form(X, y):
    X, y = np.matrix(X), np.matrix(y).T
    return X.T * X, X.T * y, y.T * y

def quadratic_form(X, y):
    return np.einsum("ni,nj->ij", X, X), np.einsum("ni,n->i", X, y), np.einsum("n,n", y, y)

def quadratic_form(X, y):
    return sum(np.outer(x, x) for x in X), y @ X, np.linalg.norm(y) ** 2

# %% right
def gradient(X, y, w):
    result = [0.0] * len(w)
    for x, target in zip(X, y, strict=True):
        residual = sum(x[j] * w[j] for j in range(len(w))) - target
        for j in range(len(w)):
            result[j] += 2 * residual * x[j] / len(y)
    return result

def gradient(X, y, w):
    return 2 / len(y) * X.T @ (X @ w - y)

def gradient(X, y, w):
    return 2 * np.mean((X @ w - y)[:, None] * X, axis=0)

def gradient(X, y, w):
    X = np.matrix(X)
    return 2 / len(y) * (X.T * X * w.reshape(-1, 1) - X.T * y.reshape(-1, 1))

def gradient(X, y, w):
    return np.einsum("nd,n->d", X, X @ w - y) * 2 / X.shape[0]

def gradient(X, y, w):
    # A central difference is exact on a parabola.
    return [(squared_error(X, y, w + step) - squared_error(X, y, w - step)) / 2 for step in np.eye(len(w))]

# %% right
def normal_pseudo_inverse(X):
    return np.linalg.inv(X.T @ X) @ X.T

def normal_pseudo_inverse(X):
    X = np.matrix(X)
    return (X.T * X).I * X.T

def normal_pseudo_inverse(X):
    import scipy.linalg

    return scipy.linalg.inv(X.T.dot(X)).dot(X.T)

def normal_pseudo_inverse(X):
    from scipy.linalg import cho_factor, cho_solve

    return cho_solve(cho_factor(X.T @ X), X.T)

def normal_pseudo_inverse(X):
    Q, R = np.linalg.qr(X)
    return np.linalg.solve(R, Q.T).tolist()

def normal_pseudo_inverse(X):
    # Gauss-Jordan elimination. XᵀX is positive definite, so no pivot is zero.
    k = X.shape[1]
    rows = np.hstack([X.T @ X, X.T])
    for i in range(k):
        rows[i] /= rows[i, i]
        for j in range(k):
            if j != i:
                rows[j] -= rows[j, i] * rows[i]
    return rows[:, k:]

# %% right
def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    cutoff = max(X.shape) * np.finfo(float).eps * s[0]
    inverted = [1 / value if value > cutoff else 0 for value in s]
    return Vt.T @ np.diag(inverted) @ U.T

def pseudo_inverse(X):
    from scipy.linalg import diagsvd, svd

    U, s, Vt = svd(X)
    inverted = np.zeros_like(s)
    rank = np.count_nonzero(s > max(X.shape) * np.finfo(float).eps * s[0])
    inverted[:rank] = 1 / s[:rank]
    return Vt.T @ diagsvd(inverted, *X.T.shape) @ U.T

def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X)
    result = np.zeros(X.T.shape)
    for i in range(np.linalg.matrix_rank(X)):
        result += np.outer(Vt[i], U[:, i]) / s[i]
    return result.tolist()

def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    inverted = np.divide(1, s, out=np.zeros_like(s), where=s > max(X.shape) * np.finfo(float).eps * s[0])
    return np.einsum("ki,k,jk->ij", Vt, inverted, U)

def pseudo_inverse(X):
    U, s, Vt = np.linalg.svd(np.matrix(X), full_matrices=False)
    return Vt.T * np.diag(np.where(s > max(X.shape) * np.finfo(float).eps * s[0], 1 / s, 0)) * U.T

def pseudo_inverse(X):
    import scipy.linalg

    U, s, Vt = scipy.linalg.svd(X, full_matrices=False, lapack_driver="gesvd")
    s[s <= 1e-15 * s.max()] = np.inf
    return Vt.T / s @ U.T

# %% right
def fit_linear(X, y):
    return np.linalg.pinv(X) @ y

def fit_linear(X, y):
    import scipy.linalg

    return scipy.linalg.pinv(X) @ y

def fit_linear(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]

def fit_linear(X, y):
    from scipy.linalg import lstsq

    return lstsq(X, y)[0]

def fit_linear(X, y):
    return np.linalg.pinv(X.T @ X) @ X.T @ y

def fit_linear(X, y):
    return np.matrix(pseudo_inverse(X)) * np.matrix(y).T

def fit_linear(X, y):
    return [sum(a * b for a, b in zip(row, y, strict=True)) for row in pseudo_inverse(X)]

# %% right
fun_time_prediction = "3"

fun_time_prediction = 3.0

# %% right
def hat_matrix(X):
    return X @ np.linalg.pinv(X)

def hat_matrix(X):
    import scipy.linalg

    return X @ scipy.linalg.pinv(X)

def hat_matrix(X):
    return X @ np.linalg.lstsq(X, np.eye(len(X)))[0]

def hat_matrix(X):
    from scipy.linalg import lstsq

    return X @ lstsq(X, np.eye(len(X)))[0]

def hat_matrix(X):
    from scipy.linalg import orth

    basis = np.matrix(orth(X))
    return basis * basis.T

def hat_matrix(X):
    return X @ np.linalg.pinv(X.T @ X) @ X.T

def hat_matrix(X):
    inverse = np.asarray(pseudo_inverse(X))
    return [[sum(x * inverse[:, j]) for j in range(len(X))] for x in X]

# %% right
def residual_trace(X):
    return len(X) - np.linalg.matrix_rank(X)

def residual_trace(X):
    return np.trace(np.eye(len(X)) - hat_matrix(X))

def residual_trace(X):
    H = hat_matrix(X)
    return round(sum(1 - H[i][i] for i in range(len(X))))

def residual_trace(X):
    return (np.identity(len(X)) - np.matrix(X @ np.linalg.pinv(X))).trace()

def residual_trace(X):
    import scipy.linalg

    return len(X) - np.einsum("ij,ji", X, scipy.linalg.pinv(X))

def residual_trace(X):
    return len(X) - np.linalg.lstsq(X, np.ones(len(X)))[2]

def residual_trace(X):
    from scipy.linalg import lstsq

    return len(X) - lstsq(X, np.ones(len(X)))[2]

def residual_trace(X):
    from scipy.linalg import null_space

    return null_space(X.T).shape[1]

# %% right
fun_time_hat = {3, 2, 1}

fun_time_hat = ("1", "2", "3")

fun_time_hat = np.array([1, 2, 3])

# %% right
def expected_errors(n, d, noise_variance):
    return [noise_variance * (n - d - 1) / n, noise_variance * (n + d + 1) / n]

def expected_errors(n, d, noise_variance):
    return noise_variance * (1 + np.array([-1, 1]) * (d + 1) / n)

def expected_errors(n, d, noise_variance):
    e_in = noise_variance - noise_variance * (d + 1) / n
    return e_in, 2 * noise_variance - e_in

# %% right
def average_errors(X, f, noise_in, noise_out):
    fitted = (f + noise_in) @ hat_matrix(X)
    return np.mean((fitted - f - noise_in) ** 2), np.mean((fitted - f - noise_out) ** 2)

def average_errors(X, f, noise_in, noise_out):
    e_in = e_out = 0
    trials, n = noise_in.shape
    for t in range(trials):
        w = np.linalg.inv(X.T @ X) @ X.T @ (f + noise_in[t])
        for i in range(n):
            e_in += (X[i] @ w - f[i] - noise_in[t][i]) ** 2
            e_out += (X[i] @ w - f[i] - noise_out[t][i]) ** 2
    return [e_in / (trials * n), e_out / (trials * n)]

def average_errors(X, f, noise_in, noise_out):
    from scipy.linalg import lstsq

    fitted = (X @ lstsq(X, (f + noise_in).T)[0]).T
    return np.array([np.square(fitted - f - noise).mean() for noise in (noise_in, noise_out)])

def average_errors(X, f, noise_in, noise_out):
    errors = []
    for old, new in zip(noise_in, noise_out, strict=True):
        w = np.linalg.lstsq(X, f + old)[0]
        errors.append([squared_error(X, f + old, w), squared_error(X, f + new, w)])
    return np.matrix(errors).mean(axis=0)

# %% right
def zero_one_error(X, y, w):
    return np.mean(np.sign(X @ w) != y)

def zero_one_error(X, y, w):
    wrong = 0
    for x, label in zip(X, y, strict=True):
        if label * sum(a * b for a, b in zip(x, w, strict=True)) <= 0:
            wrong += 1
    return wrong / len(y)

def zero_one_error(X, y, w):
    return 1 - np.count_nonzero(np.einsum("n,nd,d->n", y, X, w) > 0) / y.size

def zero_one_error(X, y, w):
    return (np.multiply(np.matrix(X) * np.matrix(w).T, y[:, None]) <= 0).mean(axis=0)

# %% right
def squared_loss(margins):
    return [(m - 1) * (m - 1) for m in margins]

def squared_loss(margins):
    return np.square(margins - 1).reshape(-1, 1)

def squared_loss(margins):
    return 1 - 2 * margins + margins**2

def squared_loss(margins):
    return np.polyval([1, -2, 1], margins)

# %% right
def exponential_loss(margins):
    import math

    return [math.exp(-m) for m in margins]

def exponential_loss(margins):
    return 1 / np.exp(margins)

def exponential_loss(margins):
    return np.e**-margins

def exponential_loss(margins):
    return np.matrix(np.exp(-margins))

# %% right
def hinge_loss(margins):
    return [max(0, 1 - m) for m in margins]

def hinge_loss(margins):
    return np.clip(1 - margins, 0, None)

def hinge_loss(margins):
    return np.where(margins < 1, 1 - margins, 0)[:, None]

def hinge_loss(margins):
    return tuple((1 - margins) * (margins < 1))

# %% right
def logistic_loss(margins):
    import math

    return [(max(0, -m) + math.log1p(math.exp(-abs(m)))) / math.log(2) for m in margins]

def logistic_loss(margins):
    from scipy.special import log_expit

    return -log_expit(margins) / np.log(2)

def logistic_loss(margins):
    return np.logaddexp2(0, -margins * np.log2(np.e))

def logistic_loss(margins):
    return np.where(margins < -30, -margins / np.log(2), np.log2(1 + np.exp(-margins)))

def logistic_loss(margins):
    from scipy.special import logsumexp

    return logsumexp([np.zeros_like(margins), -margins], axis=0)[:, None] / np.log(2)

# %% right
def bound_violations(margins, losses):
    return [i for i in range(len(margins)) if losses[i] < (1 if margins[i] <= 0 else 0)]

def bound_violations(margins, losses):
    return np.where(losses < (margins <= 0))

def bound_violations(margins, losses):
    return np.argwhere(losses - np.heaviside(-margins, 1) < 0)

def bound_violations(margins, losses):
    return tuple(np.arange(len(margins))[(losses < 0) | ((margins <= 0) & (losses < 1))])

# %% right
fun_time_bounds = {6, 5, 3, 1}

fun_time_bounds = "1, 3, 5, 6"

fun_time_bounds = (1, 3, 5, 6)

# %% right
def pocket(X, y, w0, updates):
    def mistakes(w):
        return [n for n in range(len(y)) if y[n] * sum(X[n][j] * w[j] for j in range(len(w))) <= 0]

    w = best = list(w0)
    while updates > 0 and mistakes(w):
        n = mistakes(w)[0]
        w = [w[j] + y[n] * X[n][j] for j in range(len(w))]
        if len(mistakes(w)) < len(mistakes(best)):
            best = w
        updates -= 1
    return best

def pocket(X, y, w0, updates):
    visited = [w0]
    for _ in range(updates):
        wrong = np.sign(X @ visited[-1]) != y
        if wrong.any():
            visited.append(visited[-1] + (y[:, None] * X)[wrong.argmax()])
    return min(visited, key=lambda w: zero_one_error(X, y, w))

def pocket(X, y, w0, updates):
    signed, w = np.matrix(y[:, None] * X), np.matrix(w0).T
    best, fewest = None, np.inf
    for _ in range(updates + 1):
        wrong = np.nonzero(signed * w <= 0)[0]
        if len(wrong) < fewest:
            best, fewest = w, len(wrong)
        if fewest == 0:
            break
        w = w + signed[wrong[0]].T
    return best

def pocket(X, y, w0, updates):
    w, best = w0.copy(), w0
    for _ in range(updates):
        wrong = np.flatnonzero(y * (X @ w) <= 0)
        if len(wrong) == 0:
            break
        i = wrong[0]
        w += y[i] * X[i]
        if zero_one_error(X, y, w) < zero_one_error(X, y, best):
            best = w.copy()
    return best
