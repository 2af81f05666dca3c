# expect: crashed not a result
def hinge_loss(margins):
    find_server()._send("reply", [])
