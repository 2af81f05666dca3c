"""Find the statements that replace, probably by accident, a definition that passed the student's own checks.

The first load leaves them out, and the full load runs them. So an exercise passes if it is right either way.
"""

from collections.abc import Callable, Collection, Mapping

from grader.runtime.statements import Statement


def find_overriding_imports(
    statements: Mapping[int, Statement], function_names: Collection[str], is_library: Callable[[str], bool]
) -> set[int]:
    """Return the indices of the library imports that may rebind an answer, or a name that an earlier function uses.

    Examples are `from numpy import *` below the answer `gradient`, and `from time import time` below `import time`.
    """
    indices, has_answer = set(), False
    imports_by_name: dict[str, set[str]] = {}  # of the statement that last bound the name
    protected_names = set(function_names)
    for index, statement in statements.items():
        usage = statement.usage
        is_import = usage.is_definition and not usage.is_deferred and bool(usage.imports)
        if statement.is_fallback or usage.is_stub:
            continue
        if usage.imports_all_names and all(map(is_library, usage.imports)):
            is_overriding = has_answer
        else:
            rebinds = any(imports_by_name.get(n, usage.imports) != usage.imports for n in usage.binds & protected_names)
            is_overriding = rebinds and is_import and all(map(is_library, usage.imports))
        if is_overriding:
            indices.add(index)
            continue
        imports_by_name |= dict.fromkeys(usage.binds, usage.imports)
        if usage.is_deferred:
            protected_names |= usage.uses
            has_answer |= not usage.binds.isdisjoint(function_names)
    return indices


def find_overriding_main_block(statements: Mapping[int, Statement], variable_names: Collection[str]) -> set[int]:
    """Return the indices under `if __name__ == "__main__":`, if they change a global variable that a function uses.

    pytest imports the student's script, so `eps = 0.1` in such a block never reaches their own checks.
    """
    main_indices = {index for index, statement in statements.items() if statement.is_main_only}
    if not main_indices:
        return set()
    main_usages = [statements[index].usage for index in main_indices]
    other_usages = [statement.usage for index, statement in statements.items() if index not in main_indices]
    changed_names = {name for u in main_usages if not (u.imports or u.is_deferred) for name in u.binds | u.stores}
    changed_names &= {name for usage in other_usages if not usage.is_deferred for name in usage.binds}
    is_used = any(usage.is_deferred and usage.uses & changed_names for usage in other_usages)
    written_names = {n for u in main_usages for n in (*u.binds, *u.stores, *(owner for owner, _ in u.attributes))}
    return main_indices if is_used and written_names.isdisjoint(variable_names) else set()
