"""EKS Capabilities. Each gets its access entry and its main definitions, and no controller runs."""

import secrets
import uuid
from contextlib import suppress

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.eks import access
from eks_components.sandbox.cloud.eks.checks import check_name, in_use, invalid, invalid_request, not_found
from eks_components.sandbox.cloud.eks.model import Capability, Cluster, cluster_of, health, running_cluster
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.definitions import definition
from eks_components.sandbox.kube import Principal
from eks_components.sandbox.kube.api import ApiError

ROUTES = Routes()
_ARGO_KINDS = ("Application", "ApplicationSet", "AppProject")
_DEFINITIONS = {
    "ACK": [definition("services.k8s.aws/v1alpha1", "IAMRoleSelector")],
    "ARGOCD": [definition("argoproj.io/v1alpha1", kind, namespaced=True) for kind in _ARGO_KINDS],
    "KRO": [definition("kro.run/v1alpha1", "ResourceGraphDefinition")],
}


def _capability(call: Call) -> tuple[Cluster, Capability]:
    cluster, name = cluster_of(call), call["capabilityName"]
    if name not in cluster.capabilities:
        raise not_found(f"No capability: {name} found in cluster: {cluster.name}")
    return cluster, cluster.capabilities[name]


def _role(call: Call) -> Principal:
    role = roles.find_principal(call.region, call["roleArn"])
    actions = ("sts:AssumeRole", "sts:TagSession")
    if not (role and all(roles.trusts(call.region, role, "capabilities.eks", each) for each in actions)):
        raise invalid(
            f"The trust policy for the provided role is invalid: {call['roleArn']} must be in this account, "
            "and allow capabilities.eks.amazonaws.com sts:AssumeRole and sts:TagSession"
        )
    return role


def _admit(cluster: Cluster, role: Principal, record: Json) -> None:
    if record["type"] == "ARGOCD":
        namespace = record["configuration"]["argoCd"]["namespace"]
        policies = {"AmazonEKSArgoCDClusterPolicy": [], "AmazonEKSArgoCDPolicy": [namespace]}
    else:
        policies = {f"AmazonEKS{record['type']}Policy": []}
    access.admit_service(cluster, role, policies)


def _argo_cd(call: Call) -> Json:
    asked, region = call.get("configuration", {}).get("argoCd"), call.region
    if (call["type"] == "ARGOCD") != (asked is not None):
        raise invalid("A capability has an argoCd configuration if, and only if, its type is ARGOCD")
    if asked is None:
        return {}
    instance = asked["awsIdc"]["idcInstanceArn"].rpartition("/")[2]
    application = f"application/{instance}/apl-{secrets.token_hex(8)}"
    made = {
        "idcRegion": region.name,
        "idcManagedApplicationArn": f"arn:{region.partition}:sso::{region.account}:{application}",
    }
    filled = {"awsIdc": made | asked["awsIdc"], "serverUrl": f"https://{secrets.token_hex(8)}.invalid"}
    return {"configuration": {"argoCd": {"namespace": "argocd"} | asked | filled}}


def _install(cluster: Cluster, record: Json) -> None:
    """What an earlier capability left is taken as it is."""
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    objects = [(path, item) for item in _DEFINITIONS[record["type"]]]
    if argo_cd := record.get("configuration", {}).get("argoCd"):
        objects.append(("/api/v1/namespaces", {"metadata": {"name": argo_cd["namespace"]}}))
    for collection, item in objects:
        with suppress(ApiError):
            cluster.kube.api.request("POST", collection, item)


@ROUTES.serves("eks")
def create_capability(call: Call) -> Json:
    cluster, name, kind = running_cluster(call), call["capabilityName"], call["type"]
    check_name("capability", name, 100)
    if kind not in _DEFINITIONS or call["deletePropagationPolicy"] != "RETAIN":
        raise invalid(f"type must be one of {', '.join(_DEFINITIONS)}, and deletePropagationPolicy RETAIN")
    if cluster.auth_mode == "CONFIG_MAP":
        raise invalid_request("The cluster's authentication mode must be API or API_AND_CONFIG_MAP")
    role = _role(call)
    for other, existing in cluster.capabilities.items():
        if other == name or existing.record["type"] == kind:
            raise in_use(f"A capability of this name or type already exists: {other}")
    record = {
        "arn": cluster.child_arn("capability", kind.lower(), name, str(uuid.uuid4())),
        "status": "ACTIVE",
        "version": "1.0.0-eks-1",
        "health": health(),
        "createdAt": now(),
        "modifiedAt": now(),
        "tags": {},
        **call.pick("capabilityName", "clusterName", "type", "roleArn", "deletePropagationPolicy", "tags"),
        **_argo_cd(call),
    }
    cluster.capabilities[name] = Capability(record)
    _admit(cluster, role, record)
    _install(cluster, record)
    return {"capability": record | {"status": "CREATING"}}


@ROUTES.serves("eks")
def describe_capability(call: Call) -> Json:
    return {"capability": _capability(call)[1].record}


@ROUTES.serves("eks")
def list_capabilities(call: Call) -> Json:
    return {"capabilities": [item.record for item in cluster_of(call).capabilities.values()]}


def _mapped(old: list[Json], changes: Json) -> list[Json]:
    members = {
        item["role"]: item["identities"] for item in [*old, *changes.get("addOrUpdateRoleMappings", ())]
    }
    for item in changes.get("removeRoleMappings", ()):
        members[item["role"]] = [
            who for who in members.get(item["role"], ()) if who not in item["identities"]
        ]
    return [{"role": role, "identities": people} for role, people in members.items() if people]


@ROUTES.serves("eks")
def update_capability(call: Call) -> Json:
    """What the request leaves out stays as it is."""
    cluster, capability = _capability(call)
    record = capability.record
    capability.updates.check_idle(f"Capability {call['capabilityName']}")
    changes = call.get("configuration", {}).get("argoCd")
    if changes is not None and record["type"] != "ARGOCD":
        raise invalid("Only a capability of type ARGOCD has an argoCd configuration")
    if "roleArn" in call:
        _admit(cluster, _role(call), record)
    if changes is not None:
        own = record["configuration"]["argoCd"]
        own["rbacRoleMappings"] = _mapped(
            own.get("rbacRoleMappings", []), changes.get("rbacRoleMappings", {})
        )
        own["networkAccess"] = changes.get("networkAccess", own.get("networkAccess"))
    record |= call.pick("roleArn") | {"modifiedAt": now()}
    return capability.updates.start("CapabilityUpdate")


@ROUTES.serves("eks")
def delete_capability(call: Call) -> Json:
    """Its objects and its access entry stay."""
    cluster, capability = _capability(call)
    del cluster.capabilities[call["capabilityName"]]
    return {"capability": capability.record | {"status": "DELETING"}}
