"""What a controller needs of the cluster that it is given: a place to run, a role there, and a way to AWS."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi_aws as aws
from pulumi import Resource

from eks_components.components.addons.addon import add_agent
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.spec import WorkloadIdentitySpec
from eks_components.spec.addons import POD_IDENTITY_AGENT
from eks_components.spec.base import unchecked
from eks_components.spec.controllers import Mode
from eks_components.spec.iam import RoleChoice

Tolerations = Sequence[Mapping[str, str]]


def has_groups(cluster: ClusterRef) -> bool:
    return any(not isinstance(each, aws.eks.FargateProfile) for each in wiring_of(cluster).at(Stage.COMPUTE))


def has_nodes(cluster: ClusterRef, *, pools: bool = True) -> bool:
    """A cluster that is declared elsewhere is taken to have some."""
    wiring = wiring_of(cluster)
    declared = has_groups(cluster) or (pools and wiring.at(Stage.NODE_POOLS))
    return wiring.owner is None or wiring.other_nodes or bool(declared)


def need_a_home(
    name: str, cluster: ClusterRef, namespace: str, labels: Mapping[str, str], *, pools: bool = True
) -> None:
    if not (has_nodes(cluster, pools=pools) or wiring_of(cluster).pods.selected(namespace, labels)):
        fix = f"Declare a node group, or a Fargate profile for {namespace}, first."
        refuse(name, f"its pods have nowhere to run. {fix}")


def mode_for(
    name: str, cluster: ClusterRef, namespace: str, labels: Mapping[str, str], asked: Mode | None
) -> Mode:
    """How pods get their role where they run. For Pod Identity, it adds the agent to a cluster of ours."""
    wiring = wiring_of(cluster)
    on_fargate = wiring.pods.selected(namespace, labels)
    mode = asked or ("irsa" if on_fargate else "pod_identity")
    if mode == "irsa" and cluster.oidc_provider_arn is None:
        why = "it asks for IRSA" if asked else "on Fargate it uses IRSA"
        refuse(name, f"{why}, which needs the cluster's OIDC provider. Set `irsa: true` on the cluster.")
    if mode == "pod_identity":
        if on_fargate:
            refuse(name, "its pods run on Fargate, where Pod Identity does not work. Use `mode: irsa`.")
        if wiring.owner and not wiring.auto_mode and POD_IDENTITY_AGENT not in wiring.addons:
            add_agent(cluster)
    return mode


def identity(
    owner: Component,
    cluster: ClusterRef,
    choice: RoleChoice,
    account: tuple[str, str],
    mode: Mode,
    rights: Mapping[str, Any] | None = None,
) -> WorkloadIdentity:
    """`account` is a namespace and a service account."""
    spec = WorkloadIdentitySpec(namespace=account[0], service_account=account[1], mode=mode)
    spec = unchecked(spec, role=choice.role, role_arn=choice.role_arn)
    return WorkloadIdentity(owner.logical_name, cluster, spec, rights=rights, opts=child_of(owner))


def endpoints(name: str, cluster: ClusterRef, services: Sequence[str], mode: Mode) -> list[Resource]:
    """Those that pods need for these services and for their role, in a VPC with no other way out."""
    present, add_endpoints = cluster.vpc_endpoints, wiring_of(cluster).add_endpoints
    if present is None:
        return []
    needed = (*services, "sts" if mode == "irsa" else "eks-auth")
    if add_endpoints:
        return add_endpoints(needed)
    if missing := [service for service in needed if service not in present]:
        refuse(
            name,
            f"the VPC has no NAT gateway, and no endpoint for {', '.join(missing)}. In the cluster's "
            f"stack, set `network.endpoints: [{', '.join([*present, *missing])}]` and deploy that first.",
        )
    return []


def tolerating(tolerations: Tolerations) -> dict[str, Any]:
    return {"tolerations": [dict(each) for each in tolerations]} if tolerations else {}
