"""Evaluate one source against one assignment, in four phases whose order keeps hidden data out of the feedback."""

from collections.abc import Collection
from contextlib import closing, suppress

from grader.checks.formatting import format_error, format_failure
from grader.course.assignment import Assignment
from grader.diagnosis import messages
from grader.diagnosis.diagnoser import Diagnoser
from grader.diagnosis.full_disk import attribute_failures_to_disk
from grader.diagnosis.load_notes import build_load_notes
from grader.diagnosis.shared_causes import add_shared_causes
from grader.diagnosis.terminations import describe_termination
from grader.exceptions import GraderError, UnreadableFileError
from grader.grading.carry_forward import SubstitutionSearch, find_substitutable_dependencies
from grader.grading.earlier_values import EarlierValueRunner
from grader.grading.full_load import FullLoadRunner
from grader.grading.reference_proxy import ReferenceProxy
from grader.hidden_tests.collection import load_tests
from grader.hidden_tests.reference import Reference
from grader.hidden_tests.runner import ExerciseRun, run_exercise
from grader.models.evaluation import Evaluation
from grader.models.results import ExerciseResult
from grader.models.source import Source
from grader.sandbox.fork_server_client import ForkServerClient
from grader.sandbox.remote_program import Batch, RemoteProgram
from grader.sandbox.self_test import require_isolation
from grader.sandbox.termination import UnloadableProgramError


class Evaluator:
    def __init__(self, assignment: Assignment, fork_server: ForkServerClient) -> None:
        """Raise GraderError unless isolation holds and the reference earns full marks inside the sandbox."""
        self._assignment, self._fork_server = assignment, fork_server
        self.is_closed = False
        reference = Reference(assignment)
        self._specs, self._tests = reference.specs, load_tests(reference)
        self._variables = {name: spec.variables or (name,) for name, spec in self._specs.items() if spec.is_variable}
        self._defined_operators = reference.defined_operators
        self._diagnoser = Diagnoser(reference, self._tests, self._open_authors_program)
        self._public_batches, self._hidden_batches = (self._build_batches(is_public) for is_public in (True, False))
        # Manually marked code is top-level code, and it is run elsewhere, so it must not be reported as skipped.
        self._has_manual_code = any(question.is_code for question in assignment.manual_questions.values())
        self._handout = "\n".join(fork_server.config.handout_cells)
        self._earlier_value_runner = EarlierValueRunner(reference, self._open_program, self._run_exercise)
        self._full_load_runner = FullLoadRunner(self._specs, self._run_hidden_tests)
        require_isolation(fork_server, assignment.lesson)
        fork_server.preload_value_libraries()
        self._reference_proxy = reference_proxy = ReferenceProxy(
            self._open_authors_program(assignment.build_reference_source()), reference
        )
        self._substitution_search = SubstitutionSearch(
            reference_proxy, self._diagnoser.mistake_matcher, self._run_exercise
        )
        for name in self._tests:
            if (run := self._run_exercise(reference_proxy.program, name)).failed:
                raise GraderError(_explain_reference_failure(run))

    def evaluate_source(self, source: Source) -> Evaluation:
        """Evaluate a submission. If the disk was full, its failures are the grader's error."""
        self._fork_server.was_disk_full = False
        evaluation = self._run_phases(source)
        return attribute_failures_to_disk(evaluation) if self._fork_server.was_disk_full else evaluation

    def _run_phases(self, source: Source) -> Evaluation:
        """Run the four phases. Their order matters: see each phase for what its process may have seen."""
        try:
            with closing(self._open_program(source)) as program:
                runs, skipped_spans = self._full_load_runner.run_hidden_tests(program)
                runs |= self._earlier_value_runner.rerun_changed_variables(program, runs)
                passed_names = [name for name, run in runs.items() if not run.failed]
                reported_spans = [] if self._has_manual_code else skipped_spans
                notes, attention = build_load_notes(program, reported_spans, passed_names)
                results = self._explain_failures(program, runs)
                results = self._carry_errors_forward(program, runs, results)
                results = self._locate_faults(program, runs, results)
        except UnloadableProgramError as error:
            reason = describe_termination(error.termination)
            return Evaluation([], attention=[f"The file could not be graded: {error}. {reason}"])
        except UnreadableFileError as error:
            return Evaluation([], attention=[f"The file could not be graded: {error}."])
        attention += add_shared_causes(source, program.analysis, results, self._handout)
        errors = [
            describe_termination(run.stopped) for run in runs.values() if run.stopped and run.stopped.is_grader_error
        ]
        failures = (test_run.failed_result for run in runs.values() for test_run in run.failed)
        if any(failure and "PermissionError" in failure.raised for failure in failures):
            attention.append("An answer tried something that the sandbox refuses.")
        return Evaluation(list(results.values()), notes, errors + attention, program.analysis.code, bool(errors))

    def evaluate_exercise(self, source: Source, name: str) -> ExerciseResult:
        """Evaluate one exercise of a trusted source, without carry-forward."""
        with closing(self._open_authors_program(source)) as program:
            return self._diagnoser.build_result(program, name, self._run_exercise(program, name))

    def close(self) -> None:
        self.is_closed = True
        with suppress(GraderError):  # the fork server may have died
            self._reference_proxy.program.close()
        self._fork_server.close()

    def _build_batches(self, is_public: bool) -> tuple[Batch, ...]:
        """Return a batch for each comparison of the worked examples, or of the hidden tests."""
        return tuple(
            Batch(name, tuple(comparison.cases), tuple(self._specs[name].forbid))
            for name, tests in self._tests.items()
            for test in tests
            for comparison in test.comparisons
            if (bool(comparison.cases) and set(comparison.cases) <= set(self._specs[name].examples)) == is_public
        )

    def _run_hidden_tests(self, program: RemoteProgram, names: Collection[str]) -> dict[str, ExerciseRun]:
        """Phase 1: score the exercises `names`. The process sees hidden inputs, so its free text is never shown."""
        if len(names) == len(self._tests):
            program.prefetch_results(self._public_batches, self._hidden_batches)
        return {name: self._run_exercise(program, name) for name in names}

    def _explain_failures(self, program: RemoteProgram, runs: dict[str, ExerciseRun]) -> dict[str, ExerciseResult]:
        """Phase 2: build each result from values that a process computed while it had seen only public cases."""
        program.close()
        return {name: self._diagnoser.build_result(program, name, run) for name, run in runs.items()}

    def _carry_errors_forward(
        self, program: RemoteProgram, runs: dict[str, ExerciseRun], results: dict[str, ExerciseResult]
    ) -> dict[str, ExerciseResult]:
        """Phase 3: rerun failed exercises on reference answers.

        The process sees reference values only of exercises whose own result is final. A multiple-choice answer is
        not rerun, since that would be a second guess.
        """
        if all(result.status == "passed" for result in results.values()):
            return results
        results, statuses = dict(results), {name: result.status for name, result in results.items()}
        has_rerun = False
        for name, dependencies in find_substitutable_dependencies(program, statuses).items():
            dependency_runs = {other: runs[other] for other in dependencies if not self._specs[other].options}
            failed_dependencies = [other for other in dependency_runs if results[other].status != "passed"]
            if (
                failed_dependencies
                and statuses[name] not in ("passed", "grader_error")
                and not self._specs[name].options
            ):
                rerun = self._substitution_search.find_best_run(program, name, failed_dependencies, dependency_runs)
                results[name] = self._merge_rerun(results[name], runs[name], rerun, failed_dependencies)
                has_rerun = True
        if has_rerun:  # phase 4 continues with the process of phase 2, unless it has now seen hidden data
            program.close()
            program.set_substitutions({})
        return results

    def _locate_faults(
        self, program: RemoteProgram, runs: dict[str, ExerciseRun], results: dict[str, ExerciseResult]
    ) -> dict[str, ExerciseResult]:
        """Phase 4: search each failed answer for its faulty line, in processes that have seen no hidden data."""
        return {name: self._diagnoser.add_suspect_line(program, result, runs[name]) for name, result in results.items()}

    def _open_program(self, source: Source) -> RemoteProgram:
        program = RemoteProgram(
            self._fork_server, source, self._tests, self._assignment.settings.seconds, self._variables
        )
        program.forwarded_operators = self._defined_operators
        return program

    def _open_authors_program(self, source: Source) -> RemoteProgram:
        """Open the reference or a variant of it. It is loaded only once, so no override may be left out."""
        program = self._open_program(source)
        if program.analysis.has_overrides:
            program.set_full_load(True)
        return program

    def _run_exercise(self, program: RemoteProgram, name: str) -> ExerciseRun:
        return run_exercise(program, self._specs[name], self._tests[name])

    def _merge_rerun(
        self, result: ExerciseResult, first_run: ExerciseRun, rerun: ExerciseRun, substituted: list[str]
    ) -> ExerciseResult:
        """Return the result of `rerun`, or the original `result` if the rerun scores less or shows nothing new."""
        hint, first_message = self._diagnoser.mistake_matcher.find_hint(result.name, rerun), ""
        mistake = hint.text if hint else ""
        if rerun.failed:
            is_same_failure = bool(hint) or [run.failure for run in rerun.runs] == [
                run.failure for run in first_run.runs
            ]
            is_redundant = (rerun.stopped and first_run.stopped) or (mistake == result.mistake and is_same_failure)
            if rerun.score < first_run.score or (rerun.score == first_run.score and is_redundant):
                return result
            first_message = result.message if result.status == "wrong" and not result.mistake else ""
        message = messages.format_rerun(rerun, hint, substituted, first_message)
        carried_from = tuple(substituted) if rerun.score > first_run.score else ()
        status = messages.get_status(rerun)
        return ExerciseResult(result.name, rerun.score, result.max_score, status, message, mistake, carried_from)


def _explain_reference_failure(run: ExerciseRun) -> str:
    """Return the message for a hidden test that passes on the reference under pytest, but not in the sandbox."""
    test_run = run.failed[0]
    if run.stopped:
        reason = describe_termination(run.stopped)
    elif test_run.test_error:
        reason = f"{format_error(test_run.test_error)}\ndocs/values.md lists how a proxy differs from its object."
    else:
        assert test_run.failure and test_run.failed_result
        reason = format_failure(test_run.failure)
        if not test_run.failed_result.raised:
            reason += " Seed every random generator that it uses, and create a `use=` function's data inside it."
    return f"{test_run.test.location} fails on the reference inside the sandbox. {reason}"
