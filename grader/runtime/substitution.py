"""Wrap a reference answer so that it can replace a student's own function."""

import copy
import inspect
from annotationlib import Format
from contextlib import suppress
from functools import wraps
from types import FunctionType
from typing import Any

import numpy as np

from grader.protocol.messages import Substitution

_unsubstituted_calls: list[Any] = []  # the running functions that keep using the student's own answers


def wrap_function(student_function: Any, substitution: Substitution) -> Any:
    """Return the replacement for `student_function`. It keeps the student's signature."""
    reference_function = substitution.reference_function
    if not isinstance(student_function, FunctionType) and (not reference_function or inspect.isclass(student_function)):
        return reference_function or student_function
    if hasattr(student_function, "is_substituted"):
        return student_function
    try:
        signature = inspect.signature(student_function, annotation_format=Format.STRING)  # may name undefined types
    except TypeError, ValueError:  # it is not callable, or is a built-in
        return reference_function
    student_result = None

    @wraps(student_function)
    def call_substitute(*args: Any, **kwargs: Any) -> Any:
        nonlocal student_result
        if reference_function is None or _unsubstituted_calls:
            _unsubstituted_calls.append(student_function)
            try:
                return student_function(*args, **kwargs)
            finally:
                _unsubstituted_calls.pop()
        bound = signature.bind(*args, **kwargs)  # the student may use parameter names that the reference lacks
        if substitution.match_container:
            with suppress(Exception):
                student_result = student_function(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        return _match_container(student_result, reference_function(*bound.args, **bound.kwargs))

    vars(call_substitute)["is_substituted"] = True
    return call_substitute


def _match_container(template: Any, value: Any) -> Any:
    """Convert `value` to a column, a matrix, a list or a dict by label, if `template` is one."""
    if isinstance(value, tuple) and isinstance(template, tuple | list) and len(template) == len(value):
        return tuple(map(_match_container, template, value, strict=False))
    if not isinstance(value, np.ndarray):
        return value
    if isinstance(template, np.ndarray):
        if value.ndim == 1 and template.ndim == 2 and 1 in template.shape:
            value = value.reshape((-1, 1) if template.shape[1] == 1 else (1, -1))
        return np.asmatrix(value) if isinstance(template, np.matrix) else value
    if isinstance(template, dict) and len(template) == len(value):
        return dict(zip(sorted(template), value, strict=True))
    return [_match_container(template[0], row) for row in value] if isinstance(template, list) and template else value
