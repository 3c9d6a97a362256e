"""Finding keys in what people give a command: a list, another command's rows, or any text."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from io import StringIO

from gadak.base.errors import GadakError
from gadak.model.issue_keys import is_issue_key, project_of
from gadak.query.base_reader import BaseReader
from gadak.query.keys import MAX_EXPLAINED, items_named, read_key
from gadak.text.mentions import find_mentions

_KEY_COLUMNS = (r"key", r"issue[ _]?keys?", r"(\w+[ _])?keys?")  # the best name first
_MEANT_AS_KEY = re.compile(r"[A-Za-z][A-Za-z0-9]*[-_\u2010-\u2015]?[0-9]+")  # also `NMB3`


def find_keys(db: BaseReader, text: str) -> list[str]:
    """Return the keys in a text, in order. What is left out but looks like a key gets a hint."""
    words = _words(text)
    if all(_is_key(word) or items_named(db, word) for word in words):
        return [read_key(word) for word in words]  # other kinds of item have keys of any shape
    passed_over: dict[str, None] = {}

    def is_mirrored(key: str) -> bool:
        # A project's keys are those between `NMB-` and `NMB.`, which the index can find.
        query = (
            "SELECT 1 FROM main.issue_keys WHERE key > :project || '-' AND key < :project || '.'"
        )
        if db.execute(query, {"project": project_of(key)}).fetchone():
            return True
        passed_over[key] = None
        return False

    keys = read_keys(text, is_mirrored)
    as_written = find_mentions(text) if passed_over else {}
    if others := [key for key in passed_over if ("issue", key) in as_written]:
        named = ", ".join(others[:MAX_EXPLAINED]) + (", …" if others[MAX_EXPLAINED:] else "")
        db.hint(f"Left out, since no such project is mirrored: {named}.")
    return keys


def read_keys(text: str, is_mirrored: Callable[[str], bool]) -> list[str]:
    """Read keys from rows as gadak prints them, from a plain list, or else from running text.

    Rows and lists keep a mistyped key, so that it can be reported. Running text, such as a log,
    gives only the keys whose project `is_mirrored`, since `UTF-8` looks like one too.
    """
    text = text.lstrip("\ufeff").strip()
    try:
        cells = _json_keys(text) or _key_column(text) or _plain_list(text) or _bare_rows(text)
    except csv.Error as error:
        raise GadakError(f"Cannot read the keys as a table: {error}.") from error
    if not cells:
        return _mentioned_keys(text, is_mirrored)
    return list(filter(None, (read_key(word).upper() for cell in cells for word in _words(cell))))


def _mentioned_keys(text: str, is_mirrored: Callable[[str], bool]) -> list[str]:
    keys = []
    for kind, key in find_mentions(text.upper()):
        # A project's key may have an underscore, and so may a branch: `fix_NMB-12`.
        starts = [0, *(match.end() for match in re.finditer("_", key))]
        if kind == "issue" and (found := next(filter(is_mirrored, (key[n:] for n in starts)), "")):
            keys.append(found)
    return keys


def _key_name(names: Iterable[str]) -> str | None:
    """Choose the column of keys: `key`, else `Issue key`, else the first like `epic_key`."""
    for pattern in _KEY_COLUMNS:
        for name in names:
            if re.fullmatch(pattern, read_key(name), re.IGNORECASE):
                return name
    return None


def _json_keys(text: str) -> list[str]:
    if not text.startswith("{"):
        return []
    try:
        rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        return [str(row[_key_name(row)] or "") for row in rows]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GadakError(
            "Cannot read keys from this JSON. Each line must be one object with a `key`."
        ) from error


def _key_column(text: str) -> list[str]:
    """Read the keys of a table whose header names a column of keys."""
    header, _, body = text.partition("\n")
    separator = next((mark for mark in "\t,;" if mark in header), None)
    if find_mentions(header.upper()):
        return []
    if not separator:
        return [body] if _key_name([header]) else []
    if not _key_name(header.split(separator)):
        return []
    if separator == "\t":  # gadak's TSV has no quoting, so a cell may begin with a quote.
        names, *rows = [line.split("\t") for line in text.split("\n")]
    else:
        names, *rows = csv.reader(StringIO(text, newline=""), delimiter=separator)
    if not (name := _key_name(names)):
        return []
    column = names.index(name)
    return [row[column] for row in rows if column < len(row)] or [""]


def _plain_list(text: str) -> list[str]:
    """Read a text that has only keys, between any separators."""
    words = _words(text)
    is_list = all(_is_key(word) or _MEANT_AS_KEY.fullmatch(read_key(word)) for word in words)
    return words if is_list else []


def _bare_rows(text: str) -> list[str]:
    """Read rows that each have a key as a cell of its own. Other cells are left out."""
    keys = []
    for number, line in enumerate(filter(str.strip, text.splitlines())):
        if "\t" not in line and ("," not in line or re.match(r"[^,]*, ", line)):
            return []  # a sentence has a space after its commas
        cells = line.split("\t") if "\t" in line else next(csv.reader([line.strip()]))
        if not any(map(_is_key, cells)):
            if number or find_mentions(line):
                return []
            continue  # a header
        for words in map(_words, cells):
            # A lone word between commas is more likely a mistyped key than a summary.
            if (len(words) == 1 and "\t" not in line) or all(map(_is_key, words)):
                keys += words
    return keys


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _is_key(word: str) -> bool:
    return is_issue_key(read_key(word))
