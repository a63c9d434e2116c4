"""An HTTP proxy that breaks one chosen request, or all."""

import http.client
import itertools
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from support.webserver import listening

MOMENTS = ("before", "after", "mid-reply")


class Proxy:
    url = None

    def __init__(self):
        self.mend()

    def cut(self, number, moment, action=None, count_reads=True):
        """At request ``number`` from now (0 is the next), call ``action`` and hang up."""
        self.counter, self.count_reads = itertools.count(), count_reads
        self.plan, self.action, self.has_cut = (number, moment), action, False

    def cut_all(self, moment):
        """Hang up on every request, until mended."""
        self.cut(0, moment)
        self.counter = itertools.repeat(0)

    def mend(self):
        self.cut(None, None)

    def cuts(self, number, moment):
        if (number, moment) != self.plan:
            return False
        self.has_cut = True
        if self.action:
            self.action()
        return True


@contextmanager
def cutting_proxy(upstream):
    """A proxy for a plain-HTTP URL; its ``url`` has the same path."""
    proxy, parts = Proxy(), urlsplit(upstream)

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self):
            number = next(proxy.counter) if proxy.count_reads or self.command != "GET" else -1
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if proxy.cuts(number, "before"):
                return
            del self.headers["Accept-Encoding"]
            with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                reply = connection.getresponse()
                content = reply.read()
            if proxy.cuts(number, "after"):
                return
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.getheader("Content-Type"))
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            cut_short = proxy.cuts(number, "mid-reply")
            self.wfile.write(content[: len(content) // 2] if cut_short else content)

        do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with listening(Handler) as root:
        proxy.url = root + parts.path
        yield proxy
