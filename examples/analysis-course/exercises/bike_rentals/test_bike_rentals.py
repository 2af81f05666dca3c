"""Worked examples for bike_rentals.py. Run `pytest` in this folder."""

import numpy as np
import pandas as pd
from checker import Case


def test_days(check):
    check("days")


def test_rentals_sd(check):
    check("rentals_sd")


def test_summarize_weather(check):
    check(
        "summarize_weather",
        Case(
            pd.DataFrame({"weather": ["sunny", "rainy", "sunny", "sunny"], "rentals": [10, 4, 20, 60]}),
            gives=pd.DataFrame({"day_count": [1, 3], "mean_rentals": [4.0, 30.0]}, index=["rainy", "sunny"]),
        ),
    )


def test_split(check):
    check("split")


def test_model(check):
    check("model")


def test_holdout_rmse(check):
    check("holdout_rmse")


def test_plot_predictions(check):
    def read_points(plot_predictions):
        """plot_predictions(np.array([1, 2]), np.array([3, 5])).collections[0].get_offsets()"""
        axes = plot_predictions(np.array([1, 2]), np.array([3, 5]))
        assert axes.collections, "Draw the points with `scatter`."
        return axes.collections[0].get_offsets()


    check("plot_predictions", Case(use=read_points, gives=[[1, 3], [2, 5]]))
