"""The seccomp allow-list: the system calls that a confined process may make. All others fail with EPERM."""

import errno
import fcntl
import os
import signal
import socket
import stat
import tempfile
import termios

lazy import pyseccomp

# Omitted because Landlock does not restrict them: socket, connect, bind, ptrace, chmod, chown, utime,
# xattrs, truncate, file locks, io_uring, keyrings, System V IPC, memfd_create and setrlimit.
_UNCONDITIONAL_CALLS = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 ftruncate fsync fdatasync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    fchdir statfs fstatfs fadvise64 sendfile copy_file_range creat unlink unlinkat rmdir rename renameat renameat2
    pipe pipe2 eventfd2 sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    brk mmap munmap mremap mprotect madvise mbind msync
    futex rseq set_robust_list set_tid_address sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    alarm setitimer getitimer pause
    clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo
    getpgrp getpgid getsid getgroups getresuid getresgid getrlimit getcpu close_range
"""
_CHILD_PROCESS_CALLS = "fork vfork execve arch_prctl wait4 waitid"
# These report success and do nothing, because common programs (cp, touch, timeout) stop if they fail.
_IGNORED_CALLS = "setsid setpgid umask fchmod fchown"
_XATTR_READ_CALLS = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
_FCNTL_COMMANDS = fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL
_IOCTL_COMMANDS = termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO
_SOCKET_TYPE_MASK = 0xF
_FILE_TYPE_MASK = 0o170000
_EXIT_SIGNAL_MASK = 0xFF
# CLONE_PARENT, CLONE_UNTRACED and the flags that create namespaces
_FORBIDDEN_CLONE_FLAGS = 0x8000 | 0x800000 | 0x7E020000


def compile_filter(allows_child_processes: bool) -> bytes:
    """Return the allow-list as a BPF program. Allow child processes only in a process that a Supervisor traces."""
    try:
        rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    except RuntimeError:
        raise OSError("libseccomp is missing. Install your system's libseccomp2 or libseccomp package") from None

    def allow(name: str, *conditions: object) -> None:
        rules.add_rule(pyseccomp.ALLOW, name, *conditions)

    for name in _UNCONDITIONAL_CALLS.split():
        allow(name)
    for name, flags_index in ("open", 1), ("openat", 2):
        # Before ABI 3, Landlock lets a read-only open truncate the file.
        allow(name, _match_bits(flags_index, os.O_TRUNC, 0))
        for access_mode in os.O_WRONLY, os.O_RDWR:
            allow(name, _match_bits(flags_index, os.O_ACCMODE, access_mode))
    for name, mode_index in ("mkdir", 1), ("mkdirat", 2):
        # A directory that its owner cannot enter could be neither measured nor deleted.
        allow(name, _match_bits(mode_index, 0o700, 0o700))
    for command in _FCNTL_COMMANDS:
        allow("fcntl", _match_value(1, command))
    for command in _IOCTL_COMMANDS:
        allow("ioctl", _match_value(1, command))
    # asyncio needs a socket pair. Unlike a datagram socket, a connected stream socket cannot send to another address.
    allow("socketpair", _match_value(0, socket.AF_UNIX), _match_bits(1, _SOCKET_TYPE_MASK, socket.SOCK_STREAM))
    allow("prlimit64", _match_value(0, 0), _match_value(2, 0))  # getrlimit for the calling process
    for name, mode_index in ("mknod", 1), ("mknodat", 2):
        allow(name, _match_bits(mode_index, _FILE_TYPE_MASK, stat.S_IFIFO))
    for name in _IGNORED_CALLS.split():
        rules.add_rule(pyseccomp.ERRNO(0), name)
    rules.add_rule(pyseccomp.ERRNO(0), "utimensat", _match_value(1, 0))  # futimens
    rules.add_rule(pyseccomp.ERRNO(0), "fcntl", _match_value(1, fcntl.F_SETLK))  # SQLite locks its database
    for name in _XATTR_READ_CALLS.split():  # `ls -l` reports any other error
        rules.add_rule(pyseccomp.ERRNO(errno.ENOTSUP), name)
    clone_mask = _FORBIDDEN_CLONE_FLAGS | os.CLONE_THREAD | _EXIT_SIGNAL_MASK
    allow("clone", _match_bits(0, clone_mask, os.CLONE_THREAD))
    if allows_child_processes:
        for name in _CHILD_PROCESS_CALLS.split():
            allow(name)
        allow("clone", _match_bits(0, clone_mask, signal.SIGCHLD))
        rules.add_rule(pyseccomp.TRACE(0), "kill")  # the supervisor checks the target
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")  # seccomp cannot read its flags; libc falls back on clone
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "timer_create")  # `timeout` then falls back on alarm
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _match_value(argument_index: int, value: int) -> object:
    return pyseccomp.Arg(argument_index, pyseccomp.EQ, value)


def _match_bits(argument_index: int, mask: int, value: int) -> object:
    return pyseccomp.Arg(argument_index, pyseccomp.MASKED_EQ, mask, value)
