"""A web site on loopback that serves what it is told to."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WebServer:
    """`pages` maps a path to a body, or to (status, headers, body), or to a function that returns either."""

    def __init__(self, tls=None):
        self.pages = {}
        self.requests = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_address[1]
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()

    @property
    def paths(self):
        return [request.path for request in self.requests]


def redirect(location, **headers):
    return 302, {"location": location, **headers}, b""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.owner.requests.append(self)
        page = self.server.owner.pages.get(self.path, (404, {}, b"no such page"))
        page = page() if callable(page) else page
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        with contextlib.suppress(ConnectionError):  # clients hang up on purpose
            self.send_response(status)
            for name, value in ({"content-type": "text/plain", "content-length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()
