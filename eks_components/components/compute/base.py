"""What node groups, Fargate profiles and Karpenter share: their role, and their place in the order."""

from typing import Any

from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute import role_users
from eks_components.components.core.arguments import expect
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

# How to get a role into aws-auth.
_BY_HAND = "Make a NodeRole, list it in an AwsAuth's `node_roles`, and then pass it here as `role`."
_ON_A_PLATFORM = "Move this into the spec, or give it a `role_arn` that the spec's `aws_auth.node_roles` has."
_ELSEWHERE = (
    "List it where the cluster is declared (`aws_auth.node_roles`; `instance_roles` in pulumi-eks), and "
    "deploy that first."
)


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
        expect(name, "role", role, NodeRole)
        expect(name, "aws_auth", aws_auth, AwsAuth)
        _check_role(name, choice, kind, role)
        wiring = wiring_of(cluster)
        if kind != "fargate" and wiring.needs_cni and "vpc-cni" not in wiring.addons:
            refuse(
                name,
                "nodes never turn Ready with no CNI. Declare the vpc-cni Addon first, or set `cni: other`.",
            )
        if aws_auth and aws_auth.resource not in wiring.at(Stage.ACCESS):
            refuse(name, "its `aws_auth` is another cluster's. Leave it out: it finds its own cluster's.")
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
        self.role_arn = self._authorised()
        self.edges: list[Resource | None] = [
            *wiring.before(Stage.COMPUTE),
            self.role,  # Nodes need their policies until the last interface is released.
            wiring.entries.get(self.role.key),  # If the role has an entry of ours, EKS must not be first.
        ]
        if role or choice.role_arn is not None:  # Others may use it too.
            self.edges.append(role_users.guard_one(name, cluster, self.role, self.kind in _RUN_BY_EKS))

    def _authorised(self) -> Output[str]:
        """The role's ARN, once it is sure that the cluster lets the role's nodes in."""
        name, cluster, role = self.logical_name, self.cluster, self.role
        wiring = wiring_of(cluster)
        rows, by_hand = wiring.node_rows, wiring.owner and not wiring.platform
        if cluster.auth_mode == "API" or (rows and role.key in rows.keys):
            return role.arn
        if by_hand and rows is None:
            refuse(
                name, f"in {cluster.auth_mode} mode it must wait for aws-auth, and there is none. {_BY_HAND}"
            )
        if cluster.auth_mode != "CONFIG_MAP" and not by_hand:
            return role.arn  # aws-auth is written already, and an access entry lets the nodes in.
        fix = _BY_HAND if by_hand else _ON_A_PLATFORM if wiring.platform else _ELSEWHERE
        if rows and role.resource:
            refuse(name, f"its role is not in aws-auth, so its nodes could not join. {fix}")

        def listed(values: list[Any]) -> str:
            arn, others = values
            if without_path(arn) not in map(without_path, others or []):
                refuse(name, f"{arn} is not in the cluster's aws-auth, so its nodes could not join. {fix}")
            return str(arn)

        return Output.all(role.arn, list(rows.arns) if rows else cluster.node_role_arns).apply(listed)


def _check_role(name: str, choice: RoleChoice, kind: RoleKind, role: NodeRole | None) -> None:
    if role and (choice.role_arn is not None or choice.role != RoleSpec()):
        refuse(name, "it was given a NodeRole, so `role` and `role_arn` would have no effect. Remove them.")
    if role and role.node_kind != kind:
        refuse(name, f"its NodeRole is for {role.node_kind} nodes. Make one with kind={kind!r}.")
