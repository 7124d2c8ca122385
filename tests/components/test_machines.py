"""A launch template suits its instance types, and one that exists does not change for that."""

import re

import pytest
from moto.ec2.models.instance_types import INSTANCE_TYPES

from eks_components import InputError
from eks_components.spec.instances import is_nitro
from eks_components.testing.placeholder_machines import instance_type
from tests.components.support import node_config, planned, user_data
from tests.support.specs import NETWORK

KINDS = ["managed", "self_managed"]
ONE_ZONE = {"subnet_ids": NETWORK["subnet_ids"][:1]}
PREFIXES, IPV6 = {"prefix_delegation": True}, {"ip_family": "ipv6"}
CUSTOM = {"network": {**NETWORK, "pod_subnet_ids": ["subnet-8", "subnet-9"]}}
SMALL = {"encryption": False, "logs": {"types": []}, "security_group": False}


def as_ec2_says(lookup):
    facts = INSTANCE_TYPES[lookup.args["instanceType"]]
    network = facts["NetworkInfo"]
    return {
        "defaultVcpus": facts["VCpuInfo"]["DefaultVCpus"],
        "memorySize": facts["MemoryInfo"]["SizeInMiB"],
        "maximumNetworkInterfaces": network["MaximumNetworkInterfaces"],
        "maximumIpv4AddressesPerInterface": network["Ipv4AddressesPerInterface"],
        "maximumNetworkCards": network["MaximumNetworkCards"],
        "networkCards": [
            {"index": card["NetworkCardIndex"], "maximumInterfaces": card["MaximumNetworkInterfaces"]}
            for card in network["NetworkCards"]
        ],
        "efaSupported": network["EfaSupported"],
        "efaMaximumInterfaces": network.get("EfaInfo", {}).get("MaximumEfaInterfaces", 0),
    }


def plan_of(types, cluster=None, previous=None, **group):
    options = {
        "lookups": {"ec2.getInstanceType": as_ec2_says},
        **({"previous": previous} if previous else {}),
    }
    groups = {"a": {"instance_types": types.split(), **group}}
    return planned(options, node_groups=groups, **SMALL, **(cluster or {}))


def template(*args, **group):
    return plan_of(*args, **group).one("LaunchTemplate")


def kubelet(*args, **group):
    return node_config(template(*args, **group))["kubelet"]["config"]


@pytest.mark.parametrize(
    ("types", "cluster", "pods"),
    [
        ("m6i.large", PREFIXES, 110),
        ("t2.large", PREFIXES, 35),
        ("m6i.large t2.medium", PREFIXES, 17),
        ("t3.micro", PREFIXES, 30),
        ("t3.micro", PREFIXES | CUSTOM, 18),
        ("t3.nano", IPV6, 4),
        ("t3.small", IPV6, 110),
        ("p5.48xlarge", CUSTOM, 51),
    ],
)
def test_the_pod_limit_is_one_that_every_type_holds_and_reserved_memory_follows(types, cluster, pods):
    assert kubelet(types, cluster) == {"maxPods": pods, "kubeReserved": {"memory": f"{255 + 11 * pods}Mi"}}


def test_reserved_memory_follows_a_stated_limit_unless_it_is_stated_too():
    assert kubelet("m6i.large", kubelet={"config": {"maxPods": 20}})["kubeReserved"] == {"memory": "475Mi"}
    own = {"kubeReserved": {"memory": "1Gi", "cpu": "1"}}
    assert kubelet("m6i.large", max_pods=20, kubelet={"config": own}) == {"maxPods": 20, **own}


def test_each_other_os_is_told_a_limit_that_it_holds():
    def text(os):
        return user_data(template("t2.large", PREFIXES | {"version": "1.32"}, kind="self_managed", os=os))

    assert "--max-pods=35 --kube-reserved=cpu=70m,ephemeral-storage=1Gi,memory=640Mi" in text("al2")
    assert "max-pods = 35" in text("bottlerocket")
    assert "--max-pods=11'" in text("windows")


@pytest.mark.parametrize(
    ("types", "cluster", "group", "words"),
    [
        ("t2.large", IPV6, {}, "not a Nitro type"),
        ("m6i.large m4.large", IPV6, {"kind": "self_managed"}, r'instance_types\[1\]: "m4.large"'),
        ("hpc6id.32xlarge", CUSTOM, {}, "has one interface"),
        ("m6i.large", {}, {"max_pods": 30}, "max_pods: 30 is more than the 29 .*`prefix_delegation: true`"),
        ("m6i.large", CUSTOM, {"kubelet": {"config": {"maxPods": 21}}}, "maxPods: 21 is more than the 20"),
        ("t2.large", PREFIXES, {"max_pods": 36}, "Use 35 or fewer, or a larger type"),
        ("t3.micro", {"cni": "other"}, {"max_pods": 110}, "memory of t3.micro.*Use 30 or fewer"),
    ],
)
def test_a_type_that_cannot_serve_the_network_or_the_limit_is_refused(types, cluster, group, words):
    with pytest.raises(InputError, match=words):
        plan_of(types, cluster, **group)


@pytest.mark.parametrize(
    ("cluster", "pods"),
    [
        ({}, 29),
        (PREFIXES, 200),
        ({"cni": "other"}, 200),
        ({"addons": {"vpc-cni": {"values": {"env": {"ENABLE_POD_ENI": "true"}}}}}, 38),
    ],
)
def test_a_limit_that_the_network_can_serve_is_taken(cluster, pods):
    assert kubelet("m6i.large", cluster, max_pods=pods)["maxPods"] == pods


def test_the_names_of_nitro_types_are_known_and_an_offline_guess_holds_no_fewer_pods():
    for name, facts in INSTANCE_TYPES.items():
        network, guess = facts["NetworkInfo"], instance_type(name)
        assert is_nitro(name) == (facts.get("Hypervisor") != "xen"), name
        real = network["NetworkCards"][0]["MaximumNetworkInterfaces"] * (
            network["Ipv4AddressesPerInterface"] - 1
        )
        slots = guess["networkCards"][0]["maximumInterfaces"] * (
            guess["maximumIpv4AddressesPerInterface"] - 1
        )
        assert slots >= real, name


def interfaces(types, **settings):
    found = template(types, efa=True, **ONE_ZONE, **settings).inputs["networkInterfaces"]
    return [(each["networkCardIndex"], each["deviceIndex"], each["interfaceType"]) for each in found]


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ("c5n.18xlarge", [(0, 0, "efa")]),
        ("i7ie.48xlarge", [(0, 0, "efa")]),
        ("c6in.32xlarge i7ie.48xlarge", [(0, 0, "efa")]),
        ("hpc6id.32xlarge", [(0, 0, "efa"), (1, 0, "efa")]),
        ("p4d.24xlarge", [(0, 0, "efa"), (1, 1, "efa"), (2, 1, "efa"), (3, 1, "efa")]),
        ("p6-b300.48xlarge", [(0, 0, "interface"), *((card, 1, "efa") for card in range(1, 17))]),
    ],
)
def test_efas_go_only_where_every_type_takes_them(types, expected):
    assert interfaces(types) == expected


def test_efas_that_no_one_template_can_give_are_refused():
    with pytest.raises(InputError, match="different network cards"):
        interfaces("p6-b300.48xlarge p5.48xlarge")
    with pytest.raises(InputError, match="Remove `public`"):
        plan_of("p5.48xlarge", {"network": {}}, efa=True, public=True, zones=["eu-west-1a"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_capacity_block_takes_only_the_subnets_of_one_zone(kind):
    block = {"kind": kind, "capacity": "capacity_block", "capacity_reservation": {"id": "cr-1"}}
    with pytest.raises(InputError, match=r"subnet_ids: .*eu-west-1a and eu-west-1b"):
        plan_of("p5.48xlarge", subnet_ids=NETWORK["subnet_ids"], **block)
    assert template("p5.48xlarge", **ONE_ZONE, **block).inputs["instanceMarketOptions"]


def test_a_placement_group_is_made_for_the_template():
    plan = plan_of("c5n.18xlarge", placement={"strategy": "cluster"}, **ONE_ZONE)
    made = plan.one("PlacementGroup", strategy="cluster").outputs["name"]
    assert plan.one("LaunchTemplate").inputs["placement"] == {"groupName": made}


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_template_keeps_tags_out_of_the_metadata(kind):
    assert template("m6i.large", kind=kind).inputs["metadataOptions"]["instanceMetadataTags"] == "disabled"


B300 = "p6-b300.48xlarge"
COMMENTED = "# Ours.\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
OLD = {"efa": True, "pre_script": COMMENTED, **ONE_ZONE}


def as_released(plan):
    """Release 0.1.0 kept nothing of a template in the group's lock."""
    lock = plan.one("Lock", "cluster-a")
    del lock.inputs["kept"], lock.outputs["kept"]
    return plan


def renewed(plan):
    found = plan.one("LaunchTemplate")
    parts = {
        "metadata": "instanceMetadataTags" in found.inputs["metadataOptions"],
        "interfaces": found.inputs["networkInterfaces"][0]["interfaceType"] == "interface",
        "reserve": "kubeReserved" in user_data(found),
        "script": not re.search("#!/bin/bash\n# Ours", user_data(found)),
    }
    return {part for part, is_new in parts.items() if is_new}


@pytest.mark.parametrize("kind", KINDS)
def test_a_released_template_keeps_each_part_until_an_edit_changes_that_part(kind):
    def after(previous, **edits):
        return plan_of(B300, PREFIXES, previous, kind=kind, **OLD, **edits)

    new = after(None)
    assert renewed(new) == renewed(after(new)) == {"metadata", "interfaces", "reserve", "script"}
    upgraded = after(as_released(new))
    assert renewed(upgraded) == renewed(after(upgraded, max_size=9, disk_gb=99)) == set()
    assert renewed(after(upgraded, metadata={"hop_limit": 2})) == {"metadata"}
    assert renewed(after(upgraded, max_pods=99)) == {"reserve", "script"}


def test_a_released_limit_that_the_type_cannot_hold_is_refused_once_it_is_edited():
    upgraded = plan_of("m6i.large", None, as_released(plan_of("m6i.large")), max_pods=50)
    assert node_config(upgraded.one("LaunchTemplate"))["kubelet"]["config"] == {"maxPods": 50}
    with pytest.raises(InputError, match="more than the 29"):
        plan_of("m6i.large", None, upgraded, max_pods=51)


def test_an_imported_template_stays_as_it_is_after_its_entry_is_deleted():
    imported = plan_of(B300, PREFIXES | {"imports": {"ec2.LaunchTemplate/a": "lt-1"}}, **OLD)
    assert renewed(imported) == renewed(plan_of(B300, PREFIXES, imported, **OLD)) == set()
