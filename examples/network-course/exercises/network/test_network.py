"""Worked examples for network.py. Run `pytest` in this folder."""

import numpy as np
from checker import Case


def test_affine(check):
    X, W, b = np.array([[1.0, 2.0]]), np.array([[1.0, 0.0], [3.0, 2.0]]), np.array([0.5, -1.0])
    check("affine", Case(X, W, b, gives=[[7.5, 3]]))


def test_affine_backward(check):
    dZ, X, W = np.array([[1.0], [2.0]]), np.array([[1.0, 0.0], [3.0, 1.0]]), np.array([[2.0], [-1.0]])
    check("affine_backward", Case(dZ, X, W, gives=([[2, -1], [4, -2]], [[7], [2]], [3])))


def test_cross_entropy(check):
    check(
        "cross_entropy",
        Case(np.zeros((2, 2)), np.array([0, 1]), gives=(np.log(2), [[-0.25, 0.25], [0.25, -0.25]])),
        Case(np.array([[1000.0, 1000.0]]), np.array([1]), gives=(np.log(2), [[0.5, -0.5]])),
    )


def test_TwoLayerNet(check):
    def scores_and_loss(TwoLayerNet):
        net = TwoLayerNet(1, 2, 2)
        net.params = {"W1": np.array([[1.0, -1.0]]), "b1": np.zeros(2), "W2": np.eye(2), "b2": np.array([0.0, 2.0])}
        return net.scores(np.array([[2.0]])), net.loss(np.array([[2.0]]), np.array([0]))


    gradients = {"W1": [[-1, 0]], "b1": [-0.5, 0], "W2": [[-1, 1], [0, 0]], "b2": [-0.5, 0.5]}
    check("TwoLayerNet", Case(use=scores_and_loss, gives=([[2, 2]], (np.log(2), gradients))))


def test_training_accuracy(check):
    check("training_accuracy", Case(8, np.array([[-1.0], [1.0], [1.0], [1.0]]), np.array([0, 1, 1, 0]), 50, gives=0.75))
