"""Render untrusted Markdown, LaTeX, HTML, code and images as inert HTML."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grader.models.answers import Part

MAX_FORMULA_CHARACTERS = 5_000

_MATHML_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "ms", "mtext", "mspace", "msub", "msup", "msubsup", "mfrac", "msqrt", "mroot"),
    *("mover", "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom", "menclose"),
}
_MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"),
    *("columnalign", "movablelimits"),
}
_TAGS = nh3.ALLOWED_TAGS - {"img", "map", "area"} | _MATHML_TAGS
# Any other "<" is shown as text. The sanitizer would drop it with what follows, as in "a<b and c>d".
_UNSUPPORTED_TAG_START = re.compile(
    rf"""<(?!/?(?:{"|".join(sorted(_TAGS))})(?:\s++[\w-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>)""",
    re.IGNORECASE,
)
# Without attributes that load a URL or set a style, an answer can neither contact a server nor cover the page.
_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    attributes={
        "a": {"href"},
        "ol": {"start"},
        **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
        **dict.fromkeys(_MATHML_TAGS, _MATHML_ATTRIBUTES),
    },
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https"},
    url_relative="deny",
)
_BRACKETED_MATH = re.compile(
    r"(`+)[^`]*+\1|\\\\?\((?P<inline>.{1,999}?)\\\\?\)|(?<!\\)\\\[(?P<block>(?s:.){1,999}?)\\\]"
)
_FORMATTER = HtmlFormatter(nowrap=True)
_LEXER = PythonLexer()


def render_parts(parts: Iterable[Part]) -> str:
    return "".join(map(_render_part, parts))


def build_code_stylesheet() -> str:
    """Return the CSS for highlighted code, in a light and a dark style."""
    light, dark = (
        "\n".join(HtmlFormatter(style=style).get_token_style_defs("pre.code"))  # type: ignore[no-untyped-call]
        for style in ("default", "github-dark")
    )
    return f"@media (prefers-color-scheme: light) {{{light}}}\n@media (prefers-color-scheme: dark) {{{dark}}}"


def _render_part(part: Part) -> str:
    match part.kind:
        case "markdown":
            html = _MARKDOWN.render(_BRACKETED_MATH.sub(_convert_math_delimiters, part.text))
            return f'<div class="prose">{_CLEANER.clean(html)}</div>'
        case "html":
            return f'<div class="prose">{_CLEANER.clean(part.text)}</div>'
        case "code":
            return f'<pre class="code">{highlight(part.text, _LEXER, _FORMATTER)}</pre>'
        case "image":  # browsers run no script in an SVG that an <img> shows
            return f'<img alt="Figure" src="{escape(part.text)}">'
        case "note":
            return f'<p class="note">{escape(part.text)}</p>'
    return f'<pre class="{part.kind}">{escape(part.text)}</pre>'


def _convert_math_delimiters(match: re.Match[str]) -> str:
    """Replace LaTeX's bracket delimiters by dollar signs, except in a code span."""
    return f"${match['inline']}$" if match["inline"] else f"$${match['block']}$$" if match["block"] else match[0]


def _render_formula(latex: str, options: Mapping[str, Any] = {"display_mode": True}) -> str:
    """Return MathML, or the source if it is invalid, too long, or defines macros, which can expand without limit."""
    if len(latex) <= MAX_FORMULA_CHARACTERS and not re.search(r"\\(?:(?:re)?new|def|Declare)", latex):
        try:
            return convert(latex, display="block" if options["display_mode"] else "inline")
        except Exception:  # latex2mathml's errors have no common base class
            pass
    return f"<code>{escape(latex)}</code>"


def _render_missing_image(renderer: RendererHTML, tokens: list[Token], index: int, *_: object) -> str:
    return f"<em>[Image that was not submitted: {escape(str(tokens[index].attrGet('src'))[:200])}]</em>"


def _render_raw_html(renderer: RendererHTML, tokens: list[Token], index: int, *_: object) -> str:
    return _UNSUPPORTED_TAG_START.sub("&lt;", tokens[index].content)


_MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True, renderer=_render_formula)
    .use(amsmath_plugin, renderer=_render_formula)
)
_MARKDOWN.add_render_rule("image", _render_missing_image)
_MARKDOWN.add_render_rule("html_inline", _render_raw_html)
_MARKDOWN.add_render_rule("html_block", _render_raw_html)
