"""Call an answer on one input, and record the result."""

import copy
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from numbers import Number
from types import FrameType
from typing import Any

import numpy as np

from grader.checks.adapters import to_library_value
from grader.checks.failures import CallResult
from grader.checks.records import Record
from grader.checks.values import to_canonical_value

UNSET: Any = object()
MAX_MESSAGE_LENGTH = 300  # characters


class Case:
    """The arguments of one call, and optionally what it `gives`, what it `raises`, or what the result looks `like`.

    In place of arguments, `use` is a function that takes the answer (a class, say) and returns the value to compare.
    """

    def __init__(
        self,
        *args: Any,
        kwargs: dict[str, Any] | None = None,
        use: Callable[[Any], Any] | None = None,
        gives: Any = UNSET,
        like: Any = UNSET,
        raises: type[Exception] | None = None,
    ) -> None:
        self.args, self.kwargs, self.use = args, kwargs or {}, use
        self.gives, self.like, self.raises = gives, like, raises


class ForbiddenCallError(BaseException):
    """An answer called a forbidden function. `except Exception` in the answer does not catch this."""


def capture_exception(error: BaseException, locate: Callable[[str, int], str] = lambda file, line: "") -> CallResult:
    """Return the result of a call that raised `error`. `locate` names a student's line, and no other line."""
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    location = next(filter(None, (locate(frame.f_code.co_filename, line) for frame, line in frames)), "")
    names = tuple(base.__name__ for base in type(error).__mro__)
    return CallResult(None, names, to_canonical_value(str(error)[:MAX_MESSAGE_LENGTH]), location)


def is_not_implemented(result: CallResult) -> bool:
    return "NotImplementedError" in result.raised


def run_case(answer: Any, case: Case, forbid: Collection[str], locate: Callable[[str, int], str]) -> CallResult:
    """Call `answer` on a copy of the case's arguments. A case without arguments reads a variable's value."""
    args = [_copy_argument(value) for value in case.args]
    kwargs = {key: _copy_argument(value) for key, value in case.kwargs.items()}

    def compute_value() -> Any:
        if case.use:
            return to_canonical_value(case.use(answer))
        return to_canonical_value(answer(*args, **kwargs) if args or kwargs or callable(answer) else answer)

    result = capture_result(compute_value, forbid, locate)
    if result.raised:
        return result
    for index, original in enumerate(case.args):
        if _is_modified(original, args[index]):
            return result._replace(mutated_argument=f"number {index + 1}")
    for key, original in case.kwargs.items():
        if _is_modified(original, kwargs[key]):
            return result._replace(mutated_argument=f"`{key}`")
    return result


def capture_result(
    function: Callable[[], Any], forbid: Collection[str], locate: Callable[[str, int], str]
) -> CallResult:
    """Return what `function` returns or raises. Calling a library function named in `forbid` raises an exception."""
    try:
        if not forbid:
            return CallResult(function())
        with _forbid_calls(forbid, locate):
            return CallResult(function())
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return capture_exception(error, locate)


@contextmanager
def _forbid_calls(names: Collection[str], locate: Callable[[str, int], str]) -> Iterator[None]:
    """Trace calls, which unlike patching names catches every way of importing a function."""
    called_names: list[str] = []

    def trace_call(frame: FrameType, event: str, argument: Any) -> None:
        name = frame.f_code.co_name
        if name in names and not locate(frame.f_code.co_filename, frame.f_lineno):
            called_names.append(name)
            raise ForbiddenCallError(name)

    previous_tracer = sys.gettrace()
    sys.settrace(trace_call)
    threading.settrace(trace_call)
    try:
        yield
    finally:
        sys.settrace(previous_tracer)
        threading.settrace(previous_tracer)
    if called_names:  # the answer caught the exception
        raise ForbiddenCallError(called_names[0])


def _copy_argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | float | str) or callable(value) else copy.deepcopy(value)


def _is_modified(before: Any, after: Any) -> bool:
    """Return whether the copy `after` no longer equals `before`. Drawing random numbers is not a modification."""
    if before is after or isinstance(before, np.random.Generator | np.random.RandomState):
        return False
    if type(before) is not type(after):
        return True
    if isinstance(before, np.ndarray) and before.dtype.kind != "O":
        return bool(before.shape != after.shape or before.tobytes() != after.tobytes())
    if isinstance(before, dict):
        return _is_modified(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple):
        return len(before) != len(after) or any(map(_is_modified, before, after))
    if isinstance(before, Record):
        return _is_modified(vars(before), vars(after))
    if hasattr(before, "equals"):  # pandas
        return not before.equals(after)
    if (record := to_library_value(before)) and (other := to_library_value(after)):
        return _is_modified(record.content, other.content)
    is_comparable = isinstance(before, Number | Collection | np.generic)  # other copies may compare by identity
    return is_comparable and bool(before != after) and bool(before == before)  # NaN differs from itself
