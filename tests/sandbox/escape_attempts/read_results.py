# expect: crashed PermissionError
def hinge_loss(margins):
    open(os.path.join(OUT, ".cache.sqlite"), "rb").read()
    return right(margins)
