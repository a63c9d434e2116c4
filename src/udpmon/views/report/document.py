"""One HTML file that holds runs, their plots and its style, and loads nothing."""

from __future__ import annotations

import base64
from typing import Sequence

import jinja2
from markupsafe import Markup

from udpmon.base.jsonio import Json
from udpmon.views.report import STYLE_SHEET
from udpmon.views.report.article import TEMPLATES, add_template_helpers, article
from udpmon.views.report.plots import Plot


def render(results: Sequence[Json]) -> str:
    """The report of one or more valid results."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    add_template_helpers(environment)
    return environment.get_template("document.html").render(
        articles=[article(result) for result in results],
        style=Markup(STYLE_SHEET.read_text(encoding="utf-8")),
        embedded=_data_address,
    )


def _data_address(result: Json, plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(plot.image(result, "svg")).decode()
