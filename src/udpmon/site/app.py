"""The WSGI application: its templates, its headers, its error pages and its prefix."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterable
from urllib.parse import urlsplit

import flask
import jinja2
from werkzeug.exceptions import HTTPException

from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.hosts import as_address
from udpmon.site import state
from udpmon.site.views import account, listing, metrics, overview, pair, run, start, wording
from udpmon.views.report import STYLE_SHEET, article

_LARGEST_FORM_BYTES = 64 * 1024
_POLICY = (
    "default-src 'none'; img-src 'self'; style-src 'self'; form-action 'self'; base-uri 'none'"
)


class _Response(flask.Response):
    # Behind a proxy only the browser knows the host, so redirects stay relative.
    autocorrect_location_header = False


class _App(flask.Flask):
    response_class = _Response

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        """Serve under the prefix, whether or not the proxy has taken it off."""
        prefix, path = self.extensions["udpmon"].config.prefix, environ.get("PATH_INFO", "")
        if path == prefix or path.startswith(prefix + "/"):
            path = path[len(prefix) :]
        environ.update(SCRIPT_NAME=prefix, PATH_INFO=path or "/")
        return super().__call__(environ, start_response)


def create_app(site: state.Site) -> flask.Flask:
    app = _App(__name__)
    app.extensions["udpmon"] = site
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_FORM_BYTES
    app.url_map.merge_slashes = False
    folders = (Path(__file__).with_name("templates"), article.TEMPLATES)
    app.jinja_env.loader = jinja2.FileSystemLoader(folders)
    article.add_template_helpers(app.jinja_env)
    wording.add_template_helpers(app.jinja_env)
    app.before_request(_check_host)
    app.before_request(_begin_page)
    app.teardown_request(_end_page)
    app.after_request(_add_headers)
    app.context_processor(account.context)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(UdpmonError, _own_error)
    app.add_url_rule("/static/report.css", "style", lambda: flask.send_file(STYLE_SHEET))
    for module in (overview, pair, run, listing, account, start, metrics):
        app.register_blueprint(module.pages)
    return app


def _check_host() -> flask.Response | None:
    """Refuse a request for an unknown host name.

    Another site could point its own name at 127.0.0.1, and so read a private site.
    """
    config = state.current().config
    try:
        name = urlsplit("//" + flask.request.host).hostname or ""
    except ValueError:
        name = ""
    known = ("localhost", urlsplit(config.url or "").hostname)
    if not config.private or name in known or as_address(name):
        return None
    advice = "This site does not go by that name. Set 'url' in its configuration.\n"
    return flask.Response(advice, 400, mimetype="text/plain")


def _begin_page() -> None:
    if flask.request.endpoint != "listing.download":
        flask.g.holds_up_exports = True
        state.current().exports.page_begins()


def _end_page(_: BaseException | None) -> None:
    if flask.g.pop("holds_up_exports", False):
        state.current().exports.page_ends()


def _add_headers(response: flask.Response) -> flask.Response:
    # MaDDash shows a pair in a frame, so only pages with a button refuse to be framed.
    acts = flask.request.blueprint in (account.pages.name, start.pages.name)
    policy = _POLICY + ("; frame-ancestors 'none'" if acts else "")
    response.headers.setdefault("Content-Security-Policy", policy)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def _http_error(error: HTTPException) -> tuple[str, int]:
    page = flask.render_template("error.html", heading=error.name, message=error.description)
    return page, error.code or 500


def _own_error(error: UdpmonError) -> tuple[str, int]:
    mistaken = isinstance(error, InputError)
    heading = "That cannot be shown" if mistaken else "The archive cannot be read"
    page = flask.render_template("error.html", heading=heading, message=str(error))
    return page, 400 if mistaken else 503
