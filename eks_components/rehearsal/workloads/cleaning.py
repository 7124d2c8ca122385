"""An object as the sandbox can take it: without what its first cluster added, or what no model reads."""

import copy
from dataclasses import replace

from eks_components.rehearsal.workloads.manifests import Manifest
from eks_components.rehearsal.workloads.objects import CONTROLLERS, ZONE, Json, at, each, pod_spec

_KEPT_ANNOTATIONS = ("storageclass.kubernetes.io/is-default-class", "eks.amazonaws.com/compute-type")
# No container runs. These make up most of a pod's size, and may hold secrets.
_OF_A_CONTAINER = (
    "args",
    "command",
    "env",
    "envFrom",
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
)
# Admission sets these, or they wait for something that the sandbox does not have.
_OF_A_POD = (
    "ephemeralContainers",
    "nodeName",
    "overhead",
    "preemptionPolicy",
    "priority",
    "readinessGates",
    "schedulerName",
    "schedulingGates",
)
_OF_A_CONTROLLER = ("minReadySeconds", "paused")
_ZONE_LABELS = ("topology.ebs.csi.aws.com/zone", "failure-domain.beta.kubernetes.io/zone")


def cleaned(manifest: Manifest, api_version: str) -> Manifest:
    body = copy.deepcopy({key: value for key, value in manifest.body.items() if key != "status"})
    annotations = at(body, "metadata", "annotations")
    body["apiVersion"] = api_version
    body["metadata"] = {
        "name": manifest.name.rstrip("-"),  # It may be a `generateName`.
        "namespace": manifest.namespace,
        "labels": at(body, "metadata").get("labels"),
        "annotations": {key: annotations[key] for key in _KEPT_ANNOTATIONS if key in annotations},
    }
    if manifest.kind in (*CONTROLLERS, "Pod"):
        spec = pod_spec(body)
        _drop(at(body, "spec"), *_OF_A_CONTROLLER)
        _drop(spec, *_OF_A_POD)
        for container in (*each(spec, "containers"), *each(spec, "initContainers")):
            _drop(container, *_OF_A_CONTAINER)
    _drop(at(body, "spec", "claimRef"), "uid", "resourceVersion")
    _respell_zones(body)
    return replace(manifest, body=body)


def _drop(item: Json, *keys: str) -> None:
    for key in keys:
        item.pop(key, None)


def _respell_zones(body: Json) -> None:
    """A volume may name its zone by a label that only the storage driver puts on nodes."""
    terms = each(at(body, "spec", "nodeAffinity", "required"), "nodeSelectorTerms")
    for term in (*terms, *each(body, "allowedTopologies")):
        for requirement in (*each(term, "matchExpressions"), *each(term, "matchLabelExpressions")):
            if requirement.get("key") in _ZONE_LABELS:
                requirement["key"] = ZONE
