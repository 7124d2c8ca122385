from collections import Counter
from dataclasses import replace

import pytest

from tests.soak.lives import generate
from tests.soak.living import live

pytestmark = [pytest.mark.sandbox, pytest.mark.long]


def test_a_short_life_keeps_the_invariants_and_leaves_nothing():
    life = generate(1, steps=1, most_edits=8)
    (step,) = life.steps
    counts = sum(live(replace(life, steps=[replace(step, events=["drift", "refusal"])])), Counter())
    assert counts == Counter(creates=1, refusals=1, deploys=1, edits=len(step.edits), destroys=1)
