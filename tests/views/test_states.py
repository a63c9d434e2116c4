"""Every table that is keyed by a state has every state, in the one order."""

import pytest

from udpmon.base import schema
from udpmon.model.state import State
from udpmon.perfsonar.grafana.common import COLOURS
from udpmon.views import states
from udpmon.views.check.nagios import STATUSES


@pytest.mark.parametrize("table", [states.LOOKS, STATUSES, COLOURS])
def test_each_state_has_an_entry_of_its_own(table):
    assert len({table[state] for state in State}) == len(State)


def test_the_schema_has_the_same_states():
    verdict = schema.read("result")["definitions"]["verdict"]["properties"]
    assert set(verdict["state"]["enum"]) == {state.word for state in State}
    assert verdict["code"]["enum"] == [state.value for state in State]


def test_the_stored_codes_and_the_exit_statuses():
    assert [(s.word, s.value, s.exit_status, STATUSES[s].value) for s in State] == [
        ("idle", 0, 0, 4),
        ("pass", 1, 0, 0),
        ("warn", 2, 0, 1),
        ("inconclusive", 3, 3, 3),
        ("fail", 4, 1, 2),
    ]


def test_the_site_ranks_and_draws_states_in_their_order():
    assert states.LABELS == ("fail", "not measured", "inconclusive", "warn", "pass", "idle")
    heights = [states.LOOKS[state].height for state in State]
    assert heights == sorted(set(heights))
