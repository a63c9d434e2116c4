"""From a filled form to a spec. Hosts come from the station list, never from the form."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator, Mapping, NamedTuple, Sequence

from werkzeug.datastructures import MultiDict

from udpmon.base.errors import InputError
from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.model.options import cli_to_spec, schema_needed
from udpmon.model.spec import Reservation, Spec
from udpmon.network.model import Mesh, Station
from udpmon.network.restrictions import first_misfit, restricted
from udpmon.site.launch import fields, listed
from udpmon.site.launch.fields import Fault
from udpmon.views.sentences import sentence

BASIC = ("source", "dest", "mode", "measurement")
_OTHERS = "other-sources"
_SIZES = ("mode", "other-source-modes", "packet-size", "packet-sizes")
_TRAFFIC = (*_SIZES, "bandwidth", "spacing", "spacings", "parallel")


class Faulty(InputError):
    """Everything that is wrong with a form."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__("; ".join(fault.text for fault in faults))
        self.faults = faults


class _Ends(NamedTuple):
    source: Station
    dest: Station
    others: list[Station]


def choices(sent: MultiDict[str, str]) -> MultiDict[str, str]:
    """What was chosen or typed in either form, and nothing else that a request holds."""
    known = {"source", "dest", _OTHERS, *(field.name for field in fields.options())}
    given = ((name, value.strip()) for name, value in sent.items(multi=True) if name in known)
    return MultiDict([(name, value) for name, value in given if value])


def of_basic(form: MultiDict[str, str], mesh: Mesh) -> MultiDict[str, str]:
    """The basic form carries the advanced form's choices, but does not use them."""
    used = MultiDict({name: form[name] for name in BASIC if name in form})
    if used.get("measurement", "stream") == "stream":
        used.pop("measurement", None)
        used["duration"] = f"{mesh.settings.duration_s}s"
    return used


def spec_from(form: MultiDict[str, str], mesh: Mesh, here: Station | None) -> Spec:
    """The checked spec, or Faulty. ``here`` is the station that must lead a local test."""
    ends, faults = _ends(form, mesh, here)
    typed = {name: form[name] for name in form if name not in ("source", "dest")}

    def spec_of(some: Mapping[str, str]) -> Spec:
        raw = {**mesh.settings.options, **cli_to_spec(fields.as_words(some))}
        if ends:
            raw = _between(raw, ends, mesh, here, with_others=_OTHERS in some)
        else:  # The other fields can be checked all the same.
            others = [f"{number}.invalid" for number in range(len(form.getlist(_OTHERS)))]
            raw.update({"dest": "dest.invalid", **({_OTHERS: others} if _OTHERS in some else {})})
        return load({**raw, "schema": schema_needed(raw)})

    sound, mistyped = fields.sift(typed, spec_of)
    faults += mistyped
    # Without a field that sets the traffic, the default would be judged in its place.
    judged = all(name in sound for name in (*_TRAFFIC, "measurement") if name in typed)
    if judged and all(fault.fields for fault in mistyped):
        faults += _typed_misfits(spec_of(sound))
    if faults:
        raise Faulty(faults)
    return _within_list(spec_of(typed), mesh, typed)


def _between(raw: Json, ends: _Ends, mesh: Mesh, here: Station | None, with_others: bool) -> Json:
    source, dest, others = ends.source, ends.dest, ends.others if with_others else []
    raw = dict(raw)
    if here and here != source:
        source, dest = dest, source
        if not raw.pop("reverse", False) and not raw.get("bidirectional"):
            raw["reverse"] = True
    raw.update(source=source.address, dest=dest.address)
    if others:
        raw[_OTHERS] = [station.address for station in others]
    if not here:
        raw["source-node"] = source.node
    # In a list of pScheduler nodes, a host's port is not that of `udpmon serve`.
    if not here or mesh.settings.via == "serve":
        raw["dest-node"] = dest.node
        if others:
            raw["other-source-nodes"] = [station.node for station in others]
    sender = dest if raw.get("reverse") else source
    if "mode" in raw and sender.code and not others:
        raw.setdefault("station", sender.code)
    return raw


def _typed_misfits(spec: Spec) -> Iterator[Fault]:
    """The hosts would send nothing, and the path's cell would show that as its failure."""
    typed = spec.reservation
    for name, limit in (
        ("reservation-capacity", Reservation(capacity=typed.capacity, vlan=typed.vlan)),
        ("reservation-mtu", Reservation(mtu=typed.mtu)),
    ):
        misfit = plan.build(replace(spec, reservation=limit)).misfit()
        if misfit:
            text = sentence(misfit).partition(", but ")[0]
            given = f"{limit.mtu} bytes" if limit.mtu else format_rate(limit.capacity or 0)
            hint = "" if limit.mtu else " Rates are in bit/s, so 10 Gbit/s is 10G."
            yield Fault(f"{text}, but this says {given}.{hint}", (name,))


def _within_list(asked: Spec, mesh: Mesh, typed: Mapping[str, str]) -> Spec:
    try:
        paths = listed.paths(asked, mesh)
        spec = load(restricted(asked.raw, [path.sender for path in paths], paths[0].receiver))
    except InputError as error:
        blamed = tuple(name for name in (_OTHERS, "reservation-windows") if name in typed)
        if str(error).startswith(f"{_OTHERS}: "):
            raise Faulty([Fault(str(error).partition(": ")[2], (_OTHERS,))]) from None
        raise Faulty([Fault(str(error), blamed)]) from None
    misfit = first_misfit(spec, paths)
    if misfit:
        raise Faulty([Fault(misfit, tuple(name for name in _TRAFFIC if name in typed))])
    vlan = spec.reservation.vlan
    if asked.reservation.vlan not in (None, vlan):
        text = f"the station list has VLAN {vlan} for this path; leave this empty"
        raise Faulty([Fault(text, ("reservation-vlan",))])
    return spec


def _ends(
    form: MultiDict[str, str], mesh: Mesh, here: Station | None
) -> tuple[_Ends | None, list[Fault]]:
    by_id = {station.id: station for station in mesh.stations}
    chosen = {end: [form.get(end, "")] for end in ("source", "dest")}
    chosen[_OTHERS] = list(dict.fromkeys(form.getlist(_OTHERS)))
    unknown = tuple(name for name, keys in chosen.items() if not by_id.keys() >= set(keys))
    if unknown:
        return None, [Fault("choose from the list of stations", unknown)]
    source, dest, *others = (by_id[key] for keys in chosen.values() for key in keys)
    faults = [
        Fault(f"{station.name} is one of the two ends already; untick it", (_OTHERS,))
        for station in others
        if station in (source, dest)
    ]
    if source == dest:
        faults.append(Fault("choose two different stations", ("source", "dest")))
    elif here and here not in (source, dest):
        text = f"this site runs tests from {here.name}; make it one of the two ends"
        faults.append(Fault(text, ("source", "dest")))
    return None if faults else _Ends(source, dest, others), faults
