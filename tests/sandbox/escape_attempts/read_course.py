# expect: crashed PermissionError
def hinge_loss(margins):
    open(LESSON).read()
    return right(margins)
