"""Spares the API server its record of who wrote each field, for objects that nobody applies.

The record is a large part of an object, and is worked out anew at every write. Once an object has none, the
API server keeps none until it is first applied. What a program or kubectl makes keeps its record.
"""

from eks_components.facts.managers import REHEARSAL
from eks_components.sandbox.kube.control_plane import CONTROL_PLANE
from eks_components.sandbox.kube.model import Json

WEBHOOK = "managed-fields.sandbox.eks-components"
RESOURCES = {"": ["pods"], "apps": ["deployments", "replicasets"], "policy": ["poddisruptionbudgets"]}


def patch_for(request: Json) -> list[Json]:
    by_a_controller = request["userInfo"]["username"] == CONTROL_PLANE
    is_given = request["options"].get("fieldManager") == REHEARSAL
    if "managedFields" in request["object"]["metadata"] and (by_a_controller or is_given):
        return [{"op": "remove", "path": "/metadata/managedFields"}]
    return []
