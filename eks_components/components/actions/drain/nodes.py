"""A cluster's nodes: who may drain them, and their cordons."""

from collections.abc import Collection
from dataclasses import dataclass

from eks_components.components.actions.api_server import ApiServer, Object
from eks_components.components.actions.failure import Stopped
from eks_components.components.props import Props

# On each node that a drain has cordoned, with the name of its group. Any other cordon is someone else's.
CORDONED_FOR = "eks-components/drain"

_NODES = "/api/v1/nodes"
_NEEDED = (("list", "nodes"), ("patch", "nodes"), ("list", "pods"), ("create", "pods/eviction"))


@dataclass(frozen=True)
class Node:
    name: str
    instance: str
    ready: bool
    cordoned: bool
    cordoned_for: str | None


def connect(reach: Props, patience: float) -> ApiServer:
    """The API server, once it is sure that the caller may drain."""
    if "refusal" in reach:
        raise Stopped(reach["refusal"])
    api = ApiServer(reach["kubeconfig"], patience)
    if denied := [" ".join(needed) for needed in _NEEDED if not api.may(*needed)]:
        raise Stopped(f"the cluster does not let the deployer {', '.join(denied)}")
    return api


def is_ready(node_or_pod: Object) -> bool:
    conditions = node_or_pod.get("status", {}).get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def read(api: ApiServer) -> list[Node]:
    return [
        Node(
            each["metadata"]["name"],
            each["spec"].get("providerID", "").rpartition("/")[2],
            is_ready(each),
            each["spec"].get("unschedulable", False),
            each["metadata"].get("annotations", {}).get(CORDONED_FOR),
        )
        for each in api.items(_NODES)
    ]


def cordon(api: ApiServer, node: Node, group: str) -> None:
    if not node.cordoned:
        _set(api, node, group)


def uncordon(api: ApiServer, groups: Collection[str]) -> None:
    for node in read(api):
        if node.cordoned_for in groups:
            _set(api, node, None)


def _set(api: ApiServer, node: Node, group: str | None) -> None:
    change = {"metadata": {"annotations": {CORDONED_FOR: group}}, "spec": {"unschedulable": bool(group)}}
    api.patch(f"{_NODES}/{node.name}", change)
