"""What goes into a group's launch template: image, disks, bootstrap, SSH and metadata."""

import re

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.fields import Fields
from eks_components.spec.images import CONTAINER_DISKS

_FAMILIES: dict[str, Tree] = {
    "amazonlinux2023": {},
    "amazonlinux2": {"os": "al2"},
    "bottlerocket": {"os": "bottlerocket"},
    "bottlerocketfips": {"os": "bottlerocket", "os_variant": "fips"},
}
_SSH_KEYS = ("publicKeyName", "publicKeyPath", "publicKey")


def machine_settings(group: Fields, managed: bool, key: str, context: Context) -> Tree:
    ami = group.text("ami")
    image = operating_system(group)
    os = image.get("os", "al2023")
    if ami not in (None, "auto", "auto-ssm", "static"):
        image = {"os": os, "ami_id": ami}
    if arguments := _template_arguments(group, managed):
        context.overrides[f"ec2.LaunchTemplate/{key}"] = arguments
    group.unsupported(
        "overrideBootstrapCommand",
        "the library writes the bootstrap. Delete this, and put what it does in the spec's `kubelet`, "
        "`pre_script` or `user_data_template`.",
    )
    group.unsupported(
        "containerRuntime", "every supported image runs containerd. Delete this.", unless="containerd"
    )
    group.unsupported(
        "volumeName",
        f"the group's disk is {CONTAINER_DISKS[os]}. Delete this, and list any other in `additionalVolumes`.",
        unless=CONTAINER_DISKS[os],
    )
    group.section("placement").no_effect("spreadLevel", "eksctl reads it only for an Outpost.")
    ssh = _ssh(group, context)
    is_at_the_edge = not managed and (group.asks("outpostARN") or group.asks("localZones"))
    system_disk = {"/dev/xvda": {"type": "gp2"}} if is_at_the_edge and os == "bottlerocket" else {}
    return compact(
        **image,
        disk_gb=group.number("volumeSize", 80),
        disk=_volume(group, is_at_the_edge),
        volumes=system_disk
        | {
            device: {"size_gb": volume.number("volumeSize", 80)} | _volume(volume, is_at_the_edge)
            for device, volume in group.sections_by("additionalVolumes", "volumeName").items()
        },
        max_pods=group.number("maxPodsPerNode") or None,
        **(_bottlerocket(group, bool(ssh)) if os == "bottlerocket" else _bootstrap(group, os)),
        **ssh,
        metadata=_metadata(group),
        detailed_monitoring=group.flag("enableDetailedMonitoring") or None,
        efa=group.flag("efaEnabled") or None,
        enclaves=(not managed and group.flag("enclaveEnabled")) or None,
        placement=compact(group_name=group.section("placement").text("groupName")),
        capacity_reservation=_reservation(group.section("capacityReservation")),
    )


def operating_system(group: Fields) -> Tree:
    family = group.text("amiFamily") or "AmazonLinux2023"
    if windows := re.fullmatch(r"windowsserver(\d+)(core|full)container", family.lower()):
        return {"os": "windows", "os_variant": f"{windows[2]}-{windows[1]}"}
    if family.lower() not in _FAMILIES:
        group.refuse(
            "amiFamily",
            f"this library does not support {family}. Use AmazonLinux2023, Bottlerocket or Windows; "
            "or convert with one of those, and give the group an `ami_id` and a `user_data_template`.",
        )
    return _FAMILIES.get(family.lower(), {})


def _template_arguments(group: Fields, managed: bool) -> Tree:
    optimized = str(group.flag("ebsOptimized")).lower() if "ebsOptimized" in group else None
    if managed:
        return compact(ebs_optimized=optimized)
    return compact(
        ebs_optimized=optimized,
        credit_specification=compact(cpu_credits=group.text("cpuCredits")),
    )


def _volume(volume: Fields, is_at_the_edge: bool) -> Tree:
    key = volume.text("volumeKmsKeyID")
    if key and not key.startswith("arn:"):
        volume.refuse("volumeKmsKeyID", f"a key is not looked up. Give the ARN of {key}.")
    volume.unsupported(
        "snapshotID",
        "has no setting, and the disk would be blank. Give the group a `launchTemplate` of your own with "
        "this disk, or delete this and set the template's `block_device_mappings` in the spec's `overrides`.",
    )
    kind = volume.text("volumeType")
    return compact(
        type=(kind or "gp2") if is_at_the_edge else unless(kind, "gp3"),
        iops=volume.number("volumeIOPS"),
        throughput=volume.number("volumeThroughput"),
        encrypted=unless(volume.flag("volumeEncrypted"), True),
        kms_key_arn=key,
    )


def _bootstrap(group: Fields, os: str) -> Tree:
    commands = group.texts("preBootstrapCommands")
    lines = commands if os == "windows" else ["#!/bin/bash", *commands]
    dns = group.text("clusterDNS")
    if os == "al2023":
        if dns:
            group.section("kubeletExtraConfig").no_effect("clusterDNS", "the group has its own `clusterDNS`.")
        kubelet = compact(config=group.document("kubeletExtraConfig") | compact(clusterDNS=dns and [dns]))
    else:
        group.unsupported(
            "kubeletExtraConfig", "only AL2023 takes it here. Delete it, and use the spec's `kubelet.args`."
        )
        kubelet = compact(args=dns and [f"--cluster-dns={dns}"])
    return compact(pre_script="\n".join([*lines, ""]) if commands else None, kubelet=kubelet)


def _bottlerocket(group: Fields, ssh: bool) -> Tree:
    for key in ("preBootstrapCommands", "kubeletExtraConfig", "clusterDNS"):
        group.unsupported(
            key, "Bottlerocket takes only its own settings. Move it to `bottlerocket.settings`."
        )
    bottlerocket = group.section("bottlerocket")
    settings = bottlerocket.document("settings")
    given = bottlerocket.section("settings")
    containers = given.document("host-containers")
    admin = given.section("host-containers").document("admin")
    if "enabled" in admin:
        bottlerocket.no_effect("enableAdminContainer", "`settings` says whether the admin container runs.")
    elif bottlerocket.flag("enableAdminContainer", default=ssh):  # SSH is served by the admin container.
        settings["host-containers"] = containers | {"admin": admin | {"enabled": True}}
    return compact(bottlerocket_settings=settings)


def _ssh(group: Fields, context: Context) -> Tree:
    ssh = group.section("ssh")
    if not ssh.flag("enableSsm", default=True):
        ssh.refuse("enableSsm", "cannot be off, in eksctl either. Delete it.")
    if not ssh.flag("allow", default=any(map(ssh.asks, _SSH_KEYS))):
        ssh.spare(" ".join([*_SSH_KEYS, "sourceSecurityGroupIds"]), "SSH is off.")
        return {}
    name = ssh.text("publicKeyName")
    if not name:
        ssh.refuse_all("no key is uploaded. Make an EC2 key pair, and give it as `publicKeyName` alone.")
        return {}
    sources = ssh.texts("sourceSecurityGroupIds")
    if not sources and group.flag("privateNetworking") and context.vpc_cidr:
        sources = [context.vpc_cidr]
    if not sources:
        ssh.refuse_all(
            "names nobody who may connect, so eksctl opens the port to the internet, or to the whole VPC. "
            "Add `sourceSecurityGroupIds`, or delete `ssh` and set the spec's `ssh_key` and `ssh_from`."
        )
    return compact(ssh_key=name, ssh_from=sources)


def _metadata(group: Fields) -> Tree:
    hidden_from_pods = group.flag("disablePodIMDS")
    tokens = group.flag("disableIMDSv1", default=True) or hidden_from_pods
    return compact(require_tokens=unless(tokens, True), hop_limit=None if hidden_from_pods else 2)


def _reservation(reservation: Fields) -> Tree:
    target = reservation.section("capacityReservationTarget")
    return compact(
        id=target.text("capacityReservationID"),
        group_arn=target.text("capacityReservationResourceGroupARN"),
        preference=reservation.text("capacityReservationPreference"),
    )
