"""Bundle the modules of `grader.checks` into one source text that needs only numpy.

The modules share one namespace in the bundle. So they import each other's names with
`from grader.checks.<module> import <name>`, without cycles, and no two of them define the same top-level name.
"""

import ast
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from importlib import resources
from importlib.resources.abc import Traversable

from grader.exceptions import GraderError

CHECKS_PACKAGE = "grader.checks"


@cache
def build_checker_module() -> str:
    """Return the source of the handout's checker.py."""
    return bundle_modules(dict(_read_modules(resources.files(CHECKS_PACKAGE), CHECKS_PACKAGE)))


def bundle_modules(sources: dict[str, str]) -> str:
    """Concatenate `sources` (by module name) in dependency order, without docstrings or imports of each other."""
    trees = {name: ast.parse(source) for name, source in sorted(sources.items())}
    dependencies = {name: sorted(_find_dependencies(name, tree, sources)) for name, tree in trees.items()}
    imports: list[ast.Import | ast.ImportFrom] = []
    statements: list[ast.stmt] = []
    defining_modules: dict[str, str] = {}
    for module_name in TopologicalSorter(dependencies).static_order():
        for statement in _Minifier().visit(trees[module_name]).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                imports.append(statement)
                continue
            statements.append(statement)
            for name in _find_defined_names(statement):
                if (other := defining_modules.setdefault(name, module_name)) != module_name:
                    raise GraderError(f"Cannot bundle the checker: {other} and {module_name} both define {name}.")
    module = ast.Module(statements)
    return "\n".join([*_merge_imports(imports, _find_used_names(module)), _unparse_node(module)]) + "\n"


class _Minifier(ast.NodeTransformer):
    """Remove docstrings, function annotations and imports from the bundled package."""

    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str) else node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        if not _is_internal_import(node):
            return node
        return [ast.parse(f"{alias.asname} = {alias.name}").body[0] for alias in node.names if alias.asname]

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.stmt) and vars(node).get("body") == []:
            vars(node)["body"] = [ast.Pass()]
        return node


def _read_modules(directory: Traversable, package: str) -> Iterator[tuple[str, str]]:
    """Yield the name and source of each module below `directory`. The root __init__.py only re-exports names."""
    for entry in directory.iterdir():
        if entry.is_dir():
            yield from _read_modules(entry, f"{package}.{entry.name}")
        elif entry.name.endswith(".py"):
            name = f"{package}.{entry.name.removesuffix('.py')}".removesuffix(".__init__")
            if name != CHECKS_PACKAGE:
                yield name, entry.read_text("utf-8")


def _is_internal_import(node: ast.ImportFrom) -> bool:
    return bool(node.level) or (node.module or "").partition(".")[0] == "grader"


def _find_dependencies(module_name: str, tree: ast.Module, sources: dict[str, str]) -> set[str]:
    """Return the bundled modules that `tree` imports at top level, and reject constructs that bundling would break."""
    dependencies = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and _is_internal_import(node):
            is_supported = node.module in sources and all(f"{node.module}.{a.name}" not in sources for a in node.names)
            if node in tree.body:
                dependencies.add(node.module or "")
        elif isinstance(node, ast.Import):
            is_supported = all(alias.name.partition(".")[0] != "grader" for alias in node.names)
        else:
            continue
        if not is_supported:
            raise GraderError(
                f"Cannot bundle `{ast.unparse(node)}` in {module_name}: the checker can import the grader only with "
                f"`from {CHECKS_PACKAGE}.<module> import <name>`."
            )
    return dependencies


def _find_defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def _find_used_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _merge_imports(imports: list[ast.Import | ast.ImportFrom], used_names: set[str]) -> list[str]:
    """Return one import statement for each module, limited to `used_names`."""
    aliases_by_prefix: dict[str, set[str]] = {}
    for node in imports:
        prefix = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
        for alias in node.names:
            if (alias.asname or alias.name.partition(".")[0]) in used_names:
                aliases_by_prefix.setdefault(prefix, set()).add(ast.unparse(alias))
    return [f"{prefix} {', '.join(sorted(aliases))}" for prefix, aliases in sorted(aliases_by_prefix.items())]


def _unparse_node(node: ast.AST) -> str:
    """Return the source of `node` without blank lines."""
    return "\n".join(filter(None, ast.unparse(node).split("\n")))
