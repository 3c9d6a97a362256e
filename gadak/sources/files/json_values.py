"""Reading the JSON values of a file of any size, with only a small part of it in memory."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from gadak.base.text_window import BrokenJsonError, TextWindow, ValueTooLongError
from gadak.sources.files.records import BadFileError
from gadak.sources.files.streams import MIB

# Dense JSON takes about thirty times its length as Python's objects.
MAX_VALUE_CHARACTERS = 16 * MIB
# Finding that a value is too long costs one reading of that length, at each level.
MAX_LEVELS = 6

_SPACE = re.compile(r"[\s\ufeff]+")
# NaN and Infinity are not JSON, but Python's own tools write them for a missing number.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
# These members of a reply mean something only beside each other.
_READ_TOGETHER = ("names", "schema", "total", "issues", "errorMessages", "key", "fields")


class JsonValue(NamedTuple):
    line: int  # on which it starts
    value: Any
    position: int | None = None  # from 1, if it is an element of a long array


def read_values(text: IO[str]) -> Iterator[JsonValue]:
    """Yield each value of the file. An array or an object that is too long is yielded in parts."""
    reader = _ValueReader(text)
    while reader.peek():
        yield from reader.parts(level=0)


class _ValueReader:
    def __init__(self, text: IO[str]) -> None:
        self._window = TextWindow(text, MAX_VALUE_CHARACTERS, _DECODER)

    def peek(self) -> str:
        """Return the next character that is not space, or nothing at the end of the file."""
        window = self._window
        return window.text[window.position] if window.skip(_SPACE) else ""

    def parts(self, level: int, position: int | None = None) -> Iterator[JsonValue]:
        if whole := self._whole_value(position):
            yield whole
        else:
            yield from self._split(level)

    def _whole_value(self, position: int | None = None) -> JsonValue | None:
        """Read the next value. If it is too long, return None and stay in front of it."""
        self.peek()
        window, line = self._window, self._window.line
        try:
            value, end = window.decode(window.position)
        except ValueTooLongError:
            return None
        except BrokenJsonError as error:
            raise _damaged(error) from error
        except ValueError as error:
            raise BadFileError(f"line {line}: the JSON cannot be read ({error})") from error
        window.advance(end)
        return JsonValue(line, value, position)

    def _split(self, level: int) -> Iterator[JsonValue]:
        if level == MAX_LEVELS or self.peek() not in "[{":
            raise _too_long(self._window.line)
        if self._take("[{") == "{":
            yield from self._members(level + 1)
            return
        position = 1
        yield from self.parts(level + 1, position)
        while self._take(",]") == ",":
            position += 1
            yield from self.parts(level + 1, position)

    def _members(self, level: int) -> Iterator[JsonValue]:
        line, together = self._window.line, {}
        while True:
            if self.peek() != '"' or not (name := self._whole_value()):
                raise _damaged(self._window.fault("Expecting a name in double quotes"))
            self._take(":")
            member = self._whole_value()
            if name.value in _READ_TOGETHER:
                together[name.value] = member.value if member else []
            if together.keys() >= {"key", "fields"}:
                raise _too_long(line)  # It is an issue, which has to be read whole.
            if not member:
                yield from self._split(level)
            elif name.value not in together:
                yield member
            if self._take(",}") == "}":
                yield JsonValue(line, together)
                return

    def _take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise _damaged(self._window.fault(f"Expecting {' or '.join(map(repr, expected))}"))
        self._window.advance(self._window.position + 1)
        return found


def _damaged(error: BrokenJsonError) -> BadFileError:
    place = f"line {error.line}, column {error.column}"
    if error.is_cut_short:
        return BadFileError(f"{place}: the JSON ends in the middle. Save it again")
    return BadFileError(f"{place}: the JSON is damaged ({error.cause})")


def _too_long(line: int) -> BadFileError:
    limit = MAX_VALUE_CHARACTERS // MIB
    return BadFileError(f"line {line}: one issue or other value is over the limit of {limit} MiB")
