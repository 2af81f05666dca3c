# %% [markdown]
# # Linear regression
#
# A bank knows each customer's income, debts and age, and must choose a credit limit. The answer is a real number, not
# a yes or no: this is *regression*. You will fit a linear model in one step, work out how well it does on data that it
# has not seen, and then put it to work as a classifier.
#
# The material follows Hsuan-Tien Lin's *Machine Learning Foundations*, lecture 9, and the "Fun Time" questions are
# modelled on his. The exercises are worth 100 points.
#
# Throughout, there are $N$ points with $d$ features each. Array arguments are numpy arrays of floats. Loops are fine.
# Return results unrounded.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states. Arguments must be left unchanged.
# You may import numpy, scipy, matplotlib and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this one file.


# %%
import matplotlib.pyplot as plt
import numpy as np


# %% [markdown]
# The figures are drawn from your own functions. This helper skips a figure until they are written.


# %%
def draw(figure) -> None:
    """Show a figure when the lesson is run, but not when it is imported."""
    if __name__ != "__main__":
        return
    try:
        figure()
        plt.show()
    except NotImplementedError:
        plt.close("all")
        print(f"{figure.__name__}: this figure appears once the functions that it uses are written.")
    except Exception as error:  # one wrong function must not cost you the later figures
        plt.close("all")
        print(f"{figure.__name__}: no figure, because of {error!r}. Check the functions that it uses.")


# %% [markdown]
# ## 1. Residuals and the in-sample error
#
# A linear model predicts a weighted sum of the features, plus a constant called the *bias*:
#
# $$h(x) = w_0 + w_1 x_1 + \dots + w_d x_d$$
#
# Give every point an extra feature $x_0 = 1$ and the bias becomes one more weight, so that $h(x) = w^T x$. Stack the
# points as the rows of a matrix $X$, and $Xw$ holds all $N$ predictions.
#
# **After `add_bias`, every `X` in this lesson already has its column of ones.** It is $N \times (d+1)$, the targets `y`
# have shape `(N,)`, and the weights `w` have shape `(d+1,)`.


# %%
# Exercise, 2 points
def add_bias(X: np.ndarray) -> np.ndarray:
    """The N×d matrix X with a column of ones put in front: an N×(d+1) matrix.

    N and d may be 1. The column is always added, whatever X holds.

    >>> add_bias(np.array([[2.0, 3.0], [4.0, 5.5]])).tolist()
    [[1.0, 2.0, 3.0], [1.0, 4.0, 5.5]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# **Fun Time.** A linear model predicts a customer's credit limit. Which feature should get a clearly positive weight?
#
# 1. birth month
# 2. monthly income
# 3. current debt
# 4. number of credit cards
#
# Set the variable to the number of your choice.


# %%
# Exercise, 2 points
fun_time_credit = None


# %% [markdown]
# A point's *residual* is its target minus its prediction, $y_n - w^T x_n$: the vertical gap between the point and the
# line. The *in-sample error* is the mean of the squared residuals:
#
# $$E_{in}(w) = \frac{1}{N} \sum_{n=1}^N (w^T x_n - y_n)^2 = \frac{1}{N} \|Xw - y\|^2$$
#
# The *out-of-sample error* $E_{out}$ is the same mean on new data. We care about $E_{out}$, but can only minimise
# $E_{in}$. Section 5 measures the difference.


# %%
# Exercise, 4 points
def squared_error(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """E_in(w), the mean squared residual, as one number. X may have any number of rows, even one.

    Here the predictions are 0, 1, 2, so the residuals are 1, 1, 4 and the error is (1 + 1 + 16) / 3:

    >>> X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> squared_error(X, np.array([1.0, 2.0, 6.0]), np.array([0.0, 1.0]))
    6.0
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 2. A bowl and its gradient
#
# Multiply out the squared norm, and the data shrinks to a matrix, a vector and a number:
#
# $$E_{in}(w) = \frac{1}{N} (w^T A w - 2 w^T b + c), \qquad A = X^T X, \quad b = X^T y, \quad c = y^T y$$
#
# This is a parabola in $d+1$ dimensions. It never curves downwards, because $v^T A v = \|Xv\|^2 \ge 0$ in every
# direction $v$. So $E_{in}$ is *convex*, a bowl, and wherever it is flat it is at its lowest.


# %%
# Exercise, 4 points
def quadratic_form(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """(A, b, c), in that order, such that E_in(w) = (wᵀAw - 2wᵀb + c) / N.

    A is (d+1)×(d+1) and symmetric, b has shape (d+1,) and c is a number. The 2 and the 1/N stay outside them.

    >>> A, b, c = quadratic_form(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), np.array([1.0, 2.0, 6.0]))
    >>> A.tolist(), b.tolist(), c
    ([[3.0, 3.0], [3.0, 5.0]], [9.0, 14.0], 41.0)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# In one dimension, the derivative of $a w^2 - 2bw + c$ is $2aw - 2b$. With vectors it looks the same:
#
# $$\nabla E_{in}(w) = \frac{2}{N} (X^T X w - X^T y)$$
#
# Entry $i$ of the *gradient* says how fast the error grows when $w_i$ grows, so the gradient points uphill. To test
# yours, nudge one weight and see whether `squared_error` changes at that rate.


# %%
# Exercise, 10 points
def gradient(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The gradient of E_in at w, of shape (d+1,).

    Hard case, with points of its own: X may have no more rows than columns, or even a single row.

    Here the line is too low, so raising either weight lowers the error:

    >>> X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> gradient(X, np.array([1.0, 2.0, 6.0]), np.array([0.0, 1.0]))
    array([-4., -6.])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 3. The pseudo-inverse
#
# At the bottom of the bowl the gradient is zero, which gives the *normal equations* $X^T X w = X^T y$. If $X^T X$ is
# invertible, they have exactly one solution:
#
# $$w_{LIN} = X^\dagger y, \qquad X^\dagger = (X^T X)^{-1} X^T$$
#
# $X^\dagger$ is the *pseudo-inverse* of $X$. A tall matrix has no inverse, but this one undoes it from the left:
# $X^\dagger X = I$.


# %%
# Exercise, 5 points
def normal_pseudo_inverse(X: np.ndarray) -> np.ndarray:
    """X† from the normal equations, of shape (d+1)×N.

    X is tall or square, and its columns are far from dependent, so XᵀX is safe to invert.
    You may use `inv` or `solve`, but not `pinv`, `pinvh` or `lstsq`.

    >>> normal_pseudo_inverse(np.array([[1.0, 0.0], [1.0, 0.0], [1.0, 2.0], [1.0, 2.0]]))[1]
    array([-0.25, -0.25,  0.25,  0.25])

    That is row 1, which turns the targets into the slope: the rise from x = 0 to x = 2, halved.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# $X^T X$ is invertible only when the columns of $X$ are linearly independent. That takes $N \ge d+1$ points, but **many
# points are not enough**: record income both per month and per year, and the columns are dependent however large $N$
# is. Do not count on an error to warn you. Rounding hides the dependence, and `inv` often returns nonsense without
# raising anything.
#
# The *singular value decomposition* (SVD) copes with every matrix. It writes $X$ as a sum of simple pieces, with
# orthonormal vectors $u_i$, orthonormal vectors $v_i$, and *singular values* $s_i \ge 0$. $X$ turns the direction $v_i$
# into $u_i$ and stretches it by $s_i$. The pseudo-inverse undoes each stretch that can be undone, and skips the rest:
#
# $$X = U S V^T = \sum_i s_i u_i v_i^T, \qquad X^\dagger = \sum_{i:\, s_i > 0} \frac{1}{s_i} v_i u_i^T$$
#
# The number of nonzero singular values is the *rank* of $X$. With independent columns, this is the same $X^\dagger$ as
# before.
#
# On a computer, a singular value that should be zero comes out as rounding noise, around $10^{-16}$ times the largest
# one, and dividing by it ruins the result. So you need a cutoff, and it has to be *relative*: a change of units can
# make all of $X$ tiny without changing its rank. Read the documentation of `np.linalg.svd` for the shapes that it
# returns, and note that its third result is $V^T$, not $V$.


# %%
# Exercise, 10 points
def pseudo_inverse(X: np.ndarray) -> np.ndarray:
    """X† from the SVD, for any matrix X, with or without a column of ones. It has the shape of Xᵀ.

    A singular value counts as zero if it is at most max(X.shape) · eps · s_max, where s_max is the largest
    singular value and eps is `np.finfo(float).eps`. You may use `svd`, but not `pinv`, `pinvh` or `lstsq`.

    Hard cases, with points of their own:
    - X may be wide, or have dependent rows or columns, or be all zeros (then so is X†).
    - X may be tiny or huge, such as 1e-30 or 1e30 times an ordinary matrix, and its singular values may differ
      enormously in size. Only the cutoff above decides which of them count.

    This matrix has one nonzero singular value, 2, with u = v = (1, 1) / √2:

    >>> pseudo_inverse(np.array([[1.0, 1.0], [1.0, 1.0]]))
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# That is the whole learning algorithm: $w_{LIN} = X^\dagger y$, with no iterations and no step size. When the columns
# are dependent, the bowl has a flat valley floor and many weight vectors share the lowest error. $X^\dagger y$ is the
# shortest of them.
#
# Is a formula really *learning*, when nothing improves step by step? Learning is judged by its result: the data has
# chosen a hypothesis whose $E_{out}$ is small. The formula makes $E_{in}$ as small as a linear model can, and section 5
# shows that $E_{out}$ is then close to it. The steps have not vanished either: they are inside the SVD routine.
#
# From here on, the library's `pinv` and `lstsq` are allowed too.


# %%
# Exercise, 5 points
def fit_linear(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """w_LIN, of shape (d+1,): the weights with the lowest E_in. X already has its column of ones.

    Hard case, with points of its own: the columns may be dependent, or outnumber the rows. Return the shortest of
    the best weight vectors, where the bias counts towards the length like any other weight.

    The best line through (0, 1), (1, 2) and (2, 6) is 0.5 + 2.5x:

    >>> X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> fit_linear(X, np.array([1.0, 2.0, 6.0]))
    array([0.5, 2.5])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def fit_figure() -> None:
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, size=20))
    y = 2 + 0.8 * x + rng.normal(size=20)
    X = add_bias(x[:, None])
    w = np.ravel(fit_linear(X, y))
    fitted = np.ravel(np.dot(X, w))
    _, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
    ax.vlines(x, fitted, y, color="tab:red", label="residuals")
    ax.plot(x, fitted, label=f"fit: {w[0]:.2f} + {w[1]:.2f} x")
    ax.plot(x, y, "ko", markersize=4, label="data")
    ax.set(xlabel="x", ylabel="y", title=f"The least-squares line: $E_{{in}}$ = {np.sum(squared_error(X, y, w)):.3f}")
    ax.legend()


draw(fit_figure)


# %% [markdown]
# **Fun Time.** The *fitted values* $\hat{y}$ are the predictions that $w_{LIN}$ makes for the $N$ training points.
# Which formula gives them?
#
# 1. $y$
# 2. $X X^T y$
# 3. $X X^\dagger y$
# 4. $X^\dagger y$


# %%
# Exercise, 2 points
fun_time_prediction = None


# %% [markdown]
# ## 4. The hat matrix
#
# Think of $y$ as a single point in an $N$-dimensional space. Whatever the weights, $Xw$ is a combination of the columns
# of $X$, so it lies in the flat subspace that they span. Least squares picks the point of that subspace that is nearest
# to $y$: drop a perpendicular from $y$, and take its foot. The matrix that does this *projection* is the *hat matrix*,
#
# $$H = X X^\dagger$$
#
# It depends on the inputs alone. What it leaves behind, $(I - H) y$, is the vector of residuals, which is perpendicular
# to every column of $X$.


# %%
# Exercise, 6 points
def hat_matrix(X: np.ndarray) -> np.ndarray:
    """H, the N×N matrix that projects onto the span of the columns of X.

    Hard case, with points of its own: the columns may be dependent, or outnumber the rows.

    Two points with the same input get the same prediction, the mean of their targets:

    >>> hat_matrix(np.array([[1.0, 0.125], [1.0, 0.125]]))
    array([[0.5, 0.5],
           [0.5, 0.5]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def projection_figure() -> None:
    X, y = np.array([[1.0, -1.0], [1.0, 0.0], [1.0, 1.5]]), np.array([0.2, 2.4, 1.3])
    fitted = np.ravel(np.dot(hat_matrix(X), y))
    basis = np.linalg.qr(X, mode="complete").Q  # two directions in the span, and one perpendicular to it
    basis *= np.sign(basis.T @ y)
    to_page = basis @ [[1.0, 0.0], [-0.45, -0.4], [0.0, 1.0]]  # an oblique view, with the span as the floor
    floor = np.array([[-0.4, -1.5], [3.2, -1.5], [3.2, 1.9], [-0.4, 1.9]]) @ basis[:, :2].T
    _, ax = plt.subplots(figsize=(6.5, 3.6), layout="constrained")
    ax.fill(*(floor @ to_page).T, color="tab:blue", alpha=0.12, label="the span of the columns of X: every Xw")
    arrows = [(0 * y, X[:, 0], "column 0", "gray"), (0 * y, X[:, 1], "column 1", "gray"), (0 * y, y, "y", "black")]
    arrows += [(0 * y, fitted, "Hy", "tab:blue"), (fitted, y, "(I - H)y", "tab:red")]
    for tail, head, name, color in arrows:
        ax.annotate("", head @ to_page, tail @ to_page, arrowprops={"color": color, "arrowstyle": "-|>", "shrinkB": 0})
        anchor = (tail + head) / 2 if tail.any() else head
        ax.annotate(name, anchor @ to_page, (-35, 6) if name == "column 0" else (6, 0), textcoords="offset points")
    ax.set(title="The hat matrix projects y onto the columns of X (N = 3)", ylim=(-1.1, 1.7), aspect="equal")
    ax.legend(loc="lower right", frameon=False, borderaxespad=0)
    ax.set_axis_off()


draw(projection_figure)


# %% [markdown]
# The *trace* of a square matrix is the sum of its diagonal, and also the sum of its eigenvalues. A projection keeps
# some directions (eigenvalue 1) and removes the others (eigenvalue 0), so its trace counts the directions that it
# keeps. Of the $N$ directions in which $y$ can vary, the fit follows one for each independent column. The rest, the
# residuals' *degrees of freedom*, are out of its reach:
#
# $$\mathrm{trace}(I - H) = N - \mathrm{rank}(X)$$


# %%
# Exercise, 8 points
def residual_trace(X: np.ndarray) -> float:
    """trace(I - H), as one number. It is a whole number, but rounding noise in a float does no harm.

    Do not cut it with `int`, which turns 2.9999999999999996 into 2.

    Hard case, with points of its own: the columns may be dependent, or outnumber the rows.

    A line through five points uses up two degrees of freedom:

    >>> round(residual_trace(np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0], [1.0, 4.0]])), 6)
    3.0
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# **Fun Time.** Which statements are true for *every* $X$? Think of the geometry, then try your own `hat_matrix`.
#
# 1. $H$ is symmetric
# 2. $H^2 = H$
# 3. $(I - H)^2 = I - H$
# 4. $H$ is invertible
# 5. $\mathrm{trace}(H) = d + 1$
#
# Set the variable to a list of the numbers of all the true statements. Only the exact list earns the points.


# %%
# Exercise, 4 points
fun_time_hat = None


# %% [markdown]
# ## 5. The learning curve
#
# Suppose that the targets are a linear function plus noise: $y = f + \epsilon$, with $f = X w_f$. The $N$ noise terms
# have mean zero, are uncorrelated, and all have the same variance, the *noise level* $\sigma^2 = E\|\epsilon\|^2 / N$.
# Suppose also that $X$ has rank $d+1$.
#
# **In sample.** $f$ already lies in the span of the columns, so the residuals $(I - H) y = (I - H) \epsilon$ are pure
# noise. Such noise has a mean square of $\sigma^2$ along every direction, and the trace counts the directions that are
# left: $E\|(I - H) \epsilon\|^2 = \sigma^2 \, \mathrm{trace}(I - H)$. Divide by $N$:
#
# $$\overline{E}_{in} = \sigma^2 \left(1 - \frac{d+1}{N}\right)$$
#
# That is *below* the noise level, because the fit has bent towards the noise along $d+1$ directions.
#
# **Out of sample.** Keep the inputs and draw fresh noise. The new noise costs $\sigma^2$, and the old noise that the
# fit absorbed, $H \epsilon$, now counts against it:
#
# $$\overline{E}_{out} = \sigma^2 \left(1 + \frac{d+1}{N}\right)$$
#
# Plotted against $N$, these two make the *learning curve*. Both approach $\sigma^2$, and the gap between them is
# $2 \sigma^2 (d+1) / N$. Mind the $\sigma^2$, which is often dropped: without noise there is no gap.
#
# Compare this with the *VC bound* for classifiers. With probability at least $1 - \delta$ over the sample, every linear
# classifier has $E_{out} \le E_{in} + \Omega$, where, with the VC dimension $d+1$,
#
# $$\Omega = \sqrt{\frac{8}{N} \ln \frac{4 \left((2N)^{d+1} + 1\right)}{\delta}}$$
#
# Both say that the gap closes once $N$ is large beside $d+1$, but they are different kinds of guarantee. The VC bound
# is a *worst case*: it holds for any distribution and for all weights at once, so it is loose, and shrinks only like
# $\sqrt{(d+1) \ln N / N}$. The learning curve is an *average case*: it is exact and shrinks like $(d+1)/N$, but it is
# about $w_{LIN}$ alone, and needs our model of the noise. Two cautions about it:
#
# - These are *averages* over the noise, under all the assumptions above. One data set can land far from them.
# - The second is exact for the *same inputs* with fresh noise. New inputs cost more: if training and test inputs are
#   drawn from a Gaussian, the mean $E_{out}$ is $\sigma^2 (1 + 1/N)(N - 2)/(N - d - 2)$, for $N > d + 2$. At $N = 20$
#   and $d = 5$ that is $1.454 \sigma^2$, against $1.300 \sigma^2$.


# %%
# Exercise, 4 points
def expected_errors(n: int, d: int, noise_variance: float) -> tuple[float, float]:
    """(mean E_in, mean E_out) from the formulas, for the same inputs with fresh noise.

    There are n points with d features, not counting the column of ones, and n > d + 1. `noise_variance` is σ².

    >>> expected_errors(8, 1, 4.0)
    (3.0, 5.0)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Now test the formulas by experiment. In each *trial*, fit the noisy targets, then score those same weights twice: on
# the targets that they were fitted to, and on targets with fresh noise. The noise is handed to you, so your function
# draws no random numbers.


# %%
# Exercise, 6 points
def average_errors(X: np.ndarray, f: np.ndarray, noise_in: np.ndarray, noise_out: np.ndarray) -> tuple[float, float]:
    """(mean E_in, mean E_out) over T trials, all on the inputs X, whose columns are independent.

    f, of shape (N,), holds the targets without noise. Each noise array is T×N, with a row for each trial, and T may
    be 1. Trial t fits w_LIN to f + noise_in[t]. Its E_in is the squared error of those weights against the same
    targets, and its E_out is their squared error against f + noise_out[t].

    Hard case, with points of its own: f need not be a linear function of the inputs.

    Here the first trial has errors 2 and 1, and the second has 0 and 4:

    >>> X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> noise_in = np.array([[1.0, -2.0, 1.0], [1.0, 1.0, 1.0]])
    >>> noise_out = np.array([[1.0, 1.0, 1.0], [-1.0, -1.0, -1.0]])
    >>> np.array(average_errors(X, np.array([0.0, 1.0, 2.0]), noise_in, noise_out))
    array([1. , 2.5])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def learning_curve_figure() -> None:
    rng = np.random.default_rng(1)
    d, variance, trials = 5, 0.25, 150
    sizes, every_size = [7, 9, 12, 16, 22, 30, 40, 50, 60], range(7, 61)
    formula = np.reshape([expected_errors(n, d, variance) for n in every_size], (-1, 2))
    simulated = []
    for n in sizes:
        X = np.asarray(add_bias(rng.normal(size=(n, d))))
        noise_in, noise_out = rng.normal(scale=variance**0.5, size=(2, trials, n))
        simulated.append(np.ravel(average_errors(X, X @ rng.normal(size=d + 1), noise_in, noise_out)))
    _, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
    for column, name, color in [(1, "$E_{out}$", "tab:red"), (0, "$E_{in}$", "tab:blue")]:
        ax.plot(every_size, formula[:, column], color=color, label=f"{name}, formula")
        ax.plot(sizes, np.array(simulated)[:, column], "o", color=color, label=f"{name}, mean of {trials} trials")
    ax.axhline(variance, color="gray", linestyle="--", label=r"noise level $\sigma^2$")
    ax.set(xlabel="number of points N", ylabel="mean squared error", title=f"The learning curve for d = {d}")
    ax.legend(loc="lower right")


draw(learning_curve_figure)


# %% [markdown]
# ## 6. Regression for classification
#
# Now let the labels be $y = \pm 1$, and predict the sign of $w^T x$. A point's *margin* is
#
# $$m = y \, w^T x$$
#
# It is positive when the point is on the right side of the boundary. The *0/1 error* is 1 when $m \le 0$ and 0
# otherwise: a point exactly on the boundary gets no prediction, so it counts as an error.
#
# Finding the weights with the fewest errors is NP-hard in general. But $+1$ and $-1$ are real numbers too, so we can
# run linear regression on the labels and classify with $w_{LIN}$. The next section shows why that is reasonable.


# %%
# Exercise, 4 points
def zero_one_error(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """The share of points, from 0 to 1, that w gets wrong. Each label is +1 or -1.

    Hard case, with points of its own: a margin of exactly zero is an error, whatever the label.

    Here the margins are 3, 1, -1 and 3:

    >>> X = np.array([[1.0, -1.0], [1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> zero_one_error(X, np.array([-1.0, -1.0, -1.0, 1.0]), np.array([-1.0, 2.0]))
    0.25
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## 7. Upper bounds of the 0/1 error
#
# Since $y^2 = 1$, a point's squared error depends on its margin alone: $(w^T x - y)^2 = (1 - m)^2$. A function of the
# margin is called a *loss*.
#
# A loss is an *upper bound* of the 0/1 error if it is never below it, at any margin. The squared loss is one, because
# $(1 - m)^2 \ge 1$ when $m \le 0$. The mean over the points keeps the inequality, and the VC bound of section 5 carries
# it to new data. With probability at least $1 - \delta$, for every $w$,
#
# $$E_{out}^{0/1}(w) \le E_{in}^{0/1}(w) + \Omega \le E_{in}^{sq}(w) + \Omega$$
#
# $w_{LIN}$ makes the right-hand side as small as it can be, which is the reason to classify with it. But only
# the *bound* is sure to fall: weights with a lower squared error can still get more points wrong. We give up some
# tightness and get a convex problem that is easy to solve. Several well-known learners come from a choice of loss:
#
# | Loss        | Formula              | Leads to                               |
# |-------------|----------------------|----------------------------------------|
# | squared     | $(1 - m)^2$          | linear regression                      |
# | exponential | $e^{-m}$             | AdaBoost                               |
# | hinge       | $\max(0, 1 - m)$     | the soft-margin support vector machine |
# | logistic    | $\log_2(1 + e^{-m})$ | logistic regression                    |
#
# Each of the next four functions takes a vector of margins and returns a vector of the same length.


# %%
# Exercise, 2 points
def squared_loss(margins: np.ndarray) -> np.ndarray:
    """The squared loss of each margin in a vector.

    >>> squared_loss(np.array([-2.0, 0.0, 0.5, 3.0])).tolist()
    [9.0, 1.0, 0.25, 4.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 2 points
def exponential_loss(margins: np.ndarray) -> np.ndarray:
    """The exponential loss of each margin in a vector. No margin is large enough to overflow.

    >>> exponential_loss(np.array([-1.0, 0.0, 2.0]))
    array([2.71828183, 1.        , 0.13533528])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
# Exercise, 2 points
def hinge_loss(margins: np.ndarray) -> np.ndarray:
    """The hinge loss of each margin in a vector.

    >>> hinge_loss(np.array([-2.0, 0.0, 0.5, 3.0])).tolist()
    [3.0, 1.0, 0.5, 0.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# The logistic loss has a numerical trap. At $m = -1000$ its value is only about 1443, but $e^{1000}$ overflows to
# infinity on the way there. Rearrange the formula so that no exponent is large and positive, or look for a numpy
# function that computes the logarithm of a sum of exponentials.


# %%
# Exercise, 4 points
def logistic_loss(margins: np.ndarray) -> np.ndarray:
    """The logistic loss of each margin in a vector, with the logarithm to base 2.

    Hard case, with points of its own: margins may be huge, such as -1000 or +1000 and beyond. The loss must still
    be finite and correct.

    >>> logistic_loss(np.array([-1000.0, -1.0, 0.0, 1000.0]))
    array([1.44269504e+03, 1.89463612e+00, 1.00000000e+00, 0.00000000e+00])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def losses_figure() -> None:
    margins = np.linspace(-2, 3, 251)
    losses = {"squared": squared_loss, "exponential": exponential_loss, "hinge": hinge_loss, "logistic": logistic_loss}
    curves = {name: np.ravel(loss(margins)) for name, loss in losses.items()}
    _, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
    ax.plot([-2, 0, 0, 3], [1, 1, 0, 0], color="black", linewidth=3, label="0/1 error")
    for name, curve in curves.items():
        ax.plot(margins, curve, label=name)
    ax.set(xlabel="margin m", ylabel="loss", ylim=(-0.1, 4), title="Four losses and the 0/1 error")
    ax.legend(loc="upper center")


draw(losses_figure)


# %% [markdown]
# Look at the right of the figure: the squared loss rises again, and punishes points for being *very* right. That is
# why $w_{LIN}$ is seldom the best classifier.
#
# A picture can hide a narrow dip, and details matter. For example, $\ln(1 + e^{-m})$ is below 1 on
# $-0.5413 < m \le 0$. So write a function that searches for the places where a loss fails to be a bound.


# %%
# Exercise, 3 points
def bound_violations(margins: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The indices i, from 0 and in ascending order, at which losses[i] is below the 0/1 error of margins[i].

    Both arguments are vectors of the same length, in no particular order. A loss may be any number, even a negative
    one. With no violation, return an empty array or list.

    Hard cases, with points of their own: a margin of exactly zero has a 0/1 error of 1, and a loss that equals the
    0/1 error is not a violation.

    Here the 0/1 errors are 1, 1, 0 and 0:

    >>> bound_violations(np.array([-2.0, -0.5, 1.0, 3.0]), np.array([2.0, 0.5, 0.25, -1.0])).tolist()
    [1, 3]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# **Fun Time.** Which of these are upper bounds of the 0/1 error? Your `bound_violations` can help you to decide.
#
# 1. $e^{-m}$
# 2. $\ln(1 + e^{-m})$
# 3. $\max(0, 1 - m)$
# 4. $\max(0, -m)$
# 5. $\log_2(1 + e^{-m})$
# 6. $(1 - m)^2$
#
# Set the variable to a list of the numbers of all the upper bounds. Only the exact list earns the points.


# %%
# Exercise, 4 points
fun_time_bounds = None


# %% [markdown]
# ## 8. A head start for the pocket algorithm
#
# The *perceptron* attacks the 0/1 error directly. It finds a point that it gets wrong and moves the weights so that
# this point's margin grows:
#
# $$w \leftarrow w + y_n x_n$$
#
# If no line separates the classes, it never settles, and an update can make things worse. The *pocket algorithm* lets
# the perceptron wander, but keeps the best weights so far "in its pocket" and returns those.
#
# It has to start somewhere. $w_{LIN}$ is cheap and usually a fair classifier already, and the pocket never returns
# anything with more training errors than its start.


# %%
# Exercise, 7 points
def pocket(X: np.ndarray, y: np.ndarray, w0: np.ndarray, updates: int) -> np.ndarray:
    """The best weights, of shape (d+1,), that the perceptron visits from w0 in at most `updates` updates.

    Each label is +1 or -1. Every update uses the lowest-index point that the current weights get wrong, searching
    from the first point each time, and the walk goes on from the new weights even if they are worse. Stop early
    when no point is wrong. The best weights are those with the fewest errors, among w0 and the weights after each
    update. `updates` may be 0. Leave w0 unchanged.

    Hard cases, with points of their own:
    - If several weight vectors share the fewest errors, return the one that came first.
    - A margin of exactly zero is an error, so w0 = 0 gets every point wrong.

    Here the walk visits (-1, 0) with two errors, (0, 1) with one, and (-1, -1) with two:

    >>> X = np.array([[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]])
    >>> pocket(X, np.array([1.0, -1.0, 1.0]), np.array([-1.0, 0.0]), 2).tolist()
    [0.0, 1.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
def pocket_figure() -> None:
    rng = np.random.default_rng(2)
    y = rng.choice([-1.0, 1.0], size=80)
    X = np.asarray(add_bias(rng.normal(size=(80, 2)) + np.outer(y, [1.0, 0.7]) + [2.0, 1.0]))
    starts = {"from zero": np.zeros(3), "from $w_{LIN}$": np.ravel(fit_linear(X, y))}
    budgets = range(0, 61, 3)
    _, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
    for name, w0 in starts.items():
        errors = [zero_one_error(X, y, np.ravel(pocket(X, y, w0, updates))) for updates in budgets]
        ax.plot(budgets, np.ravel(errors), "o-", markersize=4, drawstyle="steps-post", label=name)
    ax.set(xlabel="updates allowed", ylabel="0/1 error of the pocket weights", title="Two starts for the pocket")
    ax.set_ylim(bottom=0)
    ax.legend()


draw(pocket_figure)


# %% [markdown]
# ## What to take away
#
# - $E_{in}$ is a convex bowl, and the pseudo-inverse reaches its bottom in one step, for any $X$.
# - Fitting is a projection. It absorbs the noise along one direction for each independent column, which makes $E_{in}$
#   too optimistic, by $2 \sigma^2 (d+1) / N$ on average.
# - A convex upper bound turns a hard classification problem into an easy one, whose solution is a good place to start.
