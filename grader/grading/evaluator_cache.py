"""Keep one evaluator for each thread and assignment. Slow imports are deferred until the first evaluation."""

import os
import threading
from collections.abc import Callable
from multiprocessing.util import Finalize
from pathlib import Path
from typing import cast

from grader.course.assignment import Assignment
from grader.course.handout import get_public_code
from grader.isolation.config import IsolationConfig
from grader.isolation.launch import ForkServerConfig
from grader.models.evaluation import Evaluation
from grader.models.notebooks import NotebookSource
from grader.models.source import Source
from grader.sandbox.fork_server_client import ForkServerClient
from grader.utils.diagnostics import log_traceback
lazy from grader.grading.answer_runner import AnswerRunner
lazy from grader.grading.evaluator import Evaluator

_evaluators: dict[tuple[object, ...], Evaluator | AnswerRunner] = {}


def start_fork_server(assignment: Assignment, isolation: IsolationConfig) -> ForkServerClient:
    settings, data = assignment.settings, str(assignment.directory / "data")
    isolation = isolation._replace(hidden_paths=(*isolation.hidden_paths, str(assignment.directory.parent)))
    return ForkServerClient(
        ForkServerConfig(isolation, settings.packages, settings.megabytes, data, tuple(get_public_code(assignment)))
    )


def get_evaluator(assignment: Assignment, isolation: IsolationConfig) -> Evaluator:
    """The first call in each thread checks the course and the sandbox. It raises GraderError if either is at fault."""
    return _get_cached(assignment, isolation, "tests", lambda fork_server: Evaluator(assignment, fork_server))


def close_evaluators(directory: Path) -> None:
    """Stop the sandboxes of the assignment in `directory`, in a process that outlives the run."""
    for key in [key for key in list(_evaluators) if directory in key]:
        _evaluators.pop(key).close()


def evaluate_source(assignment: Assignment, source: Source, isolation: IsolationConfig) -> Evaluation:
    evaluator = get_evaluator(assignment, isolation)
    try:
        return evaluator.evaluate_source(source)
    except Exception as error:
        return _handle_failure(evaluator, error)


def run_answers(assignment: Assignment, source: NotebookSource, isolation: IsolationConfig) -> Evaluation:
    """Return the outputs of `source`. It gets a fork server of its own, so that IPython slows down no hidden test."""
    runner = _get_cached(assignment, isolation, "answers", lambda fork_server: AnswerRunner(assignment, fork_server))
    try:
        return runner.evaluate_source(source)
    except Exception as error:
        return _handle_failure(runner, error)


def _get_cached[T: Evaluator | AnswerRunner](
    assignment: Assignment, isolation: IsolationConfig, purpose: str, create: Callable[[ForkServerClient], T]
) -> T:
    key = os.getpid(), threading.get_ident(), assignment.directory, assignment.digest, isolation, purpose
    if key not in _evaluators or _evaluators[key].is_closed:
        fork_server = start_fork_server(assignment, isolation)  # it starts up while `create` imports its modules
        Finalize(None, fork_server.close, exitpriority=0)  # unlike atexit, this runs in worker processes too
        _evaluators[key] = create(fork_server)
    return cast(T, _evaluators[key])


def _handle_failure(evaluator: Evaluator | AnswerRunner, error: Exception) -> Evaluation:
    """Return a failed evaluation, so that `error` neither becomes this student's zero nor stops the run."""
    log_traceback(error)
    evaluator.close()
    return Evaluation([], attention=[f"The grader failed: {error!r}"], failed=True)
