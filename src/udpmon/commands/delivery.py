"""What the measuring commands share: how a run is interrupted, and where its result goes."""

from __future__ import annotations

import argparse
import signal
import sys
import threading
from typing import Callable, Sequence

from udpmon.base.errors import EXIT_NOT_MEASURED, UdpmonError
from udpmon.base.jsonio import Json, dumps
from udpmon.base.outputfile import OutputFile
from udpmon.model.state import State
from udpmon.views import text


def add_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument("--no-progress", action="store_true", help="print no progress on stderr")
    group.add_argument(
        "--output", metavar="FILE", help="keep the result so far in this JSON file, every interval"
    )
    group.add_argument(
        "--archive",
        metavar="LOCATION",
        nargs="?",
        const="",
        help="store the result in this SQLite file or at this URL (default: the host's own file)",
    )
    return group


def catch_signals() -> Callable[[], str | None]:
    """The first signal ends the run with its result so far. A second one ends us."""
    caught = []

    def catch(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)

    signal.signal(signal.SIGINT, catch)
    signal.signal(signal.SIGTERM, catch)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is, under nohup.
        signal.signal(signal.SIGHUP, catch)
    return lambda: "The run was interrupted." if caught else None


def archive(command: str, args: argparse.Namespace, result: Json) -> bool:
    """Stores the result if --archive asks for that. Returns False if it could not."""
    if args.archive is None:
        return True
    from udpmon.archive import default_location, open_archive

    try:
        with open_archive(args.archive or default_location()) as opened:
            opened.store(result)
    except UdpmonError as error:
        print(f"udpmon {command}: the result was not archived: {error}", file=sys.stderr)
        return False
    return True


def keep(output: OutputFile | None, result: Json) -> bool:
    return not output or output.replace([dumps(result) + "\n"])


class Snapshots:
    """The --output file. A run does not wait for a snapshot, so a slow one must not come last."""

    def __init__(self, output: OutputFile | None) -> None:
        self._output, self._writing, self._ended = output, threading.Lock(), False

    def keep(self, so_far: Json) -> None:
        with self._writing:
            if not self._ended:
                keep(self._output, so_far)

    def keep_last(self, result: Json) -> bool:
        self._ended = True
        with self._writing:
            return keep(self._output, result)


def deliver(
    command: str,
    args: argparse.Namespace,
    result: Json,
    kept: Sequence[bool],
    shown: Callable[[Json], Json] = lambda result: result,
) -> int:
    """Print and archive the result, and give the exit status.

    `kept` says whether each file was written. They come first: a closed stdout must not cost them.
    """
    try:
        print(
            dumps(result, 2) if args.json else text.render(shown(result)).rstrip("\n"), flush=True
        )
    finally:
        archived = archive(command, args, result)
    status = State.named(result["verdict"]["state"]).exit_status
    return status if archived and all(kept) else status or EXIT_NOT_MEASURED
