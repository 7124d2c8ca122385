"""A launch template that EC2 accepts can still fail at launch."""

import pytest

from tests.cloud.account import SUBNETS

pytestmark = pytest.mark.sandbox

GPUS = {"amiType": "AL2023_x86_64_NVIDIA", "subnets": SUBNETS[:1]}


def trouble(cluster, settings=None, **data):
    template = {"id": cluster.aws.template(**data), "version": "1"}
    group = cluster.group(launchTemplate=template, **(settings or {}))
    return " ".join(issue["message"] for issue in group["health"]["issues"])


def efas(cluster, cards):
    groups = [cluster.describe()["resourcesVpcConfig"]["clusterSecurityGroupId"]]
    return [
        {"NetworkCardIndex": card, "DeviceIndex": min(card, 1), "InterfaceType": "efa", "Groups": groups}
        for card in range(cards)
    ]


def test_an_efa_goes_only_where_the_type_takes_one(cluster):
    found = trouble(cluster, GPUS, InstanceType="p6-b300.48xlarge", NetworkInterfaces=efas(cluster, 17))
    assert "network card 0 of p6-b300.48xlarge takes no interface of type efa" in found
    found = trouble(cluster, InstanceType="i7ie.48xlarge", NetworkInterfaces=efas(cluster, 2))
    assert "takes 1 EFA interfaces, not 2" in found


def test_a_capacity_block_has_one_zone_and_no_placement_group(aws, cluster):
    aws.cloud.seed({"capacity_reservation": {"id": "cr-0block"}, "placement_group": "close"})
    block = {
        "InstanceType": "p5.48xlarge",
        "InstanceMarketOptions": {"MarketType": "capacity-block"},
        "CapacityReservationSpecification": {
            "CapacityReservationTarget": {"CapacityReservationId": "cr-0block"}
        },
    }
    settings = GPUS | {"capacityType": "CAPACITY_BLOCK"}
    assert trouble(cluster, settings, **block) == ""
    assert "placement group" in trouble(cluster, settings, Placement={"GroupName": "close"}, **block)
    assert "cr-0block is in" in trouble(cluster, settings | {"subnets": SUBNETS[:2]}, **block)


def test_tags_in_the_metadata_stop_a_launch_unless_the_template_turns_them_off(aws, cluster):
    aws.ec2.modify_instance_metadata_defaults(InstanceMetadataTags="enabled")
    try:
        assert "not a valid tag key" in trouble(cluster, MetadataOptions={"HttpTokens": "required"})
        assert trouble(cluster, MetadataOptions={"InstanceMetadataTags": "disabled"}) == ""
    finally:
        aws.ec2.modify_instance_metadata_defaults(InstanceMetadataTags="no-preference")
    assert aws.ec2.get_instance_metadata_defaults().get("AccountLevel", {}) == {}
