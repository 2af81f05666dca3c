"""Select the hints that students' own checks can give. This runs when a handout is built, never during grading."""

from collections.abc import Iterator

from grader.checks.fingerprint import build_probes, compute_fingerprint
from grader.course.assignment import Assignment
from grader.course.checker_config import HandoutHints
from grader.course.variants import AnswerVariant
from grader.hidden_tests.reference import Reference


def build_handout_hints(assignment: Assignment) -> HandoutHints:
    """Return the hints of the known mistakes that the worked examples tell apart from every other mistake."""
    mistakes_by_fingerprint: dict[tuple[str, str], list[AnswerVariant]] = {}
    for mistake, fingerprint in _fingerprint_mistakes(assignment):
        if fingerprint:
            mistakes_by_fingerprint.setdefault((mistake.exercise, fingerprint), []).append(mistake)
    hints: HandoutHints = {}
    for (name, fingerprint), mistakes in mistakes_by_fingerprint.items():
        # The values of an erratic mistake differ between machines.
        if len({mistake.hint for mistake in mistakes}) == 1 and not all(mistake.erratic for mistake in mistakes):
            hints.setdefault(name, {}).setdefault(mistakes[0].hint, []).append(fingerprint)
    return hints


def find_unexposed_mistakes(assignment: Assignment) -> list[AnswerVariant]:
    """Return the known mistakes that pass all of their exercise's worked examples."""
    return [mistake for mistake, fingerprint in _fingerprint_mistakes(assignment) if not fingerprint]


def _fingerprint_mistakes(assignment: Assignment) -> Iterator[tuple[AnswerVariant, str]]:
    """Yield each known mistake with its fingerprint, except for exercises whose value is secret."""
    mistakes = [variant for variant in assignment.variants if variant.hint]
    if not mistakes or not assignment.settings.hints:
        return
    reference = Reference(assignment)
    for mistake in mistakes:
        spec = reference.specs[mistake.exercise]
        if not spec.is_secret and not spec.options:
            program = reference.load_program(mistake)
            with reference.use_assignment_directory():
                results = program.run_cases(spec.name, spec.examples, spec.forbid)
                probe_results = (
                    program.run_cases(spec.name, probes, spec.forbid) if (probes := build_probes(spec)) else []
                )
            yield mistake, compute_fingerprint(spec, results, probe_results)
