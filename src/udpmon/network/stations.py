"""Load a station list."""

from __future__ import annotations

import os
from typing import Callable, Iterable

from udpmon.base.errors import InputError, quoted
from udpmon.base.windows import MOST_WINDOWS, Window
from udpmon.network import paths, schedules, settings
from udpmon.network.model import Booking, Mesh, Station
from udpmon.network.nsi import stp
from udpmon.network.reading import file, values
from udpmon.network.reading.listing import ROLES, Entry, Listing, slug, suggestion
from udpmon.network.reading.values import Calendar

MOST_STATIONS = 1000
Finder = Callable[[str], str]  # from a station's name or code to its id


def load(
    path: str | os.PathLike[str], *, with_paths: bool = True, with_circuits: bool = False
) -> Mesh:
    """The mesh in a YAML or CSV file. InputError names the place and cause of any fault.

    Without paths it has the settings and the stations alone, and these need no modes.
    `with_circuits` asks the list's NSI provider, which a plugin's method must never do. The notes
    then say if its last answer had to stand in, and UdpmonError that there was none.
    """
    mesh = load_names(path)
    common, notes = mesh.settings, list(mesh.notes)
    places = [os.path.join(os.path.dirname(path), place) for place in common.schedules]
    try:
        stations = schedules.observing(mesh.stations, places, notes)
        tested, grids = paths.build(common, _with_modes(stations)) if with_paths else ((), ())
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    mesh = Mesh(common, stations, tested, grids, tuple(notes))
    if with_circuits and common.nsi:
        from udpmon.network.nsi import answers, reservations

        return reservations.add(mesh, answers.latest(common.nsi))
    return mesh


def load_names(path: str | os.PathLike[str]) -> Mesh:
    """The list's own text alone, for a command that sends nothing. It has no paths."""
    try:
        listing = file.read(path)
        common = settings.parse(listing.settings)
        return Mesh(common, _stations(listing), (), (), tuple(listing.notes))
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def _stations(listing: Listing) -> tuple[Station, ...]:
    if not listing.stations:
        raise InputError("there are no stations; list at least a telescope and a correlator")
    _check_size(listing.stations)
    calendar = Calendar(
        value.text
        for station in listing.stations
        for entry in (*station.reservations, *station.observing)
        for key, value in entry.values.items()
        if key in ("start", "end")
    )
    ids = [_identify(entry) for entry in listing.stations]
    _refuse_repeats("name", zip(ids, listing.stations))
    find = _finder(ids, listing.stations)
    usual_modes = listing.settings.get("modes", values.modes) or ()
    stations = tuple(
        _station(station_id, entry, usual_modes, calendar, find)
        for station_id, entry in zip(ids, listing.stations)
    )
    rows = list(zip(stations, listing.stations))
    _refuse_repeats("code", ((station.code, entry) for station, entry in rows))
    _refuse_repeats(
        "host or circuit address",
        ((name, entry) for s, entry in rows for name in dict.fromkeys((s.host, s.address))),
    )
    stp.refuse_shared(stations)
    return stations


def _with_modes(stations: tuple[Station, ...]) -> tuple[Station, ...]:
    for station in stations:
        if station.sends and not station.modes:
            raise InputError(
                f"{station.where}: modes is missing; give one such as VDIF_8000-1024-16-2"
            )
    return stations


def _check_size(entries: list[Entry]) -> None:
    if len(entries) > MOST_STATIONS:
        raise InputError(
            f"there are {len(entries):,} stations, and the most is {MOST_STATIONS:,}; list fewer"
        )
    count = sum(len(entry.reservations) + len(entry.observing) for entry in entries)
    if count > MOST_WINDOWS:
        raise InputError(
            f"there are {count:,} reservations and observations, and the most is "
            f"{MOST_WINDOWS:,}; remove those that are past or far off"
        )


def _station(
    station_id: str, entry: Entry, usual_modes: tuple[str, ...], calendar: Calendar, find: Finder
) -> Station:
    role = entry.need("role", values.one_of(ROLES), "telescope or correlator")
    host, node = entry.need("host", values.host_and_node, "ps.station.example.net")
    latitude = entry.get("latitude", values.latitude)
    longitude = entry.get("longitude", values.longitude)
    if (latitude is None) != (longitude is None):
        raise InputError(f"{entry.where}: give both latitude and longitude, or neither")
    modes = entry.get("modes", values.modes) or (() if role == "correlator" else usual_modes)
    sends_to = entry.get("sends-to", lambda cell: sorted({find(w) for w in values.words(cell)}))
    return Station(
        id=station_id,
        name=entry.need("name", values.label, "Effelsberg"),
        code=entry.get("code", values.code),
        role=role,
        host=host,
        node=node,
        circuit_address=entry.get("circuit-address", values.host),
        latitude=latitude,
        longitude=longitude,
        modes=modes,
        sends_to=tuple(sends_to or ()),
        reservations=tuple(_booking(one, calendar, find) for one in entry.reservations),
        observing=tuple(sorted(_window(one, calendar) for one in entry.observing)),
        total_capacity=entry.get("total-capacity", values.capacity),
        stp=entry.get("stp", stp.checked),
        where=entry.where,
    )


def _booking(entry: Entry, calendar: Calendar, find: Finder) -> Booking:
    timed = "start" in entry.values or "end" in entry.values
    return Booking(
        id=entry.get("id", values.label),
        peer=entry.get("peer", find),
        window=_window(entry, calendar) if timed else None,
        capacity=entry.get("capacity", values.capacity),
        mtu=entry.get("mtu", values.mtu),
        vlan=entry.get("vlan", values.whole(1, 4094)),
        where=entry.where,
    )


def _window(entry: Entry, calendar: Calendar) -> Window:
    start = entry.need("start", calendar.start, "2027-03-16 13:00")
    end = entry.need("end", calendar.end, "2027-03-17 13:00")
    if end <= start:
        raise InputError(f"{entry.where}: the end is not after the start; check both")
    return start, end


def _identify(entry: Entry) -> str:
    """The name in ASCII; for a name in another script, the code or else the host."""
    name = entry.need("name", values.label, "Effelsberg")
    others = (entry.values[key].text for key in ("code", "host") if key in entry.values)
    return next(filter(None, map(slug, (name, *others))), "station")


def _finder(ids: list[str], entries: list[Entry]) -> Finder:
    known: dict[str, str] = {}
    for key in ("code", "name"):  # a name wins over a code that is spelt the same
        for station_id, entry in zip(ids, entries):
            if key in entry.values:
                known[entry.values[key].text.casefold()] = station_id

    def find(name: str) -> str:
        found = known.get(name.casefold()) or (slug(name) if slug(name) in ids else None)
        if found is None:
            names = [entry.values["name"].text for entry in entries]
            raise InputError(f"no station is called {quoted(name)}; {suggestion(name, names)}")
        return found

    return find


def _refuse_repeats(what: str, pairs: Iterable[tuple[str | None, Entry]]) -> None:
    seen: dict[str, Entry] = {}
    for value, entry in pairs:
        if value is not None and seen.setdefault(value, entry) is not entry:
            raise InputError(
                f"{entry.where}: the {what} {value!r} is also that of the station on "
                f"{seen[value].where}; each station needs its own"
            )
