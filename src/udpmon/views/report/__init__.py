"""Runs as plots, and as one HTML file. The web site shows the same article for each run."""

from pathlib import Path

STYLE_SHEET = Path(__file__).with_name("report.css")
