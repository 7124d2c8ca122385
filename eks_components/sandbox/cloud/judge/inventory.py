"""Everything that exists and is not a default, in users' words."""

from collections.abc import Iterator

from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS
from eks_components.sandbox.cloud.autoscaling.launch_configurations import CONFIGURATIONS
from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.region import Cloud, Region
from eks_components.sandbox.cloud.controllers.elb import BALANCERS, TARGET_GROUPS
from eks_components.sandbox.cloud.controllers.launches import LAUNCHES
from eks_components.sandbox.cloud.ec2 import network
from eks_components.sandbox.cloud.ec2.tables import (
    ENDPOINTS,
    GROUPS,
    PLACEMENTS,
    RESERVATIONS,
    RULES,
    TEMPLATES,
)
from eks_components.sandbox.cloud.eks.model import CLUSTERS

Item = tuple[str, str | None]
"""A thing's label, and that of the thing it is a part of."""


def everything(cloud: Cloud) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for region in list(cloud.regions.values()):
        place = f" in {region.name}"
        for label, whole in _regional(region):
            found[label + place] = whole and whole + place
        found |= _iam(region)
        if "s3" in region.services:
            found |= {f"S3 bucket {name}": None for name in region.moto("s3").buckets}
    return found


def leftovers(cloud: Cloud) -> list[str]:
    """A part counts only where its whole does not: a rule left in a seeded group, say."""
    return sorted(
        label
        for label, whole in everything(cloud).items()
        if label not in cloud.seeded and (whole is None or whole in cloud.seeded)
    )


def _iam(region: Region) -> Iterator[Item]:
    iam = region.iam
    for role in iam.roles.values():
        if not role.path.startswith("/aws-service-role/"):  # Shared by the whole account.
            label = f"IAM role {role.name}"
            yield label, None
            for name in (*(policy.name for policy in role.managed_policies.values()), *role.policies):
                yield f"policy {name} on {label}", label
    yield from ((f"IAM user {name}", None) for name in iam.users)
    yield from (
        (f"IAM policy {p.name}", None) for arn, p in iam.managed_policies.items() if "::aws:" not in arn
    )
    yield from ((f"instance profile {name}", None) for name in iam.instance_profiles)
    yield from ((f"OIDC provider {provider.url}", None) for provider in iam.open_id_providers.values())


def _regional(region: Region) -> Iterator[Item]:
    labels = [f"EKS cluster {name}" for name in CLUSTERS.of(region)]
    labels += [fleet.label for fleet in FLEETS.of(region).values()]
    labels += [f"launch configuration {name}" for name in CONFIGURATIONS.of(region)]
    labels += [f"instance {id_} of node pool {each.pool}" for id_, each in LAUNCHES.of(region).items()]
    labels += [balancer.label for balancer in BALANCERS.of(region).values()]
    labels += [f"target group {group.name}" for group in TARGET_GROUPS.of(region).values()]
    for cluster in CLUSTERS.of(region).values():
        labels += [f"Fargate profile {name}" for name in cluster.profiles]
    if "kms" in region.services:
        for key in region.moto("kms").keys.values():
            of_aws = [alias for alias in key.aliases if alias.startswith("alias/aws/")]
            labels += [f"KMS {alias}" for alias in key.aliases if alias not in of_aws]
            if key.key_state != "PendingDeletion" and not of_aws:
                labels.append(f"KMS key {key.id}")
    if "logs" in region.services:
        labels += [f"log group {name}" for name in region.moto("logs").groups]
    if "sqs" in region.services:
        labels += [f"SQS queue {name}" for name in region.moto("sqs").queues]
    if "events" in region.services:
        buses = region.moto("events").event_buses.values()
        labels += [f"EventBridge rule {name}" for bus in buses for name in bus.rules]
    if "ssm" in region.services:
        names = backends.parameter_names(region.moto("ssm"))
        labels += [f"SSM parameter {name}" for name in names if not name.startswith("/aws/")]
    yield from ((label, None) for label in labels)
    if "ec2" in region.services:
        yield from _ec2(region)


def _ec2(region: Region) -> Iterator[Item]:
    ec2 = region.ec2
    labels = {
        **{id_: f"VPC {id_}" for id_, vpc in ec2.vpcs.items() if not vpc.is_default},
        **{item.id: f"subnet {item.id}" for item in ec2.describe_subnets() if not item.default_for_az},
        **{
            id_: f"route table {id_}"
            for id_, item in ec2.route_tables.items()
            if not item.main_association_id
        },
        **{
            id_: f"internet gateway {id_}"
            for id_ in (*ec2.internet_gateways, *ec2.egress_only_internet_gateways)
        },
        **{item.id: f"NAT gateway {item.id}" for item in network.nat_gateways(region)},
        **{item.allocation_id: f"Elastic IP {item.allocation_id}" for item in ec2.addresses},
        **{name: f"key pair {name}" for name in ec2.key_pairs},
        **{id_: f"flow log {id_}" for id_ in ec2.flow_logs},
    }
    for table in (GROUPS, TEMPLATES, ENDPOINTS, PLACEMENTS, RESERVATIONS):
        for id_, record in table.of(region).items():
            name = record.get(table.name_key)
            if name != "default":
                labels[id_] = f"{table.label} {id_}" + (f" ({name})" if name else "")
    for id_, label in labels.items():
        yield label, None
        yield from ((f"tag {key} on {label}", label) for key in ec2.tags.get(id_, {}))
    for id_, rule in RULES.of(region).items():
        if group := labels.get(rule["GroupId"]):
            yield f"rule {id_} of {group}", group
