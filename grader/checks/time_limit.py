"""Stop an endless loop in a student's own check, on any operating system."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

POLL_INTERVAL_SECONDS = 0.2


class TimeLimitError(BaseException):
    """Raised in code that exceeds its time limit. `except Exception` in an answer does not catch this."""


@contextmanager
def limit_cpu_time(seconds: float) -> Iterator[None]:
    """Raise TimeLimitError in the current thread once the block has computed for `seconds`.

    Time at a debugger's prompt does not count, and time on several cores counts once. A watchdog thread raises the
    exception, because Windows has no timer signal.
    """
    thread_id, finished = threading.get_ident(), threading.Event()
    wall_start, cpu_start = time.monotonic(), time.process_time()

    def interrupt_after_limit() -> None:
        while not finished.wait(POLL_INTERVAL_SECONDS):
            if min(time.monotonic() - wall_start, time.process_time() - cpu_start) > seconds:
                import ctypes

                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(TimeLimitError))

    with suppress(RuntimeError):  # Python in a browser has no threads
        threading.Thread(target=interrupt_after_limit, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
