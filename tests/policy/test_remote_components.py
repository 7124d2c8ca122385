"""The order rules see through a component that a plugin builds, as pulumi-eks's are."""

import shlex
import sys

import pulumi
import pulumi_aws as aws
import pytest

from eks_components.facts.tokens import ADDON, NODE_GROUP
from eks_components.policy import Node, check
from eks_components.testing import plan
from tests.policy.test_engine import pack, violations  # noqa: F401  A fixture.

PLUGIN = """\
import sys

import pulumi
import pulumi_aws as aws
from pulumi import provider


class Theirs(provider.Provider):
    def construct(self, name, resource_type, inputs, options=None):
        component = pulumi.ComponentResource(resource_type, name, None, options)
        child = pulumi.ResourceOptions(parent=component)
        if resource_type.endswith("Cluster"):
            aws.eks.Addon(name, cluster_name=name, addon_name="vpc-cni", opts=child)
        else:
            group(name, child)
        return provider.ConstructResult(component.urn, {})


GROUP
provider.main(Theirs("1.0.0"), sys.argv[1:])
"""
GROUP = """\
def group(name, opts, cluster=None):
    aws.eks.NodeGroup(
        name,
        cluster_name=cluster or name,
        node_group_name_prefix=name,
        node_role_arn="arn:aws:iam::123456789012:role/nodes",
        subnet_ids=["subnet-0a1b2c3d4e5f60001"],
        scaling_config={"min_size": 1, "desired_size": 1, "max_size": 1},
        opts=opts,
    )
"""
PROGRAM = f"""\
import pulumi
import pulumi_aws as aws
from pulumi import ComponentResource, ResourceOptions

{GROUP}
theirs = ComponentResource("theirs:index:Cluster", "a", {{}}, remote=True)
group("waits", ResourceOptions(depends_on=[theirs]), "a")
group("races", None, "a")

cni = aws.eks.Addon("cni", cluster_name="b", addon_name="vpc-cni")
ComponentResource("theirs:index:Group", "b", {{"endpoint": cni.addon_name}}, remote=True)
aws.eks.Addon("unawaited", cluster_name="c", addon_name="vpc-cni")
ComponentResource("theirs:index:Group", "c", {{}}, remote=True)
"""


@pytest.mark.sandbox
def test_the_engine_reports_only_the_groups_that_do_not_wait(sandbox, pack, tmp_path):  # noqa: F811
    (tmp_path / "plugin.py").write_text(PLUGIN.replace("GROUP", GROUP))
    launcher = sandbox.layout.bin / "pulumi-resource-theirs"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(tmp_path / "plugin.py")])} "$@"\n')
    launcher.chmod(0o755)
    result = sandbox.stack(program=PROGRAM).preview(*pack({"disks-encrypted": "disabled"}))
    expected = [("cni-before-nodes", "mandatory", name) for name in ("c", "races")]
    assert violations(result) == expected, result.output


def broken(program):
    found = plan(program).check({"disks-encrypted": "disabled"})
    return sorted((violation.policy, violation.urn.rpartition("::")[2]) for violation in found)


def group(name, *depends_on):
    return aws.eks.NodeGroup(
        name,
        cluster_name="a",
        node_group_name_prefix=name,
        node_role_arn="arn:aws:iam::123456789012:role/nodes",
        subnet_ids=["subnet-0a1b2c3d4e5f60001"],
        scaling_config={"min_size": 1, "desired_size": 1, "max_size": 1},
        opts=pulumi.ResourceOptions(depends_on=list(depends_on)),
    )


def test_offline_order_passes_through_a_remote_component():
    def program():
        cni = aws.eks.Addon("cni", cluster_name="a", addon_name="vpc-cni")
        theirs = pulumi.ComponentResource("theirs:index:Thing", "a", {"name": cni.addon_name}, remote=True)
        group("waits", theirs)
        group("races")

    assert broken(program) == [("cni-before-nodes", "races")]


def test_a_child_that_waits_for_the_dependent_is_not_waited_for():
    nodes = [
        Node("theirs", "theirs:index:Cluster", "a", {}, is_component=True),
        Node("group", NODE_GROUP, "group", {"clusterName": "a"}, depends_on=["theirs"]),
        Node(
            "cni", ADDON, "cni", {"clusterName": "a", "addonName": "vpc-cni"}, {}, ["group"], parent="theirs"
        ),
    ]
    assert [(v.policy, v.urn) for v in check(nodes, {"disks-encrypted": "disabled"})] == [
        ("cni-before-nodes", "group")
    ]
