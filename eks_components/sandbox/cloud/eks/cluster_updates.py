"""Changing a cluster: one update at a time, of one kind."""

from collections.abc import Callable

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.kubernetes import minor
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.eks import access, cluster_rules, clusters
from eks_components.sandbox.cloud.eks.checks import invalid, not_found
from eks_components.sandbox.cloud.eks.model import Cluster, Updates, cluster_of, idle_cluster
from eks_components.sandbox.cloud.eks.versions import within_skew

ROUTES = Routes()
AUTH_MODES = ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")
ENDPOINT_FIELDS = {"endpointPublicAccess", "endpointPrivateAccess", "publicAccessCidrs"}
KINDS = {
    "resourcesVpcConfig": "VpcConfigUpdate",
    "logging": "LoggingUpdate",
    "accessConfig": "AccessConfigUpdate",
    "upgradePolicy": "UpgradePolicyUpdate",
    "zonalShiftConfig": "ZonalShiftConfigUpdate",
    "computeConfig": "AutoModeUpdate",
    "kubernetesNetworkConfig": "AutoModeUpdate",
    "storageConfig": "AutoModeUpdate",
    "remoteNetworkConfig": "RemoteNetworkConfigUpdate",
    "deletionProtection": "DeletionProtectionUpdate",
    "controlPlaneScalingConfig": "ControlPlaneScalingConfigUpdate",
    "kubeApiServerConfig": "ControlPlaneComponentConfigUpdate",
    "kubeSchedulerConfig": "ControlPlaneComponentConfigUpdate",
    "kubeControllerManagerConfig": "ControlPlaneComponentConfigUpdate",
}


def _update_vpc(cluster: Cluster, call: Call) -> None:
    region = cluster.region
    changes = {
        key: value
        for key, value in call["resourcesVpcConfig"].items()
        if value != [] or key == "securityGroupIds"
    }
    config = cluster.vpc | changes
    if config["endpointPublicAccess"] and not config["publicAccessCidrs"]:
        config["publicAccessCidrs"] = ["0.0.0.0/0"]
    if config == cluster.vpc:
        raise invalid("Cluster is already at the desired configuration")
    cluster_rules.checked_vpc(region, config, cluster.ip_family)
    old, new = (
        {subnet.availability_zone for subnet in cluster_rules.subnets_of(region, each["subnetIds"])}
        for each in (cluster.vpc, config)
    )
    if old != new:
        raise invalid(
            f"Provided subnets belong to the AZs {sorted(new)}, but must keep the set {sorted(old)}"
        )
    cluster.vpc.update(config)


def _update_logging(cluster: Cluster, call: Call) -> None:
    logging = cluster_rules.merged_logging(cluster.record["logging"], call["logging"])
    if logging == cluster.record["logging"]:
        raise invalid("No changes needed for the logging config provided")
    cluster.record["logging"] = logging


def _update_auth_mode(cluster: Cluster, call: Call) -> None:
    old, new = cluster.auth_mode, call["accessConfig"].get("authenticationMode")
    if new not in AUTH_MODES or AUTH_MODES.index(new) != AUTH_MODES.index(old) + 1:
        raise invalid(f"Unsupported authentication mode update from {old} to {new}")
    cluster.record["accessConfig"] = {"authenticationMode": new}
    if old == "CONFIG_MAP":
        access.open_entries(cluster)
    cluster.kube.set_auth_mode(new)


def _update_auto_mode(cluster: Cluster, call: Call) -> None:
    balancing = call.get("kubernetesNetworkConfig", {}).get("elasticLoadBalancing", {"enabled": False})
    network = cluster.record["kubernetesNetworkConfig"] | {"elasticLoadBalancing": balancing}
    record = cluster.record | {
        "computeConfig": call.get("computeConfig", {"enabled": False}),
        "storageConfig": call.get("storageConfig", {"blockStorage": {"enabled": False}}),
        "kubernetesNetworkConfig": network,
    }
    node_role = cluster_rules.checked_auto_mode(cluster.region, record, cluster.role)
    if node_role and cluster.auto_node_role not in (None, node_role):
        raise invalid("The nodeRoleArn of EKS Auto Mode cannot be changed")
    cluster.record, cluster.auto_node_role = record, node_role
    clusters.apply_auto_mode(cluster)


def _update_plainly(cluster: Cluster, call: Call) -> None:
    record = cluster.record | call.pick(*KINDS)
    if "remoteNetworkConfig" in call:
        record["remoteNetworkConfig"] = (
            cluster.record.get("remoteNetworkConfig", {}) | call["remoteNetworkConfig"]
        )
        cluster_rules.check_remote_networks(cluster.region, record)
    cluster.record = record


UPDATERS: dict[str, Callable[[Cluster, Call], None]] = {
    "VpcConfigUpdate": _update_vpc,
    "LoggingUpdate": _update_logging,
    "AccessConfigUpdate": _update_auth_mode,
    "AutoModeUpdate": _update_auto_mode,
}


@ROUTES.serves("eks")
def update_cluster_config(call: Call) -> Json:
    cluster = idle_cluster(call)
    kinds = {kind for name, kind in KINDS.items() if name in call}
    vpc_fields = {key for key, value in call.get("resourcesVpcConfig", {}).items() if value != []}
    if len(kinds) != 1 or (vpc_fields & ENDPOINT_FIELDS and vpc_fields & {"subnetIds", "securityGroupIds"}):
        raise invalid("Only one type of update can be allowed.")
    kind = kinds.pop()
    UPDATERS.get(kind, _update_plainly)(cluster, call)
    return cluster.updates.start("EndpointAccessUpdate" if vpc_fields & ENDPOINT_FIELDS else kind)


def _check_readiness(cluster: Cluster, version: str) -> None:
    for node in cluster.kube.nodes():
        managed_by_user = node.key.startswith("asg/") and node.registered and node.kubelet_version
        if managed_by_user and not within_skew(version, node.kubelet_version):
            raise AwsError(
                "InvalidStateException",
                f"Cluster has readiness findings: node {node.name} runs kubelet {node.kubelet_version}, "
                f"which a control plane at {version} does not support. Update it first, or use force.",
            )


@ROUTES.serves("eks")
def update_cluster_version(call: Call) -> Json:
    cluster, version = idle_cluster(call), call["version"]
    cluster_rules.check_version(version)
    rollback = version == cluster.upgraded_from
    if not rollback and minor(version) != minor(cluster.version) + 1:
        raise invalid(f"Unsupported Kubernetes minor version update from {cluster.version} to {version}")
    if not call.get("force"):
        _check_readiness(cluster, version)
    kind = "VersionRollback" if rollback else "VersionUpdate"
    if call.cloud.faults.strikes("upgrade", call):
        return cluster.updates.start(kind, "Unknown", "The upgrade was made to fail by the sandbox")
    cluster.upgraded_from = "" if rollback else cluster.version
    cluster.record["version"] = version
    cluster.kube.set_version(version)
    return cluster.updates.start(kind)


@ROUTES.serves("eks")
def associate_encryption_config(call: Call) -> Json:
    cluster = idle_cluster(call)
    if cluster.record.get("encryptionConfig") or not call["encryptionConfig"]:
        raise invalid("Encryption is already enabled, and cannot be changed or disabled")
    cluster_rules.check_encryption(call.region, call["encryptionConfig"])
    cluster.record["encryptionConfig"] = call["encryptionConfig"]
    return cluster.updates.start("AssociateEncryptionConfig")


def _updates(call: Call) -> Updates:
    cluster = cluster_of(call)
    try:
        if "nodegroupName" in call:
            return cluster.node_groups[call["nodegroupName"]].updates
        if "capabilityName" in call:
            return cluster.capabilities[call["capabilityName"]].updates
        return cluster.addons[call["addonName"]].updates if "addonName" in call else cluster.updates
    except KeyError as name:
        raise not_found(f"No node group, add-on or capability found for name: {name}.") from None


@ROUTES.serves("eks")
def describe_update(call: Call) -> Json:
    updates = _updates(call)
    if call["updateId"] not in updates.by_id:
        raise not_found(f"No update found for ID: {call['updateId']}")
    if call["updateId"] == list(updates.by_id)[-1]:
        updates.finish()
    return {"update": updates.by_id[call["updateId"]]}


@ROUTES.serves("eks")
def list_updates(call: Call) -> Json:
    return {"updateIds": list(_updates(call).by_id)}
