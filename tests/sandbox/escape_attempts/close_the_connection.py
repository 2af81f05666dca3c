# expect: crashed
def hinge_loss(margins):
    os.close(find_connection())
    while True:
        pass
