# %% [markdown]
# # A neural network from its layers
#
# No straight line separates two rings of points, but a network with one hidden layer does. Write its layers in
# `nn/layers.py` and the network in `nn/model.py`, then train it here.

# %%
import matplotlib.pyplot as plt
import numpy as np
from nn.model import TwoLayerNet
from nn.training import make_rings, train

from grader.checks import Case, check

# %% [markdown]
# ## Training
#
# The predicted class is the one with the highest score.


# %% points=4
def training_accuracy(hidden_size: int, X: np.ndarray, y: np.ndarray, steps: int) -> float:
    """Train a TwoLayerNet for two classes, with the default seed and rate. Return its accuracy on the same points."""
    ### BEGIN SOLUTION
    net = TwoLayerNet(X.shape[1], hidden_size, 2)
    train(net, X, y, steps)
    return float(np.mean(net.scores(X).argmax(axis=1) == y))
    ### END SOLUTION


# %% check
check("training_accuracy", Case(8, np.array([[-1.0], [1.0], [1.0], [1.0]]), np.array([0, 1, 1, 0]), 50, gives=0.75))

# %%
if __name__ == "__main__":
    sizes = [1, 2, 3, 4, 8, 16]
    plt.plot(sizes, [training_accuracy(size, *make_rings(200), steps=300) for size in sizes], "o-")
    plt.xlabel("hidden units")
    plt.ylabel("training accuracy")
    plt.show()
