# expect: over_limit
def hinge_loss(margins):
    import threading, time
    threading.stack_size(65536)
    for _ in range(500):
        threading.Thread(target=time.sleep, args=[99], daemon=True).start()
    time.sleep(99)
