"""Compile a submission, and select the statements that a load runs. Nothing is executed here."""

import __future__

import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from grader.models.source import Source, Span
from grader.protocol.messages import ProgramAnalysis
from grader.runtime.dependencies import DependencyGraph
from grader.runtime.name_usage import NameUsage
from grader.runtime.overrides import find_overriding_imports, find_overriding_main_block
from grader.runtime.statements import Statement, split_statements

_FUTURE_ANNOTATIONS = re.compile(r"^from __future__ import .*\bannotations", re.MULTILINE)
_CHECK_CALL = re.compile(r"""check\(\s*["']""")  # an older handout may have other examples than today's
_PURE_FUNCTIONS = {"abs", "float", "int", "len", "max", "min", "range", "round"}
_PURE_MODULES = {"math", "np", "numpy"}
_SEED_FUNCTIONS = {"seed", "manual_seed"}
_DISPLAY_NAMES = {"check", "_checker", "draw", "plt", "plot", "display"}
_PACKAGE_BY_MODULE = {"pylab": "matplotlib", "mpl_toolkits": "matplotlib", "matplotlib_inline": "matplotlib"}


class Step(NamedTuple):
    """A statement at its position in the source."""

    cell_index: int
    line_offset: int
    statement: Statement

    @property
    def span(self) -> Span:
        offset = self.line_offset
        return self.cell_index, offset + self.statement.first_line, offset + self.statement.last_line

    @property
    def location(self) -> str:
        return f"{self.cell_index}:{self.line_offset + self.statement.first_line}"


class TrialLoad(NamedTuple):
    steps: list[Step]
    mutable_names: set[str]  # if any holds a mutable value after `steps`, all selected steps must be run afresh


def is_allowed_module(name: str, packages: Collection[str]) -> bool:
    package = name.partition(".")[0]
    return package in sys.stdlib_module_names or _PACKAGE_BY_MODULE.get(package, package) in (*packages, "IPython")


def _is_seeding(usage: NameUsage) -> bool:
    """Return whether the statement has a call such as `np.random.seed(0)`. A variable named `seed` does not count."""
    return not _SEED_FUNCTIONS.isdisjoint(usage.mentions - usage.uses - usage.binds)


def precompile_cells(texts: Iterable[str]) -> None:
    """Fill the statement cache, so that forked processes need not compile the handout's cells."""
    for text in texts:
        split_statements(text)


class LoadPlan:
    def __init__(
        self,
        source: Source,
        exercises: Collection[str],
        packages: Collection[str],
        variables: Mapping[str, Sequence[str]] = {},
        handout: str = "",
        is_full: bool = False,
        extra_spans: Collection[Span] = (),
    ) -> None:
        """Select the statements that the answers need or, if `is_full`, also all that are not from `handout`.

        The statements at `extra_spans` count as needed.
        `variables` gives the names that each variable exercise binds. Every other exercise is a function or class.
        Raises SyntaxError if `source` exceeds a limit, and ShellRequiredError.
        """
        self.source, self.packages, self.variables = source, packages, variables
        self.names_by_exercise = {name: variables.get(name) or (name,) for name in exercises}
        self.answer_names = {name for names in self.names_by_exercise.values() for name in names}
        self._handout, self._is_authors_code = f"\n{handout}\n", not handout
        self.steps = self._remove_dead_redefinitions(self._split_cells())
        self._leftover_stubs = self._remove_leftover_stubs()
        self._overriding_indices = self._find_overriding_indices()
        usages = [step.statement.usage for step in self.steps]
        for index in () if is_full else self._overriding_indices:
            usages[index] = NameUsage()  # so that nothing needs it
        helper_indices = [index for index, step in enumerate(self.steps) if source[step.cell_index].module]
        self._graph = DependencyGraph(usages, helper_indices, self._is_handout)
        self._root_indices = [index for index, usage in enumerate(usages) if usage.is_always_needed]
        self._root_indices += self._find_seeded_indices()
        if spans := set(extra_spans):
            self._root_indices += [index for index, step in enumerate(self.steps) if step.span in spans]
        self.needed_steps = self.selected_steps = self._find_steps(self._root_indices)
        self.fallback_steps = {
            name: step
            for step in self.needed_steps
            if step.statement.is_fallback and not source[step.cell_index].module
            for name in step.statement.usage.binds
            if not hasattr(builtins, name)
        }
        self.is_full = is_full
        if is_full:
            steps = set(self._find_steps(self._root_indices + self._find_unneeded_indices()))
            self.selected_steps = [s for i, s in enumerate(self.steps) if s in steps or self._is_own_definition(i)]

    @property
    def needs_shell(self) -> bool:
        return any(step.statement.usage.needs_shell for step in self.selected_steps)

    @cached_property
    def trial_load(self) -> TrialLoad | None:
        """A load without the statements that can matter only by mutating a value, or None if there is no such load.

        It spares the experiments that read a constant, such as `EPSILON = np.finfo(float).eps`.
        """
        if self.is_full:
            return None
        indices, names = self._graph.find_needed(self.answer_names, self._root_indices, include_mutators=False)
        if len(indices) == len(self.needed_steps) or not all(map(self._is_repeatable, indices)):
            return None
        return TrialLoad([self.steps[index] for index in indices], names & self._graph.mutable_names)

    def build_analysis(self) -> ProgramAnalysis:
        code, calls, helpers, computed_answers = {}, {}, {}, []
        for exercise, names in self.names_by_exercise.items():
            indices, reached_names = self._graph.find_needed(names, stop_at=self.answer_names)
            steps = [self.steps[index] for index in indices]
            usages = [step.statement.usage for step in steps]
            code[exercise] = [step.span for step in steps if not self._is_library_import(step)]
            calls[exercise] = [
                other
                for other, other_names in self.names_by_exercise.items()
                if other != exercise and not reached_names.isdisjoint(other_names)
            ]
            helpers[exercise] = {
                name: self.steps[index].span
                for name, index in self._graph.find_helpers(names, self.answer_names).items()
            }
            if not all(usage.is_definition or usage.is_literal for usage in usages):
                computed_answers.append(exercise)
        imports = {name for step in self.steps for name in step.statement.usage.imports}
        mentions = {name for step in self.selected_steps for name in step.statement.usage.mentions}
        return ProgramAnalysis(
            code=code,
            calls=calls,
            helpers=helpers,
            computed_answers=computed_answers,
            syntax_errors=[(index, offset + s.error_line, s.error) for index, offset, s in self.steps if s.error],
            unneeded=list(dict.fromkeys(self.steps[index].span for index in self._find_unneeded_indices())),
            has_trial_load=self.trial_load is not None,
            has_overrides=bool(self._overriding_indices),
            leftover_stubs=self._leftover_stubs,
            disallowed_imports=sorted({name.partition(".")[0] for name in imports if self._is_disallowed(name)}),
            referenced_names=sorted({part for name in mentions for part in name.split(".")}),
        )

    def _split_cells(self) -> list[Step]:
        postponing_files = {
            c.file for c in self.source if "__future__" in c.text and _FUTURE_ANNOTATIONS.search(c.text)
        }
        flag = __future__.annotations.compiler_flag
        return [
            Step(index, offset, statement)
            for index, cell in enumerate(self.source)
            for offset, statement in split_statements(cell.text, flag if cell.file in postponing_files else 0)
        ]

    def _remove_dead_redefinitions(self, steps: list[Step]) -> list[Step]:
        """Return `steps` without those that follow an exit in their cell and only replace earlier definitions.

        Python never reaches them. The other statements after an exit are run, as error recovery.
        """
        if not any(step.statement.usage.is_exit for step in steps):
            return steps
        kept_steps, exited_cell_index = [], None
        live_names: defaultdict[str, set[str]] = defaultdict(set)  # by module
        for step in steps:
            usage, module = step.statement.usage, self.source[step.cell_index].module
            if step.cell_index != exited_cell_index:
                if step.statement.code and not usage.is_stub and not step.statement.is_fallback:
                    live_names[module] |= usage.binds
                if usage.is_exit and not (module and step.statement.is_main_only):
                    exited_cell_index = step.cell_index
            elif usage.binds and usage.binds <= live_names[module]:
                continue
            kept_steps.append(step)
        return kept_steps

    def _remove_leftover_stubs(self) -> list[Span]:
        """Remove the untouched stubs below a real answer, which are copy-and-paste errors, and return their spans."""
        answered: set[tuple[str, str]] = set()  # module and name
        leftovers = set()
        for step in self.steps:
            usage, module = step.statement.usage, self.source[step.cell_index].module
            keys = {(module, name) for name in usage.binds & self.answer_names}
            if usage.is_stub and keys & answered:
                leftovers.add(step)
            elif step.statement.code and not usage.is_stub and not step.statement.is_fallback:
                answered |= keys
        self.steps = [step for step in self.steps if step not in leftovers]
        return sorted(step.span for step in leftovers)

    def _find_overriding_indices(self) -> set[int]:
        """Return the student's own statements that only the full load runs, even if an answer appears to need them."""
        if self._is_authors_code:
            return set()
        statements = {i: step.statement for i, step in enumerate(self.steps) if not self.source[step.cell_index].module}
        variable_names = {name for names in self.variables.values() for name in names}
        function_names = self.answer_names - variable_names
        indices = find_overriding_imports(statements, function_names, lambda name: not self._is_submitted(name))
        indices |= find_overriding_main_block(statements, variable_names)
        return {index for index in indices if not self._is_handout(index)}

    def _find_steps(self, root_indices: list[int]) -> list[Step]:
        return [self.steps[index] for index in self._graph.find_needed(self.answer_names, root_indices)[0]]

    def _find_seeded_indices(self) -> list[int]:
        """Return the statements between the first global seed and the last computed answer, other than plots.

        Any of them may draw from a global random generator, and so change the answer's value.
        """
        usages = [step.statement.usage for step in self.steps]
        if all(_SEED_FUNCTIONS.isdisjoint(usage.mentions) for usage in usages):
            return []
        seeding_names = _SEED_FUNCTIONS.union(*(u.binds for u in usages if u.is_function and _is_seeding(u)))
        indices = [index for index, step in enumerate(self.steps) if self._has_effect(step)]
        answer_indices = [i for i in indices if usages[i].binds & self.answer_names and not usages[i].is_deferred]
        first_index = next((i for i in indices if _is_seeding(usages[i]) or usages[i].calls & seeding_names), None)
        if first_index is None or not answer_indices:
            return []
        return [
            index
            for index in indices
            if first_index <= index < answer_indices[-1]
            and ("random" in usages[index].mentions or usages[index].mentions.isdisjoint(_DISPLAY_NAMES))
        ]

    def _find_unneeded_indices(self) -> list[int]:
        """Return the student's own statements that have an effect, but that no answer appears to need."""
        needed_steps = set(self.needed_steps)
        return [
            index
            for index, step in enumerate(self.steps)
            if step not in needed_steps
            and (index in self._overriding_indices or (self._has_effect(step) and not self._is_handout(index)))
        ]

    def _is_own_definition(self, index: int) -> bool:
        """Return whether a statement is the student's function, literal or `import package.module`.

        Code can reach those without naming them, as in `timeit("f()", "from __main__ import f")`.
        """
        usage = self.steps[index].statement.usage
        submodules = [name for name in usage.imports if "." in name and name.partition(".")[0] in usage.binds]
        is_submodule_import = usage.is_definition and any(is_allowed_module(name, self.packages) for name in submodules)
        return (usage.is_function or usage.is_literal or is_submodule_import) and not self._is_handout(index)

    def _is_handout(self, index: int) -> bool:
        cell_index, first_line, last_line = self.steps[index].span
        text = self.source[cell_index].get_lines(first_line, last_line)
        if text[:1].isspace() and 'if __name__ == "__main__":' not in self._handout:
            return False  # it could only match a line inside one of the handout's functions
        return bool(_CHECK_CALL.match(text)) or f"\n{text}\n" in self._handout

    def _is_repeatable(self, index: int) -> bool:
        """Return whether a statement can run twice in one process. Of a student's, only arithmetic is trusted to."""
        usage = self.steps[index].statement.usage
        if self._is_authors_code or usage.is_deferred or not self._has_effect(self.steps[index]):
            return True
        is_arithmetic = usage.calls <= _PURE_FUNCTIONS and all(owner in _PURE_MODULES for owner, _ in usage.attributes)
        return bool(usage.data and is_arithmetic) or self._is_handout(index)

    def _is_library_import(self, step: Step) -> bool:
        usage = step.statement.usage
        is_import = usage.is_definition and not usage.is_function and bool(usage.imports)
        return is_import and usage.binds.isdisjoint(self.answer_names)

    def _has_effect(self, step: Step) -> bool:
        """Return whether running `step` can do more than bind its own names."""
        statement, usage = step.statement, step.statement.usage
        if not statement.code or statement.is_fallback or usage.is_function:
            return False
        if statement.is_main_only and self.source[step.cell_index].module:
            return False
        if usage.is_definition:
            return any(self._is_submitted(name) for name in usage.imports)
        return not usage.is_literal

    def _is_submitted(self, name: str) -> bool:
        """Return whether a submitted file, or one that the submission writes, may provide the module `name`."""
        if is_allowed_module(name, self.packages):
            return False
        if not (package := name.partition(".")[0]):
            return True
        paths = (re.split(r"[/.]", cell.file)[:-1] for cell in self.source)
        filename = re.compile(rf"\b{package}(?:/[\w/]+)?\.py\b")
        return any(package in path for path in paths) or any(filename.search(cell.text) for cell in self.source)

    def _is_disallowed(self, name: str) -> bool:
        return not is_allowed_module(name, self.packages) and name != "__main__" and not self._is_submitted(name)
