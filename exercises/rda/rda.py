# %% [markdown]
# # Regularized discriminant analysis
#
# A Gaussian classifier fits one bell-shaped density to each class, and gives a new point to the class most likely to
# have produced it. The means are easy to estimate. The covariances are not, and how much you assume about them decides
# how well the classifier does. You will build the classic choices, join three of them into one family with two dials,
# and let cross-validation set the dials.
#
# The material follows Ethem Alpaydin, *Introduction to Machine Learning*, section 5.6.
#
# These conventions hold in every exercise:
#
# - `X` is an $N \times d$ float array, one point per row, with no column of ones. $d$ may be 1.
# - `y` holds the $N$ labels. **Labels are any integers**, in any order: they may be negative or have gaps.
# - Results with one entry per class list the $K$ classes in ascending order of label.
# - A prediction is a label, not a position in that order. A tie goes to the smallest label.
# - Estimates are maximum likelihood, and $\log$ is the natural logarithm. Return results unrounded.
# - Covariances are invertible wherever a prediction is asked for.
# - A function leaves its arguments unchanged. It may use loops, numpy, scipy and your own earlier functions.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states. Arguments must be left unchanged.
# You may import numpy, scipy, matplotlib and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this one file.


# %%
import matplotlib.pyplot as plt
import numpy as np


# %%
def draw(figure) -> None:
    """Show a figure, unless this file is being imported or the figure's functions are not written yet."""
    if __name__ != "__main__":
        return
    try:
        figure()
        plt.show()
    except NotImplementedError:
        plt.close("all")
        print(f"{figure.__name__}: this figure appears once its functions are written.")
    except Exception as error:  # one wrong function must not cost you the later figures
        plt.close("all")
        print(f"{figure.__name__}: no figure, because of {error!r}. Check the functions that it uses.")


# %% [markdown]
# ## 1. Describing each class
#
# Class $i$ has $N_i$ of the $N$ points. Three estimates describe it: the prior says how common it is, the mean where it
# lies, and the covariance how it spreads.
#
# $$P_i = \frac{N_i}{N} \qquad m_i = \frac{1}{N_i} \sum_{x \in i} x \qquad
# S_i = \frac{1}{N_i} \sum_{x \in i} (x - m_i)(x - m_i)^T$$
#
# In formulas a point $x$ is a column, so $S_i$ is $d \times d$. Maximum likelihood divides by $N_i$. The unbiased
# estimate, which many libraries give by default, divides by $N_i - 1$ and is not the one used here.


# %%
# Exercise, 3 points
def class_priors(y: np.ndarray) -> np.ndarray:
    """The share of the points in each class: shape (K,), in ascending order of label.

    Hard case, with points of its own: labels other than 0..K-1.

    >>> class_priors(np.array([7, -2, 7, 7]))
    array([0.25, 0.75])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 4 points
def class_means(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean of each class: shape (K, d), one row per class in ascending order of label.

    Hard case, with points of its own: labels other than 0..K-1.

    >>> class_means(np.array([[1.0, 0.0], [9.0, 5.0], [2.0, 4.0]]), np.array([7, -2, 7]))
    array([[9. , 5. ],
           [1.5, 2. ]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 7 points
def class_covariances(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The covariance S_i of each class, with divisor N_i: shape (K, d, d), in ascending order of label.

    Keep all three axes when d is 1, since later exercises need matrices. `np.cov` gives a bare number there.

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - a single feature, and a class with a single point (its covariance is all zeros).

    >>> class_covariances(np.array([[0.0, 0.0], [2.0, 4.0], [5.0, 5.0]]), np.array([0, 0, 1])).tolist()
    [[[1.0, 2.0], [2.0, 4.0]], [[0.0, 0.0], [0.0, 0.0]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# If the classes have the same shape and differ only in position, all $N$ points can help to estimate that one shape.
# The **pooled covariance** weights each class by its size:
#
# $$S = \sum_i \frac{N_i}{N} S_i$$
#
# This is not the covariance of all the data. Move two classes apart, and the covariance of all the data grows while $S$
# stays as it was: $S$ measures only the spread *within* classes.


# %%
# Exercise, 7 points
def pooled_covariance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The pooled covariance S: shape (d, d).

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - a single feature, and a class with a single point (it counts in N, and its S_i is all zeros).

    >>> pooled_covariance(np.array([[0.0], [2.0], [10.0], [16.0]]), np.array([0, 0, 1, 1]))
    array([[5.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 2. Four covariance models
#
# | Model | Every class gets | Contours of equal density |
# |---|---|---|
# | `"spherical"` | one variance, the same in every direction | spheres of one size |
# | `"diagonal"` | the same diagonal matrix | equal ellipsoids along the axes |
# | `"shared"` | the same full matrix | equal ellipsoids, at any angle |
# | `"per_class"` | a full matrix of its own | a different ellipsoid for each class |
#
# Each row assumes less than the one above it, and has more numbers to estimate. A symmetric $d \times d$ matrix is
# fixed by the $d(d+1)/2$ entries on and above its diagonal.
#
# This is the trade of **bias against variance**. A model with few parameters may be unable to match the true shapes
# however much data it sees: that is bias. A model with many can match them, but on a small sample it matches the noise
# too, and changes a lot from one sample to the next: that is variance.


# %%
# Exercise, 4 points
def parameter_count(model: str, d: int, k: int) -> int:
    """How many free numbers the covariances of k classes in d dimensions have, all together.

    `model` is "spherical", "diagonal", "shared" or "per_class". Means and priors are not counted.

    >>> parameter_count("shared", 3, 2)
    6
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 3. Discriminants
#
# By Bayes' rule, the most probable class is the one with the largest $p(x \mid i) P_i$. Take the logarithm, and drop
# the term $-\frac{d}{2} \log 2\pi$ that all classes have. What is left is the **discriminant**
#
# $$g_i(x) = -\tfrac12 \log |S_i| - \tfrac12 (x - m_i)^T S_i^{-1} (x - m_i) + \log P_i$$
#
# where $|S_i|$ is the determinant. The middle term favours classes that are near $x$, measured in their own spread. The
# first charges a class for being spread out, and the last favours common classes. Multiplied out, it is a **quadratic**
# in $x$, so the boundaries between classes are curved:
#
# $$g_i(x) = x^T W_i x + w_i^T x + w_{i0}$$
#
# $$W_i = -\tfrac12 S_i^{-1} \qquad w_i = S_i^{-1} m_i \qquad
# w_{i0} = -\tfrac12 \log |S_i| - \tfrac12 m_i^T S_i^{-1} m_i + \log P_i$$
#
# A determinant is a product of $d$ eigenvalues, so it easily leaves the range of a float: forty variances of $10^{-10}$
# multiply to $10^{-400}$, which is stored as 0. Its logarithm, about $-921$, is harmless, and numpy's `linalg` module
# can find it without forming the determinant.


# %%
# Exercise, 8 points
def quadratic_coefficients(mean: np.ndarray, cov: np.ndarray, prior: float) -> tuple[np.ndarray, np.ndarray, float]:
    """(W, w, w0) of one class's quadratic discriminant: shapes (d, d) and (d,), and a number with no 2*pi term.

    `mean` has shape (d,), and `cov` is an invertible (d, d) covariance.

    Hard case, with points of its own: a `cov` so tiny or so huge that its determinant becomes 0 or inf as a float.

    >>> W, w, w0 = quadratic_coefficients(np.array([2.0]), np.array([[4.0]]), 0.5)
    >>> W, w, round(w0, 4)
    (array([[-0.125]]), array([0.5]), -1.8863)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# When all classes share one covariance $S$, the terms $x^T W_i x$ and $-\frac12 \log |S|$ are the same for all of them.
# They cannot change which discriminant is largest, so they go. The rest is **linear** in $x$, and the boundaries are
# flat:
#
# $$g_i(x) = w_i^T x + w_{i0} \qquad w_i = S^{-1} m_i \qquad w_{i0} = -\tfrac12 m_i^T S^{-1} m_i + \log P_i$$


# %%
# Exercise, 5 points
def linear_coefficients(mean: np.ndarray, cov: np.ndarray, prior: float) -> tuple[np.ndarray, float]:
    """(w, w0) of one class's linear discriminant: shape (d,), and a number with no determinant or 2*pi term.

    `mean` has shape (d,), and `cov` is the invertible (d, d) covariance that all classes share.

    >>> w, w0 = linear_coefficients(np.array([2.0]), np.array([[4.0]]), 0.5)
    >>> w, round(w0, 4)
    (array([0.5]), -1.1931)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 10 points
def discriminants(X: np.ndarray, means: np.ndarray, covs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """g_i(x) for each of the M rows x of X and each class i: shape (M, K). M may be 1.

    `means` is (K, d), `covs` is (K, d, d) and `priors` is (K,). Every covariance is invertible. Only differences within
    a row count: a term that is the same for all classes (the 2*pi one, or one that depends on x) may be kept or not.

    Hard cases, with points of their own:
    - a point so far from a class that its density becomes 0 as a float, although g_i(x) is finite;
    - covariances so tiny or so huge that their determinants become 0 or inf as floats.

    >>> means, covs = np.array([[0.0], [2.0]]), np.array([[[1.0]], [[4.0]]])
    >>> discriminants(np.array([[0.0]]), means, covs, np.array([0.5, 0.5]))
    array([[-0.69314718, -1.88629436]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 4. What to assume when data is scarce
#
# The $N_i$ centred points of a class span at most $N_i - 1$ directions. So **$S_i$ is singular when $N_i \le d$**, and
# the quadratic discriminant does not exist. With only a few more points it exists but is unreliable. Pooling helps, and
# two stronger assumptions help further.
#
# **Naive Bayes** treats the features as independent within a class. In this lesson it keeps only the diagonal of the
# pooled covariance, $s_j^2 = S_{jj}$, the same for all classes:
#
# $$g_i(x) = -\tfrac12 \sum_j \frac{(x_j - m_{ij})^2}{s_j^2} + \log P_i$$
#
# **Nearest mean** also takes all variances to be equal, and all priors too. Only the distance is left:
#
# $$g_i(x) = -\lVert x - m_i \rVert^2$$
#
# Plain distance depends on units: a length in millimetres outweighs the same length in metres. The usual remedy is
# **z-normalisation**, $z_j = (x_j - \mu_j) / \sigma_j$, with the mean $\mu_j$ and standard deviation $\sigma_j$ of
# column $j$ of the *training* data. New points must go through the same map as the training points. It is a separate
# step: none of the classifiers below normalises its input.


# %%
# Exercise, 4 points
def z_normalize(X_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """X, centred and scaled by the mean and standard deviation (divisor N) of X_train's columns: the shape of X.

    Hard case, with points of its own: a column that is constant in X_train (its max equals its min) is only centred.
    Rounding can leave the computed deviation of such a column just above 0. Every other column is scaled, however
    tiny its deviation.

    >>> z_normalize(np.array([[1.0, 5.0], [5.0, 5.0]]), np.array([[7.0, 8.0]]))
    array([[2., 3.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 5 points
def nearest_mean_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """For each of the M rows of X, the label of the nearest class mean: shape (M,).

    Distance is Euclidean, on the features as they are. Priors play no part.

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - an exact tie, which goes to the smallest label.

    >>> nearest_mean_predict(np.array([[0.0], [2.0], [9.0]]), np.array([7, 7, 3]), np.array([[4.0], [5.0], [6.0]]))
    array([7, 3, 3])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 6 points
def naive_bayes_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """For each of the M rows of X, the label with the largest naive Bayes discriminant: shape (M,).

    All classes share one diagonal covariance, the diagonal of the pooled S. Priors count.

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - an exact tie, which goes to the smallest label.

    In this example 3.1 is nearer to the mean of class 3, but class 7 is twice as common:

    >>> X_train, y_train = np.array([[-1.0], [1.0], [-1.0], [1.0], [5.0], [7.0]]), np.array([7, 7, 7, 7, 3, 3])
    >>> naive_bayes_predict(X_train, y_train, np.array([[3.1], [3.2]]))
    array([7, 3])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 5. Regularized discriminant analysis
#
# There is no need to choose one model outright. **Regularized discriminant analysis** (RDA) gives each class a weighted
# average of three covariances, and uses it in place of $S_i$ in the quadratic discriminant:
#
# $$S_i' = \alpha \sigma^2 I + \beta S + (1 - \alpha - \beta) S_i \qquad \sigma^2 = \frac{\mathrm{trace}(S)}{d}$$
#
# No weight may be negative, so the pairs $(\alpha, \beta)$ fill a triangle: $\alpha \ge 0$, $\beta \ge 0$ and
# $\alpha + \beta \le 1$.
#
# - The first term adds $\alpha \sigma^2$ to every eigenvalue. So a modest $\alpha > 0$ mends a singular covariance, as
#   long as $\sigma^2 > 0$.
# - Taking $\sigma^2$ to be the average pooled variance is this course's choice. It keeps the three terms on one scale.
# - The $(\alpha, \beta)$ form is Alpaydin's. Friedman's original RDA (1989) has parameters $(\lambda, \gamma)$ and is a
#   different family, so formulas from other books and libraries may not match.


# %%
# Exercise, 10 points
def rda_covariances(X: np.ndarray, y: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    """The regularized covariance S'_i of each class: shape (K, d, d), in ascending order of label.

    A singular result is returned as it is.

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - raise ValueError if alpha < 0, beta < 0 or alpha + beta > 1 + 1e-9. The 1e-9 allows for rounding in the sum.

    >>> rda_covariances(np.array([[0.0], [2.0], [10.0], [16.0]]), np.array([0, 0, 1, 1]), 0.25, 0.25).tolist()
    [[[3.0]], [[7.0]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Three classifiers that you have met sit at the corners of the triangle. Work out from the formula which is where.
#
# RDA always uses the priors, so its nearest-mean corner is exactly the nearest-mean rule only when the priors are
# equal. Naive Bayes is nowhere in the triangle: in general, no choice of weights removes the correlations and still
# keeps a separate variance for each feature.


# %%
# Exercise, 6 points
def special_case(name: str) -> tuple[float, float]:
    """The (alpha, beta) at which RDA becomes the classifier called `name`.

    `name` is "quadratic" (the quadratic discriminant), "linear" (the linear discriminant with the pooled covariance)
    or "nearest_mean" (given equal priors). The example shows only the form of the answer:

    >>> alpha, beta = special_case("linear")
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 8 points
def rda_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    """For each of the M rows of X, the label with the largest discriminant under the covariances S'_i: shape (M,).

    Priors count at every (alpha, beta). The pair is valid, and may be any of the three special cases. Every S'_i is
    invertible, even where S_i is not.

    Hard cases, with points of their own:
    - labels other than 0..K-1;
    - an exact tie, which goes to the smallest label.

    In this example the wide class 3 wins on both sides of the narrow class 7:

    >>> X_train, y_train = np.array([[-1.0], [1.0], [-3.0], [7.0]]), np.array([7, 7, 3, 3])
    >>> rda_predict(X_train, y_train, np.array([[-6.0], [0.0], [4.0]]), 0.1, 0.1)
    array([3, 7, 3])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# The figure shows the decision regions of one small sample at your three corners, and at a point between them. Which
# boundaries are curved, and which are straight? Which ignore the tilt of the classes?


# %%
def regions_figure() -> None:
    rng = np.random.default_rng(5)
    centres = [[-2.0, 0.0], [1.5, 1.5], [1.0, -1.5]]
    shapes = [[[1.3, 1.0], [0.0, 0.5]], [[1.4, 0.5], [0.0, 0.4]], [[0.5, 0.1], [0.0, 0.6]]]
    X = np.vstack([rng.normal(size=(20, 2)) @ shape + centre for centre, shape in zip(centres, shapes, strict=True)])
    y = np.repeat([0, 1, 2], 20)
    across, up = np.meshgrid(np.linspace(-5, 5, 70), np.linspace(-5, 5, 70))
    grid = np.column_stack([across.ravel(), up.ravel()])
    settings = {name: special_case(name) for name in ("quadratic", "linear", "nearest_mean")} | {"between": (0.2, 0.3)}
    colours = np.array(["tab:blue", "tab:orange", "tab:green"])

    _, panels = plt.subplots(1, 4, figsize=(12, 3.4))
    for panel, (name, (alpha, beta)) in zip(panels, settings.items(), strict=True):
        regions = np.reshape(rda_predict(X, y, grid, alpha, beta), across.shape)
        for label, colour in enumerate(colours):
            panel.contourf(across, up, regions == label, levels=[0.5, 1.5], colors=[colour], alpha=0.25)
        panel.scatter(*X.T, c=colours[y], s=12)
        panel.set(title=f"{name}: α = {alpha:g}, β = {beta:g}", xticks=[], yticks=[], aspect="equal")
        panel.set(xlim=(-5, 5), ylim=(-5, 5))
    plt.subplots_adjust(left=0.02, right=0.98, bottom=0.03, wspace=0.1)


draw(regions_figure)


# %% [markdown]
# ## 6. Tuning by cross-validation
#
# The error on the training data cannot choose $(\alpha, \beta)$: it favours the most flexible model, which has fitted
# the noise. **Cross-validation** scores each point with a model that has not seen it. Split the data into folds. Hold
# out each fold in turn, estimate everything (priors, means and covariances) from the other folds, and count the
# mistakes on the one held out:
#
# $$E_{cv} = \frac{1}{N} \sum_{\text{folds } f} (\text{mistakes on } f \text{, trained without } f)$$
#
# Every point counts once. With folds of unequal size, that is not the average of the folds' error rates.
#
# A pair that leaves some covariance singular gives no classifier, so its error is $\infty$. Do not rely on an exception
# to tell you: after rounding, inverting a singular matrix often returns huge, meaningless numbers without complaint.


# %%
# Exercise, 8 points
def cross_validation_error(X: np.ndarray, y: np.ndarray, alpha: float, beta: float, folds: np.ndarray) -> float:
    """The cross-validation error of RDA at a valid (alpha, beta): all the held-out mistakes, divided by N.

    `folds` has shape (N,), and holds the integer id of each point's fold. There are at least two folds, their sizes may
    differ, and every training part holds every class.

    Hard cases, with points of their own:
    - labels other than 0..K-1, and fold ids that are any integers;
    - return inf if, on any training part, np.linalg.matrix_rank of any class's regularized covariance is below d.
      A covariance that is merely tiny has full rank.

    In this example the only mistake is the point 9, which lies among the other class:

    >>> X, y = np.array([[0.0], [2], [10], [12], [1], [3], [9], [11], [13]]), np.array([0, 0, 1, 1, 0, 0, 0, 1, 1])
    >>> round(cross_validation_error(X, y, 0.5, 0.5, np.array([0, 0, 0, 0, 1, 1, 1, 1, 1])), 4)
    0.1111
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 5 points
def select_alpha_beta(
    X: np.ndarray, y: np.ndarray, candidates: list[tuple[float, float]], folds: np.ndarray
) -> tuple[float, float]:
    """The pair (alpha, beta) in `candidates` with the lowest cross-validation error.

    `candidates` is a list of one or more valid pairs, in no particular order. The other arguments are as for
    cross_validation_error.

    Hard cases, with points of their own:
    - of several equally good pairs, return the first in the list;
    - errors may be inf. If they all are, that is a tie like any other.

    In this example each training part has one point of class 1, so the first pair's error is inf:

    >>> X, y = np.array([[0.0], [2], [10], [1], [3], [11]]), np.array([0, 0, 1, 0, 0, 1])
    >>> select_alpha_beta(X, y, [(0.0, 0.0), (0.5, 0.25)], np.array([0, 0, 0, 1, 1, 1]))
    (0.5, 0.25)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# The next figure shows the cross-validation error over the whole triangle, for 60 points in 8 dimensions. The ring
# marks your choice. Its error is a little optimistic, since it is the best of many tries: to report how good the chosen
# classifier is, use data that played no part in choosing it.


# %%
def triangle_figure() -> None:
    rng = np.random.default_rng(17)
    common = np.eye(8) + 0.2 * rng.normal(size=(8, 8))
    shapes = common + 0.15 * rng.normal(size=(3, 8, 8))
    X = np.vstack([rng.normal(size=(20, 8)) @ shape + 0.6 * rng.normal(size=8) for shape in shapes])
    y, folds = np.repeat([0, 1, 2], 20), np.arange(60) % 4
    corners = {name: special_case(name) for name in ("quadratic", "linear", "nearest_mean")}
    candidates = [(i / 8, j / 8) for i in range(9) for j in range(9 - i)]
    errors = [cross_validation_error(X, y, alpha, beta, folds) for alpha, beta in candidates]
    chosen = select_alpha_beta(X, y, candidates, folds)

    _, panel = plt.subplots(figsize=(6.4, 5))
    plt.colorbar(panel.scatter(*np.transpose(candidates), c=errors, s=400), label="cross-validation error")
    panel.scatter(*chosen, s=750, facecolors="none", edgecolors="tab:red", linewidths=2.5)
    for name, corner in corners.items():
        shift = 18 if corner[1] > 0.5 else -27
        panel.annotate(name, corner, xytext=(0, shift), textcoords="offset points", ha="center")
    panel.set(title="Error over the triangle", xlabel="α", ylabel="β", xlim=(-0.17, 1.2), ylim=(-0.15, 1.15))


draw(triangle_figure)


# %% [markdown]
# The next figure shows bias against variance. The classes really do have different covariances, so the quadratic
# discriminant wins once data is plentiful, while the simpler models level off at the error that their assumptions
# cost. With few points the order changes, and a mixture beats every corner.


# %%
def sample_size_figure() -> None:
    rng = np.random.default_rng(2)
    common = np.eye(8) + 0.15 * rng.normal(size=(8, 8))
    shapes, centres = common + 0.12 * rng.normal(size=(3, 8, 8)), 0.5 * rng.normal(size=(3, 1, 8))
    settings = {name: special_case(name) for name in ("quadratic", "linear", "nearest_mean")} | {"between": (0.3, 0.4)}
    sizes, repeats = [10, 15, 25, 50, 100, 200], 10

    def sample(size: int) -> tuple[np.ndarray, np.ndarray]:
        return np.vstack(rng.normal(size=(3, size, 8)) @ shapes + centres), np.repeat([0, 1, 2], size)

    errors = np.zeros((len(sizes), len(settings)))
    for _ in range(repeats):
        X_test, y_test = sample(50)
        for row, size in enumerate(sizes):
            X, y = sample(size)
            for column, (alpha, beta) in enumerate(settings.values()):
                errors[row, column] += np.mean(np.ravel(rda_predict(X, y, X_test, alpha, beta)) != y_test) / repeats

    _, panel = plt.subplots(figsize=(6.4, 4.2))
    panel.semilogx(sizes, errors, "o-", label=list(settings))
    panel.set_xticks(sizes, labels=sizes)
    panel.minorticks_off()
    panel.set(title="Error against sample size", xlabel="training points per class", ylabel="error on new points")
    panel.legend()


draw(sample_size_figure)


# %% [markdown]
# Why can a shared covariance win when it is known to be wrong? What counts is how far an *estimate* is from a class's
# true covariance $\Sigma_i$, and the mean squared distance has two parts: the squared bias, and the variance.
#
# - $S_i$ has almost no bias, but it fits $d(d+1)/2$ numbers to $N_i$ points. Its variance falls like $1/N_i$.
# - The pooled $S$ aims at the average of the $\Sigma_i$, so its bias never goes away. But it uses all $N$ points, so
#   with $K$ classes of equal size its variance is about $K$ times smaller.
#
# So pooling wins while the variance that it saves exceeds the squared bias that it adds. The discriminant then
# magnifies the difference: a small sample underestimates the smallest eigenvalues, and $S_i^{-1}$ divides by them.
#
# The experiment draws many samples from three classes whose covariances differ, and measures both parts for one class.
# Before you run it, predict how the crossing point moves if you make the classes more alike, by lowering `difference`.


# %%
def bias_variance_figure(difference: float = 0.12) -> None:
    rng = np.random.default_rng(2)
    shapes = np.eye(8) + 0.15 * rng.normal(size=(8, 8)) + difference * rng.normal(size=(3, 8, 8))
    truth, sizes = shapes[0].T @ shapes[0], [10, 15, 25, 50, 100, 200]
    estimators = {"own $S_i$": lambda X, y: class_covariances(X, y)[0], "pooled $S$": pooled_covariance}

    _, panel = plt.subplots(figsize=(6.4, 4.2))
    for (name, estimate), colour in zip(estimators.items(), ["tab:blue", "tab:orange"], strict=True):
        totals, variances = [], []
        for size in sizes:
            samples = (np.vstack(rng.normal(size=(3, size, 8)) @ shapes) for _ in range(30))
            estimates = np.array([estimate(X, np.repeat([0, 1, 2], size)) for X in samples])
            totals.append(((estimates - truth) ** 2).mean(axis=0).sum())
            variances.append(estimates.var(axis=0).sum())
        panel.semilogx(sizes, totals, "o-", color=colour, label=f"{name}: squared bias + variance")
        panel.semilogx(sizes, variances, ":", color=colour, label=f"{name}: variance alone")
    panel.set_xticks(sizes, labels=sizes)
    panel.minorticks_off()
    panel.set(title="Distance from the true covariance", xlabel="points per class", ylabel="mean squared error")
    panel.legend()


draw(bias_variance_figure)
