"""Find the top-level statements that some names depend on.

The result only selects what the first load runs. If it misses a statement, `grader.grading.full_load` makes up for it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from grader.runtime.name_usage import NameUsage

_REFLECTION_FUNCTIONS = {"exec", "eval", "globals", "locals", "vars"}
_REFLECTION_ATTRIBUTES = {"modules", "__main__", "__globals__"}
_MODULE_LOOKUP_FUNCTIONS = {"getattr", "import_module"}


class DependencyGraph:
    """All files of a submission share one graph: a name stands for that name in any of them."""

    def __init__(
        self, usages: Sequence[NameUsage], helper_indices: Collection[int], is_handout: Callable[[int], bool]
    ) -> None:
        """`helper_indices` are the statements of other modules, whose names may also be used as attributes.

        `is_handout` tells whether the statement with an index is unchanged from the handout.
        """
        self._usages, self._is_handout = usages, is_handout
        self._binders, self._users, self._storers, self._mutators = (
            defaultdict[str, list[int]](list) for _ in range(4)
        )
        data_names = {name for usage in usages for name in usage.data}
        exported_names = {name for index in helper_indices for name in usages[index].binds}
        self.mutable_names: set[str] = set()  # the data that some statement could mutate
        self._used_names: list[set[str]] = []
        for index, usage in enumerate(usages):
            is_dynamic = exported_names and usage.mentions & _MODULE_LOOKUP_FUNCTIONS
            imported_names = exported_names if is_dynamic else usage.mentions & exported_names
            mutated_names = (usage.may_mutate | imported_names) & data_names
            self.mutable_names |= mutated_names
            self._used_names.append(usage.uses | imported_names)
            tables = self._binders, self._users, self._storers, self._mutators
            keys = usage.binds, self._used_names[index], usage.stores, mutated_names
            for table, names in zip(tables, keys, strict=True):
                for name in names:
                    table[name].append(index)

    def find_needed(
        self,
        names: Collection[str],
        root_indices: Collection[int] = (),
        stop_at: Collection[str] = (),
        include_mutators: bool = True,
    ) -> tuple[list[int], set[str]]:
        """Return the statements that `names` and the statements `root_indices` need, and every name reached.

        Names in `stop_at` are not followed. `include_mutators` adds the statements that could change a needed value
        without assigning to it.
        """

        def find_writers(name: str) -> list[tuple[int, bool]]:
            mutators = self._storers[name] + self._mutators[name] * include_mutators
            return [(index, False) for index in self._binders[name]] + [(index, True) for index in mutators]

        needed_indices: set[int] = set()
        mutating_indices: set[int] = set()
        reached_names = set(names)
        pending = [writer for name in names for writer in find_writers(name)]
        pending += [(index, False) for index in root_indices]
        while pending:
            index, is_mutating = pending.pop()
            usage = self._usages[index]
            if is_mutating and index not in mutating_indices:  # whatever uses its result may mutate too
                mutating_indices.add(index)
                users = [user for name in usage.binds for user in self._users[name]]
                # The handout's demonstrations call the answers, but no answer can rely on that.
                pending += [(u, True) for u in users if self._is_handout(index) or not self._is_handout(u)]
            if index in needed_indices or (is_mutating and usage.is_function):
                continue
            needed_indices.add(index)
            is_reflective = usage.uses & _REFLECTION_FUNCTIONS or usage.mentions & _REFLECTION_ATTRIBUTES
            for name in (set(self._binders) if is_reflective else self._used_names[index]) - reached_names:
                reached_names.add(name)
                if name not in stop_at:
                    pending += find_writers(name)
        return sorted(needed_indices), reached_names

    def find_helpers(self, names: Collection[str], stop_at: Collection[str]) -> dict[str, int]:
        """Return the functions and classes that the definitions of `names` refer to, directly or through each other.

        Each maps to its last definition. Names in `stop_at` are not followed.
        """
        helpers: dict[str, int] = {}
        pending = [index for name in names for index in self._binders[name] if self._usages[index].is_deferred]
        while pending:
            for name in sorted(self._used_names[pending.pop()].difference(stop_at) - helpers.keys()):
                if definitions := [index for index in self._binders[name] if self._usages[index].is_deferred]:
                    helpers[name] = definitions[-1]
                    pending.append(definitions[-1])
        return helpers
