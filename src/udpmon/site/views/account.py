"""Logging in and out, and the checks on every form that is sent."""

from __future__ import annotations

import logging
import re
from typing import Any

import flask
from werkzeug.wrappers import Response

from udpmon.site import state
from udpmon.site.access import Logins, TooOften

pages = flask.Blueprint("account", __name__)
log = logging.getLogger(__name__)

_COOKIE = "udpmon-ticket"
_LONGEST_NAME = 100
# Each of these asks form_expired() itself, before it acts.
_OFFERED_AGAIN = ("account.login", "start.basic", "start.advanced", "start.progress")


def context() -> dict[str, Any]:
    """What every template knows."""
    site, directory = state.current(), state.directory()
    return {
        "site_title": site.config.title or (directory.mesh and directory.mesh.settings.name),
        "directory": directory,
        "testing": site.logins is not None,
        "user": user(),
        "form_token": site.logins and site.logins.form_token(_ticket()),
    }


def user() -> str | None:
    logins = state.current().logins
    return logins.user(_ticket()) if logins else None


@pages.before_app_request
def refuse_foreign_forms() -> None:
    """A form of ours expires at a restart or a new login. Its page then offers it again."""
    request = flask.request
    if request.method == "POST" and request.url_rule is not None:
        _logins()
        from_here = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        if not from_here or (form_expired() and request.endpoint not in _OFFERED_AGAIN):
            flask.abort(403, "The form has expired, or came from another site. Open it again.")


def form_expired() -> bool:
    return not _logins().is_our_form(_ticket(), flask.request.form.get("token", ""))


@pages.route("/login", methods=["GET", "POST"])
def login() -> Response:
    logins, request = _logins(), flask.request
    if request.method != "POST":
        return _login_page(logins, None, 200)
    if form_expired():
        return _login_page(logins, "The form had expired; log in again", 403)
    name = request.form.get("name", "")[:_LONGEST_NAME]
    try:
        ticket = logins.log_in(name, request.form.get("password", ""), request.remote_addr)
    except TooOften as error:
        return _login_page(logins, str(error), 429)
    if ticket is None:
        log.warning("failed login from %s", request.remote_addr)
        return _login_page(logins, "The name or the password is wrong", 403)
    # After a login, redirect only to one of the pages that need a login.
    onward = request.args.get("next", "")
    onward = onward if re.fullmatch(r"/tests?(/\w+)?(\?[\w%&=.+~-]*)?", onward, re.A) else "/test"
    return _with_ticket(flask.redirect(request.script_root + onward, 303), ticket)


@pages.route("/logout", methods=["POST"])
def logout() -> Response:
    _logins().log_out(_ticket())
    return flask.redirect(flask.url_for("overview.grid"), 303)


def _logins() -> Logins:
    return state.current().logins or flask.abort(
        403, "This site is read-only. A 'tests' section in its configuration lets users log in."
    )


def _ticket() -> str:
    return flask.request.cookies.get(_COOKIE, "")


def _login_page(logins: Logins, problem: str | None, status: int) -> Response:
    ticket = _ticket() or logins.new_ticket()
    page = flask.render_template(
        "login.html", problem=problem, form_token=logins.form_token(ticket)
    )
    return _with_ticket(flask.make_response(page, status), ticket)


def _with_ticket(response: Response, ticket: str) -> Response:
    config = state.current().config
    response.set_cookie(
        _COOKIE,
        ticket,
        path=config.prefix or "/",
        secure=config.encrypted,
        httponly=True,
        samesite="Lax",
    )
    return response
