"""How the trial judges and counts, on made-up results."""

from collections import Counter

import pytest

from lab import trial
from lab.cases import BY_NAME
from lab.judging import Grade, judge


def result(state, **places):
    where = {"sender": 0, "path": 0, "receiver": 0, "unknown": 0, **places}
    return {
        "succeeded": True,
        "verdict": {"state": state, "reasons": []},
        "packets": {"sent": 10_000, "lost": sum(where.values())},
        "loss-location": where,
    }


@pytest.mark.parametrize(
    "case, count, given, grade",
    [
        ("loss-1", 100, result("fail", path=100), Grade.RIGHT),
        ("loss-1", 100, result("fail", path=100, receiver=7), Grade.RIGHT),
        ("loss-1", 100, result("inconclusive", unknown=100), Grade.INCONCLUSIVE),
        ("loss-1", 100, result("pass", unknown=100), Grade.WRONG),
        ("loss-1", 100, result("fail", path=107), Grade.WRONG_PARTY),
        ("damage", 100, result("inconclusive", receiver=100), Grade.WRONG_PARTY),
        ("clean", 0, result("pass"), Grade.RIGHT),
        ("clean", 0, result("warn"), Grade.WRONG),
        ("clean", 0, result("fail"), Grade.WRONG_PARTY),
        ("shallow-policer", 100, result("inconclusive", unknown=100), Grade.INCONCLUSIVE),
        ("shallow-policer", 100, result("warn", path=5, unknown=95), Grade.WRONG_PARTY),
        ("sender-shaper", 100, result("inconclusive", sender=100), Grade.RIGHT),
        ("sender-shaper", 100, result("inconclusive", sender=99, path=1), Grade.WRONG_PARTY),
    ],
)
def test_a_verdict_is_graded_by_what_the_lab_counted(case, count, given, grade):
    assert judge(BY_NAME[case], given, count).grade is grade


@pytest.mark.parametrize(
    "key, grade, most",
    [
        (("loss-1", "idle"), Grade.INCONCLUSIVE, 1),
        (("loss-1", "busy"), Grade.INCONCLUSIVE, 3),
        (("clean", "idle"), Grade.INCONCLUSIVE, 2),
        (("damage", "busy"), Grade.WRONG, 3),
        (("damage", "busy"), Grade.WRONG_PARTY, 0),
    ],
)
def test_a_threshold_is_missed_by_one_run_too_many(key, grade, most):
    for others in (most, most + 1):
        grades = {key: Counter({Grade.RIGHT: 30 - others, grade: others})}
        assert len(list(trial.misses(grades))) == others - most


def test_the_wrong_party_counts_as_wrong_in_the_table():
    tally = Counter({Grade.RIGHT: 20, Grade.INCONCLUSIVE: 7, Grade.WRONG: 2, Grade.WRONG_PARTY: 1})
    assert trial.table({("loss-3", "idle"): tally}, ["idle"]).splitlines() == [
        "| Case | Idle: right | inconclusive | wrong | Wrong party |",
        "| --- | --: | --: | --: | --: |",
        "| 3 % random loss | 20 | 7 | 3 | 1 |",
    ]
