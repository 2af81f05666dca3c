"""Run a submission as a notebook in the sandbox, to get the figures and other outputs of its manually marked code."""

from grader.course.assignment import Assignment
from grader.grading.cell_scoring import describe_failure
from grader.grading.notebook_evaluator import get_displayed_outputs
from grader.grading.notebook_runner import TimeLimits, run_notebooks
from grader.models.evaluation import Evaluation
from grader.models.notebooks import NotebookOutput, NotebookSource
from grader.protocol.messages import SHELL_MODULE
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.self_test import require_isolation

CELL_TIME_FACTOR = 5  # a cell's time limit, as a multiple of the limit for one exercise
NOTEBOOK_TIME_FACTOR = 20

_PLOTTING_MODULES = "matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib_inline.backend_inline"


class AnswerRunner:
    """Its processes never see a hidden test, so their outputs may be shown."""

    def __init__(self, assignment: Assignment, fork_server: ForkServerClient) -> None:
        self._fork_server, self.is_closed = fork_server, False
        seconds = assignment.settings.seconds
        self._limits = TimeLimits(CELL_TIME_FACTOR * seconds, seconds, NOTEBOOK_TIME_FACTOR * seconds)
        require_isolation(fork_server, assignment.lesson)
        if "matplotlib" in assignment.settings.packages:
            fork_server.preload_modules([SHELL_MODULE, *_PLOTTING_MODULES])

    def evaluate_source(self, source: NotebookSource) -> Evaluation:
        run = run_notebooks(self._fork_server, source, {}, self._limits)
        output = NotebookOutput({name: [] for name in run.cell_results}, {})
        for name, results in run.cell_results.items():
            for result in results:
                if result.termination and result.termination.is_grader_error:
                    raise OSError(describe_failure(result))
                output.cell_outputs[name].append(get_displayed_outputs(result))
        return Evaluation([], notebook_output=output)

    def close(self) -> None:
        self.is_closed = True
        self._fork_server.close()
