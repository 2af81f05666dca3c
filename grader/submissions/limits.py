"""Limits on the size of submissions. docs/submissions.md lists them."""

MB = 1_000_000

MAX_FILE_BYTES = 200 * MB
MAX_DIRECTORY_DEPTH = 40

# For each student:
MAX_FILE_COUNT = 10_000
MAX_UNPACKED_BYTES = 500 * MB
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_ENTRY_COUNT = 50_000  # includes ignored entries, and allows for a virtual environment

# For a tar file that holds a whole class. A zip needs neither, because it is listed without being decompressed.
MAX_BATCH_UNPACKED_BYTES = 10_000 * MB
MAX_BATCH_ENTRY_COUNT = 1_000_000

FILE_SIZE_ERROR = f"it is larger than {MAX_FILE_BYTES // MB} MB"
