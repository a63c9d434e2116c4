"""The command-line options that pick runs, shared by ``history`` and ``archive``."""

from __future__ import annotations

import argparse
import time
from contextlib import suppress

from udpmon.archive.base import Query
from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_host
from udpmon.base.times import has_clock, parse_time
from udpmon.base.windows import duration_in_place_of_time
from udpmon.model.modes import parse_mode

LOCATION_HELP = (
    "a SQLite file, or the URL of esmond or OpenSearch "
    "(default: UDPMON_ARCHIVE, or ~/.local/share/udpmon/runs.sqlite)"
)
_MOST_RUNS = 10**15


def add_filters(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which runs")
    add = group.add_argument
    add("--sender", metavar="HOST", help="the host that sent the data, as its test named it")
    add("--receiver", metavar="HOST", help="the host that received it")
    add("--mode", help="an observing mode, such as VDIF_8000-1024-16-2")
    add("--series", help="one series, as 'udpmon history' prints it")
    kinds = schema.read("spec")["properties"]["measurement"]["enum"]
    add("--measurement", choices=kinds, help="one kind of run")
    add("--since", metavar="TIME", help="a time (2031-01-31T12:00Z), a UTC date, or an age (7d)")
    add("--until", metavar="TIME", help="likewise; runs that start at this time are left out")
    add("--limit", metavar="N", type=int, help="only the newest N")


def read_query(args: argparse.Namespace) -> Query:
    since, until = _moment(args.since), _moment(args.until)
    if since is not None and until is not None and since >= until:
        raise InputError("--since must be earlier than --until")
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more")
    return Query(
        sender=_host(args.sender),
        receiver=_host(args.receiver),
        series=args.series,
        mode=None if args.mode is None else parse_mode(args.mode).name,
        measurement=args.measurement,
        since=since,
        until=until,
        limit=args.limit and min(args.limit, _MOST_RUNS),
    )


def _host(text: str | None) -> str | None:
    """The host in its standard spelling. A name that no spec could hold is left as it is."""
    with suppress(InputError):
        return text and canonical_host(text)
    return text


def _moment(text: str | None) -> float | None:
    if text is None:
        return None
    age = duration_in_place_of_time(text)
    if age is not None:
        return time.time() - age
    with suppress(InputError):
        return parse_time(text)
    # A date alone needs no zone.
    return parse_time(text, assume_utc=not has_clock(text))
