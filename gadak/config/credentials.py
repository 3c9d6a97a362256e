"""Credentials, and where they may be sent."""

import base64
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gadak.base.errors import GadakError


@dataclass(frozen=True)
class Login:
    """User and token: Basic. Token alone: Bearer. Neither: anonymous."""

    user: str | None = None
    token: str | None = field(default=None, repr=False)

    def headers(self, url: str) -> dict[str, str]:
        if not self.token:
            return {}
        if not (url.startswith("https://") or is_loopback(url)):
            raise GadakError(
                f"{url} is not HTTPS, so the token will not be sent there. Use https://."
            )
        if self.user:
            return {"Authorization": f"Basic {self._pair()}"}
        if not (self.token.isascii() and self.token.isprintable()):
            raise GadakError("The token has a line break or a character that no token has.")
        return {"Authorization": f"Bearer {self.token}"}

    def redact(self, text: str) -> str:
        """Servers and proxies sometimes echo a request's headers in an error."""
        # A token of a few letters is no secret, and blanking it would garble the message.
        if not self.token or len(self.token) < 6:
            return text
        return text.replace(self._pair(), "[token]").replace(self.token, "[token]")

    def _pair(self) -> str:
        return base64.b64encode(f"{self.user}:{self.token}".encode()).decode()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
