"""A stand-in for a chat endpoint, on a free local port."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    text: str = "4"
    status: int = 200
    retry_after: str = ""
    delay: float = 0
    raw: bytes = b""
    finish_reason: str = "stop"
    usage: dict | None = None


class Server(ThreadingHTTPServer):
    request_queue_size = 64
    block_on_close = False  # a reply may be hanging


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            reply = server.script.pop(0) if len(server.script) > 1 else server.script[0]
            reply = reply(body) if callable(reply) else reply
            server.requests.append(
                body
                | {"path": self.path, "key": self.headers["Authorization"], "at": time.monotonic()}
            )
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        time.sleep(reply.delay)
        with server.lock:
            server.busy -= 1
        choice = {"message": {"content": reply.text}, "finish_reason": reply.finish_reason}
        content = reply.raw or json.dumps({"choices": [choice], "usage": reply.usage}).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            if reply.retry_after:
                self.send_header("Retry-After", reply.retry_after)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(*script):
    """Gives the replies in turn, and the last from then on. Each may be a function."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.lock = list(script), [], threading.Lock()
        server.busy = server.busiest = 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
