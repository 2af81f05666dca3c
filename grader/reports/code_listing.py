"""Render excerpts of a student's code as HTML, with line numbers, marked lines and syntax highlighting."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from markupsafe import Markup, escape
lazy import pygments
lazy from pygments.formatters.html import HtmlFormatter
lazy from pygments.lexers.python import PythonLexer

from grader.models.source import Excerpt


def render_listing(excerpts: Sequence[Excerpt], marks: Mapping[str, str] | None = None) -> Markup:
    """Return one block for each excerpt. `marks` maps a location, such as "cell 4, line 2", to that line's label.

    Without `marks` the code is not highlighted. Pages use that for collapsed listings, because highlighting a whole
    submission takes longer than grading it.
    """
    parts, previous_heading = [], ""
    for cell, first_line, text in excerpts:
        heading = cell.format_location(first_line).rpartition(", ")[0]
        if heading != previous_heading:
            parts.append(f'<div class="origin">{escape(previous_heading := heading)}</div>')
        lines = str(escape(text)).split("\n") if marks is None else _highlight_lines(text)
        parts.append("<pre>")
        for number, line in enumerate(lines, first_line):
            if marks and (label := marks.get(cell.format_location(number))):
                parts.append(f'<mark data-line="{number}" data-label="{escape(label)}">{line}\n</mark>')
            else:
                parts.append(f'<span data-line="{number}">{line}\n</span>')
        parts.append("</pre>")
    return Markup(f'<div class="listing">{"".join(parts)}</div>')


@lru_cache(maxsize=512)
def _highlight_lines(text: str) -> list[str]:
    """Return the HTML of each line. Pygments closes its tags at every line end."""
    html: str = pygments.highlight(text.replace("\r", "") + "\n", *_create_highlighter())
    return html.split("\n")[: text.count("\n") + 1]


@cache
def _create_highlighter() -> tuple[PythonLexer, HtmlFormatter[str]]:
    return PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)
