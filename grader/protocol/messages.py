"""The requests that the grader sends to a sandbox process, and the records in its replies.

A message is `(type name, fields)`. To add a request, define a NamedTuple here, add it to `Request`, and handle it in
`RpcServer._handle_request`. The codec turns nested records into plain tuples, so the receiver rebuilds them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args

from grader.checks.failures import CallResult
from grader.models.source import Source, Span

SHELL_MODULE = "grader.runtime.shell"  # slow to import, so the fork server preloads it only on request
FINGERPRINT_MODULE = "grader.runtime.fingerprinting.answers"  # preloaded only by `grade similarity`

REPLY = "reply"
CALLBACK = "callback"  # the sandbox process calls a function that the grader passed to it


class Substitution(NamedTuple):
    """What replaces one of the student's answers while an error is carried forward."""

    reference_function: Callable[..., Any] | None  # None keeps a correct answer on the student's own functions
    match_container: bool = False  # convert results to the container types that the student's function returns
    is_variable: bool = False  # `reference_function` takes no arguments, and returns the value
    keeps_changes: bool = False  # the variable is set again only after an assignment, not after a change in place


class CaseBatch(NamedTuple):
    """The calls of one answer. Without calls, it stands for the value of the variable `name`."""

    name: str
    calls: list[tuple[tuple[Any, ...], dict[str, Any]]]  # positional and keyword arguments
    forbid: tuple[str, ...]


class ProgramAnalysis(NamedTuple):
    """What is known of a program before any of it runs."""

    code: dict[str, list[Span]]  # of each answer and its helpers
    calls: dict[str, list[str]]  # the other exercises that each answer uses
    helpers: dict[str, dict[str, Span]]  # the other functions that each answer uses, by name
    computed_answers: list[str]  # those that need more than definitions and literals
    syntax_errors: list[tuple[int, int, str]]  # cell index, line, message
    unneeded: list[Span]  # the student's own statements that have an effect, but that no answer appears to need
    has_trial_load: bool  # whether the first load may skip other statements too: see LoadPlan.trial_load
    has_overrides: bool  # whether `unneeded` has statements that replace a definition: see grader.runtime.overrides
    leftover_stubs: list[Span]
    disallowed_imports: list[str]
    referenced_names: list[str]  # the modules and attributes that the selected statements mention


class AnalyzeRequest(NamedTuple):
    """Compile `source` without running it, and select the statements to load. The fields are those of LoadPlan.

    The reply is a ProgramAnalysis, a string that says why there is none, or None if SHELL_MODULE must be preloaded.
    """

    source: Source
    exercises: list[str]
    packages: tuple[str, ...]
    variables: dict[str, Sequence[str]]
    handout: str
    is_full: bool


class LoadRequest(NamedTuple):
    """Run the selected statements. The reply is a LoadReport.

    Before each statement that could hang, the process calls `start_statement(location, is_needed)`. It returns
    whether the statement may run.
    """

    substitutions: dict[str, Substitution]
    start_statement: Callable[[str, bool], bool]


class RecoveredName(NamedTuple):
    """A name whose definition was used although Python's reading of the file loses it."""

    name: str
    location: str  # of the statement that overwrote it, or else of the definition
    was_overwritten: bool


class LoadReport(NamedTuple):
    errors: list[CallResult]  # of the statements that raised
    recovered_names: list[RecoveredName]


class RunCasesRequest(NamedTuple):
    """The reply is one flat list, with a CallResult for each call or variable."""

    batches: list[CaseBatch]


class ObjectRequest(NamedTuple):
    """Run one of `operations.OPERATIONS` on an object. The reply holds a CallResult, in the same form as `body`.

    `body` holds the object's handle (None for the student's module), the operation's name, its positional arguments,
    its keyword arguments as pairs, and the forbidden function names.
    """

    session_id: int  # of the test whose values are shared; with 0, `body` is a payload and not a SharedValues packet
    released_handles: set[int]  # of the objects that no longer have a proxy
    body: Any


class StartShellRequest(NamedTuple):
    """Write `files` by relative path, and start the IPython shell. SHELL_MODULE must have been preloaded."""

    files: dict[str, bytes]
    environment: dict[str, str]


class RunCellRequest(NamedTuple):
    """The reply is the cell's nbformat outputs, as JSON."""

    code: str


class PublicCase(NamedTuple):
    """A worked example or a derived case, whose expected value is not secret."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    use: Callable[[Any], Any] | None
    expected: Any
    raises: str  # the name of the expected exception, or empty


class SearchEditsRequest(NamedTuple):
    """Find an edit of `statements` that passes `cases`, and leave it applied. The reply is a ProposedEdit or None."""

    spec_fields: dict[str, Any]  # the arguments of the ExerciseSpec, without its examples
    statements: list[tuple[int, int, str]]  # cell index, first line, text
    cases: list[PublicCase]
    rejected_ids: list[int]


class FingerprintRequest(NamedTuple):
    """Parse `cells` without running them. FINGERPRINT_MODULE and SHELL_MODULE must have been preloaded.

    The reply maps each exercise to its answer's packed features and spans, or is None if the code cannot be parsed.
    """

    cells: list[str]
    handout: tuple[str, ...]
    exercises: tuple[str, ...]


class ProposedEdit(NamedTuple):
    edit_id: int
    kind: str  # the value of an EditKind
    cell_index: int
    line: int


type Request = (
    AnalyzeRequest
    | LoadRequest
    | RunCasesRequest
    | ObjectRequest
    | StartShellRequest
    | RunCellRequest
    | SearchEditsRequest
    | FingerprintRequest
)

_REQUEST_TYPES = {request_type.__name__: request_type for request_type in get_args(Request.__value__)}


def pack_request(request: Request) -> tuple[str, Request]:
    return type(request).__name__, request


def unpack_request(type_name: str, fields: tuple[Any, ...]) -> Request:
    request: Request = _REQUEST_TYPES[type_name](*fields)
    return request
