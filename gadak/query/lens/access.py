"""Guessing how a query will read the past issues. A wrong guess costs time, but changes no row."""

from gadak.query.tokens import Token


class Access:
    """How a query reads `issues` and `issues_full`."""

    def __init__(self, *, by_key: bool, rescanned_words: frozenset[str] = frozenset()) -> None:
        self.by_key = by_key  # it may look an issue up by its key
        # If it scans all issues at each step of `--every`, its words, among which are its columns.
        self.rescanned_words = rescanned_words


def access_of(tokens: list[Token], tables: set[str], *, is_repeated: bool) -> Access:
    """Return the access of a query that reads these tables, apart from any catalogs."""
    if _may_look_up_keys(tokens):
        return Access(by_key=True)
    words = frozenset(token.value.lower() for token in tokens)
    # In the past, `item_id` is the only other column that has an index.
    only_scans = tables <= {"issues", "issues_full"} and "item_id" not in words
    return Access(
        by_key=False, rescanned_words=words if is_repeated and only_scans else frozenset()
    )


def _may_look_up_keys(tokens: list[Token]) -> bool:
    """Tell whether a query might do more with the column `key` than show it or sort by it."""
    # The table's name and its dot are dropped from `i.key`.
    words = [
        token.name or token.code
        for token, following in zip(tokens, [*tokens[1:], None], strict=False)
        if token.code != "." and not (following and following.code == ".")
    ]
    if "natural" in words or ("key" in words and "with" in words):  # WITH can rename a column
        return True
    return any(
        word == "key"
        and not (before in ("select", "by", ",") and after in (",", "from", "desc", "limit", ";"))
        for before, word, after in zip(words, words[1:], [*words[2:], ";"], strict=False)
    )
