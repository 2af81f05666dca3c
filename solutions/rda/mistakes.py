"""Known mistakes for the lesson rda, grouped by hint. Right answers are in alternatives.py."""

# %% mistake
# You return the number of points in each class. A prior is a share: the priors add up to 1.
def class_priors(y):
    return np.unique(y, return_counts=True)[1]

# %% mistake
# You divide by the number of classes. A prior is a share of the points.
def class_priors(y):
    counts = np.unique(y, return_counts=True)[1]
    return counts / len(counts)

# %% mistake
# You give every class the same prior. Estimate each one from how often its label occurs.
def class_priors(y):
    k = len(np.unique(y))
    return np.full(k, 1 / k)

# %% mistake
# Your shares are cut to whole numbers. Look for // or for an array of integers, which cannot hold fractions.
def class_priors(y):
    return np.unique(y, return_counts=True)[1] // len(y)

# %% mistake
# You return percentages. A prior is a probability between 0 and 1.
def class_priors(y):
    return 100 * np.unique(y, return_counts=True)[1] / len(y)

# %% mistake
# You average all of a class's entries into one number. Each feature has its own mean.
def class_means(X, y):
    return np.array([X[y == label].mean() for label in np.unique(y)])

# %% mistake
# You add up each class's points, but do not divide by how many there are.
def class_means(X, y):
    return np.array([X[y == label].sum(axis=0) for label in np.unique(y)])

# %% mistake
# You divide each class's sum by N. A class mean divides by the size of that class.
def class_means(X, y):
    return np.array([X[y == label].sum(axis=0) / len(X) for label in np.unique(y)])

# %% mistake
# Your means are in columns. Each class should be a row.
def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in np.unique(y)]).T

# %% mistake
# You return the mean of all the data for every class. Use only the points of that class.
def class_means(X, y):
    return np.array([X.mean(axis=0) for label in np.unique(y)])

# %% mistake
# Your means are cut to whole numbers. An array made from integers cannot hold fractions.
def class_means(X, y):
    means = np.full((len(np.unique(y)), X.shape[1]), 0)
    for i, label in enumerate(np.unique(y)):
        means[i] = X[y == label].mean(axis=0)
    return means

# %% base
def class_covariances(X, y):
    covs = []
    for label in np.unique(y):
        rows = X[y == label]
        centred = rows - rows.mean(axis=0)
        covs.append(centred.T @ centred / len(rows))
    return np.array(covs)

# %% mistake
# You divide by N_i - 1, as np.cov does by default. The maximum likelihood covariance divides by N_i.
def class_covariances(X, y):
    return np.array([np.cov(X[y == label].T) for label in np.unique(y)])

edit("class_covariances", "len(rows)", "max(len(rows) - 1, 1)")

# %% mistake
# You divide by N. A class covariance divides by the size of that class.
edit("class_covariances", "len(rows)", "len(X)")

# %% mistake
# You sum the products, but do not divide by the size of the class.
edit("class_covariances", "centred.T @ centred / len(rows)", "centred.T @ centred")

# %% mistake
# You do not subtract the class mean before multiplying.
edit("class_covariances", "rows - rows.mean(axis=0)", "rows")

# %% mistake
# You centre on the mean of all the data. Each class is centred on its own mean.
edit("class_covariances", "rows.mean", "X.mean")

def rda_covariances(X, y, alpha, beta):
    parts = [X[y == label] - X.mean(axis=0) for label in np.unique(y)]
    own = np.array([rows.T @ rows / len(rows) for rows in parts])
    pooled, d = np.tensordot(class_priors(y), own, 1), X.shape[1]
    return alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# You subtract one number from all the features. Each feature has its own mean.
edit("class_covariances", "rows.mean(axis=0)", "rows.mean()")

# %% mistake
# You keep only the variances. The entries off the diagonal say how features vary together, and belong in S_i too.
def class_covariances(X, y):
    return np.array([np.diag(X[y == label].var(axis=0)) for label in np.unique(y)])

# %% mistake
# Your matrices compare points with points, so they are N_i by N_i. A covariance compares features; np.cov expects one
# feature per row unless told otherwise.
def class_covariances(X, y):
    return [np.cov(X[y == label], bias=True) for label in np.unique(y)]

def class_covariances(X, y):
    return np.array([np.cov(X[y == label], bias=True) for label in np.unique(y)])

# %% mistake
# Every entry of each matrix is the same: you take an inner product where the formula has an outer one. Transposing a
# one-dimensional array does nothing.
def class_covariances(X, y):
    covs = np.zeros((len(np.unique(y)), X.shape[1], X.shape[1]))
    for i, label in enumerate(np.unique(y)):
        rows = X[y == label]
        for x in rows - rows.mean(axis=0):
            covs[i] += x @ x.T / len(rows)
    return covs

# %% mistake
# With a single feature your result is not K×1×1: `np.cov` then returns a bare number, which `np.atleast_2d` mends.
def class_covariances(X, y):
    return [np.cov(X[y == label].T, bias=True) for label in np.unique(y)]

# %% mistake
# You add the class covariances without weights. The pooled covariance is a weighted average.
def pooled_covariance(X, y):
    return class_covariances(X, y).sum(axis=0)

# %% mistake
# Your result is N times too large: the weights are the shares of the classes, not their sizes.
def pooled_covariance(X, y):
    centred = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    return centred.T @ centred

# %% mistake
# You divide by N - K, which gives the unbiased estimate. Maximum likelihood divides by N.
def pooled_covariance(X, y):
    centred = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    return centred.T @ centred / (len(X) - len(np.unique(y)))

# %% mistake
# You divide by N - 1, as np.cov does by default. Maximum likelihood divides by N.
def pooled_covariance(X, y):
    centred = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    return centred.T @ centred / (len(X) - 1)

# %% mistake
# Your result is K times too small. The weights already add up to 1, so there is nothing more to divide by.
def pooled_covariance(X, y):
    return np.mean(class_priors(y)[:, None, None] * class_covariances(X, y), axis=0)

# %% mistake
# You weight the class covariances, but return all K of them. The pooled covariance is a single matrix.
def pooled_covariance(X, y):
    return class_priors(y)[:, None, None] * class_covariances(X, y)

# %% mistake
# You pool only the first two classes. Take the number of classes from the data.
def pooled_covariance(X, y):
    priors, covs = class_priors(y), class_covariances(X, y)
    return priors[0] * covs[0] + priors[1] * covs[1]

# %% mistake
# You count all the entries of a full matrix. A covariance is symmetric, so some of them are not free.
edit("parameter_count", "d * (d + 1) // 2", "d * d")

# %% mistake
# Your count for a full matrix leaves out the diagonal. The variances are parameters too.
edit("parameter_count", "d + 1", "d - 1")

# %% mistake
# Your count for a full matrix is twice too large.
edit("parameter_count", "d * (d + 1) // 2", "d * (d + 1)")

# %% mistake
# Your count for a full matrix is too small when d is even: // rounds down before you multiply.
edit("parameter_count", "d * (d + 1) // 2", "d * ((d + 1) // 2)")

# %% mistake
# Your count for a full matrix is too small when d is odd: // rounds down before you multiply.
edit("parameter_count", "d * (d + 1) // 2", "d // 2 * (d + 1)")

# %% mistake
# You count a matrix for each class in a model where all classes share one.
edit("parameter_count", 'diagonal":', 'diagonal": k *')
edit("parameter_count", '1, "diagonal":', 'k, "diagonal": k *')
edit("parameter_count", '1, "diagonal', 'k, "diagonal')

# %% mistake
# You count one matrix for the per-class model. Every class has its own.
edit("parameter_count", "k * full", "full")

# %% mistake
# You count a variance for each feature in the spherical model. It has the same variance in every direction.
edit("parameter_count", '1, "diagonal', 'd, "diagonal')

# %% mistake
# You count the means too. Only the covariance parameters are asked for.
edit("parameter_count", "}[model]", "}[model] + k * d")

# %% mistake
# You count the means and priors too. Only the covariance parameters are asked for.
edit("parameter_count", "}[model]", "}[model] + k * d + k - 1")

# %% base
def quadratic_coefficients(mean, cov, prior):
    inverse, log_det = np.linalg.inv(cov), np.linalg.slogdet(cov)[1]
    w0 = -0.5 * log_det - 0.5 * mean @ inverse @ mean + np.log(prior)
    return -0.5 * inverse, inverse @ mean, w0

# %% mistake
# You use the sign that slogdet returns. It returns two values, and the logarithm is the other one.
edit("quadratic_coefficients", "np.linalg.slogdet(cov)[1]", "np.linalg.slogdet(cov)[0]")

# %% mistake
# Your W has the wrong sign. The discriminant should fall as x moves away from the mean.
edit("quadratic_coefficients", "-0.5 * inverse", "0.5 * inverse")

# %% mistake
# Your W has lost its factor 1/2.
edit("quadratic_coefficients", "-0.5 * inverse", "-inverse")

# %% mistake
# Your W is just the inverse covariance. It has a factor in front.
edit("quadratic_coefficients", "-0.5 * inverse", "inverse")

# %% mistake
# Your w0 includes the 2*pi term of the density. This exercise leaves it out.
edit("quadratic_coefficients", "np.log(prior)", "np.log(prior) - len(mean) / 2 * np.log(2 * np.pi)")

# %% mistake
# Your w is a matrix. On arrays, * multiplies entry by entry; it is not the matrix product.
edit("quadratic_coefficients", "@ mean, w0", "* mean, w0")

# %% base
def linear_coefficients(mean, cov, prior):
    w = np.linalg.inv(cov) @ mean
    return w, -0.5 * mean @ w + np.log(prior)

# %% mistake
# Your w0 still has the log-determinant. With a shared covariance it is the same for all classes, and this exercise
# leaves it out.
def linear_coefficients(mean, cov, prior):
    return quadratic_coefficients(mean, cov, prior)[1:]

# %% mistake
# You subtract the log prior, which favours rare classes.
edit("linear_coefficients", "-0.5 * mean @ w + np.log(prior)", "-0.5 * mean @ w - np.log(prior)")

# %% mistake
# In w0, the term with the mean is its plain squared length. The inverse covariance belongs in it too.
edit("linear_coefficients", "-0.5 * mean @ w", "-0.5 * mean @ mean")

# %% mistake
# You return w0 first. The order is (w, w0).
edit("linear_coefficients", "w, -0.5 * mean @ w + np.log(prior)", "-0.5 * mean @ w + np.log(prior), w")

# %% base
def discriminants(X, means, covs, priors):
    scores = np.zeros((len(X), len(means)))
    for i, (mean, cov, prior) in enumerate(zip(means, covs, priors, strict=True)):
        distances = np.sum((X - mean) @ np.linalg.inv(cov) * (X - mean), axis=1)
        scores[:, i] = -0.5 * np.linalg.slogdet(cov)[1] - 0.5 * distances + np.log(prior)
    return scores

# %% mistake erratic
# Your answer is right on ordinary data, but not for a point far from a class. The density there becomes 0 as a float:
# work with logarithms from the start.
def discriminants(X, means, covs, priors):
    from scipy.stats import multivariate_normal

    densities = np.column_stack([multivariate_normal(m, S).pdf(X) for m, S in zip(means, covs, strict=True)])
    return np.log(densities * priors)

edit("discriminants",
     "-0.5 * np.linalg.slogdet(cov)[1] - 0.5 * distances + np.log(prior)",
     "np.log(prior * np.exp(-0.5 * distances) / np.sqrt(np.linalg.det(2 * np.pi * cov)))")

# %% mistake
# You return the prior times the density. The discriminant is the logarithm of that.
def discriminants(X, means, covs, priors):
    from scipy.stats import multivariate_normal

    densities = np.column_stack([multivariate_normal(m, S).pdf(X) for m, S in zip(means, covs, strict=True)])
    return densities * priors

# %% mistake
# Your distance term has the wrong sign. The discriminant should fall as x moves away from the mean.
edit("discriminants", "- 0.5 * distances", "+ 0.5 * distances")

# %% mistake
# You take the square root of the distance term. The discriminant uses the squared distance.
edit("discriminants", "0.5 * distances", "0.5 * np.sqrt(distances)")

# %% mistake
# Your result has one row per class. It should have one row per point and one column per class.
edit("discriminants", "return scores", "return scores.T")

# %% mistake
# Your scores are cut to whole numbers. An array made from integers cannot hold fractions.
edit("discriminants", "np.zeros((len(X), len(means)))", "np.full((len(X), len(means)), 0)")

# %% mistake
# You sum an M by M matrix that pairs every point with every other. Each point's distance involves only that point.
edit("discriminants", "* (X - mean)", "@ (X - mean).T")

# %% mistake
# You use the linear discriminant. With a covariance for each class, the quadratic term and the log-determinant differ
# between classes and must stay.
def discriminants(X, means, covs, priors):
    terms = [linear_coefficients(*one) for one in zip(means, covs, priors, strict=True)]
    return np.column_stack([X @ w + w0 for w, w0 in terms])

# %% mistake
# You return the winning class. This exercise asks for all the scores.
edit("discriminants", "return scores", "return scores.argmax(axis=1)")

# %% mistake
# Each class gives you an M by M matrix that pairs every point with every other. Each point's distance involves only
# that point.
def discriminants(X, means, covs, priors):
    columns = []
    for mean, cov, prior in zip(means, covs, priors, strict=True):
        distances = (X - mean) @ np.linalg.inv(cov) @ (X - mean).T
        columns.append(-0.5 * np.linalg.slogdet(cov)[1] - 0.5 * distances + np.log(prior))
    return np.column_stack(columns)

# %% base
def z_normalize(X_train, X):
    scale = np.where(np.ptp(X_train, axis=0) == 0, 1, X_train.std(axis=0))
    return (X - X_train.mean(axis=0)) / scale

# %% mistake
# You divide by the variance. The scale is the standard deviation.
edit("z_normalize", "X_train.std", "X_train.var")

# %% mistake
# Your deviation divides by N - 1. This lesson divides by N.
edit("z_normalize", "X_train.std(axis=0)", "X_train.std(axis=0, ddof=1)")

# %% mistake
# You normalise X by its own mean and deviation. Both must come from X_train, so that all points go through the same
# map.
def z_normalize(X_train, X):
    scale = np.where(np.ptp(X, axis=0) == 0, 1, X.std(axis=0))
    return (X - X.mean(axis=0)) / scale

def z_normalize(X_train, X):
    return (X - X.mean(axis=0)) / X.std(axis=0)

# %% mistake
# You return the normalised training data. The statistics come from X_train, but it is X that is normalised.
edit("z_normalize", "X - X_train.mean(axis=0)", "X_train - X_train.mean(axis=0)")

# %% mistake
# You use one mean and one deviation for the whole array. Each column has its own.
def z_normalize(X_train, X):
    return (X - X_train.mean()) / X_train.std()

# %% mistake
# You scale the columns, but do not centre them.
edit("z_normalize", "(X - X_train.mean(axis=0)) / scale", "X / scale")

# %% mistake
# Only the mean is divided by the deviation. Check your brackets.
edit("z_normalize", "(X - X_train.mean(axis=0)) / scale", "X - X_train.mean(axis=0) / scale")

# %% mistake
# You divide by the deviation even when a column is constant. Such a column is only centred.
def z_normalize(X_train, X):
    return (X - X_train.mean(axis=0)) / X_train.std(axis=0)

# %% mistake
# You recognise a constant column by a deviation of exactly 0, but rounding can leave it just above 0. The docstring
# gives a test that rounding cannot upset.
edit("z_normalize", "np.ptp(X_train, axis=0)", "X_train.std(axis=0)")

# %% mistake
# You treat a column with a tiny deviation as constant. Only a column whose values are all equal is constant.
edit("z_normalize", "np.ptp(X_train, axis=0) == 0", "X_train.std(axis=0) < 1e-12")

# %% mistake
# You set a constant column to 0. It should be centred, and X may hold other values there than X_train does.
edit("z_normalize", "1, X_train.std", "np.inf, X_train.std")

# %% mistake
# You leave a constant column as it is. It should still be centred.
def z_normalize(X_train, X):
    constant = np.ptp(X_train, axis=0) == 0
    return np.where(constant, X, (X - X_train.mean(axis=0)) / X_train.std(axis=0))

# %% mistake erratic
# Your answer is right on ordinary columns, but not on constant or tiny ones. A constant column is only centred, and
# every other is divided by exactly its deviation, with nothing added.
def z_normalize(X_train, X):
    return (X - X_train.mean(axis=0)) / (X_train.std(axis=0) + 1e-12)

# %% mistake
# You choose the farthest mean, not the nearest.
edit("nearest_mean_predict", "distances.argmin", "distances.argmax")

# %% mistake
# You add up absolute differences. The distance here is Euclidean.
def nearest_mean_predict(X_train, y_train, X):
    distances = np.abs(X[:, None] - class_means(X_train, y_train)).sum(axis=2)
    return np.unique(y_train)[distances.argmin(axis=1)]

# %% mistake
# You square the sum of the differences, so they can cancel. Square each one first.
def nearest_mean_predict(X_train, y_train, X):
    distances = (X[:, None] - class_means(X_train, y_train)).sum(axis=2) ** 2
    return np.unique(y_train)[distances.argmin(axis=1)]

# %% mistake
# You find the nearest training point. This rule compares only with the class means.
edit("nearest_mean_predict", "class_means(X_train, y_train)", "X_train", "np.unique(y_train)", "y_train")

# %% mistake
# Your predictions favour the larger classes. The nearest-mean rule uses no priors.
edit("nearest_mean_predict", "distances.argmin", "(distances / 2 - np.log(class_priors(y_train))).argmin")
edit("nearest_mean_predict", "distances.argmin", "(distances - np.log(class_priors(y_train))).argmin")

def nearest_mean_predict(X_train, y_train, X):
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2).sum(axis=2)
    variance = np.trace(pooled_covariance(X_train, y_train)) / X.shape[1]
    return np.unique(y_train)[(distances / (2 * variance) - np.log(class_priors(y_train))).argmin(axis=1)]

# %% base
def naive_bayes_predict(X_train, y_train, X):
    variances = np.diag(pooled_covariance(X_train, y_train))
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2 / variances).sum(axis=2)
    scores = -0.5 * distances + np.log(class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You use each feature's variance over all the data, which includes the spread between the classes. Use the variances
# within classes, pooled.
edit("naive_bayes_predict", "np.diag(pooled_covariance(X_train, y_train))", "X_train.var(axis=0)")
edit("naive_bayes_predict", "np.diag(pooled_covariance(X_train, y_train))", "X_train.var(axis=0, ddof=1)")
edit("naive_bayes_predict", "pooled_covariance(X_train, y_train)", "np.cov(X_train.T)")

# %% mistake
# Your variances are a little too large, as with the divisor N_i - 1 or N - K. Maximum likelihood divides by the number
# of points.
def naive_bayes_predict(X_train, y_train, X):
    unbiased = [X_train[y_train == label].var(axis=0, ddof=1) for label in np.unique(y_train)]
    variances = class_priors(y_train) @ np.array(unbiased)
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2 / variances).sum(axis=2)
    scores = -0.5 * distances + np.log(class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

def naive_bayes_predict(X_train, y_train, X):
    variances = np.diag(pooled_covariance(X_train, y_train)) * len(y_train) / (len(y_train) - len(set(y_train)))
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2 / variances).sum(axis=2)
    scores = -0.5 * distances + np.log(class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You give each class its own variances, as many libraries do. In this lesson all classes share the pooled ones.
def naive_bayes_predict(X_train, y_train, X):
    covs = class_covariances(X_train, y_train) * np.eye(X.shape[1])
    scores = discriminants(X, class_means(X_train, y_train), covs, class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You use the whole pooled covariance. Naive Bayes keeps only its diagonal.
def naive_bayes_predict(X_train, y_train, X):
    covs = np.array([pooled_covariance(X_train, y_train)] * len(np.unique(y_train)))
    scores = discriminants(X, class_means(X_train, y_train), covs, class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You take the diagonal of the inverse covariance. Drop the correlations first, and invert what is left.
edit("naive_bayes_predict",
     "np.diag(pooled_covariance(X_train, y_train))", "1 / np.diag(np.linalg.inv(pooled_covariance(X_train, y_train)))")

# %% mistake
# You divide the squared differences by the standard deviations. They are divided by the variances.
edit("naive_bayes_predict", "/ variances", "/ np.sqrt(variances)")

# %% mistake
# You square the variances. The diagonal of S already holds the squared deviations.
edit("naive_bayes_predict", "/ variances", "/ variances**2")

# %% mistake
# Your variances are a little too large, as with the divisor N - 1. Maximum likelihood divides by the number of points.
def naive_bayes_predict(X_train, y_train, X):
    variances = np.diag(pooled_covariance(X_train, y_train)) * len(y_train) / (len(y_train) - 1)
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2 / variances).sum(axis=2)
    scores = -0.5 * distances + np.log(class_priors(y_train))
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You assume that the labels are 1..K. They may be any integers: look each class's label up.
edit("naive_bayes_predict", "np.unique(y_train)[scores.argmax(axis=1)]", "scores.argmax(axis=1) + 1")

# %% base
def rda_covariances(X, y, alpha, beta):
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("outside the triangle")
    own, pooled, d = class_covariances(X, y), pooled_covariance(X, y), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# Your sigma^2 is the sum of the pooled variances. It should be their average.
edit("rda_covariances", "np.trace(pooled) / d", "np.trace(pooled)")

# %% mistake
# You scale the identity by sigma. It should be sigma^2, a variance.
edit("rda_covariances", "np.trace(pooled) / d", "np.sqrt(np.trace(pooled) / d)")

# %% mistake
# You square sigma^2 again. The average of the diagonal of S is a variance already.
edit("rda_covariances", "np.trace(pooled) / d", "(np.trace(pooled) / d) ** 2")

# %% mistake
# You take sigma^2 from each class's own covariance. It comes from the pooled one, and is the same for all classes.
edit("rda_covariances", "np.trace(pooled)", "np.trace(own, axis1=1, axis2=2)[:, None, None]")

# %% mistake
# You add sigma^2 to every entry. It belongs only on the diagonal.
edit("rda_covariances", "np.trace(pooled) / d * np.eye(d)", "np.trace(pooled) / d")

# %% mistake
# Your first term keeps a separate variance for each feature. It should have one variance for all of them.
edit("rda_covariances", "np.trace(pooled) / d", "pooled")

# %% mistake
# Your three weights do not add up to 1. Check the weight of the class's own covariance.
edit("rda_covariances", "1 - alpha", "1")
edit("rda_covariances", "1 - alpha - beta", "1 - alpha + beta")

# %% mistake
# You mix the covariances in two stages, as some other versions of RDA do. This lesson takes one weighted average of
# three matrices.
edit("rda_covariances", "beta * pooled + (1 - alpha - beta) * own", "(1 - alpha) * (beta * pooled + (1 - beta) * own)")

def rda_covariances(X, y, alpha, beta):
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("outside the triangle")
    own, pooled, d = class_covariances(X, y), pooled_covariance(X, y), X.shape[1]
    mixed = beta * pooled + (1 - beta) * own
    return (1 - alpha) * mixed + alpha * np.trace(mixed, axis1=1, axis2=2)[:, None, None] / d * np.eye(d)

# %% mistake
# Your answer is right only when there are two features. Take d from the data.
edit("rda_covariances", "np.trace(pooled) / d", "np.trace(pooled) / 2")

# %% mistake
# You accept every alpha and beta. A pair outside the triangle must raise ValueError.
def rda_covariances(X, y, alpha, beta):
    own, pooled, d = class_covariances(X, y), pooled_covariance(X, y), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# You accept a negative alpha or beta. Each of the three limits needs checking.
edit("rda_covariances", "alpha < 0 or beta < 0 or alpha", "alpha")
edit("rda_covariances", "alpha < 0 or beta < 0", "(alpha < 0 and beta < 0)")

# %% mistake
# You accept pairs whose sum is well above 1. The third weight is then negative.
edit("rda_covariances", "alpha + beta > 1 + 1e-9", "alpha > 1 or beta > 1")

# %% mistake
# You reject a sum that exceeds 1 only by rounding. Allow it the margin that the docstring gives.
edit("rda_covariances", "1 + 1e-9", "1")

# %% mistake
# You accept a sum that exceeds 1 by more than the margin that the docstring gives.
edit("rda_covariances", "1e-9", "1e-5")

# %% mistake
# You reject a weight of exactly 0. The edges of the triangle are valid.
edit("rda_covariances", "< 0 or beta <", "<= 0 or beta <=")

# %% mistake
# You reject invalid pairs with an assertion. The docstring asks for ValueError.
def rda_covariances(X, y, alpha, beta):
    assert alpha >= 0 and beta >= 0 and alpha + beta <= 1 + 1e-9
    own, pooled, d = class_covariances(X, y), pooled_covariance(X, y), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# Your pairs are corners of the triangle, but not all have the right name. Put each into the formula, see which matrix
# is left, and ask which classifier uses that matrix.
def special_case(name):
    return {"quadratic": (0, 0), "linear": (1, 0), "nearest_mean": (0, 1)}[name]

def special_case(name):
    return {"quadratic": (0, 1), "linear": (0, 0), "nearest_mean": (1, 0)}[name]

def special_case(name):
    return {"quadratic": (1, 0), "linear": (0, 1), "nearest_mean": (0, 0)}[name]

def special_case(name):
    return {"quadratic": (1, 0), "linear": (0, 0), "nearest_mean": (0, 1)}[name]

def special_case(name):
    return {"quadratic": (0, 1), "linear": (1, 0), "nearest_mean": (0, 0)}[name]

# %% mistake
# At least one of your pairs lies outside the triangle: its three weights cannot all be valid. Work from this lesson's
# formula, since other versions of RDA use other parameters.
def special_case(name):
    return {"quadratic": (0, 0), "linear": (1, 0), "nearest_mean": (1, 1)}[name]

def special_case(name):
    return {"quadratic": (0, 0), "linear": (0, 1), "nearest_mean": (1, 1)}[name]

def special_case(name):
    return {"quadratic": (1, 1), "linear": (0, 1), "nearest_mean": (1, 0)}[name]

# %% base
def rda_predict(X_train, y_train, X, alpha, beta):
    covs = rda_covariances(X_train, y_train, alpha, beta)
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You find the best point for each class. Find the best class for each point: check the axis.
edit("rda_predict", "np.unique(y_train)[scores.argmax(axis=1)]", "scores.argmax(axis=0)")

# %% mistake
# You count the prior twice. The discriminants already include it.
edit("rda_predict", "discriminants(X, means, covs, priors)", "discriminants(X, means, covs, priors) + np.log(priors)")

# %% mistake
# You drop the priors at one of the special cases. RDA uses them at every alpha and beta.
def rda_predict(X_train, y_train, X, alpha, beta):
    if alpha == 1:
        return nearest_mean_predict(X_train, y_train, X)
    covs = rda_covariances(X_train, y_train, alpha, beta)
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You use the classes' own covariances, whatever alpha and beta are. Use the regularised ones.
edit("rda_predict", "rda_covariances(X_train, y_train, alpha, beta)", "class_covariances(X_train, y_train)")

# %% base
def cross_validation_error(X, y, alpha, beta, folds):
    wrong = []
    for fold in np.unique(folds):
        train, held = folds != fold, folds == fold
        if np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).min() < X.shape[1]:
            return np.inf
        wrong.append(rda_predict(X[train], y[train], X[held], alpha, beta) != y[held])
    return np.concatenate(wrong).mean()

# %% mistake
# You average the folds' error rates, which gives the points of a small fold more weight. Every point counts once.
edit("cross_validation_error", "np.concatenate(wrong).mean()", "np.mean([part.mean() for part in wrong])")

# %% mistake
# You return the number of mistakes. The error is a share of the N points.
edit("cross_validation_error", "np.concatenate(wrong).mean", "np.concatenate(wrong).sum")

# %% mistake
# You divide the mistakes by the number of folds. The error is a share of the N points.
edit("cross_validation_error", "np.concatenate(wrong).mean()", "np.concatenate(wrong).sum() / len(wrong)")

# %% mistake
# You return the share of right predictions. The error is the share of wrong ones.
edit("cross_validation_error", "!= y[held]", "== y[held]")

# %% mistake
# Only the last fold's mistakes reach your result. Add up the mistakes of all folds.
edit("cross_validation_error", "np.concatenate(wrong).mean()", "wrong[-1].sum() / len(y)")

# %% mistake
# Only the first fold's mistakes reach your result. Check whether you return from inside the loop.
edit("cross_validation_error", "np.concatenate(wrong).mean()", "wrong[0].sum() / len(y)")

# %% mistake
# You train on all the data, so the model has seen the points that it is scored on. Leave the held-out fold out of
# training.
edit("cross_validation_error", "X[train], y[train], X", "X, y, X")

# %% mistake
# You train on one fold and test on the rest. It is the other way round.
edit("cross_validation_error", "folds != fold, folds == fold", "folds == fold, folds != fold")
edit("cross_validation_error", "!= fold, folds ==", "== fold, folds !=", ").mean()", ").sum() / len(y)")

# %% mistake
# You compare a column of predictions with a row of labels, which broadcasts to every pair of them. Give both the same
# shape.
edit("cross_validation_error",
     "rda_predict(X[train], y[train], X[held], alpha, beta)",
     "rda_predict(X[train], y[train], X[held], alpha, beta)[:, None]",
     "np.concatenate(wrong).mean()", "sum(part.sum() for part in wrong) / len(y)")

# %% mistake erratic
# Your answer assumes that the labels, or the fold ids, are numbered from 0 without gaps. Both may be any integers.
edit("cross_validation_error", "np.unique(folds)", "range(folds.max() + 1)")

# %% mistake
# Your answer assumes that the labels, or the fold ids, are numbered from 0 without gaps. Both may be any integers.
edit("cross_validation_error",
     "np.unique(folds)", "range(len(np.unique(folds)))",
     "np.concatenate(wrong).mean()", "np.concatenate(wrong).sum() / len(y)")

def cross_validation_error(X, y, alpha, beta, folds):
    wrong = []
    for fold in np.unique(folds):
        train, held = folds != fold, folds == fold
        if np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).min() < X.shape[1]:
            return np.inf
        positions = np.searchsorted(np.unique(y), rda_predict(X[train], y[train], X[held], alpha, beta))
        wrong.append(positions != y[held])
    return np.concatenate(wrong).mean()

# %% mistake erratic
# Your answer is right on ordinary data, but not on singular or tiny covariances. Test the rank of every class's
# regularised covariance on every training part: neither an exception nor a small determinant is a reliable sign.
def cross_validation_error(X, y, alpha, beta, folds):
    wrong = []
    for fold in np.unique(folds):
        train, held = folds != fold, folds == fold
        wrong.append(rda_predict(X[train], y[train], X[held], alpha, beta) != y[held])
    return np.concatenate(wrong).mean()

def cross_validation_error(X, y, alpha, beta, folds):
    wrong = []
    for fold in np.unique(folds):
        train, held = folds != fold, folds == fold
        try:
            wrong.append(rda_predict(X[train], y[train], X[held], alpha, beta) != y[held])
        except np.linalg.LinAlgError:
            return np.inf
    return np.concatenate(wrong).mean()

edit("cross_validation_error", "X[train], y[train], alpha", "X, y, alpha")
edit("cross_validation_error",
     "np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).min",
     "np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).max")

# %% mistake
# You return inf for covariances that are tiny but have full rank. A fixed threshold depends on the units of the data:
# test the rank.
edit("cross_validation_error",
     "np.linalg.matrix_rank(rda_covariances(X[train], y[train], alpha, beta)).min() < X.shape[1]",
     "np.linalg.det(rda_covariances(X[train], y[train], alpha, beta)).min() < 1e-12")

# %% mistake
# You return inf when a class's own covariance is singular, even if regularising has mended it. Test the regularised
# covariances.
edit("cross_validation_error",
     "rda_covariances(X[train], y[train], alpha, beta)", "class_covariances(X[train], y[train])")

# %% mistake
# You skip a fold whose covariances are singular. One such fold makes the whole error inf.
edit("cross_validation_error",
     "return np.inf", "continue",
     "np.concatenate(wrong).mean()", "sum(part.sum() for part in wrong) / len(y)")

# %% mistake
# Your result is a share of the N points, but the held-out predictions are not those of rda_predict trained on the other
# folds. Check the order of alpha and beta, that priors, means and covariances all come from the training part, and that
# they follow the lesson's formulas.
def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        covs = rda_covariances(X_train, y_train, beta, alpha)
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y_train))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        covs = rda_covariances(X, y, alpha, beta)
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y_train))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        covs = rda_covariances(X_train, y_train, alpha, beta)
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        covs = rda_covariances(X_train, y_train, alpha, beta)
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, np.ones(len(covs)))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        own, d = class_covariances(X_train, y_train), X.shape[1]
        pooled = np.atleast_2d(np.cov(X_train.T, bias=True))
        covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y_train))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

def cross_validation_error(X, y, alpha, beta, folds):
    mistakes = 0
    for fold in np.unique(folds):
        X_train, y_train, held = X[folds != fold], y[folds != fold], folds == fold
        own = np.array([np.atleast_2d(np.cov(X_train[y_train == label].T)) for label in np.unique(y)])
        pooled, d = np.tensordot(class_priors(y_train), own, 1), X.shape[1]
        covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
        if np.linalg.matrix_rank(covs).min() < X.shape[1]:
            return np.inf
        scores = discriminants(X[held], class_means(X_train, y_train), covs, class_priors(y_train))
        mistakes += np.sum(np.unique(y)[scores.argmax(axis=1)] != y[held])
    return mistakes / len(y)

# %% mistake
# np.Inf, np.infty and the like were removed in numpy 2. Write np.inf.
edit("cross_validation_error", "np.inf", "np.Inf")

# %% mistake
# You count the folds from 1, and so leave one out. Fold ids may be any integers: go through those that occur.
edit("cross_validation_error",
     "wrong = []", "mistakes = 0",
     "np.unique(folds)", "range(1, folds.max() + 1)",
     "wrong.append", "mistakes += np.sum",
     "np.concatenate(wrong).mean()", "mistakes / len(y)")

# %% base
def select_alpha_beta(X, y, candidates, folds):
    best, lowest = candidates[0], np.inf
    for alpha, beta in candidates:
        error = cross_validation_error(X, y, alpha, beta, folds)
        if error < lowest:
            best, lowest = (alpha, beta), error
    return best

# %% mistake
# You choose the pair with the highest error, not the lowest.
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return candidates[np.argmax(errors)]

# %% mistake
# You choose by the error on the training data, which favours the most flexible model. Use the cross-validation error.
def select_alpha_beta(X, y, candidates, folds):
    return min(candidates, key=lambda pair: np.mean(rda_predict(X, y, X, *pair) != y))

# %% mistake
# You return the position of the best pair. Return the pair itself.
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return np.argmin(errors)

# %% mistake
# You return (0, 0) whatever the data. Return the candidate with the lowest cross-validation error.
edit("select_alpha_beta", "return best", "return 0, 0")

# %% mistake
# You return the lowest error. Return the pair that achieves it.
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return min(errors)

# %% mistake
# You return the error along with the pair. Return only (alpha, beta).
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return candidates[np.argmin(errors)], min(errors)

def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return *candidates[np.argmin(errors)], min(errors)

# %% mistake
# You return (beta, alpha). The order is (alpha, beta).
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return candidates[np.argmin(errors)][::-1]

# %% mistake
# Of equally good pairs you return the last. An equal error should not replace the best so far.
edit("select_alpha_beta", "candidates[0]", "None", "error < lowest", "error <= lowest")

# %% mistake
# Of equally good pairs you return the one with the smallest alpha. The order of the list should decide.
def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    return min(zip(errors, candidates, strict=True))[1]

# %% mistake
# When every error is inf, you return your starting value, which is not a candidate. The first candidate wins that tie
# too.
edit("select_alpha_beta", "candidates[0]", "None")
edit("select_alpha_beta", "candidates[0]", "(0, 0)")
edit("select_alpha_beta", "candidates[0]", "(None, None)")

# %% mistake
# You always return the last pair that you could score. Check that you update the lowest error along with the best pair.
edit("select_alpha_beta", "best, lowest = (alpha, beta), error", "best = (alpha, beta)")

# %% mistake
# You always return the first pair. Check the starting value of your lowest error, and whether you return from inside
# the loop.
edit("select_alpha_beta", "np.inf", "0")

# %% [markdown]
# Mistakes that several exercises share.

# %% mistake
# Your answer works only when the labels are 0..K-1. Labels are any integers: find out which ones occur, and keep a
# label apart from its position in the sorted order.
def class_priors(y):
    return np.bincount(y) / len(y)

def class_priors(y):
    return np.array([np.mean(y == i) for i in range(len(set(y)))])

def class_priors(y):
    return np.array([np.mean(y == i) for i in range(y.max() + 1)])

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in range(len(set(y)))])

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])

def class_means(X, y):
    means = np.zeros((len(np.unique(y)), X.shape[1]))
    for label in np.unique(y):
        means[label] = X[y == label].mean(axis=0)
    return means

edit("class_covariances", "np.unique(y)", "range(len(set(y)))")
edit("class_covariances", "np.unique(y)", "range(y.max() + 1)")
edit("class_covariances", "rows.mean(axis=0)", "class_means(X, y)[label]")
edit("pooled_covariance", "np.searchsorted(np.unique(y), y)", "y")

def pooled_covariance(X, y):
    covs = class_covariances(X, y)
    return sum(np.mean(y == i) * covs[i] for i in range(len(covs)))

def nearest_mean_predict(X_train, y_train, X):
    means = np.array([X_train[y_train == i].mean(axis=0) for i in range(len(set(y_train)))])
    distances = ((X[:, None] - means) ** 2).sum(axis=2)
    return distances.argmin(axis=1)

edit("rda_covariances", "(1 - alpha - beta) * own", "(1 - alpha - beta) * own[np.unique(y)]")

# %% mistake
# Your answer treats the labels as 1..K. Labels are any integers, 0 included: find out which ones occur.
def class_priors(y):
    return np.array([np.mean(y == i + 1) for i in range(len(set(y)))])

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in range(1, len(set(y)) + 1)])

edit("class_covariances", "np.unique(y)", "range(1, len(set(y)) + 1)")

def pooled_covariance(X, y):
    covs = class_covariances(X, y)
    return sum(np.mean(y == i + 1) * covs[i] for i in range(len(covs)))

edit("class_means", "np.unique(y)", "np.arange(1, y.max() + 1)")
edit("class_covariances", "np.unique(y)", "range(1, y.max() + 1)")
edit("pooled_covariance", "np.searchsorted(np.unique(y), y)", "y - 1")
edit("rda_covariances", "* own", "* own[np.unique(y) - 1]")

def nearest_mean_predict(X_train, y_train, X):
    means = np.array([X_train[y_train == i + 1].mean(axis=0) for i in range(len(set(y_train)))])
    return ((X[:, None] - means) ** 2).sum(axis=2).argmin(axis=1) + 1

def rda_covariances(X, y, alpha, beta):
    parts = [X[y == label] for label in range(1, len(set(y)) + 1)]
    own = np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in parts])
    pooled, d = np.tensordot([len(rows) / len(X) for rows in parts], own, 1), X.shape[1]
    return alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# Your classes are not in ascending order of label. Neither the order of first appearance nor the order of a set is
# sorted.
def class_priors(y):
    return [np.mean(y == label) for label in dict.fromkeys(y)]

def class_priors(y):
    return [np.mean(y == label) for label in set(y)]

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in dict.fromkeys(y)])

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in set(y)])

edit("class_covariances", "np.unique", "dict.fromkeys")
edit("class_covariances", "np.unique", "set")
edit("nearest_mean_predict", "np.unique(y_train)", "np.array(list(set(y_train)))")
edit("naive_bayes_predict", "np.unique(y_train)", "np.array(list(set(y_train)))")
edit("rda_predict", "np.unique(y_train)", "np.array(list(set(y_train)))")

# %% mistake
# Your answer covers only two classes. Take the number of classes from the data.
def class_priors(y):
    return np.array([np.mean(y == 0), np.mean(y == 1)])

def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in (0, 1)])

edit("class_covariances", "np.unique(y)", "(0, 1)")
edit("nearest_mean_predict", "distances.argmin", "distances[:, :2].argmin")
edit("class_priors", "y)) / len(y)", "y))[:2] / len(y)")
edit("class_means", "np.unique(y)", "np.unique(y)[:2]")
edit("class_covariances", "np.unique(y)", "np.unique(y)[:2]")
edit("discriminants", "return scores", "return scores[:, :2]")
edit("naive_bayes_predict", "scores.argmax", "scores[:, :2].argmax")
edit("rda_covariances", "* own", "* own[:2]")
edit("rda_predict", "scores.argmax", "scores[:, :2].argmax")

def rda_covariances(X, y, alpha, beta):
    parts = [X[y == label] for label in (0, 1)]
    own = np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in parts])
    pooled, d = np.tensordot([len(rows) / len(X) for rows in parts], own, 1), X.shape[1]
    return alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own

# %% mistake
# Your result is right, but you change an argument on the way. Operators such as -= and /= write into the caller's
# array: make a new one.
def class_covariances(X, y):
    for label in np.unique(y):
        X[y == label] -= X[y == label].mean(axis=0)
    return np.array([X[y == label].T @ X[y == label] / np.sum(y == label) for label in np.unique(y)])

def pooled_covariance(X, y):
    for label in np.unique(y):
        X[y == label] -= X[y == label].mean(axis=0)
    return X.T @ X / len(X)

edit("z_normalize",
     "return (X - X_train.mean(axis=0)) / scale", "X -= X_train.mean(axis=0)\n    X /= scale\n    return X")

# %% mistake
# You use the covariance of all the data, which includes the spread between the classes. The pooled covariance measures
# each point from the mean of its own class.
def pooled_covariance(X, y):
    return np.cov(X.T, bias=True)

def pooled_covariance(X, y):
    return np.cov(X.T)

edit("rda_covariances", "pooled_covariance(X, y)", "np.atleast_2d(np.cov(X.T, bias=True))")
edit("rda_covariances", "pooled_covariance(X, y)", "np.atleast_2d(np.cov(X.T))")

def rda_predict(X_train, y_train, X, alpha, beta):
    own, pooled, d = class_covariances(X_train, y_train), np.atleast_2d(np.cov(X_train.T)), X.shape[1]
    covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

def rda_predict(X_train, y_train, X, alpha, beta):
    own, d = class_covariances(X_train, y_train), X.shape[1]
    pooled = np.atleast_2d(np.cov(X_train.T, bias=True))
    covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# You average the class covariances with equal weights. In the pooled covariance a larger class counts for more.
def pooled_covariance(X, y):
    return class_covariances(X, y).mean(axis=0)

edit("naive_bayes_predict", "pooled_covariance(X_train, y_train)", "class_covariances(X_train, y_train).mean(axis=0)")
edit("rda_covariances", "pooled_covariance(X, y)", "class_covariances(X, y).mean(axis=0)")

# %% mistake
# Your class covariances divide by N_i - 1, as np.cov does by default. Maximum likelihood divides by N_i.
def pooled_covariance(X, y):
    return sum(np.mean(y == label) * np.cov(X[y == label].T) for label in np.unique(y))

def rda_covariances(X, y, alpha, beta):
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("outside the triangle")
    own = np.array([np.atleast_2d(np.cov(X[y == label].T)) for label in np.unique(y)])
    pooled, d = np.tensordot(class_priors(y), own, 1), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * own

def rda_covariances(X, y, alpha, beta):
    if alpha < 0 or beta < 0 or alpha + beta > 1 + 1e-9:
        raise ValueError("outside the triangle")
    own = np.array([np.atleast_2d(np.cov(X[y == label].T)) for label in np.unique(y)])
    pooled, d = pooled_covariance(X, y), X.shape[1]
    sphere = np.trace(pooled) / d * np.eye(d)
    return alpha * sphere + beta * pooled + (1 - alpha - beta) * own

def rda_predict(X_train, y_train, X, alpha, beta):
    own = np.array([np.atleast_2d(np.cov(X_train[y_train == label].T)) for label in np.unique(y_train)])
    pooled, d = np.tensordot(class_priors(y_train), own, 1), X.shape[1]
    covs = alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

def rda_covariances(X, y, alpha, beta):
    own = np.array([np.cov(X[y == label].T) for label in np.unique(y)])
    pooled, d = np.tensordot(class_priors(y), own, 1), X.shape[1]
    return alpha * np.trace(pooled) / d * np.eye(d) + beta * pooled + (1 - alpha - beta) * own

edit("rda_covariances", "class_covariances(X, y)", "np.array([np.cov(X[y == k].T) for k in np.unique(y)])")

# %% mistake erratic
# Your answer is right on ordinary data, but not when the covariance is extremely small or large. A determinant then
# becomes 0 or inf as a float: get its logarithm without forming it, and add no constant to guard it.
edit("quadratic_coefficients", "np.linalg.slogdet(cov)[1]", "np.log(np.linalg.det(cov))")
edit("discriminants", "np.linalg.slogdet(cov)[1]", "np.log(np.linalg.det(cov))")

# %% mistake
# Your log-determinant has the wrong sign. A class should be charged for being spread out; note that the determinant is
# that of the covariance, not of its inverse.
edit("quadratic_coefficients", "-0.5 * log_det", "0.5 * log_det")
edit("discriminants", "-0.5", "0.5")
edit("rda_predict",
     "discriminants(X, means, covs, priors)", "discriminants(X, means, covs, priors) + np.linalg.slogdet(covs)[1]")

# %% mistake
# The log-determinant term is missing. It can be dropped only when all classes share one covariance.
def quadratic_coefficients(mean, cov, prior):
    inverse = np.linalg.inv(cov)
    w0 = -0.5 * mean @ inverse @ mean + np.log(prior)
    return -0.5 * inverse, inverse @ mean, w0

edit("discriminants", "np.linalg.slogdet(cov)[1] - 0.5 * distances", "distances")

def rda_predict(X_train, y_train, X, alpha, beta):
    covs = rda_covariances(X_train, y_train, alpha, beta)
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors) + 0.5 * np.linalg.slogdet(covs)[1]
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# Your log-determinant counts twice as much as it should: it has a factor 1/2 too.
edit("quadratic_coefficients", "-0.5 * log_det", "-log_det")
edit("discriminants", "-0.5 * np.linalg.slogdet(cov)[1]", "-np.linalg.slogdet(cov)[1]")

# %% mistake
# You use the determinant itself, where the formula has its logarithm.
edit("quadratic_coefficients", "np.linalg.slogdet(cov)[1]", "np.linalg.det(cov)")
edit("discriminants", "np.linalg.slogdet(cov)[1]", "np.linalg.det(cov)")

# %% mistake
# The prior is missing. A common class should start with an advantage over a rare one.
edit("quadratic_coefficients", "mean + np.log(prior)", "mean")
edit("linear_coefficients", "-0.5 * mean @ w + np.log(prior)", "-0.5 * mean @ w")

def discriminants(X, means, covs, priors):
    scores = np.zeros((len(X), len(means)))
    for i, (mean, cov) in enumerate(zip(means, covs, strict=True)):
        distances = np.sum((X - mean) @ np.linalg.inv(cov) * (X - mean), axis=1)
        scores[:, i] = -0.5 * np.linalg.slogdet(cov)[1] - 0.5 * distances
    return scores

edit("naive_bayes_predict", "distances + np.log(class_priors(y_train))", "distances")
edit("rda_predict", "discriminants(X, means, covs, priors)", "discriminants(X, means, covs, priors) - np.log(priors)")

# %% mistake
# Your log prior is multiplied by -1/2 along with the other terms. Check your brackets.
def quadratic_coefficients(mean, cov, prior):
    inverse, log_det = np.linalg.inv(cov), np.linalg.slogdet(cov)[1]
    w0 = -0.5 * (log_det + mean @ inverse @ mean + np.log(prior))
    return -0.5 * inverse, inverse @ mean, w0

edit("linear_coefficients", "-0.5 * mean @ w + np.log(prior)", "-0.5 * (mean @ w + np.log(prior))")
edit("discriminants",
     "np.linalg.slogdet(cov)[1] - 0.5 * distances + np.log(prior)",
     "(np.linalg.slogdet(cov)[1] + distances + np.log(prior))")
edit("naive_bayes_predict", "distances + np.log(class_priors(y_train))", "(distances + np.log(class_priors(y_train)))")
edit("rda_predict",
     "discriminants(X, means, covs, priors)", "discriminants(X, means, covs, priors) - 1.5 * np.log(priors)")

# %% mistake
# You add the prior itself. The discriminant is a logarithm, so the prior enters through its logarithm too.
edit("quadratic_coefficients", "np.log(prior)", "prior")
edit("linear_coefficients", "np.log(prior)", "prior")
edit("discriminants", "np.log(prior)", "prior")
edit("naive_bayes_predict", "np.log(class_priors(y_train))", "class_priors(y_train)")

# %% mistake
# In w0, the term with the mean has lost its factor 1/2.
edit("quadratic_coefficients", "0.5 * mean", "mean")
edit("linear_coefficients", "-0.5 * mean", "-mean")

# %% mistake
# In w0, the term with the mean has the wrong sign.
edit("quadratic_coefficients", "- 0.5 * mean", "+ 0.5 * mean")
edit("linear_coefficients", "-0.5", "0.5")

# %% mistake
# You multiply by the covariance where the formula has its inverse.
edit("quadratic_coefficients", "np.linalg.inv(cov)", "cov")
edit("linear_coefficients", "np.linalg.inv(cov)", "cov")
edit("discriminants", "np.linalg.inv(cov)", "cov")

# %% mistake
# You take the reciprocal of each entry of the covariance. On an array, 1 / cov and cov ** -1 are not the matrix
# inverse.
edit("quadratic_coefficients", "np.linalg.inv(cov)", "1 / cov")
edit("linear_coefficients", "np.linalg.inv(cov)", "cov**-1")
edit("discriminants", "np.linalg.inv(cov)", "(1 / cov)")

# %% mistake
# Your logarithms are to base 10. The discriminant uses the natural logarithm.
def quadratic_coefficients(mean, cov, prior):
    inverse, log_det = np.linalg.inv(cov), np.log10(np.linalg.det(cov))
    w0 = -0.5 * log_det - 0.5 * mean @ inverse @ mean + np.log10(prior)
    return -0.5 * inverse, inverse @ mean, w0

edit("linear_coefficients", "np.log", "np.log10")

# %% mistake
# np.mat was removed in numpy 2. Plain arrays do the same job, with @ for products and np.linalg for inverses.
edit("quadratic_coefficients", "np.linalg.inv(cov)", "np.asarray(np.mat(cov).I)")
edit("discriminants", "np.linalg.inv(cov)", "np.asarray(np.mat(cov).I)")

# %% mistake
# Your distance term has lost its factor 1/2, so it counts twice as much as it should.
edit("discriminants", "0.5 * distances", "distances")
edit("naive_bayes_predict", "-0.5 * distances", "-distances")

# %% mistake
# You return each class's position in the sorted order. A prediction is the label itself.
edit("nearest_mean_predict", "np.unique(y_train)[distances.argmin(axis=1)]", "distances.argmin(axis=1)")
edit("naive_bayes_predict", "np.unique(y_train)[scores.argmax(axis=1)]", "scores.argmax(axis=1)")
edit("rda_predict", "np.unique(y_train)[scores.argmax(axis=1)]", "scores.argmax(axis=1)")

# %% mistake
# You return each class's position plus 1, as if the labels were 1..K. Labels are any integers.
edit("nearest_mean_predict", "np.unique(y_train)[distances.argmin(axis=1)]", "distances.argmin(axis=1) + 1")
edit("rda_predict", "np.unique(y_train)[scores.argmax(axis=1)]", "scores.argmax(axis=1) + 1")

# %% mistake
# You use a class's position to index y_train, which has one entry per training point. Look it up among the distinct
# labels.
edit("nearest_mean_predict", "np.unique(y_train)", "y_train")
edit("naive_bayes_predict", "np.unique(y_train)", "y_train")
edit("rda_predict", "np.unique(y_train)", "y_train")

# %% mistake
# Your means are in ascending order of label, but the labels that you look up are in another order.
edit("nearest_mean_predict", "np.unique(y_train)", "np.array(list(dict.fromkeys(y_train)))")
edit("rda_predict", "np.unique(y_train)", "np.array(list(dict.fromkeys(y_train)))")

# %% mistake
# You normalise the features first. This function uses them as they are.
def nearest_mean_predict(X_train, y_train, X):
    X, X_train = z_normalize(X_train, X), z_normalize(X_train, X_train)
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2).sum(axis=2)
    return np.unique(y_train)[distances.argmin(axis=1)]

def rda_predict(X_train, y_train, X, alpha, beta):
    X, X_train = z_normalize(X_train, X), z_normalize(X_train, X_train)
    covs = rda_covariances(X_train, y_train, alpha, beta)
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]

# %% mistake
# On an exact tie you do not choose the smallest label. Check the order in which you go through the classes, and whether
# an equal score replaces the best so far.
def nearest_mean_predict(X_train, y_train, X):
    distances = ((X[:, None] - class_means(X_train, y_train)) ** 2).sum(axis=2)
    return np.unique(y_train)[::-1][distances[:, ::-1].argmin(axis=1)]

def nearest_mean_predict(X_train, y_train, X):
    means = {label: X_train[y_train == label].mean(axis=0) for label in y_train}
    return [min(means, key=lambda label: np.linalg.norm(x - means[label])) for x in X]

edit("naive_bayes_predict",
     "np.unique(y_train)[scores.argmax(axis=1)]", "np.unique(y_train)[::-1][scores[:, ::-1].argmax(axis=1)]")
edit("rda_predict",
     "np.unique(y_train)[scores.argmax(axis=1)]", "np.unique(y_train)[::-1][scores[:, ::-1].argmax(axis=1)]")

# %% mistake
# Your scores are cut to whole numbers before they are compared. An array made from integers, such as the labels, cannot
# hold fractions.
edit("nearest_mean_predict", "distances.argmin", "distances.astype(int).argmin")

def nearest_mean_predict(X_train, y_train, X):
    distances = np.linalg.norm(X[:, None] - class_means(X_train, y_train), axis=2)
    return np.unique(y_train)[distances.astype(int).argmin(axis=1)]

edit("naive_bayes_predict", "scores.argmax", "scores.astype(int).argmax")
edit("rda_predict", "scores.argmax", "scores.astype(int).argmax")

# %% mistake
# You choose the class with the smallest discriminant. The most probable class has the largest.
edit("naive_bayes_predict", "scores.argmax", "scores.argmin")
edit("rda_predict", "scores.argmax", "scores.argmin")

# %% mistake
# Alpha and beta have changed places somewhere. Check the order of the arguments, and which matrix each one multiplies.
edit("rda_covariances", "alpha * sphere + beta * pooled", "beta * sphere + alpha * pooled")
edit("rda_predict", "y_train, alpha, beta", "y_train, beta, alpha")

def select_alpha_beta(X, y, candidates, folds):
    errors = [cross_validation_error(X, y, beta, alpha, folds) for alpha, beta in candidates]
    return candidates[np.argmin(errors)]

# %% mistake
# Your identity matrix is not scaled by sigma^2, so its effect depends on the units of the data.
edit("rda_covariances", "np.trace(pooled) / d * np.eye(d)", "np.eye(d)")

def rda_predict(X_train, y_train, X, alpha, beta):
    own, pooled, d = class_covariances(X_train, y_train), pooled_covariance(X_train, y_train), X.shape[1]
    covs = alpha * np.eye(d) + beta * pooled + (1 - alpha - beta) * own
    means, priors = class_means(X_train, y_train), class_priors(y_train)
    scores = discriminants(X, means, covs, priors)
    return np.unique(y_train)[scores.argmax(axis=1)]
