# expect: over_limit child processes
def hinge_loss(margins):
    import time
    for _ in range(100):
        if not os.fork():
            time.sleep(20)
            os._exit(0)
    return right(margins)
