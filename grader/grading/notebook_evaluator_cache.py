"""Keep each thread's most recently used notebook evaluators. A course has many assignments, and each has a sandbox."""

import os
import threading
from pathlib import Path

from grader.isolation.config import IsolationConfig
from grader.models.evaluation import Evaluation
from grader.models.notebooks import NotebookAssignment, NotebookSource
from grader.utils.diagnostics import log_traceback
lazy from grader.grading.notebook_evaluator import NotebookEvaluator

MAX_EVALUATOR_COUNT = 2  # in each thread

_evaluators: dict[tuple[int, int], list[NotebookEvaluator]] = {}  # by process and thread, most recently used last


def evaluate_notebooks(
    assignment: NotebookAssignment, directory: Path, source: NotebookSource, isolation: IsolationConfig
) -> Evaluation:
    """Run `source`. The first call for an assignment raises GraderError if the sandbox does not confine."""
    evaluator = _get_evaluator(assignment, directory, isolation)
    try:
        return evaluator.evaluate_source(source)
    except Exception as error:  # it must not become this student's zero, or stop the class
        log_traceback(error)
        evaluator.close()
        return Evaluation([], attention=[f"The grader failed: {error!r}"], failed=True)


def close_notebook_evaluators(directory: Path) -> None:
    """Stop the sandboxes of the assignment in `directory`, in a process that outlives the run."""
    for evaluators in list(_evaluators.values()):
        for evaluator in list(evaluators):
            if evaluator.directory == directory:
                evaluator.close()


def _get_evaluator(assignment: NotebookAssignment, directory: Path, isolation: IsolationConfig) -> NotebookEvaluator:
    evaluators = _evaluators.setdefault((os.getpid(), threading.get_ident()), [])
    evaluators[:] = [evaluator for evaluator in evaluators if not evaluator.is_closed]
    for evaluator in evaluators:
        if (evaluator.directory, evaluator.isolation, evaluator.assignment) == (directory, isolation, assignment):
            evaluators.remove(evaluator)
            break
    else:
        if len(evaluators) == MAX_EVALUATOR_COUNT:
            evaluators.pop(0).close()
        evaluator = NotebookEvaluator(assignment, directory, isolation)
    evaluators.append(evaluator)
    return evaluator
