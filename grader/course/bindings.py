"""Find the global names that a lesson's code binds and reads."""

import ast
import symtable
from collections.abc import Iterable, Iterator, Sequence

from grader.course.lesson import CODE_KINDS, LessonCell


def find_declared_names(tree: ast.Module) -> list[str]:
    """Return the names of the top-level functions, classes and assignments to a single name, without duplicates."""
    names = []
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.append(name)
            case ast.Assign(targets=[ast.Name(id=name), *_]) | ast.AnnAssign(target=ast.Name(id=name)):
                names.append(name)
    return list(dict.fromkeys(names))


def find_bound_names(statements: Iterable[ast.AST]) -> list[str]:
    """Return the names that `statements` bind in their own scope, except by importing, without duplicates."""
    return list(dict.fromkeys(name for statement in statements for name in _walk_bindings(statement)))


def find_imported_names(trees: Iterable[ast.Module]) -> dict[str, set[str]]:
    """Return the source of each absolute top-level import statement, with the names that it binds."""
    return {
        ast.unparse(node): {alias.asname or alias.name.partition(".")[0] for alias in node.names}
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
    }


def find_names_assigned_with(name: str, tree: ast.Module) -> list[str]:
    """Return `name` and the other targets of the last top-level assignment to it, as in `name, other = ...`."""
    targets = [find_bound_names(node.targets) for node in tree.body if isinstance(node, ast.Assign)]
    return next((names for names in reversed(targets) if name in names), [name])


def find_names_read_later(cell: LessonCell, cells: Sequence[LessonCell]) -> set[str]:
    """Return the global names that the cells after `cell` in its file read and that no cell before it binds."""
    code_cells = [other for other in cells if other.kind in CODE_KINDS and other.path == cell.path]
    trees = [other.parse_code() for other in code_cells]
    index = code_cells.index(cell)
    names = {name for other in code_cells[index + 1 :] for name in find_free_names(other.text)}
    return names.difference(find_bound_names(trees[:index]))


def find_free_names(code: str) -> set[str]:
    """Return the global names that `code` reads, in any scope, and does not bind."""
    try:
        tables = [module_table := symtable.symtable(code, "<lesson>", "exec")]
    except SyntaxError:  # an error of scope, which is reported when the cell is executed
        return set()
    for table in tables:
        tables += table.get_children()
    read = {s.get_name() for table in tables for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return read - {s.get_name() for s in module_table.get_symbols() if s.is_assigned() or s.is_imported()}


def _walk_bindings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Name(id=name, ctx=ast.Store()):
            yield name
        case ast.Lambda() | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _walk_bindings(child)
