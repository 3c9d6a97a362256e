"""Reading a large XML file one record at a time, and refusing XML that is unsafe."""

import re
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from gadak.sources.files.records import BadFileError
from gadak.sources.files.streams import MIB, Opener, as_text

MAX_RECORD_BYTES = 64 * MIB
MAX_DEPTH = 100
_CHUNK_BYTES = MIB // 4
# XML forbids these, but old versions of Jira wrote them as they were. A zero byte means damage.
_CONTROL_CHARACTERS = bytes(set(range(1, 32)) - set(b"\t\n\r"))
# A byte order mark, blank lines, and the line that a browser shows above XML and copies with it.
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:This XML file does not appear[^<]*)?")
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}

# Given an element's depth (the root's is 1), tag and attributes, tells whether it is a record.
IsWanted = Callable[[int, str, dict[str, str]], bool]


class Root(NamedTuple):
    """The outermost element of a file, without its content."""

    tag: str
    attributes: dict[str, str]
    comments: str  # those that come before it


class Record(NamedTuple):
    element: Element
    line: int


def looks_like_xml(start: str) -> bool:
    return _split_lead(start.encode(errors="replace"))[1].startswith(b"<")


def read_root(open_bytes: Opener, encoding: str | None) -> Root:
    """Read just far enough to know the root, which a comment of any length may precede."""
    found: list[Root] = []
    comments: list[str] = []

    def note_root(_depth: int, tag: str, attributes: dict[str, str]) -> bool:
        found.append(Root(tag, attributes, "\n".join(comments)))
        raise StopIteration

    reader = _RecordReader(note_root, encoding)
    reader.parser.CommentHandler = comments.append
    with open_bytes() as stream:
        for chunk in _chunks(stream, encoding):
            try:
                reader.feed(chunk)
            except StopIteration:
                break
    return found[0]


def read_records(open_bytes: Opener, encoding: str | None, is_wanted: IsWanted) -> Iterator[Record]:
    """Yield each wanted element with its content. Nothing else is kept in memory."""
    reader = _RecordReader(is_wanted, encoding)
    with open_bytes() as stream:
        for chunk in _chunks(stream, encoding):
            yield from reader.feed(chunk)


def _chunks(stream: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    """Yield the bytes in pieces, and then an empty piece. With `encoding`, they become UTF-8."""
    if encoding:
        with as_text(stream, encoding) as text:
            while characters := text.read(_CHUNK_BYTES):
                yield characters.encode()
    else:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk
    yield b""


def _split_lead(start: bytes) -> tuple[bytes, bytes]:
    lead = _LEAD.match(start)
    length = lead.end() if lead else 0
    return start[:length], start[length:]


class _RecordReader:
    def __init__(self, is_wanted: IsWanted, encoding: str | None) -> None:
        self._is_wanted = is_wanted
        self.parser = expat.ParserCreate("utf-8" if encoding else None)
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self._depth = 0
        self._builder: TreeBuilder | None = None  # set while a record is open
        self._record_depth = 0
        self._record_line = 0
        self._finished: list[Record] = []
        self._lead_lines: int | None = None
        self._pending_bytes = 0  # read since an element outside any record began

    def feed(self, chunk: bytes) -> list[Record]:
        """Parse the next piece, and return the records that it completes."""
        is_last = not chunk
        if self._lead_lines is None:
            lead, chunk = _split_lead(chunk)
            self._lead_lines = lead.count(b"\n")
        self._pending_bytes += len(chunk)
        if self._pending_bytes > MAX_RECORD_BYTES:
            raise self._error(f"one element is over the limit of {MAX_RECORD_BYTES // MIB} MiB")
        try:
            self.parser.Parse(chunk.translate(None, _CONTROL_CHARACTERS), is_last)
        except expat.ExpatError as error:
            raise self._error(_explain(error, chunk)) from error
        except (LookupError, ValueError) as error:  # from the encoding that the XML declares
            raise self._error(f"{error}. Name the encoding with --encoding") from error
        finished, self._finished = self._finished, []
        return finished

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(f"elements are nested deeper than the limit of {MAX_DEPTH}")
        if self._builder is None:
            self._pending_bytes = 0
            if not self._is_wanted(self._depth, tag, attributes):
                return
            self._builder = TreeBuilder()
            self.parser.CharacterDataHandler = self._builder.data
            self._record_depth = self._depth
            self._record_line = self._line()
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag)
            if self._depth == self._record_depth:
                self._finished.append(Record(element, self._record_line))
                self._builder = self.parser.CharacterDataHandler = None
        self._depth -= 1

    def _refuse_doctype(self, name: str, *_: object) -> None:
        # Entities, which can fill the memory or read other files, are declared only in a DOCTYPE.
        if name.lower() == "html":
            raise BadFileError("it is a web page, such as a login page, and not an export")
        raise self._error("it has a DOCTYPE, which can declare entities. Jira writes none")

    def _line(self) -> int:
        return self.parser.CurrentLineNumber + (self._lead_lines or 0)

    def _error(self, cause: str) -> BadFileError:
        return BadFileError(f"line {self._line()}: {cause}")


def _explain(error: expat.ExpatError, chunk: bytes) -> str:
    if error.code in _ENDS_EARLY:
        return "the file ends in the middle. Export or download it again"
    cause = f"the XML is damaged at column {error.offset + 1} ({expat.ErrorString(error.code)})"
    # A chunk may begin and end inside a character.
    if "\N{REPLACEMENT CHARACTER}" in chunk.decode(errors="replace")[3:-1]:
        return f"{cause}. If its text is not UTF-8, give --encoding, such as --encoding cp1252"
    return cause
