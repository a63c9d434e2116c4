"""The two forms that start a test, and the page that follows one."""

from __future__ import annotations

import time
from functools import partial
from typing import Any, Sequence
from urllib.parse import urlencode

import flask
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response

from udpmon.base.formatting import format_time
from udpmon.model.series import series
from udpmon.network.model import Mesh, Station
from udpmon.site import state
from udpmon.site.access import TooOften
from udpmon.site.directory import Watcher
from udpmon.site.launch import fields, forms, listed
from udpmon.site.launch.fields import Fault
from udpmon.site.launch.job import Form, Job
from udpmon.site.launch.jobs import Jobs
from udpmon.site.views import account
from udpmon.site.views.wording import run_url, sentence

pages = flask.Blueprint("start", __name__)

_READ_ONLY = (
    "This site is read-only. A 'tests' section in its configuration lets users start tests."
)
_BASIC, _ADVANCED = "start.basic", "start.advanced"
_RECENT_JOBS = 10
# The page that follows a test has a script, so that it can change without taking the focus away.
_PROGRESS_POLICY = (
    "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@pages.before_request
def require_login() -> Response | None:
    """After the login, the user comes back to the form as it was filled."""
    _jobs()
    if account.user():
        return None
    request = flask.request
    lapsed = "lapsed" if request.method == "POST" else None
    query = _query(forms.choices(request.form or request.args), login=lapsed)
    return flask.redirect(
        flask.url_for("account.login", next=request.path + query, login=lapsed), 303
    )


@pages.route("/test", methods=["GET", "POST"])
def basic() -> ResponseReturnValue:
    return _form(_BASIC)


@pages.route("/test/advanced", methods=["GET", "POST"])
def advanced() -> ResponseReturnValue:
    return _form(_ADVANCED)


@pages.route("/tests/<job_id>", methods=["GET", "POST"])
def progress(job_id: str) -> ResponseReturnValue:
    """The page that follows a test. A POST stops the test.

    Any user may stop it, since it could be in the way of their observation.
    """
    job = _jobs().get(job_id) or flask.abort(404, "The site no longer remembers this test.")
    expired = flask.request.method == "POST" and account.form_expired()
    if flask.request.method == "POST" and not expired:
        who = f"The test was stopped by {account.user()} at {format_time(time.time())}."
        job.stop(who, "The test was stopped from the web site.")
        return _to_progress(job)
    result = job.result  # read once: it may change while the page is made
    if job.error is not None:
        return _to_form(job.form.endpoint, job.form.choices, after=job.id)
    if result and not job.stopped:
        return flask.redirect(run_url(result), 303)
    page = flask.render_template(
        "progress.html",
        job=job,
        result=result,
        series=series(job.spec),
        has_cell=listed.cell(job.spec, job.mesh) is not None,
        share=job.share_done(time.time()),
        again=flask.url_for(job.form.endpoint) + _query(job.form.choices),
        expired=expired or "login" in flask.request.args,
    )
    return page, 403 if expired else 200, {"Content-Security-Policy": _PROGRESS_POLICY}


def _form(endpoint: str) -> ResponseReturnValue:
    request = flask.request
    if request.method != "POST":
        ended = _jobs().get(request.args.get("after", ""))
        given = forms.choices(request.args)
        return _page(endpoint, given, ended=ended, expired="login" in request.args)
    form = Form(endpoint, forms.choices(request.form), request.form.get("token", ""))
    if request.form.get("show") in (_BASIC, _ADVANCED):
        return _to_form(request.form["show"], form.choices)
    if account.form_expired():
        return _page(endpoint, form.choices, expired=True), 403
    try:
        return _start(form)
    except forms.Faulty as error:
        return _page(endpoint, form.choices, error.faults), 400
    except TooOften as error:
        page = _page(endpoint, form.choices, [Fault(str(error))])
        return page, 429, {"Retry-After": str(error.wait_s)}


def _start(form: Form) -> ResponseReturnValue:
    mesh = _mesh()
    if state.directory().fault:  # the new list may hold an observation that the old one lacks
        raise forms.Faulty([Fault("no test can start until the station list is mended")])
    # Only the page sends this field. A program gets all its options, and is asked no questions.
    accepted = flask.request.form.get("accepted")
    is_basic = form.endpoint == _BASIC and accepted is not None
    used = forms.of_basic(form.choices, mesh) if is_basic else form.choices
    job = Job(forms.spec_from(used, mesh, _here()), mesh, form, account.user() or "")
    objections = listed.objections(job.spec, mesh, job.time_left(time.time()))
    if objections:
        raise forms.Faulty(objections)
    caution = listed.caution(job.spec, mesh)
    if caution and accepted not in (None, caution):
        return _page(form.endpoint, form.choices, caution=caution)
    return _to_progress(_jobs().start(job, partial(_objection, state.current().watcher)))


def _objection(watcher: Watcher, job: Job) -> str | None:
    """What the list, as it stands now, has against a test that is under way."""
    directory = watcher.current()
    if directory.fault or not directory.mesh:
        return "The station list cannot be read, and it may hold a new observation."
    start, end = job.time_left(time.time())
    found = listed.objections(job.spec, directory.mesh, (start, end)) if start < end else []
    return " ".join(sentence(fault.text) for fault in found) or None


def _page(
    endpoint: str, given: MultiDict[str, str], faults: Sequence[Fault] = (), **notices: Any
) -> str:
    mesh, here = _mesh(), _here()
    # A link may name a station as results do. Otherwise the form opens on a cell of the grid.
    words = given.get("source", ""), given.get("dest", "")
    source, dest = (mesh.station(word) or mesh.find(word) for word in words)
    usual = max(
        mesh.cells(),
        key=lambda cell: (
            cell.path.sender == source,
            cell.path.receiver == dest,
            here in (cell.path.sender, cell.path.receiver),
        ),
    )
    return flask.render_template(
        "basic.html" if endpoint == _BASIC else "advanced.html",
        mesh=mesh,
        modes=list(dict.fromkeys(grid.mode for grid in mesh.grids)),
        here=here,
        ends={"source": source or usual.path.sender, "dest": dest or usual.path.receiver},
        usual_mode=usual.mode,
        groups=fields.groups(),
        basic_fields=forms.BASIC,
        given=given,
        faults=faults,
        jobs=_jobs().recent()[:_RECENT_JOBS],
        **notices,
    )


def _query(choices: MultiDict[str, str], **more: str | None) -> str:
    pairs = [*choices.items(multi=True), *(pair for pair in more.items() if pair[1])]
    return "?" + urlencode(pairs) if pairs else ""


def _to_form(endpoint: str, choices: MultiDict[str, str], **more: str) -> Response:
    return flask.redirect(flask.url_for(endpoint) + _query(choices, **more), 303)


def _to_progress(job: Job) -> Response:
    return flask.redirect(flask.url_for("start.progress", job_id=job.id), 303)


def _mesh() -> Mesh:
    return state.directory().mesh or flask.abort(403, _READ_ONLY)


def _here() -> Station | None:
    return state.current().local_station(state.directory())


def _jobs() -> Jobs:
    return state.current().jobs or flask.abort(403, _READ_ONLY)
