"""EC2 resources kept as the records that the API returns. Their tags live in moto, with all others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json, new_id
from eks_components.sandbox.cloud.base.region import Region, Store

ROUTES = Routes()


@dataclass(frozen=True)
class Table:
    label: str
    prefix: str
    id_key: str
    missing: str
    """The error code for an id that does not exist."""
    name_key: str = ""
    records: Store[Json] = field(default_factory=Store)

    def of(self, region: Region) -> dict[str, Json]:
        return self.records.of(region)

    def get(self, region: Region, id_: str) -> Json:
        if id_ not in self.of(region):
            raise AwsError(self.missing, f"The {self.label} '{id_}' does not exist")
        return self.of(region)[id_]

    def named(self, region: Region, name: str | None) -> Json | None:
        return next((record for record in self.of(region).values() if record[self.name_key] == name), None)

    def add(self, region: Region, record: Json, tags: dict[str, str] | None = None, id_: str = "") -> Json:
        record[self.id_key] = id_ = id_ or new_id(self.prefix)
        if tags:
            region.ec2.create_tags([id_], tags)
        self.of(region)[id_] = record
        return record

    def remove(self, region: Region, id_: str) -> Json:
        record = self.get(region, id_)
        del self.of(region)[id_]
        region.ec2.tags.pop(id_, None)
        return record

    def tagged(self, region: Region, record: Json) -> Json:
        return {**record, "Tags": tag_list(region.ec2.tags.get(record[self.id_key], {}))}

    def select(self, call: Call, ids_param: str) -> list[Json]:
        ids = call.get(ids_param) or self.of(call.region)
        return filtered(call, (self.tagged(call.region, self.get(call.region, id_)) for id_ in ids))


GROUPS = Table("security group", "sg", "GroupId", "InvalidGroup.NotFound", "GroupName")
RULES = Table("security group rule", "sgr", "SecurityGroupRuleId", "InvalidSecurityGroupRuleId.NotFound")
TEMPLATES = Table(
    "launch template", "lt", "LaunchTemplateId", "InvalidLaunchTemplateId.NotFound", "LaunchTemplateName"
)
IMAGES = Table("image", "ami", "ImageId", "InvalidAMIID.NotFound")
ENDPOINTS = Table("VPC endpoint", "vpce", "VpcEndpointId", "InvalidVpcEndpointId.NotFound", "ServiceName")
PLACEMENTS = Table("placement group", "pg", "GroupId", "InvalidPlacementGroup.Unknown", "GroupName")
RESERVATIONS = Table(
    "capacity reservation", "cr", "CapacityReservationId", "InvalidCapacityReservationId.NotFound"
)
TABLES = {t.prefix: t for t in (GROUPS, RULES, TEMPLATES, IMAGES, ENDPOINTS, PLACEMENTS, RESERVATIONS)}


def tag_list(tags: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tag_dict(tags: Iterable[Json]) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in tags}


def requested_tags(call: Call) -> dict[str, str]:
    return tag_dict(tag for item in call.get("TagSpecifications", []) for tag in item.get("Tags", []))


def filtered(call: Call, records: Iterable[Json]) -> list[Json]:
    return [
        record
        for record in records
        if all(
            any(
                fnmatchcase(value, pattern)
                for value in _filter_values(record, wanted["Name"])
                for pattern in wanted.get("Values", [])
            )
            for wanted in call.get("Filters", [])
        )
    ]


def _filter_values(record: Json, name: str) -> list[str]:
    tags = tag_dict(record.get("Tags", []))
    if name == "tag-key":
        return list(tags)
    if name.startswith("tag:"):
        return [value for key, value in tags.items() if key == name.removeprefix("tag:")]
    values: list[Any] = [record]
    for part_name in name.replace("-", "").lower().split("."):
        found = [
            v for item in values for key, v in item.items() if key.lower() in (part_name, f"{part_name}set")
        ]
        parts = (part for value in found for part in (value if isinstance(value, list) else [value]))
        values = [part for part in parts if part is not None]
    return [str(value).lower() if isinstance(value, bool) else str(value) for value in values]


@ROUTES.serves("ec2")
def create_tags(call: Call) -> Json:
    for id_ in call["Resources"]:
        if table := TABLES.get(id_.partition("-")[0]):
            table.get(call.region, id_)
        else:
            call.region.ec2.do_resources_exist([id_])
    tags = tag_dict(call["Tags"])
    if any(key.startswith("aws:") for key in tags):
        raise AwsError("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use")
    call.region.ec2.create_tags(call["Resources"], tags)
    return {}


@ROUTES.serves("ec2")
def delete_tags(call: Call) -> Json:
    call.region.ec2.delete_tags(call["Resources"], {tag["Key"]: tag.get("Value") for tag in call["Tags"]})
    return {}
