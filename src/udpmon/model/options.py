"""The options of ``pscheduler task udpmon`` and ``udpmon run``: one for each spec key.

No option is required and no default is written, because pScheduler may merge the result into
an imported spec. Each key always gets the same JSON type, because archives index specs. Values
are written as plain numbers and in ISO 8601, which every release at the other end can read.
"""

from __future__ import annotations

import argparse
from typing import Any, Callable, NamedTuple, NoReturn, Sequence

from udpmon.base import schema
from udpmon.base.errors import InputError, escaped
from udpmon.base.jsonio import Json
from udpmon.base.units import (
    iso_duration,
    parse_duration,
    parse_number,
    parse_rate,
    parse_ratio,
    parse_size,
)
from udpmon.base.windows import iso_window, split_list

_EXAMPLES = """\
examples:
  Will the path carry this observing mode?
    {command} --dest correlator.example.net --mode VDIF_8000-4096-32-2 --duration 30s
  Plain jumbo packets at 2 Gbit/s, towards this host:
    {command} --dest telescope.example.org --reverse --bandwidth 2G --packet-size 8972
  The highest rate that a 10 Gbit/s circuit carries:
    {command} --dest correlator.example.net --measurement ramp --reservation-capacity 10G
  Rate and loss against spacing, for two sizes:
    {command} --dest correlator.example.net --measurement sweep --packet-sizes 1472,8972
"""


def _integer(text: str) -> int:
    try:
        return int(text, 16 if text.lower().startswith("0x") else 10)
    except ValueError:
        raise InputError(f"{escaped(text)} is not a whole number") from None


def _duration(text: str) -> str:
    return iso_duration(parse_duration(text))


class _Option(NamedTuple):
    key: str  # With a dot, a key inside an object.
    metavar: str = ""  # Empty for a switch. That of a list ends in ",...".
    parse: Callable[[str], Any] = str
    short: str = ""  # The same letter as in the stock throughput test.

    @property
    def flag(self) -> str:
        return "--no-offload" if self.key == "offload" else "--" + self.key.replace(".", "-")

    @property
    def switch_value(self) -> bool:
        """The value that a switch gives its key."""
        return not self.flag.startswith("--no-")

    @property
    def is_list(self) -> bool:
        return self.metavar.endswith(",...")

    @property
    def dest(self) -> str:
        return self.key.replace(".", "_").replace("-", "_")


_GROUPS = {
    "hosts": (
        _Option("source", "HOST", short="-s"),
        _Option("source-node", "NODE"),
        _Option("dest", "HOST", short="-d"),
        _Option("dest-node", "NODE"),
        _Option("other-sources", "HOST,..."),
        _Option("other-source-nodes", "NODE,..."),
        _Option("reverse"),
        _Option("bidirectional"),
        _Option("single-ended"),
        _Option("single-ended-port", "PORT", _integer),
        _Option("data-port", "PORT", _integer),
        _Option("ip-version", "4|6", _integer),
        _Option("ip-tos", "BYTE", _integer),
    ),
    "traffic": (
        _Option("measurement", "KIND"),
        _Option("mode", "MODE"),
        _Option("other-source-modes", "MODE,..."),
        _Option("station", "CODE"),
        _Option("bandwidth", "RATE", parse_rate, "-b"),
        _Option("spacing", "MICROSECONDS", parse_number),
        _Option("packet-size", "BYTES", parse_size),
        _Option("parallel", "FLOWS", _integer, "-P"),
        _Option("duration", "DURATION", _duration, "-t"),
        _Option("count", "PACKETS", _integer),
        _Option("interval", "DURATION", _duration, "-i"),
        _Option("burst-size", "PACKETS", _integer),
        _Option("burst-gap", "DURATION", _duration),
        _Option("packet-sizes", "BYTES,...", parse_size),
        _Option("spacings", "MICROSECONDS,...", parse_number),
        _Option("overload"),
        _Option("disk", "sender|receiver|both"),
    ),
    "verdict and circuit": (
        _Option("loss-warn", "RATIO", parse_ratio),
        _Option("loss-fail", "RATIO", parse_ratio),
        _Option("reservation.id", "NAME"),
        _Option("reservation.windows", "START/END,...", iso_window),
        _Option("reservation.capacity", "RATE", parse_rate),
        _Option("reservation.mtu", "BYTES", parse_size),
        _Option("reservation.vlan", "NUMBER", _integer),
        _Option("quiet", "START/END,...", iso_window),
    ),
    "tuning and detail": (
        _Option("buffer-size", "BYTES", parse_size),
        _Option("offload"),
        _Option("workers", "THREADS", _integer),
        _Option("launch-time", "fq|etf"),
        _Option("sender-cpu", "CPU", _integer),
        _Option("receiver-cpu", "CPU", _integer),
        _Option("histogram-width", "MICROSECONDS", parse_number),
        _Option("histogram-origin", "MICROSECONDS", parse_number),
        _Option("check-payload"),
        _Option("one-way-delay"),
        _Option("host-counters"),
    ),
}
_OPTIONS = tuple(option for group in _GROUPS.values() for option in group)
_NEW_KEYS = {"other-source-modes", "workers", "disk", "launch-time"}


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add every spec option, and examples unless the parser has an epilog."""
    for title, options in _GROUPS.items():
        group = parser.add_argument_group(title)
        for option in options:
            flags = filter(None, (option.short, option.flag))
            kind: Json = {"action": "store_const", "const": option.switch_value}
            if option.metavar:
                kind = {"action": "append" if option.is_list else "store"}
                kind["metavar"] = option.metavar
            group.add_argument(*flags, dest=option.dest, help=_help(option), **kind)
    parser.epilog = parser.epilog or _EXAMPLES.format(command=parser.prog)


def _help(option: _Option) -> str:
    if option.key == "offload":
        return "Send and receive one packet at a time, whatever the rate."
    node = schema.read("spec")
    for part in option.key.split("."):
        node = node["properties"][part]
    return str(node["description"])


def spec_from_args(args: argparse.Namespace) -> Json:
    """The spec that parsed options state. It has yet to be checked with ``load``."""
    raw: Json = {"schema": 1}
    for option in _OPTIONS:
        given = getattr(args, option.dest, None)  # A command may take only some options.
        if given is None:
            continue
        try:
            if option.is_list:
                given = [option.parse(item) for item in split_list(given)]
            elif option.metavar:
                given = option.parse(given)
        except InputError as error:
            raise InputError(f"{option.flag}: {error}") from None
        parent, _, key = option.key.rpartition(".")
        (raw.setdefault(parent, {}) if parent else raw)[key] = given
    raw["schema"] = schema_needed(raw)
    return raw


def schema_needed(raw: Json) -> int:
    """The lowest schema that has all of a spec, so that older hosts can still take part."""
    joint_ramp = raw.get("measurement") == "ramp" and raw.get("other-sources")
    is_new = raw.get("measurement") == "diagnose" or joint_ramp or _NEW_KEYS & set(raw)
    return 2 if is_new else 1


class _TaskParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def print_help(self, file: object = None) -> NoReturn:
        # pScheduler shows the help only if it comes as an error message.
        raise InputError(self.format_help())


def cli_to_spec(words: Sequence[str]) -> Json:
    """The spec for the words after 'pscheduler task udpmon'. --help raises InputError too."""
    parser = _TaskParser(
        prog="pscheduler task udpmon",
        usage=argparse.SUPPRESS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add_options(parser)
    return spec_from_args(parser.parse_args(words))


def spec_to_cli(raw: Json) -> list[str]:
    """Words from which ``cli_to_spec`` makes a spec with the same meaning."""
    words = []
    for option in _OPTIONS:
        parent, _, key = option.key.rpartition(".")
        value = (raw.get(parent, {}) if parent else raw).get(key)
        if not option.metavar:
            words += [option.flag] if value is option.switch_value else []
        elif value is not None:
            text = ",".join(map(_word, value)) if isinstance(value, list) else _word(value)
            if text.startswith(("-", "@")):  # or it would be read as an option, or a file
                words.append(f"{option.flag}={text}")
            elif text:
                words += [option.flag, text]
    return words


def _word(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
