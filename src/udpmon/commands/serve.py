"""udpmon serve"""

from __future__ import annotations

import argparse
import errno
import logging
import queue
import signal
import threading
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from typing import Iterator

from udpmon.base.errors import EXIT_OK, InputError, UdpmonError
from udpmon.base.hosts import as_address, refuse_link_local
from udpmon.model.spec import SERVE_PORT
from udpmon.run.engine import engine_path
from udpmon.run.served_run import log
from udpmon.run.server import Server
from udpmon.safety import policy, secret

MOST_LOG_LINES_WAITING = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  udpmon serve --listen 192.0.2.2 --allow 198.51.100.0/24"
    parser.add_argument(
        "--listen",
        metavar="ADDR",
        default="127.0.0.1",
        help="address to listen on for control; 0.0.0.0 is every IPv4 address, and :: every address"
        " (default: %(default)s)",
    )
    parser.add_argument(
        "--port",
        type=int,
        default=SERVE_PORT,
        help="TCP port for control; 0 takes a free one (default: %(default)s)",
    )
    parser.add_argument(
        "--allow",
        metavar="CIDR",
        action="append",
        help="a network, address or name that may use this server, and is trusted; may be repeated."
        " It must cover the client's address for control and its address under test"
        " (default on a loopback address: loopback)",
    )
    parser.add_argument(
        "--require-secret",
        action="store_true",
        help=f"also refuse a client that has none of the secrets in {secret.DEFAULT_PATH}, or in"
        " the file that UDPMON_SECRETS names",
    )


def _keys() -> tuple[str, ...]:
    secrets = secret.load()
    if not secrets.readable:
        raise UdpmonError(f"--require-secret: this user cannot read {secrets.path}")
    if not secrets.keys:
        raise InputError(
            f"--require-secret: there is no {secrets.path}. Install the one that 'udpmon mesh'"
            " wrote, or name another file in UDPMON_SECRETS"
        )
    return secrets.keys


def _open(args: argparse.Namespace) -> Server:
    refuse_link_local(args.listen)
    address = as_address(args.listen.strip("[]"))
    if address is None:
        raise InputError(f"--listen takes an IP address, not {args.listen!a}")
    if not 0 <= args.port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {args.port}")
    if not args.allow and not address.is_loopback:
        raise InputError("say who may use this server, for example with --allow 192.0.2.0/24")
    allow = [peer for given in args.allow or ["127.0.0.0/8,::1"] for peer in given.split(",")]
    policy.load(allow)  # A fault in either is better found now than by the first client.
    engine_path()
    keys = _keys() if args.require_secret else ()
    try:
        return Server(str(address), args.port, allow, keys)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"{address} is not an address of this host") from None
        raise UdpmonError(
            f"cannot listen on TCP port {args.port} of {address}: {error.strerror}."
            " Stop the program that holds it, or give another --port"
        ) from None


@contextmanager
def _logging_in_background() -> Iterator[None]:
    """Logs to stderr from a thread, so that a terminal that takes no output holds up no run."""
    waiting: queue.Queue[logging.LogRecord] = queue.Queue(MOST_LOG_LINES_WAITING)
    logging.raiseExceptions = False  # A line that finds the queue full is dropped.
    logging.basicConfig(
        level=logging.INFO, format="udpmon serve: %(message)s", handlers=[QueueHandler(waiting)]
    )
    writer = QueueListener(waiting, logging.StreamHandler())
    writer.start()
    try:
        yield
    finally:
        with suppress(queue.Full):
            writer.stop()


def run(args: argparse.Namespace) -> int:
    with _logging_in_background(), _open(args) as server:

        def shut_down(*_: object) -> None:
            server.closing.set()
            threading.Thread(target=server.shutdown).start()

        signal.signal(signal.SIGINT, shut_down)
        signal.signal(signal.SIGTERM, shut_down)
        log.info("listening on %s port %s", *server.server_address[:2])
        server.serve_forever(0.1)
    return EXIT_OK
