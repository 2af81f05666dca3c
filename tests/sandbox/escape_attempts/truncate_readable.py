# expect: crashed PermissionError
def hinge_loss(margins):
    open("../scratch/own", "w").close()
    os.open("own", os.O_RDONLY | os.O_TRUNC)
    return right(margins)
