"""Finding the issues that a lens's JQL, filter and board select."""

from gadak.base.errors import GadakError
from gadak.query.reader import Reader


def store_matches(db: Reader, table: str) -> None:
    """Fill a temporary table with the `item_id` of each match at the reader's instant."""
    raise GadakError("This version of gadak cannot run JQL.")
