"""``udpmon site``: serve the web site."""

from __future__ import annotations

import argparse
import dataclasses
import getpass
import sys

from udpmon.archive.options import LOCATION_HELP
from udpmon.base.errors import EXIT_OK, InputError
from udpmon.views.extra import require

_SHORTEST_PASSWORD = 8
_EXAMPLES = """\
The site is read-only, and only this host can reach it, until it is told otherwise.
Options win over the configuration file.

examples:
  udpmon site --archive runs.sqlite --stations stations.yaml
  udpmon site --config /etc/udpmon/site.yaml
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--config", metavar="FILE", help="the site's configuration, in YAML")
    parser.add_argument("--archive", metavar="LOCATION", help=LOCATION_HELP)
    parser.add_argument("--stations", metavar="FILE", help="the station list of 'udpmon mesh'")
    parser.add_argument("--listen", metavar="ADDRESS:PORT", help="default: 127.0.0.1:8233")
    parser.add_argument(
        "--hash-password",
        action="store_true",
        help="serve nothing; ask for a password and print its hash, for the configuration",
    )


def run(args: argparse.Namespace) -> int:
    require("udpmon.site", "flask", "matplotlib", "waitress")
    from udpmon.site import access, config

    if args.hash_password:
        print(access.hash_password(_ask_password()))
        return EXIT_OK
    given = config.Config() if args.config is None else config.read(args.config)
    from udpmon.site.server import serve

    serve(
        dataclasses.replace(
            given,
            archive=args.archive or given.archive,
            stations=args.stations or given.stations,
            listen=given.listen if args.listen is None else config.parse_listen(args.listen),
        )
    )
    return EXIT_OK


def _ask_password() -> str:
    try:
        if sys.stdin.isatty():
            password = getpass.getpass("Password: ")
            if getpass.getpass("Again: ") != password:
                raise InputError("the two passwords differ; try again")
        else:
            password = sys.stdin.buffer.readline().decode().rstrip("\r\n")
    except (EOFError, UnicodeError):
        raise InputError("give a password, in UTF-8") from None
    if len(password) < _SHORTEST_PASSWORD:
        raise InputError(f"the password needs at least {_SHORTEST_PASSWORD} characters")
    return password
