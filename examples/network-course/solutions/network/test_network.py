import numpy as np
import pytest
from nn.training import make_rings

from grader.checks import Case

SIZES = [(1, 1, 1), (5, 3, 4), (4, 6, 2)]  # N, D and M


@pytest.mark.exercise("affine", points=2)
def test_affine(compare):
    """batches of several sizes"""
    normal = np.random.default_rng(1).normal
    compare([Case(normal(size=(n, d)), normal(size=(d, m)), normal(size=m)) for n, d, m in SIZES])


@pytest.mark.exercise("affine_backward", points=3)
def test_affine_backward(compare):
    """batches of several sizes"""
    normal = np.random.default_rng(2).normal
    compare([Case(normal(size=(n, m)), normal(size=(n, d)), normal(size=(d, m))) for n, d, m in SIZES])


@pytest.mark.exercise("cross_entropy", points=2)
def test_cross_entropy(compare):
    """ordinary scores"""
    rng = np.random.default_rng(3)
    compare([Case(rng.normal(size=(n, k)), rng.integers(k, size=n)) for n, k in [(1, 2), (7, 4)]])


@pytest.mark.exercise("cross_entropy", points=1)
def test_cross_entropy_with_large_scores(compare):
    """scores near 1000"""
    compare([Case(np.array([[1000.0, 998.0, 999.0], [0.0, 1.0, 3.0]]), np.array([1, 2]))])


@pytest.mark.exercise("TwoLayerNet", points=3)
def test_scores(compare):
    """the scores"""
    X, _ = make_rings(6, seed=4)
    compare([Case(use=lambda TwoLayerNet: TwoLayerNet(2, 5, 3, seed=4).scores(X))])


@pytest.mark.exercise("TwoLayerNet", points=5)
def test_loss(compare):
    """the loss and its gradients"""
    X, y = make_rings(6, seed=5)
    compare([Case(use=lambda TwoLayerNet: TwoLayerNet(2, 5, 3, seed=5).loss(X, y))])


@pytest.mark.exercise("training_accuracy", points=4)
def test_training_accuracy(compare):
    """the rings"""
    compare([Case(size, *make_rings(40, seed=6), steps) for size, steps in [(2, 10), (8, 5)]])
