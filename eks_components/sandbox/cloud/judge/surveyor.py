"""Takes a `Survey`. It makes no call, so the journal and the injected faults know nothing of it."""

from collections import defaultdict
from collections.abc import Iterator

from eks_components.sandbox.cloud import survey
from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS, Fleet
from eks_components.sandbox.cloud.autoscaling.homes import Home
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Cloud, Region
from eks_components.sandbox.cloud.eks.model import CLUSTERS, Cluster, all_clusters
from eks_components.sandbox.kube import Caller, Principal

Record = tuple[str, str, Json]
"""A resource's kind, its key and its fields."""


def take(cloud: Cloud) -> survey.Survey:
    records: dict[str, dict[str, Json]] = defaultdict(dict)
    for region in list(cloud.regions.values()):
        for kind, key, fields in _records(region):
            records[kind][key] = fields
    clusters = {_id(cluster): _cluster(cluster) for cluster in all_clusters(cloud)}
    return survey.Survey(clusters, list(map(_group, FLEETS.everywhere(cloud))), dict(records))


def _id(cluster: Home) -> str:
    return f"{cluster.record['arn']} {cluster.record['createdAt']}"


def _cluster(cluster: Cluster) -> survey.Cluster:
    is_running = cluster.phase == "ACTIVE"
    logs = cluster.region.moto("logs").groups.get(f"/aws/eks/{cluster.name}/cluster")
    has_dns = is_running and ("coredns" in cluster.addons or cluster.kube.has_self_managed("coredns"))
    return survey.Cluster(
        name=cluster.name,
        version=cluster.version,
        auth_mode=cluster.auth_mode,
        public_ranges=cluster.vpc["publicAccessCidrs"] if cluster.vpc["endpointPublicAccess"] else [],
        log_group=survey.LogGroup(str(logs.creation_time), logs.retention_in_days or 0) if logs else None,
        has_dns=has_dns,
        dns_runs=has_dns and cluster.kube.addon_health("coredns").healthy,
        access=dict(_access(cluster)) if is_running else {},
    )


def _access(cluster: Cluster) -> Iterator[tuple[str, survey.Access]]:
    """An entry comes last, since it wins over a row."""

    def is_admin(principal: Principal) -> bool:
        return cluster.kube.is_admin(Caller(principal, "survey"))

    if cluster.auth_mode != "API" and (rows := cluster.kube.mappings):
        yield from ((account, survey.Access(False, False, [])) for account in rows.accounts)
        for row in (*rows.roles, *rows.users):
            principal, is_node = Principal(row.arn), "system:nodes" in row.groups
            if row.arn.count(":") >= 5 and principal.canonical_arn == row.arn:
                yield row.arn, survey.Access(not is_node and is_admin(principal), is_node, [])
    if cluster.auth_mode == "CONFIG_MAP" and cluster.creator:
        yield cluster.creator.canonical_arn, survey.Access(True, False, [])
    for entry in cluster.entries.values():
        is_node = entry.record["type"] != "STANDARD"
        wide = [arn for arn, policy in entry.policies.items() if policy["accessScope"]["type"] == "cluster"]
        access = survey.Access(not is_node and is_admin(entry.principal), is_node, wide)
        yield entry.principal.canonical_arn, access


def _group(fleet: Fleet) -> survey.Group:
    statuses, not_joined = fleet.statuses(), {}
    for instance in fleet.instances:
        status = statuses.get(instance.id)
        if not (status and status.registered):
            not_joined[instance.id] = status.reason if status else instance.obstacle
    return survey.Group(
        name=fleet.group_name,
        cluster=_id(fleet.recipe.cluster) if fleet.recipe.cluster else None,
        desired=fleet.desired,
        most=fleet.record["MaxSize"],
        ready=sum(status.ready for status in statuses.values()),
        not_joined=not_joined,
    )


def _records(region: Region) -> Iterator[Record]:
    """The key is an ARN or, for a link between two things, their names with a space between."""
    for cluster in CLUSTERS.of(region).values():
        yield from _cluster_records(cluster)
    for fleet in FLEETS.of(region).values():
        sizes = {"minSize": fleet.record["MinSize"], "maxSize": fleet.record["MaxSize"]}
        if group := fleet.owner:
            own = _fields(group.record, "version", "labels", "launchTemplate", "instanceTypes", "status")
            yield "node group", group.record["nodegroupArn"], own | {"scalingConfig": sizes}
        else:
            yield "Auto Scaling group", fleet.record["AutoScalingGroupARN"], sizes
    if "logs" in region.services:
        for group in region.moto("logs").groups.values():
            yield "log group", group.arn, {"retentionInDays": group.retention_in_days or 0}
    if "kms" in region.services:
        for key in region.moto("kms").keys.values():
            if key.key_state != "PendingDeletion":
                yield "key", key.arn, {}
    for role in region.iam.roles.values():
        yield "role", role.arn, {"maxSessionDuration": int(role.max_session_duration or 3600)}
        yield from (("attachment", f"{role.name} {arn}", {}) for arn in role.managed_policies)
        yield from (("inline policy", f"{role.name} {name}", {}) for name in role.policies)


def _cluster_records(cluster: Cluster) -> Iterator[Record]:
    setups = cluster.record["logging"]["clusterLogging"]
    fields = _fields(cluster.record, "version", "accessConfig", "deletionProtection", "upgradePolicy") | {
        "vpcConfig": cluster.vpc,
        "logTypes": [kind for setup in setups if setup["enabled"] for kind in setup["types"]],
    }
    yield "cluster", cluster.record["arn"], fields
    for addon in cluster.addons.values():
        yield "add-on", addon.record["addonArn"], _fields(addon.record, "addonVersion", "configurationValues")
    for profile in cluster.profiles.values():
        yield "Fargate profile", profile.record["fargateProfileArn"], {}
    for entry in cluster.entries.values():
        key = f"{cluster.name} {entry.record['principalArn']}"
        yield "access entry", key, _fields(entry.record, "kubernetesGroups")
        for arn, policy in entry.policies.items():
            yield "access policy", f"{key} {arn}", _fields(policy, "accessScope")


def _fields(record: Json, *names: str) -> Json:
    return {name: record[name] for name in names if name in record}
