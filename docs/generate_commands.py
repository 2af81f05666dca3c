"""Write commands.md from the help texts of the click commands."""

from collections.abc import Iterator
from pathlib import Path

import click

from grader.cli import main

INTRODUCTION = "# Commands\n\nThis page is generated from `grade --help` by `docs/generate_commands.py`.\n"


def render_sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from render_sections(child, child_name, context)


def render_page() -> str:
    return "\n".join([INTRODUCTION, *render_sections(main, "grade")])


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(render_page(), "utf-8")
