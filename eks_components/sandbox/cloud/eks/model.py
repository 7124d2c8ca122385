"""Clusters and their parts. Each `record` is what the API describes."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from eks_components.sandbox.cloud.autoscaling.fleet import Fleet
from eks_components.sandbox.cloud.autoscaling.homes import HOMES
from eks_components.sandbox.cloud.base.calls import Call
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Cloud, Region, Store
from eks_components.sandbox.cloud.ec2.occupants import TENANTS
from eks_components.sandbox.cloud.eks.checks import in_use, invalid_request, key_is_usable, not_found
from eks_components.sandbox.kube import Cluster as ControlPlane
from eks_components.sandbox.kube import ManagedBy, Principal, Taint

UPDATE_SECONDS = 3


def health(code: str = "", message: str = "", **details: object) -> Json:
    """A record's health: one issue, or with no code, none."""
    return {"issues": [{"code": code, "message": message, **details}] if code else []}


class Updates:
    """An update takes effect at once, but is in progress until it is looked at, or for a few seconds."""

    def __init__(self) -> None:
        self.by_id: dict[str, Json] = {}
        self._busy_until = 0.0

    @property
    def busy(self) -> bool:
        return time.monotonic() < self._busy_until

    def finish(self) -> None:
        self._busy_until = 0

    def check_idle(self, what: str) -> None:
        if self.busy:
            raise in_use(f"{what} currently has update {list(self.by_id)[-1]} in progress")

    def start(self, kind: str, error_code: str = "", error: str = "") -> Json:
        errors = [{"errorCode": error_code, "errorMessage": error}] if error else []
        update: Json = {
            "id": str(uuid.uuid4()),
            "type": kind,
            "createdAt": now(),
            "params": [],
            "errors": errors,
        }
        self.by_id[update["id"]] = update | {"status": "Failed" if error else "Successful"}
        self._busy_until = time.monotonic() + UPDATE_SECONDS
        return {"update": update | {"status": "InProgress", "errors": []}}


@dataclass(eq=False)
class Entry:
    record: Json
    principal: Principal
    policies: dict[str, Json] = field(default_factory=dict)
    works_from: dict[str, float] = field(default_factory=dict)
    """When the entry and each policy reach the endpoint, by the ARN of the principal or policy."""


@dataclass(eq=False)
class Addon:
    record: Json
    installed: bool = False
    was_active: bool = False
    updates: Updates = field(default_factory=Updates)


@dataclass(eq=False)
class Capability:
    record: Json
    updates: Updates = field(default_factory=Updates)


@dataclass(eq=False)
class Profile:
    record: Json
    role: Principal


@dataclass(eq=False)
class NodeGroup:
    cluster: Cluster
    record: Json
    role: Principal
    fleet: Fleet = field(init=False)
    is_rolling: bool = False
    updates: Updates = field(default_factory=Updates)

    @property
    def name(self) -> str:
        return str(self.record["nodegroupName"])

    @property
    def uid(self) -> str:
        return str(self.record["nodegroupArn"].rpartition("/")[2])

    def managed_by(self, image: Json) -> ManagedBy:
        taints = self.record.get("taints", [])
        return ManagedBy(
            nodegroup=self.name,
            labels=dict(self.record["labels"]),
            taints=tuple(Taint(key=t["key"], value=t.get("value", ""), effect=t["effect"]) for t in taints),
            capacity_type=self.record["capacityType"],
            custom_ami=self.record["amiType"] == "CUSTOM" and not image.get("FindsCluster"),
        )


@dataclass(eq=False)
class Cluster:
    region: Region
    record: Json
    kube: ControlPlane
    role: Principal
    creator: Principal | None
    """None if the creator asked for no admin rights."""
    auto_node_role: Principal | None = None
    phase: str = "CREATING"
    upgraded_from: str = ""
    node_groups: dict[str, NodeGroup] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)
    addons: dict[str, Addon] = field(default_factory=dict)
    capabilities: dict[str, Capability] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    associations: dict[str, Json] = field(default_factory=dict)
    identity_providers: dict[str, Json] = field(default_factory=dict)
    before_deletion: list[Callable[[], None]] = field(default_factory=list)
    updates: Updates = field(default_factory=Updates)

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def version(self) -> str:
        return str(self.record["version"])

    @property
    def status(self) -> str:
        return "UPDATING" if self.updates.busy else self.phase

    @property
    def vpc(self) -> Json:
        config: Json = self.record["resourcesVpcConfig"]
        return config

    @property
    def label(self) -> str:
        return f"cluster {self.name}"

    @property
    def subnet_ids(self) -> list[str]:
        return list(self.vpc["subnetIds"])

    @property
    def security_groups(self) -> list[str]:
        return [self.vpc["clusterSecurityGroupId"], *self.vpc["securityGroupIds"]]

    @property
    def auth_mode(self) -> str:
        return str(self.record["accessConfig"]["authenticationMode"])

    @property
    def ip_family(self) -> str:
        return str(self.record["kubernetesNetworkConfig"]["ipFamily"])

    @property
    def auto_mode(self) -> bool:
        return bool(self.record.get("computeConfig", {}).get("enabled"))

    def child_arn(self, kind: str, *path: str) -> str:
        return self.region.arn("eks", "/".join([kind, self.name, *path]))

    def cni_uses_node_role(self) -> bool:
        if any(item["serviceAccount"] == "aws-node" for item in self.associations.values()):
            return False
        if addon := self.addons.get("vpc-cni"):
            return not addon.record.get("serviceAccountRoleArn")
        return self.kube.has_self_managed("vpc-cni")

    def can_decrypt(self) -> bool:
        configs = self.record.get("encryptionConfig", [])
        return all(key_is_usable(self.region, config["provider"]["keyArn"]) for config in configs)


CLUSTERS = Store[Cluster]()


def add_cluster(cluster: Cluster) -> None:
    """EC2 and Auto Scaling each learn of it too, as the little that it is to them."""
    for store in (CLUSTERS, HOMES, TENANTS):
        store.of(cluster.region)[cluster.name] = cluster


def remove_cluster(cluster: Cluster) -> None:
    for store in (CLUSTERS, HOMES, TENANTS):
        del store.of(cluster.region)[cluster.name]


def all_clusters(cloud: Cloud) -> list[Cluster]:
    """Oldest first."""
    return sorted(CLUSTERS.everywhere(cloud), key=lambda cluster: cluster.record["createdAt"])


def write_logs(cloud: Cloud) -> None:
    """EKS makes a cluster's log group whenever it has logs to write and finds none."""
    for cluster in all_clusters(cloud):
        if any(setup["enabled"] for setup in cluster.record["logging"]["clusterLogging"]):
            logs, name = cluster.region.moto("logs"), f"/aws/eks/{cluster.name}/cluster"
            if name not in logs.groups:
                logs.create_log_group(name, {})


def cluster_of(call: Call) -> Cluster:
    name = call.get("clusterName") or call["name"]
    if name not in CLUSTERS.of(call.region):
        raise not_found(f"No cluster found for name: {name}.")
    return CLUSTERS.of(call.region)[name]


def running_cluster(call: Call) -> Cluster:
    cluster = cluster_of(call)
    if cluster.phase != "ACTIVE":
        raise invalid_request(f"Cluster '{cluster.name}' is not in ACTIVE status")
    return cluster


def idle_cluster(call: Call) -> Cluster:
    cluster = running_cluster(call)
    cluster.updates.check_idle(f"Cannot update because cluster {cluster.name}")
    return cluster
