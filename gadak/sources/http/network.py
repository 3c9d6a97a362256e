"""Getting through a company's network: certificates, proxies, and what to say when that fails."""

import ipaddress
import os
import re
import ssl
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import certifi
import httpx
import socksio
import truststore

from gadak.base.errors import GadakError
from gadak.config.credentials import ClientCertificate, Login
from gadak.sources.http.errors import ServerError, UnreachableError

CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
KEY_PASSWORD_VARIABLE = "GADAK_CLIENT_KEY_PASSWORD"
CLIENT_CERTIFICATE_ADVICE = (
    "If the site wants a client certificate, set `client_certificate` in the config, or pass"
    " --client-certificate to `gadak init`."
)
_PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"
# OpenSSL's names for the alerts with which a server turns a client certificate down, or its lack.
_CLIENT_CERTIFICATE_ALERTS = (
    "CERTIFICATE_REQUIRED",
    "ALERT_BAD_CERTIFICATE",
    "ALERT_CERTIFICATE_",
    "ALERT_UNKNOWN_CA",
    "ALERT_HANDSHAKE_FAILURE",
)


def tls_context(certificate: ClientCertificate | None) -> ssl.SSLContext:
    """Trust the system's certificate store, and whatever the CA variables name."""
    # Unlike `ssl.create_default_context` from Python 3.13 on, this accepts the loosely formed
    # CAs that many companies have, as browsers do.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    named = {name: path for name in CA_FILE_VARIABLES if (path := os.environ.get(name))}
    for name, path in named.items():
        _trust(context, name, path)
    system_file = ssl.get_default_verify_paths().openssl_cafile
    if "SSL_CERT_FILE" in named and os.path.isfile(system_file):
        # OpenSSL would read that variable's file in place of the system's.
        context.load_verify_locations(system_file)
    if not named:
        context.load_verify_locations(certifi.where())  # a bare container has no store
    if certificate:
        _identify(context, certificate)
    return context


def no_trust() -> ssl.SSLContext:
    """Return a context that trusts no one and costs nothing, for a client that needs no TLS."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _trust(context: ssl.SSLContext, variable: str, path: str) -> None:
    try:
        if os.path.isdir(path):
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except ssl.SSLError as error:
        raise GadakError(f"{variable} names {path}, which has no PEM certificate.") from error
    except OSError as error:
        raise GadakError(f"Cannot read {path}, named by {variable}: {error.strerror}.") from error


def _identify(context: ssl.SSLContext, certificate: ClientCertificate) -> None:
    def password() -> str:
        if not (value := os.environ.get(KEY_PASSWORD_VARIABLE)):
            raise GadakError(f"The client key is encrypted. Set {KEY_PASSWORD_VARIABLE}.")
        return value

    files = " or ".join(str(file) for file in certificate if file)
    try:
        context.load_cert_chain(certificate.file, certificate.key_file, password)
    except ssl.SSLError as error:
        raise GadakError(
            f"Cannot use the client certificate in {files}. It must be PEM, with its private key"
            f" in the same file or in `client_key`; an encrypted key needs {KEY_PASSWORD_VARIABLE}."
        ) from error
    except OSError as error:
        raise GadakError(f"Cannot read {files}: {error.strerror}.") from error


def choose_proxy(url: str, login: Login) -> httpx.Proxy | None:
    """Return the proxy that the environment, or else the system, sets for this address."""
    site = urlsplit(url)
    if login.token and site.scheme == "http":
        return None  # plain HTTP is for loopback only, and a proxy would read the token
    settings = urllib.request.getproxies()
    address = (settings.get(site.scheme) or settings.get("all") or "").strip()
    if not address or _bypasses_proxy(url, settings.get("no", "")):
        return None
    if "://" not in address:
        address = f"http://{address}"
    address = address.replace("socks://", "socks5://", 1)  # as GNOME writes it
    context = tls_context(None) if address.startswith("https://") else None
    try:
        return httpx.Proxy(address, ssl_context=context)
    except (ValueError, httpx.InvalidURL):
        # Neither the address nor the library's error is shown, as either may hold a password.
        raise GadakError(
            "The proxy's address must look like http://HOST:PORT or socks5://HOST:PORT."
            f" Check {_PROXY_VARIABLES}."
        ) from None


def _bypasses_proxy(url: str, no_proxy: str) -> bool:
    site = urlsplit(url)
    host = site.hostname or ""
    if not no_proxy:
        return bool(urllib.request.proxy_bypass(host))  # the list of macOS or Windows
    port = site.port or (443 if site.scheme == "https" else 80)
    return any(_covers(entry, host, port) for entry in _no_proxy_entries(no_proxy))


def _no_proxy_entries(no_proxy: str) -> Iterator[str]:
    for entry in no_proxy.lower().replace(",", " ").replace(";", " ").split():
        yield entry.rpartition("://")[2].rstrip("/")


def _covers(entry: str, host: str, port: int) -> bool:
    """Match one entry of NO_PROXY. The standard library knows neither ranges nor `*.`."""
    entry = entry.removesuffix(f":{port}")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lstrip("*.")
    return entry == "*" or host == domain or host.endswith(f".{domain}")


def explain_failure(
    error: Exception, url: str, login: Login, proxy: httpx.Proxy | None
) -> GadakError:
    """Make the error that says why a request got no reply."""
    cause = login.redact(str(error)).rstrip(".") or type(error).__name__
    if "CERTIFICATE_VERIFY_FAILED" in cause or _is_certificate_error(error):
        return GadakError(
            f"The certificate of {url} is not trusted ({cause}). {_certificate_advice(cause)}"
        )
    if any(alert in cause for alert in _CLIENT_CERTIFICATE_ALERTS):
        if login.certificate:
            return GadakError(
                f"{url} did not accept the client certificate {login.certificate.file} ({cause})."
                " Check that it was issued for this site and has not expired."
            )
        return GadakError(f"{url} refused the connection ({cause}). {CLIENT_CERTIFICATE_ADVICE}")
    never_connected = isinstance(
        error, httpx.ConnectError | httpx.ConnectTimeout | httpx.InvalidURL
    )
    if isinstance(error, httpx.ProxyError | socksio.ProtocolError) or (proxy and never_connected):
        return _proxy_failure(cause, url, proxy)
    if never_connected:
        return UnreachableError(
            f"Cannot connect to {url} ({cause}). Check the address and network."
        )
    if isinstance(error, httpx.TimeoutException):
        return ServerError(f"{url} timed out.")
    return ServerError(f"The connection to {url} broke ({cause}).")


def _is_certificate_error(error: BaseException | None) -> bool:
    """Tell whether any cause is a certificate error. Each system words it differently."""
    seen = []
    while error is not None and error not in seen:
        if isinstance(error, ssl.SSLCertVerificationError):
            return True
        seen.append(error)
        error = error.__cause__ or error.__context__
    return False


def _certificate_advice(cause: str) -> str:
    if "mismatch" in cause:
        return "It was issued for another name, so use the address that your browser shows."
    if "expired" in cause or "not yet valid" in cause:
        return "Check this machine's clock, or ask the site's administrator to renew it."
    return (
        "If your company signs its own certificates, add its CA to the system's store, or point"
        " SSL_CERT_FILE at the CA's PEM file."
    )


def _proxy_failure(cause: str, url: str, proxy: httpx.Proxy | None) -> GadakError:
    """Explain a proxy's refusal. An HTTP proxy gives a status, and a SOCKS proxy a phrase."""
    name = f"the proxy {proxy.url}" if proxy else "the proxy"  # httpx keeps its login apart
    failure = f"Cannot connect to {url} through {name} ({cause})."
    if re.search(r"(?i)^407|authentication|password", cause):
        return GadakError(f"{failure} Put USER:PASSWORD@ before its host in the proxy variable.")
    if re.search(r"^40[0-5]|not allowed", cause):
        return GadakError(f"{failure} It forbids this site. Check {_PROXY_VARIABLES}.")
    return UnreachableError(f"{failure} Check the address, and {_PROXY_VARIABLES}.")
