"""From a filled form to a spec. Hosts come from the station list, never from the form."""

from __future__ import annotations

import argparse
from functools import lru_cache
from typing import NamedTuple, Sequence

from werkzeug.datastructures import MultiDict

from udpmon.base import schema, windows
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.model.load import load
from udpmon.model.options import add_options, cli_to_spec
from udpmon.model.spec import Spec
from udpmon.network import paths, specs
from udpmon.network.model import Mesh, Station

_FROM_THE_LIST = (
    "source",
    "source-node",
    "dest",
    "dest-node",
    "other-sources",
    "other-source-nodes",
    "other-source-modes",
)


class Field(NamedTuple):
    name: str  # the option, without its dashes
    is_switch: bool
    help: str
    choices: list[str]


@lru_cache(maxsize=None)
def field_groups() -> dict[str, list[Field]]:
    """The command line's options, under its headings, less those that name a host."""
    parser = argparse.ArgumentParser(add_help=False)
    add_options(parser)
    properties = schema.read("spec")["properties"]
    groups: dict[str, list[Field]] = {}
    for group in parser._action_groups:
        for action in group._group_actions:
            name = action.option_strings[-1][2:]
            if name not in _FROM_THE_LIST:
                choices = [str(choice) for choice in properties.get(name, {}).get("enum", ())]
                field = Field(name, action.nargs == 0, action.help or "", choices)
                groups.setdefault(str(group.title), []).append(field)
    return groups


def spec_from(form: MultiDict[str, str], mesh: Mesh, here: Station | None) -> Spec:
    """The checked spec. ``here`` is the station that must lead, if the test is run locally."""
    source, dest = (_station(mesh, form.get(end, "")) for end in ("source", "dest"))
    others = [_station(mesh, key) for key in form.getlist("other-sources")]
    if len({source, dest, *others}) != 2 + len(others):
        raise InputError("a station is named twice; choose different stations")
    given = cli_to_spec(_words(form))
    if here and here != source:
        if here != dest:
            raise InputError(f"this site runs tests from {here.name}; make it one of the two ends")
        source, dest = dest, source
        if not given.pop("reverse", False) and not given.get("bidirectional"):
            given["reverse"] = True
    sender, receiver = (dest, source) if given.get("reverse") else (source, dest)
    raw = {**mesh.settings.options, **given, **_hosts(source, dest, others, nodes=here is None)}
    if "mode" in raw and sender.code and not others:
        raw.setdefault("station", sender.code)
    return load(_restricted(raw, [sender, *others], receiver))


def _station(mesh: Mesh, key: str) -> Station:
    for station in mesh.stations:
        if station.id == key:
            return station
    raise InputError("choose both ends from the list of stations")


def _words(form: MultiDict[str, str]) -> list[str]:
    words = []
    for fields in field_groups().values():
        for field in fields:
            value = form.get(field.name, "").strip()
            if value:
                words.append(f"--{field.name}" if field.is_switch else f"--{field.name}={value}")
    return words


def _hosts(source: Station, dest: Station, others: Sequence[Station], nodes: bool) -> Json:
    hosts: Json = {"source": source.address, "dest": dest.address}
    if others:
        hosts["other-sources"] = [station.address for station in others]
    if nodes:
        hosts.update({"source-node": source.node, "dest-node": dest.node})
        if others:
            hosts["other-source-nodes"] = [station.node for station in others]
    return hosts


def _restricted(raw: Json, senders: Sequence[Station], receiver: Station) -> Json:
    """Add the list's reservations and observing times, which a form can never lift."""
    asked = load(raw)
    listed = [paths.between(sender, receiver) for sender in senders]
    restricted = dict(raw)
    quiet = windows.union((*asked.quiet, *(window for path in listed for window in path.quiet)))
    if quiet:
        restricted["quiet"] = windows.iso_windows(quiet)
    reservation = {
        **raw.get("reservation", {}),
        **specs.restrictions(listed[0]).get("reservation", {}),
    }
    booked = [asked.reservation, *(path.reservation for path in listed)]
    timed = [each.windows for each in booked if each.windows]
    if timed:
        shared = timed[0]
        for more in timed[1:]:
            shared = windows.intersection(shared, more)
        if not shared:
            raise InputError("the reservations of these stations are never open at the same time")
        reservation["windows"] = windows.iso_windows(shared)
    if reservation:
        restricted["reservation"] = reservation
    return restricted
