"""Instance types, the instances of Auto Scaling groups, and where instances may be placed."""

import re
from dataclasses import dataclass, field

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import edge
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES
from eks_components.sandbox.cloud.ec2.tables import (
    PLACEMENTS,
    RESERVATIONS,
    filtered,
    requested_tags,
    tag_list,
)

ROUTES = Routes()
GPU_NAMES = {"NVIDIA": "nvidia.com/gpu", "AMD": "amd.com/gpu"}


@dataclass(frozen=True)
class Hardware:
    architecture: str
    vcpus: int = 2
    memory_mib: int = 8192
    max_pods: int = 29
    devices: dict[str, int] = field(default_factory=dict)
    """By the name under which pods ask for them."""


def _devices(facts: Json) -> dict[str, int]:
    gpus = facts.get("GpuInfo", {}).get("Gpus", [])
    found = {GPU_NAMES[gpu["Manufacturer"]]: gpu["Count"] for gpu in gpus if gpu["Manufacturer"] in GPU_NAMES}
    chips = facts.get("NeuronInfo", {}).get("NeuronDevices", [])
    return found | ({"aws.amazon.com/neuron": chips[0]["Count"]} if chips else {})


def hardware(instance_type: str) -> Hardware:
    """A family that is newer than moto's list is taken on trust, and judged by its name."""
    if facts := backends.instance_type(instance_type):
        network = facts["NetworkInfo"]
        interfaces = network["NetworkCards"][0]["MaximumNetworkInterfaces"]
        return Hardware(
            "arm64" if "arm64" in facts["ProcessorInfo"]["SupportedArchitectures"] else "x86_64",
            facts["VCpuInfo"]["DefaultVCpus"],
            facts["MemoryInfo"]["SizeInMiB"],
            interfaces * (network["Ipv4AddressesPerInterface"] - 1) + 2,
            _devices(facts),
        )
    shape = re.fullmatch(r"([a-z]+\d+([a-z0-9-]*))\.(medium|\d*x?large|metal\S*)", instance_type)
    if not shape or backends.knows_instance_family(shape[1]):
        raise AwsError("InvalidInstanceType", f"The instance type {instance_type} does not exist")
    return Hardware("arm64" if shape[2].startswith("g") else "x86_64")


def _profile(region: Region, named: Json | None) -> Json | None:
    """A template may give a name. An instance always shows the ARN."""
    if named and (profile := region.iam.instance_profiles.get(named.get("Name"))):
        return {"Arn": profile.arn}
    return named


@ROUTES.serves("ec2")
def describe_instances(call: Call) -> Json:
    records = [
        {
            "InstanceId": instance.id,
            "InstanceType": instance.type,
            "ImageId": instance.image_id,
            "KeyName": instance.data.get("KeyName"),
            "IamInstanceProfile": _profile(call.region, instance.data.get("IamInstanceProfile")),
            "MetadataOptions": instance.data.get("MetadataOptions"),
            "InstanceLifecycle": "spot" if instance.spot else None,
            "State": {"Code": 80, "Name": "stopped"}
            if instance.is_stopped
            else {"Code": 16, "Name": "running"},
            "InstanceStateName": "stopped" if instance.is_stopped else "running",  # Only for its filter.
            "CpuOptions": instance.data.get("CpuOptions"),
            "EnclaveOptions": instance.data.get("EnclaveOptions"),
            "OutpostArn": edge.outpost_of(instance.subnet),
            "Placement": {**instance.data.get("Placement", {}), "AvailabilityZone": instance.zone},
            "PrivateIpAddress": instance.address,
            "PrivateDnsName": instance.dns_name,
            "SubnetId": instance.subnet.id,
            "VpcId": instance.subnet.vpc_id,
            "SecurityGroups": [{"GroupId": id_} for id_ in instance.security_groups],
            "Tags": tag_list(instance.tags),
        }
        for instance in INSTANCES.of(call.region).values()
        if instance.id in call.get("InstanceIds", [instance.id])
    ]
    return {
        "Reservations": [{"OwnerId": call.region.account, "Instances": [r]} for r in filtered(call, records)]
    }


def placement_group(region: Region, name: str) -> Json:
    if group := PLACEMENTS.named(region, name):
        return group
    raise AwsError(PLACEMENTS.missing, f"The placement group '{name}' is unknown.")


def add_placement_group(region: Region, fields: Json, tags: dict[str, str]) -> Json:
    name = fields["GroupName"]
    if PLACEMENTS.named(region, name):
        raise AwsError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    defaults: dict[str, Json] = {"spread": {"SpreadLevel": "rack"}, "partition": {"PartitionCount": 2}}
    made = {"State": "available", "GroupArn": region.arn("ec2", f"placement-group/{name}")}
    return PLACEMENTS.add(region, {**defaults.get(fields.get("Strategy", ""), {}), **fields, **made}, tags)


@ROUTES.serves("ec2")
def create_placement_group(call: Call) -> Json:
    fields = call.pick("GroupName", "Strategy", "PartitionCount", "SpreadLevel")
    return {"PlacementGroup": add_placement_group(call.region, fields, requested_tags(call))}


@ROUTES.serves("ec2")
def describe_placement_groups(call: Call) -> Json:
    named = [placement_group(call.region, name)["GroupId"] for name in call.get("GroupNames", [])]
    groups = PLACEMENTS.select(call, "GroupIds")
    return {"PlacementGroups": [group for group in groups if not named or group["GroupId"] in named]}


@ROUTES.serves("ec2")
def delete_placement_group(call: Call) -> Json:
    name = call["GroupName"]
    group = placement_group(call.region, name)
    for instance in INSTANCES.of(call.region).values():
        if instance.data.get("Placement", {}).get("GroupName") == name:
            raise AwsError("InvalidPlacementGroup.InUse", f"The placement group '{name}' is in use.")
    PLACEMENTS.remove(call.region, group["GroupId"])
    return {}


@ROUTES.serves("ec2")
def describe_capacity_reservations(call: Call) -> Json:
    return {"CapacityReservations": RESERVATIONS.select(call, "CapacityReservationIds")}
