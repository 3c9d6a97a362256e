"""The files that an earlier release wrote."""

import gzip
import json
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.support.mirror import Mirror

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")


def released_mirror(fixture, path, name="mirror"):
    path.write_bytes(gzip.decompress((fixture / f"{name}.db.gz").read_bytes()))
    return Mirror(path, "https://nimbus.example")


format_1_mirror = partial(released_mirror, FORMAT_1)
format_2_mirror = partial(released_mirror, FORMAT_2)


def upgraded_mirror(path):
    """Return a mirror of the second format that gadak has upgraded to today's."""
    path.write_bytes(_upgraded_file())
    return Mirror(path, "https://nimbus.example")


@cache
def _upgraded_file():
    with TemporaryDirectory() as folder:
        mirror = format_2_mirror(Path(folder) / "mirror.db")
        assert mirror.run("status").code == 0
        return mirror.path.read_bytes()


def serve_released_site(fixture, server):
    """Make the fake site give the replies that the fixture's mirror was synced from."""
    replies = json.loads(gzip.decompress((fixture / "replies.json.gz").read_bytes()))

    def recorded_reply(request):
        path = request.url.path
        return httpx.Response(200, json=replies[path]) if path in replies else None

    server.before = recorded_reply


serve_format_1_site = partial(serve_released_site, FORMAT_1)
serve_format_2_site = partial(serve_released_site, FORMAT_2)
