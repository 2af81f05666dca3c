"""Search for an edit of the student's code that passes the public cases. It runs inside the sandbox.

The result is untrusted, like everything that this process says: the grader then runs the hidden tests on the edit.
"""

import ast
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from types import CodeType, FrameType
from typing import Any

import numpy as np

from grader.checks.case import Case, run_case
from grader.checks.spec import ExerciseSpec
from grader.checks.values import to_canonical_value
from grader.protocol.messages import ProposedEdit, PublicCase, SearchEditsRequest
from grader.runtime.mutations import generate_edits
from grader.runtime.mutations.editable_code import EditableCode
from grader.runtime.mutations.scope import NUMPY, Scope
from grader.runtime.program import Program

MAX_CANDIDATE_COUNT = 600
WORK_BUDGET = 100_000  # in trace events; it lowers the candidate count of an answer that is long or slow
ENDLESS_LOOP_DISCOUNT = 10  # such an answer has already used a whole time limit, so its search may cost more
BYTES_PER_EVENT = 8  # compiling this much text takes about as long as one traced line or call
MAX_CODE_BYTES = 10_000
MAX_ITERATION_COUNT = 20_000  # of the unedited code in one call
MIN_ITERATION_LIMIT = 100  # of an edit in one call; it may also take five times as many as the unedited code
CANDIDATE_TIMEOUT_SECONDS = 0.2  # stops what counting iterations cannot, such as a huge power

_TOOL_ID = 4  # for sys.monitoring; Python reserves 0, 1, 2 and 5


class _CandidateTimeoutError(BaseException):
    """A candidate exceeded its iteration limit or its CPU time."""


class EditSearch:
    def __init__(self, program: Program, request: SearchEditsRequest) -> None:
        self._program, self._request = program, request
        self._spec = spec = ExerciseSpec(**request.spec_fields)
        public_cases = [PublicCase(*fields) for fields in request.cases]
        self._cases = [
            (_build_case(case), spec.build_expected(to_canonical_value(case.expected))) for case in public_cases
        ]
        self._codes = list(_parse_statements(request.statements))
        self._filenames = {code.filename for code in self._codes}
        self._iteration_count, self._iteration_limit = 0, MAX_ITERATION_COUNT
        self._has_timed_out = False  # in the latest call

    def find_edit(self) -> ProposedEdit | None:
        """Return the first edit that passes every case and has not been rejected, and leave it applied."""
        with self._limit_execution(), np.errstate(all="ignore"):
            originals = {code: code.compile_code() for code in self._codes}
            for code, compiled in originals.items():
                self._define_version(code, compiled)
            scopes, event_count = self._trace_failure()
            cost = event_count + sum(len(scope.code.text) for scope in scopes) // BYTES_PER_EVENT
            limit = min(MAX_CANDIDATE_COUNT, WORK_BUDGET // max(cost, 1))
            edited_code = None
            for edit in islice(generate_edits(scopes), limit):
                if edited_code and edited_code is not edit.code:
                    self._define_version(edited_code, originals[edited_code])
                edited_code = edit.code
                with suppress(Exception, _CandidateTimeoutError):  # the edit does not compile, or breaks a definition
                    self._define_version(edit.code, edit.code.compile_code(edit.splices))
                    edit_id = hash((edit.code.filename, edit.splices))  # the sandbox has a fixed hash seed
                    if edit_id not in self._request.rejected_ids and self._passes_all_cases():
                        return ProposedEdit(edit_id, edit.kind.value, edit.code.cell_index, edit.line)
        return None

    def _define_version(self, code: EditableCode, compiled: CodeType) -> None:
        """Run a version of the statement `code` in the student's module."""
        if b"for " in code.text or b"while " in code.text:
            _monitor_loops(compiled)
        namespace = self._program.get_namespace(code.cell_index)
        namespace[NUMPY] = np
        signal.setitimer(signal.ITIMER_VIRTUAL, CANDIDATE_TIMEOUT_SECONDS)
        exec(compiled, namespace)

    def _passes_all_cases(self) -> bool:
        """Run the cases until one fails. That one is run first next time."""
        for index in range(len(self._cases)):
            if not self._passes_case(index, self._spec.forbid):
                self._cases.insert(0, self._cases.pop(index))
                return False
        return True

    def _passes_case(self, index: int, forbid: Sequence[str] = ()) -> bool:
        case, expected = self._cases[index]
        self._iteration_count = 0
        signal.setitimer(signal.ITIMER_VIRTUAL, CANDIDATE_TIMEOUT_SECONDS)
        result = run_case(self._program.get_answer(self._spec.name), case, forbid, self._locate)
        self._has_timed_out = _CandidateTimeoutError.__name__ in result.raised
        return not self._spec.find_failure(result, case, expected, explain=False)

    def _locate(self, filename: str, line: int) -> str:
        return filename if filename in self._filenames else self._program.locate(filename, line)

    def _trace_failure(self) -> tuple[list[Scope], int]:
        """Run the unedited code. Return what its first failing cases execute, and the event count of the first."""
        failing_indices, iteration_counts = [], [0]
        for index in range(len(self._cases)):
            if not self._passes_case(index):
                failing_indices.append(index)
            if self._has_timed_out:
                break
            iteration_counts.append(self._iteration_count)
        if not failing_indices:
            return [], 0
        self._iteration_limit = max(MIN_ITERATION_LIMIT, 5 * max(iteration_counts))
        tracer, event_counts = _Tracer(self._filenames), []
        for index in failing_indices[:3]:
            sys.settrace(tracer.trace_call)
            self._passes_case(index)
            sys.settrace(None)
            event_counts.append(tracer.event_count // (ENDLESS_LOOP_DISCOUNT if self._has_timed_out else 1))
        self._cases.insert(0, self._cases.pop(failing_indices[0]))
        strings = list(dict.fromkeys(value for case, _ in self._cases for value in case.args if isinstance(value, str)))
        scopes = [tracer.build_scope(code, strings[:8]) for code in self._codes]
        return [scope for scope in scopes if scope.executed_lines], event_counts[0]

    @contextmanager
    def _limit_execution(self) -> Iterator[None]:
        def count_iteration(code: CodeType, source_offset: int, target_offset: int) -> None:
            self._iteration_count += target_offset < source_offset
            if self._iteration_count > self._iteration_limit:
                raise _CandidateTimeoutError

        def interrupt_candidate(signal_number: int, frame: FrameType | None) -> None:
            raise _CandidateTimeoutError

        sys.monitoring.use_tool_id(_TOOL_ID, "edit search")
        sys.monitoring.register_callback(_TOOL_ID, sys.monitoring.events.JUMP, count_iteration)
        signal.signal(signal.SIGVTALRM, interrupt_candidate)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            sys.monitoring.free_tool_id(_TOOL_ID)


class _Tracer:
    """Records the executed lines and the ranks of the local variables, by the file name of each statement."""

    def __init__(self, filenames: set[str]) -> None:
        self.event_count, self._has_arrays = 0, False
        self._empty_names: set[str] = set()
        self._undefined_names: set[str] = set()
        self._visit_counts: dict[str, Counter[int]] = {filename: Counter() for filename in filenames}
        self._ranks: dict[str, dict[str, int | None]] = {filename: {} for filename in filenames}

    def trace_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.event_count += 1
        if (visit_counts := self._visit_counts.get(frame.f_code.co_filename)) is None:
            return None
        visit_counts[frame.f_lineno] += 1
        if event == "exception" and argument[0] is NameError:
            self._undefined_names.add(argument[1].name)
        if event == "call":
            self._empty_names.update(name for name, value in frame.f_locals.items() if _is_empty(value))
        if visit_counts[frame.f_lineno] <= 3 or event == "return":
            ranks = {name: _get_rank(value) for name, value in frame.f_locals.items() if name.isidentifier()}
            self._ranks[frame.f_code.co_filename].update(ranks)
            self._has_arrays |= any(isinstance(value, np.ndarray) for value in frame.f_locals.values())
        return self.trace_call

    def build_scope(self, code: EditableCode, strings: Sequence[str]) -> Scope:
        lines = {1} if isinstance(code.root, ast.Assign) else set(self._visit_counts[code.filename])
        ranks = self._ranks[code.filename]
        parameters = [node.arg for node in code.parents if isinstance(node, ast.arg) and node.arg in ranks]
        uses_arrays = self._has_arrays or b"np." in code.text
        return Scope(code, lines, ranks, parameters, strings, uses_arrays, self._empty_names, self._undefined_names)


def _get_rank(value: Any) -> int | None:
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim
    if isinstance(value, list | tuple):
        return 1
    return 0 if isinstance(value, int | float) else None


def _is_empty(value: Any) -> bool:
    return not value.size if isinstance(value, np.ndarray) else isinstance(value, list | tuple | str) and not value


def _monitor_loops(code: CodeType) -> None:
    sys.monitoring.set_local_events(_TOOL_ID, code, sys.monitoring.events.JUMP)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            _monitor_loops(constant)


def _parse_statements(statements: Sequence[tuple[int, int, str]]) -> Iterator[EditableCode]:
    """Yield the statements that can be run again without side effects: definitions, and assignments without calls."""
    remaining_bytes = MAX_CODE_BYTES
    for cell_index, first_line, text in statements:
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.increment_lineno(ast.parse(text), first_line - 1).body:
                has_call = isinstance(node, ast.Assign) and any(isinstance(part, ast.Call) for part in ast.walk(node))
                if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign) and not has_call:
                    code = EditableCode(node, cell_index, f"<edit {cell_index}:{node.lineno}:{node.col_offset}>")
                    if (remaining_bytes := remaining_bytes - len(code.text)) >= 0:
                        yield code


def _build_case(case: PublicCase) -> Case:
    raises = type(case.raises, (Exception,), {}) if case.raises else None  # only its name is compared
    return Case(*case.args, kwargs=case.kwargs, use=case.use, raises=raises)
