"""Reading a text file that a user has saved."""

from pathlib import Path

from gadak.base.errors import GadakError


def read_text(file: Path) -> str:
    """Return the file's UTF-8 text without a byte order mark, or raise an error that names it."""
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise GadakError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise GadakError(f"Cannot read {file}: {error.strerror}.") from error
