"""``udpmon history``: list the runs in an archive."""

from __future__ import annotations

import argparse
import sys

from udpmon.archive import Archive, Query, default_location, open_archive
from udpmon.archive.files import json_list, prefetched
from udpmon.archive.options import LOCATION_HELP, add_filters, read_query
from udpmon.base import jsonio
from udpmon.base.errors import EXIT_OK, UdpmonError
from udpmon.base.jsonio import Json
from udpmon.commands import naming
from udpmon.model.series import WITH
from udpmon.views import figures, names, states, text
from udpmon.views.csvout import csv_lines
from udpmon.views.phrases import moment
from udpmon.views.tables import Column, Table

TABLE_ROWS = 50

_EXAMPLES = """\
Runs are listed newest first.

examples:
  udpmon history
  udpmon history --sender telescope.example.net --mode VDIF_8000-1024-16-2 --since 30d --csv
  udpmon history --archive https://archive.example.net/esmond/perfsonar/archive/ --limit 1 --json
"""
_HEADINGS = ("Start (UTC)", "Sender", "Receiver", "Series", "Verdict")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--archive", metavar="LOCATION", help=LOCATION_HELP)
    parser.add_argument("--id", help="show this one run in full")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="whole results, as a JSON list")
    form.add_argument("--csv", action="store_true", help="the main figures, a line for each run")
    add_filters(parser)
    naming.add_option(parser)


def run(args: argparse.Namespace) -> int:
    known = naming.Names.of(args.stations)
    args.sender, args.receiver = (
        end and known.address(end) for end in (args.sender, args.receiver)
    )
    query = read_query(args)._replace(joint=True)
    with open_archive(default_location() if args.archive is None else args.archive) as archive:
        if args.id is not None:
            _show_one(archive, query, args, known)
        elif args.json:
            sys.stdout.writelines(json_list(prefetched(archive.history(query))))
        elif args.csv:
            sys.stdout.writelines(csv_lines(prefetched(archive.summaries(query))))
        else:
            _show_table(archive, query, known)
    return EXIT_OK


def _show_one(
    archive: Archive, query: Query, args: argparse.Namespace, known: naming.Names
) -> None:
    result = archive.get(args.id, query)
    if result is None:
        raise UdpmonError(f"{archive.location} holds no run with id {args.id!a}")
    if args.json:
        print(jsonio.dumps(result))
    else:
        sys.stdout.writelines(
            csv_lines([result]) if args.csv else [text.render(known.shown(result))]
        )


def _show_table(archive: Archive, query: Query, known: naming.Names) -> None:
    runs = list(archive.summaries(query._replace(limit=query.limit or TABLE_ROWS + 1)))
    if not runs:
        print(f"No run in {archive.location} matches.", file=sys.stderr)
        return
    shown = runs[: query.limit or TABLE_ROWS]
    columns = [
        *(Column(heading, "", numeric=False) for heading in _HEADINGS),
        *(Column(figure.listed, "") for figure in figures.listed()),
        Column("Id", "", numeric=False),
    ]
    _, *lines = text.table_lines(Table("", columns, [_row(known.shown(each)) for each in shown]))
    print("\n".join(lines))
    if len(shown) < len(runs):
        print(f"These are the newest {TABLE_ROWS}; --limit N shows more.", file=sys.stderr)


def _row(summary: Json) -> list[str]:
    return [
        moment(summary["start"]).replace(" UTC", ""),
        names.end(summary, "sender") + " and others" * (WITH in summary["series"]),
        names.end(summary, "receiver"),
        summary["series"],
        states.label(summary) + (" (partial)" if summary.get("partial") else ""),
        *(figure.text(figures.at_a_glance(summary)) or "-" for figure in figures.listed()),
        summary["id"],
    ]
