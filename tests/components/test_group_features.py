"""Requirements, processors, warm pools, hooks and edge subnets, in the offline plan."""

import os
import shlex
import subprocess
import tomllib

import pytest

from eks_components import InputError
from tests.components.support import OWN_VPC, node_config, planned, user_data
from tests.support.specs import SELF_MANAGED, role

WANTED = {"vcpus": {"min": 2}, "memory_mib": {"min": 4096}}
CHOSEN = SELF_MANAGED | {"instance_requirements": WANTED}
HOOKED = SELF_MANAGED | {"lifecycle_hooks": {"up": {"transition": "launch"}}}
FABRIC = {"instance_types": ["p4d.24xlarge"], "subnet_ids": OWN_VPC["subnet_ids"][:1], "efa": True}
CITY = {"zone": "eu-west-1-ham-1a", "cidr": "10.0.224.0/24"}
FAR = ["subnet-0a1b2c3d4e5f60009"]
OUTPOST = {"outpostArn": "arn:aws:outposts:eu-west-1:123456789012:outpost/op-1"}
LOCAL, WAVELENGTH = {"availabilityZone": CITY["zone"]}, {"availabilityZone": "eu-west-1-wl1-dub-wlz-1"}


def one(group, before=None, **settings):
    options = {}
    if before is not None:  # As `diff` plans an update.
        options = {"deployed": True, "run_dynamic": True}
        options["previous"] = planned(options, node_groups={"a": before}, **settings)
    return planned(options, node_groups={"a": group}, **settings)


def requirements(plan):
    policy = plan.one("autoscaling.Group").inputs["mixedInstancesPolicy"]
    assert policy["instancesDistribution"]["onDemandAllocationStrategy"] == "lowest-price"
    return policy["launchTemplate"]["overrides"][0]["instanceRequirements"]


def disks(plan):
    return [each["ebs"]["volumeType"] for each in plan.one("LaunchTemplate").inputs["blockDeviceMappings"]]


def far(answer):
    return {"lookups": {"ec2.getSubnet": lambda lookup: answer if lookup.args["id"] in FAR else None}}


@pytest.mark.parametrize(
    ("more", "image"),
    [
        ({}, "x86_64/standard"),
        ({"cpu_manufacturers": ["amazon-web-services"]}, "arm64/standard"),
        ({"accelerator_manufacturers": ["nvidia"]}, "x86_64/nvidia"),
    ],
)
def test_requirements_choose_the_image_and_name_no_type(more, image):
    asked = []
    options = {"lookups": {"ssm.getParameter": lambda lookup: asked.append(lookup.args["name"])}}
    plan = planned(options, node_groups={"a": SELF_MANAGED | {"instance_requirements": WANTED | more}})
    assert image in asked[0]
    assert requirements(plan)["vcpuCount"] == {"min": 2}
    assert "instanceType" not in plan.one("LaunchTemplate").inputs


def test_with_prefixes_requirements_leave_out_machines_that_get_none():
    plan = one(CHOSEN, prefix_delegation=True)
    assert {"m4.*", "t2.*"} <= set(requirements(plan)["excludedInstanceTypes"])
    assert node_config(plan.one("LaunchTemplate"))["kubelet"]["config"]["maxPods"] == 110
    assert "excludedInstanceTypes" not in requirements(one(CHOSEN))


@pytest.mark.parametrize(
    ("wanted", "cluster", "words"),
    [
        ({"allowed_types": ["m*"]}, {"prefix_delegation": True}, "not a Nitro family"),
        ({"memory_mib": {"min": 1024}}, {"prefix_delegation": True}, "cannot hold 110 pods"),
        ({}, {"network": {"pod_cidr": "100.64.0.0/16"}}, "max_pods: with custom networking"),
    ],
)
def test_requirements_that_could_leave_pods_without_room_are_refused(wanted, cluster, words):
    with pytest.raises(InputError, match=words):
        one(SELF_MANAGED | {"instance_requirements": WANTED | wanted}, **cluster)


def test_requirements_cannot_give_way_to_a_list_in_place():
    listed = SELF_MANAGED | {"instance_types": ["m7i.large", "m6i.large"]}
    assert one(listed, before=CHOSEN).one("autoscaling.Group").replaced_by
    with pytest.raises(InputError, match="taking the cheapest type"):
        one(listed | {"drain": False}, before=CHOSEN | {"drain": False})


def test_cores_and_threads_are_sent_together():
    plan = one({"instance_types": ["m6i.2xlarge"], "cpu": {"threads_per_core": 1}})
    assert plan.one("LaunchTemplate").inputs["cpuOptions"] == {"coreCount": 4, "threadsPerCore": 1}


@pytest.mark.parametrize(
    ("group", "words"),
    [
        ({"cpu": {"cores": 4}}, "m6i.large does not take 4"),
        ({"cpu": {"threads_per_core": 1}, "instance_types": ["m6i.large", "m6i.xlarge"]}, "differ in it"),
        ({"cpu": {"cores": 4}, "instance_types": ["m5.metal"]}, "fixed cores"),
        ({"cpu": {"amd_sev_snp": True}}, "amd_sev_snp: m6i.large does not offer"),
        ({"enclaves": True}, "enclaves: m6i.large does not offer"),
        (
            {"warm_pool": {"state": "hibernated"}, "instance_types": ["g5.xlarge"]},
            "state: g5.xlarge does not",
        ),
        (FABRIC | {"efa_only": True, "efa_ip_cards": [4]}, "card 4"),
        (FABRIC | {"efa_only": True, "instance_types": ["c6i.32xlarge"]}, "no effect"),
    ],
)
def test_what_a_type_does_not_offer_is_refused(group, words):
    with pytest.raises(InputError, match=words):
        one(group)


def test_a_minimal_strategy_must_be_taken_back_in_so_many_words():
    minimal, default = {"update_strategy": "minimal"}, {"update_strategy": "default"}
    with pytest.raises(InputError, match="Set `update_strategy: default`"):
        one({}, before=minimal)
    assert (
        one(default, before=minimal).one("eks.NodeGroup").inputs["updateConfig"]["updateStrategy"]
        == "DEFAULT"
    )
    assert one({}, before=default).one("eks.NodeGroup").inputs["updateConfig"] == {
        "maxUnavailablePercentage": 33
    }


def test_a_managed_pool_comes_and_goes_in_place():
    group = one({"warm_pool": {"reuse": True}}, before={}).one("eks.NodeGroup")
    pool = {"minSize": 0, "maxGroupPreparedCapacity": -1, "poolState": "STOPPED", "reuseOnScaleIn": True}
    assert (group.inputs["warmPoolConfig"], group.replaced_by) == (pool, ())
    assert group.inputs["launchTemplate"] == group.was.inputs["launchTemplate"]


def test_a_self_managed_pool_needs_new_nodes_but_its_size_does_not():
    pool = SELF_MANAGED | {"warm_pool": True}
    assert one(pool, before=SELF_MANAGED).one("autoscaling.Group").replaced_by
    assert not one(pool | {"warm_pool": {"min_size": 1}}, before=pool).one("autoscaling.Group").replaced_by


def test_a_warm_bottlerocket_machine_waits():
    template = one(SELF_MANAGED | {"warm_pool": True, "os": "bottlerocket"}).one("LaunchTemplate")
    assert tomllib.loads(user_data(template))["settings"]["autoscaling"] == {"should-wait": True}


def test_a_warm_al2023_machine_waits_through_failures_until_it_is_in_service(tmp_path):
    text = user_data(one(SELF_MANAGED | {"warm_pool": True}).one("LaunchTemplate"))
    (line,) = [line for line in text.splitlines() if line.startswith("ExecStartPre=")]
    (tmp_path / "states").write_text("Warmed:Running\nfail\nWarmed:Stopped\nInService\nunread\n")
    stand_ins = {"sleep": "", "imds": 'head -1 states | grep -v fail; ok=$?; sed -i 1d states; exit "$ok"'}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}"}
    subprocess.run(shlex.split(line.partition("=")[2]), cwd=tmp_path, env=environment, check=True, timeout=60)
    assert (tmp_path / "states").read_text() == "unread\n"


@pytest.mark.parametrize("more", [{}, {"instance_refresh": False}])
@pytest.mark.parametrize(("before", "after"), [(SELF_MANAGED, HOOKED), (HOOKED, SELF_MANAGED)])
def test_a_hook_replaces_its_group_once_it_is_sure_that_it_can_drain(before, after, more):
    plan = one(after | more, before=before | more)
    assert "initialLifecycleHooks" in plan.one("autoscaling.Group").replaced_by
    checks = [each for each in plan.select("DrainCheck") if "groups" in each.inputs]
    assert any(each.inputs["groups"] != each.was.inputs["groups"] for each in checks)
    named = more | {"name": "exact"}
    with pytest.raises(InputError, match="cannot be named exact too"):
        one(after | named, before=before | named)


def test_an_edge_subnet_has_only_the_groups_that_name_it_and_gives_them_gp2():
    network = {"edge_subnets": {"city": CITY}}
    plan = one({"edge_subnets": ["city"], "os": "bottlerocket"}, network=network)
    subnet = plan.one("ec2.Subnet", "*-edge-city").id
    assert plan.one("eks.NodeGroup").inputs["subnetIds"] == [subnet]
    assert subnet not in plan.one("eks.Cluster").inputs["vpcConfig"]["subnetIds"]
    assert plan.one("RouteTableAssociation", subnetId=subnet)
    assert disks(plan) == ["gp2", "gp2"]
    assert disks(one({"edge_subnets": ["city"], "disk": {"type": "gp3"}}, network=network)) == ["gp3"]


def test_an_edge_subnet_moves_only_to_a_new_range():
    before = {"previous": planned(network={"edge_subnets": {"city": CITY}})}
    moved = CITY | {"zone": "eu-west-1-waw-1a"}
    with pytest.raises(InputError, match="Change `cidr` too"):
        planned(before, network={"edge_subnets": {"city": moved}})
    planned(before, network={"edge_subnets": {"city": moved | {"cidr": "10.0.225.0/24"}}})


@pytest.mark.parametrize("place", [OUTPOST, WAVELENGTH, LOCAL])
def test_a_users_edge_subnet_takes_no_control_plane_or_fargate(place):
    network = OWN_VPC | {"subnet_ids": OWN_VPC["subnet_ids"] + FAR}
    with pytest.raises(InputError, match="cannot put a control plane"):
        planned(far(place), network=network)
    network["control_plane_subnet_ids"] = OWN_VPC["subnet_ids"]
    with pytest.raises(InputError, match="Fargate runs no pods"):
        planned(far(place), network=network, fargate_profiles={"f": {"selectors": [{"namespace": "*"}]}})


@pytest.mark.parametrize("place", [OUTPOST, WAVELENGTH])
def test_a_users_outpost_takes_only_a_self_managed_group_with_stated_disks(place):
    group = {"subnet_ids": FAR, "role_arn": role("a")}
    assert planned(far(LOCAL), node_groups={"a": group}).one("eks.NodeGroup")
    with pytest.raises(InputError, match="no managed group"):
        planned(far(place), node_groups={"a": group})
    with pytest.raises(InputError, match="may lack the default, gp3"):
        planned(far(place), node_groups={"a": group | SELF_MANAGED})
    assert disks(
        planned(far(place), node_groups={"a": group | SELF_MANAGED | {"disk": {"type": "gp2"}}})
    ) == ["gp2"]
