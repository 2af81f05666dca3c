# %% [markdown]
# # Bike rentals
#
# `data/rentals.csv` holds made-up daily records of a bike hire scheme: the date, the weather, the temperature in °C,
# the rain in mm, and the number of rentals. You will summarise them, fit a linear model and plot it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from grader.checks import Case, check

# %% [markdown]
# ## The data
#
# Read the file into the DataFrame `days`, with the dates (as dates, not text) as its index. The thermometer failed on
# some days: drop those rows.

# %% points=2
### BEGIN SOLUTION
days = pd.read_csv("data/rentals.csv", index_col="date", parse_dates=True).dropna()
### END SOLUTION

# %% check
check("days")

# %% [markdown]
# Set `rentals_sd` to the sample standard deviation of the rentals in `days` (the divisor is $N - 1$).

# %% points=1
### BEGIN SOLUTION
rentals_sd = days["rentals"].std()
### END SOLUTION

# %% check
check("rentals_sd")


# %% points=2
def summarize_weather(frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each kind of `weather` in `frame`, labelled by it, in alphabetical order.

    The columns are `day_count` and `mean_rentals`.
    """
    ### BEGIN SOLUTION
    return frame.groupby("weather")["rentals"].agg(day_count="size", mean_rentals="mean")
    ### END SOLUTION


# %% check
check(
    "summarize_weather",
    Case(
        pd.DataFrame({"weather": ["sunny", "rainy", "sunny", "sunny"], "rentals": [10, 4, 20, 60]}),
        gives=pd.DataFrame({"day_count": [1, 3], "mean_rentals": [4.0, 30.0]}, index=["rainy", "sunny"]),
    ),
)

# %% [markdown]
# ## A model
#
# The features are the columns `temperature` and `rain` of `days`, and the target is its column `rentals`. Split them
# with `train_test_split`, using `test_size=0.25` and `random_state=0`.

# %% points=1 name=split
### BEGIN SOLUTION
X_train, X_test, y_train, y_test = train_test_split(
    days[["temperature", "rain"]], days["rentals"], test_size=0.25, random_state=0
)
### END SOLUTION

# %% check
check("split")

# %% [markdown]
# Set `model` to a `LinearRegression` that is fitted to the training set.

# %% points=2
### BEGIN SOLUTION
model = LinearRegression().fit(X_train, y_train)
### END SOLUTION

# %% check
check("model")

# %% [markdown]
# Set `holdout_rmse` to the model's root mean squared error on the test set.

# %% points=1
### BEGIN SOLUTION
holdout_rmse = np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2))
### END SOLUTION

# %% check
check("holdout_rmse")


# %% points=1
def plot_predictions(actual: np.ndarray, predicted: np.ndarray) -> plt.Axes:
    """Draw a scatter plot of `predicted` (y) against `actual` (x) in a new figure, label both axes, and return them."""
    ### BEGIN SOLUTION
    _, axes = plt.subplots()
    axes.scatter(actual, predicted)
    axes.set(xlabel="Actual rentals", ylabel="Predicted rentals")
    return axes
    ### END SOLUTION


# %% check
def read_points(plot_predictions):
    """plot_predictions(np.array([1, 2]), np.array([3, 5])).collections[0].get_offsets()"""
    axes = plot_predictions(np.array([1, 2]), np.array([3, 5]))
    assert axes.collections, "Draw the points with `scatter`."
    return axes.collections[0].get_offsets()


check("plot_predictions", Case(use=read_points, gives=[[1, 3], [2, 5]]))

# %%
if __name__ == "__main__" and model is not None:
    plot_predictions(y_test, model.predict(X_test))
    plt.show()
