"""The demo's Mode workspace, with a login check and staged faults."""

import math
from dataclasses import dataclass, field

import httpx

from gadak.demo import mode
from gadak.demo.mode import LOGIN, URL


@dataclass
class Report(mode.Report):
    overrides: dict = field(default_factory=dict)  # replaces these keys of the payload

    def render(self):
        return super().render() | self.overrides


class ModeServer(mode.ModeServer):
    def __init__(self, now):
        super().__init__(now)
        self.repeats_last_page = False  # a page past the end gives the last page again
        self.before = lambda request: None  # may return the Response to send
        self.requests = []
        self.unviewable = set()  # the tokens of spaces that are listed, but closed to the token

    def __call__(self, request):
        self.requests.append(request)
        if (reply := self.before(request)) is not None:
            return reply
        if request.headers.get("Authorization") != LOGIN.headers(URL)["Authorization"]:
            return httpx.Response(401, json={"message": "unauthorized"})
        return super().__call__(request)

    def _page(self, name, entries, number):
        if name == "spaces":
            entries = [
                each | {"viewable?": each["token"] not in self.unviewable} for each in entries
            ]
        if self.repeats_last_page:
            number = min(number, max(math.ceil(len(entries) / self.page_size), 1))
        return super()._page(name, entries, number)
