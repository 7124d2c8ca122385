"""The APIs that Kubernetes no longer serves, and the objects that still use them."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eks_components.rehearsal.upgrade.findings import Finding, Route
from eks_components.rehearsal.upgrade.objects import Object, at, mappings


class Removal(NamedTuple):
    version: str
    """The first that does not serve it."""
    replacement: str | None


_WORKLOADS = "DaemonSet Deployment ReplicaSet StatefulSet"
_RBAC = "ClusterRole ClusterRoleBinding Role RoleBinding"
_FLOWS = "FlowSchema PriorityLevelConfiguration"
_DEVICES = "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"
_POLICIES = "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
_REVIEWS = "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"

# The version that removes them, their apiVersion, their kinds, and the apiVersion to use.
_TABLE = (
    ("1.16", "extensions/v1beta1", "DaemonSet Deployment ReplicaSet", "apps/v1"),
    ("1.16", "extensions/v1beta1", "NetworkPolicy", "networking.k8s.io/v1"),
    ("1.16", "extensions/v1beta1", "PodSecurityPolicy", None),
    ("1.16", "apps/v1beta1", _WORKLOADS, "apps/v1"),
    ("1.16", "apps/v1beta2", _WORKLOADS, "apps/v1"),
    ("1.17", "scheduling.k8s.io/v1alpha1", "PriorityClass", "scheduling.k8s.io/v1"),
    ("1.22", "admissionregistration.k8s.io/v1beta1", _WEBHOOKS, "admissionregistration.k8s.io/v1"),
    ("1.22", "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "apiextensions.k8s.io/v1"),
    ("1.22", "apiregistration.k8s.io/v1beta1", "APIService", "apiregistration.k8s.io/v1"),
    ("1.22", "authentication.k8s.io/v1beta1", "TokenReview", "authentication.k8s.io/v1"),
    ("1.22", "authorization.k8s.io/v1beta1", _REVIEWS, "authorization.k8s.io/v1"),
    ("1.22", "certificates.k8s.io/v1beta1", "CertificateSigningRequest", "certificates.k8s.io/v1"),
    ("1.22", "coordination.k8s.io/v1beta1", "Lease", "coordination.k8s.io/v1"),
    ("1.22", "extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
    ("1.22", "networking.k8s.io/v1beta1", "Ingress IngressClass", "networking.k8s.io/v1"),
    ("1.22", "rbac.authorization.k8s.io/v1alpha1", _RBAC, "rbac.authorization.k8s.io/v1"),
    ("1.22", "rbac.authorization.k8s.io/v1beta1", _RBAC, "rbac.authorization.k8s.io/v1"),
    ("1.22", "scheduling.k8s.io/v1beta1", "PriorityClass", "scheduling.k8s.io/v1"),
    (
        "1.22",
        "storage.k8s.io/v1beta1",
        "CSIDriver CSINode StorageClass VolumeAttachment",
        "storage.k8s.io/v1",
    ),
    ("1.24", "audit.k8s.io/v1alpha1", "Event Policy", "audit.k8s.io/v1"),
    ("1.24", "audit.k8s.io/v1beta1", "Event Policy", "audit.k8s.io/v1"),
    ("1.25", "autoscaling/v2beta1", "HorizontalPodAutoscaler", "autoscaling/v2"),
    ("1.25", "batch/v1beta1", "CronJob", "batch/v1"),
    ("1.25", "discovery.k8s.io/v1beta1", "EndpointSlice", "discovery.k8s.io/v1"),
    ("1.25", "events.k8s.io/v1beta1", "Event", "events.k8s.io/v1"),
    ("1.25", "node.k8s.io/v1beta1", "RuntimeClass", "node.k8s.io/v1"),
    ("1.25", "policy/v1beta1", "PodDisruptionBudget", "policy/v1"),
    ("1.25", "policy/v1beta1", "PodSecurityPolicy", None),
    ("1.26", "autoscaling/v2beta2", "HorizontalPodAutoscaler", "autoscaling/v2"),
    ("1.26", "flowcontrol.apiserver.k8s.io/v1beta1", _FLOWS, "flowcontrol.apiserver.k8s.io/v1"),
    ("1.27", "storage.k8s.io/v1beta1", "CSIStorageCapacity", "storage.k8s.io/v1"),
    ("1.29", "flowcontrol.apiserver.k8s.io/v1beta2", _FLOWS, "flowcontrol.apiserver.k8s.io/v1"),
    ("1.32", "flowcontrol.apiserver.k8s.io/v1beta3", _FLOWS, "flowcontrol.apiserver.k8s.io/v1"),
    ("1.33", "admissionregistration.k8s.io/v1alpha1", _POLICIES, "admissionregistration.k8s.io/v1"),
    ("1.34", "admissionregistration.k8s.io/v1beta1", _POLICIES, "admissionregistration.k8s.io/v1"),
    ("1.34", "resource.k8s.io/v1alpha3", _DEVICES, "resource.k8s.io/v1"),
    ("1.35", "storage.k8s.io/v1alpha1", "VolumeAttributesClass", "storage.k8s.io/v1"),
    (
        "1.35",
        "storagemigration.k8s.io/v1alpha1",
        "StorageVersionMigration",
        "storagemigration.k8s.io/v1beta1",
    ),
    ("1.38", "resource.k8s.io/v1beta1", _DEVICES, "resource.k8s.io/v1"),
)
_REMOVED = {
    (api, kind): Removal(version, replacement)
    for version, api, kinds, replacement in _TABLE
    for kind in kinds.split()
}


def removal_of(api_version: str, kind: str) -> Removal | None:
    return _REMOVED.get((api_version, kind.removesuffix("List")))


def findings(objects: Iterable[Object], route: Route) -> Iterator[Finding]:
    for each in objects:
        if why := _removed(each.api_version, each.kind, route):
            message = f"{each.file} has {each.kind} {each.name} as {why}"
            yield Finding("removed-api", "blocker", str(each), message)
        elif why := _removed(_last_applied(each), each.kind, route):
            message = f"{each.kind} {each.name} was last applied as {why} Its own file may still have that."
            yield Finding("removed-api", "warning", str(each), message)
        if route.reaches("1.36") and any("gitRepo" in v for v in mappings(at(each.pod, "spec", "volumes"))):
            message = "From 1.36, a pod with a `gitRepo` volume does not start. Clone in an init container."
            yield Finding("removed-api", "blocker", str(each), message)


def _removed(api_version: str, kind: str, route: Route) -> str | None:
    removal = removal_of(api_version, kind)
    if not (removal and route.reaches(removal.version)):
        return None
    instead = removal.replacement or "Pod Security Admission, as it has no replacement"
    return f"{api_version}, which Kubernetes {removal.version} and later do not serve. Use {instead}."


def _last_applied(each: Object) -> str:
    """A dump shows each object in the newest API, whichever one its owner uses."""
    text = at(each.data, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
    try:
        return str(at(json.loads(str(text)), "apiVersion"))
    except (ValueError, RecursionError):
        return ""
