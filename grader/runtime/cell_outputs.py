"""Collect a cell's outputs in nbformat 4, within size limits."""

import io
import json
from base64 import b64encode
from typing import Any

MAX_STREAM_CHARACTERS = 100_000  # of one cell
MAX_DISPLAY_CHARACTERS = 4_000_000  # of one cell, as JSON; half of what one reply may hold
MAX_OUTPUT_COUNT = 500  # of one cell, not counting errors

_TRUNCATION_NOTICE = "\n[Some output was dropped: it exceeds the size limit.]\n"


class OutputCollector:
    def __init__(self) -> None:
        self.clear()

    def clear(self, wait: bool = False) -> None:
        """Drop the outputs so far or, with `wait`, when the next one arrives."""
        self._is_clear_pending = wait
        if not wait:
            self._outputs: list[dict[str, Any]] = []
            self._stream_character_count = self._display_character_count = 0
            self._is_truncated = False

    def add_stream(self, name: str, text: str) -> None:
        self._apply_pending_clear()
        kept_text = text[: MAX_STREAM_CHARACTERS - self._stream_character_count]
        self._stream_character_count += len(kept_text)
        self._is_truncated |= len(kept_text) < len(text)
        if kept_text and self._outputs and self._outputs[-1].get("name") == name:
            self._outputs[-1]["text"].append(kept_text)
        elif kept_text:
            self._append_output({"output_type": "stream", "name": name, "text": [kept_text]})

    def add_display(self, output_type: str, data: dict[str, Any], metadata: dict[str, Any], **fields: Any) -> None:
        self._apply_pending_clear()
        text = json.dumps({"data": data, "metadata": metadata}, default=_encode_value, skipkeys=True)
        if self._display_character_count + len(text) > MAX_DISPLAY_CHARACTERS:
            self._is_truncated = True
        else:
            self._display_character_count += len(text)
            bundle = json.loads(text, parse_constant=lambda name: None)  # NaN is not JSON
            self._append_output({"output_type": output_type, **bundle, **fields})

    def take_outputs(self) -> list[dict[str, Any]]:
        """Return the outputs, and start again for the next cell."""
        outputs = self._outputs
        if self._is_truncated:
            outputs.append({"output_type": "stream", "name": "stdout", "text": [_TRUNCATION_NOTICE]})
        self.clear()
        return [output | {"text": "".join(output["text"])} if "text" in output else output for output in outputs]

    def _append_output(self, output: dict[str, Any]) -> None:
        if len(self._outputs) < MAX_OUTPUT_COUNT:
            self._outputs.append(output)
        else:
            self._is_truncated = True

    def _apply_pending_clear(self) -> None:
        if self._is_clear_pending:
            self.clear()


class OutputStream(io.TextIOBase):
    """A replacement for sys.stdout or sys.stderr."""

    encoding = "utf-8"

    def __init__(self, collector: OutputCollector, name: str) -> None:
        self._collector, self.name = collector, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._collector.add_stream(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1


def _encode_value(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else repr(value)
