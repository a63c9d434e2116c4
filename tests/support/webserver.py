"""Small HTTP servers on loopback, for tests."""

import json
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@contextmanager
def serving(respond, tls=None):
    """Serve ``respond(method, target, headers, body) -> (status, JSON[, headers])`` on loopback."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.headers["Client-Address"] = self.client_address[0]
            status, reply, *more = respond(self.command, self.path, self.headers, body)
            content = b"<h1>A page</h1>" if reply is None else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if reply is None else "application/json")
            self.send_header("Content-Length", str(len(content)))
            for header in (more[0] if more else {}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with listening(Handler, tls) as root:
        yield root


@contextmanager
def listening(handler, tls=None):
    """Run a request handler on a free loopback port, and give its URL."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):
            """Tests cut connections on purpose."""

    with Server(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def make_certificate(folder):
    """A self-signed certificate for 127.0.0.1, with its key beside it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=node -addext subjectAltName=IP:127.0.0.1 -keyout node.key -out node.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "node.pem"


def tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return context
