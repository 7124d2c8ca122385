"""Launch configurations, which older clusters have in place of launch templates."""

import uuid

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Region, Store

ROUTES = Routes()

CONFIGURATIONS = Store[Json]()


def get(region: Region, name: str) -> Json:
    if name not in CONFIGURATIONS.of(region):
        raise AwsError("ValidationError", f"Launch configuration name not found - {name}")
    return CONFIGURATIONS.of(region)[name]


def as_template_data(region: Region, name: str) -> Json:
    record = get(region, name)
    same = ("ImageId", "InstanceType", "KeyName", "UserData", "MetadataOptions")
    data = {key: record[key] for key in same if key in record}
    interface = {"Groups": record.get("SecurityGroups", [])}
    if "AssociatePublicIpAddress" in record:
        interface["AssociatePublicIpAddress"] = record["AssociatePublicIpAddress"]
    if "IamInstanceProfile" in record:
        data["IamInstanceProfile"] = {"Name": record["IamInstanceProfile"].rpartition("/")[2]}
    return data | {"NetworkInterfaces": [interface]}


@ROUTES.serves("autoscaling")
def create_launch_configuration(call: Call) -> Json:
    name = call["LaunchConfigurationName"]
    if name in CONFIGURATIONS.of(call.region):
        raise AwsError("AlreadyExists", f"Launch Configuration by this name already exists - {name}")
    arn = call.region.arn("autoscaling", f"launchConfiguration:{uuid.uuid4()}:launchConfigurationName/{name}")
    defaults = {"EbsOptimized": False, "InstanceMonitoring": {"Enabled": True}}
    CONFIGURATIONS.of(call.region)[name] = (
        defaults | call.params | {"LaunchConfigurationARN": arn, "CreatedTime": now()}
    )
    return {}


@ROUTES.serves("autoscaling")
def describe_launch_configurations(call: Call) -> Json:
    names = call.get("LaunchConfigurationNames") or CONFIGURATIONS.of(call.region)
    return {
        "LaunchConfigurations": [
            record for name, record in CONFIGURATIONS.of(call.region).items() if name in names
        ]
    }
