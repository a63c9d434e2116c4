"""The two forms that start a test, and the page that follows one."""

from __future__ import annotations

import time

import flask
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from udpmon.base.errors import InputError
from udpmon.model.series import series
from udpmon.network.model import Mesh
from udpmon.site import state
from udpmon.site.access import TooOften
from udpmon.site.launch import forms
from udpmon.site.launch.job import Job
from udpmon.site.launch.jobs import Jobs
from udpmon.site.views import account
from udpmon.site.views.wording import run_url

pages = flask.Blueprint("start", __name__)

_READ_ONLY = (
    "This site is read-only. A 'tests' section in its configuration lets users start tests."
)
_RECENT_JOBS = 10


@pages.before_request
def require_login() -> Response | None:
    _jobs()
    if account.user():
        return None
    return flask.redirect(flask.url_for("account.login", next=flask.request.full_path), 303)


@pages.route("/test", methods=["GET", "POST"])
def basic() -> ResponseReturnValue:
    return _form("basic.html")


@pages.route("/test/advanced", methods=["GET", "POST"])
def advanced() -> ResponseReturnValue:
    return _form("advanced.html")


@pages.route("/tests/<job_id>", methods=["GET", "POST"])
def progress(job_id: str) -> ResponseReturnValue:
    """The page that follows a test. A POST stops the test.

    Any user may stop it, since it could be in the way of their observation.
    """
    job = _jobs().get(job_id) or flask.abort(404, "The site no longer remembers this test.")
    if flask.request.method == "POST":
        job.stop.set()
        return _to_progress(job)
    if job.result:
        return flask.redirect(run_url(job.result), 303)
    return flask.render_template(
        "progress.html",
        job=job,
        ended=job.error is not None,  # read once: it may change while the page is made
        series=series(job.spec),
        share=job.share_done(time.time()),
    )


def _form(template: str) -> ResponseReturnValue:
    site, directory, request = state.current(), state.directory(), flask.request
    mesh = directory.mesh or flask.abort(403, _READ_ONLY)
    problem, status, headers = None, 200, {}
    if request.method == "POST":
        try:
            return _to_progress(_start(mesh))
        except InputError as error:
            problem, status = str(error), 400
        except TooOften as error:
            problem, status, headers = str(error), 429, {"Retry-After": str(error.wait_s)}
    page = flask.render_template(
        template,
        mesh=mesh,
        modes=list(dict.fromkeys(grid.mode for grid in mesh.grids)),
        here=site.local_station(directory),
        groups=forms.field_groups(),
        given=request.form if request.method == "POST" else request.args,
        problem=problem,
        jobs=_jobs().recent()[:_RECENT_JOBS],
    )
    return page, status, headers


def _start(mesh: Mesh) -> Job:
    directory = state.directory()
    if directory.fault:  # the new list may hold an observation that the old one lacks
        raise InputError("no test can start until the station list is mended")
    spec = forms.spec_from(flask.request.form, mesh, state.current().local_station(directory))
    return _jobs().start(spec, account.user() or "")


def _to_progress(job: Job) -> Response:
    return flask.redirect(flask.url_for("start.progress", job_id=job.id), 303)


def _jobs() -> Jobs:
    return state.current().jobs or flask.abort(403, _READ_ONLY)
