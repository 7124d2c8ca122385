"""Edge subnets, warm pools, hooks, requirements and processor settings, from a first deploy to removal."""

import pytest

from tests.day_two.live import Live
from tests.support.specs import NETWORK, SELF_MANAGED, role
from tests.teams.permissions import allowed

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

OUTPOST = "arn:aws:outposts:eu-west-1:123456789012:outpost/op-0a1b2c3d4e5f60001"
EDGE = {
    "city": {"zone": "eu-west-1-ham-1a", "cidr": "10.0.224.0/24", "public": True},
    "rack": {"zone": "eu-west-1b", "cidr": "10.0.225.0/24", "outpost_arn": OUTPOST},
}
HOOK = {
    "transition": "terminate",
    "target_arn": "arn:aws:sqs:eu-west-1:123456789012:a",
    "role_arn": role("a"),
}
RULE = {"condition": "KernelReady", "reason": "SoftLockup", "wait_minutes": 5, "action": "no_action"}
REQUIREMENTS = {
    "vcpus": {"min": 4, "max": 4},
    "memory_mib": {"min": 8192},
    "memory_gib_per_vcpu": {"min": 3.5},
    "cpu_manufacturers": ["amazon-web-services"],
    "accelerators": {"max": 0},
}
BASES = {
    "managed": {"instance_types": ["m6a.2xlarge"], "node_repair": True},
    "fabric": {"instance_types": ["p4d.24xlarge"], "zones": ["eu-west-1a"], "efa": True},
    "warm": SELF_MANAGED,
    "chosen": SELF_MANAGED,
    "inplace": SELF_MANAGED | {"drain": False, "os": "bottlerocket"},
}
FEATURES = {
    "managed": {
        "update_strategy": "minimal",
        "repair": {"max_unhealthy_percent": 20, "max_parallel": 2, "rules": [RULE]},
        "cpu": {"threads_per_core": 1},
        "enclaves": True,
        "edge_subnets": ["city"],
    },
    "fabric": {"efa_only": True, "efa_ip_cards": [2], "cpu": {"cores": 24}, "enclaves": True},
    "warm": {"warm_pool": {"state": "running"}, "lifecycle_hooks": {"bye": HOOK}},
    "chosen": {"instance_requirements": REQUIREMENTS, "edge_subnets": ["rack"]},
    "inplace": {
        "warm_pool": {"max_prepared": 2},
        "instance_requirements": {"vcpus": {"min": 8}, "memory_mib": {"min": 8192}},
    },
}


class Look:
    def __init__(self, live):
        self.live = live
        self.ec2, self.scaling = map(live.sandbox.client, ("ec2", "autoscaling"))

    def instance(self, key):
        (id_,) = self.live.instances(key)
        return self.ec2.describe_instances(InstanceIds=[id_])["Reservations"][0]["Instances"][0]

    def tags(self, key):
        return {tag["Key"]: tag["Value"] for tag in self.instance(key)["Tags"]}

    def cards(self, key):
        tags = self.tags(key)
        (version,) = self.ec2.describe_launch_template_versions(
            LaunchTemplateId=tags["aws:ec2launchtemplate:id"],
            Versions=[tags["aws:ec2launchtemplate:version"]],
        )["LaunchTemplateVersions"]
        return [each["InterfaceType"] for each in version["LaunchTemplateData"]["NetworkInterfaces"]]

    def managed(self, key):
        names = {"clusterName": self.live.cluster["name"], "nodegroupName": self.live.nodes(key)[0].group}
        return self.live.eks.describe_nodegroup(**names)["nodegroup"]

    def warm(self, key):
        pool = self.scaling.describe_warm_pool(AutoScalingGroupName=self.live.nodes(key)[0].group)
        return [each["LifecycleState"] for each in pool["Instances"]]

    def hooks(self, key):
        found = self.scaling.describe_lifecycle_hooks(AutoScalingGroupName=self.live.nodes(key)[0].group)
        return [(each["LifecycleHookName"], each["HeartbeatTimeout"]) for each in found["LifecycleHooks"]]


def test_a_managed_groups_warm_pool_is_made_resized_read_back_and_removed(sandbox):
    live = Live(sandbox, node_groups={"a": {"warm_pool": {"max_prepared": 2}}}).created()
    look, nodes = Look(live), live.instances()

    def pool():
        (group,) = look.managed("a")["resources"]["autoScalingGroups"]
        found = look.scaling.describe_warm_pool(AutoScalingGroupName=group["name"])["Instances"]
        return [each["LifecycleState"] for each in found]

    assert pool() == ["Warmed:Stopped"]
    assert live.preview("--refresh").check().operations == []
    names = {"clusterName": live.cluster["name"], "nodegroupName": live.nodes("a")[0].group}
    live.eks.update_nodegroup_config(**names, warmPoolConfig={"enabled": False})
    live.change("--refresh", node_groups={"a": {"warm_pool": {"max_prepared": 3}}})
    assert pool() == ["Warmed:Stopped"] * 2
    live.change(node_groups={"a": {"warm_pool": None}})
    assert (pool(), live.instances()) == ([], nodes)


def test_each_takes_effect_stays_and_goes_again(sandbox):
    network = dict.fromkeys(NETWORK) | {"zones": 2, "edge_subnets": EDGE}
    live = Live(sandbox, network=network, node_groups={k: BASES[k] | FEATURES[k] for k in BASES}).created()
    look = Look(live)
    assert len(live.nodes()) == len(BASES)  # No warm machine has joined.
    managed, chosen = look.instance("managed"), look.instance("chosen")
    assert managed["CpuOptions"] == {"CoreCount": 4, "ThreadsPerCore": 1}
    assert managed["EnclaveOptions"] == {"Enabled": True}
    assert managed["Placement"]["AvailabilityZone"] == "eu-west-1-ham-1a"
    assert look.managed("managed")["updateConfig"]["updateStrategy"] == "MINIMAL"
    assert (
        look.managed("managed")["nodeRepairConfig"]["nodeRepairConfigOverrides"][0]["repairAction"]
        == "NoAction"
    )
    assert look.cards("fabric") == ["efa", "efa-only", "efa", "efa-only"]
    assert (look.warm("warm"), look.warm("inplace")) == (["Warmed:Running"] * 2, ["Warmed:Stopped"])
    assert look.hooks("warm") == [("bye", 300)]
    assert (chosen["OutpostArn"], chosen["InstanceType"].partition(".")[2]) == (OUTPOST, "xlarge")
    assert look.instance("inplace")["InstanceType"].endswith(".2xlarge")
    assert live.preview("--refresh").check().operations == []

    # What stays where it is: the pool's size and the managed group's settings. A hook replaces its group.
    stayed, replaced = live.instances("managed", "inplace"), live.instances("warm")
    live.change(
        node_groups={
            "managed": {"update_strategy": "default", "repair": None},
            "inplace": {"warm_pool": {"max_prepared": None}},
            "warm": {"lifecycle_hooks": None},
        }
    )
    assert live.instances("managed", "inplace") == stayed
    assert (look.hooks("warm"), live.instances("warm") & replaced) == ([], set())
    assert look.warm("inplace") == ["Warmed:Stopped"] * 2
    assert look.managed("managed")["updateConfig"]["updateStrategy"] == "DEFAULT"
    assert look.managed("managed")["nodeRepairConfig"] == {"enabled": True}

    live.change(
        network={"edge_subnets": None}, node_groups={k: dict.fromkeys(v) for k, v in FEATURES.items()}
    )
    for key in BASES:
        assert not {"CpuOptions", "EnclaveOptions", "OutpostArn"} & look.instance(key).keys()
    assert look.cards("fabric") == ["efa"] * 4
    assert look.warm("warm") == look.warm("inplace") == []
    assert look.instance("chosen")["InstanceType"] == look.instance("inplace")["InstanceType"] == "m6i.large"
    assert live.preview("--refresh").check().operations == []
    live.destroy()
    called = {f"{call.service}:{call.action}" for call in sandbox.cloud.journal()}
    assert called - allowed() == {"autoscaling:DescribeLifecycleHooks"}  # This test's own.
