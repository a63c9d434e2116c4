"""Serve the site with waitress until told to stop."""

from __future__ import annotations

import logging
import signal
import socket
from contextlib import closing
from typing import Any

from waitress.adjustments import Adjustments
from waitress.server import create_server

from udpmon.base.errors import UdpmonError
from udpmon.site import exports
from udpmon.site.app import create_app
from udpmon.site.config import Config
from udpmon.site.state import Site

_THREADS_FOR_PAGES = 8
_MOST_UNSENT_BYTES = 1 << 20  # A download waits for its client beyond this.
_STALLED_CLIENT_S = 120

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
            threads=_THREADS_FOR_PAGES + exports.AT_ONCE,
            outbuf_high_watermark=_MOST_UNSENT_BYTES,
            ident="udpmon",
            max_request_body_size=1 << 20,
            clear_untrusted_proxy_headers=True,
            **_noticing_departures(),
        )
        # A client that stops reading would keep its download's place for ever.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * _STALLED_CLIENT_S)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _check_archive(site)
        _announce(site, listener)
        server.run()  # returns on KeyboardInterrupt


def _noticing_departures() -> dict[str, Any]:
    """Before version 2, waitress learns that a client has gone only when it next writes to it."""
    option = "channel_request_lookahead"
    return {option: 1} if hasattr(Adjustments, option) else {}


def _check_archive(site: Site) -> None:
    """The site starts in any case, since the archive may come later."""
    try:
        if not site.archive.series():
            log.warning("Warning: %s holds no runs. Is it the right one?", site.archive.location)
    except UdpmonError as error:
        log.warning("Warning: the archive cannot be read, so pages will answer 503: %s", error)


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
