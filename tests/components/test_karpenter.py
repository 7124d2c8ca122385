"""Karpenter's controller has somewhere to run, and what it needs in each kind of network."""

import pulumi
import pytest

from eks_components import ClusterSpec, Karpenter, Platform, SpecError
from eks_components.testing import plan
from tests.components.another_stack import in_another_stack
from tests.components.support import spec
from tests.support.repository import stack_spec

GROUP = {"node_groups": {"a": {"desired_size": 2}}}
ISOLATED = {"network": {"nat": "none"}}
POOL = "karpenter.sh/nodepool"


def built(settings, **options):
    def program():
        karpenter = Platform("cluster", ClusterSpec(**spec(**{"karpenter": True, **settings}))).karpenter
        pulumi.export("values", karpenter.values)
        pulumi.export("profile", karpenter.instance_profile_name)

    result = plan(program, **options)
    return result, result.outputs["values"]


def may_run_on(values, labels):
    def holds(wish):
        label = labels.get(wish["key"])
        return label is None if wish["operator"] == "DoesNotExist" else label in wish["values"]

    required = values["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return any(all(map(holds, term["matchExpressions"])) for term in required["nodeSelectorTerms"])


def test_in_the_auto_stack_it_runs_on_auto_modes_nodes_and_not_on_its_own():
    _, values = built(stack_spec("auto"))
    assert may_run_on(values, {POOL: "system", "eks.amazonaws.com/compute-type": "auto"})
    assert may_run_on(values, {})
    assert not may_run_on(values, {POOL: "default"})


@pytest.mark.parametrize(
    "compute",
    [
        {},
        {"node_groups": {"a": {"os": "windows"}}},
        {"node_groups": {"a": {"min_size": 0, "desired_size": 0}}},
        {"fargate_profiles": {"apps": {"selectors": [{"namespace": "apps"}]}}},
    ],
)
def test_a_controller_with_nowhere_to_run_is_refused(compute):
    with pytest.raises(SpecError, match="nowhere to run"):
        built(compute)
    profile = {"system": {"selectors": [{"namespace": "kube-system"}]}}
    built(compute | {"fargate_profiles": profile, "irsa": True, "karpenter": {"mode": "irsa"}})


def test_the_values_fit_the_controller_to_the_groups():
    assert built(GROUP)[1].keys() == {"settings", "serviceAccount"}
    one_node = {"min_size": 1, "desired_size": 1, "taints": [{"key": "system", "effect": "NoSchedule"}]}
    _, values = built({"node_groups": {"a": one_node}})
    assert values["replicas"] == 1
    assert {"key": "system", "operator": "Exists"} in values["tolerations"]


@pytest.mark.parametrize("endpoints", [None, ["s3", "ssm"]])
@pytest.mark.parametrize(
    ("region", "sqs"),
    [("eu-west-1", "com.amazonaws.eu-west-1.sqs"), ("cn-north-1", "cn.com.amazonaws.cn-north-1.sqs")],
)
def test_with_no_nat_it_gets_endpoints_and_an_instance_profile(region, sqs, endpoints):
    result, values = built(GROUP | {"network": {"nat": "none", "endpoints": endpoints}}, region=region)
    services = {endpoint.inputs["serviceName"] for endpoint in result.select("ec2.VpcEndpoint")}
    assert {sqs, f"com.amazonaws.{region}.ssm"} <= services
    profile = result.one("iam.InstanceProfile")
    assert profile.inputs["role"] == result.one("iam.Role", "cluster-karpenter-nodes").outputs["name"]
    assert result.outputs["profile"] == profile.outputs["name"]
    assert values["settings"]["isolatedVPC"] is True


def test_your_own_vpc_can_be_said_to_be_isolated():
    result, values = built(GROUP | {"karpenter": {"isolated": True}})
    assert values["settings"]["isolatedVPC"]
    assert result.select("iam.InstanceProfile")


def test_custom_networking_reserves_the_first_interface():
    assert built(GROUP | {"network": {"pod_cidr": "100.64.0.0/16"}})[1]["settings"]["reservedENIs"] == "1"
    assert not {"reservedENIs", "isolatedVPC"} & built(GROUP)[1]["settings"].keys()


def test_in_another_stack_it_names_the_endpoints_that_the_cluster_lacks():
    def attach(ref):
        Karpenter("karpenter", ref)

    with pytest.raises(SpecError, match="no endpoint for sqs, ssm") as refusal:
        in_another_stack(ISOLATED, attach)
    listed = str(refusal.value).partition("endpoints: [")[2].partition("]")[0].split(", ")
    assert in_another_stack({"network": {"nat": "none", "endpoints": listed}}, attach).select(
        "iam.InstanceProfile"
    )
