"""What node groups, Fargate profiles and Karpenter share: their role, and their place in the order."""

from typing import Any

from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute import role_users
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole, RoleKind, tags_of
from eks_components.components.network.endpoint_access import check_admitted
from eks_components.render.names import without_path
from eks_components.spec import RoleSpec
from eks_components.spec.iam import RoleChoice

_RUN_BY_EKS = ("ManagedNodeGroup", "FargateProfile")


class Compute(Component):
    """`edges` is all that must exist before its first node starts, and until its last is gone."""

    def __init__(
        self,
        name: str,
        cluster: ClusterRef,
        choice: RoleChoice,
        kind: RoleKind,
        role: NodeRole | None,
        aws_auth: AwsAuth | None,
        opts: ResourceOptions | None,
    ) -> None:
        _check_role(name, choice, kind, role)
        wiring = wiring_of(cluster)
        if kind != "fargate" and wiring.needs_cni and "vpc-cni" not in wiring.addons:
            refuse(
                name,
                "nodes never turn Ready with no CNI. Declare the vpc-cni Addon first, or set `cni: other`.",
            )
        super().__init__(name, opts, wiring.lookups)
        self.cluster = cluster
        check_admitted(name, cluster, choice, self.lookups)
        self.role = role or NodeRole(
            f"{name}-node",
            cluster,
            choice.role,
            kind=kind,
            arn=choice.role_arn,
            tags=tags_of(choice),
            opts=child_of(self),
        )
        self.role_arn = self._authorised(aws_auth)
        self.edges: list[Resource | None] = [
            *wiring.before(Stage.COMPUTE),
            self.role,  # Nodes need their policies until the last interface is released.
            wiring.entries.get(self.role.key),  # If the role has an entry of ours, EKS must not be first.
        ]
        if role or choice.role_arn is not None:  # Others may use it too.
            self.edges.append(role_users.guard_one(name, cluster, self.role, self.kind in _RUN_BY_EKS))

    def _authorised(self, aws_auth: AwsAuth | None) -> Output[str]:
        name, cluster, role = self.logical_name, self.cluster, self.role
        if cluster.auth_mode == "API":
            return role.arn
        if wiring_of(cluster).owner:
            fix = "Make a NodeRole, list it in an AwsAuth's `node_roles`, and pass both here."
            if aws_auth is None:
                refuse(
                    name,
                    f"in {cluster.auth_mode} mode it must wait for aws-auth, and was given no AwsAuth. {fix}",
                )
            if not aws_auth.lists(role):
                refuse(name, f"its role is not in aws-auth, so its nodes could not join. {fix}")
            return role.arn
        if cluster.auth_mode != "CONFIG_MAP":
            return role.arn  # aws-auth was written elsewhere, and an access entry lets the nodes in.

        def listed(values: list[Any]) -> str:
            arn, others = values
            if without_path(arn) not in map(without_path, others or []):
                refuse(
                    name,
                    f"{arn} is not in the cluster's aws-auth. List it where the cluster is declared "
                    "(`aws_auth.node_roles`; `instance_roles` in pulumi-eks), and deploy that first.",
                )
            return str(arn)

        return Output.all(role.arn, cluster.node_role_arns).apply(listed)


def _check_role(name: str, choice: RoleChoice, kind: RoleKind, role: NodeRole | None) -> None:
    if role and (choice.role_arn is not None or choice.role != RoleSpec()):
        refuse(name, "it was given a NodeRole, so `role` and `role_arn` would have no effect. Remove them.")
    if role and role.node_kind != kind:
        refuse(name, f"its NodeRole is for {role.node_kind} nodes. Make one with kind={kind!r}.")
