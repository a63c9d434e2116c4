"""The ``udpmon`` command.

A subcommand is a module of ``udpmon.commands`` with ``configure(parser)`` and
``run(args) -> exit status``. Only the one that is asked for is imported. A module may
set ``ERROR_STATUS`` to give every error, usage errors too, that one status.
"""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from typing import NoReturn, Sequence

from udpmon import __version__
from udpmon.base.errors import EXIT_NOT_MEASURED, UdpmonError, abridged

COMMANDS = {
    "preflight": "give go or no-go for a whole experiment, from its VEX schedule",
    "schedule": "list each station's times and modes in a VEX schedule",
    "run": "measure a path against 'udpmon serve'",
    "serve": "be the far end on a host without pScheduler",
    "send": "stream to a recorder or to the original UDPmon",
    "recv": "measure a stream from a sampler, a recorder or the original UDPmon",
    "circuit": "list, book, accept and release circuits",
    "watch": "follow the real streams of an observation, beside the recorder",
    "hold": "keep tests off this host while it observes",
    "doctor": "check this host and the installation",
    "history": "list the runs in an archive",
    "why": "say since when a path has failed, and what changed",
    "archive": "store results, or copy one archive into another",
    "check": "judge the latest run, for MaDDash and Nagios",
    "mesh": "turn a station list into the files that run and show its tests",
    "round": "test every path of a station list once, with no perfSONAR",
    "report": "plot runs into one HTML file",
    "site": "serve the web site",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(abridged(message))


def command_parser(name: str) -> argparse.ArgumentParser:
    """The parser of one subcommand."""
    parser = _Parser(
        prog=f"udpmon {name}",
        description=COMMANDS[name][0].upper() + COMMANDS[name][1:] + ".",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    importlib.import_module(f"udpmon.commands.{name}").configure(parser)
    return parser


def _top_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<10} {job}" for name, job in COMMANDS.items())
    parser = _Parser(
        prog="udpmon",
        description="Will this path carry this observing mode?",
        epilog=f"commands:\n{listing}\n\n'udpmon COMMAND --help' lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"udpmon {__version__}")
    parser.add_argument("command", metavar="COMMAND", choices=COMMANDS, help="one of those below")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    name = _top_parser().parse_args(words[:1] or ["--help"]).command
    module = importlib.import_module(f"udpmon.commands.{name}")
    forced: int | None = getattr(module, "ERROR_STATUS", None)
    try:
        status: int = module.run(command_parser(name).parse_args(words[1:]))
        sys.stdout.flush()
        return status
    except SystemExit as stop:
        if stop.code and forced:
            return forced
        raise
    except UdpmonError as error:
        print(f"udpmon {name}: {error}", file=sys.stderr)
        return forced or error.exit_status
    except KeyboardInterrupt:
        print(f"udpmon {name}: interrupted", file=sys.stderr)
        return forced or EXIT_NOT_MEASURED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"udpmon {name}: {abridged(str(error))}", file=sys.stderr)
        # Python flushes stdout again on the way out, which may be what failed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return forced or EXIT_NOT_MEASURED
