"""udpmon circuit"""

from __future__ import annotations

import argparse
import re
import signal
import sys
import time
from contextlib import suppress
from dataclasses import replace
from typing import Callable, Sequence, TypeVar

from udpmon.base.errors import EXIT_NOT_MEASURED, EXIT_OK, InputError, UdpmonError
from udpmon.base.formatting import format_count
from udpmon.base.jsonio import dumps
from udpmon.base.outputfile import OutputFile
from udpmon.base.times import parse_time
from udpmon.base.units import parse_duration
from udpmon.base.windows import Window, duration_in_place_of_time
from udpmon.circuits import acceptance, booking, listing, needs, orders, promise, report
from udpmon.commands import delivery
from udpmon.dispatch import Dispatcher
from udpmon.model.modes import parse_mode
from udpmon.network import stations, vex
from udpmon.network.model import Mesh, Provider
from udpmon.network.nsi import answers, reservations
from udpmon.network.nsi.client import Client
from udpmon.network.nsi.messages import MEGABIT
from udpmon.network.nsi.reservations import Link
from udpmon.network.reading import values
from udpmon.views import text
from udpmon.views.progress import say

T = TypeVar("T")

_LONGEST_MARGIN_S = 7 * 86400
_EXAMPLES = """\
examples:
  udpmon circuit book evn.yaml --schedule n17c3.vex
  udpmon circuit book evn.yaml --source Onsala --mode VDIF_8000-2048-16-2 \\
                      --start 2027-03-16T13:00Z --end 8h
  udpmon circuit list evn.yaml
  udpmon circuit accept evn.yaml EX-0fdbf2269c
  udpmon circuit release evn.yaml EX-0fdbf2269c

exit status: 0 done or accepted; 1 refused or failed; 2 bad input; 3 no answer or inconclusive
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, act: Callable[..., int], job: str) -> argparse.ArgumentParser:
        description = f"{job[0].upper()}{job[1:]}."
        added = actions.add_parser(name, help=job, description=description, allow_abbrev=False)
        added.add_argument("stations", metavar="LIST", help="the station list")
        added.set_defaults(act=act)
        return added

    add = action("list", _list, "show the provider's circuits between the stations").add_argument
    add("--all", action="store_true", help="show also those that are over, or were never committed")
    add("--json", action="store_true", help="print JSON")
    _book_options(action("book", _book, "reserve, commit and provision circuits"))
    _accept_options(action("accept", _accept, "wait for a circuit, test it and write a report"))
    add = action("release", _release, "end circuits for good").add_argument
    add("ids", metavar="ID", nargs="+", help="a circuit, as 'list' names it")


def _book_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--schedule", metavar="FILE", help="book for every station of this VEX schedule")
    add(
        "--source",
        metavar="STATION",
        action="append",
        default=[],
        help="a sender, by name or code; may be repeated. With --schedule, book for these alone",
    )
    add("--dest", metavar="STATION", help="the receiver, if the list has several")
    add("--mode", help="the observing mode (default: the largest that the list gives the sender)")
    add("--start", metavar="TIME", help="a time in UTC, or a duration from now (default: now)")
    add("--end", metavar="TIME", help="a time in UTC, or a duration from the start")
    add("--margin", metavar="DURATION", default="15min", help="added at each end (default: 15min)")
    add("--capacity", metavar="RATE", help="book this on the wire, if it is more than is needed")
    add("--yes", action="store_true", help="do not ask first")
    add("--json", action="store_true", help="print the circuits as JSON")


def _accept_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    # With nargs="?", argparse would refuse an id that follows an option.
    add("id", metavar="[ID]", help="the circuit (default: the open or next one)").required = False
    add("--source", metavar="STATION", help="the station at one end")
    add("--dest", metavar="STATION", help="the station at the other")
    add("--grace", metavar="DURATION", default="10s", help="how late it may be (default: 10s)")
    add("--wait", metavar="DURATION", default="2min", help="when to give up on it (default: 2min)")
    add("--mtu", metavar="BYTES", help="the IP MTU (default: as promised, or as the modes need)")
    add("--ramp", metavar="DURATION", help="the steps up to the capacity, each way (default: 30s)")
    add("--duration", metavar="DURATION", help="the stream at the capacity (default: 2min)")
    add("--overload", action="store_true", help="send 125 %% too, which can harm other traffic")
    add("--out", metavar="FILE", help="the HTML report (default: acceptance-ID.html)")
    add("--json", action="store_true", help="print JSON, with every run's result")
    add("--no-progress", action="store_true", help="print no progress on stderr")
    add(
        "--archive",
        metavar="LOCATION",
        nargs="?",
        const="",
        help="store the runs in this SQLite file or at this URL (default: the host's own file)",
    )
    add("--verify-tls", metavar="FILE", help="trust these certificates of pScheduler nodes; or no")


def run(args: argparse.Namespace) -> int:
    status: int = args.act(args)
    return status


def _option(args: argparse.Namespace, name: str, parse: Callable[[str], T]) -> T | None:
    given = getattr(args, name)
    try:
        return None if given is None else parse(given)
    except InputError as error:
        raise InputError(f"--{name}: {error}") from None


def _with_provider(path: str) -> tuple[Mesh, Provider]:
    mesh = stations.load_names(path)
    if not mesh.settings.nsi:
        raise InputError(f"{path} names no provider; add nsi, with its url, provider and requester")
    return mesh, mesh.settings.nsi


def _say(line: str) -> None:
    say(text.printable(line))


def _print_circuits(
    args: argparse.Namespace, provider: Provider, links: Sequence[Link], as_of: float
) -> None:
    now, title = time.time(), f"{format_count(len(links), 'circuit')} at {provider.provider}"
    if args.json:
        print(dumps([listing.as_json(link, as_of, now) for link in links], 2))
    else:
        print(
            "\n".join(text.table_lines(listing.of_circuits(title, links, now))) if links else title
        )


def _list(args: argparse.Namespace) -> int:
    mesh, provider = _with_provider(args.stations)
    answer, now = answers.latest(provider), time.time()
    links = reservations.links(mesh, answer.circuits)
    shown = [one for one in links if args.all or one.circuit.stands(now)]
    _print_circuits(args, provider, shown, answer.time)
    if answer.trouble:
        _say(f"udpmon circuit: warning: {answer.caveat(now)}")
    return EXIT_OK


def _release(args: argparse.Namespace) -> int:
    client = Client(_with_provider(args.stations)[1])
    try:
        booking.release(client, args.ids, lambda line: print(text.printable(line), flush=True))
    finally:
        _store_answer(client)
    return EXIT_OK


def _store_answer(client: Client) -> None:
    """The stored answer must not outlive a change that was made from here."""
    with suppress(UdpmonError):
        answers.fresh(client)


def _book(args: argparse.Namespace) -> int:
    mesh, provider = _with_provider(args.stations)
    margin_s = float(_option(args, "margin", parse_duration) or 0)
    if margin_s > _LONGEST_MARGIN_S:
        raise InputError("--margin: the most is 7 days")
    needed, notes = _needs(args, mesh)
    client = Client(provider)

    def plan() -> list[orders.Order]:
        links, now = reservations.links(mesh, answers.fresh(client).circuits), time.time()
        return [orders.order(need, margin_s, links, provider.requester, now) for need in needed]

    wanted = plan()
    table = listing.of_orders(f"Booking at {provider.provider}", wanted, time.time())
    lines = [*text.table_lines(table), *text.section("Notes", notes), ""]
    print("\n".join(lines), file=sys.stderr if args.json else sys.stdout, flush=True)
    if all(order.done for order in wanted):
        _say("Everything is booked already.")
    elif not args.yes:
        _ask()
        wanted = plan()  # Somebody else may have booked while the question stood.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        circuits = booking.book(client, wanted, _say)
    finally:
        _store_answer(client)
    _print_circuits(args, provider, reservations.links(mesh, circuits), time.time())
    return EXIT_OK


def _ask() -> None:
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    reply = sys.stdin.readline() if sys.stdin else ""
    if not reply:
        raise InputError("nobody answered, so nothing was booked; give --yes to book unasked")
    if reply.strip().lower() not in ("y", "yes"):
        raise UdpmonError("nothing was booked")


def _needs(args: argparse.Namespace, mesh: Mesh) -> tuple[list[needs.Need], list[str]]:
    senders = list(dict.fromkeys(needs.station_called(mesh, word) for word in args.source))
    receiver = _option(args, "dest", lambda word: needs.station_called(mesh, word))
    if args.schedule:
        if args.mode or args.start or args.end:
            raise InputError(
                "--schedule gives the modes and times; leave out --mode, --start, --end"
            )
        found, notes = needs.of_experiment(mesh, vex.load(args.schedule), senders, receiver)
    elif senders and args.end:
        found, notes, window = [], [], _window(args)
        for sender in senders:
            modes = list(map(parse_mode, [args.mode] if args.mode else sender.modes))
            if not modes:
                raise InputError(f"the list gives {sender.name} no modes; give --mode")
            found.append(needs.of_pair(mesh, sender, receiver, modes, window))
    else:
        raise InputError("give --schedule, or --source and --end")
    least = -(-(_option(args, "capacity", values.capacity) or 0) // MEGABIT) * MEGABIT
    return [replace(need, capacity=max(need.capacity, least)) for need in found], notes


def _window(args: argparse.Namespace) -> Window:
    def moment(written: str, since: float) -> float:
        length = 0.0 if written == "now" else duration_in_place_of_time(written)
        if length is None:
            return parse_time(written, assume_utc=True, needs_clock=True)
        return since + length

    now = time.time()
    start = _option(args, "start", lambda written: moment(written, now)) or now
    end = _option(args, "end", lambda written: moment(written, start)) or start
    if not start < end < reservations.OPEN_ENDED[1]:
        raise InputError("--end must be after --start, and before the year 2200")
    return start, end


def _accept(args: argparse.Namespace) -> int:
    mesh = stations.load(args.stations, with_paths=False)
    options = acceptance.Options(
        grace_s=float(_option(args, "grace", parse_duration) or 0),
        patience_s=float(_option(args, "wait", parse_duration) or 0),
        ramp_s=_option(args, "ramp", parse_duration),
        stream_s=_option(args, "duration", parse_duration),
        mtu=_option(args, "mtu", values.mtu),
        overload=args.overload,
    )
    ends = [needs.station_called(mesh, word) for word in (args.source, args.dest) if word]
    promised = promise.find(mesh, args.id, ends)
    label = re.sub(r"[^\w.-]+", "-", promised.id or promised.sender.id)[:100]
    name = args.out or f"acceptance-{label}.html"
    page, kept = OutputFile(name), []
    trust = {None: True, "yes": True, "no": False}.get(args.verify_tls, args.verify_tls)
    outcome = acceptance.accept(
        promise.Follower(mesh, promised),
        Dispatcher(mesh.settings, delivery.catch_signals(), trust),
        options,
        say=(lambda line: None) if args.no_progress else _say,
        keep=lambda result: kept.append(delivery.archive("circuit", args, result)),
    )
    written = page.replace([report.as_html(outcome, mesh.settings.nsi)])
    print(dumps(report.as_json(outcome), 2) if args.json else report.as_text(outcome), flush=True)
    if written and not args.no_progress:
        _say(f"The report is in {name}")
    status = outcome.state.exit_status
    return status if written and all(kept) else status or EXIT_NOT_MEASURED
