"""Load the data of this assignment."""

import numpy as np


def load_temperatures():
    """Return the day numbers and the temperatures in degrees Celsius."""
    return np.loadtxt("data/temperatures.csv", delimiter=",", skiprows=1, unpack=True)
