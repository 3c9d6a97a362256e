"""The guard on removal. A source that suddenly shows much less has more often lost a permission
than its data."""

MAX_ITEMS = 20
MAX_PERCENT = 5


def too_many(going: int, total: int) -> bool:
    return going > MAX_ITEMS and going * 100 > total * MAX_PERCENT


def refusal(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} would be removed, so none was. The account may have lost a"
        " permission, or the scope is narrower. See them with --dry-run; if they should go, run"
        " again with --allow-removal."
    )


def expiry_refusal(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} have expired at once, so none was removed. See them with"
        " --dry-run; if they should go, run again with --allow-removal."
    )


def short_listing(missing: int, total: int, noun: str) -> str:
    return (
        f"The site did not list {missing:,} of {total:,} {noun} that still exist, so the mirror may"
        " lack changes. None of them was removed. If the listing ended early, run again; if they"
        " were archived, take them out of the scope and run with --allow-removal."
    )
