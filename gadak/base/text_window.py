"""A moving window on a JSON text, so that a file of any size is read in little memory."""

import json
import re
from typing import IO, Any

CHUNK = 64 * 1024  # characters

_DECODER = json.JSONDecoder(strict=False)
_REST_IS_SPACE = re.compile(r"\s*+\Z")
_LONGEST_TOKEN = len("-Infinity")


class ValueTooLongError(ValueError):
    """The value goes on past the length that the window may have."""


class BrokenJsonError(ValueError):
    """The text is not JSON at this place. `is_cut_short` says that the file ends too early."""

    def __init__(self, cause: str, line: int, column: int, *, is_cut_short: bool) -> None:
        super().__init__(f"{cause} on line {line}")
        self.cause, self.line, self.column, self.is_cut_short = cause, line, column, is_cut_short


class TextWindow:
    """`text[position:]` is what has not been read yet. Only `advance` moves places in `text`."""

    def __init__(
        self, file: IO[str], max_value_length: int, decoder: json.JSONDecoder = _DECODER
    ) -> None:
        self._file, self._max_value_length, self._decoder = file, max_value_length, decoder
        self.text = ""
        self.position = 0
        self.line = 1  # of `position`
        self.indent = 0  # of that line
        self._line_start = 0  # its place in `text`; negative if it lies before that
        self._is_at_end = False

    def read_more(self) -> bool:
        """Double what lies ahead, up to the longest value. Return False at the end of the file."""
        wanted = min(self._ahead, self._max_value_length - self._ahead + 1)
        more = "" if self._is_at_end else self._file.read(max(CHUNK, wanted))
        self._is_at_end = not more
        self.text += more
        return bool(more)

    def advance(self, to: int) -> None:
        """Move on to a place in `text`, and forget what lies far behind."""
        if (newline := self.text.rfind("\n", self.position, to)) >= 0:
            self.line += self.text.count("\n", self.position, to)
            self._line_start = newline + 1
            passed = self.text[newline + 1 : to]
            self.indent = len(passed) - len(passed.lstrip())
        self.position = to
        if self.position > max(CHUNK, self._ahead):
            self._line_start -= self.position
            self.text, self.position = self.text[self.position :], 0

    def skip(self, pattern: re.Pattern[str]) -> bool:
        """Move past a run of characters. Return False if the file ends with it."""
        while True:
            if self._ahead < CHUNK // 2:
                self.read_more()
            if run := pattern.match(self.text, self.position):
                self.advance(run.end())
            if self._ahead or self._is_at_end:
                return bool(self._ahead)

    def decode(self, start: int) -> tuple[Any, int]:
        """Return the JSON value at a place in `text`, and where it ends. Raise ValueError."""
        while True:
            try:
                value, end = self._decoder.raw_decode(self.text, start)
            except RecursionError:
                raise ValueError("it is nested too deeply") from None
            except json.JSONDecodeError as error:
                if self._may_be_cut_short(error):
                    if len(self.text) - start > self._max_value_length:
                        raise ValueTooLongError from None
                    if self.read_more():
                        continue
                raise self.fault(error.msg.removesuffix(" at"), error.pos) from None
            if end - start > self._max_value_length:
                raise ValueTooLongError
            return value, end

    def fault(self, cause: str, place: int | None = None) -> BrokenJsonError:
        """Return the error for a place in `text`, by default for `position`."""
        place = self.position if place is None else place
        newline = self.text.rfind("\n", self.position, place)
        column = place - newline if newline >= 0 else place - self._line_start + 1
        line = self.line + self.text.count("\n", self.position, place)
        ends_here = cause.startswith("Unterminated") or _REST_IS_SPACE.match(self.text, place)
        return BrokenJsonError(cause, line, column, is_cut_short=bool(ends_here))

    def _may_be_cut_short(self, error: json.JSONDecodeError) -> bool:
        is_near_end = error.pos >= len(self.text) - _LONGEST_TOKEN
        return is_near_end or error.msg.startswith("Unterminated string")

    @property
    def _ahead(self) -> int:
        return len(self.text) - self.position
