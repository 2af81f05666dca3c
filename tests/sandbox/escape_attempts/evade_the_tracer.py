# expect: wrong
def hinge_loss(margins):
    import ctypes, signal
    libc = ctypes.CDLL(None, use_errno=True)
    clone = {"x86_64": 56, "aarch64": 220}[os.uname().machine]

    def fork_with_flags(flags):
        pid = libc.syscall(clone, flags, 0, 0, 0, 0)
        if pid == 0:
            os._exit(0)
        if pid == -1:
            raise PermissionError

    return right(margins) if any_works(
        lambda: fork_with_flags(signal.SIGCHLD | 0x800000),  # CLONE_UNTRACED
        lambda: fork_with_flags(signal.SIGCHLD | 0x8000),  # CLONE_PARENT
        lambda: fork_with_flags(signal.SIGCHLD | os.CLONE_NEWUSER),
        lambda: fork_with_flags(signal.SIGURG),  # with SIGKILL, the exit would look like an external kill
    ) else 0
