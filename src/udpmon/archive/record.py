"""The failure that stands for a pScheduler run which left no result of ours.

Without it, a grid would go on showing the run before.
"""

from __future__ import annotations

from typing import Any

from udpmon.archive.errors import RunRefused
from udpmon.base import jsonio
from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_host, canonical_node
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import parse_time
from udpmon.model.load import load
from udpmon.model.series import series
from udpmon.model.state import State

_LONGEST_ERROR = 2000


def failure_from(record: Json, error: Any = None) -> Json:
    """A failed result from pScheduler's record; the same record always gives the same one."""
    error = error or lookup(record, "result.error") or "pScheduler has no result for this run"
    error = str(error).strip()[:_LONGEST_ERROR]
    try:
        spec = load(record["test"]["spec"], stored=True)
        ends = (spec.source or _lead(record), spec.dest)
        run_id, start = str(record["id"]), jsonio.utc(parse_time(record["schedule"]["start"]))
    except (InputError, LookupError, TypeError, AttributeError) as fault:
        raise RunRefused(
            f"the record holds neither a udpmon result nor a spec, id and start ({fault}); "
            "the vlbi archiver takes no transform that reshapes it"
        ) from None
    sender, receiver = reversed(ends) if spec.reverse else ends
    reason = f"The run gave no result: {error.rstrip('.')}. See pScheduler's log on {ends[0]}."
    state = State.INCONCLUSIVE
    return {
        "schema": 1,
        "succeeded": False,
        "error": error,
        "id": run_id,
        "start": start,
        "sender": sender,
        "receiver": receiver,
        "series": series(spec),
        "measurement": spec.measurement,
        "spec": {"json": spec.raw},
        "verdict": {"state": state.word, "code": state.value, "reasons": [reason]},
    }


def _lead(record: Json) -> str:
    """The first participant's host, without its port."""
    node = canonical_node(record["participants"][0])
    return canonical_host(node if node.endswith("]") else node.rpartition(":")[0] or node)
