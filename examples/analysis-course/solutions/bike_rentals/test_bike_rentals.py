import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from sklearn.linear_model import LinearRegression

from grader.checks import Case


@pytest.mark.exercise("days", points=2)
def test_days(compare):
    """the cleaned table"""
    compare()


@pytest.mark.exercise("rentals_sd", points=1)
def test_rentals_sd(compare):
    """the standard deviation"""
    compare()


@pytest.mark.exercise("summarize_weather", points=2)
def test_summarize_weather(compare):
    """other kinds of weather"""
    rng = np.random.default_rng(0)
    weather = rng.choice(["snowy", "foggy", "windy"], size=30)
    frame = pd.DataFrame({"rentals": rng.integers(50, 500, size=30), "weather": weather, "rain": rng.random(30)})
    compare([Case(frame), Case(frame.tail(7))])


@pytest.mark.exercise("split", points=1)
def test_split(compare):
    """the training and test sets"""
    compare()


@pytest.mark.exercise("model", points=1)
def test_model_class(student):
    """the kind of model"""
    assert isinstance(student.model, LinearRegression), "`model` should be a LinearRegression."
    assert hasattr(student.model, "coef_"), "`model` is not fitted yet."


@pytest.mark.exercise("model", points=1)
def test_coefficients(compare):
    """the fitted coefficients"""

    def read_coefficients(model):
        return dict(zip(model.feature_names_in_, model.coef_.ravel(), strict=True)), model.intercept_

    compare([Case(use=read_coefficients)])


@pytest.mark.exercise("holdout_rmse", points=1)
def test_holdout_rmse(compare):
    """the error on the test set"""
    compare()


@pytest.mark.exercise("plot_predictions", points=1)
def test_plot(student):
    """the points and the labels"""
    points = np.random.default_rng(0).normal(size=(20, 2))
    axes = student.plot_predictions(points[:, 0], points[:, 1])
    assert isinstance(axes, Axes), "Return the Axes."
    assert axes.get_xlabel() and axes.get_ylabel(), "Label both axes."
    assert np.allclose(axes.collections[0].get_offsets(), points), "Put `actual` on x and `predicted` on y."
