"""udpmon send"""

from __future__ import annotations

import argparse

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.base.outputfile import OutputFile
from udpmon.commands import delivery
from udpmon.foreign import lone, options, sent
from udpmon.foreign.framing import RECORDER_PORT, Framing
from udpmon.foreign.legacy import addresses, plan
from udpmon.foreign.progress import Progress
from udpmon.foreign.sending import BlindSending
from udpmon.model.load import load
from udpmon.model.spec import SERVE_PORT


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
    framing = Framing(args.threads, not args.no_vtp)
    port = RECORDER_PORT if args.mode else SERVE_PORT
    spec = framing.applied_to(load(options.raw_spec(args), port))
    planned = plan.build(spec)
    output = OutputFile(args.output) if args.output else None
    job = lone.job_for(spec, float(spec.duration), delivery.catch_signals())
    progress = Progress("sent", float(spec.interval), not args.no_progress)
    known: Json = {"address": addresses.routed_source(spec.dest)}

    def begin() -> BlindSending:
        where = addresses.of_participant(job, planned)
        known.update({"ip-version": where.ip_version, "address": where.name})
        settings = {**framing.settings(spec), "local-port": args.source_port}
        return BlindSending(job, planned, where, settings, progress.show)

    def result_of(own: Json) -> Json:
        return sent.result(planned, framing, {**own, **known})

    own = lone.run(job, "send", begin, lambda own: output and delivery.keep(output, result_of(own)))
    result = result_of(own)
    return delivery.deliver("send", args, result, [delivery.keep(output, result)])
