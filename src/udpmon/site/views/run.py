"""One run: its page, its plots, its report as a file, and its result."""

from __future__ import annotations

import re
import time
from contextlib import suppress

import flask

from udpmon.archive import ArchiveError, Query
from udpmon.base import jsonio
from udpmon.base.jsonio import Json
from udpmon.site import grids, neighbours, state
from udpmon.site.views.wording import run_url
from udpmon.views import names
from udpmon.views.check.judge import judge
from udpmon.views.report import canvas, document, plots
from udpmon.views.report.article import article

pages = flask.Blueprint("run", __name__)

_KEEP = "private, max-age=3600"
_LONGEST_TIME_DIGITS = 12


@pages.route("/run/<run_id>")
def page(run_id: str) -> str:
    site, result = state.current(), _named(run_id)
    job = site.jobs and site.jobs.with_run(run_id)
    around = None
    with suppress(ArchiveError):  # The run may have come from a test, or have been read before.
        around = neighbours.of(site.archive, result)
    max_age_s = site.max_age_s(state.directory())
    as_latest = judge(result, time.time(), max_age_s) if around and not around.next else None
    fresh = as_latest and as_latest.label != "stale"
    return flask.render_template(
        "run_page.html",
        run=article(result),
        around=around,
        as_latest=as_latest,
        reload_s=as_latest and fresh and grids.reload_s([as_latest], max_age_s, max_age_s + 1),
        archive_error=job and job.archive_error,
        plot_url=_plot_url,
    )


@pages.route("/run/<run_id>/plot/<name>.<any(svg, png):file_format>")
def plot(run_id: str, name: str, file_format: str) -> flask.Response:
    result = _named(run_id)
    found = plots.suitable(result).get(name) or flask.abort(404, "This run has no such plot.")
    image = found.image(result, file_format, alone="inline" not in flask.request.args)
    headers = {
        "Cache-Control": _KEEP,
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    }
    return flask.Response(image, headers=headers, mimetype=canvas.FORMATS[file_format])


@pages.route("/run/<run_id>/report.html")
def report(run_id: str) -> flask.Response:
    result = _named(run_id)
    return _file(document.render([result]), result, "html", "text/html")


@pages.route("/run/<run_id>/result.json")
def raw(run_id: str) -> flask.Response:
    result = _result(run_id)
    return _file(jsonio.dumps(result, indent=2) + "\n", result, "json", "application/json")


def _plot_url(result: Json, plot: plots.Plot, file_format: str | None = None) -> str:
    inline = None if file_format else 1
    return run_url(
        result, "run.plot", name=plot.name, file_format=file_format or "svg", inline=inline
    )


def _named(run_id: str) -> Json:
    return names.shown(_result(run_id), state.directory().labels)


def _result(run_id: str) -> Json:
    asked = flask.request.args
    hint = Query(asked.get("sender") or None, asked.get("receiver") or None)
    if re.fullmatch(f"[0-9]{{1,{_LONGEST_TIME_DIGITS}}}", asked.get("at", "")):
        hint = hint._replace(since=int(asked["at"]), until=int(asked["at"]) + 1)
    try:
        return state.current().result(run_id, hint)
    except LookupError:
        flask.abort(404, "The archive has no run with this id.")


def _file(content: str, result: Json, suffix: str, mimetype: str) -> flask.Response:
    ends = (state.directory().name(result[end]) for end in ("sender", "receiver"))
    words = ("udpmon", *ends, result["start"][:19].replace(":", ""))
    name = re.sub(r"[^A-Za-z0-9._-]", "-", "_".join(words))
    headers = {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
    return flask.Response(content, headers=headers, mimetype=mimetype)
