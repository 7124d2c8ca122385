"""A node pool as the objects that Karpenter and Auto Mode take."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from eks_components.render.merge import present
from eks_components.render.scaling import PODS_WITH_PREFIXES
from eks_components.spec import NodeGroupSpec, NodePoolSpec
from eks_components.spec.checks.pools import KARPENTERS_TAGS
from eks_components.spec.images import CONTAINER_DISKS, release_parameter

Object = dict[str, Any]


class Flavour(NamedTuple):
    """Who runs a pool. The group of its class is also the prefix of the labels that it gives nodes."""

    group: str
    kind: str


KARPENTER = Flavour("karpenter.k8s.aws", "EC2NodeClass")
AUTO_MODE = Flavour("eks.amazonaws.com", "NodeClass")

_ARCHITECTURES = {"x86_64": "amd64", "arm64": "arm64"}
_DISK_GB, _AUTO_MODE_DISK_GB, _BOTTLEROCKET_SYSTEM_GB = 20, 80, 4


def class_name(pool: str, flavour: Flavour) -> str:
    """Auto Mode keeps the name `default` for its own class."""
    return "default-pool" if (pool, flavour) == ("default", AUTO_MODE) else pool


def node_pool(name: str, pool: NodePoolSpec, flavour: Flavour) -> Object:
    """The `spec` of the NodePool."""
    lifetime = "Never" if pool.expire_after == "never" else pool.expire_after
    template = {
        "metadata": {"labels": dict(pool.labels)} if pool.labels else None,
        "spec": {
            "nodeClassRef": {**flavour._asdict(), "name": class_name(name, flavour)},
            "requirements": _requirements(pool, flavour),
            "taints": [dict(taint) for taint in pool.taints] or None,
            "expireAfter": lifetime or ("336h" if flavour == AUTO_MODE else "720h"),
        },
    }
    disruption = {
        "consolidationPolicy": "WhenEmptyOrUnderutilized"
        if pool.consolidation == "underused"
        else "WhenEmpty",
        "consolidateAfter": "Never" if pool.consolidation == "never" else "5m",
    }
    limits = dict(pool.limits) or None
    return dict(
        present({"template": template, "disruption": disruption, "limits": limits, "weight": pool.weight})
    )


def _requirements(pool: NodePoolSpec, flavour: Flavour) -> list[Object]:
    architecture = pool.architecture or (None if pool.instance_types else "x86_64")
    choices = {
        "karpenter.sh/capacity-type": [capacity.replace("_", "-") for capacity in pool.capacity],
        "kubernetes.io/os": ["linux"],
        "kubernetes.io/arch": architecture and [_ARCHITECTURES[architecture]],
        "topology.kubernetes.io/zone": pool.zones,
        "node.kubernetes.io/instance-type": pool.instance_types,
        f"{flavour.group}/instance-category": None if pool.instance_types else ["c", "m", "r"],
    }
    wishes = [{"key": key, "operator": "In", "values": list(each)} for key, each in choices.items() if each]
    if not pool.instance_types:  # All of these are Nitro types, which address prefixes need.
        wishes.append({"key": f"{flavour.group}/instance-generation", "operator": "Gt", "values": ["4"]})
    return wishes


def network(subnet_ids: Any, security_group_id: Any) -> Object:
    """By id: a discovery tag in a shared VPC moves to a cluster's successor."""
    return {
        "subnetSelectorTerms": [{"id": id_} for id_ in subnet_ids],
        "securityGroupSelectorTerms": [{"id": security_group_id}],
    }


def newest_release_parameter(pool: NodePoolSpec, kubernetes: str) -> str:
    """One release has the same name for all architectures and accelerators."""
    return str(release_parameter(NodeGroupSpec(os=pool.os or "al2023"), kubernetes))


def alias(pool: NodePoolSpec, release: str) -> str:
    """`1.34.1-20251120` is `al2023@v20251120`, and `1.50.0-0a1b2c3d` is `bottlerocket@v1.50.0`."""
    os = pool.os or "al2023"
    if release == "latest":
        return f"{os}@latest"
    parts = re.findall(r"[0-9a-f.]+", release)
    return f"{os}@v{parts[0] if os == 'bottlerocket' else parts[-1]}"


def ec2_node_class(
    pool: NodePoolSpec, image: Any, profile: Any, tags: Mapping[str, Any], *, ipv6: bool, prefixes: bool
) -> Object:
    """The `spec` of the EC2NodeClass, less its network."""
    disk = pool.disk

    def volume(device: str, size: int, **more: Any) -> Object:
        ebs = {"volumeSize": f"{size}Gi", "volumeType": "gp3", "deleteOnTermination": True}
        return {
            "deviceName": device,
            "ebs": ebs | {"encrypted": disk.encrypted, "kmsKeyID": disk.kms_key_arn} | more,
        }

    size = pool.disk_gb or disk.size_gb or _DISK_GB
    speed = {"volumeType": disk.type, "iops": disk.iops, "throughput": disk.throughput}
    disks = [volume(CONTAINER_DISKS[pool.os or "al2023"], size, **speed)]
    if pool.os == "bottlerocket":
        disks.insert(0, volume("/dev/xvda", _BOTTLEROCKET_SYSTEM_GB))
    spec = {
        "amiSelectorTerms": [{"alias": image}],
        "instanceProfile": profile,
        "blockDeviceMappings": disks,
        "metadataOptions": {
            "httpEndpoint": "enabled",
            "httpProtocolIPv6": "enabled" if ipv6 else "disabled",
            "httpPutResponseHopLimit": 1,
            "httpTokens": "required",
        },
        "kubelet": {"maxPods": PODS_WITH_PREFIXES} if ipv6 or prefixes else None,
        "tags": _tags(pool, tags),
    }
    return dict(present(spec))


def _tags(pool: NodePoolSpec, tags: Mapping[str, Any]) -> Object | None:
    return {k: v for k, v in {**tags, **pool.tags}.items() if not k.startswith(KARPENTERS_TAGS)} or None


def auto_mode_node_class(pool: NodePoolSpec, role_name: Any, tags: Mapping[str, Any]) -> Object:
    """The `spec` of the NodeClass, less its network."""
    disk = pool.disk
    storage = {
        "size": f"{pool.disk_gb or disk.size_gb or _AUTO_MODE_DISK_GB}Gi",
        "iops": disk.iops,
        "throughput": disk.throughput,
        "kmsKeyID": disk.kms_key_arn,
    }
    return dict(present({"role": role_name, "ephemeralStorage": storage, "tags": _tags(pool, tags)}))
