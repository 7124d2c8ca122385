"""Controllers on a live cluster: what they made goes first, and what a user made is named."""

import json
import shlex
from pathlib import Path

import pytest

from eks_components.rehearsal import Rehearsal
from tests.day_two.live import Live
from tests.support.repository import ROOT
from tests.support.runs import ends_before

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

HELLO = {"chart": str(ROOT / "stacks" / "charts" / "hello"), "namespace": "default"}
BALANCED = {"node_groups": {"system": {}}, "load_balancer_controller": True}
POOLED = {
    "node_groups": {"system": {}},
    "karpenter": {"install": True},
    "node_pools": {"apps": {"labels": {"pool": "apps"}}},
}
EVERYTHING = BALANCED | POOLED | {"charts": {"hello": HELLO | {"values": {"nodeSelector": {"pool": "apps"}}}}}

INGRESS = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "Ingress",
    "metadata": {"name": "admin", "namespace": "default"},
    "spec": {"ingressClassName": "alb", "defaultBackend": {"service": {"name": "a", "port": {"number": 80}}}},
}
PINNED = {"matchLabels": {"app": "pinned"}}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "pinned", "namespace": "default"},
    "spec": {
        "selector": PINNED,
        "template": {
            "metadata": {"labels": PINNED["matchLabels"]},
            "spec": {"nodeSelector": {"pool": "apps"}, "containers": [{"name": "app", "image": "app"}]},
        },
    },
}
BUDGET = {
    "apiVersion": "policy/v1",
    "kind": "PodDisruptionBudget",
    "metadata": {"name": "pinned", "namespace": "default"},
    "spec": {"minAvailable": 1, "selector": PINNED},
}


def started(sandbox, settings, **config):
    live = Live(sandbox, **settings)
    live.rehearsal = Rehearsal(sandbox, Path(__file__).parent / "program.py", config=config)
    live.stack = live.rehearsal.stack
    live.change()
    return live


def by_hand(live, tmp_path, *objects):
    file = tmp_path / "objects.json"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    assert live.sandbox.kubectl("apply", "-f", str(file)).returncode == 0
    live.cloud.settle()


def made_by_controllers(live):
    live.cloud.settle()
    return [each for each in live.cloud.leftovers() if "load balancer" in each or "of node pool" in each]


def follow(live, output, command):
    """Run a command that the error gives."""
    assert command in output, output
    assert live.sandbox.kubectl(*shlex.split(command)[1:]).returncode == 0


def test_what_a_user_made_is_named_and_the_destroy_goes_on_once_it_is_removed(sandbox, tmp_path):
    live = started(
        sandbox,
        EVERYTHING | {"node_pools": {"apps": {"labels": {"pool": "apps"}, "drain_timeout": "15s"}}},
        service=True,
    )
    by_hand(live, tmp_path, INGRESS, DEPLOYMENT, BUDGET)
    assert sum("load balancer" in each for each in made_by_controllers(live)) >= 3

    removal = live.attempt(load_balancer_controller=None)
    assert removal.result != "ok"
    for name in ("Ingress default/admin", "Ingress default/hello", "Service default/edge"):
        assert name in removal.output
    assert "Traceback" not in removal.output
    live.change()  # Putting the line back mends it.

    first = live.stack.destroy()
    assert not first.ok
    assert "Ingress default/hello" not in first.output
    assert sandbox.kube_get("deployment/aws-load-balancer-controller")["status"]["readyReplicas"]
    follow(live, first.output, "kubectl delete ingress admin -n default")

    second = live.stack.destroy()
    assert not second.ok
    assert sandbox.kube_get("deployment/karpenter")["status"]["readyReplicas"]
    follow(live, second.output, "kubectl delete pdb pinned -n default")

    last = live.destroy()
    assert ends_before(last, "delete EC2NodeClass *", "delete Release cluster-karpenter")
    assert ends_before(last, "delete Release cluster-karpenter", "delete NodeGroup *")


def test_without_the_clean_up_a_balancer_is_left_behind(sandbox, tmp_path):
    live = started(sandbox, BALANCED, without="clean-up")
    by_hand(live, tmp_path, INGRESS)
    live.stack.destroy()
    assert [each for each in live.cloud.leftovers() if "load balancer" in each]


def test_a_new_generation_takes_over_and_the_old_one_leaves_nothing(sandbox):
    live = started(sandbox, EVERYTHING | {"storage": True, "teams": {"shop": {}}}, service=True)
    (old,), before = live.cloud.clusters(), made_by_controllers(live)
    live.change(generation=2)
    (new,), after = live.cloud.clusters(), made_by_controllers(live)
    assert new.name != old.name
    assert (len(after), set(after) & set(before)) == (len(before), set())
    assert sandbox.kube_get("deployment/hello", "default")["status"]["readyReplicas"] == 2
    live.destroy()


def test_karpenter_runs_on_fargate_and_all_else_on_its_nodes(sandbox):
    settings = {
        "irsa": True,
        "fargate_profiles": {"karpenter": {"selectors": [{"namespace": "karpenter"}]}},
        "karpenter": {"install": True, "namespace": "karpenter", "mode": "irsa"},
        "storage": True,
        "metrics_server": True,
        "node_groups": None,
    }
    live = started(sandbox, EVERYTHING | settings)
    assert {node.kind for node in live.cloud.nodes()} == {"pool"}
    hosts = [pod["spec"]["nodeName"] for pod in sandbox.kube_get("pods", "karpenter")["items"]]
    assert {host.partition("-")[0] for host in hosts} == {"fargate"}
    assert sandbox.kube_get("ingress/hello", "default")["status"]["loadBalancer"]["ingress"]
    live.destroy()


def test_auto_mode_takes_the_same_keys(sandbox):
    settings = {"auto_mode": True, "karpenter": None, "node_groups": None, "storage": True}
    live = started(sandbox, EVERYTHING | settings)
    assert sandbox.kube_get("deployment/hello", "default")["status"]["readyReplicas"] == 2
    assert sandbox.kube_get("ingress/hello", "default")["status"]["loadBalancer"]["ingress"]
    live.destroy()


def test_auto_mode_starts_a_node_with_tags_only_while_its_role_may_set_them(sandbox, tmp_path):
    pool = {"labels": {"pool": "apps"}, "tags": {"team": "web"}}
    live = started(sandbox, {"auto_mode": {"custom_tags": True}, "node_pools": {"apps": pool}})
    iam = sandbox.client("iam")
    which = {"RoleName": live.cluster["roleArn"].rpartition("/")[2], "PolicyName": "custom-tags"}
    document = iam.get_role_policy(**which)["PolicyDocument"]
    iam.delete_role_policy(**which)
    by_hand(live, tmp_path, DEPLOYMENT)
    live.cloud.settle()
    assert live.cloud.nodes() == []

    iam.put_role_policy(**which, PolicyDocument=json.dumps(document))
    live.cloud.settle()
    (node,) = live.cloud.nodes()
    (found,) = sandbox.client("ec2").describe_instances(InstanceIds=[node.instance_id])["Reservations"]
    assert {"Key": "team", "Value": "web"} in found["Instances"][0]["Tags"]
