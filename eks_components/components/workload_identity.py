"""AWS permissions for a Kubernetes service account, by Pod Identity or IRSA."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import Resource, ResourceOptions

from eks_components.components.base import Component
from eks_components.components.outputs import after, refuse
from eks_components.components.ref import ClusterRef
from eks_components.components.role import Role
from eks_components.render import iam
from eks_components.spec import AddonIdentitySpec, WorkloadIdentitySpec
from eks_components.spec.addons import POD_IDENTITY_AGENT


def identity_role(
    owner: Component, cluster: ClusterRef, spec: AddonIdentitySpec, documents: Mapping[str, Any] | None = None
) -> Role:
    name, order = owner.logical_name, cluster.order
    trust: Any = iam.pod_identity_trust()
    if spec.mode == "irsa":
        if cluster.oidc_provider_arn is None:
            refuse(
                name, "IRSA needs the cluster's OIDC provider. Set `irsa: true`, or use `mode: pod_identity`."
            )
        trust = cluster.oidc_provider_arn.apply(
            lambda arn: iam.irsa_trust(arn, spec.namespace, spec.service_account)
        )
    elif order.owner and not order.auto_mode and POD_IDENTITY_AGENT not in order.addons:
        refuse(
            name, f"Pod Identity needs its agent on the nodes. Declare the {POD_IDENTITY_AGENT} Addon first."
        )
    # An IRSA role trusts one cluster, and the old one's pods need theirs until it is deleted.
    role_name = cluster.per_generation(name) if spec.mode == "irsa" and not spec.role.name else name
    role = Role(role_name, spec.role, arn=spec.role_arn, defaults=cluster.defaults, opts=owner.child())
    return role.build(trust, documents=documents)


class WorkloadIdentity(Component):
    """With IRSA, give the service account `annotations`. Pod Identity needs nothing in the cluster.

    A workload that takes its `service_account` from here waits for the role, whatever its provider.
    """

    kind = "WorkloadIdentity"

    def __init__(
        self,
        name: str,
        cluster: ClusterRef,
        spec: WorkloadIdentitySpec,
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, opts, cluster.order.lookups)
        pods, target = cluster.order.pods, spec.target_role_arn
        pods.add_identity(name, spec)
        self.role = identity_role(
            self, cluster, spec, None if target is None else {"chain": iam.chaining_policy(target)}
        )
        ready: list[Resource] = [self.role]
        if spec.mode == "pod_identity":
            association = aws.eks.PodIdentityAssociation(
                name,
                cluster_name=cluster.name,
                namespace=spec.namespace,
                service_account=spec.service_account,
                role_arn=self.role.arn,
                target_role_arn=target,
                tags=cluster.defaults.all_tags() or None,
                # Pods need the role's policies.
                opts=self.child(depends_on=[self.role, *cluster.order.before_addons]),
            )
            ready.append(association)
        # A pod gets its credentials as it is made, or never.
        pods.identities += ready
        self.role_arn = self.role.arn
        self.service_account = after(spec.service_account, ready)
        irsa = {"eks.amazonaws.com/role-arn": after(self.role_arn, ready)}
        self.annotations = irsa if spec.mode == "irsa" else {}
        self.register_outputs({"role_arn": self.role_arn})
