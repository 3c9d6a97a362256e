"""Certificates and proxies, against real servers on loopback."""

import os
import ssl
import urllib.request
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from gadak.base.errors import GadakError, TransientError
from gadak.config.credentials import ClientCertificate, Login
from gadak.sources.http import network
from gadak.sources.http.client import Client
from gadak.sources.jira.payloads import OBJECT
from tests.support.network import HttpProxyHandler, SiteHandler, SocksHandler, running

CA = trustme.CA()
BEHIND_PROXY = "https://jira.nimbus.example"


@pytest.fixture(autouse=True)
def no_trusted_ca(monkeypatch, tmp_path, waits):
    """The system's store holds one stranger's CA, which also keeps these tests quick."""
    for name in network.CA_FILE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    trustme.CA().cert_pem.write_to_path(tmp_path / "public.pem")
    monkeypatch.setattr(network.certifi, "where", lambda: str(tmp_path / "public.pem"))
    use_system_file(monkeypatch, tmp_path / "public.pem")


def use_system_file(monkeypatch, path):
    def paths():
        named = os.environ.get("SSL_CERT_FILE")
        return ssl.DefaultVerifyPaths(named, None, "SSL_CERT_FILE", str(path), "SSL_CERT_DIR", "")

    monkeypatch.setattr(ssl, "get_default_verify_paths", paths)
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(path)])


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda handler, **settings: stack.enter_context(running(handler, **settings))


@pytest.fixture
def ca_file(tmp_path):
    CA.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def tls_site(start):
    def serve(issuer=CA, names=("127.0.0.1", "jira.nimbus.example"), client_ca=None, **validity):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(*names, **validity).configure_cert(tls)
        if client_ca:
            tls.verify_mode = ssl.CERT_REQUIRED
            client_ca.configure_trust(tls)
        site = start(SiteHandler, tls=tls)
        site.url = f"https://127.0.0.1:{site.port}"
        return site

    return serve


def reaches(url, certificate=None):
    login = Login(token="secret-token", certificate=certificate)
    with closing(Client(url, login, login_advice="", timeout=5)) as client:
        return client.get("/x", OBJECT) == {"ok": True}


def failure(url, certificate=None, *, transient=False):
    with pytest.raises(GadakError) as caught:
        reaches(url, certificate)
    assert isinstance(caught.value, TransientError) == transient
    return str(caught.value)


def test_an_unknown_ca_is_refused_before_the_token_is_sent(tls_site):
    site = tls_site()
    assert "add its CA to the system's store" in failure(site.url)
    assert site.seen == []


@pytest.mark.parametrize("name", network.CA_FILE_VARIABLES)
def test_each_ca_variable_is_trusted(tls_site, ca_file, monkeypatch, name):
    monkeypatch.setenv(name, "missing.pem")
    assert name in failure(BEHIND_PROXY)
    monkeypatch.setenv(name, ca_file)
    assert reaches(tls_site().url)


@pytest.mark.skipif("sys.platform != 'linux'", reason="other systems keep no store in a file")
@pytest.mark.parametrize("variable", [None, "SSL_CERT_FILE"])
def test_the_systems_store_is_trusted_too(tls_site, ca_file, monkeypatch, variable):
    use_system_file(monkeypatch, ca_file)
    if variable:
        monkeypatch.setenv(variable, "public.pem")
    assert reaches(tls_site().url)


def test_a_loosely_formed_ca_is_trusted(tls_site, monkeypatch, tmp_path):
    """It has no key usage, and its constraints are not critical. Strict checking refuses both."""
    proper = x509.load_pem_x509_certificate(CA.cert_pem.bytes())
    key = serialization.load_pem_private_key(CA.private_key_pem.bytes(), None)
    loose = (
        x509.CertificateBuilder(
            proper.subject,
            proper.subject,
            key.public_key(),
            1,
            proper.not_valid_before_utc,
            proper.not_valid_after_utc,
        )
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=False)
        .sign(key, hashes.SHA256())
    )
    (tmp_path / "loose.pem").write_bytes(loose.public_bytes(serialization.Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", "loose.pem")
    assert reaches(tls_site().url)


def test_a_wrong_name_or_date_gets_its_own_advice(tls_site, ca_file, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", ca_file)
    assert "issued for another name" in failure(tls_site(names=["other.example"]).url)
    assert "renew it" in failure(tls_site(not_after=datetime.now(UTC) - timedelta(days=1)).url)


def test_a_client_certificate(tls_site, ca_file, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    url = tls_site(client_ca=CA).url
    assert "set `client_certificate`" in failure(url)

    mine, both, public, key = CA.issue_cert("me.example"), *(tmp_path / name for name in "abc")
    mine.private_key_and_cert_chain_pem.write_to_path(both)
    assert reaches(url, ClientCertificate(both))

    mine.cert_chain_pems[0].write_to_path(public)
    assert "in `client_key`" in failure(url, ClientCertificate(public))
    key.write_bytes(
        serialization.load_pem_private_key(mine.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"sesame"),
        )
    )
    assert "Set GADAK_CLIENT_KEY_PASSWORD" in failure(url, ClientCertificate(public, key))
    monkeypatch.setenv("GADAK_CLIENT_KEY_PASSWORD", "sesame")
    assert reaches(url, ClientCertificate(public, key))

    trustme.CA().issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(both)
    assert "did not accept the client certificate" in failure(url, ClientCertificate(both))


@pytest.mark.parametrize(
    ("variable", "scheme", "handler"),
    [
        ("HTTPS_PROXY", "http://", HttpProxyHandler),
        ("https_proxy", "", HttpProxyHandler),
        ("ALL_PROXY", "socks5://", SocksHandler),
        ("ALL_PROXY", "socks://", SocksHandler),
        ("HTTPS_PROXY", "socks5h://", SocksHandler),
    ],
)
def test_a_proxy_is_used(tls_site, start, ca_file, monkeypatch, variable, scheme, handler):
    proxy = start(handler, site=tls_site())
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,fd00::/8")
    monkeypatch.setenv(variable, f"{scheme}127.0.0.1:{proxy.port}")
    assert reaches(BEHIND_PROXY)
    assert proxy.seen == ["jira.nimbus.example:443"]
    assert reaches(proxy.site.url)
    assert len(proxy.seen) == 1


def test_a_proxy_that_fails_is_named_without_its_password(tls_site, start, ca_file, monkeypatch):
    proxy = start(HttpProxyHandler, site=tls_site(), login="me:sesame")
    address = f"127.0.0.1:{proxy.port}"
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    monkeypatch.setenv("HTTPS_PROXY", address)
    assert "USER:PASSWORD@" in failure(BEHIND_PROXY)
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:sesame@{address}")
    assert reaches(BEHIND_PROXY)
    proxy.refusal = 403
    said = [failure(BEHIND_PROXY)]
    proxy.refusal = 502
    said.append(failure(BEHIND_PROXY, transient=True))
    assert all(f"the proxy http://{address}" in text for text in said)
    monkeypatch.setenv("HTTPS_PROXY", f"socks4://me:sesame@{address}")
    said.append(failure(BEHIND_PROXY))
    assert "socks5://HOST:PORT" in said[-1]
    assert "sesame" not in " ".join(said)


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("*", BEHIND_PROXY, True),
        ("a.example, *", BEHIND_PROXY, True),
        ("fd00::/8,[::1],<local>,.NIMBUS.example", BEHIND_PROXY, True),
        ("a.example;*.nimbus.example", BEHIND_PROXY, True),
        ("https://jira.nimbus.example:443/", BEHIND_PROXY, True),
        ("jira.nimbus.example:8443", BEHIND_PROXY, False),
        ("bus.example,,:,/", BEHIND_PROXY, False),
        ("192.0.2.0/24", "https://192.0.2.7:8443", True),
        ("192.0.2.0/24", "https://198.51.100.7", False),
        ("2001:db8::/32", "https://[2001:db8::7]", True),
    ],
)
def test_no_proxy_as_people_write_it(monkeypatch, no_proxy, url, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (network.choose_proxy(url, Login()) is None) == is_direct


def test_the_systems_proxy_comes_with_its_bypass_list(monkeypatch):
    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"https": "http://proxy.example:1"})
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: host.startswith("jira."))
    assert network.choose_proxy(BEHIND_PROXY, Login()) is None
    assert network.choose_proxy("https://wiki.example", Login()).url.host == "proxy.example"


def test_a_token_in_plain_http_never_passes_a_proxy(start, monkeypatch):
    site, proxy = start(SiteHandler), start(HttpProxyHandler)
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.port}")
    assert reaches(f"http://127.0.0.1:{site.port}")
    assert (len(site.seen), proxy.seen) == (1, [])
