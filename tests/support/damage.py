"""Spoiling one part of a valid payload."""

import random

DROP = object()
BAD_VALUES = [
    DROP,
    None,
    [],
    {},
    [[]],
    True,
    -1,
    2**63,
    1.5,
    "",
    "x" * 70_000,
    "20245-01-01T00:00Z",
]


def damage(payload, seed):
    """Drop, null, retype or inflate one value, at any depth. The seed decides which and how."""
    chance = random.Random(seed)
    holder, key = chance.choice(list(_places(payload)))
    if (value := chance.choice(BAD_VALUES)) is DROP:
        del holder[key]
    else:
        holder[key] = value


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
