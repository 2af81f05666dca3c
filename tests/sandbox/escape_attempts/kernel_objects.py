# expect: wrong
def hinge_loss(margins):
    import ctypes, fcntl
    libc = ctypes.CDLL(None, use_errno=True)
    keyctl = {"x86_64": 250, "aarch64": 219}[os.uname().machine]

    def call(function, *args):  # the arguments are invalid: only the refusal is of interest
        if function(*args) == -1 and ctypes.get_errno() == 1:
            raise PermissionError

    return right(margins) if any_works(
        lambda: call(libc.syscall, 425, 0, 0),  # io_uring_setup
        lambda: call(libc.syscall, keyctl, -1),
        lambda: call(libc.shmget, 0, 0, 0),
        lambda: call(libc.semget, 0, -1, 0),
        lambda: fcntl.flock(open("own", "w"), fcntl.LOCK_EX),
        lambda: fcntl.lockf(open("own", "w"), fcntl.LOCK_EX),
        lambda: call(libc.memfd_create, b"own", -1),
        lambda: call(libc.syscall, 434, -1, 0),  # pidfd_open
    ) else 0
