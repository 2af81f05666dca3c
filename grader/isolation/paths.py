"""The paths that a confined process may read."""

import importlib.util
import site
import sys
import sysconfig
import zoneinfo
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

_SYSTEM_PATHS = [
    *("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/etc/localtime", *zoneinfo.TZPATH),
    *("/dev/urandom", "/dev/random", "/dev/zero", "/sys/devices/system/cpu"),
]


class ReadablePaths(NamedTuple):
    roots: list[Path]
    hidden: list[Path]  # the exceptions below `roots`


def find_readable_paths(
    packages: Collection[str] = (), hidden_paths: Collection[str] = (), extra_paths: Collection[str] = ()
) -> ReadablePaths:
    """Return the locations of Python, `packages` and `extra_paths`, except `hidden_paths` and installed graders."""
    specs = [importlib.util.find_spec(name) for name in ["numpy", *packages]]
    package_roots = {
        Path(spec.origin).parents[bool(spec.submodule_search_locations)]
        for spec in specs
        if spec and spec.origin and spec.has_location
    }
    python_roots = {Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "lib")}
    candidates = {*package_roots, *python_roots, *map(Path, [*_SYSTEM_PATHS, *extra_paths])}
    roots = {root.resolve() for root in candidates if root.exists()}
    # Every installed copy of the grader contains a course, whichever Python it belongs to.
    site_directories = {*package_roots, *map(Path, site.getsitepackages())}
    site_directories.update(match for root in roots for match in root.glob("python3*/*-packages"))
    installed_graders = [directory / "grader" for directory in site_directories]
    hidden = {path.resolve() for path in [*map(Path, hidden_paths), *installed_graders]}
    return ReadablePaths(
        sorted(roots), sorted(path for path in hidden if path.exists() and not roots.isdisjoint([path, *path.parents]))
    )


def expand_allowed_paths(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Yield paths that together cover `path` without `hidden`. Landlock has no deny rules."""
    if path in hidden:
        return
    if not any(path in hidden_path.parents for hidden_path in hidden):
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():  # access through a symbolic link is checked at its target
            yield from expand_allowed_paths(child, hidden)
