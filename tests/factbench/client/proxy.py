"""A proxy in front of a test's own server, which fails in the ways that a test asks for."""

import socket
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

LOSE_THE_ANSWER = "lose the answer"
CUT_THE_REQUEST = "cut the request"


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append((self.command, self.path, self.headers["Idempotency-Key"]))
        fault = server.fault_for(self.command, self.path, body)
        if isinstance(fault, tuple):
            return self.answer(*fault, b"<html>Not the API</html>")
        upstream = HTTPConnection(server.upstream)
        headers = dict(self.headers) | {"Host": server.upstream}
        if fault == CUT_THE_REQUEST:
            upstream.request(self.command, self.path, body[: len(body) // 2], headers)
            upstream.sock.shutdown(socket.SHUT_WR)
        else:
            upstream.request(self.command, self.path, body, headers)
        response = upstream.getresponse()
        content = response.read()
        upstream.close()
        return None if fault else self.answer(response.status, {}, content)

    do_GET = do_POST = do_DELETE = relay

    def answer(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.url = urlsplit(upstream).netloc, f"http://127.0.0.1:{self.server_port}"
        self.seen, self.faults = [], {}

    def fail(self, method, *faults):
        """The next requests meet these in turn: a loss, or a status and its headers."""
        self.faults[method] = list(faults)

    def fault_for(self, method, path, body):
        return self.faults[method].pop(0) if self.faults.get(method) else None


@contextmanager
def proxy_to(upstream):
    with Proxy(upstream) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
