"""Serve the site with waitress until told to stop."""

from __future__ import annotations

import logging
import signal
import socket
from contextlib import closing

from waitress.server import create_server

from udpmon.base.errors import UdpmonError
from udpmon.site.app import create_app
from udpmon.site.config import Config
from udpmon.site.state import Site

_THREADS = 8

log = logging.getLogger(__name__)


def serve(config: Config) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("udpmon").setLevel(logging.INFO)
    # A run's page asks for all its plots at once; a short queue is no fault.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with closing(Site(config)) as site, _listen(*config.listen) as listener:
        server = create_server(
            create_app(site),
            sockets=[listener],
            threads=_THREADS,
            ident="udpmon",
            max_request_body_size=1 << 20,
            clear_untrusted_proxy_headers=True,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _announce(site, listener)
        server.run()  # returns on KeyboardInterrupt


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UdpmonError(
            f"cannot listen on {address} port {port}: {cause}; choose another with --listen"
        ) from None


def _announce(site: Site, listener: socket.socket) -> None:
    config = site.config
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    if config.testing and not config.private and not config.encrypted:
        log.warning("Passwords will cross the network unencrypted; put an HTTPS proxy in front.")
    if config.testing and config.testing.verify_tls is False:
        log.warning("The nodes' certificates will not be verified.")
    manner = "tests may be started" if config.testing else "read-only"
    log.info(
        "Serving %s at http://%s:%s%s/ (%s)",
        site.archive.location,
        host,
        port,
        config.prefix,
        manner,
    )
