"""The status and the message for a confined process that crashed or exceeded a limit."""

import signal

from grader.isolation.limits import MAX_PROCESS_COUNT, MAX_THREAD_COUNT
from grader.models.results import ExerciseStatus
from grader.sandbox.termination import Termination, TerminationCause

# Where page faults are slow, code that fills the memory exceeds the CPU limit first.
_NOTABLE_MEMORY_FRACTION = 0.05
_CRASH_CAUSES = {
    TerminationCause.EXITED,
    TerminationCause.SIGNALED,
    TerminationCause.DISCONNECTED,
    TerminationCause.PROTOCOL_ERROR,
}


def get_termination_status(termination: Termination) -> ExerciseStatus:
    if termination.is_grader_error:
        return "grader_error"
    return "crashed" if termination.cause in _CRASH_CAUSES else "over_limit"


def describe_termination(termination: Termination) -> str:
    """Return one or two sentences about `termination`, in which "it" is the student's code."""
    value = termination.value
    match termination.cause:
        case TerminationCause.CPU_LIMIT:
            is_filling_memory = termination.memory_fraction > _NOTABLE_MEMORY_FRACTION
            hint = "It was also heading for the memory limit." if is_filling_memory else "Is there an endless loop?"
            return f"It hit the time limit of {value:g} s of processor time. {hint}"
        case TerminationCause.IDLE_TIMEOUT:
            return "It hit the time limit while sleeping or waiting."
        case TerminationCause.MEMORY_LIMIT:
            return f"It needs more than the memory limit, {value:.0f} MB."
        case TerminationCause.THREAD_LIMIT:
            return f"It hit the limit of {MAX_THREAD_COUNT} threads."
        case TerminationCause.PROCESS_LIMIT:
            return f"It hit the limit of {MAX_PROCESS_COUNT} child processes."
        case TerminationCause.DISK_QUOTA:
            return f"It hit the limit of {value / 10**6:g} MB on disk."
        case TerminationCause.FILE_QUOTA:
            return f"It hit the limit of {value:.0f} files on disk."
        case TerminationCause.REPLY_TOO_LARGE:
            return f"It sent the grader more than {value / 10**6:g} MB at once."
        case TerminationCause.EXITED:
            return f"It ended the Python process (exit status {value:.0f})."
        case TerminationCause.SIGNALED:
            return f"It crashed the Python process ({signal.strsignal(int(value))})."
        case TerminationCause.DISCONNECTED:
            return "It closed its connection to the grader."
        case TerminationCause.PROTOCOL_ERROR:
            return "It sent the grader something that is not a result."
        case TerminationCause.KILLED_EXTERNALLY:
            return "Something outside the grader killed the process."
        case TerminationCause.MACHINE_OVERLOADED:
            return "The machine was too busy to run this answer."
        case TerminationCause.TEST_ERROR:
            return termination.detail
