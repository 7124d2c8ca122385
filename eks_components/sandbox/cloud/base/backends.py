"""moto's models, and each use of a name that moto keeps private. This is why its version is pinned."""

import json
import os
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Literal
from unittest import mock

from moto.backends import get_backend
from moto.ec2 import utils as ec2_utils
from moto.ec2.models.availability_zones_and_regions import Zone
from moto.ec2.models.instance_types import INSTANCE_FAMILIES, INSTANCE_TYPES
from moto.iam.aws_managed_policies import aws_managed_policies_data
from moto.iam.models import AWSManagedPolicy
from moto.kms import models as kms_models
from moto.kms.utils import generate_key_id
from moto.utilities.utils import get_partition

from eks_components.sandbox.cloud.base import wishes
from eks_components.sandbox.cloud.base.records import Json

_ID_MAKERS = {
    "key": "moto.kms.models.generate_key_id",
    "subnet": "moto.ec2.models.subnets.random_subnet_id",
    "vpc": "moto.ec2.models.vpcs.random_vpc_id",
}


def _ec2_id(prefix: str = "", size: int = 17) -> str:
    return wishes.take(prefix) or f"{prefix}-{ec2_utils.random_resource_id(size)}"


def _key_id(*arguments: Any, **options: Any) -> str:
    return wishes.take("key") or str(generate_key_id(*arguments, **options))


def configure(account: str) -> None:
    ec2_utils.random_id, kms_models.generate_key_id = _ec2_id, _key_id
    os.environ.update(
        MOTO_ACCOUNT_ID=account,
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",
        MOTO_IAM_LOAD_MANAGED_POLICIES="false",  # Loading them all is slow, so each loads on first use.
    )


def partition_of(region: str) -> str:
    return str(get_partition(region))


def backend(service: str, account: str, region: str) -> Any:
    return get_backend(service)[account][partition_of(region) if service in ("iam", "s3") else region]


def next_id(kind: Literal["key", "subnet", "vpc"], id_: str) -> AbstractContextManager[object]:
    """Within this, moto gives that id to the thing that it makes. Its methods take none."""
    return mock.patch(_ID_MAKERS[kind], return_value=id_)


def set_zones(ec2: Any, region: str, ids: dict[str, str]) -> None:
    """Give a region just these zones, by name. A new subnet finds its zone in the class's own table."""
    type(ec2).zones[region] = [Zone(name, region, id_) for name, id_ in sorted(ids.items())]


def instance_type(name: str) -> Json:
    """What DescribeInstanceTypes says of it. Empty if moto does not know it."""
    return dict(INSTANCE_TYPES.get(name, {}))


def instance_types() -> list[str]:
    return list(INSTANCE_TYPES)


def knows_instance_family(name: str) -> bool:
    return name in INSTANCE_FAMILIES


@cache
def managed_policies() -> Json:
    """AWS's own policies, by name."""
    return dict(json.loads(aws_managed_policies_data))


def managed_policy(name: str, account: str, region: str) -> Any:
    return AWSManagedPolicy.from_data(name, account, region, managed_policies()[name])


def associated_subnets(route_table: Any) -> list[str]:
    return list(route_table._associations.values())


def interface_id(nat_gateway: Any) -> str:
    return str(nat_gateway._eni.id)


def parameter_names(ssm: Any) -> list[str]:
    return list(ssm._parameters)


def move_subnet(ec2: Any, subnet: Any, zone: str) -> None:
    """To a zone that moto does not list."""
    del ec2.subnets[subnet.availability_zone][subnet.id]
    subnet._availability_zone = Zone(zone, ec2.region_name, f"{zone}-az1")
    ec2.subnets[zone][subnet.id] = subnet
