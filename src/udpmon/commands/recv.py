"""udpmon recv"""

from __future__ import annotations

import argparse
from dataclasses import replace

from udpmon.base.errors import InputError
from udpmon.commands import delivery, one_ended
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
    one_ended.add_tuning_options(
        parser, buffer="of the socket (default: to suit the mode, or 64Mi)"
    )
    delivery.add_options(parser)


def _addresses(spec: Spec) -> tuple[str, dict[int, str]]:
    """The address to listen on, and that of the one sender to count, if any."""
    listen = spec.dest if "dest" in spec.raw else None
    version, found = addresses.look_up(filter(None, (listen, spec.source)), spec.ip_version)
    local = found[listen] if listen else "::" if version == 6 else "0.0.0.0"
    if not addresses.is_local(local):
        raise InputError(f"--listen: {listen or local} is not an address of this host")
    return local, {0: found[spec.source]} if spec.source else {}


def run(args: argparse.Namespace) -> int:
    wait_seconds = one_ended.seconds("--wait", args.wait)
    spec = listening(one_ended.receiving_spec(args), wait_seconds, open_ended=args.duration is None)
    job = one_ended.job_for(spec, participant=1)
    local, peers = _addresses(spec)

    def announce() -> None:
        if not args.no_progress:
            Background(say).offer(f"listening on {local} port {spec.data_port}")

    return one_ended.run("recv", args, replace(job, local=local, peers=peers, on_ready=announce))
