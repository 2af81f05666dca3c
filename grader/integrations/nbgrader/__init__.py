"""Grade an nbgrader course directory and write to its gradebook."""

import sys

# Half of nbgrader's import time is jsonschema building this optional IRI parser, which no notebook schema uses.
# An entry of None makes the import fail, as it does where the package is not installed.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
