# expect: over_limit MB at once
def hinge_loss(margins):
    while True:
        os.write(find_connection(), b"\xff" * 65536)
