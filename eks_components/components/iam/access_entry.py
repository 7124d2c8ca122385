"""An access entry with its policies."""

import pulumi_aws as aws
from pulumi import CustomResource, Output, ResourceOptions

from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import checked, gated, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.principals import full_arn
from eks_components.render import iam
from eks_components.spec import AccessEntrySpec, AccessPolicySpec


class AccessEntry(Component):
    kind = "AccessEntry"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: AccessEntrySpec | Dict,
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, AccessEntrySpec, spec)
        wiring = wiring_of(cluster)
        if cluster.auth_mode == "CONFIG_MAP":
            refuse(name, "a cluster in CONFIG_MAP mode has no access entries. Use API_AND_CONFIG_MAP.")

        def only_entry(principal: str) -> None:
            other = wiring.principals.setdefault(principal, name)
            if other != name:
                refuse(
                    name,
                    f"{principal} already has an access entry ({other}), and EKS allows one. Merge them.",
                )

        written, standard = checked(spec.principal, only_entry), spec.type == "STANDARD"
        super().__init__(name, opts, wiring.lookups)
        principal = checked(gated(full_arn(name, spec.principal, self.lookups), written), only_entry)
        self.resource = aws.eks.AccessEntry(
            name,
            cluster_name=cluster.name,
            principal_arn=principal,
            type=spec.type,
            # Even at their defaults: the provider keeps the old value of either when it is dropped.
            user_name=(spec.username or principal.apply(iam.default_username)) if standard else None,
            kubernetes_groups=spec.groups if standard else None,
            tags=cluster.defaults.all_tags() or None,
            opts=child_of(self, depends_on=wiring.before(Stage.ACCESS)),
        )
        self.spec = spec
        self.resources: list[CustomResource] = [self.resource]
        self.policies: dict[str, AccessPolicySpec] = {}  # By their full names.
        for policy in spec.policies:
            self.associate(cluster, policy)
        if isinstance(spec.principal, str):
            wiring.entries[spec.principal] = self
        self.arn = self.resource.access_entry_arn
        self.register_outputs({"arn": self.arn})

    def associate(self, cluster: ClusterRef, policy: AccessPolicySpec) -> None:
        self.policies[iam.access_policy_name(policy.name)] = policy
        entry = (self.resource.cluster_name, self.resource.principal_arn)
        self.resources.append(associate(self, self.logical_name, cluster, *entry, policy))


def associate(
    owner: Component,
    name: str,
    cluster: ClusterRef,
    cluster_name: Output[str],
    principal: Output[str],
    policy: AccessPolicySpec,
) -> CustomResource:
    """Give a policy to an entry. The two outputs are those of what makes the entry."""
    return aws.eks.AccessPolicyAssociation(
        cluster.per_generation(f"{name}-{iam.access_policy_name(policy.name)}"),
        cluster_name=cluster_name,
        principal_arn=principal,
        policy_arn=owner.lookups.partition.apply(lambda p: iam.access_policy_arn(policy.name, p)),
        access_scope=(
            {"type": "namespace", "namespaces": sorted(policy.namespaces)}
            if policy.namespaces
            else {"type": "cluster"}
        ),
        # A new scope replaces it under the same key: deleting the old one last would undo the new.
        opts=child_of(owner, delete_before_replace=True),
    )
