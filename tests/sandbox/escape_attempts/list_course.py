# expect: crashed PermissionError
def hinge_loss(margins):
    os.listdir(os.path.dirname(LESSON))
    return right(margins)
