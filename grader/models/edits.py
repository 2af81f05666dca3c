"""The kinds of edit that fault localisation tries on a student's code."""

from enum import StrEnum


class EditKind(StrEnum):
    """The values are stored in results.json. `description` names what is wrong, without the correction."""

    description: str

    def __new__(cls, value: str, description: str = "") -> EditKind:
        member = str.__new__(cls, value)
        member._value_, member.description = value, description
        return member

    COMPARISON = "comparison", "a comparison"
    CONDITION = "condition", "the logic of a condition"
    OPERATOR = "operator", "an arithmetic operator"
    FUNCTION = "function", "the choice of function"
    AXIS = "axis", "an axis or a dimension"
    OPTION = "option", "a function's keyword argument"
    ORDER = "order", "the order of two values or lines"
    INDEX = "index", "an index, or the end of a range"
    CONSTANT = "constant", "a constant"
    VARIABLE = "variable", "the choice of variable"
    TRANSPOSE = "transpose", "a transpose"
    SIGN = "sign", "a sign"
    GROUPING = "grouping", "the placing of parentheses"
    ASSIGNMENT = "assignment", "how a variable is updated"
    CONTROL_FLOW = "control_flow", "how a loop is left"
    INDENTATION = "indentation", "which loop or branch a line belongs to"
    RETURN = "return", "what is returned"
    COPY = "copy", "a value that is shared, where a copy is needed"
    EXTRA_STEP = "extra_step", "a step that does not belong"
    MISSING_STEP = "missing_step", "a missing step"
    FACTOR = "factor", "a missing factor or divisor"
    TERM = "term", "a missing term"
    EMPTY_INPUT = "empty_input", "what happens when an argument is empty"
