import pytest

from grader.course.assignment import BUNDLED_COURSE
from grader.hidden_tests.reference import load_reference


@pytest.fixture(scope="session")
def reference():
    return lambda name: load_reference(BUNDLED_COURSE / "solutions" / name).program.module


@pytest.fixture(autouse=True)
def _isolate_matplotlib_backend(monkeypatch):
    """Loading a reference in this process sets MPLBACKEND, and a Jupyter kernel that inherits it shows no figure."""
    monkeypatch.delenv("MPLBACKEND", raising=False)
