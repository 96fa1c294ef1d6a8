"""A web server on loopback, whose pages a test writes."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        page = self.server.pages.get(self.path, (404, {}, b""))
        with suppress(OSError):
            if callable(page):
                page(self)
            else:
                self.answer(*page)

    do_POST = do_GET

    def answer(self, status, headers, body):
        if "ETag" in headers and headers["ETag"] == self.headers["If-None-Match"]:
            status, body = 304, b""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class LocalWeb(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []

    def put(self, path, body=b"", status=200, *, host="127.0.0.1", **headers):
        """Serve a body, or hand the request to a function. Gives the page's address."""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        content = body.encode() if isinstance(body, str) else body
        self.pages[path] = body if callable(body) else (status, named, content)
        return f"http://{host}:{self.server_port}{path}"


@contextmanager
def local_web():
    with LocalWeb() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
