"""``udpmon archive``: store result files, or copy one archive into another."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from typing import Any, Iterable

from udpmon.archive import Archive, ArchiveError, Query, RunRefused, default_location, open_archive
from udpmon.archive.files import read_results
from udpmon.archive.options import LOCATION_HELP, add_filters, read_query
from udpmon.base.errors import EXIT_BAD_INPUT, EXIT_OK, InputError
from udpmon.views.text import printable

_PROGRESS_EVERY = 1000

_EXAMPLES = """\
A run that is already there is left alone, so it is safe to repeat the command.

examples:
  udpmon archive result.json
  udpmon archive --from https://old.example.net/esmond/perfsonar/archive/ \\
                 --to https://new.example.net/opensearch
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="JSON: one result, a list of them, or one on each line; - is standard input",
    )
    parser.add_argument("--from", dest="source", metavar="LOCATION", help="the archive to copy")
    parser.add_argument("--to", metavar="LOCATION", help=f"where to store: {LOCATION_HELP}")
    parser.add_argument(
        "--prepare",
        action="store_true",
        help="store nothing; create the SQLite file, or install OpenSearch's index template",
    )
    add_filters(parser)


def run(args: argparse.Namespace) -> int:
    query = read_query(args)
    if [bool(args.files), args.source is not None, args.prepare].count(True) != 1:
        raise InputError("give result files, or --from LOCATION, or --prepare")
    if args.source is None and query != Query():
        raise InputError("the options that pick runs need --from")
    with open_archive(default_location() if args.to is None else args.to) as target:
        if args.prepare:
            target.prepare()
            print(f"{target.location} is ready.")
            return EXIT_OK
        loader = _Loader(target)
        try:
            for name in args.files:
                loader.store_file(name)
            if args.source is not None:
                with open_archive(args.source) as source:
                    loader.store_all(source.history(query), source.location)
        except ArchiveError as error:
            if not error.retryable:
                raise
            wait = f" in {error.min_wait_s} s or more" if error.min_wait_s else ""
            raise ArchiveError(f"{error}. Repeat the command{wait} to go on") from None
        finally:
            print(loader.tally())
    return EXIT_BAD_INPUT if loader.counts["refused"] else EXIT_OK


class _Loader:
    """Stores what it can: one bad file or run does not hold up the others."""

    def __init__(self, target: Archive) -> None:
        self._target = target
        self.counts: Counter[str] = Counter()

    def store_file(self, name: str) -> None:
        try:
            results = read_results(name)
        except InputError as error:
            self._refuse(name, str(error))
        else:
            self.store_all(results, name)

    def store_all(self, results: Iterable[Any], origin: str) -> None:
        for number, result in enumerate(results, 1):
            try:
                self.counts["stored" if self._target.store(result) else "already there"] += 1
            except RunRefused as error:
                self._refuse(f"{origin}, run {number}", str(error))
            if number % _PROGRESS_EVERY == 0:
                print(self.tally(), file=sys.stderr)

    def tally(self) -> str:
        counts = (f"{self.counts[kind]} {kind}" for kind in ("stored", "already there", "refused"))
        return f"{self._target.location}: {', '.join(counts)}."

    def _refuse(self, what: str, why: str) -> None:
        self.counts["refused"] += 1
        print(printable(f"udpmon archive: {what}: {why}"), file=sys.stderr)
