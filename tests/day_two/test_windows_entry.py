"""A managed Windows group on an image of the user's gets the access entry that EKS would not make."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import role

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

WINDOWS = {"os": "windows"}
PARAMETER = "/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.33/image_id"


def own_image(sandbox):
    return {**WINDOWS, "ami_id": sandbox.client("ssm").get_parameter(Name=PARAMETER)["Parameter"]["Value"]}


def entry(live, key):
    (node,) = live.nodes(key)
    assert node.ready, node.reason
    group = live.eks.describe_nodegroup(clusterName=node.cluster, nodegroupName=node.group)["nodegroup"]
    found = live.eks.describe_access_entry(clusterName=node.cluster, principalArn=group["nodeRole"])
    return found["accessEntry"]["type"]


def test_the_entry_comes_first_and_outlasts_a_change_of_image_either_way(sandbox):
    custom = own_image(sandbox)
    live = Live(sandbox, node_groups={"linux": {}, "own": custom, "stock": WINDOWS})
    step = live.change()
    assert ends_before(step, "create AccessEntry cluster-own-windows", "create NodeGroup cluster-own")
    assert [entry(live, key) for key in ("own", "stock")] == ["EC2_WINDOWS"] * 2

    step = live.change(node_groups={"own": {"ami_id": None}, "stock": custom})
    assert [each for each in done(step) if "AccessEntry" in each] == []
    assert [entry(live, key) for key in ("own", "stock")] == ["EC2_WINDOWS"] * 2

    name, shared = live.cluster["name"], {"late": {**custom, "role_arn": role("nodes")}}
    live.change(node_groups={"early": {"role_arn": role("nodes")}})
    live.change(node_groups={"early": None})
    command = f"aws eks delete-access-entry --cluster-name {name} --principal-arn {role('nodes')}"
    assert command in live.refusal(node_groups=shared)
    sandbox.run(command.split(), check=True)
    live.change(node_groups=shared)
    assert entry(live, "late") == "EC2_WINDOWS"
    live.destroy()


def test_turning_access_entries_on_needs_a_new_key_for_such_a_group(sandbox):
    custom, mode = own_image(sandbox), {"auth_mode": "API_AND_CONFIG_MAP"}
    live = Live(sandbox, auth_mode="CONFIG_MAP", node_groups={"linux": {}, "old": custom}).created()
    assert "give the group a new key" in live.refusal(**mode)
    step = live.attempt(**mode, node_groups={"old": None, "new": custom})
    assert (step.result, entry(live, "new")) == ("ok", "EC2_WINDOWS")
