"""Add-on values have the types of EKS's schemas, and undo no other setting."""

import pulumi
import pytest

from eks_components import Addon, AddonSpec, Cluster, ClusterSpec, SpecError
from eks_components.sandbox.cloud.eks.addon_schemas import schema_of, violations
from eks_components.testing import plan
from tests.components.support import addon_values, planned, spec

WINDOWS = {"node_groups": {"a": {}, "w": {"os": "windows"}}}
NO_PREFIXES = {"env": {"ENABLE_PREFIX_DELEGATION": "false"}}


@pytest.mark.parametrize(
    ("name", "written", "sent"),
    [
        (
            "vpc-cni",
            {"env": {"WARM_IP_TARGET": 5, "ENABLE_POD_ENI": True}, "init": {"env": {"X": False}}},
            {"env": {"WARM_IP_TARGET": "5", "ENABLE_POD_ENI": "true"}, "init": {"env": {"X": "false"}}},
        ),
        (
            "vpc-cni",
            {"enableNetworkPolicy": True, "nodeAgent": {"enabled": True, "metricsBindAddr": 8162}},
            {"enableNetworkPolicy": "true", "nodeAgent": {"enabled": True, "metricsBindAddr": "8162"}},
        ),
        (
            "coredns",
            {"replicaCount": 3, "autoScaling": {"enabled": False}, "resources": {"limits": {"cpu": 0.5}}},
            {"replicaCount": 3, "autoScaling": {"enabled": False}, "resources": {"limits": {"cpu": "0.5"}}},
        ),
        ("coredns", {"replicaCount": "3"}, {"replicaCount": 3}),
        (
            "aws-ebs-csi-driver",
            {"controller": {"nodeSelector": {"system": True}, "tolerations": [{"value": True}]}},
            {"controller": {"nodeSelector": {"system": "true"}, "tolerations": [{"value": "true"}]}},
        ),
    ],
)
def test_each_value_is_sent_with_the_type_of_its_schema(name, written, sent):
    assert list(violations(schema_of(name), written))
    assert addon_values(planned(node_groups={"a": {}}, addons={name: {"values": written}}), name) == sent
    assert list(violations(schema_of(name), sent)) == []


def by_hand(values, **settings):
    cluster = Cluster("cluster", ClusterSpec(**spec(**settings)).control_plane())
    Addon("cni", cluster.ref, "vpc-cni", AddonSpec(values=values))


def test_an_output_is_sent_as_text_too():
    result = plan(lambda: by_hand({"env": {"WARM_IP_TARGET": pulumi.Output.from_input(5.0)}}))
    assert addon_values(result, "vpc-cni") == {"env": {"WARM_IP_TARGET": "5"}}


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({"prefix_delegation": True}, NO_PREFIXES),
        ({"prefix_delegation": True}, {"env": {"ENABLE_PREFIX_DELEGATION": False}}),
        ({"prefix_delegation": True}, {"env": None}),
        ({"ip_family": "ipv6"}, NO_PREFIXES),
        ({"network": {"pod_cidr": "100.64.0.0/16"}}, {"env": {"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": False}}),
        (WINDOWS, {"enableWindowsIpam": "false"}),
        (WINDOWS | {"prefix_delegation": True}, {"enableWindowsPrefixDelegation": False}),
    ],
)
def test_a_value_that_undoes_a_setting_is_refused(settings, values):
    with pytest.raises(SpecError, match=r"addons\.vpc-cni\.values.*would undo that"):
        ClusterSpec(**spec(**settings, addons={"vpc-cni": {"values": values}}))
    ClusterSpec(**spec(addons={"vpc-cni": {"values": values}}))


def test_a_value_that_agrees_passes_and_a_clash_by_hand_is_refused():
    agrees = {"vpc-cni": {"values": {"env": {"ENABLE_PREFIX_DELEGATION": True, "WARM_PREFIX_TARGET": 2}}}}
    sent = addon_values(planned(prefix_delegation=True, addons=agrees), "vpc-cni")
    assert sent == {"env": {"ENABLE_PREFIX_DELEGATION": "true", "WARM_PREFIX_TARGET": "2"}}
    with pytest.raises(SpecError, match="would undo that"):
        plan(
            lambda: by_hand(
                {"env": {"ENABLE_PREFIX_DELEGATION": pulumi.Output.from_input("false")}},
                prefix_delegation=True,
            )
        )
