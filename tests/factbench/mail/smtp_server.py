"""A mail server on loopback, which keeps what it is sent."""

import email
import email.policy
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Handler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            command, reply = line[:4].upper(), b"250 ok"
            if command == b"RCPT" and any(a.encode() in line for a in self.server.refused):
                reply = b"550 no such mailbox"
            elif command == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                message = email.message_from_bytes(content, policy=email.policy.default)
                self.server.messages.append(message)
            self.wfile.write(reply + b"\r\n")


@contextmanager
def smtp_server(settings):
    """Serve, and have the site send its mail here."""
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.refused = [], []
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
