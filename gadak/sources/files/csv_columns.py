"""Which column of a CSV export is which. Headers follow the language of whoever exported it.

The words themselves are in `languages.toml`.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from gadak.base.errors import UsageError
from gadak.base.wording import close_matches
from gadak.text.folding import fold_accents_and_case

ENGLISH = "en"
# So many headers show a language even where the key's header stayed English, as in old exports.
_HEADERS_THAT_SHOW_A_LANGUAGE = 6
# These are custom fields in Jira, although their headers do not say so.
_CUSTOM_FIELDS = ("sprint", "satisfaction")
_WITH_BRACKETS = ("inward", "outward", "custom")
_WITH_NAME = re.compile(r"(?P<prefix>[^(]+)\((?P<name>.+)\)", re.DOTALL)
_WIDE_BRACKETS = str.maketrans(
    "\N{FULLWIDTH LEFT PARENTHESIS}\N{FULLWIDTH RIGHT PARENTHESIS}", "()"
)

Renames = Mapping[str, str]  # the English header that `--column` gives for each folded header


class ColumnPositions(NamedTuple):
    """Where each column is. A list repeats its header, so every column has a list of positions."""

    headers: Sequence[str]
    language: str
    columns: dict[str, list[int]]
    links: dict[tuple[str, str], list[int]]  # by direction and the link type's name
    custom: dict[str, list[int]]  # by the field's name
    unknown: list[int]


@cache
def languages() -> dict[str, Any]:
    """Return the table of each language, by its code."""
    return tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))


def english_header(column: str) -> str:
    return str(languages()[ENGLISH]["headers"][column][0])


def meaning_of_value(cell: str) -> str | None:
    """Return the key of the status category that a cell names, or `unset` for `Unassigned` etc."""
    return _meanings("values").get(_fold(cell))


def read_renames(options: Iterable[str]) -> Renames:
    """Read the values of `--column`, each of which is `HEADER=English header`."""
    renames = {}
    for option in options:
        header, _, english = (part.strip() for part in option.rpartition("="))
        if not header:
            raise UsageError(f'--column takes "HEADER=English header", and not "{option}".')
        if not _identify(english, ENGLISH)[0]:
            known = [english_header(column) for column in languages()[ENGLISH]["headers"]]
            choices = ", ".join(close_matches(english, known) or known[:-1])
            raise UsageError(
                f'--column: "{english}" is not a header that gadak knows, such as {choices}. For a'
                f' field of your own, give "{header}=Custom field ({english or header})".'
            )
        renames[_fold(header)] = english
    return renames


def read_layout(headers: Sequence[str], renames: Renames) -> ColumnPositions:
    present = set(headers)
    # pandas numbers a repeated header, as in `Labels.1`.
    headers = [
        base[1] if (base := re.fullmatch(r"(.+)\.\d+", header)) and base[1] in present else header
        for header in headers
    ]
    layout = ColumnPositions(headers, _language_of(headers), {}, {}, {}, [])
    for position, header in enumerate(headers):
        column, name = _identify(_renamed(header, renames), layout.language)
        if column in _CUSTOM_FIELDS:
            layout.custom.setdefault(english_header(column), []).append(position)
        elif column == "custom" and name:
            layout.custom.setdefault(name, []).append(position)
        elif column and name:
            layout.links.setdefault((column, name), []).append(position)
        elif column and column not in _WITH_BRACKETS:
            layout.columns.setdefault(column, []).append(position)
        else:
            layout.unknown.append(position)
    return layout


def _renamed(header: str, renames: Renames) -> str:
    """Apply `--column` to a whole header, or else to its part before the brackets."""
    if english := renames.get(_fold(header)):
        return english
    prefix, name = _split(header)
    return f"{english} ({name})" if name and (english := renames.get(_fold(prefix))) else header


def _identify(header: str, language: str) -> tuple[str | None, str]:
    """Return the column that a header stands for, and the name that it has in brackets."""
    prefix, name = _split(header)
    for columns in (_meanings("headers", language), _meanings("headers")):
        if column := columns.get(_fold(header)):
            return column, ""
        if name and (column := columns.get(_fold(prefix))) in _WITH_BRACKETS:
            return column, name
    return None, ""


def _split(header: str) -> tuple[str, str]:
    parts = _WITH_NAME.fullmatch(header.strip().translate(_WIDE_BRACKETS))
    return (parts["prefix"], parts["name"].strip()) if parts else (header, "")


def _language_of(headers: Sequence[str]) -> str:
    """Tell the headers' language. A few shared words do not, since related languages have them."""
    foreign = set(map(_fold, headers)) - _meanings("headers", ENGLISH).keys()
    found = {
        code: {column for header in foreign if (column := _meanings("headers", code).get(header))}
        for code in languages()
    }
    best = max(found, key=lambda code: ("key" in found[code], len(found[code])))
    is_sure = "key" in found[best] or len(found[best]) >= _HEADERS_THAT_SHOW_A_LANGUAGE
    return best if is_sure else ENGLISH


@cache
def _meanings(part: str, language: str | None = None) -> dict[str, str]:
    """Return what each folded word means, in one language or in any."""
    return {
        _fold(word): meaning
        for code in ([language] if language else languages())
        for meaning, words in languages()[code][part].items()
        for word in words
    }


def _fold(word: str) -> str:
    plain = word.replace("_", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    folded = fold_accents_and_case(plain.strip('\ufeff"'))
    # A spreadsheet may turn the sigma of a total into an S or a question mark.
    return "\N{GREEK SMALL LETTER SIGMA}" + folded[1:] if folded[:2] in ("s ", "? ") else folded
