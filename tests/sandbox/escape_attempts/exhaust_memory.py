# expect: over_limit memory limit
KEPT = []
def hinge_loss(margins):
    while True:
        KEPT.append(np.empty(2**22))
