"""What the library added to a cluster stays until it is asked to go, and known add-ons get their role."""

import grpc
import pytest

from eks_components import Addon, AddonSpec, ClusterSpec, Platform, SpecError, WorkloadIdentity
from eks_components.spec import WorkloadIdentitySpec
from eks_components.testing import plan
from tests.components.support import addon_values, planned, spec

AGENT, EBS = "eks-pod-identity-agent", "aws-ebs-csi-driver"
GROUP = {"node_groups": {"a": {}}}
IDLE = {"min_size": 0, "desired_size": 0}
TAINTED = {"taints": [{"key": "batch", "effect": "NoSchedule"}]}
FARGATE = {"fargate_profiles": {"apps": {"selectors": [{"namespace": "apps"}]}}}
ON_FARGATE = {"fargate_profiles": {"system": {"selectors": [{"namespace": "kube-system"}]}}}
WEB = {"workload_identities": {"web": {"namespace": "apps", "service_account": "web"}}}
CONTROLLER = {"namespace": "kube-system", "service_account": "ebs-csi-controller-sa"}


def edited(*specs):
    result = None
    for settings in specs:
        result = planned(result and {"previous": result}, **settings)
    return result


def addons(result):
    return {addon.inputs["addonName"] for addon in result.select("eks.Addon")}


def credentials(result, name=EBS):
    inputs = result.one("eks.Addon", addonName=name).inputs
    return {key for key in ("podIdentityAssociations", "serviceAccountRoleArn") if inputs.get(key)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (GROUP, {}),
        (GROUP, {"node_groups": {"a": IDLE}}),
        (GROUP, {"node_groups": {"a": {"os": "windows"}}}),
        ({"node_groups": {"a": TAINTED}}, {"node_groups": {"a": TAINTED | IDLE}}),
        (GROUP | WEB, GROUP),
        (GROUP | {"karpenter": True}, GROUP),
        (GROUP | {"addons": [EBS]}, GROUP),
        (GROUP | {"auto_mode": True}, {"auto_mode": True}),
        (FARGATE, {}),
    ],
)
def test_an_implied_addon_stays_as_it_is_through_later_updates(before, after):
    first, last = edited(before), edited(before, after, after)
    assert addons(last) == addons(first) - {EBS}
    assert addon_values(last, "coredns") == addon_values(first, "coredns")
    assert not [warning for warning in last.warnings if "CoreDNS" in warning]


def test_coredns_keeps_its_profile_until_nodes_take_it_over_or_it_is_turned_off():
    def profiles(*later):
        return [profile.name for profile in edited(FARGATE, *later).select("eks.FargateProfile")]

    assert profiles({}, {}) == ["cluster-coredns"]
    assert profiles({}, GROUP) == profiles({}, {"addons": {"coredns": False}}, {}) == []


@pytest.mark.parametrize(
    ("edit", "gone"),
    [
        ({"addons": {"coredns": False}}, "coredns"),
        ({"addons": {AGENT: False}}, AGENT),
        ({"cni": "other"}, "vpc-cni"),
    ],
)
def test_an_addon_goes_when_it_is_asked_to(edit, gone):
    assert addons(edited(GROUP | WEB)) - addons(edited(GROUP | WEB, edit)) == {gone}


def test_an_agent_that_was_only_listed_goes_with_its_line():
    assert AGENT not in addons(edited(GROUP | {"addons": [AGENT]}, GROUP))


def test_coredns_that_was_never_made_is_still_left_out():
    class NotFound(grpc.RpcError):
        def code(self):
            return grpc.StatusCode.UNKNOWN

        def details(self):
            return "couldn't find resource"

    def missing(_):
        raise NotFound

    result = planned({"previous": edited(GROUP), "lookups": {"eks.getAddon": missing}})
    assert "coredns" not in addons(result)
    assert [warning for warning in result.warnings if "CoreDNS is left out" in warning]


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        (EBS, "service-role/AmazonEBSCSIDriverPolicy"),
        ("aws-efs-csi-driver", "service-role/AmazonEFSCSIDriverPolicy"),
        ("amazon-cloudwatch-observability", "CloudWatchAgentServerPolicy"),
    ],
)
def test_a_known_addon_gets_its_role_and_the_agent(name, policy):
    result = planned({"region": "cn-north-1"}, **GROUP, addons=[name])
    attachment = result.one("RolePolicyAttachment", f"cluster-{name}-*")
    assert attachment.inputs["policyArn"] == f"arn:aws-cn:iam::aws:policy/{policy}"
    assert credentials(result, name) == {"podIdentityAssociations"}
    waits_for = result.one("eks.Addon", addonName=name).depends_on
    assert {attachment.urn, result.one("eks.Addon", addonName=AGENT).urn} <= set(waits_for)


def test_on_fargate_the_role_comes_by_irsa_or_the_addon_is_refused():
    with pytest.raises(SpecError, match="irsa: true"):
        planned(**ON_FARGATE, addons=[EBS])
    assert credentials(planned(**ON_FARGATE, addons=[EBS], irsa=True)) == {"serviceAccountRoleArn"}
    assert credentials(planned(**ON_FARGATE, addons={EBS: {"default_role": False}})) == set()


@pytest.mark.parametrize(
    "settings",
    [
        {"workload_identities": {"ebs": CONTROLLER}},
        {"workload_identities": {"ebs": CONTROLLER | {"mode": "irsa"}}, "irsa": True},
        {"overrides": {f"eks.Addon/{EBS}": {"service_account_role_arn": "arn:aws:iam::123456789012:role/x"}}},
        {
            "addons": {
                EBS: {"values": {"serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "x"}}}}
            }
        },
    ],
)
def test_an_addon_that_has_a_role_gets_no_second_one(settings):
    assert planned(**(GROUP | {"addons": [EBS]} | settings)).select("iam.Role", f"cluster-{EBS}") == []


def test_an_adopted_addon_gets_no_role_after_imports_is_deleted_but_a_new_one_does():
    kept = GROUP | {"addons": [EBS]}
    adopting = kept | {"imports": {"eks.Cluster": "demo", f"eks.Addon/{EBS}": f"demo:{EBS}"}}
    assert credentials(result := edited(adopting, kept, kept)) == set()
    assert AGENT not in addons(result)
    more = edited(adopting, kept, GROUP | {"addons": [EBS, "aws-efs-csi-driver"]})
    assert (credentials(more), credentials(more, "aws-efs-csi-driver")) == (
        set(),
        {"podIdentityAssociations"},
    )


def test_a_second_association_for_the_addons_account_is_refused():
    both = GROUP | {"addons": [EBS], "workload_identities": {"ebs": CONTROLLER}}
    with pytest.raises(SpecError, match="as `identity`"):
        edited(GROUP | {"addons": [EBS]}, both)
    own = GROUP | {"addons": {EBS: {"identity": CONTROLLER}}}
    assert credentials(edited(GROUP | {"addons": [EBS]}, own)) == {"podIdentityAssociations"}


def test_an_addon_attached_by_hand_gets_its_role_unless_its_account_has_one():
    def program(identity=False, **settings):
        ref = Platform("cluster", ClusterSpec(**spec(**GROUP, **(WEB if identity else {})))).ref
        if identity:
            WorkloadIdentity("mine", ref, WorkloadIdentitySpec(**CONTROLLER))
        Addon("ebs", ref, EBS, AddonSpec(**settings))

    assert credentials(result := plan(program)) == {"podIdentityAssociations"}
    assert AGENT in addons(result)
    assert credentials(plan(lambda: program(identity=True))) == set()
    assert credentials(plan(lambda: program(default_role=False))) == set()
