"""The garbage collector's settings for commands that go through every issue."""

import gc


def collect_seldom() -> None:
    """Parsing makes millions of objects and no cycles, so the usual rate finds nothing to free."""
    gc.freeze()
    gc.set_threshold(100_000, 5, 10)
