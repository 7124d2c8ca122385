"""A pod that a budget holds on a group's nodes, and what a drain has left of those nodes."""

import json

from eks_components.components.actions.drain.nodes import CORDONED_FOR

WEB = {"labels": {"for": "web"}}  # For a group that is to run it.
BUDGET = "the disruption budget default/web"


def hold(sandbox):
    """Run `default/web` under a budget that allows nothing."""
    labels, metadata = {"app": "web"}, {"name": "web", "namespace": "default"}
    pod = {"nodeSelector": WEB["labels"], "containers": [{"name": "web", "image": "web"}]}
    selector, template = {"matchLabels": labels}, {"metadata": {"labels": labels}, "spec": pod}
    objects = [
        {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"selector": selector, "template": template}},
        {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "spec": {"selector": selector, "maxUnavailable": 0},
        },
    ]
    items = {"apiVersion": "v1", "kind": "List", "items": [each | {"metadata": metadata} for each in objects]}
    sandbox.kubectl("create", "--validate=false", "-f-", input=json.dumps(items), admin=True, check=True)
    return running(sandbox)


def let_go(sandbox):
    sandbox.kubectl("delete", "pdb/web", "-n=default", admin=True, check=True)


def running(sandbox):
    """The name of its pod."""
    pods = sandbox.kube_get("pods", namespace="default")["items"]
    (name,) = [pod["metadata"]["name"] for pod in pods if pod["status"]["phase"] == "Running"]
    return name


def cordoned(sandbox):
    nodes = sandbox.kube_get("nodes")["items"]
    return [
        node["metadata"]["name"]
        for node in nodes
        if node["spec"].get("unschedulable") or CORDONED_FOR in node["metadata"].get("annotations", {})
    ]


def cordons(sandbox):
    """A `kill_when` for the middle of a drain."""

    def has_begun(event):
        if "Draining node group" not in event.get("diagnosticEvent", {}).get("message", ""):
            return False
        assert any(cordoned(sandbox) for _attempt in range(100))
        return True

    return has_begun
