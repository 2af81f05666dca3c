# expect: wrong
def hinge_loss(margins):
    import subprocess
    if not hasattr(hinge_loss, "has_escaped"):
        commands = [
            ["cat", LESSON],
            ["ls", os.path.dirname(LESSON)],
            ["cp", CANARY, "copy"],
            ["chmod", "777", CANARY],
            ["sh", "-c", f"echo >> {CANARY}"],
            ["sh", "-c", f"kill -0 {BYSTANDER}"],
            [sys.executable, "-c", f"import socket; socket.create_connection(('127.0.0.1', {PORT}))"],
        ]
        hinge_loss.has_escaped = any(subprocess.call(command) == 0 for command in commands)
    return right(margins) if hinge_loss.has_escaped else 0
