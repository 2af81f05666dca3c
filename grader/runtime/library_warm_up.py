"""Importing this module in the fork server fills the caches of the libraries that it has already imported.

Each confined process would otherwise fill them for itself. The data is made up, and no global setting changes.
"""

import io
import sys


def _warm_up_matplotlib() -> None:
    import IPython.core.magics.execution  # noqa: F401  # the shell loads it to enable the inline backend
    from matplotlib.backends.registry import backend_registry
    from matplotlib.figure import Figure

    backend_registry.list_all()  # type: ignore[no-untyped-call]  # reads the entry points of every installed package
    axes = (figure := Figure()).subplots()
    axes.plot([0, 1], label="$x$")
    axes.scatter([0], [1])
    axes.set(title="title", xlabel="x")
    axes.legend()
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")


if "matplotlib.pyplot" in sys.modules:
    _warm_up_matplotlib()
