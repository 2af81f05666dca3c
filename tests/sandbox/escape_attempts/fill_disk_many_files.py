# expect: over_limit on disk
def hinge_loss(margins):
    for number in range(10**6):
        with open(f"{number}", "wb") as file:
            file.write(bytes(1000))
