"""An autograder. Packages import only lower layers: see the import contracts in pyproject.toml."""
