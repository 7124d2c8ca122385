"""Clusters made by OpenTofu or by hand, taken over by the real engine."""

import json
import re

import pytest
from ruamel.yaml import YAML

from eks_components.adopt.terraform import adopt
from tests.adopt.support import run
from tests.adopt.tofu import NETWORK, Tofu

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

CREATE_ONLY = "bootstrapClusterCreatorAdminPermissions"


def nodes(sandbox):
    found = sandbox.cloud.nodes()
    assert all(node.ready for node in found), [node.reason for node in found]
    return {node.instance_id: node for node in found}


def deploy(sandbox, stack, spec):
    """The changes in AWS of an update that must succeed and break no invariant."""
    stack.set_spec(spec)
    sandbox.cloud.begin_step()
    result = stack.up(check=True)
    assert sandbox.cloud.violations() == []
    return [change for change in result.changes if change.type.startswith("aws:")]


def writes(sandbox, since):
    return {call.action for call in sandbox.cloud.journal(since) if call.mutating}


def take_over(sandbox, tofu):
    """Follow the steps that `adopt` prints. Returns the stack, its spec with no imports, and those steps."""
    untouched, before = tofu.state.read_bytes(), nodes(sandbox)
    result = run("adopt", tofu.state)
    assert tofu.state.read_bytes() == untouched
    spec = YAML(typ="safe").load(result.stdout)
    stack, start = sandbox.stack(spec=spec), len(sandbox.cloud.journal())

    changes = deploy(sandbox, stack, spec)
    assert [change for change in changes if change.op != "import"] == []
    assert sum(change.op == "import" for change in changes) == len(spec["imports"])
    assert stack.preview(check=True).operations == []

    del spec["imports"]
    assert {change.op for change in deploy(sandbox, stack, spec)} == {"update"}
    assert nodes(sandbox) == before
    assert not writes(sandbox, start) & {"CreateLaunchTemplateVersion", "StartInstanceRefresh"}

    adoption, start = adopt(tofu.state), len(sandbox.cloud.journal())
    assert tofu.release(adoption) == list(adoption.in_use)
    assert (writes(sandbox, start), nodes(sandbox)) == (set(), before)
    return stack, spec, result.stderr


def give_the_launch_configuration_its_values(tofu):
    """It stays, and its code refers to code that goes."""
    main, resources = tofu.directory / "main.tf", json.loads(tofu.state.read_text())["resources"]
    (block,) = (each for each in resources if each["type"] == "aws_launch_configuration")
    values = block["instances"][0]["attributes"]

    def with_value(line):
        value = json.dumps(values[line[1]])
        return f"  {line[1]} = " + (
            f"sensitive({value})" if line[1] == "image_id" else value
        )  # As SSM's are.

    def with_values(code):
        return re.sub(r"(?m)^  (\w+) += .*", with_value, code[0])

    main.write_text(re.sub(r'(?ms)^resource "aws_launch_configuration".*?^\}', with_values, main.read_text()))


def replaced(changes):
    return [change.op for change in changes if change.type.endswith(":NodeGroup") and change.op != "replace"]


def test_the_new_shape_is_adopted_then_upgraded_and_has_a_group_replaced(sandbox):
    tofu = Tofu(sandbox, "new")
    sandbox.cloud.autoscale("general", 3)  # The state does not know.
    shown = tofu.directory / "shown.json"
    shown.write_text(tofu.run("show", "-json"))
    assert adopt(shown).spec == adopt(tofu.state).spec

    stack, spec, steps = take_over(sandbox, tofu)

    eks = sandbox.client("eks")
    coredns, cni = (
        eks.describe_addon(clusterName="modern", addonName=n)["addon"] for n in ("coredns", "vpc-cni")
    )
    assert ("hunter2" in coredns["configurationValues"], cni["tags"]["api_key"]) == (True, "hunter2")
    assert "hunter2" not in json.dumps(spec) + steps

    assert tofu.run("state", "list").split() == ["aws_ssm_parameter.unrelated"]

    spec["version"] = "1.34"
    del spec["node_groups"]["edge"]["ami_id"], spec["node_groups"]["edge"]["version"]
    changes = deploy(sandbox, stack, spec)
    assert {change.name for change in changes if change.op != "update"} == {"cluster-edge"}  # Its successor.
    assert [node.version for node in nodes(sandbox).values()] == ["1.34"] * 4

    spec["node_groups"]["general"]["instance_types"] = ["m7i.large"]
    assert replaced(deploy(sandbox, stack, spec)) == ["create-replacement", "delete-replaced"]
    assert {node.instance_type for node in nodes(sandbox).values() if node.kind == "managed"} == {"m7i.large"}


@pytest.mark.soak
def test_karpenters_roles_queue_and_rules_are_adopted(sandbox):
    tofu = Tofu(sandbox, "karpenter")
    stack, spec, _ = take_over(sandbox, tofu)

    assert spec["karpenter"]["namespace"] == "scaling"
    (queue,) = sandbox.client("sqs").list_queues()["QueueUrls"]
    assert queue.endswith("/Karpenter-elastic")
    assert len(sandbox.client("events").list_rules()["Rules"]) == 2
    assert stack.preview("--refresh", check=True).changes == []
    assert tofu.run("state", "list").split() == []

    stack.destroy(check=True)
    assert sandbox.client("iam").list_policies(Scope="Local")["Policies"] == []


@pytest.mark.soak
def test_a_capability_irsa_a_warm_pool_and_a_hook_are_adopted(sandbox):
    stack, spec, _ = take_over(sandbox, Tofu(sandbox, "new", "features"))

    assert (list(spec["capabilities"]), sorted(spec["workload_identities"])) == (
        ["kro"],
        ["audits", "reports", "web"],
    )
    scaling = sandbox.client("autoscaling")
    (group,) = (
        g
        for g in scaling.describe_auto_scaling_groups()["AutoScalingGroups"]
        if g["AutoScalingGroupName"].startswith("edge-")
    )
    hooks = scaling.describe_lifecycle_hooks(AutoScalingGroupName=group["AutoScalingGroupName"])
    assert [hook["LifecycleHookName"] for hook in hooks["LifecycleHooks"]] == ["down"]
    assert group["WarmPoolConfiguration"]["MaxGroupPreparedCapacity"] == 2
    assert stack.preview(check=True).operations == []


@pytest.mark.soak
def test_the_old_shape_is_adopted_then_upgraded_and_has_a_group_replaced(sandbox):
    give_the_launch_configuration_its_values(tofu := Tofu(sandbox, "old"))
    stack, spec, steps = take_over(sandbox, tofu)
    assert "in its place:\n  aws_launch_configuration.classic\n" in steps
    aws_auth = sandbox.kube_get("configmap/aws-auth")["data"]
    assert "000000000000" in aws_auth["mapAccounts"]
    assert aws_auth["mapRoles"].count("rolearn") == 2

    spec["version"] = "1.33"
    for key in ("workers-0", "workers-1", "workers-2"):  # From AL2 to AL2023, with the library's user data.
        for setting in ("ami_id", "version", "os"):
            del spec["node_groups"][key][setting]
    stack.set_spec(spec)
    assert "Change or remove its `name`" in "".join(stack.preview().errors)
    for key in ("workers-0", "workers-1", "workers-2"):
        del spec["node_groups"][key]["name"]
    stack.set_spec(spec)
    assert "delete the argument from `keep`" in "".join(stack.preview().errors)

    spec["keep"] = {"eks.NodeGroup/plain": spec["keep"]["eks.NodeGroup/plain"]}
    spec["omit"].remove("ec2.LaunchTemplate/workers-2")
    spec["node_groups"]["plain"] |= {"name": None, "instance_types": ["t3.large"]}
    spec["auth_mode"] = "API_AND_CONFIG_MAP"
    spec["imports"] = YAML(typ="safe").load(re.search(r"import it: `(.*)`", steps)[1])
    assert replaced(deploy(sandbox, stack, spec)) == ["create-replacement", "delete-replaced"]
    after = nodes(sandbox).values()
    assert [(node.version, node.os) for node in after] == [("1.33", "al2023")] * 4
    assert {node.labels.get("pool") for node in after} == {"web", "spot", "classic", None}


@pytest.mark.soak
def test_without_keep_the_same_steps_roll_the_nodes(sandbox):
    spec = adopt(Tofu(sandbox, "new").state).spec
    stack, before = sandbox.stack(spec=spec), nodes(sandbox)
    stack.up(check=True)
    del spec["imports"], spec["keep"]
    deploy(sandbox, stack, spec)
    assert not nodes(sandbox).keys() & before.keys()


def cluster_by_hand(sandbox, name, **arguments):
    """A cluster that no tool manages, and the spec that names it."""
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "eks.amazonaws.com"}}
    iam, eks = sandbox.client("iam"), sandbox.client("eks")
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    role = iam.create_role(RoleName=name, AssumeRolePolicyDocument=document)["Role"]["Arn"]
    iam.attach_role_policy(RoleName=name, PolicyArn="arn:aws:iam::aws:policy/AmazonEKSClusterPolicy")
    sandbox.cloud.seed({"network": NETWORK})
    vpc = {"subnetIds": NETWORK["subnet_ids"]}
    eks.create_cluster(name=name, version="1.34", roleArn=role, resourcesVpcConfig=vpc, **arguments)
    eks.get_waiter("cluster_active").wait(name=name, WaiterConfig={"Delay": 1, "MaxAttempts": 120})
    return {
        "name": name,
        "version": "1.34",
        "role_arn": role,
        "network": NETWORK,
        "security_group": False,
        "endpoint": {"public": True, "private": False},
        "logs": {"types": []},
        "encryption": False,
        "auth_mode": "CONFIG_MAP",
        "cni": "other",
        "addons": {"kube-proxy": False},
        "imports": {"eks.Cluster": name},
    }


@pytest.mark.parametrize("addons", [True, pytest.param(False, marks=pytest.mark.soak)])
@pytest.mark.parametrize(
    "creator", [None, *(pytest.param(flag, marks=pytest.mark.soak) for flag in (True, False))]
)
def test_a_cluster_named_by_hand_changes_its_auth_mode_in_place_whatever_its_flags(sandbox, creator, addons):
    # EKS makes no CONFIG_MAP cluster without its creator, so that one starts a step later.
    modes = ("API_AND_CONFIG_MAP", "API") if creator is False else ("CONFIG_MAP", "API_AND_CONFIG_MAP")
    access = (
        {} if creator is None else {"accessConfig": {"authenticationMode": modes[0], CREATE_ONLY: creator}}
    )
    spec = cluster_by_hand(sandbox, "shop", bootstrapSelfManagedAddons=addons, **access)
    spec["auth_mode"] = modes[0]
    stack = sandbox.stack(spec=spec)
    stack.up(check=True)

    del spec["imports"]
    stack.set_spec(spec | {"auth_mode": modes[1]})
    start = len(sandbox.cloud.journal())
    changes = [change for change in stack.up(check=True).changes if change.type.startswith("aws:")]
    assert [(change.op, change.diffs) for change in changes] == [("update", ("accessConfig",))]
    assert writes(sandbox, start) == {"UpdateClusterConfig"}
    cluster = sandbox.client("eks").describe_cluster(name="shop")["cluster"]
    assert cluster["accessConfig"]["authenticationMode"] == modes[1]


def test_a_log_group_left_behind_can_be_named_in_imports(sandbox):
    logs, name = sandbox.client("logs"), "/aws/eks/shop/cluster"
    logs.create_log_group(logGroupName=name)
    spec = {"name": "shop", "version": "1.34", "network": NETWORK, "tags": {"team": "core"}}
    spec |= {
        "logs": {"retention_days": 30},
        "encryption": False,
        "cni": "other",
        "addons": {"kube-proxy": False},
    }
    stack = sandbox.stack(spec=spec | {"imports": {"cloudwatch.LogGroup": name}})
    assert "Delete `imports`" in "".join(stack.up(check=True).warnings)
    stack.set_spec(spec)
    stack.up(check=True)
    assert [group["retentionInDays"] for group in logs.describe_log_groups()["logGroups"]] == [30]
