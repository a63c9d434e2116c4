"""What a site policy judges."""

from typing import NamedTuple


class Demand(NamedTuple):
    """What one run asks of one host."""

    wire_rate: float  # bit/s at the peak, over all of the host's flows
    seconds: float
    flows: int
    port: int
    disk: bool = False
