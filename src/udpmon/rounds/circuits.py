"""A round's view of the NSI provider, whose silence must stop no test and excuse no path."""

from __future__ import annotations

import time

from udpmon.base.errors import InputError, UdpmonError
from udpmon.network.model import Cell, Mesh


def added(mesh: Mesh) -> tuple[Mesh, str | None]:
    """The mesh with its circuits as reservations, and why some may be missing, if they may.

    The provider's last answer stands in for as long as a run would stay fresh.
    """
    if not mesh.settings.nsi:
        return mesh, None
    from udpmon.network.nsi import answers, reservations  # Only these lists need an XML parser.

    try:
        answer = answers.latest(mesh.settings.nsi)
    except InputError:
        raise
    except UdpmonError as error:
        return reservations.add(mesh, None), str(error)
    now = time.time()
    doubt = answer.caveat(now) if now - answer.time > mesh.max_age_s else None
    return reservations.add(mesh, answer), doubt


def awaits_circuit(cell: Cell, now: float) -> bool:
    """Whether nothing but the want of a circuit keeps tests off the path."""
    known = (*cell.spec.reservation.windows, *cell.spec.quiet)
    on_demand = cell.path.sender.on_demand and cell.path.receiver.on_demand
    return on_demand and not any(start <= now < end for start, end in known)
