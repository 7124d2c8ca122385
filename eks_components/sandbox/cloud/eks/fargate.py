"""Fargate profiles."""

import uuid

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.ec2 import edge, network
from eks_components.sandbox.cloud.eks import access, cluster_rules
from eks_components.sandbox.cloud.eks.checks import (
    check_name,
    check_quota,
    in_use,
    invalid,
    not_found,
    role_for,
)
from eks_components.sandbox.cloud.eks.model import Cluster, Profile, cluster_of, health, running_cluster
from eks_components.sandbox.kube import FargateProfile, Selector

ROUTES = Routes()


def _profile(call: Call) -> Profile:
    cluster, name = cluster_of(call), call["fargateProfileName"]
    if name not in cluster.profiles:
        raise not_found(f"No Fargate Profile found with name: {name}.")
    return cluster.profiles[name]


def _publish(cluster: Cluster) -> None:
    cluster.kube.set_fargate_profiles(
        [
            FargateProfile(
                name=name,
                role=profile.role,
                selectors=tuple(
                    Selector(namespace=item["namespace"], labels=item.get("labels", {}))
                    for item in profile.record["selectors"]
                ),
            )
            for name, profile in cluster.profiles.items()
            if profile.record["status"] == "ACTIVE"
        ]
    )


def _check(call: Call, cluster: Cluster, subnet_ids: list[str]) -> None:
    name, selectors = call["fargateProfileName"], call.get("selectors", [])
    check_name("Fargate profile", name, 100)
    if name.startswith("eks-"):
        raise invalid("Fargate Profile name cannot start with the reserved prefix 'eks-'")
    if name in cluster.profiles:
        raise in_use(f"A Fargate Profile already exists with name {name} in this cluster.")
    check_quota("Fargate profiles in a cluster", len(cluster.profiles) + 1, 10)
    if not 1 <= len(selectors) <= 5:
        raise invalid("A Fargate profile needs 1 to 5 selectors")
    if any(not item.get("namespace") or len(item.get("labels", {})) > 5 for item in selectors):
        raise invalid("A selector needs a namespace, and takes at most 5 labels")
    for subnet in cluster_rules.subnets_of(call.region, subnet_ids, cluster.vpc["vpcId"]):
        if place := edge.place_of(subnet):
            raise invalid(f"Subnet {subnet.id} is in {place}, which Fargate does not support")
        if network.way_out(call.region, subnet) == "internet":
            raise invalid(f"Subnet {subnet.id} provided in Fargate Profile is not a private subnet")


@ROUTES.serves("eks")
def create_fargate_profile(call: Call) -> Json:
    cluster, name = running_cluster(call), call["fargateProfileName"]
    subnet_ids = call.get("subnets") or cluster.vpc["subnetIds"]
    _check(call, cluster, subnet_ids)
    role = role_for(call.region, call["podExecutionRoleArn"], "eks-fargate-pods")
    denied = access.admit_nodes(cluster, role, "fargate")
    record = {
        "fargateProfileArn": cluster.child_arn("fargateprofile", name, str(uuid.uuid4())),
        "createdAt": now(),
        "subnets": subnet_ids,
        "status": "CREATE_FAILED" if denied else "ACTIVE",
        "health": health("AccessDenied", denied) if denied else health(),
        "tags": {},
        **call.pick("fargateProfileName", "clusterName", "podExecutionRoleArn", "selectors", "tags"),
    }
    cluster.profiles[name] = Profile(record, role)
    _publish(cluster)
    return {"fargateProfile": record | {"status": "CREATING"}}


@ROUTES.serves("eks")
def describe_fargate_profile(call: Call) -> Json:
    return {"fargateProfile": _profile(call).record}


@ROUTES.serves("eks")
def list_fargate_profiles(call: Call) -> Json:
    return {"fargateProfileNames": sorted(cluster_of(call).profiles)}


@ROUTES.serves("eks")
def delete_fargate_profile(call: Call) -> Json:
    cluster, profile = cluster_of(call), _profile(call)
    profile.record["status"] = "DELETE_FAILED"  # Until its row has gone too.
    _publish(cluster)
    if denied := access.dismiss_nodes(cluster, profile.role, leaving=profile):
        profile.record["health"] = health("AccessDenied", denied)
    else:
        del cluster.profiles[call["fargateProfileName"]]
    return {"fargateProfile": profile.record | {"status": "DELETING"}}
