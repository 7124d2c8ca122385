"""Tags by which Karpenter finds resources that the library did not make."""

from typing import Any

import pulumi_aws as aws
from pulumi import Input

from eks_components.components.core.base import Component, overwriting
from eks_components.components.core.outputs import refuse
from eks_components.components.core.wiring import Omits
from eks_components.render.karpenter import DISCOVERY_TAG


def tag(owner: Component, key: str, resource_id: Input[str], cluster_name: Input[str], omits: Omits) -> None:
    name = f"{owner.logical_name}-discovery-{key}"
    if not omits("ec2.Tag", name):
        aws.ec2.Tag(
            name, resource_id=resource_id, key=DISCOVERY_TAG, value=cluster_name, opts=overwriting(owner)
        )


def tag_subnets(owner: Component, subnet_ids: Any, cluster_name: Input[str], omits: Omits) -> None:
    if not isinstance(subnet_ids, list):
        refuse("karpenter", "each subnet gets a tag, so give `subnet_ids` as a list, not as one Output.")
    for number, subnet in enumerate(subnet_ids, 1):
        tag(owner, subnet if isinstance(subnet, str) else str(number), subnet, cluster_name, omits)
