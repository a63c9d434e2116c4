import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from support.specs import raw_spec, valid_specs
from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.model.load import load
from udpmon.model.options import cli_to_spec, spec_to_cli

PROPERTIES = schema.read("spec")["properties"]
KEYS = {
    **{key: node for key, node in PROPERTIES.items() if key != "reservation"},
    **{f"reservation.{key}": node for key, node in PROPERTIES["reservation"]["properties"].items()},
}


def help_text():
    with pytest.raises(InputError) as caught:
        cli_to_spec(["--help"])
    return str(caught.value)


def meaning(raw):
    return replace(load(raw), raw={})


def test_no_option_is_demanded_and_no_default_is_written():
    assert cli_to_spec([]) == {"schema": 1}


def test_each_key_has_one_json_type_however_it_is_typed():
    a, b = "2027-03-16T13:00Z/1h", "2027y076d13h/PT2H"
    one = raw_spec(f"-b 1G -t 90s --spacing 10 --loss-warn 0 --quiet {a} --packet-sizes 64")
    other = raw_spec(f"-b 7 -t 60 --spacing .5 --loss-warn 1% --quiet {a},{b} --packet-sizes 1k,2k")
    assert [type(value) for value in one.values()] == [type(value) for value in other.values()]
    assert (one["bandwidth"], one["duration"], other["loss-warn"]) == (10**9, "PT90S", 0.01)


def test_a_repeated_list_option_adds_to_the_list():
    assert raw_spec("--other-sources a,b --other-sources c")["other-sources"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--bandwidth 1MB", "--bandwidth: '1MB' is not a rate"),
        ("--band 1M", "unrecognized"),
        ("--spacing nan", "not a plain number"),
        ("--parallel two", "not a whole number"),
        ("--duration", "expected one argument"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        raw_spec(options)


@settings(deadline=None, suppress_health_check=list(HealthCheck))
@given(valid_specs)
def test_a_spec_keeps_its_meaning_through_the_command_line(raw):
    assert meaning(cli_to_spec(spec_to_cli(raw))) == meaning(raw)


def test_awkward_values_keep_their_meaning_too():
    raw = {"dest": "a", "offload": False, "reverse": False, "count": 5.0, "loss-warn": 1e-07}
    raw["reservation"] = {"id": "-x y", "windows": "2026-01-31T12:00Z/1h, 1h/2027-01-01T00:00Z"}
    assert meaning(cli_to_spec(spec_to_cli(raw))) == meaning(raw)


def test_every_key_has_an_option():
    flags = set(re.findall(r"^  (?:-\w[^,]*, )?--(?:no-)?([a-z-]+)", help_text(), re.MULTILINE))
    assert flags - {"help"} == {key.replace(".", "-") for key in KEYS} - {"schema"}


def test_the_examples_in_the_help_are_valid():
    examples = re.findall(r"pscheduler task udpmon (.*)", help_text())
    assert len([load(cli_to_spec(example.split())) for example in examples]) >= 3


def test_the_reference_page_follows_the_schema():
    page = (Path(__file__).parents[2] / "docs/reference/spec.md").read_text()
    keys_section = page.partition("\n## Keys\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([a-z.-]+)` \| (.*?) \| .*? \| (.*) \|$", keys_section, re.MULTILINE)
    expected = {
        key: (" or ".join([kind] if isinstance(kind, str) else kind), node["description"])
        for key, node in KEYS.items()
        for kind in [node["type"]]
    }
    assert {key: (kind, text) for key, kind, text in rows} == expected
