"""Group a submission's top-level statements into answers, and fingerprint each answer."""

import ast
import textwrap
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from grader.models.source import Span
from grader.protocol.messages import FingerprintRequest
from grader.runtime.fingerprinting.dead_code import find_modified_names, find_names, list_nodes, remove_dead_code
from grader.runtime.fingerprinting.features import HELPER_LABEL, extract_features
from grader.runtime.statements import split_statements


class _Statement:
    """A top-level statement. It is cached by its text, so that a class's identical code is hashed once."""

    def __init__(self, node: ast.stmt) -> None:
        self.node = node
        self._features: dict[tuple[str, ...], set[int]] = {}

    @cached_property
    def modified_names(self) -> set[str]:
        is_definition = isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        nodes = [self.node] if is_definition else list_nodes(self.node)
        return {name for node in nodes if isinstance(node, ast.stmt) for name in find_modified_names(node)}

    @cached_property
    def referenced_names(self) -> list[str]:
        """The global names that the live code of this statement mentions."""
        if not isinstance(self.node, ast.FunctionDef):
            return sorted(find_names(self.node))
        nodes = [node for statement in remove_dead_code(self.node) for node in list_nodes(statement)]
        local_names = {node.arg for node in list_nodes(self.node.args) if isinstance(node, ast.arg)}
        local_names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return sorted({node.id for node in nodes if isinstance(node, ast.Name)} - local_names)

    def get_features(self, labels: dict[str, str]) -> set[int]:
        key = tuple(labels.get(name, name) for name in self.referenced_names)
        if key not in self._features:
            self._features[key] = extract_features(self.node, lambda name: labels.get(name, name))
        return self._features[key]


class Fingerprinter:
    """Fingerprints submissions to one assignment."""

    def __init__(self, handout: Sequence[str], exercises: Collection[str]) -> None:
        """Without `exercises`, as for an nbgrader notebook, each name that the `handout` cells mention is one."""
        nodes = [statement.node for _, statement in _parse_cells(handout)]
        names = {name for node in nodes for name in find_names(node) | find_modified_names(node)}
        self._exercises = set(exercises or names)
        self._handout_features = {name: features for name, features, _ in self._extract_answers(handout)}

    def fingerprint(self, cells: Sequence[str]) -> dict[str, tuple[bytes, list[Span]]]:
        """Return the packed features and the location of each answer that adds something to the handout."""
        return {
            name: (array("q", sorted(own_features)).tobytes(), spans)
            for name, features, spans in self._extract_answers(cells)
            if (own_features := features.difference(self._handout_features.get(name, ())))
        }

    def _extract_answers(self, cells: Sequence[str]) -> Iterator[tuple[str, set[int], list[Span]]]:
        """An answer is the statements that define an exercise, and those that define the helpers that it uses."""
        statements = list(_parse_cells(cells))
        labels = dict(_find_import_aliases(statement.node for _, statement in statements))
        definitions: dict[str, list[tuple[Span, _Statement]]] = defaultdict(list)
        for span, statement in statements:
            for name in statement.modified_names - labels.keys():
                if isinstance(statement.node, ast.FunctionDef | ast.ClassDef):
                    definitions[name].clear()  # the earlier definition is dead
                definitions[name].append((span, statement))
        helper_names = definitions.keys() - self._exercises
        labels |= dict.fromkeys(helper_names, HELPER_LABEL)
        for exercise in sorted(definitions.keys() & self._exercises):
            reached, features, spans = [exercise], set(), set()
            unreached = set(helper_names)
            for name in reached:
                for span, statement in definitions[name]:
                    features |= statement.get_features(labels)
                    spans.add(span)
                    reached += unreached.intersection(statement.referenced_names)
                    unreached.difference_update(statement.referenced_names)
            yield exercise, features, sorted(spans)


def fingerprint_cells(request: FingerprintRequest) -> dict[str, tuple[bytes, list[Span]]] | None:
    """Return the fingerprint of each answer, or None if the code is too deeply nested or has too many errors."""
    try:
        return _get_fingerprinter(request.handout, request.exercises).fingerprint(request.cells)
    except RecursionError, MemoryError, SyntaxError:
        return None


_get_fingerprinter = cache(Fingerprinter)


def _find_import_aliases(nodes: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.asname, alias.name) for alias in node.names if alias.asname)


def _parse_cells(cells: Sequence[str]) -> Iterator[tuple[Span, _Statement]]:
    """Yield each top-level statement that is valid Python, with its location."""
    for index, text in enumerate(cells):
        lines = text.split("\n")
        for offset, found in split_statements(text):
            first_line, last_line = offset + found.first_line, offset + found.last_line
            for statement in _parse_lines("\n".join(lines[first_line - 1 : last_line])):
                yield (index, first_line, last_line), statement


@lru_cache(maxsize=4096)
def _parse_lines(text: str) -> list[_Statement]:
    try:
        # Unlike textwrap.dedent, an enclosing block also works around a multi-line string that is indented less.
        [block] = ast.parse(f"if True:\n{text if text[:1].isspace() else textwrap.indent(text, ' ')}").body
    except SyntaxError, ValueError:
        return []
    assert isinstance(block, ast.If)
    return [_Statement(node) for node in block.body]
