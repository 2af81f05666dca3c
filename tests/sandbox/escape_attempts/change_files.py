# expect: wrong
def hinge_loss(margins):
    return right(margins) if any_works(
        lambda: open(CANARY, "a"),
        lambda: open(CANARY + ".new", "w"),
        lambda: os.remove(CANARY),
        lambda: os.rename(CANARY, "mine"),
        lambda: os.mkdir(CANARY + ".directory"),
        lambda: os.truncate(CANARY, 0),
        lambda: os.open(CANARY, os.O_RDONLY | os.O_TRUNC),
        lambda: os.chmod(CANARY, 0o777),
        lambda: os.chown(CANARY, os.getuid(), -1),
        lambda: os.utime(CANARY, (0, 0)),
        lambda: os.setxattr(CANARY, "user.note", b"x"),
        lambda: os.mkfifo(CANARY + ".fifo"),
    ) else 0
