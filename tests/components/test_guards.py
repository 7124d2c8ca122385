"""The guards' rules, with the state of one offline plan handed to the next."""

import re

import pulumi
import pytest

from eks_components import InputError, Platform
from eks_components.testing import plan
from tests.components.support import OWN_VPC, planned, spec
from tests.support.repository import ROOT
from tests.support.specs import role

KEY_A, KEY_B = (f"arn:aws:kms:eu-west-1:123456789012:key/{c * 8}-2222-3333-4444-555555555555" for c in "ab")
PREFIX = {"name_prefix": "shop"}


def change(before, after, **options):
    return planned({"previous": planned(**before), **options}, **after)


def name(plan):
    return plan.one("eks.Cluster").inputs["name"]


REPLACING = [
    ("name_prefix", {}, {"name_prefix": "other"}),
    ("service_cidr", {}, {"service_cidr": "172.21.0.0/16"}),
    ("ip_family", {}, {"ip_family": "ipv6"}),
    ("role_arn", {}, {"role_arn": role("mine")}),
    ("role_arn", {}, {"role": {"path": "/eks/"}}),
    ("network", {}, {"network": {**OWN_VPC, "vpc_id": "vpc-0a1b2c3d4e5f60002"}}),
    ("network", {"network": {}}, {"network": {"cidr": "10.1.0.0/16"}}),
    ("network.zones", {"network": {"zones": 2}}, {"network": {"zones": 3}}),
    ("creator_admin", {}, {"creator_admin": True}),
    ("encryption", {}, {"encryption": False}),
    ("encryption", {"encryption": {"key_arn": KEY_A}}, {"encryption": {"key_arn": KEY_B}}),
    ("auto_mode.role_arn", {"auto_mode": True}, {"auto_mode": {"role_arn": role("auto")}}),
]


@pytest.mark.parametrize(("setting", "before", "after"), REPLACING)
def test_a_replacement_is_refused_by_name_until_the_generation_is_raised(setting, before, after):
    old = planned(**PREFIX | before)
    with pytest.raises(InputError, match=rf"{setting}: .*raise `generation`"):
        planned({"previous": old}, **PREFIX | after)
    assert name(planned({"previous": old}, **PREFIX | after, generation=2)) != name(old)


def test_a_fixed_name_cannot_be_replaced_beside_itself():
    with pytest.raises(InputError, match="name: 'demo' is taken"):
        change({}, {"generation": 2})
    assert name(change({}, {"generation": 2, "name": "demo2"})) == "demo2"


def test_pinning_the_generated_name_changes_nothing():
    old = planned(**PREFIX)
    new = planned({"previous": old}, name=name(old))
    assert [r.inputs for r in new.resources if r.type.startswith("aws:")] == [
        r.inputs for r in old.resources if r.type.startswith("aws:")
    ]


def test_a_cluster_with_deletion_protection_is_not_replaced():
    with pytest.raises(InputError, match="deletion_protection: it is on"):
        change({**PREFIX, "deletion_protection": True}, {**PREFIX, "generation": 2})


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({}, {"version": "1.35"}, "Deploy 1.34 first"),
        ({}, {"version": "1.32"}, "allow_rollback"),
        ({}, {"version": "1.31", "allow_rollback": True}, "to 1.32, and no further"),
        ({"auth_mode": "CONFIG_MAP"}, {"auth_mode": "API"}, "Deploy API_AND_CONFIG_MAP first"),
        ({"auth_mode": "API"}, {"auth_mode": "API_AND_CONFIG_MAP"}, "cannot go back"),
    ],
)
def test_a_step_that_eks_cannot_take_is_refused_with_the_way_forward(before, after, message):
    with pytest.raises(InputError, match=message):
        change(before, after)


def at(cluster, nodes=None, **settings):
    return {"version": cluster, "node_groups": {"a": {"version": nodes}}, **settings}


def test_groups_follow_the_control_plane():
    assert change(at("1.33"), at("1.34")).one("eks.NodeGroup", version="1.34")


def test_a_rollback_is_allowed_on_request_once_the_nodes_have_gone_back():
    back = at("1.32", allow_rollback=True)
    assert change(at("1.33", "1.32"), back).one("eks.Cluster", version="1.32")
    with pytest.raises(InputError, match=r'run 1\.33.*`version: "1\.32"`'):
        change(at("1.33"), back)


def test_an_upgrade_that_would_leave_nodes_four_behind_for_a_while_is_refused_unless_forced():
    with pytest.raises(InputError, match=r'run 1\.31.*`version: "1\.32"`'):
        change(at("1.34", "1.31"), at("1.35", "1.32"))
    assert change(at("1.34", "1.31"), at("1.35", "1.32", force_upgrade=True)).one(
        "eks.Cluster", version="1.35"
    )


def test_an_upgrade_that_only_the_state_believes_in_stops_the_update():
    with pytest.raises(InputError, match=r"state says 1\.34, but EKS says 1\.33.*--refresh"):
        change(at("1.33"), at("1.34"), lookups={"eks.getCluster": {"version": "1.33"}})
    previewed = change(at("1.33"), at("1.34"), preview=True)
    assert [x for x in previewed.lookups if x.token.endswith("getCluster")] == []


def test_a_key_can_be_added_and_then_never_changed():
    added = change({"encryption": False}, {"encryption": {"key_arn": KEY_A}})
    for encryption in (False, {"key_arn": KEY_B}):
        with pytest.raises(InputError, match=f"encrypted with {KEY_A}"):
            planned({"previous": added}, encryption=encryption)


def test_a_group_with_an_exact_name_is_replaced_only_under_another():
    def groups(name, instance_type):
        return {"node_groups": {"a": {"name": name, "instance_types": [instance_type]}}}

    with pytest.raises(InputError, match=r"instance_types: .*Change or remove its `name`"):
        change(groups("one", "m5.large"), groups("one", "m6i.large"))
    assert change(groups("one", "m5.large"), groups("two", "m6i.large")).one(
        "eks.NodeGroup", nodeGroupName="two"
    )


NEW_RELEASES = {
    "ssm.getParameter": {"value": "ami-0ffffffffffffffff"},
    "eks.getAddonVersion": {"version": "v9.9.9"},
}


@pytest.mark.parametrize(
    ("cluster", "group", "addon", "taken"),
    [
        ({}, {}, {}, False),
        ({}, {"release_version": "latest"}, {"version": "latest"}, True),
        ({"version": "1.34"}, {}, {}, True),
    ],
)
def test_a_new_release_is_taken_on_request_or_with_a_new_version(cluster, group, addon, taken):
    own = {"kind": "self_managed"}
    after = {**cluster, "node_groups": {"a": own | group}, "addons": {"coredns": addon}}
    p = change({"node_groups": {"a": own}}, after, lookups=NEW_RELEASES)
    assert (p.one("LaunchTemplate").inputs["imageId"] == "ami-0ffffffffffffffff") == taken
    assert (p.one("eks.Addon", addonName="coredns").inputs["addonVersion"] == "v9.9.9") == taken


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"max_size": 12}, 7),
        ({"min_size": 8, "max_size": 10}, 8),
        ({"max_size": 5}, 5),
        ({"min_size": 3, "max_size": 10}, 7),
        ({"min_size": 3, "desired_size": 3, "max_size": 10}, 7),
        ({"desired_size": 3, "max_size": 10}, 3),
    ],
)
def test_the_live_size_is_kept_within_the_bounds_unless_it_is_edited(settings, size):
    live = {
        "eks.getNodeGroups": {"names": [f"cluster-a-{'0' * 26}", f"cluster-a-b-{'9' * 26}"]},
        "eks.getNodeGroup": {
            "scalingConfigs": [{"desiredSize": 7}],
            "tags": {"eks-components/desired-size": "2"},
        },
    }
    p = planned({"run_dynamic": True, "lookups": live}, node_groups={"a": settings})
    assert p.one("eks.NodeGroup").inputs["scalingConfig"]["desiredSize"] == size
    assert [x.args["nodeGroupName"] for x in p.lookups if x.token.endswith("getNodeGroup")] == [
        f"cluster-a-{'0' * 26}"
    ]


def disks(disk=None, **volumes):
    group = {"disk": disk or {}, "volumes": {f"/dev/{k}": {"size_gb": 9, **v} for k, v in volumes.items()}}
    return {"node_groups": {"a": group}}


FAST = {"throughput": 500}


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (disks(FAST), disks(), "/dev/xvda the earlier one. Give that disk a `throughput`; 125"),
        (disks(FAST), disks({"type": "gp2"}), "for gp2 give the group a new key"),
        (disks(xvdf=FAST), disks(xvdb={}, xvdf=FAST), "/dev/xvdb the earlier one"),
        (disks(xvdb=FAST, xvdf={}), disks(xvdf={}), "/dev/xvdf the earlier one"),
    ],
)
def test_a_throughput_that_the_provider_would_keep_is_refused(before, after, message):
    with pytest.raises(InputError, match=message):
        change(before, after)


@pytest.mark.parametrize(
    ("before", "after", "sent"),
    [
        (disks(), disks(FAST), [500]),
        (disks(FAST), disks({"throughput": 125}), [125]),
        (disks(xvdf=FAST), disks(), [None]),
        (disks(xvdb=FAST), disks(xvdb=FAST, xvdf={}), [None, 500, None]),
    ],
)
def test_any_other_edit_of_a_throughput_is_allowed(before, after, sent):
    mappings = change(before, after).one("LaunchTemplate").inputs["blockDeviceMappings"]
    assert [mapping["ebs"].get("throughput") for mapping in mappings] == sent


def test_instance_types_move_into_a_template_only_with_a_new_group():
    def own(id_, has_type):
        return {
            "node_groups": {
                "a": {"launch_template": {"id": id_, "version": 1, "has_instance_type": has_type}}
            }
        }

    with pytest.raises(InputError, match="cannot unset instance types"):
        change(own("lt-1", False), own("lt-1", True))
    assert "instanceTypes" not in change(own("lt-1", False), own("lt-2", True)).one("eks.NodeGroup").inputs
    assert "instanceTypes" in change(own("lt-1", True), own("lt-1", False)).one("eks.NodeGroup").inputs


def test_no_rule_brings_a_provider_sdk_into_the_guards_process():
    sources = "".join(path.read_text() for path in (ROOT / "eks_components/render").rglob("*.py"))
    assert not re.search(r"\bpulumi_(aws|kubernetes|eks)\b", sources)
    rules = []

    def note(args):
        rules.append((args.props or {}).get("rule", ""))

    settings = spec(auth_mode="CONFIG_MAP", node_groups={"a": {}})
    plan(lambda: Platform("p", settings, opts=pulumi.ResourceOptions(transformations=[note])))
    assert {rule.split(".")[1] for rule in rules if rule} == {"render"}
