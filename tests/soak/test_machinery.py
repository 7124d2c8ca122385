"""The soak's own parts, offline: a stand-in for the cluster has a planted fault."""

from collections import Counter
from functools import cache

import pytest

from tests.soak.checks import Broken
from tests.soak.failures import Failure, attempt, shrink
from tests.soak.lives import Life, Step, effective, generate, meaning
from tests.soak.progress import Progress
from tests.soak.running import soak
from tests.support.specs import SMALL, edited

SPEC = edited(SMALL, {"node_groups": {"a": {}}})
IRSA, DISK = {"irsa": True}, {"node_groups": {"a": {"disk_gb": 50}}}


def noise(number):
    return {f"tag-{key}": {"tags": {key: str(number)}} for key in "wxyz"}


PLANTED = Life(
    SPEC,
    [],
    [
        Step("0", noise(0), ["drift"]),
        Step("1", noise(1) | {"irsa": IRSA}, ["drift", "error"]),
        Step("2", noise(2), ["drift", "kill"]),
        Step("3", {"disk": DISK} | noise(3), ["drift", "refusal", "kill"]),
        Step("4", noise(4), ["drift"]),
    ],
)


def stand_in(life):
    """It breaks at a kill in an edit of a disk, if an earlier deploy has turned on IRSA."""
    yield Counter(creates=1)
    is_armed = False
    for step in life.steps:
        if "disk" in step.edits and "kill" in step.events and is_armed:
            raise Broken("planted")
        if "disk" in step.edits and "drift" not in step.events and "refusal" in step.events:
            raise Broken("another fault")
        is_armed |= "irsa" in step.edits
        yield Counter(deploys=1, edits=len(step.edits), kills=step.events.count("kill"))
    yield Counter(destroys=1)


@cache
def small_life(seed):
    return generate(seed, steps=3, most_edits=4)


def test_a_seed_gives_one_life_of_valid_specs():
    life = small_life(1)
    assert life == generate(1, steps=3, most_edits=4) != small_life(2)
    assert all(map(meaning, life.specs()))
    assert all(2 <= len(step.edits) <= 4 for step in life.steps)


def test_an_edit_counts_only_if_the_deploy_would_differ_without_it():
    edits = {
        "restates a default": {"node_groups": {"a": {"capacity": "on_demand"}}},
        "is overwritten": {"node_groups": {"a": {"disk_gb": 30}}},
        "disk": DISK,
        "irsa": IRSA,
    }
    assert effective(Step("", edits), SPEC) == ["disk", "irsa"]


def test_a_failure_shrinks_to_what_causes_it_and_can_be_replayed_from_its_file(tmp_path):
    failure = attempt(PLANTED, stand_in)
    assert (failure.check, failure.stage, len(failure.life.steps)) == ("planted", 4, 4)

    *_, short = shrink(failure, stand_in)
    assert short.life.steps == [Step("1", {"irsa": IRSA}), Step("3", {"disk": DISK}, ["kill"])]
    short.save(tmp_path / "short.json")
    assert attempt(Failure.read(tmp_path / "short.json").life, stand_in).check == "planted"


def test_a_failure_of_the_destroy_shrinks_too():
    def leaks(life):
        yield from [Counter()] * (len(life.steps) + 1)
        if any("disk" in step.edits for step in life.steps):
            raise Broken("a leak")
        yield Counter()

    *_, short = shrink(attempt(PLANTED, leaks), leaks)
    assert short.life.steps == [Step("3", {"disk": DISK})]


def test_a_failed_step_is_kept_and_not_counted_and_the_life_goes_on(tmp_path):
    progress = Progress(tmp_path)
    (file,) = soak(progress, 1, lambda seed: PLANTED, stand_in)
    assert Failure.read(file).life.steps == PLANTED.steps[:4]
    assert progress.counts() == Counter(edits=17, deploys=4, kills=1, creates=2, destroys=1, failures=1)
    assert [line["file"] for line in progress.failures()] == [file.name]


@pytest.mark.parametrize("killed_at", range(8))
def test_a_killed_run_goes_on_where_it_was_and_counts_each_step_once(tmp_path, killed_at):
    lived, stages = [], iter(range(100))

    def live(life):
        for stage, counts in enumerate(stand_in(life)):
            if next(stages) == killed_at:
                raise KeyboardInterrupt
            if counts["deploys"]:
                lived.append((life.specs()[stage - 1], life.steps[stage - 1]))
            yield counts

    lives = [small_life(1), small_life(2)]
    steps = [pair for life in lives for pair in zip(life.specs(), life.steps, strict=False)]
    edits, progress = sum(len(step.edits) for _, step in steps), Progress(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        list(soak(progress, edits, small_life, live))
    with (tmp_path / "1.jsonl").open("a") as file:
        file.write('{"stage": 9, "cou')

    assert list(soak(progress, edits, small_life, live)) == []
    assert lived == steps
    assert [progress.counts()[name] for name in ("edits", "deploys", "destroys")] == [edits, 6, 2]


def test_a_seed_that_another_run_has_is_left_to_it(tmp_path):
    progress = Progress(tmp_path)
    with progress.claim(1, lambda: small_life(1)):
        assert list(soak(progress, 1, small_life, stand_in)) == []
    assert progress.counts()["edits"] == sum(len(step.edits) for step in small_life(2).steps)
