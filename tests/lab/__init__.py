"""A lab that knows the truth: networks in namespaces, with faults of a known kind, place and size.

    with lab.network(routers=2) as net, lab.serving(net, folder) as udpmon:
        loss = net.plant(lab.RandomLoss(0.01, link=1))
        result = udpmon.run("--duration", "2s")
        assert result["packets"]["lost"] == loss.count()

It needs root, and the programs `ip`, `tc` and `nft`. docs/develop/testing.md describes it.
"""

from lab.busy import busy_loops
from lab.delay import Delay
from lab.faults import (
    Answers,
    BitErrors,
    Damage,
    DeadCircuit,
    Drop,
    Duplication,
    FlowLoss,
    LossRuns,
    Masquerade,
    Mtu,
    Outage,
    Policer,
    PortLoss,
    PortShaper,
    RandomLoss,
    Shaper,
)
from lab.namespace import LabError, missing_programs
from lab.product import serving
from lab.topology import network

__all__ = [
    "Answers",
    "BitErrors",
    "Damage",
    "DeadCircuit",
    "Delay",
    "Drop",
    "Duplication",
    "FlowLoss",
    "LabError",
    "LossRuns",
    "Masquerade",
    "Mtu",
    "Outage",
    "Policer",
    "PortLoss",
    "PortShaper",
    "RandomLoss",
    "Shaper",
    "busy_loops",
    "missing_programs",
    "network",
    "serving",
]
