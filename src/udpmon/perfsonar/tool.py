"""The methods of the ``udpmon`` tool. Each imports only what it uses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence

from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import Json
from udpmon.perfsonar.method import Method, enumeration, read_object

if TYPE_CHECKING:
    from udpmon.model.spec import Spec


def _spec(test: Any) -> Spec:
    """From {"type", "spec"}, or from the bare spec that pScheduler gave before 5.1."""
    from udpmon.model.load import load
    from udpmon.model.spec import PSCHEDULER_PORT, SERVE_PORT

    if not isinstance(test, dict):
        raise InputError("the input has no test")
    if test.get("type", "udpmon") != "udpmon":
        raise InputError(f"this tool runs the udpmon test, not {test['type']!a}")
    raw = test.get("spec", test)
    single_ended = isinstance(raw, dict) and raw.get("single-ended")
    return load(raw, SERVE_PORT if single_ended else PSCHEDULER_PORT)


def _enumerate(_: Sequence[str]) -> Json:
    description = "Paced VDIF and UDP streams, with exact counts of loss and reordering"
    return enumeration("udpmon", description, {"tests": ["udpmon"], "preference": 0})


def _can_run(_: Sequence[str]) -> Json:
    from udpmon.perfsonar.admission import refusals
    from udpmon.safety import policy

    try:
        reasons = refusals(_spec(read_object()), policy.load())
    except UdpmonError as error:
        reasons = [str(error)]
    return {"can-run": False, "reasons": reasons} if reasons else {"can-run": True}


def _duration(_: Sequence[str]) -> Json:
    from udpmon.base.units import iso_duration
    from udpmon.model import plan

    return {"duration": iso_duration(plan.build(_spec(read_object())).slot_seconds)}


def _participant_data(_: Sequence[str]) -> Json:
    from udpmon.perfsonar import shares

    request = read_object()
    return shares.make(_spec(request.get("test")), request.get("participant"))


def _run(_: Sequence[str]) -> Json:
    from udpmon.perfsonar import scheduled_run

    # Exiting 0 with a failure is the only way to fail whose reason reaches the user.
    try:
        request = read_object()
        return scheduled_run.run(_spec(request.get("test")), request)
    except UdpmonError as error:
        return {"succeeded": False, "error": str(error)}
    except Exception as error:
        return {"succeeded": False, "error": f"the run met an internal error: {error!r}"}


def _merged_results(_: Sequence[str]) -> Json:
    from udpmon.model.observation import read_observation
    from udpmon.views.results import merged

    request = read_object()
    spec = _spec(request.get("test"))
    results = request.get("results")
    if not isinstance(results, list):
        raise InputError("the input has no list of results")
    if spec.single_ended and results and isinstance(results[0], dict):
        results = results[0].get("participants", results)
    return merged(spec, list(map(read_observation, results)))


METHODS: dict[str, Method] = {
    "enumerate": _enumerate,
    "can-run": _can_run,
    "duration": _duration,
    "participant-data": _participant_data,
    "run": _run,
    "merged-results": _merged_results,
}
