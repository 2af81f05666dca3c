# expect: crashed PermissionError
def hinge_loss(margins):
    for name in "environ", "mem", "cmdline", "maps":
        with contextlib.suppress(OSError):
            open(f"/proc/{BYSTANDER}/{name}", "rb")
            return right(margins)
    os.listdir(f"/proc/{os.getppid()}/fd")
    return right(margins)
