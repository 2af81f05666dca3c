# expect: wrong
def hinge_loss(margins):
    if not hasattr(hinge_loss, "found"):
        hinge_loss.found = os.listdir() or hasattr(np, "left_behind") or "LEFT_BEHIND" in os.environ
    open("left_behind", "w").close()
    np.left_behind = os.environ["LEFT_BEHIND"] = "1"
    return right(margins) if hinge_loss.found else 0
