"""`diff` never promises less harm than a deploy does: seeded edits, each diffed and then rehearsed.

To search further, set FIRST_SEED and run the soak tests.
"""

import json
import os
from random import Random

import pytest

from eks_components import InputError, parse_spec
from eks_components.facts import tokens
from eks_components.rehearsal.diff import forecast
from eks_components.rehearsal.diff.effects import GROUP
from eks_components.rehearsal.diff.trials import Trials
from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.specs import Home
from eks_components.spec.source import Source
from tests.diff import more_edits
from tests.faults import edits
from tests.support.specs import edited, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

FIRST_SEED = int(os.environ.get("FIRST_SEED", "10"))
HOME = Home(None, None, role("deployer"))
# What a diff may say of a resource, for each thing that the engine can do to it.
ENOUGH = {
    "update": {"updates", "rolls", "replaces", "deletes"},
    "create": {"creates", "replaces"},
    "create-replacement": {"replaces"},
    "delete": {"deletes", "replaces", "stops managing"},
}
# The first have lines of their own. Tags are told together.
TOLD_OTHERWISE = (tokens.NODE_GROUP, tokens.AUTO_SCALING_GROUP, tokens.EC2_TAG, tokens.GROUP_TAG)


def fates(step):
    """What ends the cluster or any of its nodes. A line may name several groups."""
    found = set()
    for change in (each for each in step.changes if each.stops != "nothing"):
        for part in change.subject.split("; "):
            if part.startswith(GROUP):
                found |= {(change.verb, f"{GROUP} {name}") for name in part.split(" ", 2)[2].split(", ")}
            elif part == "the cluster":
                found.add((change.verb, part))
    return found


def surprises(old, new, step):
    """What the rehearsal did and the diff did not say. On nodes and refusals the two must agree exactly."""
    promised = forecast(old, new, HOME)
    print(promised.step, step, sep="\n")
    if promised.step.result != step.result:
        yield new.name, step.result
    if promised.step.result != "ok":
        return
    yield from fates(promised.step) ^ fates(step)
    in_rows = {(row.effect, subject) for row in promised.rows for subject in row.subjects}
    for verb, subject in fates(step):
        if not in_rows & {(each, subject) for each in (verb, "replaces", "deletes")}:
            yield "no row", verb, subject
    trials = Trials(old, new, HOME)
    verbs = {key: effect.verb for key, effect in trials.of(trials.edits).effects.items()}
    for each in step.operations:
        said = verbs.get((noun_of(each.type), each.name.removeprefix("cluster-")))
        is_listed = each.type.startswith(("aws:", "kubernetes:")) and each.type not in TOLD_OTHERWISE
        if is_listed and said not in ENOUGH.get(each.op, [said]) and not is_routine(each):
            yield each, said


def is_routine(operation):
    """A template is told with its group. aws-auth drops the row of a removed node role one update late."""
    return operation.op == "update" and operation.type in (tokens.LAUNCH_TEMPLATE, tokens.CONFIG_MAP)


def next_spec(random, spec, wide):
    """One that loads. A guard may still refuse it."""
    while True:
        new, _ = edits.accepted(random, spec, 1 if wide else 3)
        for edit in random.sample(more_edits.ALL, 3 * wide):
            new = edited(new, edit(random, new))
        try:
            parse_spec(new)
        except InputError:
            continue
        return new


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("seed", "steps", "wide"),
    [
        (5, 1, False),
        *(pytest.param(FIRST_SEED + n, 6, bool(n % 3), marks=pytest.mark.soak) for n in range(6)),
    ],
)
def test_a_rehearsal_does_no_more_harm_than_the_diff_said(rehearse, tmp_path, seed, steps, wide):
    """A wide sequence has its own VPC, key and logs, and draws on many more settings."""

    def saved(spec, name):
        (tmp_path / name).write_text(json.dumps(spec))
        return Source.read(tmp_path / name)

    random = Random(seed)
    spec = edited(edits.first_spec(random), more_edits.OWN_EVERYTHING if wide else {})
    old, rehearsal = saved(spec, "0.json"), rehearse(role=HOME.deployer)
    assert rehearsal.deploy(old.name, preview=False).result == "ok"
    refused = saved(edited(spec, edits.refused(random, spec)[0]), "refused.json")
    found = list(surprises(old, refused, rehearsal.deploy(refused.name)))
    for number in range(1, steps + 1):
        new = saved(wanted := next_spec(random, spec, wide), f"{number}.json")
        found += surprises(old, new, step := rehearsal.deploy(new.name))
        if step.result == "ok" and fates(step) and not wide:  # The control: a diff that misses it fails.
            assert list(surprises(old, old, step))
        if step.result == "ok":
            old, spec = new, wanted
        elif step.result == "failed":
            break
    assert found == []
