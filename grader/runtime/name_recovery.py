"""Find the definitions that Python's own reading of a submission loses, such as `np` after `np = n * p`."""

import builtins
from types import LazyImportType, ModuleType
from typing import Any, NamedTuple

from grader.protocol.messages import RecoveredName
from grader.runtime.name_usage import NameUsage


class _Binding(NamedTuple):
    value: Any
    location: str  # of the statement that bound it


class NameHistory:
    """The values that one module's global names have had."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._latest: dict[str, _Binding] = {}
        self._definitions: dict[str, _Binding] = {}  # the latest function, class or module

    def record_bindings(self, names: set[str], location: str) -> None:
        for name in names & self._namespace.keys():
            value = self._namespace[name]
            if name not in self._latest or self._latest[name].value is not value:
                self._latest[name] = _Binding(value, location)
                if _is_callable(value) or isinstance(value, ModuleType):
                    self._definitions[name] = self._latest[name]

    def restore_names(self, usage: NameUsage) -> list[RecoveredName]:
        """Restore the deleted and overwritten names that code with this `usage` would fail on."""
        restored = []
        for name in sorted(usage.uses & self._latest.keys()):
            latest = self._latest[name]
            if name not in self._namespace and not hasattr(builtins, name):
                self._namespace[name] = latest.value
                restored.append(RecoveredName(name, latest.location, was_overwritten=False))
            elif (
                self._namespace.get(name) is latest.value and (value := self._find_replacement(name, usage)) is not None
            ):
                self._namespace[name] = value
                restored.append(RecoveredName(name, latest.location, was_overwritten=True))
        return restored

    def _find_replacement(self, name: str, usage: NameUsage) -> Any:
        """Return the earlier value of `name` if `usage` can work with that but not with the current one."""
        value, definition = self._namespace.get(name), self._definitions.get(name)
        if name in usage.calls and not _is_callable(value):
            return definition.value if definition else getattr(builtins, name, None)
        if definition and not _is_module(value):
            attributes = {attribute for owner, attribute in usage.attributes if owner == name}
            if any(not _has_attribute(value, a) and _has_attribute(definition.value, a) for a in attributes):
                return definition.value
        return None


def _is_callable(value: Any) -> bool:
    return callable(value) or isinstance(value, LazyImportType)


def _is_module(value: Any) -> bool:
    return isinstance(value, ModuleType | LazyImportType)


def _has_attribute(value: Any, attribute: str) -> bool:
    try:
        return isinstance(value, LazyImportType) or hasattr(value, attribute)
    except Exception:  # a student's __getattr__
        return True
