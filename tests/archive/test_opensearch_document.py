"""What perfSONAR's own programs need of a document."""

import pytest

from support.results import make_result
from udpmon.archive.opensearch_mapping import document


@pytest.mark.parametrize(
    ("record", "added"),
    [
        ({"run": {"added": "2026-12-25T09:48:06+01:00"}}, "2026-12-25T08:48:06"),
        ({"run": {"added": "soon"}}, None),
        ({"run": {"added": {}}}, None),
        ({}, None),
    ],
)
def test_every_document_says_when_it_was_added_as_elmond_requires(record, added):
    result = make_result()
    assert document(result, record)["pscheduler"]["added"].startswith(added or result["start"])
