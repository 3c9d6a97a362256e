"""Credentials, and where they may be sent."""

import base64
import ipaddress
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gadak.base.errors import GadakError

MIN_SECRET_LENGTH = 6


class ClientCertificate(NamedTuple):
    """The PEM files with which gadak identifies itself to a site that asks for a certificate."""

    file: Path
    key_file: Path | None = None  # None if the key is in `file`


@dataclass(frozen=True)
class Login:
    """A user with a token is sent as Basic, a token alone as Bearer, and neither is anonymous."""

    user: str | None = None
    token: str | None = field(default=None, repr=False)
    certificate: ClientCertificate | None = None

    def headers(self, url: str) -> dict[str, str]:
        """Return the headers that log in at `url`. Refuse to send a token in the clear."""
        if not self.token:
            return {}
        if not (url.startswith("https://") or is_loopback(url)):
            raise GadakError(
                f"{url} is not HTTPS, so the token will not be sent there. Use https://."
            )
        if self.user:
            return {"Authorization": f"Basic {self._basic_credentials()}"}
        if not (self.token.isascii() and self.token.isprintable()):
            raise GadakError("The token has a line break or a character that no token has.")
        return {"Authorization": f"Bearer {self.token}"}

    def redact(self, text: str) -> str:
        """Take the token out of a text, since servers and proxies can echo it in an error."""
        # A token of a few letters is no secret, and blanking it would garble the message.
        if not self.token or len(self.token) < MIN_SECRET_LENGTH:
            return text
        return text.replace(self._basic_credentials(), "[token]").replace(self.token, "[token]")

    def _basic_credentials(self) -> str:
        pair = f"{self.user}:{self.token}"
        try:
            # Data Center reads a login as ISO 8859-1, which has no combining accents.
            encoded = unicodedata.normalize("NFC", pair).encode("iso-8859-1")
        except UnicodeEncodeError:
            encoded = pair.encode("utf-8", "surrogateescape")
        return base64.b64encode(encoded).decode()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
