import re

import httpx

from tests.conftest import TOKEN
from tests.support.faults import answer


def test_verbose_shows_each_request_and_retry_but_no_token(mirror, server, site):
    site.create("NMB", "One")
    echo = httpx.Response(503, json={"message": f"Cannot check {TOKEN}"})
    answer(server, echo, when=lambda request: request.url.path.endswith("/myself"))
    result = mirror.try_sync("--verbose", "--json")
    requests = re.findall(r"(?:GET|POST) https://\S+: HTTP (\d+), .* \d+ ms", result.err)
    assert len(requests) == result.json["requests"] == len(server.requests)
    assert requests.count("503") == len(re.findall("Retry 1 in", result.err)) == 1
    sent = server.requests[-1].headers["Authorization"].split()[1]
    assert TOKEN not in result.err and sent not in result.err
    assert "HTTP 200" not in mirror.try_sync().err
