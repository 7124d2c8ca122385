"""Creating, describing and deleting clusters."""

import secrets
import threading
import traceback
from typing import Any

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.kubernetes import VERSIONS
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.ec2 import security_groups
from eks_components.sandbox.cloud.eks import access, cluster_rules
from eks_components.sandbox.cloud.eks.checks import (
    check_name,
    check_quota,
    in_use,
    invalid,
    invalid_request,
    role_for,
)
from eks_components.sandbox.cloud.eks.model import (
    CLUSTERS,
    Cluster,
    add_cluster,
    cluster_of,
    health,
    remove_cluster,
)
from eks_components.sandbox.cloud.eks.versions import DEFAULT_VERSION
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import ClusterSettings, Principal

ROUTES = Routes()
AS_GIVEN = [
    "name",
    "roleArn",
    "tags",
    "encryptionConfig",
    "upgradePolicy",
    "zonalShiftConfig",
    "remoteNetworkConfig",
    "computeConfig",
    "storageConfig",
    "deletionProtection",
    "controlPlaneScalingConfig",
    "kubeApiServerConfig",
    "kubeSchedulerConfig",
    "kubeControllerManagerConfig",
]
BOOT_WAIT_SECONDS = 20


def _vpc_config(call: Call) -> Json:
    defaults = {"securityGroupIds": [], "endpointPublicAccess": True, "endpointPrivateAccess": False}
    config: Json = defaults | call["resourcesVpcConfig"]
    if not config.get("publicAccessCidrs"):
        config["publicAccessCidrs"] = ["0.0.0.0/0"] if config["endpointPublicAccess"] else []
    return config


def _service_range(network: Json, vpc: Any) -> Json:
    requested = network.get("serviceIpv4Cidr")
    if network["ipFamily"] == "ipv4":
        return {"serviceIpv4Cidr": cluster_rules.service_cidr(vpc, requested)}
    if requested:
        raise invalid("serviceIpv4Cidr cannot be set for an IPv6 cluster")
    return {"serviceIpv6Cidr": f"fd{secrets.token_hex(1)}:{0x1000 + secrets.randbelow(0xEFFF):x}:1::/108"}


def _new_record(call: Call) -> Json:
    region, config = call.region, _vpc_config(call)
    network: Json = {"ipFamily": "ipv4", "elasticLoadBalancing": {"enabled": False}}
    network |= call.get("kubernetesNetworkConfig", {})
    vpc = cluster_rules.checked_vpc(region, config, network["ipFamily"])
    issuer = f"https://oidc.eks.{region.name}.{region.domain}/id/{secrets.token_hex(16).upper()}"
    return {
        "arn": region.arn("eks", f"cluster/{call['name']}"),
        "createdAt": now(),
        "version": call.get("version", DEFAULT_VERSION),
        "platformVersion": "eks.1",
        "resourcesVpcConfig": config | {"vpcId": vpc.id},
        "kubernetesNetworkConfig": network | _service_range(network, vpc),
        "logging": cluster_rules.merged_logging({}, call.get("logging", {})),
        "identity": {"oidc": {"issuer": issuer}},
        "accessConfig": {
            "authenticationMode": call.get("accessConfig", {}).get("authenticationMode", "CONFIG_MAP")
        },
        "upgradePolicy": {"supportType": "EXTENDED"},
        "controlPlaneScalingConfig": {"tier": "standard"},
        "deletionProtection": False,
        "health": health(),
        "tags": {},
        **call.pick(*AS_GIVEN),
    }


def _check_new(call: Call, record: Json, creator_is_admin: bool) -> None:
    cluster_rules.check_version(record["version"])
    if "outpostConfig" in call:
        raise NotImplementedError("clusters on Outposts")
    if record["accessConfig"]["authenticationMode"] == "CONFIG_MAP" and not creator_is_admin:
        raise invalid(
            "bootstrapClusterCreatorAdminPermissions must be true if authenticationMode is CONFIG_MAP"
        )
    if record.get("computeConfig", {}).get("enabled") and call.get("bootstrapSelfManagedAddons", False):
        raise invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.")
    if record.get("encryptionConfig"):
        cluster_rules.check_encryption(call.region, record["encryptionConfig"])
    cluster_rules.check_remote_networks(call.region, record)


def _kube_settings(call: Call, record: Json, creator: Principal | None) -> ClusterSettings:
    network = record["kubernetesNetworkConfig"]
    auto_mode = network["elasticLoadBalancing"].get("enabled")
    return ClusterSettings(
        name=record["name"],
        region=call.region.name,
        version=record["version"],
        service_cidr=network.get("serviceIpv4Cidr") or network["serviceIpv6Cidr"],
        auth_mode=record["accessConfig"]["authenticationMode"],
        creator=creator,
        bootstrap_addons=call.get("bootstrapSelfManagedAddons", not auto_mode),
    )


@ROUTES.serves("eks")
def create_cluster(call: Call) -> Json:
    region, name = call.region, call["name"]
    check_name("cluster", name, 100)
    if name in CLUSTERS.of(region):
        raise in_use(f"Cluster already exists with name: {name}")
    check_quota("clusters", len(CLUSTERS.of(region)) + 1, 100)
    role = role_for(region, call["roleArn"], "eks", roles.CLUSTER_NEEDS)
    record = _new_record(call)
    creator_is_admin = call.get("accessConfig", {}).get("bootstrapClusterCreatorAdminPermissions", True)
    _check_new(call, record, creator_is_admin)
    node_role = cluster_rules.checked_auto_mode(region, record, role)

    creator = call.caller.principal if creator_is_admin else None
    control_plane = call.cloud.kube.create_cluster(_kube_settings(call, record, creator))
    record |= {"endpoint": control_plane.endpoint, "certificateAuthority": {"data": control_plane.ca_data}}
    cluster = Cluster(region, record, control_plane, role, creator, node_role)
    add_cluster(cluster)
    _add_security_group(cluster)
    threading.Thread(target=_finish_creating, args=[cluster], daemon=True).start()
    return {"cluster": record | {"status": "CREATING"}}


def _add_security_group(cluster: Cluster) -> None:
    name = f"eks-cluster-sg-{cluster.name}-{secrets.randbelow(10**9)}"
    tags = {
        "Name": name,
        f"kubernetes.io/cluster/{cluster.name}": "owned",
        "aws:eks:cluster-name": cluster.name,
    }
    description = "EKS created security group applied to the control plane and managed workloads."
    id_ = security_groups.add_group(cluster.region, name, description, cluster.vpc["vpcId"], tags)
    security_groups.add_rule(cluster.region, id_, egress=False, ReferencedGroupId=id_)
    cluster.vpc["clusterSecurityGroupId"] = id_


def _finish_creating(cluster: Cluster) -> None:
    """Waits for the API server without the lock, so that other calls go on meanwhile."""
    cloud = cluster.region.cloud
    try:
        cluster.kube.wait_ready()
        with cloud.lock:
            if cluster.auth_mode != "CONFIG_MAP":
                access.open_entries(cluster)
            if cluster.auto_mode:
                apply_auto_mode(cluster)
            if cloud.faults.endpoint_delay:
                cluster.kube.hold_until_aws_auth(cloud.faults.endpoint_delay)
            cluster.kube.is_reachable = lambda: access.is_reachable(cluster)
            cluster.kube.on_change = lambda: cloud.changed(f"a change inside cluster {cluster.name}")
            cluster.phase = "ACTIVE"
            cloud.changed(f"the creation of cluster {cluster.name}")
    except Exception as error:
        traceback.print_exception(error)
        cluster.record["health"] = health("InternalFailure", str(error))
        cluster.phase = "FAILED"
    with cloud.lock:
        cloud.lock.notify_all()


def apply_auto_mode(cluster: Cluster) -> None:
    if cluster.auto_node_role:
        access.admit_auto_nodes(cluster, cluster.auto_node_role)
    pools = tuple(cluster.record["computeConfig"].get("nodePools", []))
    cluster.kube.set_auto_mode(cluster.auto_node_role, node_pools=pools, enabled=cluster.auto_mode)


@ROUTES.serves("eks")
def describe_cluster(call: Call) -> Json:
    cluster = cluster_of(call)
    # Answering late is quicker than leaving the provider to its back-off.
    call.cloud.lock.wait_for(lambda: cluster.phase != "CREATING", BOOT_WAIT_SECONDS)
    return {"cluster": cluster.record | {"status": cluster.status}}


@ROUTES.serves("eks")
def list_clusters(call: Call) -> Json:
    return {"clusters": sorted(CLUSTERS.of(call.region))}


@ROUTES.serves("eks")
def describe_cluster_versions(call: Call) -> Json:
    versions = [DEFAULT_VERSION] if call.get("defaultOnly") else call.get("clusterVersions") or VERSIONS[::-1]
    return {
        "clusterVersions": [
            {"clusterVersion": version, "clusterType": "eks", "defaultVersion": version == DEFAULT_VERSION}
            for version in versions
            if version in VERSIONS
        ]
    }


@ROUTES.serves("eks")
def delete_cluster(call: Call) -> Json:
    region, cluster = call.region, cluster_of(call)
    if cluster.record["deletionProtection"]:
        raise invalid_request(f"Cluster {cluster.name} has deletion protection enabled. Disable it first.")
    if cluster.phase == "CREATING":
        raise in_use(f"Cannot delete because the creation of cluster {cluster.name} is in progress")
    cluster.updates.check_idle(f"Cannot delete because cluster {cluster.name}")
    if cluster.node_groups:
        raise in_use(f"Cluster has nodegroups attached: {', '.join(cluster.node_groups)}")
    if cluster.profiles:
        raise in_use(f"Cluster has Fargate profiles attached: {', '.join(cluster.profiles)}")
    if cluster.capabilities:
        raise in_use(f"Cluster has capabilities attached: {', '.join(cluster.capabilities)}")
    for clean_up in cluster.before_deletion:
        clean_up()
    remove_cluster(cluster)
    cluster.phase = "DELETING"
    cluster.kube.delete()
    # EKS removes its security group with the cluster's role, and leaves it behind if it cannot.
    group = cluster.vpc["clusterSecurityGroupId"]
    if not (
        roles.lacks(region, cluster.role, roles.CLUSTER_NEEDS) or any(security_groups.users(region, group))
    ):
        security_groups.remove_group(region, group)
    return {"cluster": cluster.record | {"status": "DELETING"}}
