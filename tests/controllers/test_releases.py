"""The controllers' releases: their values, roles, versions and places."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

from eks_components import InputError, Platform
from eks_components.spec import charts
from eks_components.testing import plan as plan_of
from tests.components.support import addon_values, planned, spec
from tests.controllers.support import (
    BALANCER,
    CLASS,
    GROUP,
    KARPENTER,
    LOCAL_CHART,
    ON_FARGATE,
    POOL,
    policy,
    published,
    release,
    values,
)

BOTH = KARPENTER | {"load_balancer_controller": True}
ALL = BOTH | {
    "node_pools": {"apps": {}},
    "cluster_autoscaler": True,
    "storage": {"efs": True, "efs_file_system_id": "fs-0a1b2c3d"},
    "metrics_server": True,
    "external_dns": {"zones": ["Z1", "Z2"], "values": {"extraArgs": ["--min-ttl=60s"]}},
    "cert_manager": {"zones": ["Z1"]},
    "teams": {"web": {}},
    "charts": {"web": LOCAL_CHART | {"after": ["db"]}, "db": LOCAL_CHART},
    "tags": {"env": "dev"},
}
ROLE_ARN = "eks.amazonaws.com/role-arn"


@pytest.fixture(scope="module")
def whole():
    return planned(**ALL)


@pytest.fixture(scope="module")
def on_fargate():
    return planned(**ON_FARGATE, karpenter={"install": True, "mode": "irsa"}, load_balancer_controller=True)


def test_a_spec_with_none_of_the_keys_has_nothing_in_the_cluster():
    plan = planned(**GROUP, karpenter=True, auto_mode=True)
    assert [r for r in plan.resources if "kubernetes" in r.type or r.type.endswith("Cleanup")] == []


def unknown_keys(ours, theirs, path=()):
    """An empty or absent default takes any keys."""
    for key, value in ours.items() if theirs else ():
        if key not in theirs:
            yield ".".join((*path, key))
        elif isinstance(value, dict):
            yield from unknown_keys(value, theirs[key], (*path, key))


@pytest.mark.parametrize(
    ("name", "folder"), [("karpenter", "karpenter"), (BALANCER, "load-balancer-controller")]
)
def test_each_value_is_one_that_the_published_chart_has(whole, on_fargate, name, folder):
    theirs = published(f"{folder}/values.yaml")
    mirror = {"values": {"controller": {"image": {"repository": "mirror"}}}}
    isolated = planned(
        network={"nat": "none", "pod_cidr": "100.64.0.0/16"},
        node_groups={"a": {"desired_size": 1, "taints": [{"key": "k", "effect": "NoSchedule"}]}},
        karpenter={"install": True, **mirror},
        load_balancer_controller={"values": mirror["values"]["controller"]},
    )
    for plan in (whole, on_fargate, isolated):
        assert list(unknown_keys(values(plan, name), theirs)) == []
    assert list(unknown_keys({"serviceAccount": {"nmae": "a"}}, theirs)) == ["serviceAccount.nmae"]
    image = theirs.get("controller", theirs)["image"]
    assert image["tag"].removeprefix("v") == release(whole, name).inputs["version"]


def actions(document):
    return {action for statement in document["Statement"] for action in statement["Action"]}


@pytest.mark.parametrize(
    ("region", "partition", "file"),
    [("eu-west-1", "aws", ""), ("cn-north-1", "aws-cn", "_cn"), ("us-gov-west-1", "aws-us-gov", "_us-gov")],
)
def test_policies_hold_in_each_partition_and_the_balancers_has_the_published_actions(region, partition, file):
    plan = planned({"region": region}, **ALL)
    for inline in plan.select("iam.RolePolicy"):
        arns = [word for word in inline.inputs["policy"].split('"') if word.startswith("arn:")]
        assert {arn.split(":")[1] for arn in arns} <= {partition}, inline.name
    theirs = published(f"load-balancer-controller/iam_policy{file}.json")
    ours = actions(policy(plan, "cluster-load-balancer"))
    assert actions(theirs) <= ours <= actions(published("load-balancer-controller/iam_policy.json"))


def test_a_controller_can_delete_and_scale_only_what_is_this_clusters(whole):
    for role, action, tag in (
        ("load-balancer", "elasticloadbalancing:DeleteLoadBalancer", {"elbv2.k8s.aws/cluster": "demo"}),
        ("load-balancer", "ec2:DeleteSecurityGroup", {"elbv2.k8s.aws/cluster": "demo"}),
        ("autoscaler", "autoscaling:SetDesiredCapacity", {"k8s.io/cluster-autoscaler/demo": "owned"}),
    ):
        (statement,) = [s for s in policy(whole, f"cluster-{role}")["Statement"] if action in s["Action"]]
        assert statement["Condition"] == {"StringEquals": {f"aws:ResourceTag/{k}": v for k, v in tag.items()}}


def test_dns_roles_change_only_the_zones_that_are_named(whole):
    for role, zones in (("external-dns", ["Z1", "Z2"]), ("cert-manager", ["Z1"])):
        statements = policy(whole, f"cluster-{role}")["Statement"]
        (changing,) = [s for s in statements if "route53:ChangeResourceRecordSets" in s["Action"]]
        assert changing["Resource"] == [f"arn:aws:route53:::hostedzone/{zone}" for zone in zones]
    assert addon_values(whole, "external-dns")["extraArgs"] == [
        "--zone-id-filter=Z1",
        "--zone-id-filter=Z2",
        "--min-ttl=60s",
    ]
    addon = whole.one("eks.Addon", addonName="cert-manager")
    assert "podIdentityAssociations" not in addon.inputs  # EKS refuses them for this add-on.
    whole.assert_before(whole.one("PodIdentityAssociation", serviceAccount="cert-manager"), addon)


def test_two_generations_of_a_policy_fit_in_one_role():
    plan = planned(**BOTH, name="n" * 40)
    for role in ("cluster-karpenter-controller", "cluster-load-balancer"):
        assert 2 * len(json.dumps(policy(plan, role), separators=(",", ":"))) <= 10_240


def test_the_order_of_a_whole_cluster(whole):
    def addon(name):
        return whole.one("eks.Addon", addonName=name)

    def cleanup(job):
        return whole.select("Cleanup", job=job)

    chains = [
        [addon("coredns"), release(whole, "karpenter"), cleanup("karpenter"), whole.one(CLASS)],
        [release(whole, "karpenter-crd"), release(whole, "karpenter")],
        [
            whole.one(CLASS),
            cleanup("pool"),
            whole.one(POOL),
            addon("metrics-server"),
            release(whole, BALANCER),
        ],
        [
            release(whole, "cluster-autoscaler"),
            release(whole, BALANCER),
            cleanup("balancers"),
            release(whole, "db"),
        ],
        [
            addon("aws-ebs-csi-driver"),
            whole.select("StorageClass", metadata={"name": "gp3"}),
            release(whole, "db"),
        ],
        [[*cleanup("driver"), whole.one("Namespace")], release(whole, "db"), release(whole, "web")],
    ]
    for chain in chains:
        for first, then in pairwise(chain):
            whole.assert_before(first, then)
    for name, role in (("karpenter", "karpenter-controller"), (BALANCER, "load-balancer")):
        rights = [
            whole.one("RolePolicy", f"cluster-{role}-*"),
            whole.one("PodIdentityAssociation", serviceAccount=name),
        ]
        whole.assert_before([*rights, addon("eks-pod-identity-agent")], release(whole, name))


def test_no_input_of_a_workloads_provider_depends_on_what_is_deleted_before_it_is_replaced():
    result = plan_of(lambda: Platform("cluster", spec(**ALL)).kubernetes_provider())
    provider = result.one("pulumi:providers:kubernetes", "cluster")
    sources = {
        result[urn].type.partition(":")[0] for urns in provider.property_dependencies.values() for urn in urns
    }
    assert "kubernetes" not in sources
    result.assert_before(result.select("StorageClass"), provider)


def test_on_fargate_a_controller_gets_its_role_by_irsa(on_fargate):
    assert not on_fargate.select("PodIdentityAssociation")
    for name, role in (("karpenter", "cluster-karpenter-controller"), (BALANCER, "cluster-load-balancer")):
        arn = on_fargate.one("iam.Role", role).outputs["arn"]
        assert values(on_fargate, name)["serviceAccount"] == {"name": name, "annotations": {ROLE_ARN: arn}}


def test_where_all_nodes_have_taints_everything_tolerates_them():
    tainted = {"node_groups": {"a": {"taints": [{"key": "only", "effect": "NoSchedule"}]}}}
    plan = planned(**ALL | tainted | {"node_pools": {}})
    placed = [
        *(values(plan, name) for name in ("karpenter", BALANCER, "cluster-autoscaler")),
        *(addon_values(plan, name) for name in ("metrics-server", "external-dns", "cert-manager")),
        addon_values(plan, "cert-manager")["webhook"],
        addon_values(plan, "aws-ebs-csi-driver")["controller"],
    ]
    assert [each for each in placed if {"key": "only", "operator": "Exists"} not in each["tolerations"]] == []


def test_values_merge_over_ours_and_a_mirror_has_both_of_karpenters_charts():
    plan = planned(
        **GROUP,
        karpenter={
            "install": True,
            "repository": "oci://mirror/k/",
            "values": {"settings": {"batchMaxDuration": "5s"}},
        },
        load_balancer_controller={
            "repository": "https://mirror/eks",
            "values": {"defaultTargetType": "instance"},
        },
    )
    assert {"batchMaxDuration", "clusterName"} <= values(plan, "karpenter")["settings"].keys()
    assert values(plan, BALANCER)["defaultTargetType"] == "instance"
    assert [release(plan, name).inputs["chart"] for name in ("karpenter", "karpenter-crd")] == [
        "oci://mirror/k/karpenter",
        "oci://mirror/k/karpenter-crd",
    ]
    assert release(plan, BALANCER).inputs["repositoryOpts"] == {"repo": "https://mirror/eks"}


def test_a_tag_that_would_break_the_balancers_chart_is_refused_until_it_is_replaced():
    settings = GROUP | {"tags": {"note": "a: b"}}
    with pytest.raises(InputError, match='the tag "note"'):
        planned(**settings, load_balancer_controller=True)
    planned(**settings, load_balancer_controller={"values": {"defaultTags": {"note": "a-b"}}})


def karpenter(previous=None, kubernetes="1.33", **own):
    return planned({"previous": previous}, **GROUP, version=kubernetes, karpenter={"install": True, **own})


def versions(plan):
    return {each.inputs["version"] for each in plan.select("Release")}


def test_only_the_spec_moves_a_version(monkeypatch):
    first = karpenter()
    monkeypatch.setitem(charts.KNOWN_CHARTS, "karpenter", replace(charts.KARPENTER, default="1.20.0"))
    assert (versions(karpenter(first)), versions(karpenter())) == ({"1.14.1"}, {"1.20.0"})
    named = karpenter(first, version="v1.15.0")
    assert versions(named) == versions(karpenter(named)) == {"1.15.0"}


def test_an_upgrade_past_karpenters_version_is_refused_until_karpenter_has_gone_first():
    old = karpenter(version="1.5.0")
    with pytest.raises(InputError, match=r"1\.5\.0 is too old for Kubernetes 1\.34, which needs 1\.6\.0"):
        karpenter(old, "1.34")
    with pytest.raises(InputError, match=r"Deploy 1\.6\.0 first"):
        karpenter(old, "1.34", version="1.6.0")
    assert versions(karpenter(karpenter(old, version="1.6.0"), "1.34")) == {"1.6.0"}


def test_the_autoscaler_follows_the_cluster_and_finds_self_managed_groups(monkeypatch):
    groups = {"a": {"kind": "self_managed"}, "b": {"kind": "self_managed", "autoscaler_tags": False}}

    def at(version, previous=None):
        return planned({"previous": previous}, node_groups=groups, cluster_autoscaler=True, version=version)

    first = at("1.33")
    monkeypatch.setitem(charts._AUTOSCALER_PATCHES, "1.33", 99)
    tags = [
        values(each, "cluster-autoscaler")["image"]["tag"]
        for each in (first, at("1.33", first), at("1.34", first))
    ]
    assert tags == ["v1.33.6", "v1.33.6", "v1.34.5"]
    found = [
        group.name
        for group in first.select("autoscaling.Group")
        if "k8s.io/cluster-autoscaler/demo" in {tag["key"] for tag in group.inputs["tags"]}
    ]
    assert found == ["cluster-a"]


def test_a_new_generation_changes_nothing_that_the_old_controllers_need():
    settings = ALL | {"name_prefix": "demo"}
    old = planned(**settings)
    new = planned({"previous": old}, **settings, generation=2)
    for kind in (("Release",), ("Cleanup",), (POOL,), ("iam.RolePolicy", "cluster-[kla]*")):
        assert not {r.urn for r in old.select(*kind)} & {r.urn for r in new.select(*kind)}, kind
    assert addon_values(new, "external-dns")["txtOwnerId"] == old.one("eks.Cluster").inputs["name"]


def test_turning_on_auto_mode_does_not_swap_the_load_balancer_controller():
    before = planned(**GROUP, load_balancer_controller=True)
    with pytest.raises(InputError, match="Set `install` to what it was"):
        planned({"previous": before}, **GROUP, auto_mode=True, load_balancer_controller=True)
    kept = planned({"previous": before}, **GROUP, auto_mode=True, load_balancer_controller={"install": True})
    assert release(kept, BALANCER)


def classes(plan):
    return {
        each.inputs["metadata"]["name"]: (
            each.inputs["provisioner"],
            *each.inputs["metadata"]["annotations"].values(),
        )
        for each in plan.select("StorageClass")
    }


def test_one_storage_class_is_the_default_and_none_deletes_data(whole):
    driver, built_in = "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com"
    assert classes(whole) == {"gp3": (driver, "true"), "efs": ("efs.csi.aws.com", "false")}
    assert {each.inputs["reclaimPolicy"] for each in whole.select("StorageClass")} == {"Retain"}
    alone = planned(auto_mode=True, storage=True)
    assert (classes(alone), alone.select("eks.Addon")) == ({"auto-gp3": (built_in, "true")}, [])
    mixed = planned(**GROUP, auto_mode=True, storage=True)
    assert classes(mixed) == {"gp3": (driver, "true"), "auto-gp3": (built_in, "false")}


def test_an_addon_that_moves_to_its_key_stays(whole):
    names = ["aws-ebs-csi-driver", "cert-manager", "external-dns", "metrics-server"]
    listed = planned(**GROUP, addons=names)
    assert {r.urn for r in listed.select("eks.Addon")} <= {r.urn for r in whole.select("eks.Addon")}


def test_a_chart_gets_a_role_and_an_edit_of_its_files_is_deployed(tmp_path):
    def deployed(text):
        (tmp_path / "values.yaml").write_bytes(text)
        chart = {
            "chart": str(tmp_path),
            "namespace": "kube-system",
            "role": {"policies": {"a": "ReadOnlyAccess"}},
        }
        return planned(**ON_FARGATE, charts={"web": chart})

    first = deployed(b"a: 1\n")
    arn = first.one("iam.Role", "cluster-chart-web").outputs["arn"]
    assert values(first, "web") == {"serviceAccount": {"name": "web", "annotations": {ROLE_ARN: arn}}}
    first.assert_before(first.one("RolePolicyAttachment", "cluster-chart-web-*"), release(first, "web"))
    assert release(deployed(b"a: 1\r\n"), "web").inputs == release(first, "web").inputs
    assert release(deployed(b"a: 2\n"), "web").inputs != release(first, "web").inputs
