"""Every path's state, for Prometheus."""

from __future__ import annotations

import time

import flask

from udpmon.alerts import prometheus, standing
from udpmon.site import state

pages = flask.Blueprint("metrics", __name__)


@pages.route("/metrics")
def metrics() -> flask.Response:
    """It answers 200 even if the archive cannot be read, so that Prometheus learns of that."""
    site, directory = state.current(), state.directory()
    survey = standing.survey(site.archive, directory.mesh, time.time(), site.max_age_s(directory))
    return flask.Response(prometheus.text(survey), content_type=prometheus.CONTENT_TYPE)
