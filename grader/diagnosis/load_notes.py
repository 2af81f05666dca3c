"""Report what was skipped or recovered to load a submission."""

from collections.abc import Collection, Sequence

from grader.diagnosis.terminations import describe_termination
from grader.models.source import Source, Span
from grader.sandbox.remote_program import RemoteProgram

MAX_LISTED_COUNT = 5  # of each kind of note
MAX_LISTED_IMPORT_COUNT = 20

_TOOL_PACKAGES = {"google", "ipywidgets", "pytest"}  # they serve the student's editor or checks, and no answer


def build_load_notes(
    program: RemoteProgram, skipped_spans: Sequence[Span], passed_names: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the notes for the student and the instructor, and the reasons for the instructor to look.

    `skipped_spans` are the student's own statements that no load has run. `passed_names` are the exercises that
    passed, which a magic or `exec` may define where the analysis sees no definition.
    """
    analysis, format_location = program.analysis, program.format_location
    terminated = program.load_budget.terminated_statements
    notes = [
        f"Skipped a statement with a syntax error ({error}) at {format_location(f'{cell_index}:{line}')}"
        for cell_index, line, error in analysis.syntax_errors[:MAX_LISTED_COUNT]
    ]
    if analysis.leftover_stubs:
        locations = _format_spans(program.source, analysis.leftover_stubs)
        notes.append(f"Ignored untouched stubs below the real answers: {locations}.")
    if skipped_spans:
        notes.append(
            f"Did not run top-level code that no answer needs: {_format_spans(program.source, skipped_spans)}."
        )
    notes += [
        f"Skipped the statement at {format_location(location)} {describe_termination(statement.termination)}"
        for location, statement in list(terminated.items())[:MAX_LISTED_COUNT]
    ]
    errors = [error for error in program.load_report.errors if error.raised and error.location]
    notes += [f"Went on after {error.raised[0]} at {error.location}" for error in errors[:MAX_LISTED_COUNT]]
    notes += [
        f"Used the earlier definition of `{name}`, whose name is reused at {format_location(location)}"
        if was_overwritten
        else f"`{name}` is undefined at the end of the file. Used its definition at {format_location(location)}"
        for name, location, was_overwritten in program.load_report.recovered_names[:MAX_LISTED_COUNT]
    ]
    attention = ["Has a syntax error."] if analysis.syntax_errors else []
    if any(statement.is_needed for statement in terminated.values()):
        attention.append("Top-level code that an answer may need hangs or crashes.")
    if any("PermissionError" in error.raised for error in errors):
        attention.append("Top-level code tried something that the sandbox refuses.")
    imports = [name for name in analysis.disallowed_imports if name not in _TOOL_PACKAGES]
    if packages := ", ".join(imports[:MAX_LISTED_IMPORT_COUNT]):
        notes.append(f"Did not import {packages}: not handed in, and not a package that this course allows.")
        attention.append(f"Imports {packages}, which the assignment does not allow.")
    if missing_count := sum(not spans and name not in passed_names for name, spans in analysis.code.items()):
        notes.append(f"{missing_count} of the {len(analysis.code)} exercises are not in the file.")
        attention.append("Some exercises are not in the file. Was it cut short?")
    return notes, attention


def _format_spans(source: Source, spans: Sequence[Span]) -> str:
    listed = "; ".join(source[index].format_location(first_line) for index, first_line, _ in spans[:MAX_LISTED_COUNT])
    return listed + (f" and {len(spans) - MAX_LISTED_COUNT} more" if len(spans) > MAX_LISTED_COUNT else "")
