"""The udpmon spec of a path and a mode."""

from __future__ import annotations

import dataclasses
from functools import lru_cache

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.model.load import load, nodes_of
from udpmon.model.spec import PSCHEDULER_PORT, Spec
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
                self._loaded[key] = load(written, PSCHEDULER_PORT)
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
