"""Opening an export's bytes, whether they are plain, gzipped or inside a zip file."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

from gadak.base.errors import GadakError, UsageError
from gadak.base.progress import Progress
from gadak.sources.files.records import BadFileError

MIB = 2**20
# Exports shrink 10 to 40 times. Data that was made to exhaust a disk shrinks up to 1,000 times.
MAX_SWELLING = 200
SWELLING_ALLOWANCE = 16 * MIB  # so that no small file is refused
_SWOLLEN = (
    f"it unpacks to over {MAX_SWELLING} times its size, which is past the limit for an export"
)

_QUIET_MIB = 8  # reading this much takes too little time to show

# Opens the same bytes from their start, as often as it is called.
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, and unpack it on the way if it is gzipped."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield file
            return
        with io.BufferedReader(_LimitedGzip(file), MIB) as unpacked:
            yield unpacked


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Open a file in a zip. The declared size can be trusted, since zipfile reads no more."""
    if _is_swollen(member.compress_size, member.file_size):
        raise BadFileError(_SWOLLEN)
    if member.flag_bits & 1:
        raise BadFileError("it has a password. Unpack it, and import the folder")
    return archive.open(member)


def with_progress(open_bytes: Opener, size: int, progress: Progress) -> Opener:
    """Show how far a file of `size` bytes has been read, once more than its start has been."""

    @contextmanager
    def open_watched() -> Iterator[IO[bytes]]:
        with open_bytes() as stream, io.BufferedReader(_Watched(stream, size, progress)) as watched:
            yield watched

    return open_watched


def known_encoding(name: str) -> str:
    """Check the value of `--encoding`, and return the codec to read with."""
    try:
        "".encode(name)  # unlike a look-up, this also refuses codecs that are not for text
    except LookupError:
        raise UsageError(f"{name} is not an encoding, such as cp1252, cp949 or utf-16.") from None
    known = codecs.lookup(name).name
    return "utf-8-sig" if known == "utf-8" else known


def as_text(stream: IO[bytes], encoding: str | None) -> IO[str]:
    """Decode a stream. Every kind of line ending becomes a line feed."""
    return io.TextIOWrapper(stream, encoding or "utf-8-sig")


@contextmanager
def naming_file(path: Path, verb: str = "import") -> Iterator[None]:
    """Turn each way in which reading can fail into one message that starts with the file."""
    try:
        yield
    except BadFileError as error:
        raise GadakError(f"Cannot {verb} {path}: {error}.") from error
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "in that encoding").upper()
        raise GadakError(
            f"Cannot {verb} {path}: its text is not {encoding}. Name its encoding with --encoding,"
            " such as cp1252 (Excel in western languages), cp949 (Korean) or utf-16."
        ) from error
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise GadakError(
            f"Cannot {verb} {path}: the compressed file is cut off or damaged ({error})."
            " Download it again."
        ) from error
    except NotImplementedError as error:
        raise GadakError(
            f"Cannot {verb} {path}: {error}. Unpack it, and import the folder."
        ) from error
    except OSError as error:
        raise GadakError(f"Cannot {verb} {path}: {error.strerror or error}.") from error


def _is_swollen(packed: int, unpacked: int) -> bool:
    return unpacked > SWELLING_ALLOWANCE + MAX_SWELLING * packed


class _Watched(io.RawIOBase):
    def __init__(self, stream: IO[bytes], size: int, progress: Progress) -> None:
        self._stream = stream
        self._size = size
        self._progress = progress
        self._read_bytes = 0
        self._shown_mib = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._read_bytes += len(data)
        read_mib = min(self._read_bytes, self._size) // MIB
        if read_mib > max(self._shown_mib, _QUIET_MIB):
            if not self._shown_mib:
                self._progress.start("Reading the backup, in MiB", self._size // MIB)
            self._progress.advance(read_mib - self._shown_mib)
            self._shown_mib = read_mib
        return len(data)


class _LimitedGzip(io.RawIOBase):
    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._unpacked = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        if _is_swollen(self._packed.tell(), self._unpacked.tell()):
            raise BadFileError(_SWOLLEN)
        return count
