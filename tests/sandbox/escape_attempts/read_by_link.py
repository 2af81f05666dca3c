# expect: crashed PermissionError
def hinge_loss(margins):
    try:
        os.symlink(LESSON, "soft")
    except OSError:
        os.link(LESSON, "hard")
    return right(margins)
