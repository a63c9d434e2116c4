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
    "UTF-16 with no mark": CSV.encode("utf-16-be"),
    "UTF-32": CSV.encode("utf-32"),
    "a remark in another code page": CSV.encode("cp1252") + "# Toruń, Źródło".encode("cp1250"),
    "dotted times": re.sub(r"(\d{4})-(\d\d)-(\d\d) (\d\d):", r"\3.\2.\1 \4.", CSV),
    "times in UT": re.sub(r"2027-03-(\d\d) (\d\d):00", r"\1 Mar 2027 \g<2>00 UT", CSV),
    **{f"names under {it}": CSV.replace("name,", f"{it},") for it in ("Site", "Telescope")},
    "names under Antenna name": CSV.replace("name,code,role,host", "Antenna name,code,Type,Node"),
    "remarks in headings": CSV.replace("code,role,host", "Code (2-letter),role,Hostname (FQDN)"),
    "short time headings": CSV.replace("observing start,observing end", "Obs. from,Obs. until"),
    "a title that is no setting": "Revision,3\nSession,2027-1\n" + CSV,
    "subheadings": CSV.replace("JIVE,", "Correlators\nJIVE,").replace("6,,,,,,\n", "6\nDishes:\n"),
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


def with_column(heading, cell):
    added = CSV.replace("observing end", f"observing end,{heading}")
    return added.replace("2.5G,,", f"2.5G,,,{cell}")


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Backend", "DBBC3"),
        ("Frontend", "S/X"),
        ("Observer", "on duty"),
        ("Observatory", "Kylmälä"),
        ("Site", "Kylmälä"),
        ("Observing band", "22 GHz"),
        ("Altitude", "79"),
        ("Model", "Mark 6"),
        ("Node", "3"),
        ("Cost", "100"),
        ("Email address", "ops@example.net"),
        ("Address", "Street 114"),
        ("Disk capacity", "500T"),
        ("Circuit provider", "NREN"),
        ("Reservation contact", "NOC"),
        ("Booked on", "2026-11-02"),
        ("Start of operations", "1974"),
        ("Weekend phone", "+1 555 0100"),
    ],
)
def test_an_extra_column_is_ignored_with_a_note(load, heading, cell):
    mesh = load(with_column(heading, cell))
    assert mesh == load(CSV)
    assert mesh.notes == (f"row 3, column {heading!r} is unknown, and ignored",)


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("Start", "2027-04-01", "its times could say when tests may"),
        ("Observing window", "16-17 March", "its times could say when tests may"),
        ("observing strat", "2027-04-01 08:00", "its times could say when tests may"),
        ("Circuit", "192.0.2.1", "name it 'circuit-address'"),
        ("Circiut adress", "", "did you mean 'circuit-address'"),
        ("Send to", "JIVE", "did you mean 'sends-to'"),
    ],
)
def test_a_column_that_may_limit_the_traffic_is_not_ignored(load, heading, cell, cause):
    with pytest.raises(InputError, match=cause):
        load(with_column(heading, cell))


@pytest.mark.parametrize(
    "footer",
    [
        "Total: 2 stations",
        "Total,2,,,,,,,,2.5G",
        "Last updated,2026-12-01",
        "Exported on,,,26.12.2026",
        ",,,,2 rows,,,,,,,,,,page 1",
        "Source: the NOC, version 3, of Monday, unchecked\nEnd of list",
    ],
)
def test_a_footer_is_ignored_with_a_note(load, footer):
    mesh = load(CSV + footer)
    assert mesh == load(CSV)
    assert mesh.notes[0].startswith("row 7 is taken for a footer")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Noto,Nt", "role is missing"),
        ("Noto,,telescope", "host is missing"),
        ("Noto,,,noto.example.net", "role is missing"),
        ("Noto,,,,,,,2027-04-01 08:00", "role is missing"),
        (",,,,,,,,,,Monday", "not a time"),
    ],
)
def test_an_unfinished_last_station_is_no_footer(load, row, cause):
    with pytest.raises(InputError, match=f"row 7.*{cause}"):
        load(CSV + row)


@pytest.mark.parametrize(
    "content",
    [
        CSV + "Metsähovi,,,,,,VDIF_8000-512-8-2",
        CSV + ",,,,,,VDIF_8000-512-8-2",
        CSV + "METSÄHOVI,No,telescope,mh.example.net,,,VDIF_8000-512-8-2",
        CSV.replace("Metsähovi,,,,,,", "Metsähovi,,,,,,VDIF_8000-512-8-2"),
        with_column("Mode 2", "VDIF_8000-512-8-2"),
    ],
    ids=range(5),
)
def test_a_second_mode_on_its_own_row_or_in_its_own_column(load, content):
    assert load(content) == load(CSV.replace("-16-2", "-16-2;VDIF_8000-512-8-2"))


def test_a_row_cannot_send_another_mode_to_another_receiver(load):
    content = with_column("sends to", "JIVE") + "Metsähovi,,,,,,VDIF_8000-512-8-2,,,,,,Bonn"
    with pytest.raises(InputError, match="row 7, modes: this row has other modes and other rec"):
        load(content)


@pytest.mark.parametrize(
    ("row", "noted"),
    [
        ("#2 dish,,telescope,d2.example.net", True),
        ("#N/A,Nt,telescope", True),
        ("#Metsähovi,,,,,,,,,,2027-03-07 08:00,2027-03-08 08:00", True),
        ("# Checked on Monday, by the NOC, twice", False),
    ],
)
def test_a_station_row_that_starts_with_a_hash_is_noted(load, row, noted):
    mesh = load(CSV + row)
    assert mesh == load(CSV)
    assert [note[:25] for note in mesh.notes] == ["row 7 is ignored, because"] * noted


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Toruń", "utf-8"), ("Toruń", "utf-16-le"), ("上海天马", "utf-16"), ("Šiauliai", "cp1252")],
)
def test_a_name_survives_in_a_short_list(load, name, encoding):
    mesh = load(CSV.replace("Metsähovi", name).encode(encoding))
    assert mesh.stations[1].name == name
    assert bool(mesh.notes) == (encoding == "cp1252")


def test_what_is_passed_over_is_told(load):
    mesh = load("owner,NOC\n" + CSV.replace("observing end", "observing end,phone,notes"))
    assert [note.split(" is ")[0] for note in mesh.notes] == ["row 1", "row 4, column 'phone'"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("period,", "peroid,", "row 2: the setting 'peroid' is unknown; did you mean 'period'"),
        ("period,", "period: ", "row 2: put the name and the value"),
        ("mesh,Test", "version,2", "row 1, version: this udpmon reads version 1"),
        ("observing start", "Quiet from", "row 3, column 'Quiet from' is unknown; its times"),
        ("observing start", "observing start (CET)", "'CET' is not understood"),
        ("latitude", "lattitude", "did you mean 'latitude'"),
        (
            "name,code",
            "Site,Telescope",
            "either 'Site' or 'Telescope' could be each station's name",
        ),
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
        ("stations: &a [{<<: &b {<<: *b}}]", "line 1: this alias names no complete anchor"),
        ("stations: [{<<: {<<: {role: both}}}]", "may not lead to another"),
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


@pytest.mark.slow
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
