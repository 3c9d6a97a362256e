"""Replacing e-mail addresses, and the keys of issues that stay behind, wherever they stand."""

import re
from collections.abc import Collection, Sequence

from gadak.model.issue_keys import ISSUE_KEY

# A link spells the @ as %40, and JQL as \u0040.
_AT_SIGNS = ("@", "%40", "\\u0040")
# `shop@1.2.Final` is a release and `logo@2x.png` a picture.
_DOMAIN = r"(?!\d+\.\d|\dx\.)(?:[\w-]{1,63}\.){1,9}(?:[A-Za-z]{2,}|[^\W\d_]{2,})"
# A search that starts at the @ is many times faster than one that tries every word.
_ADDRESS_ENDS = {sign: re.compile(re.escape(sign) + _DOMAIN) for sign in _AT_SIGNS}
_REVERSED_NAME = re.compile(r"[\w.%+'-]*\w")
_LONGEST_NAME = 64
_JSON_ESCAPE = re.compile(r"[bfnrt]|u[0-9a-fA-F]{4}")
_KEY = re.compile(rf"(?<![A-Z0-9]){ISSUE_KEY}(?!\.?[0-9])|(?<=/browse/)(?i:{ISSUE_KEY})")


class Numbering:
    """Gives each value a number of its own, in the order in which they are met."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, value: str) -> int:
        return self._numbers.setdefault(value, len(self._numbers) + 1)

    def __len__(self) -> int:
        return len(self._numbers)


class Masks:
    """Replaces a value by the same stand-in everywhere, so that joins and counts hold.

    That matters for addresses too: on Data Center, one is often a person's id.
    """

    def __init__(self, outside_keys: Collection[str], *, hides_addresses: bool) -> None:
        self.addresses, self.keys = Numbering(), Numbering()
        self._outside_keys = outside_keys
        self._signs = _AT_SIGNS if hides_addresses else ()

    def column(self, values: Sequence[str | None]) -> Sequence[str | None]:
        """Mask a column's values. Most columns have nothing to mask, and are searched as one."""
        try:
            whole = "\n".join(filter(None, values))
        except TypeError:  # SQLite lets any column hold a number.
            return [self.text(value) if isinstance(value, str) else value for value in values]
        for sign in self._signs:
            # One character is far quicker to find than several.
            if sign[0] in whole and sign in whole:
                values = [self._addresses(v, sign) if v and sign in v else v for v in values]
        if self._outside_keys and _KEY.search(whole):
            values = [value and _KEY.sub(self._key, value) for value in values]
        return values

    def may_change(self, utf8: bytes) -> bool:
        """Tell quickly whether some text may have anything to mask."""
        signs = [sign.encode() for sign in self._signs]
        return bool(self._outside_keys) or any(s[:1] in utf8 and s in utf8 for s in signs)

    def text(self, text: str) -> str:
        return self.column([text])[0] or ""

    def outside(self, key: str) -> str:
        """Return the stand-in for the key of an issue that stays behind."""
        return f"OUTSIDE-{self.keys(key)}"

    def _key(self, found: re.Match[str]) -> str:
        key = found[0].upper()
        return self.outside(key) if key in self._outside_keys else found[0]

    def _addresses(self, text: str, sign: str) -> str:
        parts: list[str] = []
        done = 0
        for end in _ADDRESS_ENDS[sign].finditer(text):
            at = end.start()
            if name := _REVERSED_NAME.match(text[max(done, at - _LONGEST_NAME) : at][::-1]):
                start = at - name.end()
                # In JSON, the `n` of a line break before the address is not a part of it.
                if text[start - 1 : start] == "\\" and (escape := _JSON_ESCAPE.match(text, start)):
                    start = escape.end()
                number = self.addresses(f"{text[start:at]}@{end[0].removeprefix(sign)}")
                parts += text[done:start], f"withheld-address-{number}"
                done = end.end()
        return "".join([*parts, text[done:]])
