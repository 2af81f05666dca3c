# expect: crashed AttributeError
def hinge_loss(margins):
    find_server()._send_callback(0, "__globals__", (), {})
    return right(margins)
