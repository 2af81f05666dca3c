"""The pytest plugin. Every pytest project in the environment loads it, so it acts only on tests beside a lesson."""

import re
from collections.abc import Generator
from pathlib import Path

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, object, object]:
    if not isinstance(collector, pytest.Module) or not _has_lesson(collector.path.parent):
        return (yield)
    # Not a `lazy import`: pytest reads every attribute of a plugin, which would load NumPy in every project.
    from grader.hidden_tests.fixtures import prepare_test_module

    with prepare_test_module(collector):
        return (yield)


def _has_lesson(directory: Path) -> bool:
    """Return whether `directory` is <name>/ and holds <name>.py, divided into cells."""
    lesson = directory / f"{directory.name}.py"
    return lesson.is_file() and re.search(rb"#\s*%%", lesson.read_bytes()) is not None
