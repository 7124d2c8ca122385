"""Launch configurations, which older clusters have in place of launch templates."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from ..calls import AwsError, Call, Json, now, serves

if TYPE_CHECKING:
    from ..state import Region


def of(region: Region) -> dict[str, Json]:
    return region.tables["launch-configurations"]


def _get(region: Region, name: str) -> Json:
    if name not in of(region):
        raise AwsError("ValidationError", f"Launch configuration name not found - {name}")
    return of(region)[name]


def as_template_data(region: Region, name: str) -> Json:
    record = _get(region, name)
    same = ("ImageId", "InstanceType", "KeyName", "UserData", "MetadataOptions")
    data = {key: record[key] for key in same if key in record}
    interface = {"Groups": record.get("SecurityGroups", [])}
    if "AssociatePublicIpAddress" in record:
        interface["AssociatePublicIpAddress"] = record["AssociatePublicIpAddress"]
    if "IamInstanceProfile" in record:
        data["IamInstanceProfile"] = {"Name": record["IamInstanceProfile"].rpartition("/")[2]}
    return data | {"NetworkInterfaces": [interface]}


@serves("autoscaling")
def create_launch_configuration(call: Call) -> Json:
    name = call["LaunchConfigurationName"]
    if name in of(call.region):
        raise AwsError("AlreadyExists", f"Launch Configuration by this name already exists - {name}")
    arn = call.region.arn("autoscaling", f"launchConfiguration:{uuid.uuid4()}:launchConfigurationName/{name}")
    defaults = {"EbsOptimized": False, "InstanceMonitoring": {"Enabled": True}}
    of(call.region)[name] = defaults | call.params | {"LaunchConfigurationARN": arn, "CreatedTime": now()}
    return {}


@serves("autoscaling")
def describe_launch_configurations(call: Call) -> Json:
    names = call.get("LaunchConfigurationNames") or of(call.region)
    return {"LaunchConfigurations": [record for name, record in of(call.region).items() if name in names]}


@serves("autoscaling")
def delete_launch_configuration(call: Call) -> Json:
    name = _get(call.region, call["LaunchConfigurationName"])["LaunchConfigurationName"]
    for fleet in call.region.fleets.values():
        if fleet.record.get("LaunchConfigurationName") == name:
            message = f"Cannot delete launch configuration {name} because it is attached to {fleet.label}"
            raise AwsError("ResourceInUse", message, retried=True)
    del of(call.region)[name]
    return {}
