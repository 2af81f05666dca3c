"""Configure the bundled checker for one assignment."""

import base64
import json
import re
import textwrap
import zlib
from typing import Any

from grader.course.assignment import Assignment
from grader.course.checker_bundle import build_checker_module

# For each exercise, its hints, each with the fingerprints of the mistakes that it explains.
type HandoutHints = dict[str, dict[str, list[str]]]

CHECKER_CALL = "Case, check = _checker()"
PROGRESS_CALL = "check.show_progress()"
TIME_LIMIT_MARGIN_SECONDS = 2  # a student's computer may be slower than the grading machine
_PAYLOAD_LINE_LENGTH = 1000  # characters

# The source is compressed, because the grader would otherwise scan and parse it in every submitted notebook, and take
# its functions for the student's. It runs in a module of its own, so its names and the student's cannot collide.
_CHECKER_CELL = """\
# @title The checker: run this cell once. There is no need to read it.
def _checker():
    # A compressed copy of the handout's checker.py and checker.json, so that this notebook needs no other file.
    import base64, builtins, sys, types, zlib

    payload = '''
{payload}
    '''
    checker = sys.modules["_checker"] = types.ModuleType("_checker")
    builtins.exec(zlib.decompress(base64.b64decode(payload)), checker.__dict__)
    checker.check.protect_names(builtins.globals())
    return checker.Case, checker.check


{call}"""


def render_checker_config(assignment: Assignment, hints: HandoutHints) -> str:
    """Return checker.json, which holds the arguments of SelfChecker."""
    return json.dumps(_build_arguments(assignment, hints), indent=1) + "\n"


def render_checker_cell(assignment: Assignment, hints: HandoutHints) -> str:
    """Return the notebook cell that defines `Case` and `check`."""
    source = f"{build_checker_module()}check = SelfChecker(**{_build_arguments(assignment, hints)!r})"
    payload = base64.b64encode(zlib.compress(source.encode(), level=9), wrapcol=_PAYLOAD_LINE_LENGTH).decode()
    return _CHECKER_CELL.format(payload=textwrap.indent(payload, "    "), call=CHECKER_CALL)


def _build_arguments(assignment: Assignment, hints: HandoutHints) -> dict[str, Any]:
    exercises = {}
    for name, exercise in assignment.exercises.items():
        entry = {
            "defaults": assignment.get_check_defaults(name),
            "is_callable": bool(re.search(rf"(?m)^(def|class) {name}\b", exercise.answer.text)),
            "module": assignment.get_module_name(exercise.answer),
        }
        exercises[name] = {key: value for key, value in entry.items() if value}
    return {
        "exercises": exercises,
        "time_limit_seconds": assignment.settings.seconds + TIME_LIMIT_MARGIN_SECONDS,
        "modules": [module.name for module in assignment.modules],
        "hints": hints,
    }
