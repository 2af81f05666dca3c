"""Accept a variable that was correct in its own cell, and that the student's later code changed.

Variables are read after the whole program has run. A student who goes on to add a column to `days`, or to reuse its
name, has still answered that exercise correctly.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Any

from grader.exceptions import UnreadableFileError
from grader.hidden_tests.reference import Reference
from grader.hidden_tests.runner import ExerciseRun
from grader.models.source import Source, Span
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.termination import UnloadableProgramError


class EarlierValueRunner:
    def __init__(
        self,
        reference: Reference,
        open_program: Callable[[Source], RemoteProgram],
        run_exercise: Callable[[RemoteProgram, str], ExerciseRun],
    ) -> None:
        self._open_program, self._run_exercise = open_program, run_exercise
        self._variables = {
            name: spec.variables or (name,)
            for name, spec in reference.specs.items()
            if spec.is_variable and not spec.options and not _is_guessable(reference.program.get_answer(name))
        }

    def rerun_changed_variables(
        self, program: RemoteProgram, runs: Mapping[str, ExerciseRun]
    ) -> dict[str, ExerciseRun]:
        """Return a better run for each failed variable that scores more without the code after its cell."""
        better_runs = {}
        for name, variables in self._variables.items():
            spans = program.analysis.code[name]
            if runs[name].failed and (source := _cut_after_answer(program.source, spans, name, variables[-1])):
                with (
                    suppress(UnloadableProgramError, UnreadableFileError),
                    closing(self._open_program(source)) as start,
                ):
                    if (run := self._run_exercise(start, name)).score > runs[name].score:
                        better_runs[name] = run
        return better_runs


def _is_guessable(value: Any) -> bool:
    """Return whether a second value would be a useful second guess, as for a yes-or-no question."""
    items = value.values() if type(value) is dict else value if type(value) in (list, tuple, set) else None
    return type(value) in (bool, int, str) if items is None else len(items) < 10 and all(map(_is_guessable, items))


def _cut_after_answer(source: Source, spans: list[Span], exercise: str, variable: str) -> Source | None:
    """Return `source` up to the end of the answer, or None if none of the answer's `spans` comes later.

    The answer ends at the exercise's check or, without one, with the first cell that assigns to `variable`.
    """
    assignment = re.compile(rf"[\w ,(]*\b{variable}\b[\w ,)]*(:[^=\n]*)?=(?!=)(?![\w =]*None\b)")
    spans = sorted(span for span in spans if not source[span[0]].module)
    first = next((span for span in spans if assignment.match(source[span[0]].get_lines(*span[1:])[:500])), None)
    if first is None:
        return None
    cell_index, _, last_line = first
    check = re.compile(rf"""check\(\s*["']{exercise}["']""")
    checks = (index for index, cell in enumerate(source) if index > cell_index and check.match(cell.text))
    if check_index := next(checks, None):
        cell_index, last_line = check_index, 0
    else:
        lines = source[cell_index].text.split("\n")
        last_line = next((n for n in range(last_line, len(lines)) if re.match("# ?%%", lines[n])), len(lines))
    if spans[-1][:2] <= (cell_index, last_line):
        return None
    last_cell = source[cell_index]._replace(text=source[cell_index].get_lines(1, last_line))
    other_files = (cell for cell in source[cell_index + 1 :] if cell.module or cell.content is not None)
    return (*source[:cell_index], last_cell, *other_files)
