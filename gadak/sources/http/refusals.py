"""Reading a reply that reports a failure: its status, the server's words and any missing scope."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property

import httpx
import orjson

from gadak.base import times
from gadak.base.errors import GadakError, TransientError
from gadak.config.credentials import Login
from gadak.sources.http.errors import (
    BusyError,
    LoginError,
    LoginPageError,
    MissingScopeError,
    RefusedError,
    ServerError,
)
from gadak.sources.http.network import CLIENT_CERTIFICATE_ADVICE

# This needs `manage:jira-configuration`, with which a token could change the whole site.
_FOR_ADMINISTRATORS = r"^/rest/api/\d/priority/search"
# The first pattern that is found in a path decides.
_SCOPES = {
    r"^/rest/agile/.*/sprint": ("read:sprint:jira-software",),
    r"^/rest/agile/.*/configuration": ("read:board-scope.admin:jira-software", "read:project:jira"),
    r"^/rest/agile/.*/board/\d+$": ("read:board-scope:jira-software", "read:issue-details:jira"),
    r"^/rest/agile/": ("read:board-scope:jira-software", "read:project:jira"),
    r"^/rest/api/\d/(myself|user|configuration)": ("read:jira-user",),
    r"^/rest/api/\d/": ("read:jira-work",),
    r"^/api/v2/.*-comments": ("read:comment:confluence",),
    r"^/api/v2/.*pages": ("read:page:confluence",),
    r"^/api/v2/spaces": ("read:space:confluence",),
}

MAX_RETRY_AFTER_SECONDS = 600
MAX_QUOTED_CHARACTERS = 300
MAX_SEARCHED_BYTES = 64 * 1024  # of an error's body

_MESSAGE_KEYS = ("errorMessages", "message", "error", "errorMessage", "title", "detail")
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1\s*>|$)|<[^<>]*>")


def scopes_for(path: str) -> tuple[str, ...]:
    """Return the scopes for a path of Jira or Confluence, or none if they are not known."""
    return next((scopes for pattern, scopes in _SCOPES.items() if re.search(pattern, path)), ())


def scope_advice(path: str) -> str:
    """Say what to do about a token that lacks the scope for a path."""
    if re.search(_FOR_ADMINISTRATORS, path):
        return "Only an administrator's scope covers this, so gadak does without it."
    scopes = scopes_for(path)
    if not scopes:
        return "Make a token that has the scope to read this."
    advice = f"Make a token that has {' and '.join(scopes)}."
    if scopes[0].endswith(":confluence"):
        advice += (
            " A personal scoped token is for Jira or for Confluence, so give the wiki its own"
            " in CONFLUENCE_USER and CONFLUENCE_API_TOKEN."
        )
    return advice


@dataclass
class Reply:
    """A reply that has been read to its end, and what was sent for it."""

    response: httpx.Response
    body: bytes
    site: str
    path: str
    login: Login
    login_advice: str  # how to give this product a login

    def raise_if_failed(self) -> None:
        """Raise the error that the reply stands for, even if its status is 200."""
        if error := self._login_failure() or self._other_failure():
            raise error

    def _login_failure(self) -> GadakError | None:
        status, headers = self.response.status_code, self.response.headers
        if "CAPTCHA" in headers.get("X-Authentication-Denied-Reason", ""):
            return LoginError(
                f"{self.site} locked the account after failed logins ({self._evidence})."
                " Log in with a browser to clear the CAPTCHA.",
                status,
            )
        if status in (400, 401, 403) and (stated := self._stated_login_failure()):
            return stated
        if not self.login.token:
            if status != 401:
                return None
            return LoginError(f"{self.site} needs a login ({self._evidence}). {self.login_advice}")
        # A bad token is mostly answered with 200, as if nobody had tried to log in.
        denied = headers.get("X-Seraph-LoginReason", "").endswith(("_FAILED", "_DENIED"))
        anonymous = headers.get("X-AUSERNAME") == "anonymous" and status in (200, 400, 404)
        if status == 401 or denied or anonymous:
            return self._failed_login("the token is wrong or has expired", self.login_advice)
        return None

    def _stated_login_failure(self) -> GadakError | None:
        """Recognise the refusals that do not mean a wrong token."""
        status, text = self.response.status_code, self._text.lower()
        if "scope does not match" in text:
            return MissingScopeError(
                f"{self.site} refused {self.path} ({self._evidence}): the token lacks a scope."
                f" {scope_advice(self.path)}",
                status,
                self._evidence,
            )
        if "failed to parse connect session auth token" in text:
            cause = "a Cloud API token was sent without the e-mail address of its account"
            return self._failed_login(cause, self.login_advice)
        if "basic authentication has been disabled" in text:
            advice = "Use a personal access token, and give no user name with it."
            return self._failed_login("the site takes no user name and password", advice)
        if self._is_web_page and re.search("ssl certificate|client certificate", text):
            return GadakError(
                f"{self.site} refused the connection ({self._evidence})."
                f" {CLIENT_CERTIFICATE_ADVICE}"
            )
        return None

    def _failed_login(self, cause: str, advice: str) -> LoginError:
        message = f"The login to {self.site} failed ({self._evidence}): {cause}. {advice}"
        return LoginError(message, self.response.status_code, self._evidence)

    def _other_failure(self) -> GadakError | None:
        status = self.response.status_code
        if status in (408, 429) or status >= 500:
            return self._server_failure()
        if status == 407:
            return GadakError(
                f"The proxy to {self.site} needs a login ({self._evidence})."
                " Give it as http://USER:PASSWORD@HOST:PORT in HTTP_PROXY."
            )
        if 300 <= status < 400:
            target = self.response.headers.get("Location", "").partition("?")[0]
            return LoginPageError(
                f"{self.site} redirects (HTTP {status}) to {self.login.redact(target)}."
                " That is a login page (single sign-on or a proxy), or the site has moved.",
                status,
            )
        if status in (200, 403) and self._is_web_page:
            if status == 403:
                cause = "A firewall, a proxy or single sign-on is blocking the request."
            else:
                cause = "That is usually the login page of single sign-on or a proxy, or a bad URL."
            message = f"{self.site} sent a web page in place of JSON ({self._evidence}). {cause}"
            return LoginPageError(message, status)
        if status >= 400:
            detail = self._words or self.response.reason_phrase
            message = f"{self.site} refused {self.path} (HTTP {status}): {detail}."
            return RefusedError(message, status, detail)
        return None

    def _server_failure(self) -> GadakError:
        status = self.response.status_code
        if status == 429:
            cause = f"{self.site} is rate limiting requests ({self._evidence})."
        else:
            cause = f"{self.site} failed with {self._evidence}."
        wait = _retry_after(self.response.headers)
        if wait > MAX_RETRY_AFTER_SECONDS:
            return TransientError(f"{cause} It asks for a pause of {wait / 60:.0f} minutes.")
        kind = BusyError if status in (429, 503) else ServerError
        return kind(cause, wait)

    @property
    def _evidence(self) -> str:
        status = f"HTTP {self.response.status_code}"
        return f"{status}: {self._words}" if self._words else status

    @cached_property
    def _words(self) -> str:
        """What the server said, short enough for a message."""
        words = self.login.redact(self._text)
        if len(words) > MAX_QUOTED_CHARACTERS:
            words = words[:MAX_QUOTED_CHARACTERS] + "…"
        return words.rstrip(".")

    @cached_property
    def _text(self) -> str:
        """All that the server said, on one line."""
        if self.response.is_success and not self._is_web_page:
            return ""  # this is data, and does not explain anything
        text = self.body[:MAX_SEARCHED_BYTES].decode("utf-8-sig", "replace")
        if self._is_web_page:
            text = html.unescape(_MARKUP.sub(" ", text))
        else:
            with suppress(ValueError, RecursionError):
                text = " ".join(dict.fromkeys(_messages(orjson.loads(self.body))))
        return " ".join(text.split())

    @property
    def _is_web_page(self) -> bool:
        return self.body[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _messages(error: object) -> Iterator[str]:
    """Yield the messages of a JSON error, wherever Jira, Confluence, Mode or iupload puts them."""
    match error:
        case str():
            yield error
        case list():
            for entry in error:
                yield from _messages(entry)
        case dict():
            for key in _MESSAGE_KEYS:
                yield from _messages(error.get(key))
            nested = error.get("errors")
            # Jira keeps them by the name of a field, and Confluence in a list.
            yield from _messages(list(nested.values()) if isinstance(nested, dict) else nested)


def _retry_after(headers: httpx.Headers) -> float:
    """Return the seconds that the server asks us to wait, or 0."""
    value = headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return seconds if math.isfinite(seconds := float(value)) else 0
    with suppress(ValueError, TypeError):
        # A date is by the server's clock, which need not agree with ours.
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else times.now()
        return float((parsedate_to_datetime(value) - now).total_seconds())
    return 0
