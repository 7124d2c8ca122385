"""The role of nodes. It is apart from the group so that aws-auth can list it before the group exists."""

from typing import Literal

from pulumi import Input, Resource, ResourceOptions

from eks_components.components.access_entry import AccessEntry
from eks_components.components.ref import ClusterRef, Defaults
from eks_components.components.role import Role
from eks_components.render import iam, names
from eks_components.spec import AccessEntrySpec, RoleSpec
from eks_components.spec.access import ENTRY_TYPES

RoleKind = Literal["linux", "windows", "fargate"]


class NodeRole(Role):
    """A role for Linux nodes, Windows nodes or Fargate pods. With `arn`, one that you already have.

    Given `cluster`, it takes that cluster's tags, permissions boundary and IP family.
    """

    kind = "NodeRole"

    def __init__(
        self,
        name: str,
        cluster: ClusterRef | None = None,
        spec: RoleSpec | None = None,
        *,
        kind: RoleKind = "linux",
        arn: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        defaults, lookups = (cluster.defaults, cluster.order.lookups) if cluster else (Defaults(), None)
        super().__init__(name, spec or RoleSpec(), arn=arn, defaults=defaults, opts=opts, lookups=lookups)
        self.node_kind = kind
        place = self.lookups.place
        if kind == "fargate":
            self.build(place.apply(iam.fargate_trust), iam.FARGATE_POLICIES)
        elif cluster and cluster.ip_family == "ipv6":
            self.build(
                place.apply(iam.node_trust), iam.NODE_POLICIES, {"cni": place.apply(iam.ipv6_cni_policy)}
            )
        else:
            self.build(place.apply(iam.node_trust), (*iam.NODE_POLICIES, iam.IPV4_CNI_POLICY))

    def access_entry(self, cluster: ClusterRef) -> Resource | None:
        """The role's one entry in `cluster`, for nodes that EKS does not launch itself.

        It belongs to the cluster, so it stays when one of the groups that share it is removed.
        """
        order = cluster.order
        if cluster.auth_mode != "CONFIG_MAP" and self.key not in order.entries:
            supplied = self.key.startswith("arn:")
            provider = self.lookups.provider
            order.entries[self.key] = AccessEntry(
                f"{order.name}-{names.arn_key(self.key)}" if supplied else self.key,
                cluster,
                AccessEntrySpec(
                    principal=self.key if supplied else self.arn, type=ENTRY_TYPES[self.node_kind]
                ),
                opts=ResourceOptions(parent=order.owner, providers=[provider] if provider else None),
            )
        return order.entries.get(self.key)
