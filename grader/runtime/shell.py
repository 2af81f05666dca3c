"""A real IPython shell for sandbox processes. It knows nothing of lessons or of nbgrader.

Importing this module creates the shell, which takes a large fraction of a second. So the fork server imports it only
on request, and each process that needs the shell calls `activate_shell`. Other processes see no trace of it.
"""

import asyncio  # noqa: F401  # preloaded for top-level await
import builtins
import json
import os
import subprocess
import sys
import tempfile
import traceback
from types import ModuleType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from traitlets.config import Config

from grader.runtime.cell_outputs import OutputCollector, OutputStream
from grader.runtime.interrupts import set_interruptible
from grader.runtime.magics import INSTALLER_COMMAND, INSTALLERS

MAX_ERROR_CHARACTERS = 10_000  # of the message, and of each traceback entry
MAX_FRAME_COUNT = 20  # of a traceback

_INLINE_BACKEND = "module://matplotlib_inline.backend_inline"

_collector = OutputCollector()


class _DisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: dict[str, Any] | None = None) -> None:
        _collector.add_display("execute_result", format_dict, md_dict or {}, execution_count=self.prompt_count)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _DisplayPublisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], metadata: dict[str, Any] | None = None, *args: Any, **kwargs: Any) -> None:
        _collector.add_display("display_data", data, metadata or {})

    def clear_output(self, wait: bool = False) -> None:
        _collector.clear(wait)


class SandboxShell(InteractiveShell):
    """A shell that needs no terminal, GUI or profile directory, and installs no package."""

    def system(self, command: str) -> None:
        """Run `!command`. IPython's own implementation needs a pseudo-terminal."""
        self.user_ns["_exit_code"] = 0
        if not INSTALLER_COMMAND.search(command):
            command = self.var_expand(command, depth=1)
            process = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            sys.stdout.write(process.stdout.decode(errors="replace"))
            self.user_ns["_exit_code"] = process.returncode

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str | None, str | None]:
        """Use the inline backend, whichever one `%matplotlib` names."""
        backend: tuple[str | None, str | None] = super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]
        # pyplot's hook draws each figure after a cell, and the inline backend then draws it again to display it.
        sys.modules["matplotlib.pyplot"].uninstall_repl_displayhook()
        return backend

    def ask_exit(self) -> None:
        pass

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: `run_cell` reports the error, at a small fraction of the cost of IPython's formatting."""

    showsyntaxerror = showindentationerror = showtraceback

    def _format_exception_for_storage(self, exception: BaseException, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}


def _create_shell() -> SandboxShell:
    main_module = sys.modules["__main__"]
    with tempfile.TemporaryDirectory() as directory:
        shell = SandboxShell(
            ipython_dir=directory,
            config=Config(HistoryManager={"enabled": False}, InteractiveShell={"colors": "nocolor"}),
            displayhook_class=_DisplayHook,
            display_pub_class=_DisplayPublisher,
        )
    shell.db = {}  # it was in the profile directory
    for installer in INSTALLERS:
        shell.register_magic_function(lambda line: None, "line", installer)
    for name in "cd", "time":  # IPython imports each group of magics on first use
        shell.find_line_magic(name)
    shell.run_cell("'fill the caches'", store_history=False)
    _collector.clear()
    sys.modules["__main__"] = main_module
    del vars(builtins)["__IPYTHON__"], vars(builtins)["display"]
    return shell


SHELL = _create_shell()


def activate_shell(module: ModuleType) -> SandboxShell:
    """Make the shell the current one, with `module` as its user namespace and as `__main__`."""
    SandboxShell._instance = InteractiveShell._instance = SHELL  # type: ignore[assignment]
    SHELL.init_create_namespaces(module, None)
    SHELL.init_user_ns()
    SHELL.init_sys_modules()
    vars(builtins).update(__IPYTHON__=True, display=display, get_ipython=SHELL.get_ipython)
    return SHELL


def start_notebook() -> None:
    """Prepare this process for `run_cell`, as a Jupyter kernel would be."""
    activate_shell(ModuleType("__main__"))
    sys.stdout, sys.stderr = OutputStream(_collector, "stdout"), OutputStream(_collector, "stderr")
    sys.path.insert(0, "")
    sys.argv = ["ipykernel_launcher.py"]
    os.environ["MPLBACKEND"] = _INLINE_BACKEND
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.rcParams["backend"] = _INLINE_BACKEND
        if "matplotlib_inline.backend_inline" in sys.modules:  # it configures itself only while it is imported
            SHELL.enable_matplotlib()


def run_cell(code: str) -> bytes:
    """Run one cell, and return its nbformat outputs as JSON. The last output is an error if the cell failed."""
    try:
        with set_interruptible(True):
            result = SHELL.run_cell(code, store_history=True)
        error = result.error_before_exec if result.error_in_exec is None else result.error_in_exec
    except KeyboardInterrupt as interrupt:  # it arrived outside the cell's own code, such as while drawing a figure
        error = interrupt
    outputs = _collector.take_outputs() + ([] if error is None else [_build_error_output(error)])
    return json.dumps(outputs, ensure_ascii=False).encode(errors="replace")


def _build_error_output(error: BaseException) -> dict[str, Any]:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is not SHELL.user_global_ns:  # skip IPython's own frames
        frames = frames.tb_next
    try:
        message = str(error)[:MAX_ERROR_CHARACTERS]
    except Exception:
        message = ""
    name = type(error).__name__[:100]
    entries = [entry.rstrip()[:MAX_ERROR_CHARACTERS] for entry in traceback.format_tb(frames, -MAX_FRAME_COUNT)]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": [*entries, f"{name}: {message}"]}
