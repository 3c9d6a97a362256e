"""Errors in a query, which point at their place in it."""

from unicodedata import east_asian_width

from gadak.base.errors import GadakError

_CONTEXT = 40  # characters shown on each side of the place


class JqlError(GadakError):
    """A query that is wrong, or that the mirror cannot answer in full.

    The code that finds the fault knows only its offset. Whoever holds the query calls `locate`.
    """

    def __init__(self, problem: str, position: int | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.position = position
        self._is_located = False

    def locate(self, query: str, origin: str = "JQL") -> None:
        """Add the place to the message, unless a query within this one has done so."""
        if self._is_located or self.position is None:
            return
        self._is_located = True
        *earlier_lines, before = query[: self.position].split("\n")
        after = query[self.position :].split("\n")[0]
        place = f"column {len(before) + 1}"
        if "\n" in query.strip():
            place = f"line {len(earlier_lines) + 1}, {place}"
        if len(before) > _CONTEXT:
            before = "..." + before[-_CONTEXT:]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT] + "..."
        shown = "".join(c if c.isprintable() else " " for c in before + after).rstrip()
        self.args = (f"{origin}, {place}: {self.problem}\n  {shown}\n  {' ' * _width(before)}^",)


class JqlSyntaxError(JqlError):
    """Text that is not JQL."""


class UnsupportedError(JqlError):
    """Valid JQL that asks for something that the mirror does not hold."""


def advice_on_typography(text: str) -> str:
    """Point out the characters that word processors and chat programs put into a query."""
    if "\xa0" in text:
        return "JQL takes a no-break space for a letter. Type an ordinary space."
    if any(mark in text for mark in "“”\u2018\u2019"):
        return 'JQL takes curly quotes for letters. Type straight ones: ".'
    return ""


def _width(text: str) -> int:
    """Count the columns that the text takes up on a terminal."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
