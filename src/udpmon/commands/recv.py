"""udpmon recv"""

from __future__ import annotations

import argparse
import os
from dataclasses import replace

from udpmon.base.errors import InputError
from udpmon.base.units import parse_duration
from udpmon.commands import delivery, one_ended
from udpmon.model import options
from udpmon.model.load import MAX_SECONDS, load
from udpmon.model.modes import RECORDER_PORT
from udpmon.model.spec import SERVE_PORT, Spec
from udpmon.procedures.listen import listening
from udpmon.run import addresses
from udpmon.run.background import Background
from udpmon.run.listener import END_SILENCE_SECONDS
from udpmon.views.progress import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  whatever a sampler or jive5ab sends, for a minute:\n"
        "    udpmon recv --duration 60s\n"
        "  is this station sending this mode?\n"
        "    udpmon recv --source telescope --mode VDIF_8000-1024-16-2 --duration 30s\n"
        "  from the original udpmon_send, until it stops:\n"
        f"    udpmon recv --data-port {SERVE_PORT}\n\n"
        "exit status: 0 pass, warn or idle; 1 fail; 2 bad input; 3 inconclusive or not measured"
    )
    add = parser.add_argument_group("what to listen to").add_argument
    add("--listen", metavar="ADDRESS", help="of this host (default: all of one IP version)")
    add("--data-port", metavar="PORT", help=f"the UDP port (default: {RECORDER_PORT})")
    add("--ip-version", metavar="4|6", help="default: that of the addresses given, or 4")
    add("-s", "--source", metavar="HOST", help="count this sender alone")
    add("--mode", metavar="MODE", help="the mode to expect of each station (default: any)")
    add = parser.add_argument_group("time").add_argument
    add(
        "-t",
        "--duration",
        metavar="DURATION",
        help=f"from the first packet (default: to Ctrl-C, or {END_SILENCE_SECONDS} s of silence)",
    )
    add("--wait", metavar="DURATION", default="60s", help="for the first packet (default: 60 s)")
    add("-i", "--interval", metavar="DURATION", help="one row of the timeline (default: 1 s)")
    add = parser.add_argument_group("verdict and tuning").add_argument
    add("--loss-warn", metavar="RATIO", help="default: 0.0001")
    add("--loss-fail", metavar="RATIO", help="default: 0.001")
    add("--buffer-size", metavar="BYTES", help="of the socket (default: to suit the mode, or 64Mi)")
    add("--receiver-cpu", metavar="CPU", help="the CPU to which the receiver is pinned")
    add("--histogram-width", metavar="MICROSECONDS", help="of a bin of the gaps")
    add("--histogram-origin", metavar="MICROSECONDS", help="the lower edge of the first bin")
    delivery.add_options(parser)


def _wait_seconds(text: str) -> float:
    try:
        seconds = float(parse_duration(text))
    except InputError as error:
        raise InputError(f"--wait: {error}") from None
    if not 0.1 <= seconds <= MAX_SECONDS:
        raise InputError("--wait must be from 0.1 s to 7 days")
    return seconds


def _spec(args: argparse.Namespace) -> Spec:
    """A spec has a destination, which here is the address to listen on, or else this host."""
    raw = options.spec_from_args(args)
    wildcard = {"0.0.0.0": 4, "::": 6}.get(args.listen)
    if wildcard and raw.setdefault("ip-version", wildcard) != wildcard:
        raise InputError(f"--listen {args.listen} is for IPv{wildcard}; check --ip-version")
    listen = None if wildcard else args.listen
    try:
        spec = load({**raw, "dest": listen or "localhost"}, RECORDER_PORT)
    except InputError as error:
        raise InputError(str(error).replace("dest:", "--listen:", 1)) from None
    return spec if listen else replace(spec, raw=raw, dest=os.uname().nodename.lower())


def _addresses(spec: Spec) -> tuple[str, dict[int, str]]:
    """The address to listen on, and that of the one sender to count, if any."""
    listen = spec.dest if "dest" in spec.raw else None
    version, found = addresses.look_up(filter(None, (listen, spec.source)), spec.ip_version)
    local = found[listen] if listen else "::" if version == 6 else "0.0.0.0"
    if not addresses.is_local(local):
        raise InputError(f"--listen: {listen or local} is not an address of this host")
    return local, {0: found[spec.source]} if spec.source else {}


def run(args: argparse.Namespace) -> int:
    spec = listening(_spec(args), _wait_seconds(args.wait), open_ended=args.duration is None)
    job = one_ended.job_for(spec, participant=1)
    local, peers = _addresses(spec)

    def announce() -> None:
        if not args.no_progress:
            Background(say).offer(f"listening on {local} port {spec.data_port}")

    return one_ended.run("recv", args, replace(job, local=local, peers=peers, on_ready=announce))
