"""Single values. The Unix times are from GNU date."""

import pytest

from udpmon.base.errors import InputError
from udpmon.base.units import parse_ratio
from udpmon.network.reading import values

MARCH_16_AT_13 = 1805202000
MARCH_4_AT_13 = 1804165200
APRIL_3_AT_13 = 1806757200


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-16 13:00",
        "2027-03-16T13:00:00Z",
        "2027-03-16T13:00:00.000+00:00",
        "2027-03-16T14:00+01:00",
        "2027-03-16 07:30 -0530",
        "2027-03-16 15:00 UTC+2",
        "2027/3/16 13:00 UT",
        "20270316T130000Z",
        "16.03.2027 13:00",
        "16.3.27 13:00",
        "16/03/2027 13:00:00",
        "3/16/2027 1:00 PM",
        "3/16/27 13:00",
        "16 March 2027, 13:00",
        "16-Mar-27 13:00",
        "Tue, 16 Mar 2027 13:00:00 GMT",
        "March 16th, 2027 at 1:00 p.m.",
        "2027y075d13h00m00s",
        "2027\u201303\u201316 13:00",
    ],
)
def test_spellings_of_a_time(text):
    assert values.Calendar([]).end(text) == MARCH_16_AT_13


def test_midnight():
    calendar, midnight = values.Calendar([]), MARCH_16_AT_13 - 13 * 3600
    assert calendar.start("2027-03-16") == midnight
    assert calendar.end("2027-03-15 24:00") == calendar.end("3/16/2027 12:00 AM") == midnight


def test_the_other_dates_of_a_file_settle_the_order():
    assert values.Calendar(["16/03/2027"]).end("04/03/2027 13:00") == MARCH_4_AT_13
    assert values.Calendar(["03/16/2027"]).end("04/03/2027 13:00") == APRIL_3_AT_13
    with pytest.raises(InputError, match="either number could be the month"):
        values.Calendar(["16/03/2027", "03/16/2027"]).end("04/03/2027 13:00")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("04/03/2027 13:00", "could be the month"),
        ("27/03/16 13:00", "could be the year"),
        ("2027-03-16", "start or the end of that day"),
        ("2027-03-16 13:00 CET", "zone name CET"),
        ("2027-02-30 13:00", "out of range"),
        ("2027-03-16 24:01", "no such time"),
        ("2027-03-16 13:00 PM", "1 to 12"),
        ("2027y366d00h00m", "no such day"),
        ("1927-03-16 13:00", "year is out of range"),
        ("1987-03-16 13:00", "from 2000"),
        ("46462.5416666667", "known form"),
    ],
)
def test_a_doubtful_time_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        values.Calendar([]).end(text)


@pytest.mark.parametrize(
    ("parse", "expected", "texts"),
    [
        (values.seconds, 5400, ["PT1H30M", "90 min", "1,5 h", "1h30m", "01:30:00", "5400"]),
        (values.capacity, 2_500_000_000, ["2.5G", "2,5 Gbit/s", "2 500 Mbps", "2.5E+09"]),
        (values.capacity, 2_500_000_000, ["2,500,000,000", "2.500.000.000", "2500m", "2.5Gb/s"]),
        (values.mtu, 9000, ["9000", "9,000", "9.000", "9 000", "9000.0"]),
        (parse_ratio, 0.001, ["0.001", "0,001", "1e-3", "1,00E-03", "0.1 %"]),
        (values.longitude, -2.3, ["-2.3", "-2,3", "\u22122.3", "2.3 W", "W 2°18'", "2°18'00\"w"]),
        (values.latitude, 0.5, ["0.5", ",5", "+0.5°", "0:30:00 N"]),
        (
            values.modes,
            ("VDIF_8000-64-4-2", "VDIF_8000-512-8-2"),
            ["vdif_8000-512-8-2; VDIF_8000-64-4-2"],
        ),
        (
            values.host_and_node,
            ("2001:db8::1", "[2001:db8::1]"),
            ["2001:DB8:0::1", "[2001:db8::1]"],
        ),
        (values.host_and_node, ("a.example.net", "a.example.net:8443"), ["A.example.net.:8443"]),
    ],
)
def test_spellings_of_a_value(parse, expected, texts):
    assert [parse(text) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (values.seconds, "1:30", "not a duration"),
        (values.seconds, "1h30", "not a duration"),
        (values.seconds, "P1M", "not a duration"),
        (values.seconds, "500ms", "whole number of seconds"),
        (values.seconds, "2.000", "whole number of seconds"),
        (values.capacity, "1,100 Mbit/s", "decimal comma or mark thousands"),
        (values.capacity, "1000", "check the unit"),
        (values.capacity, "10GB", "not a rate"),
        (values.latitude, "91", "-90 to 90"),
        (values.latitude, "-5 S", "-90 to 90"),
        (values.longitude, "5 N", "-180 to 180"),
        (values.code, "Eff", "two-letter"),
        (values.host, "192.000.002.011", "not a host name"),
        (values.label, "{% jq . %}", "remove that"),
        (values.label, "Mets\u00c3\u00a4hovi", "wrong encoding"),
        (values.url, "archive.example.net", "not a plain URL"),
        (values.url, "https://archive.example.net/a b", "not a plain URL"),
    ],
)
def test_a_doubtful_value_is_refused(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    "url", ["https://u:s3cret@a.example.net/", "https://a.example.net/?t=s3cret"]
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="published") as refusal:
        values.url(url)
    assert "s3cret" not in str(refusal.value)
