"""Run a test as a task of the source's pScheduler, if the station list's hosts have one."""

from __future__ import annotations

from udpmon.base.jsonio import Json
from udpmon.perfsonar import task
from udpmon.site.launch import local
from udpmon.site.launch.job import Job

_WHERE_TO_TRUST = "as tests.verify-tls in the site's configuration"


def run(job: Job, verify_tls: bool | str) -> Json:
    if job.mesh.settings.via == "serve":
        return local.direct(job)

    def show(status: task.Status) -> None:
        job.status, job.window, job.task_url = status

    trust = task.Trust(verify_tls, _WHERE_TO_TRUST)
    return task.run(job.spec, trust, lambda: bool(job.stopped), show)
