"""The grader sends SIGINT to code that exceeds its time limit. It must never disturb the exchange of messages."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_is_enabled = False


def install_interrupt_handler() -> None:
    signal.signal(signal.SIGINT, _handle_signal)


@contextmanager
def set_interruptible(is_enabled: bool) -> Iterator[None]:
    """Within the block, SIGINT raises KeyboardInterrupt if `is_enabled`, and is ignored otherwise."""
    global _is_enabled
    was_enabled = _is_enabled
    try:
        _is_enabled = is_enabled
        yield
    finally:
        _is_enabled = was_enabled


def _handle_signal(signal_number: int, frame: object) -> None:
    if _is_enabled:
        raise KeyboardInterrupt
