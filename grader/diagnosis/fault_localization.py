"""Find the line of an answer on which one small edit makes every test pass.

The sandbox proposes an edit, and the hidden tests accept or reject it. A student's code can choose what is proposed, so
each proposal comes from a new process that has seen only public cases. Hidden inputs then influence nothing but which
of MAX_PROPOSAL_COUNT proposals is shown, if any.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from grader.checks.case import Case
from grader.checks.spec import ExerciseSpec
from grader.checks.values import to_canonical_value
from grader.diagnosis.public_cases import PublicCases, count_scalars
from grader.hidden_tests.collection import HiddenTest
from grader.hidden_tests.runner import run_exercise
from grader.models.edits import EditKind
from grader.protocol.messages import ProposedEdit, PublicCase, SearchEditsRequest
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.rpc import SerializationError
from grader.sandbox.termination import ProcessTerminatedError

MAX_PROPOSAL_COUNT = 3
FILTER_CASE_COUNT = 20  # derived cases of each test that a proposal must pass, once one has been rejected
MAX_LINE_LENGTH = 200  # characters


class Suspect(NamedTuple):
    location: str
    line: str
    edit_kind: EditKind


@np.errstate(all="ignore")  # the sandbox calls `normalize` on each candidate's result
def find_suspect_line(
    program: RemoteProgram, spec: ExerciseSpec, tests: Sequence[HiddenTest], public_cases: PublicCases, failing: Case
) -> Suspect | None:
    """Search the answer to `spec`, which fails the public case `failing`. This closes `program`.

    `program` must not have seen a hidden input or a reference value.
    """
    cases = sorted(dict.fromkeys([failing, *spec.examples]), key=count_scalars)
    rejected_ids: list[int] = []
    with suppress(ProcessTerminatedError, SerializationError):
        for _ in range(MAX_PROPOSAL_COUNT):
            if len(rejected_ids) == 1:
                for test in tests:
                    derived_cases = public_cases.get_derived_cases(spec.name, test)
                    cases += derived_cases[:: len(derived_cases) // FILTER_CASE_COUNT + 1]
            with closing(program):
                edit = _request_edit(program, spec, cases, rejected_ids)
                if edit is None or not (suspect := _quote_suspect(program, spec.name, edit)):
                    break
                run = run_exercise(program, spec, tests)
            if not run.failed:
                return suspect
            if run.stopped:
                break
            rejected_ids.append(edit.edit_id)
    return None


def _request_edit(
    program: RemoteProgram, spec: ExerciseSpec, cases: list[Case], rejected_ids: list[int]
) -> ProposedEdit | None:
    """Ask the process for an edit that passes `cases`. The edit stays applied until the process ends."""
    source = program.source
    request = SearchEditsRequest(
        {field.name: getattr(spec, field.name) for field in fields(spec) if field.init and field.name != "examples"},
        [
            (index, first, source[index].get_lines(first, last))
            for index, first, last in program.analysis.code[spec.name]
        ],
        [
            PublicCase(case.args, case.kwargs, case.use, None, case.raises.__name__)
            if case.raises
            else PublicCase(case.args, case.kwargs, case.use, to_canonical_value(case.gives), "")
            for case in cases
        ],
        rejected_ids,
    )
    program.begin_test()
    reply = program.rpc.send_request(request)
    return None if reply is None else program.rpc.validate_reply(reply, ProposedEdit)


def _quote_suspect(program: RemoteProgram, name: str, edit: ProposedEdit) -> Suspect | None:
    """Take the line from the grader's own copy of the source. Return None unless it is part of the answer."""
    spans = program.analysis.code[name]
    if edit.kind not in EditKind or not any(
        index == edit.cell_index and first <= edit.line <= last for index, first, last in spans
    ):
        return None
    cell = program.source[edit.cell_index]
    return Suspect(
        cell.format_location(edit.line),
        cell.get_lines(edit.line, edit.line).strip()[:MAX_LINE_LENGTH],
        EditKind(edit.kind),
    )
