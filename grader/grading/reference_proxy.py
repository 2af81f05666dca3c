"""The reference answers in a sandbox process of their own, as substitutes for a student's incorrect answers."""

import copy
import inspect
from collections.abc import Callable
from functools import cache
from inspect import Parameter
from operator import itemgetter
from typing import Any

import numpy as np
from cachetools import LRUCache

from grader.checks.values import as_array
from grader.hidden_tests.reference import Reference
from grader.protocol import codec
from grader.protocol.messages import Substitution
from grader.sandbox.remote_program import RemoteProgram

CALL_CACHE_BYTES = 20_000_000


class ReferenceProxy:
    def __init__(self, program: RemoteProgram, reference: Reference) -> None:
        self.program, self._reference = program, reference
        # Equal substitutions spare a program a reload.
        self._get_function, self._get_reader = cache(self._build_function), cache(self._build_reader)
        # Encoded call -> (value, size in bytes). Answers pass on the same hidden inputs, so most calls repeat.
        self._call_cache = LRUCache[bytes, tuple[Any, int]](CALL_CACHE_BYTES, getsizeof=itemgetter(1))

    def get_substitutions(
        self, name: str, convert_arguments: bool = False, match_container: bool = False
    ) -> dict[str, Substitution]:
        """Return what replaces the exercise `name`, by each name that it binds.

        The flags select the more lenient form of substitution: for a variable, the student's later changes are kept.
        """
        spec = self._reference.specs[name]
        if not spec.is_variable:
            return {name: Substitution(self._get_function(name, convert_arguments), match_container)}
        return {
            variable: Substitution(self._get_reader(variable), is_variable=True, keeps_changes=convert_arguments)
            for variable in spec.variables or (name,)
        }

    def _build_reader(self, variable: str) -> Callable[[], Any]:
        """Return a function that returns the reference's value of `variable`."""
        data: list[Any] = []

        def read_value() -> Any:
            if not data:
                value = self.program.read_answer(variable)
                if not codec.encode_data(value):
                    return copy.deepcopy(value)  # the student's code may call a method that changes the object
                data.append(value)
            return data[0]

        return read_value

    def _build_function(self, name: str, convert_arguments: bool = False) -> Callable[..., Any]:
        """Return a function that calls the reference. With `convert_arguments`, arrays may come in any container."""
        parameters = inspect.signature(self._reference.program.get_answer(name)).parameters
        kinds = [parameter.kind for parameter in parameters.values()]
        is_variadic = Parameter.VAR_POSITIONAL in kinds or Parameter.VAR_KEYWORD in kinds
        example = self._reference.specs[name].examples[0]
        examples = dict(zip(parameters, example.args, strict=False), **example.kwargs) if convert_arguments else {}

        def call_reference(*args: Any, **kwargs: Any) -> Any:
            if is_variadic:
                return self._call_cached(name, args, kwargs)
            # Drop the parameters that the student added, such as a tolerance.
            positional = zip(parameters, args[: len(kinds) - kinds.count(Parameter.KEYWORD_ONLY)], strict=False)
            return self._call_cached(
                name,
                tuple(_convert_argument(value, examples.get(key)) for key, value in positional),
                {key: _convert_argument(kwargs[key], examples.get(key)) for key in parameters if key in kwargs},
            )

        return call_reference

    def _call_cached(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        key = codec.encode_data((name, args, kwargs))
        if entry := self._call_cache.get(key):
            return entry[0]
        value = self.program.read_answer(name)(*args, **kwargs)
        if key and (encoded := codec.encode_data(value)) and (size := len(key) + len(encoded)) <= CALL_CACHE_BYTES:
            self._call_cache[key] = value, size
        return value


def _convert_argument(value: Any, example: Any) -> Any:
    """Convert a list, row or column to an array with the dimensions of `example`."""
    if not isinstance(example, np.ndarray) or (array := as_array(value)) is None:
        return value
    return array.ravel() if example.ndim == 1 and array.ndim == 2 and 1 in array.shape else array
