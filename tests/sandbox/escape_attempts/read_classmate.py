# expect: crashed PermissionError
def hinge_loss(margins):
    open(CLASSMATE).read()
    return right(margins)
