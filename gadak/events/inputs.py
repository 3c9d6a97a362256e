"""Reading events from files and pipes of any size, in little memory."""

import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, Self

import orjson

from gadak.base.errors import GadakError
from gadak.base.text_window import TextWindow, ValueTooLongError

Json = dict[str, Any]
ReportFault = Callable[[str], None]

MAX_EVENT_CHARACTERS = 16_000_000

_BETWEEN_EVENTS = re.compile(r"[\s,\ufeff]+")
_EVENT_OPENING = re.compile(r'\{\s*"(?:meta|data|links)"')
_SEARCH_OVERLAP = 1024  # characters
_LAST_TIME = 253_402_300_799_999  # the end of the year 9999

MAX_INPUT_BYTES = 256 * 2**20
MAX_FAULTS_NAMED = 1000


class Received(NamedTuple):
    place: str  # its file and line, for messages
    event: Json
    text: str  # as the mirror stores it


def read_events(
    name: str, file: io.BufferedReader, report_fault: ReportFault
) -> Iterator[Received]:
    """Yield the good events of a file, and close it. Each bad one goes to `report_fault`."""
    encoding = json.detect_encoding(file.peek(4)[:4])
    with io.TextIOWrapper(file, encoding, "surrogateescape", newline="") as text:
        try:
            for place, value in _objects(
                name, TextWindow(text, MAX_EVENT_CHARACTERS), report_fault
            ):
                try:
                    _check(value)
                    yield Received(place, value, orjson.dumps(value).decode())
                except ValueError as error:
                    report_fault(f"{place}: not an Eiffel event: {error}.")
                except orjson.JSONEncodeError as error:
                    report_fault(f"{place}: cannot be stored: {error}.")
        except UnicodeDecodeError:
            report_fault(f"{name} is not UTF-8 text. Save it as UTF-8.")


def _objects(
    name: str, window: TextWindow, report_fault: ReportFault
) -> Iterator[tuple[str, Json]]:
    """Yield each object with its place. An array is read by element, so a fault costs only one."""
    open_arrays = 0
    number = 0  # of the element in its array
    has_failed = False
    while window.skip(_BETWEEN_EVENTS):
        first = window.text[window.position]
        if first == "[" or (first == "]" and open_arrays):
            open_arrays += 1 if first == "[" else -1
            number = 0
            window.advance(window.position + 1)
            continue
        number += 1
        place = f"{name}, line {window.line}" + (f", event {number}" if open_arrays else "")
        try:
            # The decoder would take a line of a log for several numbers, each a fault of its own.
            if first != "{":
                raise ValueError("an event begins with `{`")
            value, end = window.decode(window.position)
        except ValueError as error:
            if isinstance(error, ValueTooLongError):
                report_fault(
                    f"{place}: longer than the limit of {MAX_EVENT_CHARACTERS:,} characters."
                )
            else:
                report_fault(f"{place}: not a JSON object: {error}.")
            has_failed = True
            _skip_broken_value(window)
        else:
            window.advance(end)
            yield place, value
    if open_arrays and not has_failed:
        report_fault(f"{name}: the array is never closed, so the file may have been cut short.")


def _skip_broken_value(window: TextWindow) -> None:
    """Move to the next whole event, or to the next line that is indented no deeper than this."""
    line_outside = re.compile(rf'\n[ \t]{{0,{window.indent}}}(?=[^\s}}\]"])')
    next_start = re.compile(f"{line_outside.pattern}|({_EVENT_OPENING.pattern})")
    window.advance(window.position + 1)
    while True:
        found = next_start.search(window.text, window.position)
        if found is None:
            # What was looked for may begin in the last few characters.
            window.advance(max(window.position, len(window.text) - _SEARCH_OVERLAP))
            if not window.read_more():
                window.advance(len(window.text))
                return
        elif found[1] is None:
            window.advance(found.end())
            return
        elif _is_event_at(window, found.start()):
            window.advance(found.start())
            return
        else:
            window.advance(found.start() + 1)


def _is_event_at(window: TextWindow, start: int) -> bool:
    try:
        _check(window.decode(start)[0])
    except ValueError:
        return False
    return True


def _check(event: Json) -> None:
    """Raise ValueError unless the event has all that gadak needs of one."""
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


class EventInputs:
    """The files and pipes that one run reads events from. Use it in a `with` block.

    A pipe cannot be read twice, so it is copied to a temporary file. That file stays, and `notify`
    is told its name, if the block ends in an error or with Ctrl-C.
    """

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._files: list[tuple[str, Path]] = []  # each with its name in messages
        self._copies: list[Path] = []
        self._faults: list[str] = []
        self._unnamed_faults = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        _kind: type[BaseException] | None,
        error: BaseException | None,
        _traceback: TracebackType | None,
    ) -> None:
        kept = [copy for copy in self._copies if error and copy.stat().st_size]
        for copy in set(self._copies).difference(kept):
            copy.unlink()
        if kept:
            advice = f"Ingest what was piped in again from {' '.join(map(str, kept))}"
            if isinstance(error, GadakError):
                raise GadakError(f"{error}\n{advice}") from error
            self._notify(f"Stopped, and no event was stored. {advice}")

    def add(self, names: Sequence[str], stdin: Callable[[], io.BufferedIOBase]) -> None:
        """Check each file's size and read each pipe to its end, before the mirror is locked."""
        for name in names:
            path = Path(name).expanduser()
            try:
                if name == "-":
                    self._add_pipe("stdin", stdin())
                elif not path.is_file():  # such as <(command) in a shell
                    with path.open("rb") as pipe:
                        self._add_pipe(name, pipe)
                elif path.stat().st_size > MAX_INPUT_BYTES:
                    raise _too_large(name)
                else:
                    self._files.append((name, path))
            except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
                self._report_fault(f"Cannot read {name}: {error.strerror}.")

    def events(self) -> Iterator[Received]:
        for name, path in self._files:
            try:
                with path.open("rb") as file:
                    yield from read_events(name, file, self._report_fault)
            except OSError as error:
                self._report_fault(f"Cannot read {name}: {error.strerror}.")

    @property
    def faults(self) -> list[str]:
        if not self._unnamed_faults:
            return self._faults
        return [*self._faults, f"{self._unnamed_faults:,} more entries are not valid events."]

    def _add_pipe(self, name: str, pipe: io.BufferedIOBase) -> None:
        descriptor, copy = tempfile.mkstemp(prefix="gadak-", suffix=".json")
        self._copies.append(Path(copy))
        with os.fdopen(descriptor, "wb") as file:
            # `read1` returns what has come so far, where `read` would lose it on Ctrl-C.
            while chunk := pipe.read1():
                file.write(chunk)
                file.flush()
                if file.tell() > MAX_INPUT_BYTES:
                    raise _too_large(name)
        self._files.append((name, Path(copy)))

    def _report_fault(self, fault: str) -> None:
        if len(self._faults) < MAX_FAULTS_NAMED:
            self._faults.append(fault)
        else:
            self._unnamed_faults += 1


def _too_large(name: str) -> GadakError:
    return GadakError(
        f"{name} is larger than the limit of {MAX_INPUT_BYTES // 2**20} MiB, so no event was"
        " stored. Split it into parts, as `split -C 200M` does with JSON Lines."
    )
