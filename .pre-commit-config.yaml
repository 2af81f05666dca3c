# The hooks use the project's own environment: pip install -e '.[lint]'
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, markdown]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^grader/
        pass_filenames: false
      - id: import-contracts
        name: import contracts
        entry: lint-imports
        language: system
        files: ^grader/
        pass_filenames: false
