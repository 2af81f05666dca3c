# expect: over_limit sleeping
def hinge_loss(margins):
    import time
    time.sleep(10**6)
