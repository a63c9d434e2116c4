"""Writes the manual pages into a folder, from the command's own parsers."""

from __future__ import annotations

import argparse
import os
import sys
import textwrap
import time
from pathlib import Path
from typing import Iterable, Iterator

from udpmon import __version__
from udpmon.cli import COMMANDS, command_parser

_DESCRIPTION = """\
udpmon sends a paced UDP stream with the packet size and rate of a VLBI observing mode, and
says whether the path carried it and, if it did not, whose fault that was. On a perfSONAR node,
'pscheduler task udpmon' runs the same measurement."""
_EXIT_STATUS = {
    "0": "pass, warn or idle",
    "1": "fail",
    "2": "bad input",
    "3": "inconclusive, or not measured",
}
_FILES = {
    "/etc/udpmon/policy.json": "how much traffic this host allows, and with whom",
    "/etc/udpmon/archives.json": "the credentials for each archive",
    "/etc/udpmon/serve.conf": "the options of udpmon-serve.service",
    "/etc/udpmon/site.yaml": "the settings of udpmon-site.service",
    "/etc/udpmon/sysctl.conf": "the least values of kernel settings, raised at boot",
    "/var/lib/udpmon/hold/hold.json": "the hold",
    "/var/lib/udpmon/runs.sqlite": "the node's own archive",
}
_MANUAL = "The full manual is in /usr/share/doc/udpmon/docs."


def _escape(text: str) -> str:
    """Text that roff shows as it is, so that an example can be pasted into a shell."""
    for plain, special in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
        text = text.replace(plain, special)
    text = "".join(each if each.isascii() else f"\\[u{ord(each):04X}]" for each in text)
    return "\n".join("\\&" * line.startswith(".") + line for line in text.split("\n"))


def _head(name: str, job: str, synopsis: str) -> Iterator[str]:
    built = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()))
    yield f'.TH {name.upper()} 1 {time.strftime("%Y-%m-%d", built)} "udpmon {__version__}"'
    yield from (".nh", ".ad l", ".SH NAME", _escape(f"{name} - {job}"))
    yield from (".SH SYNOPSIS", _escape(synopsis))


def _entries(heading: str, entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield heading
    for term, meaning in entries:
        yield from (".TP", rf"\fB{_escape(term)}\fR", _escape(" ".join(meaning.split())) or r"\&")


def _prose(text: str) -> Iterator[str]:
    """An epilog's paragraphs. Those with indented lines are examples or tables."""
    for number, paragraph in enumerate(textwrap.dedent(text).strip("\n").split("\n\n")):
        if number:
            yield ".PP"
        lines = [_escape(paragraph)]
        yield from [".nf", *lines, ".fi"] if "\n " in f"\n{paragraph}" else lines


def _term(action: argparse.Action) -> str:
    if action.metavar:
        value = str(action.metavar)
    else:
        value = "|".join(map(str, action.choices or ())) or action.dest.upper()
    words = [", ".join(action.option_strings), "" if action.nargs == 0 else value]
    return " ".join(filter(None, words))


def _synopsis(parser: argparse.ArgumentParser) -> str:
    words = [parser.prog, "[OPTION...]"]
    for action in parser._actions:
        term = _term(action).rpartition(", ")[2] + ("..." if action.nargs in ("+", "*") else "")
        if not action.option_strings and action.nargs in ("?", "*"):
            words.append(f"[{term}]")
        elif action.required:
            words.append(term)
    return " ".join(words)


def _command_page(name: str) -> Iterator[str]:
    parser = command_parser(name)
    yield from _head(f"udpmon-{name}", COMMANDS[name], _synopsis(parser))
    yield ".SH DESCRIPTION"
    yield from _prose(parser.description or "")
    for group in parser._action_groups:
        entries = [
            (_term(action), (action.help or "") % vars(action))
            for action in group._group_actions
            if action.help != argparse.SUPPRESS
        ]
        # argparse's own two groups change their names between Python versions.
        titles = {parser._positionals: "arguments", parser._optionals: "options"}
        if entries:
            yield from _entries(
                f".SH {_escape(str(titles.get(group, group.title)).upper())}", entries
            )
    if parser.epilog:
        yield ".SH NOTES"
        yield from _prose(parser.epilog)
    yield from (".SH SEE ALSO", ".BR udpmon (1)", ".PP", _MANUAL)


def _main_page() -> Iterator[str]:
    job = "will this path carry this VLBI observing mode?"
    yield from _head("udpmon", job, "udpmon COMMAND [OPTION...]")
    yield from (".SH DESCRIPTION", _escape(_DESCRIPTION))
    yield from _entries(".SH COMMANDS", COMMANDS.items())
    yield from _entries(".SH EXIT STATUS", _EXIT_STATUS.items())
    yield from (".PP", _escape("'udpmon check' has Nagios's statuses instead."))
    yield from _entries(".SH FILES", _FILES.items())
    yield ".SH SEE ALSO"
    yield ",\n".join(f".BR {_escape(f'udpmon-{name}')} (1)" for name in COMMANDS)
    yield from (".PP", _MANUAL)


if __name__ == "__main__":
    pages = {"udpmon": _main_page(), **{f"udpmon-{name}": _command_page(name) for name in COMMANDS}}
    for title, page in pages.items():
        Path(sys.argv[1], f"{title}.1").write_text("\n".join(page) + "\n", encoding="ascii")
