"""What each host must allow: its site policy, and its part of pScheduler's limits."""

from __future__ import annotations

import math
import re

from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.network import specs
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh.tasks import key
from udpmon.perfsonar.mesh.workload import Workload

_LOOKUP_TIMEOUT = "PT2S"
# The keys that the script deletes can hold a stream back, but never add to it.
_SCRIPT = [
    'if .test.type != "udpmon" then "not a udpmon test" else',
    "  .test.spec as $spec",
    "  | ($spec | del(.schema, .source, .dest, .mode, .station, .quiet, .reservation,",
    '                 .["source-node"], .["dest-node"])) as $rest',
    '  | if $rest == $common and any(($modes["\\($spec.source) \\($spec.dest)"] // [])[];',
    "                                . == $spec.mode)",
    '    then true else "not one of the tests of this mesh" end',
    "end",
]


def policy(load: Workload) -> Json:
    demands = load.demands
    return {
        "schema": 1,
        "trusted": [peer.address for peer in load.peers.values()],
        "max-bandwidth": f"{math.ceil(load.peak_wire_rate / 1e6)}M",
        "max-duration": iso_duration(math.ceil(max(demand.seconds for demand in demands))),
        "max-flows": max(demand.flows for demand in demands),
        "ports": sorted({demand.port for demand in demands}),
    }


def limits(mesh: Mesh, load: Workload) -> Json:
    """Entries for the four lists of limits.conf. They admit this host's own tests, from those
    that submit them; any other request falls through to the site's next application."""
    name = key(mesh, "udpmon")
    title = f"the mesh {mesh.settings.name}"
    modes: dict[str, list[str]] = {}
    for cell in load.cells:
        modes.setdefault("{} {}".format(*cell.key), []).append(cell.mode)
    common = {k: v for k, v in specs.common(mesh.settings, "").items() if k != "mode"}
    identifiers = [
        {"name": f"{name}_{kind}", "description": f"Senders of {title}", "type": kind, "data": data}
        for kind, data in _requesters(load).items()
    ]
    members = [identifier["name"] for identifier in identifiers]
    script = {"script": _SCRIPT, "args": {"common": common, "modes": modes}}
    return {
        "identifiers": identifiers,
        "classifiers": [
            {"name": name, "description": f"Senders of {title}", "identifiers": members}
        ],
        "limits": [
            {"name": name, "description": f"Tests of {title}", "type": "jq", "data": script}
        ],
        "applications": [
            {
                "description": f"The senders of {title} may run its tests",
                "classifier": name,
                "apply": [{"require": "all", "limits": [name]}],
            }
        ],
    }


def _requesters(load: Workload) -> dict[str, Json]:
    """The hosts that submit tasks here.

    A sender's agent submits to its own host, which then submits to the receiver.
    """
    senders = (cell.path.sender for cell in load.cells)
    hosts = list(dict.fromkeys(s.host for s in senders if s is not load.station))
    addresses = [address for address in map(as_address, hosts) if address]
    names = "|".join(re.escape(host) for host in hosts if not as_address(host))
    found: dict[str, Json] = {"localif": {}} if load.sends else {}
    if addresses:
        found["ip-cidr-list"] = {"cidrs": [f"{a}/{a.max_prefixlen}" for a in addresses]}
    if names:
        # pScheduler also checks that the name leads back to the address.
        match = {"style": "regex", "match": f"(?i)^({names})$"}
        found["ip-reverse-dns"] = {"match": match, "timeout": _LOOKUP_TIMEOUT}
    return found
