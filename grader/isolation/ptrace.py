"""The few ptrace requests with which the fork server follows its descendants on Linux."""

import ctypes
import os
import signal
import struct
import sys
from enum import IntEnum


class TraceEvent(IntEnum):
    """Why a traced task is stopped."""

    SIGNAL = 0
    FORK = 1
    VFORK = 2
    CLONE = 3
    SECCOMP = 7  # at a system call that the seccomp filter refers to the tracer
    STOP = 128  # at its first instruction, or after a stop signal


_POKEUSER, _CONT, _GETEVENTMSG, _SETREGSET, _SEIZE, _GET_SYSCALL_INFO = 6, 7, 0x4201, 0x4205, 0x4206, 0x420E
_OPTION_EXITKILL = 1 << 20
_TRACED_EVENTS = TraceEvent.FORK, TraceEvent.VFORK, TraceEvent.CLONE, TraceEvent.SECCOMP
_SYSCALL_INFO = struct.Struct("32x6q")  # the arguments in `struct ptrace_syscall_info`
_X86_64_RESULT_OFFSET, _X86_64_SYSCALL_NUMBER_OFFSET = 80, 120  # in `struct user`
_NT_PRSTATUS, _NT_ARM_SYSTEM_CALL = 1, 0x404

_libc = ctypes.CDLL(None, use_errno=True)


def is_tracing_available() -> bool:
    """Return whether this process may trace its children. Yama, a container or a debugger can forbid it."""
    if sys.platform != "linux" or os.uname().machine not in ("x86_64", "aarch64"):
        return False
    read_end, write_end = os.pipe()
    if not (pid := os.fork()):
        os.close(write_end)
        os.read(read_end, 1)
        os._exit(0)
    try:
        attach_process(pid)
        os.kill(pid, signal.SIGSTOP)
        os.waitpid(pid, 0)
        read_syscall_arguments(pid)  # emulated kernels may lack this request
        return True
    except OSError:
        return False
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(read_end)
        os.close(write_end)


def attach_process(pid: int) -> None:
    """Trace `pid` and all its future descendants. The kernel kills them if the calling process dies."""
    _call_ptrace(_SEIZE, pid, 0, _OPTION_EXITKILL | sum(1 << event for event in _TRACED_EVENTS))


def resume_task(task_id: int, signal_number: int = 0) -> None:
    _call_ptrace(_CONT, task_id, 0, signal_number)


def read_new_task_id(task_id: int) -> int:
    """Return the id of the task that `task_id` created, at a FORK, VFORK or CLONE event."""
    message = ctypes.c_ulong()
    _call_ptrace(_GETEVENTMSG, task_id, 0, ctypes.addressof(message))
    return message.value


def read_syscall_arguments(task_id: int) -> list[int]:
    """Return the arguments at a SECCOMP event, truncated to C `int` as the kernel truncates pids and signals."""
    buffer = ctypes.create_string_buffer(_SYSCALL_INFO.size)
    _call_ptrace(_GET_SYSCALL_INFO, task_id, _SYSCALL_INFO.size, ctypes.addressof(buffer))
    return [ctypes.c_int(argument).value for argument in _SYSCALL_INFO.unpack(buffer.raw)]


def refuse_syscall(task_id: int, error_number: int) -> None:
    """Skip the system call at a SECCOMP event, and make it fail with `error_number`."""
    if os.uname().machine == "x86_64":
        _call_ptrace(_POKEUSER, task_id, _X86_64_SYSCALL_NUMBER_OFFSET, -1)
        _call_ptrace(_POKEUSER, task_id, _X86_64_RESULT_OFFSET, -error_number)
    else:
        _write_first_register(task_id, _NT_ARM_SYSTEM_CALL, ctypes.c_int(-1))
        _write_first_register(task_id, _NT_PRSTATUS, ctypes.c_long(-error_number))


def _write_first_register(task_id: int, register_set: int, value: ctypes.c_int | ctypes.c_long) -> None:
    iovec = (ctypes.c_size_t * 2)(ctypes.addressof(value), ctypes.sizeof(value))
    _call_ptrace(_SETREGSET, task_id, register_set, ctypes.addressof(iovec))


def _call_ptrace(request: int, task_id: int, address: int, data: int) -> None:
    if _libc.ptrace(request, task_id, ctypes.c_long(address), ctypes.c_long(data)) == -1:
        raise OSError(ctypes.get_errno(), f"ptrace({request:#x}) failed")
