"""What every page of one site shares."""

from __future__ import annotations

import time
from functools import lru_cache, partial

import flask

from udpmon.archive import Query, default_location, open_archive
from udpmon.archive.conform import conform
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.network.model import Station
from udpmon.site import grids
from udpmon.site.access import Logins
from udpmon.site.config import Config, Testing
from udpmon.site.directory import Directory, Watcher
from udpmon.site.exports import Exports
from udpmon.site.launch import local, pscheduler
from udpmon.site.launch.jobs import Jobs

DEFAULT_MAX_AGE_S = 3 * 3600
_ARCHIVE_TIMEOUT_S = 10
_TASKS_AT_ONCE = 8


class Site:
    def __init__(self, config: Config) -> None:
        self.config = config
        location = config.archive or default_location()
        self.archive = open_archive(location, timeout_s=_ARCHIVE_TIMEOUT_S)
        self.exports = Exports()
        self.watcher = Watcher(config.stations)
        self.logins: Logins | None = None
        self.jobs: Jobs | None = None
        # A run never changes, and its page asks for it again with each plot.
        self._stored = lru_cache(maxsize=16)(self._fetch)
        if config.testing:
            self._allow(config.testing)

    def max_age_s(self, directory: Directory) -> float:
        usual = directory.mesh.max_age_s if directory.mesh else DEFAULT_MAX_AGE_S
        return self.config.max_age_s or usual

    def board(self, directory: Directory) -> grids.Board:
        return grids.board(self.archive, directory.mesh, time.time(), self.max_age_s(directory))

    def local_station(self, directory: Directory) -> Station | None:
        """The station that this host is, if tests are run here and not by pScheduler."""
        name = self.config.testing and self.config.testing.local_station
        station = directory.find(name) if name else None
        if name and not station:
            raise InputError(f"tests.station: the station list has no {name!a}")
        return station

    def result(self, run_id: str, hint: Query) -> Json:
        """The whole result of a run. It raises LookupError if there is no such run."""
        job = self.jobs and self.jobs.with_run(run_id)
        return job.result if job and job.result else self._stored(run_id, hint)

    def close(self) -> None:
        if self.jobs:
            self.jobs.stop_all()
        self.archive.close()

    def _fetch(self, run_id: str, hint: Query) -> Json:
        result = self.archive.get(run_id, hint)
        if result is None:
            raise LookupError(run_id)
        return conform(result)  # others write to a shared archive too

    def _allow(self, testing: Testing) -> None:
        if not self.config.stations:
            raise InputError("tests can only name stations in the list; give 'stations' too")
        self.logins = Logins(testing.users)
        if self.local_station(self.watcher.current()):
            self.jobs = Jobs(local.run, self.archive, testing.per_hour, at_once=1)
        else:
            runner = partial(pscheduler.run, verify_tls=testing.verify_tls)
            self.jobs = Jobs(runner, self.archive, testing.per_hour, _TASKS_AT_ONCE)


def current() -> Site:
    """The site that is answering this request."""
    site: Site = flask.current_app.extensions["udpmon"]
    return site


def directory() -> Directory:
    """The station list, as it stood when this request first asked."""
    if "directory" not in flask.g:
        flask.g.directory = current().watcher.current()
    found: Directory = flask.g.directory
    return found
