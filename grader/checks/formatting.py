"""Format values and failures for students. All wording of a failed check is here."""

import math
from typing import Any

import numpy as np

from grader.checks.adapters import ADAPTERS
from grader.checks.failures import CallResult, ExampleFailure, Failure, FailureKind
from grader.checks.records import LibraryValue, SparseMatrix, Table, list_labels
from grader.checks.values import describe_type

MAX_FORMATTED_ITEM_COUNT = 100
MAX_FORMATTED_LENGTH = 800  # characters of one container


def format_value(value: Any) -> str:
    """Return a canonical value on one line, as a student would type it, or its type if it is large."""
    if isinstance(value, np.ndarray | np.generic) and (
        0 < value.size <= MAX_FORMATTED_ITEM_COUNT or value.shape == (0,)
    ):
        value = value.tolist()
    if isinstance(value, LibraryValue) and (text := _format_library_value(value)):
        return text
    if type(value) in (list, tuple, set, frozenset, dict) and len(value) <= MAX_FORMATTED_ITEM_COUNT:
        items = list(map(format_value, value))
        if isinstance(value, dict):
            items = [f"{key}: {format_value(item)}" for key, item in zip(items, value.values(), strict=True)]
        text = ", ".join(sorted(items) if isinstance(value, set | frozenset) else items)[:MAX_FORMATTED_LENGTH]
        return f"[{text}]" if isinstance(value, list) else f"({text})" if isinstance(value, tuple) else f"{{{text}}}"
    if isinstance(value, float | complex):
        return f"{value + 0:.7g}"  # adding 0 removes the sign of -0.0
    if value is None or isinstance(value, str | bytes) or (isinstance(value, int) and abs(value) < 10**100):
        return repr(value)[:100]
    return f"<{describe_type(value)}>"


def _format_library_value(value: LibraryValue) -> str:
    """Return an empty string if the content is too large or is not readable."""
    content, name = value.content, value.type_name.rpartition(".")[2]
    if (
        isinstance(content, Table | SparseMatrix)
        and math.prod(max(n, 1) for n in content.shape) > MAX_FORMATTED_ITEM_COUNT
    ):
        return ""
    if isinstance(content, SparseMatrix):
        return f"sparse({format_value(content.to_dense())})"
    if isinstance(content, Table):
        columns = [format_value(column.to_list()) for column in content.columns]
        labels = map(_format_label, list_labels(content.column_levels))
        data = "{" + ", ".join(map("{}: {}".format, labels, columns)) + "}" if content.column_levels else columns[0]
        return f"{name}({data}, index=[{', '.join(map(_format_label, list_labels(content.row_levels)))}])"
    if value.type_name not in ADAPTERS or name == "ndarray":
        return format_value(content)
    if content is None or name in ("Generator", "RandomState"):
        return ""
    return name.removeprefix("Pure") + (
        format_value(content) if type(content) is tuple else f"({format_value(content)})"
    )


def _format_label(label: tuple[Any, ...]) -> str:
    return format_value(label[0] if len(label) == 1 else label)


def format_error(result: CallResult) -> str:
    """Describe the exception in `result`, and the line that raised it."""
    location = f"\n  at {result.location}" if result.location else ""
    if "ForbiddenCallError" in result.raised:
        return (
            f"It calls `{result.message}` (perhaps indirectly), which this exercise asks you to do without.{location}"
        )
    if "NotImplementedError" in result.raised:
        return f"It reaches a `raise NotImplementedError`, which marks unwritten code.{location}"
    if "RecursionError" in result.raised:
        return f"It hit the recursion limit: a function keeps calling itself.{location}"
    return f"It raises {result.raised[0]}{': ' + result.message.strip() if result.message else '.'}{location}"


def format_failure(failure: Failure) -> str:
    """Return the sentence that tells a student what is wrong. It is empty for an assertion without a message."""
    kind, expected, actual = failure[:3]
    match kind:
        case FailureKind.EXCEPTION:
            return format_error(actual)
        case FailureKind.NO_EXCEPTION:
            return f"It should raise {expected}, but returns {actual}."
        case FailureKind.ASSERTION:
            return actual or ""
        case FailureKind.UNUSABLE:
            return f"The test cannot use what your answer gives. The last thing that it gave is {actual}."
        case FailureKind.MISSING_ATTRIBUTE:
            return f"Your object has no attribute `{expected}`."
        case FailureKind.MISSING_VARIABLE:
            return f"`{expected}` has no value yet."
        case FailureKind.MUTATION:
            return f"It changes its argument {actual}. Work on a copy."
        case FailureKind.INVALID_CHOICE:
            return (
                f"The answer should be {'a list of numbers' if expected[1] else 'one number'} from 1 to {expected[0]}."
            )
        case FailureKind.WRONG_CHOICE:
            return "That is not the right choice."
    parts = "".join(
        f" has a part ({format_value(key) if length is None else f'{key + 1} of {length}'}) that"
        for key, length in failure.path
    )
    labels = {"row": failure.row, "column": failure.column}
    position = "".join(f"{axis} {_format_label(label)}, " for axis, label in labels.items() if label)
    return f"The result{parts}{f', in {position}' if position else ' '}{_format_mismatch(kind, expected, actual)}."


def _format_mismatch(kind: FailureKind, expected: Any, actual: Any) -> str:
    """Return the predicate of a sentence whose subject is the result."""
    match kind:
        case FailureKind.TYPE:
            hint = " (is `return` missing?)" if actual == describe_type(None) else ""
            return f"is {actual}, but should be {expected}{hint}"
        case FailureKind.SHAPE:
            text = f"is {_describe_shape(actual)}, but should be {_describe_shape(expected)}"
            if len(expected) > 1 and actual == expected[::-1]:
                return f"{text}: it looks transposed"
            if len(expected) == 1 and actual == expected * 2:
                return f"{text}: a column of shape (n, 1) and a vector of shape (n,) broadcast to n×n"
            return text
        case FailureKind.KEYS | FailureKind.COLUMNS if expected is None:
            return f"does not have the expected {kind.name.lower()}"
        case FailureKind.KEYS:
            return f"should have the keys {format_value(expected)}"
        case FailureKind.COLUMNS:
            return f"should have the columns [{', '.join(map(_format_label, expected))[:MAX_FORMATTED_LENGTH]}]"
        case FailureKind.MISSING_ROW:
            return f"has no row labelled {_format_label(expected)}" if expected else "has the wrong row labels"
        case FailureKind.ROW_COUNT:
            return f"has {actual} rows, but should have {expected}"
        case FailureKind.ROW_ORDER:
            return "has its rows in the wrong order"
        case FailureKind.NAN:
            return "contains NaN, which may come from missing data, 0/0, or the logarithm or root of a negative number"
        case FailureKind.INFINITY if actual == 1:
            return "is infinite, but should be finite"
        case FailureKind.INFINITY:
            return "contains an infinity, which may come from an overflow, a division by zero or log(0)"
        case FailureKind.SIGN:
            return "has the wrong sign"
        case FailureKind.TRANSPOSED:
            return "is transposed"
        case FailureKind.TRUNCATED:
            return "looks cut to whole numbers: an integer array cannot hold fractions"
        case FailureKind.ROUNDED:
            return f"looks rounded to {actual} decimal{'s' * (actual != 1)}: do not round it"
        case FailureKind.FACTOR:
            return f"is {actual:.6g} times the expected value"
        case FailureKind.OFFSET:
            return f"is off by {actual:+.6g} everywhere"
        case FailureKind.OFF_BY_ONE:
            return "is right for some inputs and exactly 1 too small for others (`int` would cut 2.999... to 2)"
    return "is not the expected value"


def _describe_shape(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "a single number"


def format_call_line(call: str) -> str:
    """Return the "call:" line of a message. Code of several lines starts below it, unindented, so it can be pasted."""
    return f"  call:\n\n{call}\n" if "\n" in call else f"  call:     {call}"


def format_example_failure(example: ExampleFailure) -> str:
    """Return the failure's sentence, then the call, then the student's value beside the expected one."""
    lines = [format_failure(example.failure), example.call and format_call_line(example.call)]
    if example.values:
        lines += [f"  yours:    {format_value(example.values[0])}", f"  expected: {format_value(example.values[1])}"]
    return "\n".join(filter(None, lines))
