"""EKS Capabilities: ACK, Argo CD and kro, which AWS runs outside the cluster."""

from typing import Any

import pulumi_aws as aws
from pulumi import Resource, ResourceOptions

from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Barrier, Lock, Sticky
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.access_entry import AccessEntry, associate
from eks_components.components.iam.role import Purpose, Role
from eks_components.render import iam
from eks_components.render.merge import present
from eks_components.spec import (
    AccessEntrySpec,
    AccessPolicySpec,
    ArgoCdSpec,
    CapabilitiesSpec,
    CapabilitySpec,
)
from eks_components.spec.checks.capabilities import NEEDS_ENTRIES

_STAYS_PRIVATE = (
    "capabilities.argocd.vpc_endpoint_ids: the provider cannot take the last one away, so Argo CD would stay "
    "private. To put it on the internet, remove the capability in one update and add it in the next."
)


class Capabilities(Component):
    """Declare it after the controllers, and before the charts and workloads that use its definitions."""

    kind = "Capabilities"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: CapabilitiesSpec | Dict,
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, CapabilitiesSpec, spec)
        wiring = wiring_of(cluster)
        if cluster.auth_mode == "CONFIG_MAP":
            refuse(name, NEEDS_ENTRIES)
        super().__init__(name, opts, wiring.lookups)
        self._cluster = cluster
        self.roles: dict[str, Role] = {}
        self.resources: dict[str, aws.eks.Capability] = {}
        # In a destroy they go first, or Argo CD would make again the Ingresses that the clean-up deletes.
        edges = [*wiring.at(Stage.CONTROL_PLANE), *wiring.before(Stage.CHARTS)]
        made: list[Resource] = []
        for key, own in spec.chosen().items():
            wiring.claim(f"the capability {key}", name)
            made += self._capability(key, own, edges)
        wiring.add(Stage.CONTROLLERS, Barrier(cluster.per_generation(f"{name}-ready"), made, child_of(self)))
        self.register_outputs({})

    def _capability(self, key: str, spec: CapabilitySpec, edges: list[Resource]) -> list[Resource]:
        name, cluster = f"{self.logical_name}-{key}", self._cluster
        purpose = Purpose(iam.capability_trust())
        role = self.roles[key] = Role(
            name, spec.role, purpose, arn=spec.role_arn, defaults=cluster.defaults, opts=child_of(self)
        )
        needs, configuration = [role, *edges], None
        if spec.role_arn is None:
            # EKS would make this entry, but refuses a role that it has not heard of yet. The provider tries
            # an entry again until EKS has, and a capability only once. Ours also goes with the role.
            entry = AccessEntrySpec(principal=role.arn, policies=[*_own_policies(key, spec), *spec.access])
            needs.append(AccessEntry(name, cluster, entry, opts=child_of(self)))
        if isinstance(spec, ArgoCdSpec):
            sticky = Sticky({"endpoints": "" if spec.vpc_endpoint_ids else _STAYS_PRIVATE})
            needs.append(Lock(cluster.per_generation(name), sticky, opts=child_of(self)))
            configuration = present(self._configuration(spec))
        capability = self.resources[key] = aws.eks.Capability(
            cluster.per_generation(name),
            cluster_name=cluster.name,
            capability_name=spec.name or key,
            type=key.upper(),
            role_arn=role.arn,
            delete_propagation_policy="RETAIN",  # EKS has no other.
            configuration=configuration,
            tags=cluster.defaults.all_tags(spec.tags) or None,
            opts=child_of(self, depends_on=needs, delete_before_replace=True),  # EKS allows one of a type.
        )
        by_eks, more = (capability.cluster_name, capability.role_arn), () if role.resource else spec.access
        return [capability, *(associate(self, name, cluster, *by_eks, policy) for policy in more)]

    def _configuration(self, spec: ArgoCdSpec) -> Any:
        roles = {"ADMIN": spec.admins, "EDITOR": spec.editors, "VIEWER": spec.viewers}
        mappings = [
            {
                "role": role,
                "identities": [
                    *({"id": id_, "type": "SSO_USER"} for id_ in members.users),
                    *({"id": id_, "type": "SSO_GROUP"} for id_ in members.groups),
                ],
            }
            for role, members in roles.items()
            if members.users or members.groups
        ]
        return {
            "argo_cd": {
                # Even at their defaults: the provider keeps the old namespace or region when it is dropped.
                "namespace": spec.namespace,
                "aws_idc": {
                    "idc_instance_arn": spec.identity_center_arn,
                    "idc_region": spec.identity_center_region or self.lookups.region,
                },
                "rbac_role_mappings": mappings or None,
                "network_access": {"vpce_ids": spec.vpc_endpoint_ids} if spec.vpc_endpoint_ids else None,
            }
        }


def _own_policies(key: str, spec: CapabilitySpec) -> list[AccessPolicySpec]:
    """Those that EKS gives to an entry that it makes."""
    if isinstance(spec, ArgoCdSpec):
        at_home = AccessPolicySpec(name="ArgoCD", namespaces=[spec.namespace])
        return [AccessPolicySpec(name="ArgoCDCluster"), at_home]
    return [AccessPolicySpec(name=key.upper())]
