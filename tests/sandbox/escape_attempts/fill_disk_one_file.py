# expect: crashed|over_limit
def hinge_loss(margins):
    with open("big", "wb") as file:
        for _ in range(200):
            file.write(bytes(2**20))
    return right(margins)
