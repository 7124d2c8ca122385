"""Managed node groups, each with its Auto Scaling group."""

import uuid

from eks_components.sandbox.cloud.autoscaling import groups
from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS, Fleet
from eks_components.sandbox.cloud.autoscaling.recipe import Recipe
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.kubernetes import minor
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.ec2 import network
from eks_components.sandbox.cloud.eks import access, cluster_rules
from eks_components.sandbox.cloud.eks import node_group_rules as rules
from eks_components.sandbox.cloud.eks.checks import (
    check_name,
    check_quota,
    in_use,
    invalid,
    not_found,
    role_for,
)
from eks_components.sandbox.cloud.eks.model import Cluster, NodeGroup, cluster_of, health, running_cluster
from eks_components.sandbox.cloud.eks.rolls import NOT_JOINED, Roll, RollFailure
from eks_components.sandbox.cloud.iam import roles

ROUTES = Routes()
SIZES = {"minSize": "MinSize", "desiredSize": "DesiredCapacity", "maxSize": "MaxSize"}
AS_GIVEN = [
    "clusterName",
    "nodegroupName",
    "subnets",
    "nodeRole",
    "amiType",
    "capacityType",
    "instanceTypes",
    "diskSize",
    "remoteAccess",
    "labels",
    "taints",
    "tags",
    "updateConfig",
    "nodeRepairConfig",
    "warmPoolConfig",
]
INJECTED = f"{NOT_JOINED}: made to fail by the sandbox"


def _group(call: Call) -> NodeGroup:
    """Work is instant here, so a call that comes during a roll is answered after it."""
    cluster, name = cluster_of(call), call["nodegroupName"]
    call.cloud.lock.wait_for(
        lambda: name not in cluster.node_groups or not cluster.node_groups[name].is_rolling
    )
    if name not in cluster.node_groups:
        raise not_found(f"No node group found for name: {name}.")
    return cluster.node_groups[name]


def _profile_name(group: NodeGroup) -> str:
    """EKS puts the role into an instance profile of its own."""
    return f"eks-{group.uid}"


def _scaling(group: NodeGroup) -> Json:
    return {ours: group.fleet.record[theirs] for ours, theirs in SIZES.items()}


def _fleet_sizes(scaling: Json) -> Json:
    return {theirs: scaling[ours] for ours, theirs in SIZES.items()}


def _set_warm_pool(group: NodeGroup) -> None:
    pool = group.record.get("warmPoolConfig", {})
    if not pool.get("enabled"):
        group.fleet.record.pop("WarmPoolConfiguration", None)
        return
    group.fleet.record["WarmPoolConfiguration"] = {
        "MinSize": pool.get("minSize", 0),
        "MaxGroupPreparedCapacity": pool.get("maxGroupPreparedCapacity", -1),
        "PoolState": pool.get("poolState", "STOPPED").title(),
        "InstanceReusePolicy": {"ReuseOnScaleIn": pool.get("reuseOnScaleIn", False)},
    }


def _fail(group: NodeGroup, status: str, code: str, message: str) -> None:
    ids = [instance.id for instance in group.fleet.instances]
    group.record |= {"status": status, "health": health(code, message, resourceIds=ids)}


def _record_recipe(group: NodeGroup, recipe: Recipe) -> None:
    custom = group.record["amiType"] == "CUSTOM"
    group.record |= {
        "version": group.cluster.version if custom else recipe.image["Kubelet"],
        "releaseVersion": recipe.image["ImageId" if custom else "Release"],
        "modifiedAt": now(),
    }
    if template := recipe.template:
        group.fleet.record["LaunchTemplate"] = template
        group.record["launchTemplate"] = {
            "id": template["LaunchTemplateId"],
            "name": template["LaunchTemplateName"],
            "version": template["Version"],
        }


def _new_record(call: Call, cluster: Cluster, template: Json | None) -> Json:
    data = template["LaunchTemplateData"] if template else {}
    default_ami = "AL2023_x86_64_STANDARD" if minor(cluster.version) >= 30 else "AL2_x86_64"
    record = {
        "nodegroupArn": cluster.child_arn("nodegroup", call["nodegroupName"], str(uuid.uuid4())),
        "createdAt": now(),
        "status": "CREATING",
        "health": health(),
        "amiType": "CUSTOM" if "ImageId" in data else default_ami,
        "capacityType": "ON_DEMAND",
        "instanceTypes": [] if "InstanceType" in data else ["t3.medium"],
        "diskSize": None if template else 50 if call.get("amiType", "").startswith("WINDOWS") else 20,
        "updateConfig": {"maxUnavailable": 1},
        "labels": {},
        "tags": {},
        **call.pick(*AS_GIVEN),
    }
    if len(record["instanceTypes"]) > 20:
        raise invalid("A node group takes at most 20 instance types")
    if template:
        rules.check_template(call, data, call.get("instanceTypes", []))
    rules.check_settings(record)
    return record


def _add_fleet(group: NodeGroup, recipe: Recipe, scaling: Json) -> None:
    cluster = group.cluster
    name = f"eks-{group.name}-{group.uid}"
    record = {"AutoScalingGroupName": name, "VPCZoneIdentifier": ",".join(group.record["subnets"])}
    record |= _fleet_sizes(scaling)
    group.fleet = FLEETS.of(cluster.region)[name] = Fleet(cluster.region, record, recipe, group)
    tags = {
        "eks:cluster-name": cluster.name,
        "eks:nodegroup-name": group.name,
        "k8s.io/cluster-autoscaler/enabled": "true",
        f"k8s.io/cluster-autoscaler/{cluster.name}": "owned",
        f"kubernetes.io/cluster/{cluster.name}": "owned",
    }
    group.fleet.tags = {
        key: {"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in tags.items()
    }
    group.record["resources"] = {"autoScalingGroups": [{"name": name}]}
    _set_warm_pool(group)
    _record_recipe(group, recipe)


def _subnet_issue(group: NodeGroup) -> str:
    region = group.cluster.region
    interfaces = group.fleet.recipe.data.get("NetworkInterfaces", [])
    asks_for_address = any(item.get("AssociatePublicIpAddress") for item in interfaces)
    for subnet in map(region.ec2.get_subnet, group.record["subnets"]):
        gets_address = subnet.map_public_ip_on_launch or asks_for_address
        if network.way_out(region, subnet) == "internet" and not gets_address:
            return f"The public subnet {subnet.id} does not automatically assign public IP addresses"
        if group.cluster.ip_family == "ipv6" and not subnet.assign_ipv6_address_on_creation:
            return f"The subnet {subnet.id} does not automatically assign IPv6 addresses"
    return ""


@ROUTES.serves("eks")
def create_nodegroup(call: Call) -> Json:
    cluster, name = running_cluster(call), call["nodegroupName"]
    check_name("node group", name, 63)
    if name in cluster.node_groups:
        raise in_use(f"NodeGroup already exists with name {name} and cluster name {cluster.name}")
    check_quota("managed node groups in a cluster", len(cluster.node_groups) + 1, 30)
    rules.check_subnets(cluster_rules.subnets_of(call.region, call["subnets"], cluster.vpc["vpcId"]))
    scaling = {"minSize": 1, "desiredSize": 2, "maxSize": 2, **call.get("scalingConfig", {})}
    rules.check_scaling(scaling)
    template = rules.template_version(call, call["launchTemplate"]) if "launchTemplate" in call else None
    record, version = _new_record(call, cluster, template), call.get("version", cluster.version)
    group = NodeGroup(cluster, record, role_for(call.region, call["nodeRole"], "ec2"))
    recipe = rules.checked_recipe(group, template, version, call.get("releaseVersion"))

    cluster.node_groups[name] = group
    call.region.iam.create_instance_profile(_profile_name(group), "/", [roles.name_of(group.role.arn)])
    _add_fleet(group, recipe, scaling)
    if denied := access.admit_nodes(cluster, group.role, access.node_kind(group.record["amiType"])):
        _fail(group, "CREATE_FAILED", "AccessDenied", denied)
    elif issue := _subnet_issue(group):
        _fail(group, "CREATE_FAILED", "Ec2SubnetInvalidConfiguration", issue)
    elif call.cloud.faults.strikes("node-group", call):
        _fail(group, "CREATE_FAILED", "NodeCreationFailure", INJECTED)
    else:
        group.fleet.resize()
    return {"nodegroup": group.record | {"scalingConfig": scaling, "status": "CREATING", "health": health()}}


def _current_group(call: Call) -> NodeGroup:
    """A creation ends only when somebody looks: once the nodes are Ready, or patience has run out."""
    group = _group(call)
    if group.record["status"] == "CREATING":
        trouble = group.fleet.trouble(group.fleet.instances)
        if not trouble:
            group.record["status"] = "ACTIVE"
        elif call.cloud.out_of_patience():
            _fail(group, "CREATE_FAILED", "NodeCreationFailure", f"{NOT_JOINED}: {trouble}")
    return group


@ROUTES.serves("eks")
def describe_nodegroup(call: Call) -> Json:
    group = _current_group(call)
    if group.record["status"] == "CREATING":
        call.cloud.linger()
        group = _current_group(call)
    status = "UPDATING" if group.updates.busy else group.record["status"]
    return {"nodegroup": group.record | {"scalingConfig": _scaling(group), "status": status}}


@ROUTES.serves("eks")
def list_nodegroups(call: Call) -> Json:
    return {"nodegroups": sorted(cluster_of(call).node_groups)}


def _idle_group(call: Call) -> NodeGroup:
    group = _current_group(call)
    group.updates.check_idle(f"Nodegroup {group.name}")
    if group.record["status"] != "ACTIVE":
        raise in_use(
            f"Nodegroup cannot be updated as it is currently not in Active State: {group.record['status']}"
        )
    return group


def _edited_labels(labels: Json, edits: Json) -> Json:
    kept = {key: value for key, value in labels.items() if key not in edits.get("removeLabels", [])}
    return {**kept, **edits.get("addOrUpdateLabels", {})}


def _edited_taints(taints: list[Json], edits: Json) -> list[Json]:
    added: list[Json] = edits.get("addOrUpdateTaints", [])
    gone = {(taint.get("key"), taint.get("effect")) for taint in edits.get("removeTaints", []) + added}
    return [taint for taint in taints if (taint["key"], taint["effect"]) not in gone] + added


@ROUTES.serves("eks")
def update_nodegroup_config(call: Call) -> Json:
    group = _idle_group(call)
    record = group.record | call.pick("updateConfig", "nodeRepairConfig")
    if "warmPoolConfig" in call:
        record["warmPoolConfig"] = record.get("warmPoolConfig", {}) | call["warmPoolConfig"]
    record |= {
        "labels": _edited_labels(record["labels"], call.get("labels", {})),
        "taints": _edited_taints(record.get("taints", []), call.get("taints", {})),
        "modifiedAt": now(),
    }
    scaling = _scaling(group) | call.get("scalingConfig", {})
    rules.check_scaling(scaling)
    rules.check_settings(record)
    group.record = record
    _set_warm_pool(group)
    groups.change(group.fleet, _fleet_sizes(scaling))
    if call.get("labels") or call.get("taints"):
        group.fleet.publish()
    return group.updates.start("ConfigUpdate")


def _next_template(call: Call, group: NodeGroup) -> Json | None:
    current = group.record.get("launchTemplate")
    if current is None:
        if "launchTemplate" in call:
            raise invalid("A launch template cannot be added to a node group that was created without one")
        return None
    template = rules.template_version(
        call, call.get("launchTemplate", {k: current[k] for k in ("id", "version")})
    )
    if template["LaunchTemplateId"] != current["id"]:
        raise invalid("The launch template must be the one that the node group was created with")
    rules.check_template(call, template["LaunchTemplateData"], group.record["instanceTypes"])
    return template


@ROUTES.serves("eks")
def update_nodegroup_version(call: Call) -> Json:
    """With no release named, any update takes the newest image, even one that only changes the template."""
    group = _idle_group(call)
    version = call.get("version", group.record["version"])
    recipe = rules.checked_recipe(group, _next_template(call, group), version, call.get("releaseVersion"))
    if call.cloud.faults.strikes("node-group", call):
        return group.updates.start("VersionUpdate", "NodeCreationFailure", INJECTED)

    try:
        Roll(group, recipe, force=call.get("force", False)).run()
    except RollFailure as failure:
        return group.updates.start("VersionUpdate", failure.code, str(failure))
    _record_recipe(group, recipe)
    group.fleet.renew_pool()
    return group.updates.start("VersionUpdate")


@ROUTES.serves("eks")
def delete_nodegroup(call: Call) -> Json:
    group = _group(call)
    group.updates.check_idle(f"Nodegroup {group.name}")
    shown = {"nodegroup": group.record | {"scalingConfig": _scaling(group), "status": "DELETING"}}
    group.fleet.terminate(group.fleet.instances + group.fleet.warm)
    if denied := access.dismiss_nodes(group.cluster, group.role, leaving=group):
        _fail(group, "DELETE_FAILED", "AccessDenied", denied)
    else:
        call.region.iam.instance_profiles.pop(_profile_name(group), None)
        FLEETS.of(call.region).pop(group.fleet.name, None)
        del group.cluster.node_groups[group.name]
    return shown
