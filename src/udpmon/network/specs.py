"""The udpmon spec of a path and a mode."""

from __future__ import annotations

import dataclasses
from functools import lru_cache
from typing import Sequence

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.base.windows import Window
from udpmon.model.load import load, nodes_of
from udpmon.model.options import schema_needed
from udpmon.model.spec import PSCHEDULER_PORT, SERVE_PORT, Reservation, Spec
from udpmon.network.model import Path, Settings


def raw(settings: Settings, path: Path, mode: str) -> Json:
    """The spec as pScheduler takes it."""
    return {
        "source": path.sender.address,
        "source-node": path.sender.node,
        "dest": path.receiver.address,
        "dest-node": path.receiver.node,
        **common(settings, mode),
        **({"station": path.sender.code} if path.sender.code else {}),
        **restrictions(path),
    }


def common(settings: Settings, mode: str) -> Json:
    """The keys that are alike on every path."""
    return {"mode": mode, "duration": iso_duration(settings.duration_s), **settings.options}


def restrictions(path: Path) -> Json:
    """The path's reservation and quiet keys. They are strings, as pSConfig's variables are."""
    booked = path.reservation
    fields = {
        "id": booked.id,
        "windows": windows.iso_windows(booked.windows),
        "capacity": booked.capacity,
        "mtu": booked.mtu,
        "vlan": booked.vlan,
    }
    reservation = {key: str(value) for key, value in fields.items() if value}
    both = {"reservation": reservation, "quiet": windows.iso_windows(path.quiet)}
    return {key: value for key, value in both.items() if value}


def of_paths(settings: Settings, paths: Sequence[Path], keys: Json) -> Spec:
    """One run of these paths, which have one receiver. `keys` says what is sent."""
    (first, *others), receiver = [path.sender for path in paths], paths[0].receiver
    written = {
        "schema": 1,
        "source": first.address,
        "source-node": first.node,
        "dest": receiver.address,
        "dest-node": receiver.node,
        **settings.options,
        **restrictions(_joined(paths) if others else paths[0]),
        **keys,
    }
    if others:
        written["other-sources"] = [station.address for station in others]
        written["other-source-nodes"] = [station.node for station in others]
    elif first.code and "mode" in keys and not keys.get("reverse"):
        written["station"] = first.code
    written["schema"] = schema_needed(written)
    return load(written, _data_port(settings))


def _joined(paths: Sequence[Path]) -> Path:
    """The times at which all these paths may be tested. Each path's limits are its own."""
    up: tuple[Window, ...] = (windows.ALWAYS,)
    for path in paths:
        up = windows.intersection(up, path.reservation.windows or (windows.ALWAYS,))
    if not up:
        raise InputError("the reservations of these stations are never open at the same time")
    return dataclasses.replace(
        paths[0],
        reservation=Reservation(windows=() if up == (windows.ALWAYS,) else up),
        quiet=windows.union(window for path in paths for window in path.quiet),
    )


def _data_port(settings: Settings) -> int:
    return SERVE_PORT if settings.via == "serve" else PSCHEDULER_PORT


class SpecLoader:
    """Loads the specs of one mesh.

    A mesh can have thousands. They differ only in values that the station list has checked
    already, so one is loaded in full for each mode and pair of IP versions, and then copied.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[tuple[str, int | None, int | None], Spec] = {}

    def load(self, path: Path, mode: str) -> Spec:
        written = raw(self._settings, path, mode)
        source, dest = path.sender.address, path.receiver.address
        key = (mode, _ip_version(source), _ip_version(dest))
        if key not in self._loaded:
            try:
                self._loaded[key] = load(written, _data_port(self._settings))
            except InputError as error:
                raise InputError(f"{path.sender.where}: {path}: {error}") from None
        return dataclasses.replace(
            self._loaded[key],
            raw=written,
            source=source,
            dest=dest,
            nodes=nodes_of(written),
            station=path.sender.code,
            reservation=path.reservation,
            quiet=path.quiet,
        )


@lru_cache(maxsize=1000)
def _ip_version(host: str) -> int | None:
    address = as_address(host)
    return address.version if address else None
