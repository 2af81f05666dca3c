"""Time limits for a submission's top-level statements."""

from typing import NamedTuple

from grader.sandbox.resource_monitor import ResourceMonitor
from grader.sandbox.termination import Termination

# Needed and unneeded statements have separate totals, in multiples of one test's CPU limit.
REDUCED_LIMIT_THRESHOLD = 2  # beyond this total, each statement gets REDUCED_LIMIT_FRACTION of the limit
SKIP_THRESHOLD = 4  # beyond this total, statements are skipped
REDUCED_LIMIT_FRACTION = 0.1
SLOW_STATEMENT_SECONDS = 0.2


class TerminatedStatement(NamedTuple):
    termination: Termination
    is_needed: bool


class LoadBudget:
    """It outlives the processes of a submission: a statement that hangs or crashes once is never run again."""

    def __init__(self, cpu_limit_seconds: float) -> None:
        self.terminated_statements: dict[str, TerminatedStatement] = {}  # by location
        self.slow_locations: set[str] = set()  # of unneeded statements that finished
        self.skips_slow_statements = False
        self._cpu_limit_seconds = cpu_limit_seconds
        self._skipped_locations: set[str] = set()
        self._total_seconds: dict[bool, float] | None = None  # by is_needed; None between loads
        self._current: tuple[str, bool] | None = None  # location and is_needed

    def start_load(self) -> None:
        self._total_seconds, self._current = {False: 0.0, True: 0.0}, None

    def finish_load(self) -> None:
        self._total_seconds = None

    def start_statement(self, monitor: ResourceMonitor, location: str, is_needed: bool, idle_timeout: float) -> bool:
        """Return whether the statement at `location` may run and, if so, start its time budget."""
        self.finish_statement(monitor)
        if location in self._skipped_locations or (self.skips_slow_statements and location in self.slow_locations):
            return False
        if self._total_seconds is None:  # an answer imports a module, within its test's budget
            return True
        limit_count = self._total_seconds[is_needed] / self._cpu_limit_seconds
        if limit_count >= SKIP_THRESHOLD:
            self._skipped_locations.add(location)
            return False
        is_reduced = limit_count >= REDUCED_LIMIT_THRESHOLD
        limit = self._cpu_limit_seconds * (REDUCED_LIMIT_FRACTION if is_reduced else 1)
        monitor.reset_time_budget(limit, idle_timeout if is_needed and not is_reduced else limit, interrupt=True)
        self._current = location, is_needed
        return True

    def finish_statement(self, monitor: ResourceMonitor, termination: Termination | None = None) -> bool:
        """Account for the running statement, and return False if there is none. `termination` ended its process."""
        if self._current is None or self._total_seconds is None:
            return False
        (location, is_needed), self._current = self._current, None
        used_seconds = monitor.used_seconds
        if termination := termination or monitor.interruption:
            self.terminated_statements[location] = TerminatedStatement(termination, is_needed)
            self._skipped_locations.add(location)
            used_seconds = max(used_seconds, self._cpu_limit_seconds * REDUCED_LIMIT_FRACTION)  # bounds the restarts
        elif used_seconds > SLOW_STATEMENT_SECONDS and not is_needed:
            self.slow_locations.add(location)
        self._total_seconds[is_needed] += used_seconds
        return True
