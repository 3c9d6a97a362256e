"""The names of months, and the marks for AM and PM, in any language.

They come from CLDR through Babel, which is loaded only for a name that is not English.
"""

import calendar
import importlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from gadak.base.errors import UsageError
from gadak.sources.files.csv_columns import ENGLISH, languages
from gadak.sources.files.records import BadFileError
from gadak.text.folding import fold_accents_and_case

_SHORTEST_ABBREVIATION = 3
# Older versions of Java write these for Czech and some other languages.
_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_HOURS_OF_PERIODS = {"morning": 0, "afternoon": 12, "evening": 12}


class _Names(NamedTuple):
    """The words of one language, as `_fold` spells them."""

    months: dict[str, int]
    half_days: dict[str, int]  # the hour at which each starts: 0 or 12

    def month(self, word: str) -> int | None:
        """Look up a name or the start of one, since Java and CLDR shorten some differently."""
        if word in self.months or len(word) < _SHORTEST_ABBREVIATION:
            return self.months.get(word)
        numbers = {number for name, number in self.months.items() if name.startswith(word)}
        return numbers.pop() if len(numbers) == 1 else None

    def half_day(self, word: str) -> int | None:
        return self.half_days.get(word)


_ENGLISH = _Names(
    {calendar.month_name[number].lower(): number for number in range(1, 13)}
    | {numeral: number for number, numeral in enumerate(_ROMAN_MONTHS, 1)},
    {"am": 0, "pm": 12},
)


class UnclearDateError(BadFileError):
    """A word in a date means different things in different languages."""


class DateNames:
    """Reads the words in the dates of one file.

    A word that the file's language lacks may be of any language. If those disagree, only the ones
    that know all of `months_in_file` count.
    """

    def __init__(
        self, language: str = ENGLISH, months_in_file: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self._language = language
        self._months_in_file = cache(lambda: set(map(_fold, months_in_file())))
        self._look_up = cache(self._find)

    def month(self, word: str, *, in_any_language: bool) -> int | None:
        return self._look_up(_Names.month, word, in_any_language)

    def half_day(self, word: str) -> int | None:
        """Return 0 for a word that means AM, and 12 for one that means PM."""
        return self._look_up(_Names.half_day, word, True)

    def _find(
        self, read: Callable[[_Names, str], int | None], word: str, in_any_language: bool
    ) -> int | None:
        folded = _fold(word)
        for language in (ENGLISH, self._language):
            if (meaning := read(_names(language), folded)) is not None:
                return meaning
        if not in_any_language:
            return None
        found = {code: read(_names(code), folded) for code in _official_languages()}
        found = {code: meaning for code, meaning in found.items() if meaning is not None}
        if len(set(found.values())) > 1:
            found = {code: found[code] for code in found if self._fits_file(code)} or found
        if len(set(found.values())) > 1:
            raise UnclearDateError(_question(word, found, is_month=read is _Names.month))
        return next(iter(found.values()), None)

    def _fits_file(self, language: str) -> bool:
        names = _names(language)
        return all(names.month(word) or _ENGLISH.month(word) for word in self._months_in_file())


def find_language(code: str) -> str | None:
    """Return CLDR's code for one such as `pl` or `de-de`, or None if there is no such language."""
    if code.lower().replace("_", "-").partition("-")[0] == ENGLISH:
        return ENGLISH
    try:
        return str(_babel().Locale.parse(code.replace("-", "_")))
    except (ValueError, _babel().UnknownLocaleError):
        return None


def read_language(code: str) -> str:
    """Read the value of `--language`."""
    if language := find_language(code):
        return language
    raise UsageError(f"{code} is not the code of a language, such as pl, hr or pt-BR.")


def _question(word: str, found: dict[str, int | None], *, is_month: bool) -> str:
    readings = []
    for meaning in sorted({each or 0 for each in found.values()}):
        codes = [code for code in found if found[code] == meaning]
        names = (f"{_babel().Locale.parse(code).english_name} ({code})" for code in codes)
        english = calendar.month_name[meaning] if is_month else ("PM" if meaning else "AM")
        readings.append(f"{english} in {' or '.join(names)}")
    return f'"{word}" in a date is {", and ".join(readings)}. Give the code with --language'


def _babel() -> Any:
    return importlib.import_module("babel")


@cache
def _official_languages() -> list[str]:
    """List the languages that are official in some country. CLDR's others would only add doubt."""
    official = {
        code
        for spoken in _babel().core.get_global("territory_languages").values()
        for code, facts in spoken.items()
        if facts["official_status"] in ("official", "de_facto_official")
    }
    return sorted(filter(_babel().localedata.exists, official))


@cache
def _names(language: str) -> _Names:
    if language == ENGLISH:
        return _ENGLISH
    locale = _babel().Locale.parse(language)
    names = _Names({}, {})
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            for number, name in locale.months[context][width].items():
                names.months[_fold(name)] = number
            for period, name in locale.day_periods[context][width].items():
                if period in _ENGLISH.half_days:
                    names.half_days[_fold(name)] = _ENGLISH.half_days[period]
                elif (hour := _HOURS_OF_PERIODS.get(period.rstrip("12"))) is not None:
                    names.half_days.setdefault(_fold(name), hour)
    for name, number in languages().get(locale.language, {}).get("months", {}).items():
        names.months[_fold(name)] = number
    return names


def _fold(word: str) -> str:
    return fold_accents_and_case(word).replace(".", "").replace(" ", "")
