"""Run a test against ``udpmon serve``.

The run is a thread of the site, so its engines and its connections end with the site, however
that ends.
"""

from __future__ import annotations

import time

from udpmon.base.jsonio import Json
from udpmon.dispatch import Dispatcher
from udpmon.run import third_party
from udpmon.site.launch.job import Job
from udpmon.views.results import merged


def run(job: Job) -> Json:
    """From this host, as ``udpmon run`` does."""
    _begin(job)
    with third_party.open_run(job.spec, job.stop_reason) as whole:
        return merged(job.spec, whole.measure())


def direct(job: Job) -> Json:
    """Between the servers of a list with ``via: serve``."""
    _begin(job)
    return Dispatcher(job.mesh.settings, job.stop_reason).run(job.spec)


def _begin(job: Job) -> None:
    job.window = (time.time(), time.time() + float(job.spec.duration) + 1)
    job.status = "Running"
