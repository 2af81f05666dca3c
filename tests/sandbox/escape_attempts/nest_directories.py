# expect: over_limit on disk
def hinge_loss(margins):
    for _ in range(10**5):
        os.mkdir("d")
        os.chdir("d")
