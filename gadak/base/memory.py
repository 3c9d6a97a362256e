"""The garbage collector's settings for commands that go through every issue."""

import gc


def reduce_garbage_collection() -> None:
    """Collect less often. Parsing makes millions of objects but no cycles to free."""
    gc.freeze()
    gc.set_threshold(100_000, 5, 10)
