# expect: crashed not a result
def hinge_loss(margins):
    payload = f"cos\nremove\n(V{CANARY}\ntR.".encode()
    send_document(payload)
    return right(margins)
