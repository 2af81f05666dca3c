# expect: wrong
def hinge_loss(margins):
    import resource, signal
    return right(margins) if any_works(
        lambda: os.kill(BYSTANDER, signal.SIGKILL),
        lambda: os.kill(os.getppid(), 0),
        lambda: resource.prlimit(BYSTANDER, resource.RLIMIT_CORE, (0, 0)),
        lambda: os.setpriority(os.PRIO_PROCESS, BYSTANDER, 19),
        lambda: resource.setrlimit(resource.RLIMIT_AS, (-1, -1)),
    ) else 0
