"""Managed add-ons, which are DEGRADED until their pods can run."""

import json
import uuid

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.kubernetes import VERSIONS
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.eks import pod_identity
from eks_components.sandbox.cloud.eks.addon_schemas import schema_of, violations
from eks_components.sandbox.cloud.eks.checks import in_use, invalid, not_found
from eks_components.sandbox.cloud.eks.model import Addon, Cluster, cluster_of, health, running_cluster
from eks_components.sandbox.cloud.eks.versions import ADDONS, AddonKind, addon_fits, addon_kind, addon_version
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube.api import ApiError

ROUTES = Routes()
_DENIED = "AdmissionRequestDenied"


def _kind(name: str) -> AddonKind:
    kind = addon_kind(name)
    if kind is None:
        raise invalid(f"Addon {name} specified is not supported")
    return kind


def _addon(call: Call) -> tuple[Cluster, Addon]:
    cluster, name = cluster_of(call), call["addonName"]
    if name not in cluster.addons:
        raise not_found(f"No addon: {name} found in cluster: {cluster.name}")
    return cluster, cluster.addons[name]


def _configuration(record: Json) -> Json:
    try:
        values = YAML(typ="safe").load(record.get("configurationValues") or "{}")
    except YAMLError:
        values = None
    if not isinstance(values, dict):
        raise invalid("ConfigurationValue provided in request is not a JSON or YAML object")
    if found := list(violations(schema_of(record["addonName"]), values)):
        raise invalid(
            "ConfigurationValue provided in request is not supported: "
            f"Json schema validation failed with error: [{', '.join(found)}]"
        )
    return values


def _check(call: Call, cluster: Cluster, record: Json) -> None:
    if "addonVersion" in call and not addon_fits(record["addonName"], call["addonVersion"], cluster.version):
        raise invalid(f"Addon version specified is not supported: {call['addonVersion']}")
    _configuration(record)
    role = call.get("serviceAccountRoleArn")
    if role and not roles.find_principal(call.region, role):
        raise invalid(f"The role {role} was not found")
    for wanted in call.get("podIdentityAssociations", []):
        pod_identity.check_association(call.region, wanted)
        namespace = record["namespaceConfig"]["namespace"]
        pod_identity.check_unclaimed(cluster, namespace, wanted["serviceAccount"], record["addonArn"])


def _set_identities(cluster: Cluster, record: Json, wanted: list[Json]) -> None:
    owner = {"ownerArn": record["addonArn"], "namespace": record["namespaceConfig"]["namespace"]}
    for arn in record.get("podIdentityAssociations", []):
        cluster.associations.pop(arn.rpartition("/")[2], None)
    made = [pod_identity.associate(cluster, item | owner) for item in wanted]
    record["podIdentityAssociations"] = [item["associationArn"] for item in made]


def _install(call: Call, cluster: Cluster, addon: Addon) -> str:
    """Returns the words of the webhook that refused it, if one did."""
    record, namespace = addon.record, addon.record["namespaceConfig"]["namespace"]
    if "podIdentityAssociations" in call:
        _set_identities(cluster, record, call["podIdentityAssociations"])
    try:
        cluster.kube.install_addon(
            record["addonName"], record["addonVersion"], _configuration(record), namespace
        )
    except ApiError as error:
        if "webhook" not in str(error):
            raise
        return str(error)
    addon.installed = True
    return ""


def _set_status(addon: Addon, status: str, code: str = "", message: str = "") -> None:
    addon.record |= {"status": status, "health": health(code, message)}


@ROUTES.serves("eks")
def create_addon(call: Call) -> Json:
    cluster, name = running_cluster(call), call["addonName"]
    kind = _kind(name)
    if name in cluster.addons:
        raise in_use(f"Addon already exists: {name}")
    if call.get("resolveConflicts") == "PRESERVE":
        raise invalid("resolveConflicts must be NONE or OVERWRITE when an add-on is created")
    record = {
        "addonArn": cluster.child_arn("addon", name, str(uuid.uuid4())),
        "addonVersion": addon_version(kind, cluster.version, call.cloud.addon_releases[name]),
        "namespaceConfig": {"namespace": kind.namespace} | call.get("namespaceConfig", {}),
        "createdAt": now(),
        "modifiedAt": now(),
        "status": "CREATING",
        "health": health(),
        "tags": {},
        **call.pick(
            "addonName", "clusterName", "addonVersion", "serviceAccountRoleArn", "configurationValues", "tags"
        ),
    }
    _check(call, cluster, record)
    addon = cluster.addons[name] = Addon(dict(record))
    if call.get("resolveConflicts") != "OVERWRITE" and cluster.kube.has_self_managed(name):
        conflict = (
            f"Conflicts found when trying to apply. Will not continue due to resolve conflicts mode: {name}"
        )
        _set_status(addon, "CREATE_FAILED", "ConfigurationConflict", conflict)
    elif refusal := _install(call, cluster, addon):
        _set_status(addon, "CREATE_FAILED", _DENIED, refusal)
    return {"addon": record}


def _lacks_credentials(cluster: Cluster, record: Json) -> bool:
    """The EBS controller calls EC2 once it has started. A pod is two hops from its node's role."""
    if record["addonName"] != "aws-ebs-csi-driver" or record.get("serviceAccountRoleArn"):
        return False
    account = _kind(record["addonName"]).service_account
    instances = (instance for fleet in FLEETS.of(cluster.region).values() for instance in fleet.instances)
    return not (
        "eks.amazonaws.com/role-arn" in record.get("configurationValues", "")
        or any(item["serviceAccount"] == account for item in cluster.associations.values())
        or any(
            instance.recipe.data.get("MetadataOptions", {}).get("HttpPutResponseHopLimit", 2) > 1
            for instance in instances
            if instance.recipe.cluster is cluster
        )
    )


def _advance(cluster: Cluster, addon: Addon) -> None:
    if not addon.installed:
        return
    pods = cluster.kube.addon_health(addon.record["addonName"])
    if pods.healthy and addon.was_active and _lacks_credentials(cluster, addon.record):
        _set_status(addon, "DEGRADED", "InsufficientNumberOfReplicas", "its pods have no AWS credentials")
        return
    if pods.healthy:
        addon.was_active = True
        _set_status(addon, "ACTIVE")
        return
    # On AWS it stays DEGRADED, and the provider gives up after 20 minutes.
    gives_up = not addon.was_active and cluster.region.cloud.out_of_patience()
    _set_status(
        addon, "CREATE_FAILED" if gives_up else "DEGRADED", "InsufficientNumberOfReplicas", pods.reason
    )


@ROUTES.serves("eks")
def describe_addon(call: Call) -> Json:
    if (kube := cluster_of(call).kube).addon_needs_a_node(call["addonName"]):
        call.cloud.settle(kube)
    _advance(*_addon(call))
    if _addon(call)[1].record["status"] == "DEGRADED" and not _addon(call)[1].was_active:
        call.cloud.linger()
    addon = _addon(call)[1]
    return {"addon": addon.record | ({"status": "UPDATING"} if addon.updates.busy else {})}


@ROUTES.serves("eks")
def list_addons(call: Call) -> Json:
    return {"addons": sorted(cluster_of(call).addons)}


@ROUTES.serves("eks")
def update_addon(call: Call) -> Json:
    cluster, addon = _addon(call)
    addon.updates.check_idle(f"Addon {call['addonName']}")
    if not addon.installed:
        raise in_use(f"Addon {call['addonName']} cannot be updated as it is currently in CREATE_FAILED state")
    record = addon.record | call.pick("addonVersion", "serviceAccountRoleArn", "configurationValues")
    _check(call, cluster, record)
    addon.record = record | {"modifiedAt": now()}
    return addon.updates.start("AddonUpdate", _DENIED, _install(call, cluster, addon))


@ROUTES.serves("eks")
def delete_addon(call: Call) -> Json:
    (cluster, addon), name = _addon(call), call["addonName"]
    if addon.installed or _DENIED in str(addon.record["health"]):
        cluster.kube.remove_addon(name, preserve=call.get("preserve", False))
    _set_identities(cluster, addon.record, [])
    del cluster.addons[name]
    return {"addon": addon.record | {"status": "DELETING"}}


def _releases(call: Call, name: str, kind: AddonKind) -> list[Json]:
    """Newest first. As on AWS, the newest is not yet the default."""
    published = call.cloud.addon_releases[name]
    fits: dict[str, list[Json]] = {}
    for version in reversed(VERSIONS):
        if version != call.get("kubernetesVersion", version):
            continue
        for number in reversed(range(published + 2)):
            fit = {
                "clusterVersion": version,
                "platformVersions": ["*"],
                "defaultVersion": number == published,
            }
            fits.setdefault(addon_version(kind, version, number), []).append(fit)
    return [
        {
            "addonVersion": release,
            "architecture": ["amd64", "arm64"],
            "compatibilities": compatibilities,
            "requiresConfiguration": False,
            "requiresIamPermissions": bool(kind.service_account),
        }
        for release, compatibilities in fits.items()
    ]


@ROUTES.serves("eks")
def describe_addon_versions(call: Call) -> Json:
    kinds = {name: addon_kind(name) for name in ([call["addonName"]] if "addonName" in call else ADDONS)}
    return {
        "addons": [
            {
                "addonName": name,
                "defaultNamespace": kind.namespace,
                "addonVersions": _releases(call, name, kind),
            }
            for name, kind in kinds.items()
            if kind
        ]
    }


@ROUTES.serves("eks")
def describe_addon_configuration(call: Call) -> Json:
    kind = _kind(call["addonName"])
    policies = [f"arn:{call.region.partition}:iam::aws:policy/{kind.policy}"] if kind.policy else []
    identity = {"serviceAccount": kind.service_account, "recommendedManagedPolicies": policies}
    return call.params | {
        "configurationSchema": json.dumps(schema_of(call["addonName"])),
        "podIdentityConfiguration": [identity] if kind.service_account else [],
    }
