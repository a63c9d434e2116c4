"""Whole files, as people save them."""

import csv
import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from udpmon.base.errors import InputError
from udpmon.network import stations

CSV = """\
mesh,Test
period,30min
name,code,role,host,latitude,longitude,modes,reservation start,reservation end,capacity,observing start,observing end
JIVE,,correlator,jive.example.net,52.812,6.396,,,,,,
Metsähovi,No,telescope,mh.example.net,60.218,-24.393,VDIF_8000-1024-16-2,2027-03-04 08:00,2027-03-17 14:00,2.5G,,
Metsähovi,,,,,,,,,,2027-03-05 08:00,2027-03-06 08:00
"""  # noqa: E501
YAML = """\
mesh: Test
period: 30min
stations:
  - {name: JIVE, role: correlator, host: jive.example.net, latitude: 52.812, longitude: 6.396}
  - name: Metsähovi
    code: No
    role: telescope
    host: mh.example.net
    latitude: 60.218
    longitude: -24.393
    modes: VDIF_8000-1024-16-2
    reservations:
      - {start: 2027-03-04 08:00, end: 2027-03-17T14:00:00Z, capacity: 2.5G}
    observing: {start: 2027-03-05 08:00, end: 2027-03-06 08:00}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="list.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return stations.load(path)

    return load


def rewritten(change=lambda row: row, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(change(row) for row in csv.reader(io.StringIO(CSV)))
    return text.getvalue()


def german(row):
    row = [re.sub(r"^(-?\d+)\.(\d+G?)$", r"\1,\2", cell) for cell in row]
    return [re.sub(r"(\d{4})-(\d\d)-(\d\d) ", r"\3.\2.\1 ", cell) for cell in row]


SAVED = {
    "semicolons and decimal commas": rewritten(german, delimiter=";"),
    "quoted decimal commas": rewritten(german),
    "tabs in UTF-16": rewritten(delimiter="\t").encode("utf-16"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "Windows-1252": CSV.encode("cp1252"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "title rows": "Our stations,,,\nAs of Monday\n,,,\n" + CSV,
    "empty rows": CSV.replace("\n", "\n,,,\n\n"),
    "padding": rewritten(lambda row: ["", *(f" {cell}\u00a0" for cell in row), "", ""]),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "other order": rewritten(lambda row: row[::-1] if len(row) > 2 else row),
    "letter case": CSV.upper().replace("METSÄHOVI", "Metsähovi").replace("TEST", "Test"),
    "other headings": CSV.replace("name,", "Station Name,").replace("g start", "g_Start (UTC)"),
    "unit in the heading": CSV.replace("capacity", "Capacity [Mbit/s]").replace("2.5G", "2500"),
    "American dates": re.sub(r"(\d{4})-0?(\d+)-0?(\d+) ", r"\2/\3/\1 ", CSV),
    "merged name cell": CSV.replace("Metsähovi,,", ",,"),
    "filled down": CSV.replace("Metsähovi,,,", "Metsähovi,No,telescope,mh.example.net"),
    "dashes for nothing": CSV.replace("JIVE,,", "JIVE,-,"),
    "decomposed accent": CSV.replace("ä", "a\u0308"),
    "comment": CSV + "# Noto,Nt,telescope\n",
}


def test_what_the_clean_file_says(load):
    mesh = load(CSV)
    (cell,) = mesh.cells()
    sender = cell.path.sender
    assert (sender.id, sender.code, sender.longitude) == ("metsahovi", "No", -24.393)
    assert (mesh.max_age_s, mesh.notes) == (5400, ())
    assert cell.key == ("mh.example.net", "jive.example.net", "VDIF_8000-1024-16-2")
    assert cell.spec.raw["quiet"] == "2027-03-05T08:00:00Z/2027-03-06T08:00:00Z"
    assert cell.spec.raw["reservation"] == {
        "windows": "2027-03-04T08:00:00Z/2027-03-17T14:00:00Z",
        "capacity": "2500000000",
    }


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_sheet_gives_the_same_mesh(load, way):
    assert load(SAVED[way]) == load(CSV)


@pytest.mark.parametrize(
    "content",
    [
        YAML,
        YAML.encode("utf-16"),
        "---\n" + YAML.replace("\n", "\r\n").replace(": ", ":\u00a0") + "---\n",
        YAML.replace("role", "Role").replace("code: No", "code: No\n    circuit_address: null"),
        YAML.replace("role: telescope", "<<: {role: telescope, code: Xx}"),
    ],
)
def test_yaml_gives_the_same_mesh_under_any_name(load, content):
    assert load(content, "list.yaml") == load(content, "list.txt") == load(CSV)


def test_what_is_passed_over_is_told(load):
    mesh = load("owner,NOC\n" + CSV.replace("observing end", "observing end,phone,notes"))
    assert [note.split(" is ")[0] for note in mesh.notes] == ["row 1", "row 4, column 'phone'"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("period,", "peroid,", "row 2: the setting 'peroid' is unknown; did you mean 'period'"),
        ("period,", "period: ", "row 2: put the name and the value"),
        ("mesh,Test", "version,2", "row 1, version: this udpmon reads version 1"),
        ("observing start", "Obs. from", "row 3, column 'Obs. from' is unknown"),
        ("observing start", "observing start (CET)", "'CET' is not understood"),
        ("latitude", "lattitude", "did you mean 'latitude'"),
        ("longitude", "lat", "two latitude columns"),
        ("name,code,role,host", "a,b,c,d", "no row has the headings"),
        ("52.812,6.396", "52,812,6,396", "row 4, "),
        ("06 08:00\n", "06 08:00,more\n", "row 6: 'more' stands under no heading"),
        ("JIVE,,", 'JIVE,",', "row 4: a quote is never closed"),
        ("2027-03-05 08:00", "05/03/2027 08:00", "row 6, observing-start: in '05/03/2027 08:00'"),
        (",2027-03-06 08:00", ",", "row 6: end is missing"),
        ("2027-03-06", "2027-03-04", "row 6: the end is not after the start"),
        ("Metsähovi,,", "Metsahovy,,", "row 6: role is missing"),
        ("Metsähovi,,", "#Noto\n,,", "row 7: name is missing"),
        ("JIVE", "METSAHOVI", "row 5: the name 'metsahovi' is also that of the station on row 4"),
        ("JIVE,,", "JIVE,NO,", "the code 'No' is also"),
        ("jive.example", "MH.example", "'mh.example.net' is also"),
        ("telescope", "telescpe", "row 5, role: 'telescpe' is unknown; did you mean 'telescope'"),
        ("VDIF_8000", "VDIF_8001", "row 5, modes: mode 'VDIF_8001-1024-16-2'"),
    ],
)
def test_a_faulty_sheet_names_the_row_and_the_cause(load, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(CSV.replace(old, new))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (YAML.replace("observing:", "observng:"), "line 14: the key 'observng' is unknown here"),
        (YAML + "    observing: []\n", "line 15: observing is given twice"),
        (YAML.replace("code: No", "code: [a, b]"), "line 6: code takes plain text"),
        (YAML.replace("    code", "\tcode"), "use spaces, not tabs"),
        (YAML + "---\n" + YAML, "2 YAML documents"),
        ("stations: &a [{<<: &b {<<: *b}}]", "may not lead to another"),
        ("stations: " + "[" * 100_000, "nest"),
        ("stations: []", "there are no stations"),
        ("just words", "expected 'key: value'"),
        ("", "is empty"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faulty_yaml(load, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content, "list.yaml")


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv: cannot be read"):
        stations.load(tmp_path / "nothing.csv")


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([(CSV, "a.csv"), (YAML, "a.yaml")]), st.integers(0, 450), st.text(max_size=4)
)
def test_any_damage_gives_a_mesh_or_a_message(load, form, place, noise):
    text, name = form
    try:
        assert load(text[:place] + noise + text[place + 1 :], name).grids
    except InputError as error:
        assert name in str(error)
