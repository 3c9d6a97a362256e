"""Real servers on loopback: a site with or without TLS, an HTTP proxy and a SOCKS 5 proxy.

Whatever host a proxy is asked for, it connects only to the one site that it was given.
"""

import base64
import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler, **settings):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.seen = []  # a site's request headers, or the hosts that a proxy was asked for
        self.tls = self.site = self.login = self.refusal = None
        vars(self).update(settings)

    def handle_error(self, request, client_address):
        """Handshakes are meant to fail here."""


@contextmanager
def running(handler, **settings):
    with Server(handler, **settings) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class SiteHandler(BaseHTTPRequestHandler):
    def setup(self):
        if self.server.tls:
            plain = self.request.dup()  # so that the connection outlives a failed handshake
            try:
                self.request = self.server.tls.wrap_socket(plain, server_side=True)
            except OSError:
                # Closing with unread input would reset the connection, and lose the alert.
                self.request.settimeout(1)
                while self.request.recv(4096):
                    pass
                raise
        super().setup()

    def finish(self):
        super().finish()
        self.request.close()

    def do_GET(self):
        self.server.seen.append(self.headers)
        self.send_response(200)
        self.send_header("Content-Length", "12")
        self.end_headers()
        self.wfile.write(b'{"ok": true}')

    def log_message(self, *_details):
        pass


class HttpProxyHandler(SiteHandler):
    def do_CONNECT(self):
        proxy = self.server
        proxy.seen.append(self.path)
        expected = proxy.login and f"Basic {base64.b64encode(proxy.login.encode()).decode()}"
        if proxy.refusal or self.headers.get("Proxy-Authorization") != expected:
            self.send_error(proxy.refusal or 407)
            return
        self.send_response(200)
        self.end_headers()
        _relay(self.request, proxy.site)


class SocksHandler(socketserver.StreamRequestHandler):
    def handle(self):
        read = self.rfile.read
        read(read(2)[1])  # the version, and the ways of logging in that the client offers
        self.wfile.write(b"\x05\x00")
        is_name = read(4)[3] == 3
        host = read(read(1)[0]).decode() if is_name else socket.inet_ntoa(read(4))
        self.server.seen.append(f"{host}:{int.from_bytes(read(2))}")
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        _relay(self.request, self.server.site)


def _relay(client, site):
    with socket.create_connection(("127.0.0.1", site.port)) as upstream:
        while ready := select.select([client, upstream], [], [], 5)[0]:
            for end in ready:
                if not (data := end.recv(65536)):
                    return
                (upstream if end is client else client).sendall(data)
