"""The options, commands and result keys that these pages name do exist."""

import re
import shlex

import pytest

from support.live import ROOT
from udpmon.archive.conform import resolve, result_schema
from udpmon.cli import command_parser
from udpmon.model.load import load
from udpmon.model.options import spec_from_args

PAGES = {
    name: next(ROOT.glob(f"docs/*/{name}.md")).read_text()
    for name in ("from-udpmon", "send-and-recv")
}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def options_of(*commands):
    return options_in(" ".join(command_parser(name).format_usage() for name in commands))


def test_the_page_of_send_and_recv_names_each_of_their_options_and_no_other():
    assert options_in(PAGES["send-and-recv"]) | {"--dest"} == options_of("send", "recv") | {
        *("--dest", "--source", "--bandwidth", "--duration", "--interval")  # Usage shows -d, ...
    }


def test_the_page_of_watch_names_each_of_its_options_and_no_other():
    page = (ROOT / "docs/reference/watch.md").read_text().partition("## Speed")[0]
    assert options_in(page) == options_of("watch") | {"--source", "--duration", "--interval"}


def test_the_originals_flags_lead_to_options_of_ours():
    known = " ".join(command_parser(n).format_help() for n in ("run", "send", "recv", "serve"))
    assert options_in(PAGES["from-udpmon"]) - options_in(known) == {"--version"}


@pytest.mark.parametrize(
    "command", re.findall(r"`udpmon ((?:run|send) -d far[^`]*)`", PAGES["from-udpmon"])
)
def test_the_examples_are_valid(command):
    name, *words = shlex.split(command)
    assert load(spec_from_args(command_parser(name).parse_args(words))).dest == "far"


def test_the_originals_columns_lead_to_keys_of_ours():
    rows = PAGES["from-udpmon"].partition("## Columns")[2].partition("## Why")[0].splitlines()
    keys = re.findall(r"`([a-z][^`]*)`", " ".join(row.split("|")[3] for row in rows if "|" in row))
    assert len(keys) > 30
    for key in keys:
        node = result_schema()
        for step in key.split("."):
            node = resolve(resolve(node).get("items", node))["properties"][step]
