"""site.yaml as people type it."""

import re

import pytest

from support.site import HASH
from udpmon.base.errors import InputError
from udpmon.site import config

TESTS = f"schema: 1\ntests:\n  users:\n    alice: {HASH}\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "site.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return config.read(str(path))

    return read


@pytest.mark.parametrize("age", ["1h30m", "5400", "01:30:00", "90 min", "PT1H30M"])
def test_spellings_of_the_age(read, age):
    assert read(f"schema: 1\nmax-age: {age}").max_age_s == 5400


def test_words_that_yaml_takes_for_other_types(read):
    given = read(
        TESTS + "  via: local\n  station: On\n  verify-tls: no\n  per-hour: 5\ntitle: 2027"
    )
    assert given.title == "2027"
    assert given.testing == config.Testing({"alice": HASH}, "On", 5, False)


def test_no_break_spaces_from_a_web_page(read):
    assert read(TESTS.replace(" ", "\u00a0")) == read(TESTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read("schema: 1\r\ntitle: Metsähovi\r\n".encode(encoding)).title == "Metsähovi"


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        ("title: a\ntitle: b\n", "line 6: 'title' is given twice"),
        (f"    alice: {HASH}\ntitle: b", "line 5: 'alice' is given twice"),
    ],
    ids=["setting", "user"],
)
def test_a_repeated_key_warns_and_the_last_counts(read, capsys, more, warning):
    assert read(TESTS + more).title == "b"
    assert warning in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("# schema: 1", "is empty"),
        ("title: a", "add the line 'schema: 1'"),
        ("schema:1", "expected lines of 'key: value'"),
        ("schema: 1\ntitle:", "title has no value"),
        ("schema: 1\ntitle: [a]", "line 2: 'title' takes no list"),
        ("schema: 1\ntitle: e-VLBI: links", "put quotes round a value that has ': '"),
        (
            "schema: 1\ntitle: 'open\nurl: a\n",
            "line 2: this is not valid YAML: found unexpected end",
        ),
        ("schema: 1\ntitle:a\nurl: a\n", "with a space after the colon"),
        ("schema: 1\ntests:\n\tusers: {}", "use spaces, not tabs"),
        (TESTS + " via: local", "check the indentation"),
        (TESTS + "  per-hour: many", "tests.per-hour must be a whole number"),
        ("schema: 1\n---\nschema: 1", "2 YAML documents"),
        ("schema: 1\narchive: ~nobody-of-this-name/runs", "unknown user"),
        ("schema: 1\ntitle: " + "x" * 10**6, "title must have at most 80 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_cause(read, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as refusal:
        read(content)
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize(
    "written", ["*hunter22", "!hunter22", "@hunter22", "hunter22: x", "&hunter22"]
)
def test_a_password_that_is_not_valid_yaml_is_not_repeated(read, written):
    with pytest.raises(InputError) as refusal:
        read(TESTS.replace(HASH, written))
    assert "hunter" not in str(refusal.value)
