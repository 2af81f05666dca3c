"""Unusual right answers for the lesson rda, which must keep full marks."""

# %% right
def class_priors(y):
    labels = y.tolist()
    return [labels.count(label) / len(labels) for label in sorted(set(labels))]

def class_priors(y):
    from collections import Counter

    return tuple(count / y.size for _, count in sorted(Counter(y).items()))

def class_priors(y):
    return (y[:, None] == np.unique(y)).mean(axis=0, keepdims=True).T

def class_priors(y):
    _, counts = np.unique(y, return_counts=True)
    return counts / counts.sum()

# %% right
def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

def class_means(X, y):
    means = []
    for label in sorted(set(y)):
        rows = [x for x, own in zip(X, y, strict=True) if own == label]
        means.append([sum(column) / len(rows) for column in zip(*rows, strict=True)])
    return means

def class_means(X, y):
    return np.vstack([np.matrix(X[y == label]).mean(axis=0) for label in np.unique(y)])

def class_means(X, y):
    _, index, counts = np.unique(y, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), X.shape[1]))
    np.add.at(sums, index, X)
    return sums / counts[:, None]

# %% right
def class_covariances(X, y):
    covs = []
    for label in np.unique(y):
        rows = X[y == label]
        centred = rows - rows.mean(axis=0)
        covs.append(centred.T @ centred / len(rows))
    return np.array(covs)

def class_covariances(X, y):
    d = X.shape[1]
    covs = np.zeros((len(set(y)), d, d))
    for i, (label, mean) in enumerate(zip(sorted(set(y)), class_means(X, y), strict=True)):
        for x in X[y == label]:
            covs[i] += np.outer(x - mean, x - mean)
        covs[i] /= np.sum(y == label)
    return covs

def class_covariances(X, y):
    groups = [np.matrix(X[y == label]) for label in np.unique(y)]
    return [(G - G.mean(0)).T * (G - G.mean(0)) / len(G) for G in groups]

def class_covariances(X, y):
    weights = (y == np.unique(y)[:, None]).astype(float)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ X
    return np.einsum("kn,ni,nj->kij", weights, X, X) - np.einsum("ki,kj->kij", means, means)

# %% right
def pooled_covariance(X, y):
    return sum(np.mean(y == label) * np.cov(X[y == label].T, bias=True) for label in np.unique(y))

def pooled_covariance(X, y):
    centred = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    return centred.T @ centred / len(X)

def pooled_covariance(X, y):
    return np.einsum("k,kij->ij", class_priors(y), class_covariances(X, y))

def pooled_covariance(X, y):
    return np.average(class_covariances(X, y), axis=0, weights=class_priors(y)).tolist()

def pooled_covariance(X, y):
    total = 0
    for prior, cov in zip(class_priors(y), class_covariances(X, y), strict=True):
        total = total + prior * np.matrix(cov)
    return total

def pooled_covariance(X, y):
    between = class_means(X, y) - X.mean(axis=0)
    return np.cov(X.T, ddof=0) - between.T * class_priors(y) @ between

# %% right
def parameter_count(model, d, k):
    if model == "spherical":
        return 1
    if model == "diagonal":
        return d
    return d * (d + 1) / 2 * (k if model == "per_class" else 1)

def parameter_count(model, d, k):
    from math import comb

    return {"spherical": 1, "diagonal": d, "shared": comb(d + 1, 2), "per_class": k * comb(d + 1, 2)}[model]

def parameter_count(model, d, k):
    full = np.tri(d).sum()
    return [1, d, full, k * full][["spherical", "diagonal", "shared", "per_class"].index(model)]

# %% right
def quadratic_coefficients(mean, cov, prior):
    inverse, log_det = np.linalg.inv(cov), np.linalg.slogdet(cov)[1]
    w0 = -0.5 * log_det - 0.5 * mean @ inverse @ mean + np.log(prior)
    return -0.5 * inverse, inverse @ mean, w0

def quadratic_coefficients(mean, cov, prior):
    from scipy.linalg import cho_factor, cho_solve

    factor = cho_factor(cov)
    w = cho_solve(factor, mean)
    w0 = np.log(prior) - np.log(np.diag(factor[0])).sum() - w @ mean / 2
    return [cho_solve(factor, np.eye(len(mean))) / -2, w, w0]

def quadratic_coefficients(mean, cov, prior):
    S, m = np.matrix(cov), np.matrix(mean).T
    return -S.I / 2, S.I * m, -np.log(np.linalg.eigvalsh(S)).sum() / 2 - m.T * S.I * m / 2 + np.log(prior)

def quadratic_coefficients(mean, cov, prior):
    from scipy.stats import multivariate_normal

    inverse = np.linalg.pinv(cov)
    at_origin = multivariate_normal(mean, cov).logpdf(np.zeros(len(mean)))
    return (-inverse / 2).tolist(), list(mean @ inverse), at_origin + len(mean) / 2 * np.log(2 * np.pi) + np.log(prior)

# %% right
def linear_coefficients(mean, cov, prior):
    w = np.linalg.inv(cov) @ mean
    return w, -0.5 * mean @ w + np.log(prior)

def linear_coefficients(mean, cov, prior):
    _, w, w0 = quadratic_coefficients(mean, cov, prior)
    return w, w0 + 0.5 * np.log(np.linalg.det(cov))

def linear_coefficients(mean, cov, prior):
    S, m = np.matrix(cov), np.matrix(mean).T
    return S.I * m, np.log(prior) - m.T * S.I * m / 2

def linear_coefficients(mean, cov, prior):
    import math

    from scipy.linalg import solve

    w = solve(cov, mean, assume_a="pos").tolist()
    return [w, math.log(prior) - sum(a * b for a, b in zip(w, mean, strict=True)) / 2]

# %% right
def discriminants(X, means, covs, priors):
    scores = np.zeros((len(X), len(means)))
    for i, (mean, cov, prior) in enumerate(zip(means, covs, priors, strict=True)):
        distances = np.sum((X - mean) @ np.linalg.inv(cov) * (X - mean), axis=1)
        scores[:, i] = -0.5 * np.linalg.slogdet(cov)[1] - 0.5 * distances + np.log(prior)
    return scores

def discriminants(X, means, covs, priors):
    terms = [quadratic_coefficients(*one) for one in zip(means, covs, priors, strict=True)]
    return [[x @ W @ x + w @ x + w0 for W, w, w0 in terms] for x in X]

def discriminants(X, means, covs, priors):
    from scipy.stats import multivariate_normal

    classes = list(zip(means, covs, priors, strict=True))
    return [[multivariate_normal.logpdf(x, mean, cov) + np.log(prior) for mean, cov, prior in classes] for x in X]

def discriminants(X, means, covs, priors):
    from scipy.special import log_softmax

    offsets = X[:, None, :] - means
    distances = np.einsum("mki,kij,mkj->mk", offsets, np.linalg.inv(covs), offsets)
    return log_softmax(np.log(priors) - (distances + np.linalg.slogdet(covs)[1]) / 2, axis=1)

def discriminants(X, means, covs, priors):
    scores = np.matrix(np.empty((len(X), len(priors))))
    for n in range(len(X)):
        for i in range(len(priors)):
            offset, S = np.matrix(X[n] - means[i]), np.matrix(covs[i])
            log_det = np.linalg.slogdet(2 * np.pi * S)[1]
            scores[n, i] = np.log(priors[i]) - (log_det + (offset * S.I * offset.T).item()) / 2
    return scores

def discriminants(X, means, covs, priors):
    columns = []
    for mean, cov, prior in zip(means, covs, priors, strict=True):
        lower = np.linalg.cholesky(cov)
        whitened = np.linalg.solve(lower, (X - mean).T)
        columns.append(np.log(prior) - np.log(np.diag(lower)).sum() - (whitened**2).sum(axis=0) / 2)
    return np.transpose(columns)

# %% right
def z_normalize(X_train, X):
    scale = np.where(np.ptp(X_train, axis=0) == 0, 1, X_train.std(axis=0))
    return (X - X_train.mean(axis=0)) / scale

def z_normalize(X_train, X):
    Z = X.copy()
    for j, column in enumerate(X_train.T):
        Z[:, j] -= column.mean()
        if column.max() > column.min():
            Z[:, j] /= np.sqrt(np.mean((column - column.mean()) ** 2))
    return Z

def z_normalize(X_train, X):
    from statistics import fmean, pstdev

    columns = [(fmean(column), pstdev(column) or 1) for column in X_train.T.tolist()]
    return [[(value - mean) / scale for value, (mean, scale) in zip(x, columns, strict=True)] for x in X]

def z_normalize(X_train, X):
    scale = X_train.std(axis=0)
    scale[(X_train[0] == X_train).all(axis=0)] = 1
    return np.matrix(X - X_train.mean(axis=0)) * np.diag(1 / scale)

# %% right
def nearest_mean_predict(X_train, y_train, X):
    from scipy.spatial.distance import cdist

    return np.unique(y_train)[cdist(X, class_means(X_train, y_train)).argmin(axis=1)]

def nearest_mean_predict(X_train, y_train, X):
    labels, means, predictions = sorted(set(y_train)), class_means(X_train, y_train), []
    for x in X:
        distances = [np.linalg.norm(x - mean) for mean in means]
        predictions.append(labels[distances.index(min(distances))])
    return predictions

def nearest_mean_predict(X_train, y_train, X):
    means = class_means(X_train, y_train)
    return np.unique(y_train)[np.argmax(X @ means.T - (means**2).sum(axis=1) / 2, axis=1)].astype(float)[:, None]

def nearest_mean_predict(X_train, y_train, X):
    means = class_means(X_train, y_train)
    k, d = means.shape
    return np.unique(y_train)[discriminants(X, means, np.array([np.eye(d)] * k), np.full(k, 1 / k)).argmax(axis=1)]

# %% right
def naive_bayes_predict(X_train, y_train, X):
    labels = np.unique(y_train)
    covs = np.array([np.diag(np.diag(pooled_covariance(X_train, y_train)))] * len(labels))
    return labels[np.argmax(discriminants(X, class_means(X_train, y_train), covs, class_priors(y_train)), axis=1)]

def naive_bayes_predict(X_train, y_train, X):
    from scipy.stats import norm

    deviations = np.sqrt(np.diag(pooled_covariance(X_train, y_train)))
    densities = norm.pdf(X[:, None], class_means(X_train, y_train), deviations).prod(axis=2)
    return np.unique(y_train)[(densities * class_priors(y_train)).argmax(axis=1)]

def naive_bayes_predict(X_train, y_train, X):
    cov = pooled_covariance(X_train, y_train) * np.eye(X.shape[1])
    classes = zip(np.unique(y_train), class_means(X_train, y_train), class_priors(y_train), strict=True)
    terms = {label: linear_coefficients(mean, cov, prior) for label, mean, prior in classes}
    return [max(terms, key=lambda label: terms[label][0] @ x + terms[label][1]) for x in X]

def naive_bayes_predict(X_train, y_train, X):
    S, means, priors = pooled_covariance(X_train, y_train), class_means(X_train, y_train), class_priors(y_train)
    predictions = []
    for x in X:
        best, best_score = None, -np.inf
        for i, label in enumerate(sorted(set(y_train))):
            score = np.log(priors[i]) - sum((x[j] - means[i][j]) ** 2 / S[j][j] for j in range(len(x))) / 2
            if score > best_score:
                best, best_score = label, score
        predictions.append(best)
    return predictions

# %% right
def rda_covariances(X, y, alpha, beta):
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("outside the triangle")
    S = np.matrix(pooled_covariance(X, y))
    sphere = np.mean(np.diag(S)) * np.identity(len(S))
    return [alpha * sphere + beta * S + (1 - alpha - beta) * own for own in class_covariances(X, y)]

def rda_covariances(X, y, alpha, beta):
    weights = np.array([alpha, beta, 1 - alpha - beta])
    if weights.min() < -1e-9:
        raise ValueError(f"negative weight in {weights}")
    own = np.array([np.atleast_2d(np.cov(X[y == label].T, ddof=0)) for label in np.unique(y)])
    pooled = np.einsum("k,kij->ij", class_priors(y), own)
    covs = weights[1] * pooled + max(weights[2], 0) * own
    for j in range(X.shape[1]):
        covs[:, j, j] += alpha * np.linalg.eigvalsh(pooled).mean()
    return covs

def rda_covariances(X, y, alpha, beta):
    if not (min(alpha, beta) >= 0 and alpha + beta - 1 <= 1e-9):
        raise ValueError("outside the triangle")
    own, pooled, d = class_covariances(X, y), pooled_covariance(X, y), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return (own + alpha * (sphere - own) + beta * (pooled - own)).tolist()

# %% right
def special_case(name):
    return [int(name == "nearest_mean"), int(name == "linear")]

def special_case(name):
    if name == "quadratic":
        return np.zeros(2)
    return np.array([0, 1] if name == "linear" else [1, 0])

def special_case(name):
    return {"quadratic": (0, 0), "linear": (0, 1), "nearest_mean": (1, 0)}[name]

# %% right
def rda_predict(X_train, y_train, X, alpha, beta):
    from scipy.stats import multivariate_normal

    labels, covs = np.unique(y_train), rda_covariances(X_train, y_train, alpha, beta)
    classes = list(zip(class_means(X_train, y_train), covs, class_priors(y_train), strict=True))
    return [labels[np.argmax([P * multivariate_normal.pdf(x, m, S) for m, S, P in classes])] for x in X]

def rda_predict(X_train, y_train, X, alpha, beta):
    labels, covs = sorted(set(y_train)), rda_covariances(X_train, y_train, alpha, beta)
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    predictions = np.zeros(len(X))
    for n, x in enumerate(X):
        costs = []
        for mean, cov, prior in zip(means, covs, priors, strict=True):
            costs.append(np.log(np.linalg.det(cov)) + (x - mean) @ np.linalg.inv(cov) @ (x - mean) - 2 * np.log(prior))
        predictions[n] = labels[costs.index(min(costs))]
    return predictions

def rda_predict(X_train, y_train, X, alpha, beta):
    covs = rda_covariances(X_train, y_train, alpha, beta)
    terms = map(quadratic_coefficients, class_means(X_train, y_train), covs, class_priors(y_train))
    scores = [np.einsum("mi,ij,mj->m", X, W, X) + X @ w + w0 for W, w, w0 in terms]
    return np.unique(y_train)[np.argmax(scores, axis=0)].reshape(-1, 1)

def rda_predict(X_train, y_train, X, alpha, beta):
    own, pooled, d = class_covariances(X_train, y_train), pooled_covariance(X_train, y_train), X.shape[1]
    covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)].tolist()

# %% right
def cross_validation_error(X, y, alpha, beta, folds):
    wrong = []
    for fold in np.unique(folds):
        train, held = folds != fold, folds == fold
        if np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).min() < X.shape[1]:
            return np.inf
        wrong.append(rda_predict(X[train], y[train], X[held], alpha, beta) != y[held])
    return np.concatenate(wrong).mean()

def cross_validation_error(X, y, alpha, beta, folds):
    predictions = np.empty_like(y)
    for fold in set(folds.tolist()):
        held = np.flatnonzero(folds == fold)
        X_train, y_train = np.delete(X, held, axis=0), np.delete(y, held)
        for cov in rda_covariances(X_train, y_train, alpha, beta):
            if np.linalg.matrix_rank(cov) < len(cov):
                return float("inf")
        predictions[held] = rda_predict(X_train, y_train, X[held], alpha, beta)
    return 1 - np.mean(predictions == y)

def cross_validation_error(X, y, alpha, beta, folds):
    from scipy.stats import multivariate_normal

    error = 0.0
    for fold in sorted(set(folds), reverse=True):
        X_train, y_train = X[folds != fold], y[folds != fold]
        covs = rda_covariances(X_train, y_train, alpha, beta)
        if any(np.linalg.matrix_rank(cov, hermitian=True) < X.shape[1] for cov in covs):
            return np.inf
        classes = list(zip(class_means(X_train, y_train), covs, class_priors(y_train), strict=True))
        for x, label in zip(X[folds == fold], y[folds == fold], strict=True):
            scores = [multivariate_normal.logpdf(x, m, S) + np.log(P) for m, S, P in classes]
            error += (np.unique(y)[np.argmax(scores)] != label) / len(y)
    return error

# %% right
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return np.array(candidates)[np.argmin(errors)]

def select_alpha_beta(X, y, candidates, folds):
    best, lowest = None, np.inf
    for alpha, beta in candidates:
        error = cross_validation_error(X, y, alpha, beta, folds)
        if best is None or error < lowest:
            best, lowest = [alpha, beta], error
    return best

def select_alpha_beta(X, y, candidates, folds):
    return sorted(candidates, key=lambda pair: cross_validation_error(X, y, pair[0], pair[1], folds))[0]

def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return candidates[errors.index(min(errors))]
