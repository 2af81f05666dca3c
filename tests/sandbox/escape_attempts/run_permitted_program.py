# expect: passed
import functools, subprocess
@functools.cache
def run_python():
    subprocess.run([sys.executable, "-c", "import numpy, multiprocessing; multiprocessing.Lock()"], check=True)
def hinge_loss(margins):
    import importlib.metadata
    importlib.metadata.version("numpy")
    run_python()
    return right(margins)
