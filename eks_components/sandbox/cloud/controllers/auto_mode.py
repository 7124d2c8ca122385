"""The definitions and objects that EKS puts into a cluster with Auto Mode."""

import time

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers import karpenter
from eks_components.sandbox.cloud.controllers.objects import Objects
from eks_components.sandbox.cloud.eks.model import Cluster
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.definitions import definition
from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.control_plane import START_SECONDS

_VERSION = "eks.amazonaws.com/v1"
_OF_EKS = {"app.kubernetes.io/managed-by": "eks"}
_DEFINITIONS = [
    definition(karpenter.VERSION, "NodePool"),
    definition(karpenter.VERSION, "NodeClaim"),
    definition(_VERSION, "NodeClass"),
    definition(_VERSION, "IngressClassParams"),
    definition(_VERSION, "TargetGroupBinding", namespaced=True),
]


def install(cluster: Cluster, objects: Objects) -> None:
    """The built-in pools' nodes come from the cluster's own model, whatever these objects say."""
    for item in _DEFINITIONS:
        objects.ensure(item)
    deadline = time.monotonic() + START_SECONDS
    while not all(objects.api.get(_listing(item["spec"])) for item in _DEFINITIONS):
        if time.monotonic() > deadline:
            raise SandboxError("The API server did not take up Auto Mode's definitions.")
        time.sleep(0.05)
    pools = cluster.record["computeConfig"].get("nodePools", [])
    for name, pool in objects.by_name(karpenter.VERSION, "NodePool").items():
        if (
            name in karpenter.BUILT_IN_POOLS
            and name not in pools
            and pool["metadata"].get("labels") == _OF_EKS
        ):
            objects.delete(pool)
    if not (pools and cluster.auto_node_role):
        return
    node_class = {
        "role": roles.name_of(cluster.auto_node_role.arn),
        "subnetSelectorTerms": [{"id": id_} for id_ in cluster.subnet_ids],
        "securityGroupSelectorTerms": [{"id": cluster.vpc["clusterSecurityGroupId"]}],
    }
    objects.ensure(_object(_VERSION, "NodeClass", "default", node_class))
    reference = {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "default"}
    for name in pools:
        objects.ensure(
            _object(karpenter.VERSION, "NodePool", name, {"template": {"spec": {"nodeClassRef": reference}}})
        )


def _listing(spec: Json) -> str:
    return f"/apis/{spec['group']}/v1/{spec['names']['plural']}"


def _object(api_version: str, kind: str, name: str, spec: Json) -> Json:
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "labels": _OF_EKS},
        "spec": spec,
    }
