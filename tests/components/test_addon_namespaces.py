"""An add-on in a namespace of the user's choice."""

import pytest

from eks_components import InputError
from tests.components.support import planned
from tests.day_two.live import Live
from tests.support.specs import role

EBS, METRICS = "aws-ebs-csi-driver", "kube-state-metrics"
GROUP = {"node_groups": {"a": {}}}


def with_addon(name, previous=None, cluster=GROUP, **settings):
    return planned({"previous": previous}, **cluster, addons={name: settings})


def test_the_usual_role_follows_the_addon_to_its_namespace():
    on_fargate = {"irsa": True, "fargate_profiles": {"a": {"selectors": [{"namespace": "disks"}]}}}
    plan = with_addon(EBS, cluster=GROUP | on_fargate, namespace="disks")
    assert plan.one("eks.Addon", addonName=EBS).inputs["namespaceConfig"] == {"namespace": "disks"}
    assert "serviceaccount:disks:ebs-csi" in plan.one("iam.Role", f"*{EBS}").inputs["assumeRolePolicy"]


@pytest.mark.parametrize(("before", "after"), [(None, "a"), ("a", "b"), ("a", None)])
def test_an_addon_does_not_move(before, after):
    old = with_addon(METRICS, namespace=before)
    with pytest.raises(InputError, match=f"addons.{METRICS}.namespace: EKS cannot move"):
        with_addon(METRICS, old, namespace=after)
    gone = planned({"previous": old}, **GROUP)
    assert with_addon(METRICS, gone, namespace=after).one("eks.Addon", addonName=METRICS)


def test_writing_the_usual_namespace_is_no_move():
    assert with_addon(EBS, with_addon(EBS), namespace="kube-system").one("eks.Addon", addonName=EBS)


@pytest.mark.sandbox
@pytest.mark.soak
def test_a_namespace_and_session_settings_reach_eks_and_can_be_taken_back(sandbox):
    session = {"session_tags": False, "target_role_arn": role("far")}
    web = {"namespace": "apps", "service_account": "web"}
    live = Live(
        sandbox, **GROUP, addons={EBS: {"namespace": "disks"}}, workload_identities={"web": web | session}
    ).created()

    def association(namespace):
        where = {"clusterName": live.cluster["name"]}
        (found,) = live.eks.list_pod_identity_associations(**where, namespace=namespace)["associations"]
        return live.eks.describe_pod_identity_association(**where, associationId=found["associationId"])[
            "association"
        ]

    assert association("disks")["serviceAccount"] == "ebs-csi-controller-sa"
    assert association("apps")["disableSessionTags"]
    assert association("apps")["targetRoleArn"] == role("far")
    assert live.preview("--refresh").check().operations == []
    assert "EKS cannot move" in live.refusal(addons={EBS: {"namespace": None}})
    assert "cannot take `target_role_arn`" in live.refusal(
        workload_identities={"web": dict.fromkeys(session)}
    )
    live.change(workload_identities={"web": {"session_tags": None}})
    assert not association("apps")["disableSessionTags"]
    live.destroy()
