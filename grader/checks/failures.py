"""Records of what a call did and of why a result is incorrect. `formatting` turns them into text."""

from enum import Enum, auto
from typing import Any, NamedTuple


class CallResult(NamedTuple):
    """The result of one call, or the value of a variable."""

    value: Any = None
    raised: tuple[str, ...] = ()  # the names of the exception's class and of its bases
    message: str = ""  # of the exception
    location: str = ""  # of the student's line that raised it
    mutated_argument: str = ""
    is_from_test: bool = False  # the test's own code raised the exception, not the answer


class FailureKind(Enum):
    """Each comment names what `Failure.expected` and `Failure.actual` hold."""

    EXCEPTION = auto()  # actual: the CallResult
    NO_EXCEPTION = auto()  # expected: the exception's name; actual: a type description
    ASSERTION = auto()  # actual: the message that the test's author wrote, if any
    UNUSABLE = auto()  # a test could not use the answer; actual: a type description of its latest result
    MISSING_ATTRIBUTE = auto()  # expected: its name
    MISSING_VARIABLE = auto()  # expected: its name
    MUTATION = auto()  # actual: the argument
    INVALID_CHOICE = auto()  # expected: the option count, and whether several may be chosen
    WRONG_CHOICE = auto()
    TYPE = auto()  # both: type descriptions
    SHAPE = auto()  # both: shapes
    KEYS = auto()  # expected: the keys, or None if they are secret
    COLUMNS = auto()  # expected: the column labels, or None if they are secret
    MISSING_ROW = auto()  # expected: the row label, or None if it is secret
    ROW_COUNT = auto()  # both: counts
    ROW_ORDER = auto()
    VALUE = auto()  # the numbers or items differ in none of the following ways
    NAN = auto()
    INFINITY = auto()  # actual: the number of entries in the result
    SIGN = auto()
    TRANSPOSED = auto()
    TRUNCATED = auto()
    ROUNDED = auto()  # actual: the number of decimals
    FACTOR = auto()  # actual: the factor
    OFFSET = auto()  # actual: the offset
    OFF_BY_ONE = auto()


class Failure(NamedTuple):
    """Why a result is incorrect. Except for an exception, it holds no text that the student's code chose."""

    kind: FailureKind
    expected: Any = None
    actual: Any = None
    path: tuple[tuple[Any, int | None], ...] = ()  # outermost first: (index, length) or, in a dict, (key, None)
    row: tuple[Any, ...] = ()  # the label, with an item for each level
    column: tuple[Any, ...] = ()


class ExampleFailure(NamedTuple):
    """A failure on a worked example, whose input and values are public."""

    failure: Failure
    call: str  # empty for a variable
    values: tuple[Any, ...] = ()  # the actual and the expected value, if they differ and may be shown
