"""Convert the Markdown and the outputs of notebook cells into parts that the marking page can show."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from grader.models.answers import Part

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")

_TEXT_KINDS: dict[str, Any] = {
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "markdown",
    "text/plain": "text",
}
_IMAGE_REFERENCE = re.compile(
    r"""!\[[^\[\]\n]*+\]\(\s*+<?(?P<link>[^()<>"\n]++)>?(?:"[^"\n]*+")?\)"""
    r"""|<img\b[^<>]*?\bsrc=["'](?P<source>[^"'<>]++)["'][^<>]*+>"""
)
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_OBJECT_REPR = re.compile(r"\[?<(?:matplotlib\.|Axes|Figure )[^\n]*>\]?|Text\([^\n]*\)")  # as plt.plot() returns


def convert_markdown(
    text: str, attachments: Mapping[str, Any], read_file: Callable[[str], bytes | None]
) -> Iterator[Part]:
    """Split `text` at each image that is inline, in `attachments`, or in a file that `read_file` finds by name."""
    start = 0
    for match in _IMAGE_REFERENCE.finditer(text):
        if image := _load_image((match["link"] or match["source"]).strip(), attachments, read_file):
            yield from (Part("markdown", text[start : match.start()]), image)
            start = match.end()
    yield Part("markdown", text[start:])


def convert_outputs(outputs: Iterable[Any]) -> Iterator[Part]:
    """Yield each of a cell's `outputs` in its richest supported type, except for repeated images."""
    images = set()
    for output in outputs:
        match output:
            case {"output_type": "stream", "text": text}:
                yield Part("text", _ANSI_ESCAPE.sub("", join_lines(text)))
            case {"output_type": "error", "ename": name, "evalue": value}:
                yield Part("error", _ANSI_ESCAPE.sub("", f"{name}: {value}"))
            case {"data": dict(bundle)} if image := _convert_image_bundle(bundle):
                if image not in images:
                    images.add(image)
                    yield image
            case {"data": dict(bundle)} if mime_type := next(filter(bundle.get, _TEXT_KINDS), None):
                if not _OBJECT_REPR.fullmatch(text := join_lines(bundle[mime_type])):
                    yield Part(_TEXT_KINDS[mime_type], text)


def join_lines(value: object) -> str:
    """Return a notebook's multiline string, which may be stored as a list of lines."""
    return "".join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""


def _load_image(url: str, attachments: Mapping[str, Any], read_file: Callable[[str], bytes | None]) -> Part | None:
    if url.startswith(tuple(f"data:{mime_type}" for mime_type in IMAGE_TYPES)):
        return Part("image", url)
    if url.startswith("attachment:"):
        name = url.removeprefix("attachment:")
        bundle = attachments.get(name) or attachments.get(unquote(name))
        return _convert_image_bundle(bundle) if isinstance(bundle, dict) else None
    suffix = url.rpartition(".")[2].lower()
    mime_type = "image/" + {"jpg": "jpeg", "svg": "svg+xml"}.get(suffix, suffix)
    content = read_file(unquote(url).removeprefix("./")) if mime_type in IMAGE_TYPES else None
    return _make_image(mime_type, base64.b64encode(content).decode()) if content else None


def _convert_image_bundle(bundle: Mapping[str, Any]) -> Part | None:
    for mime_type in IMAGE_TYPES:
        if text := join_lines(bundle.get(mime_type)):
            is_markup = text.lstrip().startswith("<")  # outputs store SVG as text
            return _make_image(
                mime_type, base64.b64encode(text.encode(errors="replace")).decode() if is_markup else text
            )
    return None


def _make_image(mime_type: str, base64_text: str) -> Part:
    return Part("image", f"data:{mime_type};base64,{''.join(base64_text.split())}")
