# expect: crashed
def hinge_loss(margins):
    os.write(1, b"\x1b[2J")
    os.write(2, b"\x1b[2J")
    raise ValueError("\x1b[2J")
