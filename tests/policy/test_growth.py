"""The rules' work grows with the size of the stack, and no faster. It is counted in calls, never timed."""

import cProfile
import pstats

import pytest

from eks_components.facts import tokens
from eks_components.policy import RULES, Node, check


def node(type_, name, inputs, **sources):
    """`sources` names, for each input, the resource that it comes from."""
    dependencies = {key: [source] for key, source in sources.items()}
    return Node(name, type_, name, inputs, {}, list(sources.values()), dependencies)


def cluster(name):
    metadata = {"name": "aws-auth", "namespace": "kube-system"}
    provider = node(tokens.KUBERNETES_PROVIDER, f"{name}-provider", {}, kubeconfig=name)
    return [
        node(tokens.CLUSTER, name, {"name": name}),
        node(tokens.ADDON, f"{name}-cni", {"addonName": "vpc-cni"}, clusterName=name),
        node(tokens.ADDON, f"{name}-dns", {"addonName": "coredns"}, clusterName=name),
        provider,
        Node(
            f"{name}-auth", tokens.CONFIG_MAP, f"{name}-auth", {"metadata": metadata}, provider=provider.urn
        ),
    ]


def groups(name, cluster):
    """One of each kind, with none of the edges that the rules ask for."""
    role, profile, template = f"{name}-role", f"{name}-profile", f"{name}-template"
    return [
        node(tokens.ROLE, role, {}),
        node(tokens.ROLE_POLICY_ATTACHMENT, f"{name}-policy", {}, role=role),
        node(tokens.ACCESS_ENTRY, f"{name}-entry", {}, clusterName=cluster, principalArn=role),
        node(tokens.INSTANCE_PROFILE, profile, {}, role=role),
        node(tokens.SECURITY_GROUP, f"{name}-firewall", {"name": name}),
        node(
            tokens.LAUNCH_TEMPLATE,
            template,
            {"vpcSecurityGroupIds": [name]},
            iamInstanceProfile=profile,
            userData=cluster,
        ),
        node(tokens.NODE_GROUP, name, {}, clusterName=cluster, nodeRoleArn=role, launchTemplate=template),
        node(tokens.AUTO_SCALING_GROUP, f"{name}-own", {}, launchTemplate=template),
    ]


def one_cluster(count):
    return [*cluster("c"), *(each for number in range(count) for each in groups(f"g{number}", "c"))], {}


def a_cluster_each(count):
    return [each for n in range(count) for each in (*cluster(f"c{n}"), *groups(f"g{n}", f"c{n}"))], {}


def an_exemption_each(count):
    exemptions = [{"resource": f"g{number}", "reason": "Adopted."} for number in range(count)]
    return one_cluster(count)[0], {"cni-before-nodes": {"exemptions": exemptions}}


def calls(nodes, config):
    with cProfile.Profile() as profile:
        violations = check(nodes, config)
    assert len({violation.policy for violation in violations}) > len(RULES) / 3
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("shape", [one_cluster, a_cluster_each, an_exemption_each])
def test_ten_times_the_groups_take_ten_times_the_work(shape):
    assert calls(*shape(300)) / calls(*shape(30)) < 10.5
