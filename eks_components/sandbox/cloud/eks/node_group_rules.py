"""What EKS demands of a managed node group and its launch template."""

import email
import re
import tomllib
from typing import Any

from eks_components.sandbox.cloud.autoscaling.recipe import Recipe, template_reference
from eks_components.sandbox.cloud.base.calls import Call
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.kubernetes import VERSIONS
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.ec2 import edge, images, launch_templates
from eks_components.sandbox.cloud.eks.checks import check_quota, invalid, invalid_request
from eks_components.sandbox.cloud.eks.model import NodeGroup
from eks_components.sandbox.cloud.eks.versions import within_skew

RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
LABEL_PART = r"[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?"
LABEL_KEY = re.compile(rf"([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?{LABEL_PART}")


def check_scaling(scaling: Json) -> None:
    low, desired, high = scaling["minSize"], scaling["desiredSize"], scaling["maxSize"]
    if low > desired:
        raise invalid(f"Minimum capacity {low} can't be greater than desired size {desired}")
    if desired > high:
        raise invalid(f"Desired capacity {desired} can't be greater than max size {high}")
    check_quota("nodes in a group", high, 450)


def check_settings(record: Json) -> None:
    for key, value in record["labels"].items():
        if key.startswith(RESERVED_LABELS):
            raise invalid(f"Label {key} cannot start with reserved prefixes {list(RESERVED_LABELS)}")
        if not (LABEL_KEY.fullmatch(key) and re.fullmatch(LABEL_PART, value)):
            raise invalid(f"Label {key}={value} is not a valid Kubernetes label")
    taints = record.get("taints", [])
    if len(taints) > 50 or any("key" not in taint or "effect" not in taint for taint in taints):
        raise invalid("A node group takes at most 50 taints, each with a key and an effect")
    if {"maxUnavailable", "maxUnavailablePercentage"} <= set(record["updateConfig"]):
        raise invalid("Only one of maxUnavailable and maxUnavailablePercentage can be specified")
    repair = set(record.get("nodeRepairConfig", {}))
    for limit in ("maxUnhealthyNodeThreshold", "maxParallelNodesRepaired"):
        if {f"{limit}Count", f"{limit}Percentage"} <= repair:
            raise invalid(f"Only one of {limit}Count and {limit}Percentage can be specified")
    if (pool := record.get("warmPoolConfig", {})).get("enabled"):
        _check_warm_pool(pool, record)


def _check_warm_pool(pool: Json, record: Json) -> None:
    is_bottlerocket = record["amiType"].startswith("BOTTLEROCKET")
    unsupported = {
        "a custom AMI": record["amiType"] == "CUSTOM",
        f"the capacity type {record['capacityType']}": record["capacityType"] != "ON_DEMAND",
        "hibernation on Bottlerocket": is_bottlerocket and pool.get("poolState") == "HIBERNATED",
        "reuseOnScaleIn on Bottlerocket": is_bottlerocket and pool.get("reuseOnScaleIn"),
    }
    for what in filter(unsupported.get, unsupported):
        raise invalid(f"Warm pools do not support {what}")


def check_subnets(subnets: list[Any]) -> None:
    for subnet in subnets:
        if (place := edge.place_of(subnet)) in (edge.OUTPOST, edge.WAVELENGTH):
            raise invalid(f"Subnet {subnet.id} is in {place}, which managed node groups do not support")


def template_version(call: Call, named: Json) -> Json:
    if ("id" in named) == ("name" in named):
        raise invalid("Either provide launch template ID or launch template name in the request.")
    try:
        template = launch_templates.find(call.region, named.get("id"), named.get("name"))
        return launch_templates.version_of(template, named.get("version"))
    except AwsError as error:
        raise invalid(f"Launch template could not be found : {error.message}") from None


def check_template(call: Call, data: Json, own_types: list[str]) -> None:
    forbidden = {
        "an instance profile": "IamInstanceProfile" in data,
        "a subnet": any("SubnetId" in item for item in data.get("NetworkInterfaces", [])),
        "a shutdown behavior": "InstanceInitiatedShutdownBehavior" in data,
        "hibernation": data.get("HibernationOptions", {}).get("Configured"),
        "Spot market options": data.get("InstanceMarketOptions", {}).get("MarketType") == "spot",
        "an instance type, as the node group has its own": "InstanceType" in data and own_types,
    }
    for what, present in forbidden.items():
        if present:
            raise invalid(f"The launch template of a managed node group must not specify {what}")
    for name in ("diskSize", "remoteAccess"):
        if name in call:
            raise invalid(f"{name} must be specified within the launch template")
    if "ImageId" in data and (
        call.get("amiType", "CUSTOM") != "CUSTOM" or call.pick("version", "releaseVersion")
    ):
        raise invalid(
            "You cannot specify an AMI type other than CUSTOM, a version or a release version "
            "when specifying an image id in your launch template."
        )


def _check_mergeable(os: str, user_data: bytes) -> None:
    if user_data and os == "bottlerocket":
        try:
            tomllib.loads(user_data.decode())
        except ValueError as error:
            raise invalid(
                f"Bottlerocket user data in the launch template is not valid TOML: {error}"
            ) from None
    elif user_data and os != "windows" and not email.message_from_bytes(user_data).is_multipart():
        raise invalid(
            "Ec2LaunchTemplateInvalidConfiguration: User data was not in the MIME multipart format."
        )


def _image(group: NodeGroup, data: Json, version: str, release: str | None) -> Json:
    cluster, ami_type = group.cluster, group.record["amiType"]
    if (ami_type == "CUSTOM") != ("ImageId" in data):
        raise invalid("The AMI type is CUSTOM if, and only if, the launch template has an image id")
    if ami_type == "CUSTOM":
        return images.resolve(cluster.region, data["ImageId"])
    flavour = images.FLAVOURS[ami_type]
    if version not in VERSIONS or not within_skew(cluster.version, version):
        raise invalid(
            f"Nodegroup Kubernetes version {version} is not supported by a cluster at {cluster.version}"
        )
    if not flavour.exists_for(version):
        raise invalid(f"AMI Type {ami_type} is only supported for kubernetes versions 1.32 or earlier")
    if release and not flavour.has_release(version, release):
        raise invalid(f"Requested release version {release} is not valid for kubernetes version {version}.")
    if flavour.os == "windows" and cluster.ip_family == "ipv6":
        raise invalid("Windows node groups are not supported on IPv6 clusters")
    _check_mergeable(flavour.os, launch_templates.user_data(data))
    return images.published(cluster.region, flavour, version, release)


def checked_recipe(group: NodeGroup, template: Json | None, version: str, release: str | None) -> Recipe:
    cluster, record = group.cluster, group.record
    ssh_key = record.get("remoteAccess", {}).get("ec2SshKey")
    data = template["LaunchTemplateData"] if template else {"KeyName": ssh_key}
    try:
        recipe = Recipe(
            template=template_reference(template) if template else None,
            data=data,
            image=_image(group, data, version, release),
            instance_types=record["instanceTypes"] or [data.get("InstanceType", "t3.medium")],
            role=group.role,
            # The template's groups take the place of the cluster's.
            security_groups=launch_templates.security_groups(data) or [cluster.vpc["clusterSecurityGroupId"]],
            cluster=cluster,
        )
        recipe.check(cluster.region, record["subnets"])
    except AwsError as error:
        raise (error if error.code.endswith("Exception") else invalid_request(error.message)) from None
    return recipe
