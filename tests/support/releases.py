"""The files that an earlier release wrote."""

import gzip
import json
from pathlib import Path

import httpx

from tests.support.mirror import Mirror

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def format_1_mirror(path):
    path.write_bytes(gzip.decompress((FORMAT_1 / "mirror.db.gz").read_bytes()))
    return Mirror(path, "https://nimbus.example")


def serve_format_1_site(server):
    """Make the fake site give the replies that the format-1 mirror was synced from."""
    replies = json.loads(gzip.decompress((FORMAT_1 / "replies.json.gz").read_bytes()))

    def recorded_reply(request):
        path = request.url.path
        return httpx.Response(200, json=replies[path]) if path in replies else None

    server.before = recorded_reply
