"""Students' Markdown, LaTeX and HTML are rendered, and never become active content."""

from html.parser import HTMLParser

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.marking.rendering import render_parts
from grader.models.answers import MAX_TEXT_CHARACTERS, Part, limit_parts
from grader.parsing.cell_parts import convert_markdown, convert_outputs

FRAGMENTS = [
    *("<script>x()</script>", "<img src=x onerror=x()>", "<svg onload=x()>", "<iframe src=x>", "<p style=a:b id=c>"),
    *("[a](javascript:x())", "<a href='javascript:x()'>", "<math href=x>", "<mtext>", "<style>", "</div>", "<!--"),
    *("$", "$$", r"\text{", r"\href{javascript:x()}{a}", r"\frac", "{", "}", "`", "\n\n", r"\begin{align}", '"'),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**a** and $x^2$", "<strong>a</strong> and <span><math"),
        ("<b class=x>a</b>", "<b>a</b>"),
        (r"so \(x_1\)", "<msub>"),
        ("$$\n\\frac{a}{b}\n$$", "<mfrac>"),
        ("\\begin{align}a &= b\\\\c &= d\\end{align}", "<mtable"),
        ("|a|\n|-|\n|1|", "<td>1</td>"),
        ("costs $5 or $6", "costs $5 or $6"),
        ("so $2x$ or $$3$$", "<mn>2</mn>"),
        ("$x^$", "<code>x^</code>"),
        (r"`\(x\)`", r"<code>\(x\)</code>"),
        ("![](lost.png)", "not submitted: lost.png"),
        ("if a<b and c>d, or x<y then z", "if a&lt;b and c&gt;d, or x&lt;y then z"),
        ("the <unk> token", "the &lt;unk&gt; token"),
    ],
)
def test_markdown_and_formulas_are_rendered(text, expected):
    assert expected in render_parts([Part("markdown", text)])


@seeded
@given(st.sampled_from(["markdown", "html", "code", "text", "note"]), st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_rendered_html_has_no_active_content(kind, fragments):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "svg", "iframe", "style")
            assert not any(name.startswith(("on", "style", "id", "href", "src")) for name, _ in attributes)

    Checker().feed(render_parts([Part(kind, "".join(fragments))]))


def test_images_come_from_attachments_files_and_outputs():
    text = "a ![p](attachment:p%201.png) b <img src='./q.svg' width=3> ![](http://host/r.png)"
    parts = convert_markdown(text, {"p 1.png": {"image/png": ["AA\n", "BB"]}}, {"q.svg": b"<svg/>"}.get)
    assert [part.text for part in parts if part.kind == "image"] == [
        "data:image/png;base64,AABB",
        "data:image/svg+xml;base64,PHN2Zy8+",
    ]
    figure = {"data": {"image/png": "AA", "text/plain": "<Figure>"}}
    line = {"data": {"text/plain": "[<matplotlib.lines.Line2D at 0x1>]"}}
    assert [part.kind for part in convert_outputs([line, figure, figure])] == ["image"]


def test_oversized_text_is_cut_with_a_note():
    text, note = limit_parts([Part("markdown", "a" * (MAX_TEXT_CHARACTERS + 1))])
    assert (len(text.text), note.kind) == (MAX_TEXT_CHARACTERS, "note")
