# %% [markdown]
# # A neural network from its layers
#
# No straight line separates two rings of points, but a network with one hidden layer does. Write its layers in
# `nn/layers.py` and the network in `nn/model.py`, then train it here.


# %% [markdown]
# **How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
# Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.
# Grading uses other inputs, and asks only for what each exercise states.
# You may import numpy, matplotlib and the standard library, and call your own earlier answers:
# an error in one of them is charged only once. Hand in this file and `nn/layers.py`, `nn/model.py`.


# %%
import matplotlib.pyplot as plt
import numpy as np
from nn.model import TwoLayerNet
from nn.training import make_rings, train


# %% [markdown]
# ## Training
#
# The predicted class is the one with the highest score.


# %%
# Exercise, 4 points
def training_accuracy(hidden_size: int, X: np.ndarray, y: np.ndarray, steps: int) -> float:
    """Train a TwoLayerNet for two classes, with the default seed and rate. Return its accuracy on the same points."""
    # YOUR CODE HERE
    raise NotImplementedError()


# %%
if __name__ == "__main__":
    sizes = [1, 2, 3, 4, 8, 16]
    plt.plot(sizes, [training_accuracy(size, *make_rings(200), steps=300) for size in sizes], "o-")
    plt.xlabel("hidden units")
    plt.ylabel("training accuracy")
    plt.show()
