"""One participant's run, from pScheduler's request to its result."""

from __future__ import annotations

import threading
from typing import Any

from udpmon.base import records
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.base.times import parse_time
from udpmon.base.units import parse_duration
from udpmon.model.observation import Observation
from udpmon.model.spec import Spec
from udpmon.perfsonar import cancel, sdk, shares
from udpmon.run import client, supervisor
from udpmon.run.job import Job
from udpmon.safety import policy


def run(spec: Spec, request: Json) -> Json:
    start, deadline = _slot(request.get("schedule"))
    stop = cancel.watch(request.get("task-uuid"))
    site_policy = policy.load().resolved()
    log = sdk.log()
    log.debug("Participant %s of task %s", request.get("participant"), request.get("task-uuid"))
    clock: list[bool | None] = []
    if spec.one_way_delay:
        threading.Thread(target=lambda: clock.append(sdk.clock_synchronized()), daemon=True).start()

    if spec.single_ended:
        ends = client.run(spec, policy=site_policy, start=start, deadline=deadline, stop=stop)
        own = ends[0] or Observation()
    else:
        job = Job(
            spec=spec,
            participant=_participant(spec, request.get("participant")),
            token=shares.token(request.get("participant-data")),
            start=start,
            deadline=deadline,
            policy=site_policy,
            stop=stop,
            peers=shares.peers(spec, request.get("participant-data")),
        )
        own = supervisor.run(job)

    if own.error:
        log.warning("Task %s: %s", request.get("task-uuid"), own.error)
    own.clock_synchronized = clock[0] if clock else None
    if spec.single_ended:
        return {"succeeded": True, "participants": [each and records.write(each) for each in ends]}
    return records.write(own)


def _slot(schedule: Any) -> tuple[float, float]:
    if not isinstance(schedule, dict) or not {"start", "duration"} <= schedule.keys():
        raise InputError("the request has no schedule with a start and a duration")
    start = parse_time(str(schedule["start"]))
    return start, start + float(parse_duration(str(schedule["duration"])))


def _participant(spec: Spec, number: Any) -> int:
    if number not in range(2 + len(spec.other_sources)):
        raise InputError(f"this spec has no participant {number!a}")
    return int(number)
