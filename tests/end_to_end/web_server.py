"""An HTTP server on the loopback address, which keeps its requests and answers as a test tells it to."""

import json
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    time: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def key(self):
        return self.headers["Idempotency-Key"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(body) < size:
            return
        self.server.requests.append(request := Request(self.command, self.path, self.headers, body, time.monotonic()))
        answer = self.server.answer(request)
        if answer is HANG_UP:
            return self.connection.shutdown(socket.SHUT_RDWR)
        status, body, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (answer, "", {})
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    """`answer(request)` returns a status, (status, body), (status, body, headers) or HANG_UP."""

    request_queue_size = 256

    def __init__(self, answer=lambda _: 200, certificate=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.answer, self.requests = answer, []
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A job that is killed breaks its connections."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def in_turn(*answers):
    """Gives these answers, and then 200."""
    rest = iter(answers)
    return lambda _: next(rest, 200)


def make_certificate(path, name="IP:127.0.0.1"):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", path.with_suffix(".key")]
    subprocess.run(["openssl", "req", "-x509", *key, "-subj", "/CN=test", "-addext", f"subjectAltName={name}", "-out", path], check=True, capture_output=True)
    return path
