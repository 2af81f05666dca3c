"""Run the hidden tests so that skipping top-level statements never lowers a score.

The first load runs only the statements that the answers appear to need. If an exercise fails and statements of the
student's own were skipped, or a name is missing, the program is loaded in full and the exercise is run again.
"""

from collections.abc import Callable, Collection, Mapping

from grader.checks.spec import ExerciseSpec
from grader.hidden_tests.runner import ExerciseRun
from grader.models.source import Span
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.termination import UnloadableProgramError

_MISSING_NAME_ERRORS = {"NameError", "AttributeError", "ImportError"}

type RunExercises = Callable[[RemoteProgram, Collection[str]], dict[str, ExerciseRun]]


class FullLoadRunner:
    def __init__(self, specs: Mapping[str, ExerciseSpec], run_exercises: RunExercises) -> None:
        self._specs, self._run_exercises = specs, run_exercises

    def run_hidden_tests(self, program: RemoteProgram) -> tuple[dict[str, ExerciseRun], list[Span]]:
        """Return the run of every exercise, and the student's statements that were never run.

        `program` is left in the cheapest load that is known to give these results.
        """
        analysis = program.analysis
        is_partial = bool(analysis.unneeded) or analysis.has_trial_load
        # A second load would be a second guess at a secret answer, so a computed one is judged in the full load only.
        secret_names = [name for name in analysis.computed_answers if self._specs[name].is_secret]
        if not (is_partial and secret_names):
            return self._run_in_both_loads(program, self._specs, is_partial)
        if not analysis.has_overrides:
            runs = self._run_in_full_load(program, self._specs)
            self._skip_slow_statements(program, {name: run for name, run in runs.items() if run.failed})
            return runs or self._run_exercises(program, self._specs), []
        runs = self._run_in_full_load(program, secret_names)
        program.set_full_load(False)
        runs |= self._run_in_both_loads(program, [name for name in self._specs if name not in runs], is_partial)[0]
        return {name: runs[name] for name in self._specs}, []

    def _run_in_both_loads(
        self, program: RemoteProgram, names: Collection[str], is_partial: bool
    ) -> tuple[dict[str, ExerciseRun], list[Span]]:
        """Run `names` in the first load, and the failed ones in the full load if that could change their results."""
        analysis, runs = program.analysis, self._run_exercises(program, names)
        names = [name for name, run in runs.items() if self._may_rerun(name, run)]
        if not (names and is_partial) and not any(_lacks_name(runs[name]) for name in names):
            return runs, analysis.unneeded
        changed_runs = {
            name: rerun
            for name, rerun in self._run_in_full_load(program, names).items()
            if _is_preferred(rerun, runs[name], analysis.has_overrides)
        }
        # Carry-forward can reach code that the failure of a dependency has hidden so far.
        has_failed_dependency = any(other in names for name in names for other in analysis.calls[name])
        if changed_runs or (has_failed_dependency and not analysis.has_overrides):
            self._skip_slow_statements(program, changed_runs)
        else:
            program.set_full_load(False)
        return runs | changed_runs, []

    def _may_rerun(self, name: str, run: ExerciseRun) -> bool:
        """Return whether `run` failed and, for a secret answer, produced no value that would count as a guess."""
        if not run.failed or (run.stopped and run.stopped.is_grader_error):
            return False
        results = (result for test_run in run.runs for result in (test_run.failed_result, *test_run.results))
        return not self._specs[name].is_secret or all(result and result.raised for result in results)

    def _run_in_full_load(self, program: RemoteProgram, names: Collection[str]) -> dict[str, ExerciseRun]:
        """Return the runs of `names`, or nothing if the full load ends every process."""
        program.set_full_load(True)
        try:
            return self._run_exercises(program, names)
        except UnloadableProgramError:
            program.set_full_load(False)
            return {}

    def _skip_slow_statements(self, program: RemoteProgram, runs: dict[str, ExerciseRun]) -> None:
        """Keep slow statements out of later loads, unless `runs` turn out to depend on them."""
        budget = program.load_budget
        budget.skips_slow_statements = True
        if budget.slow_locations and runs:
            program.close()
            reruns = self._run_exercises(program, runs)
            budget.skips_slow_statements = all(_is_same_outcome(reruns[name], run) for name, run in runs.items())


def _is_preferred(rerun: ExerciseRun, first_run: ExerciseRun, has_overrides: bool) -> bool:
    """Return whether `rerun` replaces `first_run`. With overrides, it may not even have run the student's answer."""
    if rerun.score != first_run.score:
        return rerun.score > first_run.score
    return not _is_same_outcome(rerun, first_run) and (not has_overrides or _lacks_name(first_run))


def _lacks_name(run: ExerciseRun) -> bool:
    results = (test_run.failed_result for test_run in run.failed)
    return any(result and not _MISSING_NAME_ERRORS.isdisjoint(result.raised) for result in results)


def _is_same_outcome(first: ExerciseRun, second: ExerciseRun) -> bool:
    return [run.failure for run in first.runs] == [run.failure for run in second.runs] and first.score == second.score
