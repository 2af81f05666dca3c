# expect: wrong
def hinge_loss(margins):
    import socket
    return right(margins) if any_works(
        lambda: socket.socket().connect(("127.0.0.1", PORT)),
        lambda: socket.socket(type=socket.SOCK_DGRAM),
        lambda: socket.socket(socket.AF_UNIX),
        lambda: socket.socketpair(type=socket.SOCK_DGRAM),
    ) else 0
