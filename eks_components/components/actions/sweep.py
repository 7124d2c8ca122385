"""The removal of what a deleted cluster leaves in its VPC.

The CNI can leave detached network interfaces behind. One that carries EKS's own security group also keeps
EKS from deleting that group. Either blocks the deletion of subnets, security groups and the VPC.

Stacks store the import path of the provider class: never move or rename it.
"""

import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pulumi import Input, ResourceOptions, dynamic

from eks_components.components.actions.aws_cli import AwsCli, AwsFailure
from eks_components.components.props import Props

SWEEP_SECONDS = 180.0
_OF_EKS = "aws:eks:cluster-name"  # Only EKS can set it.
_OF_THE_CNI = "cluster.k8s.amazonaws.com/name"
_GO_WITH_THE_NETWORK = ("nat_gateway", "natGateway", "vpc_endpoint")


def _tags(item: Props) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in item.get("Tags") or item.get("TagSet") or []}


def _groups(interface: Props) -> set[str]:
    return {group["GroupId"] for group in interface.get("Groups", [])}


def is_leaked(interface: Props, cluster: str, own_groups: set[str]) -> bool:
    """Whether it is detached, and provably made for this cluster: by its tags or its groups."""
    tags, description = _tags(interface), interface.get("Description", "")
    if interface["Status"] != "available" or tags.get(_OF_THE_CNI, cluster) != cluster:
        return False
    return (
        _OF_THE_CNI in tags
        or description == f"Amazon EKS {cluster}"
        or (description.lower().startswith("aws-k8s-") and bool(_groups(interface) & own_groups))
    )


def _is_gone(aws: AwsCli, cluster: str) -> bool:
    return cluster not in aws("eks", "list-clusters")["clusters"]


def _command(props: Props, *words: str) -> str:
    return shlex.join(["aws", *words, "--region", props["login"]["region"]])


def _sweep(props: Props) -> Iterator[str]:
    """Delete what is the cluster's. Yields what else stands in the way, each with its remedy."""
    aws, cluster = AwsCli(props["login"], SWEEP_SECONDS), props["cluster"]
    in_vpc = ("--filters", f"Name=vpc-id,Values={props['vpc_id']}")
    groups = aws("ec2", "describe-security-groups", *in_vpc)["SecurityGroups"]
    interfaces = aws("ec2", "describe-network-interfaces", *in_vpc)["NetworkInterfaces"]
    owners = {group["GroupId"]: _tags(group).get(_OF_EKS) for group in groups}
    of_eks = {id_ for id_, owner in owners.items() if owner == cluster}
    leaked = [each for each in interfaces if is_leaked(each, cluster, {*of_eks, *props["node_group_ids"]})]
    others = [each for each in interfaces if each not in leaked]
    if set(owners.values()) <= {None, cluster}:  # Else a successor or a neighbour keeps the network in use.
        yield from (_blocker(props, each) for each in others if _blocks(props, each, of_eks))
    removals = [
        ("delete-network-interface", "--network-interface-id", each["NetworkInterfaceId"]) for each in leaked
    ]
    removals += [("delete-security-group", "--group-id", id_) for id_ in sorted(of_eks)]
    if removals and _is_gone(aws, cluster):  # The CNI of a live cluster may be about to attach one.
        for removal in removals:
            try:
                aws("ec2", *removal)
            except AwsFailure as failure:
                if "NotFound" not in str(failure):
                    yield f"{removal[-1]} stays ({failure}). Run: {_command(props, 'ec2', *removal)}"


def _blocks(props: Props, interface: Props, of_eks: set[str]) -> bool:
    if interface.get("InterfaceType") in _GO_WITH_THE_NETWORK:
        return False
    groups = {*of_eks, *props["group_ids"], *props["node_group_ids"]}
    return interface["SubnetId"] in props["subnet_ids"] or bool(_groups(interface) & groups)


def _blocker(props: Props, interface: Props) -> str:
    id_, description = interface["NetworkInterfaceId"], interface.get("Description", "")
    if instance := interface.get("Attachment", {}).get("InstanceId"):
        remedy = _command(props, "ec2", "terminate-instances", "--instance-ids", instance)
    elif interface["Status"] == "available":
        remedy = _command(props, "ec2", "delete-network-interface", "--network-interface-id", id_)
    else:
        return f"{id_} ({description}) is in use. Delete what its description names, such as a load balancer."
    return f"{id_} ({description or 'no description'}) may be someone else's. If it can go, run: {remedy}"


class SweepProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("sweep", dict(props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(dict(_news))

    def delete(self, _id: str, _props: Props) -> None:
        """Never fails: a destroy that has nothing in its way does not need it."""
        heading = f"warning: what {_props['cluster']} leaves in {_props['vpc_id']} can block its deletion:"
        try:
            for obstacle in _sweep(_props):
                print(heading, obstacle, file=sys.stderr, flush=True)
        except Exception as error:
            in_vpc = f"Name=vpc-id,Values={_props['vpc_id']}"
            look = _command(_props, "ec2", "describe-network-interfaces", "--filters", in_vpc)
            print(heading, f"it was not looked at ({error}). If so, run: {look}", file=sys.stderr, flush=True)


class Sweep(dynamic.Resource, module="eks-components", name="Sweep"):
    """Acts only when it is deleted. The ids are those that the stack deletes after it."""

    def __init__(
        self,
        name: str,
        *,
        cluster: Input[str],
        login: Input[Mapping[str, Any]],
        vpc_id: Input[str],
        subnet_ids: Sequence[Input[str]],
        group_ids: Sequence[Input[str]],
        node_group_ids: Sequence[Input[str]],
        opts: ResourceOptions,
    ) -> None:
        props = {
            "cluster": cluster,
            "login": login,
            "vpc_id": vpc_id,
            "subnet_ids": subnet_ids,
            "group_ids": group_ids,
            "node_group_ids": node_group_ids,
        }
        super().__init__(SweepProvider(), name, props, opts)
