"""An experiment as its schedule states it: who observes when, and in which setup."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Iterable, Mapping, NamedTuple

from udpmon.base import textfile
from udpmon.base.errors import InputError, quoted
from udpmon.base.formatting import format_time
from udpmon.base.times import parse_time
from udpmon.base.windows import Window
from udpmon.model.modes import Mode, parse_mode
from udpmon.network.vex import setups, syntax
from udpmon.network.vex.setups import Setup
from udpmon.network.vex.syntax import Definition, Statement

LONGEST_SCAN_S = 366 * 86400
MOST_SETUP_STATEMENTS = 500_000  # over all modes and stations, so that no file takes long
_SECONDS: Mapping[str, int | Fraction] = {
    "sec": 1,
    "": 1,
    "min": 60,
    "hr": 3600,
    "day": 86400,
    "msec": Fraction(1, 1000),
}
_SCAN_KEYS = ("start", "mode", "source", "station", "data_transfer", "intent", "pointing_offset")
_SETUP_BLOCKS = ("$FREQ", "$TRACKS", "$BITSTREAMS", "$DATASTREAMS")


class Scan(NamedTuple):
    """One station's part in a scan."""

    name: str
    start: float
    end: float
    setup: Setup | None  # None if the mode gives this station no channels
    recorded: bool = True  # A pointing scan is not.


@dataclass(frozen=True)
class ScheduledStation:
    code: str
    site: str | None  # the antenna's long name, such as EFLSBERG
    scans: tuple[Scan, ...]  # by their start

    @property
    def window(self) -> Window:
        return self.scans[0].start, max(scan.end for scan in self.scans)

    @cached_property
    def setups(self) -> list[Setup]:
        """Those that its scans use, the fastest first."""
        used = dict.fromkeys(scan.setup for scan in self.scans)
        return sorted(filter(None, used), key=lambda setup: -setup.data_bps)

    @property
    def modes(self) -> list[Mode]:
        return list(dict.fromkeys(filter(None, (setup.mode for setup in self.setups))))

    @property
    def data_bytes(self) -> int:
        """Of samples, without any headers. A recorder runs from the scan's start."""
        recorded = (scan for scan in self.scans if scan.recorded)
        return round(sum(s.setup.data_bps * (s.end - s.start) for s in recorded if s.setup) / 8)

    @property
    def assumptions(self) -> list[str]:
        if not self.setups:
            return ["Its modes give it no channels, so its rate is unknown."]
        return list(dict.fromkeys(each for setup in self.setups for each in setup.assumptions))

    def as_listed(self, modes: Iterable[str]) -> ScheduledStation:
        """With what the schedule leaves open taken from the station list's modes."""
        listed = list(map(parse_mode, modes))
        settled = {setup: setup.as_listed(listed) for setup in self.setups}
        scans = (scan._replace(setup=scan.setup and settled[scan.setup]) for scan in self.scans)
        return replace(self, scans=tuple(scans))


@dataclass(frozen=True)
class Experiment:
    name: str
    stations: Mapping[str, ScheduledStation]  # by code, in the order of their first scans
    notes: tuple[str, ...] = ()

    @property
    def window(self) -> Window:
        starts, ends = zip(*(station.window for station in self.stations.values()))
        return min(starts), max(ends)

    @property
    def assumptions(self) -> list[str]:
        """Each once, after the codes of the stations that it is about."""
        codes: dict[str, list[str]] = {}
        for station in self.stations.values():
            for assumption in station.assumptions:
                codes.setdefault(assumption, []).append(station.code)
        return [f"{', '.join(group)}: {assumption}" for assumption, group in codes.items()]


def load(path: str | os.PathLike[str]) -> Experiment:
    """The schedule in a file. InputError names the line and the cause of any fault."""
    try:
        text = textfile.read(path, may_hold_nul=True).content
        return parse(text, os.path.splitext(os.path.basename(path))[0])
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def parse(text: str, default_name: str) -> Experiment:
    return _Schedule(syntax.blocks(text), text.rstrip().count("\n") + 1).experiment(default_name)


def _epoch(statement: Statement) -> float:
    try:
        return parse_time(re.sub(r"\.\d*s$", "s", statement.fields()[0]), assume_utc=True)
    except InputError:
        raise statement.fault(
            f"{quoted(statement.value)} is not a time such as 2027y075d13h00m00s"
        ) from None


class _Schedule:
    """Follows the references between a schedule's blocks."""

    def __init__(self, blocks: syntax.Blocks, lines: int) -> None:
        self._scans = blocks.get("$SCHED", [])[1:]
        if not self._scans:
            raise InputError(
                f"line {lines}: the file ends with no scan in a $SCHED block; it may be cut off, "
                "so fetch it again"
            )
        self._global = blocks.get("$GLOBAL", [])
        self._defined = {
            block: {each.name: each for each in definitions}
            for block, definitions in blocks.items()
        }
        self._setups: dict[tuple[str, str], Setup | None] = {}
        self._followed = 0
        self._read_setup = lru_cache(maxsize=None)(setups.read)

    def experiment(self, default_name: str) -> Experiment:
        scans: dict[str, list[Scan]] = {}
        for scan in self._scans:
            self._add_scan(scan, scans)
        if not scans:
            raise InputError(f"line {self._scans[0].line}: no scan has a station")
        stations = {each.code: each for each in map(self._station, scans, scans.values())}
        if len(stations) < len(scans):
            raise InputError("two stations have the same site_ID; give each its own")
        about = self._referred(self._global, "$EXPER", "")
        names = [each.fields()[0] for one in about for each in one.all("exper_name")]
        found = Experiment([*names, *(one.name for one in about), default_name][0], stations)
        stops = [_epoch(each) for one in about for each in one.all("exper_nominal_stop")]
        unknown = {
            each.key: f"Line {each.line}: a scan has no {quoted(each.key)}, so it was left out."
            for scan in reversed(self._scans)
            for each in scan.statements
            if each.key not in _SCAN_KEYS
        }
        notes = list(unknown.values())[-5:]
        if stops and stops[0] > found.window[1] + 600:
            notes.append(
                f"The last scan ends at {format_time(found.window[1])}, but the experiment at "
                f"{format_time(stops[0])}. Check that the file is not cut off."
            )
        return replace(found, notes=tuple(notes))

    def _add_scan(self, scan: Definition, scans: dict[str, list[Scan]]) -> None:
        starts, modes = scan.all("start"), scan.all("mode")
        if not starts or not modes:
            for statement in scan.statements:
                statement.fields()  # A missing ';' is the likelier cause.
            missing = "mode" if starts else "start"
            raise InputError(f"line {scan.line}: scan {scan.name} has no {missing}; add it")
        start = _epoch(starts[0])
        mode = self._definition("$MODE", modes[0].fields()[0], modes[0])
        for statement in scan.statements:
            fields = statement.fields(3 if statement.key == "station" else 0)
            if statement.key == "station":
                seconds = statement.quantity(fields[2], _SECONDS)
                if seconds > LONGEST_SCAN_S:
                    raise statement.fault(f"the scan stops after {fields[2]}; check that")
                setup = self._setup(mode, self._definition("$STATION", fields[0], statement))
                scans.setdefault(fields[0], []).append(
                    Scan(scan.name, start, start + float(seconds), setup, fields[6:7] != ["0"])
                )

    def _station(self, key: str, scans: list[Scan]) -> ScheduledStation:
        sites = self._referred([self._defined["$STATION"][key]], "$SITE", key, needed=False)
        site = {each.key: each.value for one in sites for each in one.statements}
        code = key if len(key) <= 2 else site.get("site_ID") or key
        ordered = tuple(sorted(scans, key=lambda scan: scan.start))
        return ScheduledStation(code, site.get("site_name"), ordered)

    def _setup(self, mode: Definition, station: Definition) -> Setup | None:
        key = mode.name, station.name
        if key not in self._setups:
            users = [*self._global, station, mode]
            found = [
                one for block in _SETUP_BLOCKS for one in self._referred(users, block, station.name)
            ]
            self._followed += sum(len(each.statements) for each in (*users, *found))
            if self._followed > MOST_SETUP_STATEMENTS:
                raise InputError(f"line {mode.line}: there are too many modes; split the schedule")
            self._setups[key] = self._read_setup(tuple(s for one in found for s in one.statements))
        return self._setups[key]

    def _referred(
        self, users: Iterable[Definition], block: str, station: str, needed: bool = True
    ) -> list[Definition]:
        """The definitions in a block that these refer a station to. A bare ref is for all."""
        found = {}
        for ref in (each for user in users for each in user.all(f"ref {block}")):
            name, *stations = ref.fields()
            known = needed or name in self._defined.get(block, ())
            if known and (station in stations or not any(stations)):
                found[name] = self._definition(block, name, ref)
        return list(found.values())

    def _definition(self, block: str, name: str, user: Statement) -> Definition:
        found = self._defined.get(block, {}).get(name)
        if not name or found is None:
            raise user.fault(
                f"{block} defines no {quoted(name)}; check the name, and that the file is whole"
            )
        return found
