"""Why a confined process ended, as data. `grader.diagnosis.terminations` turns it into a status and a message."""

from enum import Enum, auto
from typing import NamedTuple

from grader.exceptions import UnreadableFileError


class TerminationCause(Enum):
    """The comments give the meaning of `Termination.value`."""

    CPU_LIMIT = auto()  # the limit in seconds
    IDLE_TIMEOUT = auto()
    MEMORY_LIMIT = auto()  # the limit in megabytes
    THREAD_LIMIT = auto()
    PROCESS_LIMIT = auto()
    DISK_QUOTA = auto()  # the limit in bytes
    FILE_QUOTA = auto()  # the limit on the number of files
    REPLY_TOO_LARGE = auto()  # the limit in bytes

    EXITED = auto()  # the exit status
    SIGNALED = auto()  # the signal number
    DISCONNECTED = auto()
    PROTOCOL_ERROR = auto()

    KILLED_EXTERNALLY = auto()
    MACHINE_OVERLOADED = auto()
    TEST_ERROR = auto()  # a hidden test raised an exception of its own


class Termination(NamedTuple):
    cause: TerminationCause
    value: float = 0
    memory_fraction: float = 0  # for CPU_LIMIT: peak memory usage relative to its limit
    had_background_tasks: bool = False  # for CPU_LIMIT: other threads or child processes were alive
    detail: str = ""  # for TEST_ERROR: the test and its exception

    @property
    def is_grader_error(self) -> bool:
        return self.cause in _GRADER_ERROR_CAUSES

    @property
    def is_caused_by_last_call(self) -> bool:
        """Whether state left by an earlier call can be ruled out, so that a retry in a new process is pointless."""
        if self.cause is TerminationCause.CPU_LIMIT:
            return not self.had_background_tasks
        return self.cause in (TerminationCause.IDLE_TIMEOUT, TerminationCause.MACHINE_OVERLOADED)


_GRADER_ERROR_CAUSES = {
    TerminationCause.KILLED_EXTERNALLY,
    TerminationCause.MACHINE_OVERLOADED,
    TerminationCause.TEST_ERROR,
}


class ProcessTerminatedError(BaseException):
    """The process crashed or exceeded a limit. It is no Exception, so that a hidden test cannot catch it."""

    def __init__(self, termination: Termination) -> None:
        super().__init__(termination)
        self.termination = termination


class UnloadableProgramError(UnreadableFileError):
    """Loading a submission ends the process, whichever statements are skipped."""

    def __init__(self, termination: Termination) -> None:
        super().__init__("it cannot be loaded")
        self.termination = termination
