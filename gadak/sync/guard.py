"""The guard on removal, and what it says.

When a site suddenly shows far fewer items, a lost permission is likelier than a mass deletion.
"""

from gadak.base.wording import counted

MAX_ITEMS = 20
MAX_PERCENT = 5


def too_many(going: int, total: int) -> bool:
    return going > MAX_ITEMS and going * 100 > total * MAX_PERCENT


def too_many_archived(unindexed: int, total: int) -> bool:
    """Tell whether a broken search index is likelier than that all these were archived."""
    return unindexed > MAX_ITEMS and unindexed * 2 > total


def removal_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} would be removed, so none was. The account may have lost a"
        " permission, or the scope is narrower. See them with --dry-run; if they should go, run"
        " again with --allow-removal."
    )


def archived_kept(count: int, noun: str) -> str:
    return (
        f"Kept {counted(count, f'archived {noun}')} that the scope leaves out or the site does not"
        " show, because no sync can fetch what is archived. Only --allow-removal removes that."
    )


def expiry_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} have expired at once, so none was removed. See them with"
        " --dry-run; if they should go, run again with --allow-removal."
    )


def index_doubted(unindexed: int, total: int, noun: str) -> str:
    return (
        f"The site's search does not find {unindexed:,} of {total:,} {noun} that still exist, so"
        " the mirror may lack changes. If its index is being rebuilt, run again afterwards. If they"
        " were archived, run with --allow-removal, which keeps them and marks them as archived."
    )


def short_listing(skipped: int, total: int, noun: str) -> str:
    return (
        f"The site's listing skipped {skipped:,} of {total:,} {noun} that are still in the scope,"
        " so the mirror may lack new ones. None was removed. Run the sync again."
    )


def not_delivered(absent: int, noun: str) -> str:
    return (
        f"The site listed {absent:,} new {noun} and then said that they do not exist, so the mirror"
        " may lack them. Run the sync again."
    )
