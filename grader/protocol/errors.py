"""Find the local exception class for an exception that the other side of the sandbox boundary reported by name."""

import builtins
import sys
from collections.abc import Iterator
from functools import lru_cache


@lru_cache(maxsize=256)
def find_error_type(names: tuple[str, ...], packages: tuple[str, ...] = ("numpy",)) -> type[Exception]:
    """Return the class for an exception whose class and bases have `names`.

    It is the real class if that is loaded and belongs to `packages` or the standard library. Otherwise it is a new
    class, and the same one for the same `names`.
    """
    if not names:
        return Exception
    candidates = [getattr(builtins, names[0])] if names[0] in vars(builtins) else _list_subclasses(Exception)
    for candidate in candidates:
        if isinstance(candidate, type) and issubclass(candidate, Exception) and candidate.__name__ == names[0]:
            package = candidate.__module__.partition(".")[0]
            is_same_class = package == "builtins" or names == tuple(base.__name__ for base in candidate.__mro__)
            is_allowed = package in packages or package in sys.stdlib_module_names
            if is_same_class and is_allowed and not issubclass(candidate, BaseExceptionGroup):
                return candidate
    return type(names[0], (find_error_type(names[1:], packages),), {})


def build_error(error_type: type[Exception], message: str, *mixins: type) -> Exception:
    """Return an instance of `error_type` and `mixins`, whatever arguments the constructor of `error_type` takes."""
    methods = {"__init__": Exception.__init__, "__str__": Exception.__str__}
    error: Exception = type(error_type.__name__, (*mixins, error_type), methods)(message)
    return error


def _list_subclasses(base: type) -> Iterator[type]:
    subclasses: list[type] = type.__subclasses__(base)
    for subclass in subclasses:
        yield subclass
        yield from _list_subclasses(subclass)
