"""VEX schedules, versions 1.5 and 2. Start with `load`."""

from udpmon.network.vex.experiment import Experiment, Scan, ScheduledStation, load
from udpmon.network.vex.setups import Setup

__all__ = ["Experiment", "Scan", "ScheduledStation", "Setup", "load"]
