import numpy as np
import pytest

from grader.checks import Case


@pytest.mark.exercise("polynomial_error", points=4)
def test_polynomial_error(compare):
    rng = np.random.default_rng(1)
    compare([Case(rng.normal(size=degree + 1), *rng.normal(size=(2, 9))) for degree in range(5)])
