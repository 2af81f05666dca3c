"""Rerun a failed exercise with reference answers in place of the incorrect answers that it uses."""

from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter

from grader.diagnosis.known_mistakes import MistakeMatcher
from grader.diagnosis.terminations import describe_termination
from grader.exceptions import GraderError
from grader.grading.reference_proxy import ReferenceProxy
from grader.hidden_tests.runner import ExerciseRun
from grader.protocol.messages import Substitution
from grader.sandbox.remote_program import RemoteProgram
from grader.sandbox.termination import ProcessTerminatedError


def find_dependencies(program: RemoteProgram, name: str) -> list[str]:
    """Return the other exercises that the answer `name` uses, directly or not."""
    reached = [name]
    for caller in reached:
        reached += [callee for callee in program.analysis.calls[caller] if callee not in reached]
    return reached[1:]


def find_substitutable_dependencies(program: RemoteProgram, statuses: Mapping[str, str]) -> dict[str, list[str]]:
    """Return, for each exercise, the dependencies that the reference may replace. Each key follows its dependencies.

    `statuses` are in the lesson's order. A later exercise is substitutable only if it was attempted and is not part of
    a cycle. Otherwise answers that merely call each other, or a blank one, would earn points from the reference.
    """
    indices = {name: index for index, name in enumerate(statuses)}
    reached = {name: find_dependencies(program, name) for name in statuses}

    def is_substitutable(other: str, name: str) -> bool:
        if indices[other] < indices[name]:
            return True
        return statuses[other] != "not_attempted" and not any(other in reached[callee] for callee in reached[other])

    graph = {name: [o for o in statuses if o in reached[name] and is_substitutable(o, name)] for name in statuses}
    return {name: graph[name] for name in TopologicalSorter(graph).static_order()}


class SubstitutionSearch:
    def __init__(
        self,
        reference_proxy: ReferenceProxy,
        mistake_matcher: MistakeMatcher,
        run_exercise: Callable[[RemoteProgram, str], ExerciseRun],
    ) -> None:
        self._reference_proxy, self._mistake_matcher = reference_proxy, mistake_matcher
        self._run_exercise = run_exercise

    def find_best_run(
        self,
        program: RemoteProgram,
        name: str,
        failed_dependencies: Sequence[str],
        dependency_runs: Mapping[str, ExerciseRun],
    ) -> ExerciseRun:
        """Rerun the tests of `name` with reference answers in place of `failed_dependencies`, and return the best run.

        A student's functions can depend on each other's container types, or cancel each other's errors. So this tries,
        until a run passes or is terminated: direct substitution; substitution with converted arguments; the same with
        converted return values; and leaving one failed dependency unsubstituted.
        """
        get_substitutions = self._reference_proxy.get_substitutions

        def run_converted(substituted: Sequence[str], match_container: bool) -> ExerciseRun:
            substitutions = {other: Substitution(None) for other, run in dependency_runs.items() if not run.failed}
            for other in substituted:
                substitutions |= get_substitutions(other, True, match_container and not dependency_runs[other].stopped)
            return self._run_with(program, name, substitutions)

        def rank_run(run: ExerciseRun) -> tuple[float, bool, bool]:
            return run.score, not run.stopped, bool(self._mistake_matcher.find_hint(name, run))

        direct = {key: value for other in failed_dependencies for key, value in get_substitutions(other).items()}
        best = self._run_with(program, name, direct)
        for match_container in False, True:
            if best.failed and not best.stopped:
                best = max(run_converted(failed_dependencies, match_container), best, key=rank_run)
        for kept in failed_dependencies if len(failed_dependencies) > 1 else []:
            if best.failed and not best.stopped and not dependency_runs[kept].stopped:
                others = [other for other in failed_dependencies if other != kept]
                best = max(best, run_converted(others, match_container=True), key=lambda run: run.score)
        return best

    def _run_with(self, program: RemoteProgram, name: str, substitutions: dict[str, Substitution]) -> ExerciseRun:
        try:
            self._reference_proxy.program.begin_test()
        except ProcessTerminatedError as error:
            raise GraderError(
                f"The reference answers could not be loaded. {describe_termination(error.termination)}"
            ) from None
        program.set_substitutions(substitutions)
        exercise_run = self._run_exercise(program, name)
        if exercise_run.stopped and exercise_run.stopped.is_grader_error:
            raise GraderError(describe_termination(exercise_run.stopped))
        return exercise_run
