"""udpmon send"""

from __future__ import annotations

import argparse
from dataclasses import replace

from udpmon.base.errors import InputError
from udpmon.commands import delivery, one_ended
from udpmon.model import options
from udpmon.model.load import load
from udpmon.model.modes import RECORDER_PORT
from udpmon.model.observation import Observation
from udpmon.model.plan import build
from udpmon.model.spec import SERVE_PORT
from udpmon.procedures.send import framed
from udpmon.run import addresses, supervisor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  jive5ab, with net_protocol=udps:\n"
        "    udpmon send --dest recorder --mode VDIF_8000-1024-16-2 --duration 30s\n"
        "  as a sampler with four threads, to net_protocol=pudp:\n"
        "    udpmon send --dest recorder --mode VDIF_8000-2048-16-2 --threads 4 --no-vtp\n"
        "  the original udpmon_recv:\n"
        "    udpmon send --dest far-host --spacing 100 --packet-size 1472 --count 50000\n\n"
        "It sends whether or not anything listens, and cannot see what arrives.\n"
        "exit status: 3 inconclusive, which is the usual end; 0 idle; 1 the packets are too\n"
        "large; 2 bad input"
    )
    add = parser.add_argument_group("hosts").add_argument
    add("-d", "--dest", metavar="HOST", required=True, help="the host that receives")
    add(
        "--data-port",
        metavar="PORT",
        help=f"its UDP port (default: {RECORDER_PORT} with a mode, otherwise {SERVE_PORT})",
    )
    add("-s", "--source", metavar="HOST", help="the address to send from")
    add("--source-port", metavar="PORT", type=int, help="the UDP port to send from")
    add("--ip-version", metavar="4|6", help="default: what the hosts have")
    add("--ip-tos", metavar="BYTE", help="the whole TOS or traffic class byte")
    add = parser.add_argument_group("frames").add_argument
    add("--mode", metavar="MODE", help="an observing mode such as VDIF_8000-1024-16-2")
    add("--station", metavar="CODE", help="two characters for the VDIF headers")
    add("--threads", metavar="N", type=int, default=1, help="share the channels among N threads")
    add("--no-vtp", action="store_true", help="bare frames, with no sequence number")
    add = parser.add_argument_group("the original UDPmon's packets, without a mode").add_argument
    add("-b", "--bandwidth", metavar="RATE", help="UDP payload bit/s (default: 50M)")
    add("--spacing", metavar="MICROSECONDS", help="start to start, instead of a bandwidth")
    add("--packet-size", metavar="BYTES", help="UDP payload (default: 1452)")
    add("--burst-size", metavar="PACKETS", help="send in bursts of this many")
    add("--burst-gap", metavar="DURATION", help="the silence after each (default: 100 ms)")
    add = parser.add_argument_group("time and tuning").add_argument
    add("-t", "--duration", metavar="DURATION", help="how long to send (default: 10 s)")
    add("--count", metavar="PACKETS", help="instead of a duration")
    add("-i", "--interval", metavar="DURATION", help="between lines of progress (default: 1 s)")
    add("--quiet", metavar="START/END,...", action="append", help="when nothing may be sent")
    add("--buffer-size", metavar="BYTES", help="of the socket")
    add(
        "--no-offload",
        dest="offload",
        action="store_const",
        const=False,
        help="one packet at a time, whatever the rate",
    )
    add("--sender-cpu", metavar="CPU", help="the CPU to which the sender is pinned")
    delivery.add_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.source_port is not None and not 0 < args.source_port < 2**16:
        raise InputError("--source-port must be from 1 to 65535")
    spec = load(options.spec_from_args(args), RECORDER_PORT if args.mode else SERVE_PORT)
    spec = replace(framed(spec, args.threads, not args.no_vtp), source_port=args.source_port)
    job = one_ended.job_for(spec, participant=0)
    if not supervisor.apply_vetoes(Observation(), build(spec), job.start):
        addresses.of_participant(job, build(spec))  # A wrong name is bad input, not a failed run.
    return one_ended.run("send", args, job)
