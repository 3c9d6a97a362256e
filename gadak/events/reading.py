"""Events out of a file: one, an array, or one after another, however they are laid out."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import orjson

Json = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,\ufeff]*")
_OPENING = re.compile(r'\{\s*"(?:meta|data|links)"')
_LAST_TIME = 253_402_300_799_999  # the end of the year 9999


class Received(NamedTuple):
    place: str
    event: Json
    text: str


def read_events(name: str, data: bytes, complain: Callable[[str], None]) -> Iterator[Received]:
    """The good ones. Each bad one goes to `complain`, with its place."""
    try:
        text = data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError:
        complain(f"{name} is not UTF-8 text. Save it as UTF-8.")
        return
    for place, value in _values(name, text, complain):
        try:
            _check(value)
            yield Received(place, value, orjson.dumps(value).decode())
        except ValueError as error:
            complain(f"{place}: not an Eiffel event: {error}.")
        except orjson.JSONEncodeError as error:
            complain(f"{place}: cannot be stored: {error}.")


def _values(name: str, text: str, complain: Callable[[str], None]) -> Iterator[tuple[str, Json]]:
    """An array is read element by element, so that one fault does not cost the rest."""
    at = counted = arrays = number = 0
    line, sound = 1, True
    while (gap := _GAP.match(text, at)) and (at := gap.end()) < len(text):
        if text[at] == "[" or (text[at] == "]" and arrays):
            arrays += 1 if text[at] == "[" else -1
            at, number = at + 1, 0
            continue
        line, counted, number = line + text.count("\n", counted, at), at, number + 1
        place = f"{name}, line {line}" + (f", event {number}" if arrays else "")
        try:
            # The decoder would take a line of a log for several numbers, each a fault of its own.
            if text[at] != "{":
                raise ValueError("an event begins with `{`")
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            complain(f"{place}: not a JSON object: {error}.")
            at, sound = _resume(text, at), False
        else:
            yield place, value
    if arrays and sound:
        complain(f"{name}: the array is never closed, so the file may have been cut short.")


def _resume(text: str, start: int) -> int:
    """After a broken value: the next line that is not inside it, or else the next whole event."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = len(before) - len(before.lstrip())
    outside = re.compile(rf'\n[ \t]{{0,{indent}}}(?=[^\s}}\]"])').search(text, start)
    end = outside.end() if outside else len(text)
    for opening in _OPENING.finditer(text, start + 1, end):
        try:
            _check(_DECODER.raw_decode(text, opening.start())[0])
        except (ValueError, RecursionError):
            continue
        return opening.start()
    return end


def _check(event: Json) -> None:
    if not isinstance(meta := event.get("meta"), dict):
        raise ValueError("it must have a `meta` object")
    for name in ("id", "type"):
        if not _is_text(meta.get(name)):
            raise ValueError(f"`meta.{name}` must be text")
    if type(time := meta.get("time")) not in (int, float) or not 0 <= meta["time"] <= _LAST_TIME:
        raise ValueError(f"`meta.time` must be milliseconds since 1970, not {json.dumps(time)}")
    if not isinstance(event.get("data") or {}, dict):
        raise ValueError("`data` must be an object")
    if not isinstance(links := event.get("links") or [], list) or not all(map(_is_link, links)):
        raise ValueError("`links` must be an array of objects with `type` and `target`")


def _is_link(link: Any) -> bool:
    return isinstance(link, dict) and _is_text(link.get("type")) and _is_text(link.get("target"))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
