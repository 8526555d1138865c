"""A web server on loopback that has one file, and misbehaves as it is told to."""

import base64
import random
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CONTENT = random.Random(0).randbytes(100_000)
PIECE = 10_000
"""How much arrives before a cut or a stall."""


class _Handler(BaseHTTPRequestHandler):
    """Each public method after `do_GET` is a way to answer."""

    def do_GET(self):
        site = self.server
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        self.start = int(asked[1]) if asked else 0
        answer = site.answers[min(len(site.paths), len(site.answers) - 1)]
        site.paths.append(self.path)
        site.starts.append(self.start)
        with suppress(OSError):  # the client has had enough
            self.send_error(answer) if isinstance(answer, int) else getattr(self, answer)()

    def honest(self):
        self._send(CONTENT)

    def lying(self):
        self._send(CONTENT[::-1])

    def cut(self):
        self._send(CONTENT, PIECE)

    def cut_without_length(self):
        self._send(CONTENT, PIECE, with_length=False)

    def without_ranges(self):
        self.start = 0
        self.honest()

    def cut_without_ranges(self):
        self.start = 0
        self.cut()

    def login_page(self):
        self._send(b"<html>Please log in</html>")

    def stalling(self):
        self.cut()
        self.silent()

    def silent(self):
        self.server.closing.wait()

    def dripping(self):
        self._send(CONTENT, 0)
        for byte in CONTENT[self.start :]:
            self.wfile.write(bytes([byte]))
            if self.server.closing.wait(0.05):
                return

    def endless(self):
        self._send(CONTENT, with_length=False)
        while not self.server.closing.wait(0.01):
            self.wfile.write(CONTENT)

    def redirecting(self):
        self.send_response(302)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def private(self):
        login = f"Basic {base64.b64encode(b'reader:opensesame').decode()}"
        self.honest() if self.headers.get("Authorization") == login else self.send_error(401)

    def log_message(self, *_):
        pass

    def _send(self, content, at_most=None, with_length=True):
        if self.start >= len(content):
            self.send_response(416)
            self.send_header("Content-Range", f"bytes */{len(content)}")
            self.send_header("Content-Length", 0)
            return self.end_headers()
        self.send_response(206 if self.start else 200)
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        if self.start:
            span = f"{self.start}-{len(content) - 1}/{len(content)}"
            self.send_header("Content-Range", f"bytes {span}")
        if with_length:
            self.send_header("Content-Length", len(content) - self.start)
        self.end_headers()
        return self.wfile.write(content[self.start :][:at_most])


@contextmanager
def download_server(*answers, certificate=None):
    """An answer for each request, the last for all further ones: a status, or a method above.

    The server's `paths` are those asked for, and its `starts` the byte at which each began.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as site:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            site.socket = context.wrap_socket(site.socket, server_side=True)
        site.url = f"http{'s' * bool(certificate)}://127.0.0.1:{site.server_port}"
        site.answers, site.paths, site.starts, site.closing = answers, [], [], threading.Event()
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()
