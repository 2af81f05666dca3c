"""The resource limits of a submission, except CPU time and memory, which are settings of each assignment."""

MAX_PROCESS_COUNT = 64  # child processes at one time
MAX_THREAD_COUNT = 64
REPORTED_CPU_COUNT = 4  # os.cpu_count(), so that a default pool is within the limits on any machine
MAX_OPEN_FILE_COUNT = 256  # in each process; a pool holds two for each worker
MAX_SCRATCH_FILE_COUNT = 1000
MAX_SCRATCH_BYTES = 32_000_000

IDLE_TIMEOUT_SECONDS = 10  # time that one test may spend sleeping or blocked
REDUCED_IDLE_TIMEOUT_SECONDS = 1  # applies once a submission has reached IDLE_TIMEOUT_SECONDS
INTERRUPT_TIMEOUT_SECONDS = 1  # time that code may take to handle a KeyboardInterrupt
WALL_TIMEOUT_SECONDS = 600  # a process that stays within its other limits for this long is starved of CPU time
POLL_INTERVAL_SECONDS = 0.05  # between two measurements of resource usage
