"""How the blind trial marks an answer, on made-up spans."""

import pytest

import lab
from lab import blind, puzzles
from lab.puzzles import Mark, Puzzle, Truth

# The fault is between routers 2 and 3, and router 2 answers only ten probes a second.
LOSSY = Puzzle((Truth("loss", 2, lab.RandomLoss(0.02, 2)),), (None, 10, None, None))


@pytest.mark.parametrize(
    "puzzle, spans, mark",
    [
        (LOSSY, [("loss", 1, 3)], Mark(True, True, False, False)),
        (LOSSY, [("loss", 2, 3)], Mark(True, True, False, False)),
        (LOSSY, [("loss", 1, 4)], Mark(True, False, False, False)),
        (LOSSY, [("loss", 1, 2)], Mark(True, False, True, False)),
        (LOSSY, [("policer", 1, 3)], Mark(False, False, False, False)),
        (LOSSY, [("loss", 1, 3), ("flow", 3, 4)], Mark(False, True, True, False)),
        (LOSSY, [], Mark(False, False, False, False)),
        (Puzzle(()), [], Mark(True, True, False, False)),
        (Puzzle(()), [("loss", 0, 5)], Mark(False, True, False, True)),
    ],
)
def test_an_answer_is_marked_by_what_was_planted(puzzle, spans, mark):
    assert puzzles.mark(puzzle, spans) == mark


@pytest.mark.parametrize(
    "losses, spans",
    [
        ({1: 0, 2: 97, 3: 0, 4: 2, 5: 2}, [(None, 3, 4)]),
        ({1: 0, 2: 97, 3: 0, 4: 0, 5: 0}, []),
        ({1: 0, 2: 0}, [(None, 2, 5)]),
    ],
)
def test_mtr_is_read_by_the_loss_that_lasts_to_the_end(losses, spans):
    assert blind.read_mtr(losses, 5) == spans


def test_a_seed_always_draws_the_same_path_and_seventy_draw_every_kind():
    drawn = [puzzles.draw(seed) for seed in range(1, 71)]
    assert drawn == [puzzles.draw(seed) for seed in range(1, 71)]
    assert {truth.kind for puzzle in drawn for truth in puzzle.truths} == set(puzzles.KINDS)
