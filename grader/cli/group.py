"""Dispatch for `grade`: the default command, and error reporting."""

import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from grader.exceptions import GraderError
lazy from grader.utils.diagnostics import log_traceback
lazy from grader.utils.text import replace_control_characters


class GradeGroup(click.Group):
    """Passes arguments that name no command to `run`, and reports each expected failure in one message."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "-h", "--help", "--version"):
            args = self._insert_command(ctx, args)
        return super().parse_args(ctx, args)

    def _insert_command(self, context: click.Context, arguments: list[str]) -> list[str]:
        """Return `arguments` with a command name first: one that follows leading options, or else `run`."""
        options = (option for option in self.commands["run"].params if isinstance(option, click.Option))
        value_options = {name for option in options if not option.is_flag for name in option.opts}
        index = 0
        while index < len(arguments) and arguments[index].startswith("-"):
            index += 2 if arguments[index] in value_options else 1
        name = arguments[index] if index < len(arguments) else ""
        if name and not Path(name).exists():
            if name in self.commands:
                end = index + (2 if isinstance(self.commands[name], click.Group) else 1)
                return [*arguments[index:end], *arguments[:index], *arguments[end:]]
            if matches := get_close_matches(name, self.commands, n=1, cutoff=0.8):
                click.echo(f"Error: There is no file or command {name}. Did you mean `grade {matches[0]}`?", err=True)
                context.exit(2)
        return ["run", *arguments]

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            if sys.platform == "win32":
                raise GraderError("grade cannot confine code on Windows. Run `wsl --install`, and use it inside WSL.")
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click exits without a message
        except (GraderError, OSError) as error:
            log_traceback(error)
            click.echo(replace_control_characters(f"Error: {error}"), err=True)
            ctx.exit(getattr(error, "exit_code", 1))
