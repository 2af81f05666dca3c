"""Questions that a person marks, and students' answers to them."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

MAX_TEXT_CHARACTERS = 500_000  # of one answer's Markdown, code and output text
MAX_IMAGE_CHARACTERS = 20_000_000  # of one answer's data URLs

type PartKind = Literal["markdown", "code", "text", "error", "html", "image", "note"]


class Part(Struct, frozen=True, array_like=True):
    """A cell, an output or an image. Its text is untrusted, except in a `note`, which is for the marker."""

    kind: PartKind
    text: str  # for an image, a data URL


EMPTY_ANSWER_NOTE = Part("note", "The answer cell is empty, untouched or missing.")


class Question(Struct):
    assignment: str
    name: str
    max_score: float
    prompt: list[Part]
    model_answer: list[Part]


class Answer(NamedTuple):
    """One student's answer to `question`."""

    question: Question
    parts: list[Part]  # empty if the student left the question untouched
    source_digest: str = ""  # of the code that produced the outputs; it identifies an answer whose outputs vary

    @property
    def digest(self) -> str:
        """A hash that identical answers share."""
        return hash_texts(_normalize_part(part) for part in self.parts if part.kind != "note")


def hash_texts(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:24]


def limit_parts(parts: Iterable[Part]) -> list[Part]:
    """Return the non-empty `parts` up to the size limits, and a note if there are more. It consumes no others."""
    limited: list[Part] = []
    remaining_counts = {"text": MAX_TEXT_CHARACTERS, "image": MAX_IMAGE_CHARACTERS}
    for part in parts:
        category = "image" if part.kind == "image" else "text"
        text = part.text[: remaining_counts[category]]
        remaining_counts[category] -= len(text)
        is_cut = len(text) < len(part.text)
        if text.strip() and not (is_cut and category == "image"):
            limited.append(Part(part.kind, text.encode(errors="replace").decode().strip("\n")))
        if is_cut:
            return [*limited, Part("note", "The rest exceeds the size limit. See the submitted file.")]
    return limited


def _normalize_part(part: Part) -> str:
    if part.kind == "markdown":
        return "\n".join(line.rstrip() for line in part.text.strip().split("\n") if line.strip())
    return re.sub(r" at 0x[0-9a-f]+", "", part.text).rstrip()  # addresses differ between processes
