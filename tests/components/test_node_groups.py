import json

import pytest

from eks_components import InputError
from tests.components.support import addon_values, node_config, planned, user_data
from tests.support.specs import role

SELF = {"kind": "self_managed"}
AMI = "ami-0123456789abcdef0"
KINDS = ["managed", "self_managed"]


def group(options=None, /, **settings):
    return planned(options, node_groups={"a": settings}, addons={"coredns": False})


@pytest.mark.parametrize(
    ("settings", "ami_type", "parameter"),
    [
        ({}, "AL2023_x86_64_STANDARD", "amazon-linux-2023/x86_64/standard"),
        ({"instance_types": ["m7g.large"]}, "AL2023_ARM_64_STANDARD", "amazon-linux-2023/arm64/standard"),
        ({"instance_types": ["g5.xlarge"]}, "AL2023_x86_64_NVIDIA", "amazon-linux-2023/x86_64/nvidia"),
        ({"instance_types": ["inf2.xlarge"]}, "AL2023_x86_64_NEURON", "amazon-linux-2023/x86_64/neuron"),
        ({"os": "al2", "version": "1.32"}, "AL2_x86_64", "1.32/amazon-linux-2/"),
        ({"os": "bottlerocket"}, "BOTTLEROCKET_x86_64", "aws-k8s-1.33/x86_64"),
        ({"os": "windows"}, "WINDOWS_CORE_2022_x86_64", "2022-English-Core-EKS_Optimized-1.33"),
    ],
)
def test_both_kinds_choose_the_image_from_os_and_instance_types(settings, ami_type, parameter):
    assert group(**settings).one("eks.NodeGroup").inputs["amiType"] == ami_type
    (lookup,) = [x for x in group(**settings, **SELF).lookups if "ssm" in x.token]
    assert parameter in lookup.args["name"]


def test_a_custom_image_sends_no_version_and_gets_the_cluster_from_outputs():
    p = group(os="al2023", ami_id=AMI, version="1.33")
    inputs, cluster = p.one("eks.NodeGroup").inputs, p.one("eks.Cluster").outputs
    assert inputs["amiType"] == "CUSTOM"
    assert not {"version", "releaseVersion"} & inputs.keys()
    assert node_config(p.one("LaunchTemplate", imageId=AMI))["cluster"] == {
        "name": "demo",
        "apiServerEndpoint": cluster["endpoint"],
        "certificateAuthority": cluster["certificateAuthority"]["data"],
        "cidr": "172.20.0.0/16",
    }


@pytest.mark.parametrize("preview", [False, True])
def test_a_first_plan_looks_up_no_cluster_and_no_group(preview):
    groups = {"a": {"os": "al2023", "ami_id": AMI}, "b": SELF}
    tokens = {x.token for x in planned({"preview": preview}, node_groups=groups).lookups}
    assert {t for t in tokens if t.startswith(("aws:eks", "aws:autoscaling"))} <= {
        "aws:eks/getAddonVersion:getAddonVersion",
        "aws:eks/getClusters:getClusters",  # A list, which does not fail for a cluster that is not there.
    }


@pytest.mark.parametrize("kind", KINDS)
def test_alike_groups_share_their_lookups(kind):
    counts = [
        len(planned(node_groups={f"g{n}": {"kind": kind} for n in range(count)}).lookups) for count in (1, 30)
    ]
    assert counts[0] == counts[1]


def test_a_taint_is_spelt_for_whoever_reads_it():
    taints = [{"key": "dedicated", "value": "batch", "effect": "NO_SCHEDULE"}]
    assert group(taints=taints).one("eks.NodeGroup").inputs["taints"] == taints
    assert "dedicated=batch:NoSchedule" in user_data(group(**SELF, taints=taints).one("LaunchTemplate"))


def test_the_template_version_is_a_number():
    assert group(disk_gb=50).one("eks.NodeGroup").inputs["launchTemplate"]["version"] == "1"
    own = group(launch_template={"id": "lt-0abc", "version": 3})
    assert own.one("eks.NodeGroup").inputs["launchTemplate"] == {"id": "lt-0abc", "version": "3"}
    assert own.select("LaunchTemplate") == []


def test_ssh_goes_in_the_template_and_opens_one_port_to_one_source():
    p = group(ssh_key="ops-key", ssh_from=["sg-0123456789abcdef0"])
    own, template = p.one("ec2.SecurityGroup", "*-a"), p.one("LaunchTemplate", keyName="ops-key")
    assert "remoteAccess" not in p.one("eks.NodeGroup").inputs
    assert (
        p.one("SecurityGroupIngressRule", securityGroupId=own.id, fromPort=22, toPort=22).inputs[
            "referencedSecurityGroupId"
        ]
        == "sg-0123456789abcdef0"
    )
    shared = p.one("eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"]
    assert template.inputs["vpcSecurityGroupIds"] == [shared, own.id]


@pytest.mark.parametrize("own_group", [None, True])
def test_exactly_one_of_a_nodes_security_groups_has_the_clusters_tag(own_group):
    tag = "kubernetes.io/cluster/demo"
    p = planned(
        tags={tag: "owned"},
        node_security_group=own_group,
        node_groups={"a": {**SELF, "ssh_from": ["10.0.0.0/8"]}},
    )
    tagged = {g.id for g in p.select("ec2.SecurityGroup") if tag in g.inputs["tags"]}
    tagged.add(p.one("eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"])
    attached = p.one("LaunchTemplate").inputs["vpcSecurityGroupIds"]
    assert (len(attached), len(tagged & set(attached))) == (2, 1)


def test_tags_reach_machines_and_auto_scaling_groups_and_do_not_leak():
    p = planned(
        tags={"cost": "42", "team": "core"}, node_groups={"a": {"tags": {"team": "batch"}}, "b": SELF}
    )
    for key, team in (("a", "batch"), ("b", "core")):
        specifications = p.one("LaunchTemplate", f"*-{key}").inputs["tagSpecifications"]
        assert {
            s["resourceType"]: (s["tags"]["cost"], s["tags"]["team"]) for s in specifications
        } == dict.fromkeys(("instance", "volume", "network-interface"), ("42", team))
    assert p.one("autoscaling.Tag", tag={"key": "team", "value": "batch"})
    own = {tag["key"]: tag["value"] for tag in p.one("autoscaling.Group").inputs["tags"]}
    assert own.items() >= {"cost": "42", "team": "core", "kubernetes.io/cluster/demo": "owned"}.items()


def test_resource_tags_change_nothing_that_rolls_nodes():
    plain, tagged = (planned(node_groups={"a": {}}, resource_tags=tags) for tags in ({}, {"audit": "x"}))
    assert tagged.one("eks.NodeGroup", tags={"audit": "x"})
    assert {**tagged.one("LaunchTemplate").inputs, "tags": None} == {
        **plain.one("LaunchTemplate").inputs,
        "tags": None,
    }


@pytest.mark.parametrize(("key", "warned"), [("tags", True), ("resource_tags", False)])
def test_a_tag_edit_that_rolls_nodes_is_announced(capsys, key, warned):
    group({"previous": group()}, **{key: {"team": "new"}})
    assert ("rolls the nodes of cluster-a" in capsys.readouterr().err) == warned


def test_a_group_that_scales_from_zero_describes_its_nodes_to_the_autoscaler():
    settings = {
        "min_size": 0,
        "labels": {"tier": "x"},
        "taints": [{"key": "k", "value": "v", "effect": "NoSchedule"}],
    }
    stem = "k8s.io/cluster-autoscaler"
    wanted = {f"{stem}/node-template/label/tier": "x", f"{stem}/node-template/taint/k": "v:NoSchedule"}
    assert {
        t.inputs["tag"]["key"]: t.inputs["tag"]["value"] for t in group(**settings).select("autoscaling.Tag")
    } == wanted
    own = {t["key"]: t["value"] for t in group(**settings, **SELF).one("autoscaling.Group").inputs["tags"]}
    assert own.items() >= {**wanted, f"{stem}/enabled": "true", f"{stem}/demo": "owned"}.items()


def test_self_managed_spot_mixes_instances_and_refreshes_them():
    p = group(
        **SELF,
        capacity="spot",
        instance_types=["m5.large", "m5a.large"],
        spot={"on_demand_base": 1},
        max_unavailable_percent=25,
    )
    assert p.one(
        "autoscaling.Group",
        mixedInstancesPolicy={
            "instancesDistribution": {"onDemandBaseCapacity": 1, "onDemandPercentageAboveBaseCapacity": 0},
            "launchTemplate": {"overrides": [{"instanceType": "m5.large"}, {"instanceType": "m5a.large"}]},
        },
        instanceRefresh={"preferences": {"minHealthyPercentage": 75, "maxHealthyPercentage": 133}},
    )


@pytest.mark.parametrize("kind", KINDS)
def test_efa_and_reservations_reach_the_template(kind):
    p = group(
        {"lookups": {"ec2.getInstanceType": {"efaSupported": True, "maximumNetworkCards": 4}}},
        kind=kind,
        instance_types=["p4d.24xlarge"],
        subnet_ids=["subnet-0a1b2c3d4e5f60001"],
        efa=True,
        capacity="capacity_block",
        capacity_reservation={"id": "cr-0123456789abcdef0"},
    )
    template = p.one(
        "LaunchTemplate",
        instanceType="p4d.24xlarge",
        instanceMarketOptions={"marketType": "capacity-block"},
        capacityReservationSpecification={
            "capacityReservationTarget": {"capacityReservationId": "cr-0123456789abcdef0"}
        },
    ).inputs
    assert [i["networkCardIndex"] for i in template["networkInterfaces"]] == [0, 1, 2, 3]
    assert "vpcSecurityGroupIds" not in template
    assert p.one(
        "SecurityGroupEgressRule", "*efa*", referencedSecurityGroupId=p.one("ec2.SecurityGroup", "*-a").id
    )


def test_efa_on_a_type_without_it_is_refused():
    with pytest.raises(InputError, match=r"m6i\.large has no Elastic Fabric Adapter"):
        group(
            {"lookups": {"ec2.getInstanceType": {"efaSupported": False}}},
            efa=True,
            subnet_ids=["subnet-0a1b2c3d4e5f60001"],
        )


@pytest.mark.parametrize(
    ("os", "device"), [("al2023", "/dev/xvda"), ("bottlerocket", "/dev/xvdb"), ("windows", "/dev/sda1")]
)
def test_the_disk_size_goes_to_the_disk_that_holds_containers(os, device):
    disks = group(os=os, disk_gb=80).one("LaunchTemplate").inputs["blockDeviceMappings"]
    sizes = {d["deviceName"]: d["ebs"]["volumeSize"] for d in disks}
    assert {name: size for name, size in sizes.items() if size} == {device: 80}
    assert {d["ebs"]["encrypted"] for d in disks} == {"true"}


def test_removing_or_reordering_groups_leaves_the_others_as_they_were():
    def resources(keys):
        p = planned(node_groups={key: {"kind": KINDS[ord(key) % 2]} for key in keys})
        return {r.urn: r.inputs for r in p.resources if r.type.startswith("aws:")}

    assert resources("cb").items() <= resources("abc").items()


def test_fargate_alone_gets_a_home_for_coredns():
    p = planned(fargate_profiles={"apps": {"selectors": [{"namespace": "apps"}]}})
    assert p.one(
        "eks.FargateProfile", selectors=[{"namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}}]
    )
    assert addon_values(p, "coredns") == {"computeType": "Fargate"}
    assert (
        len(
            planned(fargate_profiles={"all": {"selectors": [{"namespace": "kube-*"}]}}).select(
                "eks.FargateProfile"
            )
        )
        == 1
    )


def test_coredns_tolerates_the_taints_of_the_only_nodes():
    p = planned(node_groups={"a": {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}})
    assert {"key": "dedicated", "operator": "Exists"} in addon_values(p, "coredns")["tolerations"]


@pytest.mark.parametrize("groups", [{}, {"a": {"os": "windows"}}, {"a": {"min_size": 0, "desired_size": 0}}])
def test_with_nowhere_to_run_coredns_is_left_out_with_a_warning(groups):
    p = planned(node_groups=groups)
    assert p.select("eks.Addon", addonName="coredns") == []
    assert any("CoreDNS" in warning for warning in p.warnings)


def test_coredns_does_not_wait_for_nodes_that_join_later_unless_it_is_listed():
    hybrid = {"hybrid_nodes": {"node_cidrs": ["192.168.0.0/24"]}}
    assert planned(**hybrid).select("eks.Addon", addonName="coredns") == []
    assert planned(**hybrid, addons={"coredns": True}).one("eks.Addon", addonName="coredns")


def test_preserve_is_sent_on_update_only():
    p = planned(addons={"vpc-cni": {"conflicts": "preserve"}})
    assert p.one(
        "eks.Addon",
        addonName="vpc-cni",
        resolveConflictsOnCreate="OVERWRITE",
        resolveConflictsOnUpdate="PRESERVE",
    )


def test_karpenter_gets_its_queue_roles_entry_and_tags():
    p = planned(karpenter={"role_arn": role("karpenter-nodes")}, node_groups={"system": {}})
    queue = p.one("sqs.Queue")
    assert len(p.select("EventTarget", arn=queue.outputs["arn"])) == 5
    assert p.one("eks.AccessEntry", type="EC2_LINUX", principalArn=role("karpenter-nodes"))
    assert p.one("PodIdentityAssociation", namespace="kube-system", serviceAccount="karpenter")
    assert (
        len(p.select("ec2.Tag", key="karpenter.sh/discovery", value="demo")) == 3
    )  # Two subnets and a group.
    policy = p.one("iam.RolePolicy", "*controller-karpenter").inputs["policy"]
    assert len(policy) < 10240
    (passing,) = [s for s in json.loads(policy)["Statement"] if s["Action"] == ["iam:PassRole"]]
    assert passing["Resource"] == role("karpenter-nodes")
