"""What the nodes of pulumi-eks's groups need from our cluster: to be let in, and to reach our pods."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pulumi_aws as aws
from pulumi import (
    InvokeOptions,
    Output,
    Resource,
    ResourceOptions,
    ResourceTransformation,
    ResourceTransformationArgs,
)

from eks_components.components.cluster.site import Site
from eks_components.components.core.base import child_of
from eks_components.components.core.outputs import checked, refuse, wait
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.guards import Pin
from eks_components.components.iam.node_role import NodeRole
from eks_components.render.names import without_path

if TYPE_CHECKING:
    import pulumi_eks


Peers = Mapping[str, Output[str]]  # The security groups of our cluster, by a word for each.

_SELF_MANAGED = ("eks:index:NodeGroup", "eks:index:NodeGroupV2")
_NO_ENTRY = ("couldn't find resource", "ResourceNotFoundException", "authentication mode")


def entries(site: Site, ref: ClusterRef, roles: Sequence[NodeRole]) -> Iterator[Resource]:
    """An entry of ours for each role, unless it had one before: EKS allows only one."""
    for role in roles if ref.auth_mode != "CONFIG_MAP" else ():
        if role.key not in wiring_of(ref).entries:
            maker = Pin(
                f"{role.logical_name}-entry",
                key=site.record.name,
                value="others" if _has_entry(site, ref, role) else "us",
                follow=False,
                opts=child_of(site.owner),
            )
            if wait(maker.value) == "others":
                wiring_of(ref).entries[role.key] = maker
        if entry := role.access_entry(ref):
            yield entry


def _has_entry(site: Site, ref: ClusterRef, role: NodeRole) -> bool:
    """Asked after the cluster's own step, since EKS makes entries as it leaves CONFIG_MAP mode."""
    name, arn = (site.live and wait([ref.name, role.arn])) or (None, None)
    if name is None or arn is None:
        return False
    opts = InvokeOptions(provider=site.lookups.provider)
    try:
        return bool(
            aws.eks.get_access_entry(cluster_name=name, principal_arn=arn, opts=opts).access_entry_arn
        )
    except Exception as error:  # The SDK has no narrower type.
        if any(words in str(error) for words in _NO_ENTRY):
            return False
        raise


def rows(ref: ClusterRef, roles: Sequence[NodeRole]) -> list[Output[Any]]:
    """Checks that aws-auth lists each role, where nothing else lets nodes in."""
    auth = wiring_of(ref).node_rows

    def check(role: NodeRole) -> Output[Any]:
        def is_listed(values: list[Any]) -> None:
            arn, listed = values
            if without_path(arn) not in map(without_path, listed):
                refuse(
                    role.logical_name,
                    "it is not in aws-auth, so its nodes could not join. Before `pulumi_eks_core`, list "
                    "it in an AwsAuth's `node_roles`, or its ARN in a Platform's `aws_auth.node_roles`.",
                )

        if auth is None:
            is_listed(["", []])
        return checked(Output.all(role.arn, auth.arns if auth else []), is_listed)

    return [check(role) for role in roles] if ref.auth_mode == "CONFIG_MAP" else []


def connector(site: Site, core: "pulumi_eks.CoreDataArgs", peers: Peers) -> ResourceTransformation:
    """Connects each self-managed group that is given `core` and makes a security group for itself."""

    def notice(args: ResourceTransformationArgs) -> None:
        has_group = any(
            args.props.get(k) is not None for k in ("node_security_group", "node_security_group_id")
        )
        if args.type_ in _SELF_MANAGED and args.props.get("cluster") is core and not has_group:
            group: Any = args.resource
            # The group has no outputs until its constructor returns.
            _open(site, args.name, peers, Output.from_input("").apply(lambda _: group.node_security_group_id))

    return notice


def _open(site: Site, name: str, peers: Peers, theirs: Output[str]) -> None:
    """pulumi-eks opens too few ports between its group and the cluster's for DNS, or for most pods."""
    for key, ours in peers.items():
        for way, (target, source) in {"to": (ours, theirs), "from": (theirs, ours)}.items():
            aws.vpc.SecurityGroupIngressRule(
                f"{name}-{way}-{key}",
                security_group_id=target,
                referenced_security_group_id=source,
                ip_protocol="-1",
                # Not the Cluster's child, or a group that depends on the Cluster would wait for itself.
                opts=ResourceOptions(parent=site.identity, provider=site.lookups.provider),
            )
