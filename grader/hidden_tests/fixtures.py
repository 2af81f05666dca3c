"""The `student` and `compare` fixtures. Under pytest they use the reference answers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from typing import Any

import pytest

from grader.checks import Case
from grader.course.assignment import Assignment
from grader.exceptions import GraderError
from grader.hidden_tests.reference import Comparison, Reference, load_reference

COMPARISONS = pytest.StashKey[list[Comparison]]()


@contextmanager
def prepare_test_module(module: pytest.Module) -> Iterator[None]:
    """Give a hidden test file its fixtures, and make the modules of its assignment importable inside the block."""
    module.config.addinivalue_line("markers", "exercise(name, points): the exercise that a hidden test scores")
    pytest.register_fixture(name="_grader_reference", func=_provide_reference, node=module)
    pytest.register_fixture(name="student", func=_provide_student, node=module)
    pytest.register_fixture(name="compare", func=_provide_compare, node=module)
    with ExitStack() as stack:
        try:
            if Assignment(module.path.parent).modules:
                stack.enter_context(load_reference(module.path.parent).expose_modules())
        except GraderError as error:
            pytest.exit(str(error))
        yield


def _provide_reference(request: pytest.FixtureRequest) -> Iterator[Reference]:
    with chdir(request.path.parent):
        yield load_reference(request.path.parent)


def _provide_student(_grader_reference: Reference) -> Any:
    """The answers, as attributes."""
    return _grader_reference.program.module


def _provide_compare(request: pytest.FixtureRequest, _grader_reference: Reference) -> Callable[..., None]:
    """Compare the answer with the reference on some cases or, for a variable, on none."""

    def record_comparison(cases: Sequence[Case] = ()) -> None:
        name, _ = _grader_reference.get_exercise_marker(request.node)
        comparison = _grader_reference.build_comparison(name, list(cases))
        request.node.stash.setdefault(COMPARISONS, []).append(comparison)

    return record_comparison
