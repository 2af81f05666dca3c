# %% [markdown]
# # Bike rentals
#
# `data/rentals.csv` holds made-up daily records of a bike hire scheme: the date, the weather, the temperature in °C,
# the rain in mm, and the number of rentals. You will summarise them, fit a linear model and plot it.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states.
# You may import numpy, pandas, sklearn, matplotlib and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this one file.


# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split


# %% [markdown]
# ## The data
#
# Read the file into the DataFrame `days`, with the dates (as dates, not text) as its index. The thermometer failed on
# some days: drop those rows.


# %%
# Exercise, 2 points
days = None


# %% [markdown]
# Set `rentals_sd` to the sample standard deviation of the rentals in `days` (the divisor is $N - 1$).


# %%
# Exercise, 1 point
rentals_sd = None


# %%
# Exercise, 2 points
def summarize_weather(frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each kind of `weather` in `frame`, labelled by it, in alphabetical order.

    The columns are `day_count` and `mean_rentals`.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## A model
#
# The features are the columns `temperature` and `rain` of `days`, and the target is its column `rentals`. Split them
# with `train_test_split`, using `test_size=0.25` and `random_state=0`.


# %%
# Exercise, 1 point
X_train = None
X_test = None
y_train = None
y_test = None


# %% [markdown]
# Set `model` to a `LinearRegression` that is fitted to the training set.


# %%
# Exercise, 2 points
model = None


# %% [markdown]
# Set `holdout_rmse` to the model's root mean squared error on the test set.


# %%
# Exercise, 1 point
holdout_rmse = None


# %%
# Exercise, 1 point
def plot_predictions(actual: np.ndarray, predicted: np.ndarray) -> plt.Axes:
    """Draw a scatter plot of `predicted` (y) against `actual` (x) in a new figure, label both axes, and return them."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
if __name__ == "__main__" and model is not None:
    plot_predictions(y_test, model.predict(X_test))
    plt.show()
