"""Generate small edits of a student's code, the most plausible first. No edit uses the reference answer.

An operator is a function of a syntax node that yields `(kind, node to replace, replacement text)`. To add one, write
such a function and list it in `_OPERATORS`. A replacement need not be valid: one that does not compile is skipped.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from grader.models.edits import EditKind
from grader.runtime.mutations import expressions, insertions, statements
from grader.runtime.mutations.editable_code import EditableCode, Node, Splice
from grader.runtime.mutations.scope import Replacements, Scope

# Operators that replace a token precede those that insert code: an insertion can also cancel a fault on another line.
_OPERATORS: tuple[Callable[[Scope, Node], Replacements], ...] = (
    expressions.replace_undefined_name,
    expressions.change_comparison,
    expressions.change_function,
    expressions.change_constant,
    expressions.change_options,
    expressions.change_operator,
    expressions.swap_operands,
    statements.copy_value,
    statements.use_discarded_value,
    statements.move_statement,
    insertions.use_unread_variable,
    insertions.transpose_operand,
    expressions.change_variable,
    expressions.regroup_operands,
    expressions.remove_step,
    insertions.shift_index,
    statements.advance_loop,
    statements.swap_statements,
    expressions.compare_items,
    insertions.scale_value,
    expressions.generalize_constant,
    insertions.apply_function,
    statements.change_returned_value,
    insertions.add_term,
    statements.handle_empty_input,
)


class Edit(NamedTuple):
    kind: EditKind
    line: int  # in the student's cell
    code: EditableCode
    splices: tuple[Splice, ...]


def generate_edits(scopes: Sequence[Scope]) -> Iterator[Edit]:
    """Yield distinct edits of the executed lines. A replacement that fits several times is also made everywhere."""
    nodes = [
        (scope, node) for scope in scopes for node in sorted(scope.code.original_lines, key=lambda node: node.lineno)
    ]
    seen: set[tuple[EditableCode, Splice]] = set()
    for operator in _OPERATORS:
        repetitions: dict[tuple[EditableCode, str, str], list[Edit]] = defaultdict(list)
        for scope, node in nodes:
            if node.lineno not in scope.executed_lines and operator is not statements.move_statement:
                continue  # only moving it could change the result
            code = scope.code
            for kind, target, text in operator(scope, node):
                splice = Splice(*code.get_range(target), text)
                if (code, splice) not in seen and text != (old_text := code.get_text(target)):
                    seen.add((code, splice))
                    yield (edit := Edit(kind, code.original_lines[node], code, (splice,)))
                    repetitions[code, old_text, text].append(edit)
        for edits in repetitions.values():
            for group in [edits, *(combinations(edits, 2) if len(edits) == 3 else ())] if len(edits) > 1 else ():
                yield group[0]._replace(splices=tuple(edit.splices[0] for edit in group))
