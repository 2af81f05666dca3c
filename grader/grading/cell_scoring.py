"""Score test cells from their outputs, by nbgrader's rules except where docs/nbgrader.md says otherwise."""

import builtins
import math
import re
from dataclasses import dataclass, field

from grader.diagnosis.terminations import describe_termination, get_termination_status
from grader.models.notebooks import CellOutput, CodeCell
from grader.models.results import NOT_ATTEMPTED, ExerciseResult, ExerciseStatus
from grader.sandbox.remote_shell import CellResult

MAX_MESSAGE_CHARACTERS = 1000
MIN_SECRET_LINE_CHARACTERS = 12  # a shorter hidden line, such as `pass`, can occur in a message by chance

_WARNING = re.compile(r"^.*:\d+: \w*Warning\b.*\n?(?:  .*\n?)?", re.MULTILINE)
_UNITTEST_FAILURE = re.compile(r"^FAILED \((?:failures|errors)=", re.MULTILINE)
_UNITTEST_SUCCESS = re.compile(r"^Ran \d+ tests? in .*\s+OK", re.MULTILINE)
_NUMPY_SCALAR = re.compile(r"np\.(?:float|u?int)\d+\((.*)\)")
_TOP_LEVEL_FRAME = re.compile(r'"<ipython-input-[^"]*", line (\d+), in <module>')


def find_error(result: CellResult) -> CellOutput | None:
    return next((output for output in result.outputs if output["output_type"] == "error"), None)


def describe_failure(result: CellResult) -> str:
    """Return the limit, crash or exception that ended a cell, or "" if it completed."""
    if result.termination:
        return describe_termination(result.termination)
    error = find_error(result)
    return f"{error['ename']}: {error['evalue'].strip()}".removesuffix(": ")[:MAX_MESSAGE_CHARACTERS] if error else ""


@dataclass
class CellScorer:
    """Scores the test cells of one notebook."""

    cells: list[CodeCell]
    results: list[CellResult]
    reference_results: dict[str, CellResult]  # by test name
    is_stderr_a_failure: bool  # the instructor's code reports failures by writing to stderr
    attention: list[str] = field(default_factory=list)

    def score_tests(self) -> list[ExerciseResult]:
        exercises = []
        for index, cell in enumerate(self.cells):
            if cell.test_name:
                score, status, message = self._score_test(index)
                exercises.append(ExerciseResult(cell.test_name, score, cell.points, status, message))
        return exercises

    def _score_test(self, index: int) -> tuple[float | None, ExerciseStatus, str]:
        cell, result = self.cells[index], self.results[index]
        if result.termination:
            status = get_termination_status(result.termination)
            return None if status == "grader_error" else 0.0, status, describe_termination(result.termination)
        if error := find_error(result):
            return 0.0, *self._explain_error(index, error)
        if self._has_failed_on_stderr(cell, result):
            return 0.0, "wrong", "The test reported a failure."
        score = self._compute_partial_credit(cell, result)
        return (score, "passed", "") if score == cell.points else (score, "wrong", "The test gave partial credit.")

    def _has_failed_on_stderr(self, cell: CodeCell, result: CellResult) -> bool:
        text = _get_stderr_without_warnings(result)
        if not text or _UNITTEST_FAILURE.search(text):
            return bool(text)
        reference = self.reference_results.get(cell.test_name)
        if _UNITTEST_SUCCESS.search(text) or (reference and _get_stderr_without_warnings(reference)):
            return False
        if not self.is_stderr_a_failure:
            self.attention.append(f"{cell.test_name} wrote to stderr but raised no error, so it passed.")
        return self.is_stderr_a_failure

    def _compute_partial_credit(self, cell: CodeCell, result: CellResult) -> float:
        """Return the value of the cell's last expression if it is a valid score, and otherwise the full points."""
        text = _get_last_value(result)
        reference = self.reference_results.get(cell.test_name)
        reference_text = _get_last_value(reference) if reference else ""
        if (text, reference_text) in (("False", "True"), ("np.False_", "np.True_")):
            self.attention.append(f"{cell.test_name} evaluates to False, which nbgrader counts as a pass.")
        # nbgrader gives full points for a NumPy scalar or a negative number. That is kept unless the reference shows
        # that the value is meant as a score.
        is_score = math.isclose(_parse_number(reference_text) or 0, cell.points)
        value = _parse_number(text)
        if value is None or (_NUMPY_SCALAR.fullmatch(text) and not is_score):
            return cell.points
        if not value >= 0:
            return 0.0 if is_score else cell.points
        if value > cell.points and not math.isclose(value, cell.points) and text != reference_text:
            self.attention.append(f"{cell.test_name} evaluates to {value:g}, more than its {cell.points:g} points.")
        return cell.points if math.isclose(value, cell.points) else min(value, cell.points)

    def _explain_error(self, index: int, error: CellOutput) -> tuple[ExerciseStatus, str]:
        cell, error_name = self.cells[index], error["ename"]
        earlier_result = self._find_failed_student_cell(index) if error_name == "NameError" else None
        earlier_error = find_error(earlier_result) if earlier_result else None
        if "NotImplementedError" in (error_name, earlier_error and earlier_error["ename"]):
            return "not_attempted", NOT_ATTEMPTED
        line_number = _find_failed_line(cell, error)
        if cell.hidden_lines and not (line_number and line_number < cell.hidden_lines[0]):
            # The student's code chooses the name of its own exceptions, and could encode a hidden input in one.
            lines = [
                f"A hidden test failed with `{error_name}`."
                if hasattr(builtins, error_name)
                else "A hidden test failed."
            ]
        else:
            quoted_lines = cell.source.split("\n")[line_number - 1 : line_number] if line_number else []
            lines = ["This test failed:", *self._quote_texts([*quoted_lines, describe_failure(self.results[index])])]
        if earlier_result:
            lines += [
                "An earlier cell of yours did not finish:",
                *self._quote_texts([describe_failure(earlier_result)]),
            ]
        return "wrong" if error_name == "AssertionError" else "crashed", "\n".join(lines)

    def _find_failed_student_cell(self, end_index: int) -> CellResult | None:
        results = (self.results[index] for index in reversed(range(end_index)) if not self.cells[index].is_locked)
        return next((result for result in results if result.termination or find_error(result)), None)

    def _quote_texts(self, texts: list[str]) -> list[str]:
        """Indent `texts` as verbatim lines, omitting any that contains a line of a hidden test."""
        lines = (cell.source.split("\n")[number - 1].strip() for cell in self.cells for number in cell.hidden_lines)
        secrets = [line for line in lines if len(line) >= MIN_SECRET_LINE_CHARACTERS]
        public_texts = (text for text in texts if not any(secret in text for secret in secrets))
        return [f"  {line}" for text in public_texts for line in text.strip().splitlines()]


def _find_failed_line(cell: CodeCell, error: CellOutput) -> int | None:
    """Return the number of the top-level line of `cell` that raised `error`, if the traceback shows it."""
    frame = _TOP_LEVEL_FRAME.search("\n".join(error["traceback"]))
    code = cell.source.lstrip()
    if not frame or code.startswith("%%"):  # a cell magic renumbers the lines
        return None
    return int(frame[1][:9]) + cell.source.removesuffix(code).count("\n")  # IPython drops leading blank lines


def _get_stderr_without_warnings(result: CellResult) -> str:
    text = "".join(output["text"] for output in result.outputs if output.get("name") == "stderr")
    return _WARNING.sub("", text).strip()


def _get_last_value(result: CellResult) -> str:
    outputs = (output for output in result.outputs if output["output_type"] == "execute_result")
    return next((output["data"].get("text/plain", "") for output in outputs), "")


def _parse_number(text: str) -> float | None:
    try:
        return float(scalar[1] if (scalar := _NUMPY_SCALAR.fullmatch(text)) else text)
    except ValueError:
        return None
