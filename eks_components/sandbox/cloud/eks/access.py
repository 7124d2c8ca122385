"""Access entries and policies, and what EKS itself writes there and to aws-auth."""

import time
import uuid
from ipaddress import ip_address, ip_network

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.eks.checks import in_use, invalid, invalid_request, not_found
from eks_components.sandbox.cloud.eks.model import Cluster, Entry, running_cluster
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import (
    ACCESS_POLICIES,
    AccessEntry,
    AccessPolicy,
    MalformedAwsAuth,
    Principal,
)

ROUTES = Routes()
NODE_TYPES = {"linux": "EC2_LINUX", "windows": "EC2_WINDOWS", "fargate": "FARGATE_LINUX"}
TYPES = ("STANDARD", "EC2", "HYBRID_LINUX", "HYPERPOD_LINUX", *NODE_TYPES.values())
BAD_AWS_AUTH = "The aws-auth ConfigMap in your cluster is invalid"
RESERVED_USERNAMES = ("system:", "eks:", "aws:", "amazon:", "iam:")


def _policy_arn(partition: str, name: str) -> str:
    return f"arn:{partition}:eks::aws:cluster-access-policy/{name}"


def _for_kube(entry: Entry) -> AccessEntry:
    scopes = {arn: policy["accessScope"] for arn, policy in entry.policies.items()}
    return AccessEntry(
        principal=entry.principal,
        type=entry.record["type"],
        username=entry.record.get("username") or None,
        groups=tuple(entry.record.get("kubernetesGroups", [])),
        policies=tuple(
            AccessPolicy(
                arn=arn,
                namespaces=tuple(scope["namespaces"]) if scope["type"] == "namespace" else None,
                works_from=entry.works_from.get(arn, 0),
            )
            for arn, scope in scopes.items()
        ),
        works_from=entry.works_from.get(entry.principal.arn, 0),
    )


def _delay(cluster: Cluster, entry: Entry, arn: str) -> None:
    """Nodes try until they are let in, so only people notice."""
    if entry.record["type"] == "STANDARD":
        entry.works_from[arn] = time.monotonic() + cluster.region.cloud.faults.access_delay


def is_reachable(cluster: Cluster) -> bool:
    """By callers on the internet, if a test has given them an address. Otherwise they have a route."""
    faults = cluster.region.cloud.faults
    if faults.endpoint_is_cut:
        return False
    address = faults.caller_address
    ranges = cluster.vpc["publicAccessCidrs"] if cluster.vpc["endpointPublicAccess"] else []
    return address is None or any(ip_address(address) in ip_network(cidr, strict=False) for cidr in ranges)


def _publish(cluster: Cluster) -> None:
    cluster.kube.set_access_entries([_for_kube(entry) for entry in cluster.entries.values()])


def _shown(entry: Entry) -> Json:
    known = _for_kube(entry)
    effective = {"username": known.effective_username, "kubernetesGroups": list(known.effective_groups)}
    return {"accessEntry": entry.record | effective}


def _add(cluster: Cluster, principal: Principal, fields: Json) -> Entry:
    path = ("role" if principal.is_role else "user", principal.account, roles.name_of(principal.arn))
    record = {
        "clusterName": cluster.name,
        "principalArn": principal.arn,
        "accessEntryArn": cluster.child_arn("access-entry", *path, str(uuid.uuid4())),
        "createdAt": now(),
        "modifiedAt": now(),
        "tags": {},
        **fields,
    }
    entry = cluster.entries[principal.arn] = Entry(record, principal)
    return entry


def _associate(entry: Entry, arn: str, scope: Json) -> Json:
    policy = {"policyArn": arn, "accessScope": scope, "associatedAt": now(), "modifiedAt": now()}
    entry.policies[arn] = policy
    return policy


def _add_if_absent(cluster: Cluster, principal: Principal, kind: str, policy: str = "") -> None:
    if principal.arn not in cluster.entries:
        entry = _add(cluster, principal, {"type": kind})
        if policy:
            _associate(
                entry, _policy_arn(cluster.region.partition, policy), {"type": "cluster", "namespaces": []}
            )
        _publish(cluster)


def open_entries(cluster: Cluster) -> None:
    """The entries that EKS makes when a cluster starts to have them."""
    if cluster.creator:
        _add_if_absent(cluster, cluster.creator, "STANDARD", "AmazonEKSClusterAdminPolicy")
    for group in cluster.node_groups.values():
        _add_if_absent(cluster, group.role, NODE_TYPES[node_kind(group.record["amiType"])])
    for profile in cluster.profiles.values():
        _add_if_absent(cluster, profile.role, NODE_TYPES["fargate"])


def node_kind(ami_type: str) -> str:
    """EKS cannot tell that a custom image is Windows."""
    return "windows" if ami_type.startswith("WINDOWS") else "linux"


def admit_auto_nodes(cluster: Cluster, role: Principal) -> None:
    _add_if_absent(cluster, role, "EC2", "AmazonEKSAutoNodePolicy")


def admit_service(cluster: Cluster, role: Principal, policies: dict[str, list[str]]) -> None:
    """`policies` has the namespaces of each, or none for the whole cluster. An entry that exists is kept."""
    if role.arn not in cluster.entries:
        entry = _add(cluster, role, {"type": "STANDARD"})
        for name, namespaces in policies.items():
            scope = {"type": "namespace" if namespaces else "cluster", "namespaces": namespaces}
            _associate(entry, _policy_arn(cluster.region.partition, name), scope)
        _publish(cluster)


def admit_nodes(cluster: Cluster, role: Principal, kind: str) -> str:
    """What EKS does for a new managed group or Fargate profile. Returns why it could not."""
    if cluster.auth_mode != "API":
        try:
            cluster.kube.add_node_role(role.arn, kind)
        except MalformedAwsAuth as error:
            return f"{BAD_AWS_AUTH}: {error}"
    if cluster.auth_mode != "CONFIG_MAP":
        _add_if_absent(cluster, role, NODE_TYPES[kind])
    return ""


def dismiss_nodes(cluster: Cluster, role: Principal, leaving: object) -> str:
    """A role's row goes with its last managed user, whoever else needs it. Its entry stays."""
    others = [item.role.arn for item in cluster.node_groups.values() if item is not leaving]
    others += [item.role.arn for item in cluster.profiles.values() if item is not leaving]
    if cluster.auth_mode != "API" and role.arn not in others:
        try:
            cluster.kube.remove_node_role(role.arn)
        except MalformedAwsAuth as error:
            return f"{BAD_AWS_AUTH}: {error}"
    return ""


def _cluster(call: Call) -> Cluster:
    cluster = running_cluster(call)
    if cluster.auth_mode == "CONFIG_MAP":
        raise invalid_request(
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] "
            "to perform this operation."
        )
    return cluster


def _entry(call: Call) -> tuple[Cluster, Entry]:
    cluster = _cluster(call)
    if call["principalArn"] not in cluster.entries:
        raise not_found(f"The specified principalArn could not be found: {call['principalArn']}")
    return cluster, cluster.entries[call["principalArn"]]


def _checked_identity(call: Call, kind: str) -> Json:
    username, groups = call.get("username", ""), call.get("kubernetesGroups", [])
    if kind != "STANDARD" and (username or groups):
        raise invalid(f"An access entry of type {kind} cannot have a username or kubernetesGroups")
    if username.startswith(RESERVED_USERNAMES):
        raise invalid(f"The username {username} must not start with any of {', '.join(RESERVED_USERNAMES)}")
    before, template, _ = username.partition("{{SessionName")
    if template and ":" not in before:
        raise invalid(f"The username {username} must have a colon before its session name")
    for group in groups:
        if group.startswith("system:"):
            raise invalid(f"The kubernetes group name {group} is invalid, it cannot start with system:")
    return call.pick("username", "kubernetesGroups")


@ROUTES.serves("eks")
def create_access_entry(call: Call) -> Json:
    cluster, arn, kind = _cluster(call), call["principalArn"], call.get("type", "STANDARD")
    if kind not in TYPES:
        raise invalid(f"The type {kind} must be one of {', '.join(TYPES)}")
    principal = roles.find_principal(call.region, arn)
    if principal is None:
        raise invalid(f"The specified principalArn is invalid: invalid principal {arn}", retried=True)
    if ":role/aws-service-role/" in arn:
        raise invalid("The principalArn cannot be a service-linked role")
    if kind != "STANDARD" and not (principal.id and principal.is_role):
        raise invalid(f"An access entry of type {kind} needs a role in the cluster's account")
    identity = _checked_identity(call, kind)
    if arn in cluster.entries:
        raise in_use(f"The specified access entry resource is already in use on this cluster: {arn}")
    entry = _add(cluster, principal, {"type": kind, **identity, **call.pick("tags")})
    _delay(cluster, entry, arn)
    _publish(cluster)
    return _shown(entry)


@ROUTES.serves("eks")
def describe_access_entry(call: Call) -> Json:
    return _shown(_entry(call)[1])


@ROUTES.serves("eks")
def update_access_entry(call: Call) -> Json:
    cluster, entry = _entry(call)
    if call.get("username") == _for_kube(entry).effective_username:
        call.params.pop("username")  # The provider sends the generated name back.
    entry.record |= _checked_identity(call, entry.record["type"]) | {"modifiedAt": now()}
    _publish(cluster)
    return _shown(entry)


@ROUTES.serves("eks")
def delete_access_entry(call: Call) -> Json:
    cluster, entry = _entry(call)
    del cluster.entries[entry.principal.arn]
    _publish(cluster)
    return {}


@ROUTES.serves("eks")
def list_access_entries(call: Call) -> Json:
    policy = call.get("associatedPolicyArn")
    entries = _cluster(call).entries
    return {
        "accessEntries": [arn for arn, entry in entries.items() if not policy or policy in entry.policies]
    }


@ROUTES.serves("eks")
def list_access_policies(call: Call) -> Json:
    partition = call.region.partition
    return {
        "accessPolicies": [
            {"name": name, "arn": _policy_arn(partition, name)} for name in sorted(ACCESS_POLICIES)
        ]
    }


@ROUTES.serves("eks")
def associate_access_policy(call: Call) -> Json:
    (cluster, entry), arn = _entry(call), call["policyArn"]
    scope = {"namespaces": [], **call["accessScope"]}
    if arn not in (_policy_arn(call.region.partition, name) for name in ACCESS_POLICIES):
        raise not_found(f"The specified policyArn could not be found: {arn}")
    if entry.record["type"] not in ("STANDARD", "EC2"):
        raise invalid(f"An access entry of type {entry.record['type']} cannot have access policies")
    if "type" not in scope or (scope["type"] == "namespace") != bool(scope["namespaces"]):
        raise invalid("An access scope has namespaces if, and only if, its type is namespace")
    if arn not in entry.policies:
        _delay(cluster, entry, arn)
    policy = _associate(entry, arn, scope)
    _publish(cluster)
    return call.pick("clusterName", "principalArn") | {"associatedAccessPolicy": policy}


@ROUTES.serves("eks")
def disassociate_access_policy(call: Call) -> Json:
    cluster, entry = _entry(call)
    if entry.policies.pop(call["policyArn"], None) is None:
        raise not_found(f"The specified policyArn is not associated with this entry: {call['policyArn']}")
    _publish(cluster)
    return {}


@ROUTES.serves("eks")
def list_associated_access_policies(call: Call) -> Json:
    policies = list(_entry(call)[1].policies.values())
    return call.pick("clusterName", "principalArn") | {"associatedAccessPolicies": policies}
