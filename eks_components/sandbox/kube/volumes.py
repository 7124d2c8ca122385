"""Stands in for every storage driver: it makes the volume that a claim waits for. No disk exists."""

from contextlib import suppress

from eks_components.sandbox.kube.api import Api, ApiError, path_of
from eks_components.sandbox.kube.mirror import Mirror
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.nodes import ZONE

# The controller manager writes the first on a claim that needs a volume, and the scheduler the second.
_PROVISIONER = "volume.kubernetes.io/storage-provisioner"
_SELECTED_NODE = "volume.kubernetes.io/selected-node"
_MADE_BY = "pv.kubernetes.io/provisioned-by"
_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_GP2 = {
    "metadata": {"name": "gp2"},
    "provisioner": "kubernetes.io/aws-ebs",
    "parameters": {"type": "gp2", "fsType": "ext4"},
    "volumeBindingMode": "WaitForFirstConsumer",
}


def add_first_class(api: Api) -> None:
    """A new EKS cluster has this one, and no default."""
    api.request("POST", _CLASSES, _GP2)


def sync(api: Api, claims: Mirror, volumes: Mirror, nodes: Mirror) -> None:
    for claim in claims.all():
        wanted = (
            _PROVISIONER in claim["metadata"].get("annotations", {}) and "volumeName" not in claim["spec"]
        )
        if wanted and not volumes.get(_name(claim)) and (volume := _volume_for(api, claim, nodes)):
            with suppress(ApiError):  # The watch has yet to show that it is made.
                api.create(volume, "provisioner")
    for volume in volumes.all():
        is_ours = _MADE_BY in volume["metadata"].get("annotations", {})
        state = volume["status"].get("phase"), volume["spec"]["persistentVolumeReclaimPolicy"]
        if is_ours and state == ("Released", "Delete") and "deletionTimestamp" not in volume["metadata"]:
            api.delete(path_of(volume))


def _name(claim: Json) -> str:
    return f"pvc-{claim['metadata']['uid']}"


def _volume_for(api: Api, claim: Json, nodes: Mirror) -> Json | None:
    metadata, asked = claim["metadata"], claim["spec"]
    driver, kind = (
        metadata["annotations"][_PROVISIONER],
        api.get(f"{_CLASSES}/{asked.get('storageClassName')}"),
    )
    if kind is None:
        return None
    spec = {
        "accessModes": asked["accessModes"],
        "capacity": {"storage": asked["resources"]["requests"]["storage"]},
        "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
        "csi": {"driver": driver, "volumeHandle": _name(claim)},
        "persistentVolumeReclaimPolicy": kind["reclaimPolicy"],
        "storageClassName": asked["storageClassName"],
        "volumeMode": asked["volumeMode"],
    }
    if "ebs" in driver:
        if not (zone := _zone_for(claim, kind, nodes)):
            return None
        in_zone = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [in_zone]}}
    own = {"name": _name(claim), "annotations": {_MADE_BY: driver}}
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": own, "spec": spec}


def _zone_for(claim: Json, kind: Json, nodes: Mirror) -> str | None:
    """The zone of the node that the scheduler chose, or else the first allowed zone that has a node."""
    selected = nodes.get(claim["metadata"]["annotations"].get(_SELECTED_NODE, ""))
    zones = {
        node["metadata"].get("labels", {}).get(ZONE) for node in ([selected] if selected else nodes.all())
    }
    rules = [rule for term in kind.get("allowedTopologies", ()) for rule in term["matchLabelExpressions"]]
    allowed = {zone for rule in rules if rule["key"].endswith("/zone") for zone in rule["values"]}
    return min(filter(None, zones & allowed if allowed else zones), default=None)
