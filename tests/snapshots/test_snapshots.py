"""Stacks that earlier releases deployed still open: nothing of theirs is replaced or deleted."""

import json
import re

import pytest

from eks_components.facts.steps import minor
from eks_components.rehearsal.snapshot import Snapshot
from eks_components.testing import plan_project
from tests.snapshots.stored import THIS_RELEASE, Stored
from tests.support.repository import STACKS, stack_spec
from tests.support.specs import edited

STORED = Stored.all()
OLDEST_DEV = next(each for each in STORED if each.stack == "dev")
ADDED_AFTER = {"0.1.0": {"apps"}}
IN_CI = ("dev", "mixed")
NAMING = {"name", "namePrefix", "nodeGroupName", "nodeGroupNamePrefix", "path", "description"}

# Each stands for an edit of the library, and is followed by the snapshot's own program.
RENAME = """\
import pulumi, pulumi_aws as aws

class Renamed(aws.eks.NodeGroup):
    def __init__(self, name, opts, **args):
        aliases = [pulumi.Alias(name=name)] if {alias} else None
        super().__init__(f"{{name}}-group", opts.merge(pulumi.ResourceOptions(aliases=aliases)), **args)

aws.eks.NodeGroup = Renamed
"""
NEW_PREFIX = """\
from eks_components.render import names

prefix = names.prefix
names.prefix = lambda text, limit: prefix(f"eks-{text}", limit)
"""


def losses(result):
    """The guards count too: a new one has forgotten the cluster."""
    lost = [each for each in result.changes if each.op in ("replace", "delete")]
    return {f"{each.op} {each.type.rpartition(':')[2]} {each.name}" for each in lost}


def upgraded(stored):
    """The snapshot's spec, one Kubernetes version on. AL2 has no later images, so its groups stay."""
    spec = stack_spec(stored.stack, stored.project)
    al2 = [key for key, group in spec.get("node_groups", {}).items() if group.get("os") == "al2"]
    edits = {"node_groups": {key: {"version": spec["version"]} for key in al2}} if al2 else {}
    version = f"1.{minor(spec['version']) + 1}"
    return edited(spec, {"version": version, "protect": None, "deletion_protection": None, **edits})


def successors(spec):
    """What an upgrade replaces: a self-managed group gets its new nodes in a new group."""
    keys = [
        key
        for key, group in spec.get("node_groups", {}).items()
        if group.get("kind") == "self_managed" and not {"version", "ami_id"} & set(group)
    ]
    return (
        {"replace Drain cluster-drain", *(f"replace Group cluster-{key}" for key in keys)} if keys else set()
    )


def deploy(stack, cloud, lost=frozenset()):
    cloud.begin_step()
    result = stack.up(check=True)
    assert (losses(result), cloud.violations(Snapshot(stack.resources(), []).groups)) == (lost, [])
    assert [node for node in cloud.nodes() if not node.ready] == []


def test_this_release_has_a_snapshot_of_each_stack():
    taken = {each.stack for each in STORED if each.project == THIS_RELEASE}
    assert set(STACKS) - ADDED_AFTER.get(THIS_RELEASE.name, set()) <= taken, (
        "Run `python -m tests.snapshots`."
    )


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_a_snapshot_holds_no_path_and_no_key(stored):
    unwanted = r"eks-sandbox-|site-packages|project://|file://|PRIVATE KEY|ASIA\w{16}|k8s-aws-v1"
    assert re.findall(unwanted, json.dumps(stored.read())) == []


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_each_stored_resource_is_still_planned_under_its_names(stored):
    """Offline, so that CI has time for every stack. Only the engine, below, sees other replacements."""
    resources = [r for r in stored.read()["deployment"]["resources"] if r["custom"] and not r.get("external")]
    record = next(json.loads(r["inputs"]["record"]) for r in resources if r["type"].endswith(":Identity"))
    lookups = {"iam.getSessionContext": {"issuerArn": record["deployer"]}}
    plan = plan_project(stored.project, stack=stored.stack, lookups=lookups)
    planned = {urn: each for each in plan.resources for urn in (each.urn, *each.aliases)}
    for old in resources:
        if not old["type"].startswith("pulumi:providers:"):
            assert old["urn"] in planned
            given = old["inputs"].keys() - old["inputs"].get("__defaults", [])
            for key in given & NAMING:
                assert planned[old["urn"]].inputs.get(key) == old["inputs"][key], (old["urn"], key)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(each, marks=pytest.mark.long if each.stack in IN_CI else pytest.mark.soak)
        for each in STORED
    ],
    ids=str,
)
def test_a_stored_stack_loses_nothing_and_is_upgraded_and_destroyed(stored, sandbox):
    stack, cloud = stored.restore(sandbox), sandbox.cloud
    instances = {node.instance_id for node in cloud.nodes()}

    planned = stack.preview(check=True)
    assert losses(planned) == set()
    if planned.operations:
        print("This release changes:", *planned.operations, sep="\n")
        deploy(stack, cloud)
        assert {node.instance_id for node in cloud.nodes()} == instances

    stack.set_config("cluster", spec := upgraded(stored))
    deploy(stack, cloud, successors(spec))
    assert [cluster.version for cluster in cloud.clusters()] == [spec["version"]]
    keys = Snapshot(stack.resources(), []).groups
    behind = {keys[node.group] for node in cloud.nodes() if node.version != spec["version"]}
    pinned = {key for key, group in spec.get("node_groups", {}).items() if {"version", "ami_id"} & set(group)}
    assert behind == pinned

    cloud.begin_step()
    stack.destroy(check=True)
    assert (cloud.leftovers(), cloud.violations(destroying=True), stack.resources()) == ([], [], [])


@pytest.mark.sandbox
@pytest.mark.long
def test_a_renamed_child_or_a_new_prefix_is_caught_and_an_alias_mends_the_rename(sandbox):
    stack = OLDEST_DEV.restore(sandbox)

    def preview_after(edit):
        stack.set_program(edit + (OLDEST_DEV.project / "stacks" / "__main__.py").read_text())
        return stack.preview()

    groups = {"delete NodeGroup cluster-batch", "delete NodeGroup cluster-general"}
    assert groups <= losses(preview_after(RENAME.format(alias=False)).check())
    assert losses(preview_after(RENAME.format(alias=True)).check()) == set()
    assert "would make its role anew" in preview_after(NEW_PREFIX).output
