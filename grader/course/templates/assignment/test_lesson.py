import numpy as np
import pytest

from grader.checks import Case


@pytest.mark.exercise("absolute_error", points=10)
def test_absolute_error(compare):
    """errors of both signs"""
    rng = np.random.default_rng(0)
    compare([Case(rng.normal(size=n), rng.normal(size=n)) for n in (1, 4, 25)])
