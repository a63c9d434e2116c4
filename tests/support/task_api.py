"""A stand-in for the one page of pScheduler's API that the tool reads."""

import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.live import wait_for

TASK = "6586b2b2-b34c-44f5-803f-9d01b1bcd172"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        reply = self.server.reply
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


class _Api(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.reply = b'{"detail": {"enabled": true}}'
        self.paths = []

    def cancel(self):
        self.reply = b'{"detail": {"enabled": false}}'

    def await_requests(self, count):
        wanted = len(self.paths) + count
        wait_for(lambda: len(self.paths) >= wanted)


@contextmanager
def task_api(folder):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    pem = folder / "api.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with _Api() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
