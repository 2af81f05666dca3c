"""Isolation on macOS: a fresh interpreter under a deny-by-default Seatbelt profile."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.isolation.launch import ForkServerConfig
from grader.isolation.paths import find_readable_paths

_SYSTEM_PATHS = ["/System/Library", "/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld", "/usr/share"]
_HOMEBREW_PATHS = ["/opt/homebrew/Cellar", "/opt/homebrew/opt", "/usr/local/Cellar", "/usr/local/opt"]


def build_seatbelt_command(config: ForkServerConfig, base_directory: Path, scratch_directory: Path) -> list[str]:
    """Return the prefix that confines a command. Call it in the fork server, whose own packages become readable."""
    roots, hidden = find_readable_paths(
        config.library_names,
        config.isolation.hidden_paths,
        [*config.readable_paths, str(base_directory), *_SYSTEM_PATHS, *_HOMEBREW_PATHS],
    )
    grader = Path(__file__).resolve().parents[1]
    python = [Path(sys.executable), Path(sys.executable).resolve(), Path(sys.prefix, "pyvenv.cfg")]
    python += [Path(sys.base_prefix).resolve() / name for name in ("Python", "Resources")]
    rules = [  # of two rules that match, the later one applies
        "(version 1)",
        "(deny default)",
        '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu."))',
        '(allow sysctl-read (sysctl-name-prefix "kern.os") (sysctl-name "kern.version" "kern.hostname"))',
        "(allow file-read-metadata)",
        '(allow ipc-posix-sem (ipc-posix-name-prefix "/mp-"))',  # the locks of multiprocessing's ThreadPool
        f"(allow process-exec {_format_paths('subpath', python)})",
        f"(allow file-read* file-map-executable {_format_paths('subpath', [*roots, *python])})",
        *(f"(deny file-read-data {_format_paths('subpath', [path])})" for path in hidden),
        f"(allow file-read* {_format_paths('subpath', _find_imported_packages())})",
        f"(allow file-read* {_format_paths('literal', [Path('/'), grader.parent, grader, *grader.glob('*.py')])})",
        f"(allow file-read* file-write-data {_format_paths('literal', [Path('/dev/null')])})",
        f"(allow file-write-data file-write-create file-write-unlink {_format_paths('subpath', [scratch_directory])})",
    ]
    return ["sandbox-exec", "-p", "\n".join(rules)]


def _find_imported_packages() -> list[Path]:
    """Return the directories of the grader's subpackages that this process has imported."""
    modules = [module for name, module in sys.modules.items() if name.startswith("grader.")]
    return sorted(Path(directory).resolve() for module in modules for directory in getattr(module, "__path__", []))


def _format_paths(filter_name: str, paths: Iterable[Path]) -> str:
    return " ".join(f"({filter_name} {json.dumps(str(path), ensure_ascii=False)})" for path in paths)
